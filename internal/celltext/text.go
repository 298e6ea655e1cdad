// Package celltext turns text into the cells of a data set: numbers, dates, booleans,
// categories and gaps. Files, forms and records all pass through it, so that the same
// text gives the same cell wherever it comes from.
package celltext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameBytes is the limit on the name of a category, class or column.
const MaxNameBytes = 1 << 12

// Trim strips the padding of a cell. The other functions take cells without it.
func Trim(cell string) string {
	const visible = utf8.RuneSelf - '!'
	if n := len(cell); n > 0 && cell[0]-'!' < visible && cell[n-1]-'!' < visible {
		return cell
	}
	return strings.TrimFunc(cell, func(c rune) bool { return unicode.IsSpace(c) || c == '\uFEFF' || c == '\u200B' })
}

// IsMissing reports whether cell is what tools write for no value at all.
func IsMissing(cell string) bool {
	switch cell {
	case "", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<NA>", `\N`:
		return true
	}
	return IsSpreadsheetError(cell)
}

// IsMissingNumber is [IsMissing], and also accepts words that could name a category.
func IsMissingNumber(cell string) bool {
	return IsMissing(cell) || len(cell) <= len("missing") &&
		IsAnyOf(cell, "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", ".", "-", "--", "–", "—")
}

// IsSpreadsheetError reports whether cell is like #N/A or #DIV/0!, in any language.
func IsSpreadsheetError(cell string) bool {
	if len(cell) < 3 || cell[0] != '#' {
		return false
	}
	switch cell {
	case "#NV", "#YOK", "#HIÁNYZIK", "#NENÍ_K_DISPOZICI", "#NEDOSTUPNÝ": // #N/A, with no mark to tell it by
		return true
	}
	return strings.ContainsAny(cell, "/!?") && strings.ContainsFunc(cell, unicode.IsUpper) &&
		!strings.ContainsFunc(cell, func(c rune) bool { return c == ' ' || unicode.IsLower(c) })
}

// IsAnyOf reports whether cell is one of the words, in any case.
func IsAnyOf(cell string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(word) == len(cell) && strings.EqualFold(word, cell) })
}

func parseBoolean(cell string) (v float64, ok bool) {
	if IsAnyOf(cell, "true") {
		return 1, true
	}
	return 0, IsAnyOf(cell, "false")
}
