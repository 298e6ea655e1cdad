package csvtable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// A columnRole says what becomes of a column's cells.
type columnRole uint8

const (
	inputColumn columnRole = iota
	targetColumn
	labelColumn
	groupColumn
	ignoredColumn
	spareColumn // one that a Model has no use for
	emptyColumn // has no name, and must hold nothing
)

// columnPlan gives each column of a file its role.
type columnPlan struct {
	roles         []columnRole
	names         []string         // by column; nil if there is no header
	byName, byKey map[string][]int // the columns with a name, and with a nameKey
	headerLine    int
	heads         []celltext.Tally // by column, the texts in the head of the file

	inputs, targets []int // in the order of the result; targets are numbers
	categorical     []int // the inputs that the options say hold categories
	label, group    int   // or -1
	guessed         bool  // the options did not say what kind the target is
	forModel        bool

	width      int // the cells that a row must have
	firstEmpty int // the first column that must hold nothing
}

// assignColumns applies the options to the columns that the sample shows.
func assignColumns(s *sample, top tableTop, o Options) (*columnPlan, error) {
	c := newColumnPlan(s, top)
	c.forModel = o.Model != nil
	if err := c.applyOptions(o); err != nil {
		return nil, err
	}
	if err := c.checkNotShifted(); err != nil {
		return nil, err
	}
	if err := c.chooseInputs(o); err != nil {
		return nil, err
	}
	for j, role := range c.roles {
		if role != emptyColumn && (j < s.width || cellAt(c.names, j) != "" || role != ignoredColumn) {
			c.width = j + 1
		}
	}
	c.firstEmpty = slices.Index(append(slices.Clip(c.roles), emptyColumn), emptyColumn)
	return c, nil
}

// newColumnPlan makes an input of every column but the empty ones and a row index.
func newColumnPlan(s *sample, top tableTop) *columnPlan {
	count := max(len(s.filled), len(top.names))
	c := &columnPlan{
		roles: make([]columnRole, count), heads: make([]celltext.Tally, count), label: -1, group: -1,
		names: top.names, headerLine: top.header.line, byName: map[string][]int{}, byKey: map[string][]int{},
	}
	for j, name := range c.names {
		key := nameKey(name)
		c.byName[name], c.byKey[key] = append(c.byName[name], j), append(c.byKey[key], j)
	}
	for _, row := range s.rows {
		isSparse := row.numbers == 0 && 2*countCells(row.cells, isFilled) <= s.used // as a footnote is
		if row.line < top.dataLine || len(row.cells) < s.width || isSparse || slices.Equal(row.cells, top.header.cells) {
			continue
		}
		for j, cell := range row.cells[:min(len(row.cells), count)] {
			if cell != "" {
				c.heads[j].Add(cell, celltext.Place{})
			}
		}
	}
	leading := true
	for j := range c.roles {
		switch {
		case !isUnnamed(cellAt(c.names, j)):
			leading = false
		case j >= s.width || s.filled[j] == 0:
			c.roles[j] = emptyColumn
		case leading && c.names != nil: // a row index
			c.roles[j] = ignoredColumn
		}
	}
	return c
}

func (c *columnPlan) withRole(role columnRole) (columns []int) {
	for j := range c.roles {
		if c.roles[j] == role {
			columns = append(columns, j)
		}
	}
	return columns
}

// checkNotShifted refuses a file whose first name has no values and whose last values
// have no name.
func (c *columnPlan) checkNotShifted() error {
	free := c.withRole(inputColumn)
	last := len(c.roles) - 1
	for last > 0 && c.roles[last] == emptyColumn {
		last--
	}
	if c.names == nil || len(free) == 0 || len(c.heads[free[0]].Texts) > 0 || cellAt(c.names, last) != "" || c.roles[last] == ignoredColumn {
		return nil
	}
	return c.errorAt(c.headerLine, free[0], "it has no values, and column #%d has no name, so the names seem shifted; correct the header, or put the column in CSVOptions.Ignore", last+1)
}

func (c *columnPlan) chooseInputs(o Options) error {
	if o.Model != nil {
		return c.takeFor(o.Model)
	}
	if c.label < 0 && c.targets == nil {
		if err := c.guessTarget(len(o.Classes) != 0); err != nil {
			return err
		}
	}
	if c.inputs = c.withRole(inputColumn); len(c.inputs) == 0 {
		return errorf(NoData, "no column is left for the inputs; check CSVOptions.Ignore, Targets and Separator")
	}
	return c.checkNames()
}

func (c *columnPlan) applyOptions(o Options) error {
	given := map[int]columnRole{}
	assign := func(option string, role columnRole, names ...string) (assigned []int, err error) {
		for _, name := range names {
			found, err := c.find(option, name)
			if err != nil {
				return nil, err
			}
			if len(found) > 1 && role != ignoredColumn {
				return nil, errorf(BadOption, `CSVOptions.%s gives %.40q, which names several columns; give "#%d" or "#%d"`, option, name, found[0]+1, found[1]+1)
			}
			for _, j := range found {
				if earlier, ok := given[j]; ok && (earlier != role || role != ignoredColumn) {
					return nil, errorf(BadOption, "CSVOptions gives column %s twice, the second time in %s", c.describe(j), option)
				}
				given[j], c.roles[j] = role, role
			}
			assigned = append(assigned, found...)
		}
		return assigned, nil
	}
	if o.Label != "" {
		found, err := assign("Label", labelColumn, o.Label)
		if err != nil {
			return err
		}
		c.label = found[0]
	}
	if o.Group != "" {
		found, err := assign("Group", groupColumn, o.Group)
		if err != nil {
			return err
		}
		c.group = found[0]
	}
	var err error
	if c.targets, err = assign("Targets", targetColumn, o.Targets...); err != nil {
		return err
	}
	if c.categorical, err = assign("Categorical", inputColumn, o.Categorical...); err != nil {
		return err
	}
	_, err = assign("Ignore", ignoredColumn, o.Ignore...)
	return err
}

// lookUp returns the columns that a name or a "#place" stands for. Case counts only
// where it tells columns apart.
func (c *columnPlan) lookUp(name string) []int {
	if found := c.byName[strings.TrimSpace(name)]; found != nil {
		return found
	}
	if digits, ok := strings.CutPrefix(name, "#"); ok {
		if place, err := strconv.Atoi(digits); err == nil {
			if place < 1 || place > len(c.roles) {
				return nil
			}
			return []int{place - 1}
		}
	}
	return c.byKey[nameKey(name)]
}

// namesShown is how many of the header's names a message lists.
const namesShown = 30

// find is lookUp for a name in an option.
func (c *columnPlan) find(option, name string) ([]int, error) {
	if found := c.lookUp(name); found != nil {
		return found, nil
	}
	known := "the file has no header, unless CSVOptions.Header says so; use"
	if c.names != nil {
		known = fmt.Sprintf("use a name from the header, which starts %.40q, or", c.names[:min(len(c.names), namesShown)])
	}
	return nil, errorf(BadOption, `CSVOptions.%s gives %.40q, which is no column; %s "#1" to "#%d"`, option, name, known, len(c.roles))
}

// checkNames refuses a header whose names could not be matched to a network's.
func (c *columnPlan) checkNames() error {
	if c.names == nil {
		return nil
	}
	places := map[string]int{}
	for _, j := range slices.Concat(c.inputs, c.targets) {
		name := c.name(j)
		if len(name) > celltext.MaxNameBytes {
			return errorf(BadFile, "line %d, column #%d: the name has %d bytes; the limit is %d", c.headerLine, j+1, len(name), celltext.MaxNameBytes)
		}
		if earlier, seen := places[name]; seen {
			return errorf(BadFile, `line %d names columns #%d and #%d both %.40q; rename one, or put "#%[3]d" in CSVOptions.Ignore`, c.headerLine, earlier+1, j+1, name)
		}
		places[name] = j
	}
	return nil
}

// name returns the name of column j or, if it has none, its place.
func (c *columnPlan) name(j int) string {
	if name := cellAt(c.names, j); name != "" {
		return name
	}
	return "#" + strconv.Itoa(j+1)
}

// namesOf returns nil if the file has no header.
func (c *columnPlan) namesOf(columns []int) []string {
	if c.names == nil || columns == nil {
		return nil
	}
	names := make([]string, len(columns))
	for i, j := range columns {
		names[i] = strings.Clone(c.name(j))
	}
	return names
}

// describe names column j in a message.
func (c *columnPlan) describe(j int) string { return fmt.Sprintf("%.60q", c.name(j)) }

// errorAt returns an error about a cell.
func (c *columnPlan) errorAt(line, j int, format string, args ...any) error {
	return errorf(BadFile, "line %d, column %s: %s", line, c.describe(j), fmt.Sprintf(format, args...))
}
