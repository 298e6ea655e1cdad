package celltext

import (
	"strings"
	"unicode"
)

// A Kind is what a cell or a column holds.
type Kind uint8

// The kinds.
const (
	Gaps Kind = iota
	Numbers
	Booleans
	Dates
	Words
)

// KindOf returns what a cell is meant to be. Numbers and Dates include forms that cannot be read,
// such as Inf and 2024-02-30, so that those end in an error and not in categories.
func KindOf(cell string) Kind {
	if _, ok := ParsePlain(cell, '.'); ok {
		return Numbers
	}
	if _, ok := ParseBoolean(cell); ok {
		return Booleans
	}
	switch {
	case IsMissingValue(cell):
		return Gaps
	case isDateLike(cell):
		return Dates
	case isQuantity(cell):
		return Numbers
	}
	if ascii := strings.Map(toASCIIDigit, cell); ascii != cell && isQuantity(ascii) {
		return Numbers
	}
	return Words
}

// isQuantity reports whether cell is an amount, perhaps one that is infinite, that has a margin of
// error, or that has the marks of accounts and spreadsheets around it: (5), 5-, 5*, '5 or ="5".
func isQuantity(cell string) bool {
	if IsAnyOf(strings.TrimLeft(cell, "+-"), "inf", "infinity") || isAmount(cell) {
		return true
	}
	if isASCIILetter(cell[0]) {
		return false
	}
	bare, _, _ := strings.Cut(cell, "±")
	bare = strings.TrimRight(strings.TrimLeft(bare, `('="~`), `)"-*_,. `)
	return bare != cell && isAmount(bare)
}

func isAmount(cell string) bool {
	a, ok := SplitAmount(cell)
	if !ok {
		return false
	}
	_, ok = a.anyValue()
	return ok && a.HasClearUnit()
}

// toASCIIDigit gives a number in another script the same shape in ASCII.
func toASCIIDigit(c rune) rune {
	switch {
	case c <= unicode.MaxASCII:
		return c
	case unicode.IsDigit(c):
		return '1'
	case c == '．' || c == '٫':
		return '.'
	}
	return c
}
