package csvtable

import (
	"slices"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// This file picks the target where no option names it.

const targetHint = "name the target in CSVOptions.Label, or in Targets if it is a number"

// namesTarget reports whether cell is a usual name for the target column.
func namesTarget(cell string) bool {
	return namesOnlyTarget(cell) || celltext.IsAnyOf(cell, "class", "classes", "category", "species", "outcome")
}

// namesOnlyTarget reports whether cell is a name that no input is given.
func namesOnlyTarget(cell string) bool { return celltext.IsAnyOf(cell, "label", "labels", "target") }

// guessTarget returns the last of some columns, unless another's name says that it is the target.
func (s *sheet) guessTarget(free []int) (int, error) {
	last := free[len(free)-1]
	named := slices.DeleteFunc(slices.Clone(free), func(j int) bool { return !namesOnlyTarget(s.name(j)) })
	switch {
	case namesTarget(s.name(last)):
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return -1, s.errTwoTargets(named[0], named[1])
	case len(free) > 1 && celltext.IsAnyOf(s.name(free[0]), "class", "outcome"):
		return -1, s.errTwoTargets(free[0], last)
	case tabulate.NamesIdentifier(s.name(last)) && len(s.Classes) == 0:
		return -1, errorf(BadFile, "the last column, %s, seems to hold identifiers; %s", s.describe(last), targetHint)
	}
	return last, nil
}

func (s *sheet) errTwoTargets(a, b int) error {
	return errorf(BadFile, "the columns %s and %s could each be the target; %s", s.describe(a), s.describe(b), targetHint)
}

// checkGuess refuses a target that was taken for its place alone, and holds dates or never varies.
func (s *sheet) checkGuess(j int) error {
	const telling = 4 // rows
	first, rows := "", 0
	for _, cell := range s.cells[j].Texts() {
		switch {
		case celltext.IsMissing(cell):
			continue
		case rows == 0 && celltext.KindOf(cell) == celltext.Dates:
			return errorf(BadFile, "the last column, %s, holds dates; %s", s.describe(j), targetHint)
		case rows > 0 && cell != first:
			return nil
		}
		first = cell
		rows++
	}
	if rows < telling {
		return nil
	}
	return errorf(BadFile, "the last column, %s, is the same in every row, so it is unlikely to be the target; %s", s.describe(j), targetHint)
}
