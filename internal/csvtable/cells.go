package csvtable

import (
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// What a cell's text says about the layout of a file.

// isComment reports whether a line that opens with this cell looks like a comment.
func isComment(first string) bool {
	return strings.HasPrefix(first, "#") && !celltext.IsSpreadsheetError(first)
}

// couldBeTag reports whether a cell that starts with # could be data, as #12 is, and
// the ##### of a spreadsheet's column that was too narrow.
func couldBeTag(cell string) bool {
	return len(cell) > 1 && cell[1] != ' ' && cell[1] != '#' || len(cell) > 2 && strings.Trim(cell, "#") == ""
}

// isWord reports whether cell is text that does not stand for a number.
func isWord(cell string) bool { return !celltext.IsNumberLike(cell) && !celltext.IsMissingNumber(cell) }

// isValue reports whether cell is a number, an amount, a date or a boolean.
func isValue(cell string) bool {
	kind := celltext.KindOf(cell)
	return kind != celltext.Unknown && kind != celltext.Words
}

// isUnnamed reports whether a header's cell is empty, or is what pandas and readr
// make of an empty one.
func isUnnamed(cell string) bool {
	return cell == "" || strings.HasPrefix(cell, "Unnamed: ") || cell == "...1"
}

// namesTarget reports whether cell is a usual name for the target column.
func namesTarget(cell string) bool {
	return namesOnlyTarget(cell) || celltext.IsAnyOf(cell, "class", "classes", "category", "species", "outcome")
}

// namesOnlyTarget reports whether cell is a name that no input is given.
func namesOnlyTarget(cell string) bool { return celltext.IsAnyOf(cell, "label", "labels", "target") }

// namesSummary reports whether cell is a usual name for a row that sums up others.
func namesSummary(cell string) bool {
	return celltext.IsAnyOf(strings.TrimSuffix(cell, ":"), "total", "totals", "subtotal", "grand total", "sum", "mean", "average")
}

// isEmptyRow reports whether cells hold nothing, or only a rule such as -----.
func isEmptyRow(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "" && cell != "\x1a" && (len(cell) < 3 || strings.Trim(cell, "-=_+|: ") != "")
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
