package csvtable

import (
	"slices"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// A Model says which columns a network wants of a file.
type Model struct {
	Inputs  []celltext.Input
	IsNamed bool             // otherwise the inputs are taken by position
	Outputs []celltext.Input // as columns of numbers; they may lack names

	Classes []string // nil unless the outputs may stand for classes
	Label   string   // the name of the column that held those, if the network knows it
}

func names(inputs []celltext.Input) (list []string) {
	for _, input := range inputs {
		list = append(list, input.Name)
	}
	return list
}

// isNamedIn reports whether some cells name all the inputs of m, which may be nil.
func (m *Model) isNamedIn(cells []string) bool {
	if m == nil || !m.IsNamed || len(cells) < len(m.Inputs) {
		return false
	}
	return !slices.ContainsFunc(celltext.Match(names(m.Inputs), cells), func(places []int) bool { return places == nil })
}

// findNamed returns the free column of each name, or −1 for one that the file lacks.
func (s *sheet) findNamed(wanted []string) ([]int, error) {
	given := make([]string, s.columns)
	for j, role := range s.roles {
		if role == freeColumn && s.cells[j].Input == nil {
			given[j] = s.name(j)
		}
	}
	var columns []int
	for i, found := range celltext.Match(wanted, given) {
		if len(found) > 1 {
			return nil, errorf(BadFile, `columns #%d and #%d could each be %.40q; put one in CSVOptions.Ignore, as "#%[2]d"`, found[0]+1, found[1]+1, wanted[i])
		}
		columns = append(columns, append(found, -1)[0])
	}
	return columns, nil
}

// findInputs finds the Model's inputs by their names. Even one that may have gaps must be there, since a
// column that is only called something else would give every row a gap.
func (s *sheet) findInputs() error {
	wanted := names(s.Model.Inputs)
	columns, err := s.findNamed(wanted)
	if err != nil {
		return err
	}
	var lacking []string
	for i, j := range columns {
		if j < 0 {
			lacking = append(lacking, wanted[i])
		}
	}
	if lacking != nil {
		return errorf(NoData, "the file lacks the network's features %.60q, or CSVOptions gives them another use; its header starts %s", lacking, s.someNames())
	}
	s.inputs = columns
	return nil
}

// takeForModel returns the columns of the Model's inputs, and finds those of its targets.
func (s *sheet) takeForModel(free []int) (inputs []int, err error) {
	m := s.Model
	isByName := s.inputs != nil
	if !isByName {
		s.inputs = free[:min(len(free), len(m.Inputs))]
	}
	for i, j := range s.inputs {
		s.cells[j].Input = &m.Inputs[i]
		s.cells[j].Holds = max(s.cells[j].Holds, tabulate.Values)
	}
	spare := slices.DeleteFunc(slices.Clone(free), func(j int) bool { return s.cells[j].Input != nil })
	found := s.targets
	if s.targets == nil {
		if found, err = s.findTargets(spare, isByName); err != nil {
			return nil, err
		}
		spare = spare[min(len(found), len(spare)):]
		if !slices.ContainsFunc(found, func(j int) bool { return !s.cells[j].IsEmpty() }) {
			found = nil // A column with no values is the place left for the answers.
		}
	}
	if !isByName && (len(s.inputs) < len(m.Inputs) || len(spare) > 0) {
		return nil, errorf(NoData, "the file has %d columns for the network's %d inputs, and names cannot match them; put any others in CSVOptions.Ignore, Label or Targets",
			len(free), len(m.Inputs))
	}
	s.targets = found
	outputs := celltext.NewNames(names(m.Outputs))
	for i, j := range found {
		if named := outputs.Find(s.name(j)); named != nil {
			i = named[0]
		}
		if s.cells[j].Holds != tabulate.Names && i < len(m.Outputs) {
			s.cells[j].Input = &m.Outputs[i]
		}
	}
	return s.inputs, nil
}

// findTargets returns the spare columns that the network predicts, if there are any, and says what they hold.
func (s *sheet) findTargets(spare []int, isByName bool) ([]int, error) {
	m := s.Model
	holding := func(content tabulate.Content, columns ...int) ([]int, error) {
		for _, j := range columns {
			s.cells[j].Holds = max(s.cells[j].Holds, content)
		}
		return columns, nil
	}
	named, err := s.findNamed(append(names(m.Outputs), m.Label))
	if err != nil {
		return nil, err
	}
	outputs, label := named[:len(m.Outputs)], named[len(m.Outputs)]
	switch {
	case m.Classes != nil && label >= 0:
		return holding(tabulate.Names, label)
	case !slices.Contains(outputs, -1):
		return holding(tabulate.Values, outputs...)
	case len(spare) == 0:
		return nil, nil
	}

	// With no name to go by, the label is where ReadCSV would look for it.
	if m.Classes != nil && (m.Label == "" || s.names == nil) {
		j, err := s.guessTarget(s.freeColumns())
		if err == nil && slices.Contains(spare, j) && s.holdsClasses(j) {
			return holding(tabulate.Names, j)
		}
	}
	if !isByName && len(spare) == len(m.Outputs) {
		return holding(tabulate.Values, spare...)
	}
	return nil, nil
}

// holdsClasses reports whether at least half the cells of a column, but for gaps, are the Model's classes.
func (s *sheet) holdsClasses(j int) bool {
	classes, lead := celltext.NewClassList(s.Model.Classes), 0
	for _, cell := range s.cells[j].Texts() {
		if classes.Find(cell) >= 0 {
			lead++
		} else if !celltext.IsMissing(cell) {
			lead--
		}
	}
	return lead >= 0
}
