// Package celltext turns text into the cells of a data set: numbers, dates, booleans,
// categories and gaps. Files, forms and records all pass through it, so that the same
// text gives the same cell wherever it comes from.
package celltext

import (
	"math"
	"slices"
	"strconv"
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

// fold gives the same key to names that differ only in case, spacing or the width of
// their letters, and to numbers of one value.
func fold(name string) string {
	if v, ok := ParsePlain(name, '.'); ok && math.Abs(v) <= exactWhole {
		return FormatNumber(v)
	}
	name = strings.Map(func(c rune) rune {
		if c >= '！' && c <= '～' { // the full-width forms of ASCII
			c -= '！' - '!'
		}
		return unicode.ToLower(c)
	}, name)
	if strings.ContainsFunc(name, unicode.IsSpace) {
		return strings.Join(strings.Fields(name), " ")
	}
	return name
}

// exactWhole bounds the whole numbers whose digits all survive in a float64.
const exactWhole = 1e15

// FormatNumber returns the name of a number that serves as a category or class.
func FormatNumber(v float64) string {
	if v == 0 {
		return "0" // also for −0
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// wholeNumberName writes a name such as 1.0 or 1.000e+00 as 1, and leaves any other.
func wholeNumberName(name string) string {
	n, ok := parseSpelledNumber(name)
	if !ok || n.mark == 0 && !strings.Contains(name, "e+") || n.ambiguous && n.mark == ',' || n.value != math.Trunc(n.value) || math.Abs(n.value) > exactWhole {
		return name
	}
	return FormatNumber(n.value)
}
