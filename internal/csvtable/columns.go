package csvtable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A columnRole says what becomes of a column's cells.
type columnRole uint8

const (
	inputColumn columnRole = iota
	targetColumn
	labelColumn
	ignoredColumn
	emptyColumn // has no name, and must hold nothing
)

// columnPlan gives each column of a file its role.
type columnPlan struct {
	roles           []columnRole
	names           []string // by column; nil if there is no header
	inputs, targets []int    // the columns of numbers, in the order of the result
	label           int      // or -1
	guessed         bool     // the options did not say what kind the target is
	width           int      // the cells that a row must have
}

// assignColumns applies the options to the columns that the sample shows.
func assignColumns(s *sample, top tableTop, o Options) (*columnPlan, error) {
	c := &columnPlan{roles: make([]columnRole, max(len(s.filled), len(top.names))), names: top.names, label: -1}
	leading := true
	for j := range c.roles {
		filled := 0
		if j < len(s.filled) {
			filled = s.filled[j]
		}
		switch {
		case !isUnnamed(cellAt(c.names, j)):
			leading = false
		case filled == 0 || j >= s.width:
			c.roles[j] = emptyColumn
		case leading && c.names != nil: // a row index
			c.roles[j] = ignoredColumn
		}
	}
	if err := c.applyOptions(o); err != nil {
		return nil, err
	}
	if c.label < 0 && c.targets == nil {
		c.takeLastAsTarget(s, top, len(o.Classes) != 0)
	}
	for j, role := range c.roles {
		if role == inputColumn {
			c.inputs = append(c.inputs, j)
		}
		if role != emptyColumn && (j < s.width || cellAt(c.names, j) != "" || role != ignoredColumn) {
			c.width = j + 1
		}
	}
	if len(c.inputs) == 0 {
		return nil, errorf(NoData, "no column is left for the inputs; check CSVOptions.Ignore, Targets and Separator")
	}
	return c, c.checkNames(top.header.line)
}

func (c *columnPlan) applyOptions(o Options) error {
	places := make(map[string][]int, len(c.names))
	for j, name := range c.names {
		places[name] = append(places[name], j)
	}
	given := map[int]columnRole{}
	assign := func(option string, role columnRole, names ...string) (assigned []int, err error) {
		for _, name := range names {
			found, err := c.find(option, name, places)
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
	var err error
	if c.targets, err = assign("Targets", targetColumn, o.Targets...); err != nil {
		return err
	}
	_, err = assign("Ignore", ignoredColumn, o.Ignore...)
	return err
}

// find returns the columns that a name or a "#place" in an option stands for.
func (c *columnPlan) find(option, name string, places map[string][]int) ([]int, error) {
	if found := places[strings.TrimSpace(name)]; found != nil {
		return found, nil
	}
	if digits, ok := strings.CutPrefix(name, "#"); ok {
		if place, err := strconv.Atoi(digits); err == nil && place >= 1 && place <= len(c.roles) {
			return []int{place - 1}, nil
		}
	}
	known := "the file has no header, unless CSVOptions.Header says so; use"
	if c.names != nil {
		const most = 30
		known = fmt.Sprintf("use a name from the header, which starts %.40q, or", c.names[:min(len(c.names), most)])
	}
	return nil, errorf(BadOption, `CSVOptions.%s gives %.40q, which is no column; %s "#1" to "#%d"`, option, name, known, len(c.roles))
}

func (c *columnPlan) takeLastAsTarget(s *sample, top tableTop, asClasses bool) {
	last := len(c.roles) - 1
	for last >= 0 && c.roles[last] != inputColumn {
		last--
	}
	if last < 0 {
		return
	}
	c.guessed = !asClasses
	lead := 0 // of text over numbers
	for _, row := range s.body {
		if row.line >= top.dataLine {
			lead += textVote(cellAt(row.cells, last))
		}
	}
	if asClasses || lead > 0 {
		c.roles[last], c.label = labelColumn, last
	} else {
		c.roles[last], c.targets = targetColumn, []int{last}
	}
}

// textVote returns 1 if cell speaks for classes, -1 if for numbers, or else 0.
func textVote(cell string) int {
	switch {
	case isMissingLabel(cell):
		return 0
	case isQuantity(cell):
		return -1
	}
	return 1
}

// checkNames refuses a header whose names could not be matched to a network's.
func (c *columnPlan) checkNames(line int) error {
	if c.names == nil {
		return nil
	}
	places := map[string]int{}
	for _, j := range slices.Concat(c.inputs, c.targets) {
		name := c.name(j)
		if len(name) > MaxNameBytes {
			return errorf(BadFile, "line %d, column #%d: the name has %d bytes; the limit is %d", line, j+1, len(name), MaxNameBytes)
		}
		if earlier, seen := places[name]; seen {
			return errorf(BadFile, `line %d names columns #%d and #%d both %.40q; rename one, or put "#%[3]d" in CSVOptions.Ignore`, line, earlier+1, j+1, name)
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
	if c.names == nil {
		return nil
	}
	names := make([]string, len(columns))
	for i, j := range columns {
		names[i] = c.name(j)
	}
	return names
}

// describe names column j in a message.
func (c *columnPlan) describe(j int) string { return fmt.Sprintf("%.60q", c.name(j)) }

// errorAt returns an error about a cell.
func (c *columnPlan) errorAt(line, j int, format string, args ...any) error {
	return errorf(BadFile, "line %d, column %s: %s", line, c.describe(j), fmt.Sprintf(format, args...))
}
