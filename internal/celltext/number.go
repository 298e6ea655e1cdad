package celltext

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// ParsePlain parses a finite decimal number with no grouping, whose decimal
// mark, if it has one, is the given one. It rounds as [strconv.ParseFloat] does.
func ParsePlain(cell string, mark byte) (float64, bool) {
	// Up to 15 digits and their power of ten are exact, so one division rounds
	// rightly (Clinger, "How to Read Floating Point Numbers Accurately", 1990).
	const exactDigits = 15
	digits := cell
	if len(cell) > 0 && cell[0] == '-' {
		digits = cell[1:]
	}
	if len(digits) == 0 || len(digits) > exactDigits {
		return parseLongNumber(cell, mark)
	}
	whole, decimals := int64(0), 0
	for i := range len(digits) {
		switch c := digits[i]; {
		case isDigit(c):
			whole = whole*10 + int64(c-'0')
		case c == mark && decimals == 0 && i+1 < len(digits):
			decimals = len(digits) - 1 - i
		default:
			return parseLongNumber(cell, mark)
		}
	}
	v := float64(whole) / powersOfTen[decimals]
	if len(digits) < len(cell) {
		v = -v
	}
	return v, true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// parseLongNumber is ParseFloat without Go's own forms: hexadecimal, underscores,
// Inf and NaN.
func parseLongNumber(cell string, mark byte) (float64, bool) {
	if len(cell) == 0 || strings.IndexByte(cell, '_') >= 0 || len(cell) > 2 && (cell[1]|0x20 == 'x' || cell[2]|0x20 == 'x') {
		return 0, false
	}
	if mark != '.' {
		if strings.IndexByte(cell, '.') >= 0 {
			return 0, false
		}
		cell = strings.Replace(cell, string(mark), ".", 1)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil && math.Abs(v) <= math.MaxFloat64
}

// A spelledNumber is a cell read with no knowledge of the file's decimal mark.
type spelledNumber struct {
	value     float64
	mark      byte    // the decimal mark that the spelling shows, or 0
	grouped   bool    // a point or comma groups its thousands
	ambiguous bool    // mark could group thousands instead, as in 1,200
	ifGrouped float64 // the value in that case
}

// groupedPattern matches thousands in threes, or in the Indian twos, and decimals.
var groupedPattern = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:,\d\d)*(?:([.,'’ \x{A0}\x{2009}\x{202F}])\d{3})+(?:([.,])\d+)?$`)

func parseSpelledNumber(cell string) (n spelledNumber, ok bool) {
	if !IsNumberLike(cell) {
		return n, false
	}
	cell = strings.ReplaceAll(cell, "−", "-")
	if strings.ContainsFunc(cell, func(c rune) bool { return c|0x20 != 'e' && unicode.IsLetter(c) }) {
		return n, false
	}
	for _, mark := range []byte{'.', ','} {
		if n.value, ok = ParsePlain(cell, mark); !ok {
			continue
		}
		if before, after, marked := strings.Cut(cell, string(mark)); marked {
			n.mark = mark
			if len(after) == 3 && groupedPattern.MatchString(cell) {
				n.ifGrouped, n.ambiguous = ParsePlain(before+after, 0)
			}
			ok = after != "" || mark == '.' // "1," is a number and a separator
		}
		return n, ok
	}
	match := groupedPattern.FindStringSubmatch(cell)
	if match == nil || match[1] == match[2] {
		return n, false
	}
	group, decimal := match[1], match[2]
	switch {
	case group == "." || group == ",":
		n.mark, n.grouped = '.'+','-group[0], true
	case decimal != "":
		n.mark = decimal[0]
	}
	n.value, ok = ParsePlain(strings.ReplaceAll(cell, group, ""), n.mark)
	return n, ok
}

// IsNumber reports whether cell is a number with either decimal mark.
func IsNumber(cell string) bool {
	_, ok := parseSpelledNumber(cell)
	return ok
}

// Number returns the value of a cell for which [IsNumber] holds. Where a mark could
// also group thousands, it is taken as the decimal mark.
func Number(cell string) float64 {
	n, _ := parseSpelledNumber(cell)
	return n.value
}

func isDigit(c byte) bool { return c-'0' <= 9 }
