package csvtable

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/tabulate"
)

// table turns the cells that were gathered into a table, or returns one error for all that is wrong.
func (s *sheet) table(separator byte) (tabulate.Table, error) {
	inputs, complaints, err := s.chooseColumns()
	if err != nil {
		return tabulate.Table{}, err
	}
	plan := tabulate.Plan{
		Decimal:        s.Decimal,
		IsCommaUsual:   separator == ';',
		Order:          s.Order,
		DropNoTarget:   s.DropMissingTargets,
		DropIncomplete: s.DropMissing,
	}
	if len(s.Classes) > 0 {
		plan.Classes = s.Classes
	} else if s.Model != nil {
		plan.Classes = s.Model.Classes
	}
	places := map[*tabulate.Column]int{}
	take := func(columns []int) (taken []*tabulate.Column) {
		for _, j := range columns {
			if s.names != nil {
				s.cells[j].Name = strings.Clone(s.name(j))
			}
			taken, places[&s.cells[j]] = append(taken, &s.cells[j]), j
		}
		return taken
	}
	plan.Inputs, plan.Targets = take(inputs), take(s.targets)
	if j := slices.Index(s.roles, groupColumn); j >= 0 {
		plan.Group = &s.cells[j]
	}

	table, problems := tabulate.Build(plan)
	kind := BadFile
	slices.SortFunc(problems, func(a, b tabulate.Problem) int { return cmp.Compare(places[a.Column], places[b.Column]) })
	for _, p := range problems {
		complaints = append(complaints, s.explain(p, places[p.Column]))
		if p.Cause == tabulate.NoRowLeft {
			kind = NoData
		}
	}
	switch {
	case complaints != nil:
		return table, &Error{kind, tabulate.Join(complaints)}
	case table.InputFields == nil:
		return table, errorf(NoData, "the only input, %s, tells the rows apart and nothing more; put it in CSVOptions.Numeric or Categorical to learn from it", s.describe(inputs[0]))
	}
	return table, nil
}

// chooseColumns returns the inputs, and settles the targets. A target that is in doubt gives a complaint,
// so that the other columns are still checked.
func (s *sheet) chooseColumns() (inputs []int, complaints []tabulate.Complaint, err error) {
	inputs = s.freeColumns()
	if s.Model != nil {
		inputs, err = s.takeForModel(inputs)
		return inputs, nil, err
	}
	if s.targets == nil && len(inputs) > 0 {
		j, err := s.guessTarget(inputs)
		inputs = slices.DeleteFunc(inputs, func(input int) bool { return input == j })
		if err == nil && len(s.Classes) > 0 {
			s.cells[j].Holds = tabulate.Names
		}
		if err == nil && !namesTarget(s.name(j)) && s.cells[j].Holds != tabulate.Names {
			err = s.checkGuess(j)
		}
		if err != nil {
			complaints = append(complaints, tabulate.Complaint{Text: err.Error()})
		} else {
			s.targets = []int{j}
		}
	}
	if len(inputs) == 0 {
		return nil, nil, errorf(NoData, "no column is left for the inputs; check CSVOptions.Ignore, Targets and Separator")
	}
	return inputs, complaints, s.checkNames(slices.Concat(inputs, s.targets))
}

// explain gives a problem of column j its place and its advice.
func (s *sheet) explain(p tabulate.Problem, j int) tabulate.Complaint {
	isTarget := slices.Contains(s.targets, j)
	advice := "correct it, or " + dropHint
	switch p.Cause {
	case tabulate.DoubtfulMark:
		advice = "set CSVOptions.Decimal to '.' or ','"
	case tabulate.DoubtfulOrder:
		advice = "set CSVOptions.DateOrder"
	case tabulate.NoTarget:
		advice = "fill it in, or set CSVOptions.DropMissingTargets, or list it in Classes if it is one"
		if s.roles[j] == freeColumn && s.Model == nil {
			advice += ", or " + targetHint
		}
	case tabulate.NoRowLeft:
		advice = "put the column in CSVOptions.Ignore, or leave DropMissing unset"
	case tabulate.ClassClash:
		advice = "list one of them in CSVOptions.Classes to join them, or both to keep them apart"
	case tabulate.UnknownClass:
		advice = "correct it, or add it to CSVOptions.Classes"
		if len(s.Classes) == 0 {
			advice = fmt.Sprintf("the network's classes start %.40q; correct it, or put the column in CSVOptions.Ignore", s.Model.Classes[:min(len(s.Model.Classes), 8)])
		}
	case tabulate.NotClasses:
		advice = "if the column holds no classes, put it in CSVOptions.Ignore or Targets, and otherwise list them in Classes"
	case tabulate.BadName:
		advice += ", or the column in Ignore"
	case tabulate.StrayWord:
		advice += ", or the column in Numeric to take such cells for gaps"
		fallthrough
	default:
		if isTarget {
			advice += ", or the column in Label if it holds classes"
		} else if s.Model == nil {
			advice += ", or the column in Categorical or Ignore"
		}
	}
	if s.names == nil && p.Row == 0 {
		advice += "; if the line is a header, set Header to HasHeader"
	}
	text := fmt.Sprintf("line %d, column %s: %s; %s", s.lines[p.Row], s.describe(j), p.Message, advice)
	return tabulate.Complaint{Name: s.name(j), Text: text}
}
