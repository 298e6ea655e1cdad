package csvtable

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// What a cell's text says about it, apart from its value as a number.

// isMissingLabel reports whether cell is what tools write for no value at all.
func isMissingLabel(cell string) bool {
	switch cell {
	case "", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "<NA>", `\N`:
		return true
	}
	return isSpreadsheetError(cell)
}

// isMissingNumber also accepts words that could name a class.
func isMissingNumber(cell string) bool {
	switch strings.ToLower(cell) {
	case "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", ".", "-", "--", "–", "—":
		return true
	}
	return isMissingLabel(cell)
}

func isSpreadsheetError(cell string) bool {
	switch cell {
	case "#N/A", "#NV", "#NAME?":
		return true
	}
	return strings.HasPrefix(cell, "#") && strings.HasSuffix(cell, "!") && cell == strings.ToUpper(cell) && !strings.Contains(cell, " ")
}

// isComment reports whether a line that opens with this cell is a comment.
func isComment(first string) bool { return strings.HasPrefix(first, "#") && !isSpreadsheetError(first) }

// isNumberLike reports whether cell starts as a quantity does, as in 12, <0.5,
// $3, 7 cm or Inf. Such a cell is more likely bad data than a name.
func isNumberLike(cell string) bool {
	if strings.HasPrefix(cell, "(") && strings.ContainsFunc(cell, unicode.IsLetter) {
		return false
	}
	rest := strings.TrimLeftFunc(cell, func(c rune) bool { return isDecoration(c) || strings.ContainsRune("+-−.,<>=~'", c) })
	return rest != "" && isDigit(rest[0]) || strings.EqualFold(rest, "inf") || strings.EqualFold(rest, "infinity")
}

// isQuantity reports whether cell is a number, perhaps with a unit, a currency, or
// the brackets or trailing minus of accounts.
func isQuantity(cell string) bool {
	end := strings.LastIndexAny(cell, "0123456789") + 1
	suffix := strings.TrimFunc(cell[end:], isDecoration)
	return isSpelledNumber(strings.Map(func(c rune) rune {
		if isDecoration(c) {
			return -1
		}
		return c
	}, cell[:end])) && (suffix == "" || suffix == "-" || suffix == "." || unitPattern.MatchString(suffix))
}

func isDecoration(c rune) bool {
	return c == '%' || c == '(' || c == ')' || unicode.IsSpace(c) || unicode.Is(unicode.Sc, c)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// isUnnamed reports whether a header's cell is empty, or is what pandas and readr
// make of an empty one.
func isUnnamed(cell string) bool {
	return cell == "" || strings.HasPrefix(cell, "Unnamed: ") || cell == "...1"
}

// namesTarget reports whether cell is a usual name for the target column.
func namesTarget(cell string) bool {
	return isAnyOf(cell, "class", "classes", "label", "labels", "target", "category", "species", "outcome")
}

// namesSummary reports whether cell is a usual name for a row that sums up others.
func namesSummary(cell string) bool {
	return isAnyOf(strings.TrimSuffix(cell, ":"), "total", "totals", "subtotal", "grand total", "sum", "mean", "average")
}

func isAnyOf(cell string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(word) == len(cell) && strings.EqualFold(word, cell) })
}

// unitPattern matches anything in brackets, a ratio, and the common units.
var unitPattern = regexp.MustCompile(`^(\[.*\]|\(.*\)|\pL{1,4}[²³23]?/\pL{1,4}\^?[²³23]?|°.?|%|‰|\p{Sc}|` +
	`[nµμumcdhkMG]?(m|g|s|l|L|A|V|W|Wh|J|N|K|Pa|Hz|Ω|mol|bar)\^?[²³23]?|` +
	`(?i:units?|ppm|ppb|min|sec|h|hours?|days?|years?|deg[cf]?|rad|rpm|psi|db|in|ft|lbs?|oz|mph|usd|eur|count))$`)

// isEmptyRow reports whether cells hold nothing, or only a rule such as -----.
func isEmptyRow(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "" && (len(cell) < 3 || strings.Trim(cell, "-=_+|: ") != "")
	})
}

// withoutEmptyEnd returns cells up to the last that holds something.
func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// cellAt returns "" past the end of cells.
func cellAt(cells []string, j int) string {
	if j < len(cells) {
		return cells[j]
	}
	return ""
}

func countCells(cells []string, is func(string) bool) int {
	count := 0
	for _, cell := range cells {
		if is(cell) {
			count++
		}
	}
	return count
}

func isFilled(cell string) bool { return cell != "" }
