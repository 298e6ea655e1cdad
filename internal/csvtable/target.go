package csvtable

import (
	"slices"

	"github.com/backprop/backprop/internal/celltext"
)

const targetHint = "name the target in CSVOptions.Label, or in Targets if it is a number"

// guessTarget takes the last column as the target, unless another's name says that it
// is the one.
func (c *columnPlan) guessTarget(asClasses bool) error {
	free := c.withRole(inputColumn)
	if len(free) == 0 {
		return nil
	}
	target := free[len(free)-1]
	switch name := c.name(target); {
	case namesTarget(name):
	case slices.ContainsFunc(free, func(j int) bool { return namesOnlyTarget(c.name(j)) }):
		named := slices.DeleteFunc(free, func(j int) bool { return !namesOnlyTarget(c.name(j)) })
		if target = named[0]; len(named) > 1 {
			return c.errTwoTargets(named[0], named[1])
		}
	case len(free) > 1 && celltext.IsAnyOf(c.name(free[0]), "class", "outcome"):
		return c.errTwoTargets(free[0], target)
	case celltext.NamesIdentifier(name) && !asClasses:
		return errorf(BadFile, "the last column, %s, seems to hold identifiers; %s", c.describe(target), targetHint)
	}
	c.guessed = !asClasses && !slices.Contains(c.categorical, target)
	switch kind := c.heads[target].Kind(); {
	case asClasses || slices.Contains(c.categorical, target) || c.heads[target].HoldsClasses():
		c.roles[target], c.label = labelColumn, target
	case kind == celltext.Dates:
		return errorf(BadFile, "the last column, %s, holds dates; %s", c.describe(target), targetHint)
	default:
		c.roles[target], c.targets = targetColumn, []int{target}
	}
	return nil
}

func (c *columnPlan) errTwoTargets(a, b int) error {
	return errorf(BadFile, "the columns %s and %s could each be the target; %s", c.describe(a), c.describe(b), targetHint)
}

// checkGuess refuses a target that was taken for its place alone and never varies.
func (t *tableReader) checkGuess(table Table) error {
	const telling = 4 // rows
	j := t.label
	if j < 0 {
		j = t.targets[0]
	}
	if namesTarget(t.name(j)) || table.Rows < telling || len(table.Targets) > table.Rows || slices.Min(table.Targets) < slices.Max(table.Targets) {
		return nil
	}
	return errorf(BadFile, "the last column, %s, is the same in every row, so it is unlikely to be the target; %s", t.describe(j), targetHint)
}
