package csvtable

import (
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// A Model says which columns a network wants of a file.
type Model struct {
	Inputs []celltext.Input
	Named  bool // otherwise the inputs are taken by position

	Outputs    int
	Names      []string // of the classes or the numeric targets, or nil
	Classifies bool     // Names may be classes
}

// namedIn reports whether cells name all the inputs that a file must have.
func (m *Model) namedIn(cells []string) bool {
	if m == nil || !m.Named {
		return false
	}
	names, found := make(map[string]bool, len(cells)), false
	for _, cell := range cells {
		names[nameKey(cell)] = true
	}
	for _, input := range m.Inputs {
		if names[nameKey(input.Name)] {
			found = true
		} else if !input.Optional {
			return false
		}
	}
	return found
}

// required counts the inputs that a file must have.
func (m *Model) required() (count int) {
	for _, input := range m.Inputs {
		if !input.Optional {
			count++
		}
	}
	return count
}

// nameKey is the same for names that differ in case, or by the # of a comment.
func nameKey(name string) string {
	return strings.ToLower(celltext.Trim(strings.TrimPrefix(name, "#")))
}

// takeFor gives the columns the roles that m has for them. An input that the file
// lacks is column −1.
func (c *columnPlan) takeFor(m *Model) error {
	free := c.withRole(inputColumn)
	byName := m.Named && c.names != nil
	if byName {
		for _, input := range m.Inputs {
			j, err := c.findOnly(input.Name)
			if err != nil {
				return err
			}
			if j < 0 && !input.Optional {
				return errorf(NoData, "the network has the feature %.60q, but the file has no such column, or CSVOptions gives it another use; the header starts %.40q",
					input.Name, c.names[:min(len(c.names), namesShown)])
			}
			c.inputs = append(c.inputs, j)
		}
		if slices.Max(c.inputs) < 0 {
			return errorf(NoData, "the file has none of the network's features, such as %.60q", m.Inputs[0].Name)
		}
	} else {
		c.inputs = free[:min(len(free), len(m.Inputs))]
	}
	for _, j := range free {
		c.roles[j] = spareColumn
	}
	for _, j := range c.inputs {
		if j >= 0 {
			c.roles[j] = inputColumn
		}
	}
	if c.label < 0 && c.targets == nil {
		if err := c.findTargets(m, byName); err != nil {
			return err
		}
	}
	if !byName && (len(c.inputs) < len(m.Inputs) || slices.Contains(c.roles, spareColumn)) {
		return errorf(NoData, "the file has %d columns for the network's %d inputs, and names cannot match them; put any others in CSVOptions.Ignore, Label or Targets",
			len(free), len(m.Inputs))
	}
	return nil
}

// findOnly returns the column with a name among those that no option gives, or −1.
func (c *columnPlan) findOnly(name string) (int, error) {
	found := slices.DeleteFunc(slices.Clone(c.lookUp(name)), func(j int) bool { return c.roles[j] != inputColumn && c.roles[j] != spareColumn })
	switch len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	}
	return -1, errorf(BadFile, `columns #%d and #%d are both named %.40q; put one in CSVOptions.Ignore, as "#%[2]d"`, found[0]+1, found[1]+1, name)
}

// findTargets looks among the spare columns for those that the network predicts. A
// column with no values is the place left for the answers, and no target.
func (c *columnPlan) findTargets(m *Model, byName bool) error {
	spare := c.withRole(spareColumn)
	var targets []int
	if c.names != nil {
		for _, name := range m.Names {
			j, err := c.findOnly(name)
			if err != nil {
				return err
			}
			if j >= 0 && c.roles[j] == spareColumn {
				targets = append(targets, j)
			}
		}
	}
	if len(targets) != m.Outputs || len(m.Names) != m.Outputs {
		targets = nil
		if m.Classifies {
			if err := c.findLabel(m, spare); err != nil || c.label >= 0 {
				return err
			}
		}
		if !byName && len(spare) == m.Outputs {
			targets = spare
		}
	}
	role := ignoredColumn
	if slices.ContainsFunc(targets, func(j int) bool { return c.heads[j].Kind() != celltext.Unknown }) {
		role, c.targets = targetColumn, targets
	}
	for _, j := range targets {
		c.roles[j] = role
	}
	return nil
}

// findLabel takes the spare column that mostly holds the network's classes, since a
// network does not know what that column was called.
func (c *columnPlan) findLabel(m *Model, spare []int) error {
	classes := celltext.NewClassList(m.Names)
	var found []int
	for _, j := range spare {
		lead, inWords := 0, false
		for _, text := range c.heads[j].Texts {
			if classes.Find(text.Text) >= 0 {
				lead, inWords = lead+text.Rows, inWords || !celltext.IsNumber(text.Text)
			} else if !celltext.IsMissing(text.Text) {
				lead -= text.Rows
			}
		}
		// Any column of counts or flags may hold classes such as 0 and 1 by chance.
		if lead > 0 && (inWords || j == spare[len(spare)-1] && j > slices.Max(c.inputs) || namesTarget(c.name(j))) {
			found = append(found, j)
		}
	}
	if named := slices.DeleteFunc(slices.Clone(found), func(j int) bool { return !namesTarget(c.name(j)) }); len(named) == 1 {
		found = named
	}
	if len(found) > 1 {
		return c.errTwoTargets(found[0], found[1])
	}
	if len(found) == 1 {
		c.label, c.roles[found[0]] = found[0], labelColumn
	}
	return nil
}
