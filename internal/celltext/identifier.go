package celltext

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// NamesIdentifier reports whether a column's name is like id, customer_id or OrderID.
func NamesIdentifier(name string) bool {
	if IsAnyOf(name, "id", "uid", "uuid", "guid", "rowid", "rownames", "row.names") {
		return true
	}
	if len(name) < 3 {
		return false
	}
	isBreak := func(c byte) bool { return strings.IndexByte(" _.-", c) >= 0 }
	before, end := name[len(name)-3], name[len(name)-2:]
	return IsAnyOf(end, "id") && (isBreak(before) || end[0] == 'I' && unicode.IsLower(rune(before))) ||
		IsAnyOf(name[:2], "id") && isBreak(name[2])
}

// namesCounter reports whether a name suits a row number, and also a measurement.
func namesCounter(name string) bool {
	name = strings.Map(func(c rune) rune {
		if strings.ContainsRune(" _.-/", c) {
			return -1
		}
		return c
	}, name)
	return IsAnyOf(name, "#", "no", "nr", "num", "number", "sno", "srno", "slno", "sn", "serial", "serialno",
		"idx", "index", "row", "rowno", "rownum", "rownumber", "obs", "record", "sample", "case", "key")
}

// isIdentifier reports whether a column only tells the rows apart: its name says so,
// and nearly all its cells are different whole numbers or categories. The column is
// every stride-th of cells.
func isIdentifier(name string, cells []float64, stride int) bool {
	certain := NamesIdentifier(name)
	if !certain && !namesCounter(name) {
		return false
	}
	var values []float64
	for i := 0; i < len(cells); i += stride {
		if v := cells[i]; v == math.Trunc(v) {
			values = append(values, v)
		} else if !math.IsNaN(v) {
			return false
		}
	}
	rows := len(values)
	slices.Sort(values)
	values = slices.Compact(values)
	switch n := len(values); {
	case n < 2 || n < rows-rows/10:
		return false
	case certain:
		return true
	default: // it must count the rows, but for some that were deleted
		return values[n-1]-values[0] < float64(n+n/4)
	}
}
