// Package celltext reads the text of one cell: a number, an amount, a date, a boolean, a category
// or a gap. Files, forms and records all pass through it, so that the same text gives the same
// cell wherever it comes from. Package tabulate judges whole columns.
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
	if n := len(cell); n == 0 || cell[0]-'!' < visible && cell[n-1]-'!' < visible {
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
	return isSpreadsheetError(cell)
}

// IsMissingValue is [IsMissing] for a column of numbers, dates or booleans. It also accepts words
// that could name a category elsewhere.
func IsMissingValue(cell string) bool {
	if cell != "" && isDigit(cell[0]) {
		return false
	}
	return IsMissing(cell) || IsAnyOf(cell, gapWords...)
}

var gapWords = []string{
	"na", "n/a", "n.a.", "n.d.", "nan", "-nan", "null", "none", "nil", "missing", "unknown", "not known", "not available",
	".", "..", "-", "--", "–", "—",
}

// isSpreadsheetError reports whether cell is like #N/A or #DIV/0!, in any language.
func isSpreadsheetError(cell string) bool {
	if len(cell) < 3 || cell[0] != '#' {
		return false
	}
	switch cell {
	case "#NV", "#YOK", "#HIÁNYZIK", "#NENÍ_K_DISPOZICI", "#NEDOSTUPNÝ": // These are #N/A, with no mark to tell it by.
		return true
	}
	return strings.ContainsAny(cell, "/!?") && strings.ContainsFunc(cell, unicode.IsUpper) &&
		!strings.ContainsFunc(cell, func(c rune) bool { return c == ' ' || unicode.IsLower(c) })
}

// IsAnyOf reports whether cell is one of the words, in any case.
func IsAnyOf(cell string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return len(word) == len(cell) && strings.EqualFold(word, cell)
	})
}

// ParseBoolean gives 1 for true and 0 for false, in any case.
func ParseBoolean(cell string) (v float64, ok bool) {
	if IsAnyOf(cell, "true") {
		return 1, true
	}
	return 0, IsAnyOf(cell, "false")
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isASCIILetter(c byte) bool { return (c|0x20)-'a' < 26 }

// cutWhile splits text after its leading bytes that pass a test.
func cutWhile(text string, passes func(byte) bool) (run, rest string) {
	n := 0
	for n < len(text) && passes(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// IsDigits reports whether text is one or more digits and nothing else.
func IsDigits(text string) bool {
	digits, rest := cutWhile(text, isDigit)
	return digits != "" && rest == ""
}
