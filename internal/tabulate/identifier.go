package tabulate

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
)

// NamesIdentifier reports whether a column's name is like id, customer_id or OrderID.
func NamesIdentifier(name string) bool {
	if celltext.IsAnyOf(name, "id", "uid", "uuid", "guid", "rowid", "rownames", "row.names") {
		return true
	}
	if len(name) < 3 {
		return false
	}
	isBreak := func(c byte) bool { return strings.IndexByte(" _.-", c) >= 0 }
	before, end := name[len(name)-3], name[len(name)-2:]
	return celltext.IsAnyOf(end, "id") && (isBreak(before) || end[0] == 'I' && unicode.IsLower(rune(before))) ||
		celltext.IsAnyOf(name[:2], "id") && isBreak(name[2])
}

// namesCounter reports whether a name suits a row number, and also a measurement.
func namesCounter(name string) bool {
	name = strings.Map(func(c rune) rune {
		if strings.ContainsRune(" _.-/", c) {
			return -1
		}
		return c
	}, name)
	return celltext.IsAnyOf(name, "#", "no", "nr", "num", "number", "sno", "srno", "slno", "sn", "serial", "serialno",
		"idx", "index", "row", "rowno", "rownum", "rownumber", "obs", "record", "sample", "case", "key")
}

// isIdentifier reports whether an input only tells the rows apart: its name says so, and nearly all its
// cells are different whole numbers or words. It would give the target away wherever rows were sorted.
func (c *Column) isIdentifier() bool {
	isCertain := NamesIdentifier(c.Name)
	if c.IsKept || c.Input != nil || !isCertain && !namesCounter(c.Name) {
		return false
	}
	keys := slices.DeleteFunc(c.keys(), math.IsNaN)
	if slices.ContainsFunc(keys, func(v float64) bool { return v != math.Trunc(v) }) {
		return false
	}
	rows := len(keys)
	slices.Sort(keys)
	keys = slices.Compact(keys)
	n := len(keys)
	if n < 2 || n < rows-rows/10 {
		return false
	}
	// Under a doubtful name it must count the rows, but for some that were deleted.
	return isCertain || keys[n-1]-keys[0] < float64(n+n/4)
}

// keys returns each cell's number, or a hash of its text, or NaN for a gap.
func (c *Column) keys() []float64 {
	if c.numbers != nil {
		return slices.Clone(c.numbers)
	}
	keys := make([]float64, c.Len())
	for row, cell := range c.Texts() {
		v, isNumber := celltext.ParsePlain(cell, '.')
		if !isNumber && strings.Contains(cell, ",") {
			v, isNumber = celltext.ParsePlain(cell, ',')
		}
		switch {
		case isNumber && math.Abs(v) < 1<<53:
			keys[row] = v
		case celltext.IsMissing(cell):
			keys[row] = math.NaN()
		default:
			keys[row] = category.Number(cell)
		}
	}
	return keys
}
