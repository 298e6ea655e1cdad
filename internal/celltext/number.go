package celltext

import (
	"strconv"
	"strings"
	"unicode/utf8"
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

// parseLongNumber is ParseFloat without Go's own forms: hexadecimal, underscores, Inf and NaN.
func parseLongNumber(cell string, mark byte) (float64, bool) {
	for i := range len(cell) {
		if c := cell[i]; !isDigit(c) && c != mark && c != '-' && c != '+' && c|0x20 != 'e' {
			return 0, false
		}
	}
	if cell == "" || cell[len(cell)-1] == ',' { // "1," is a number and a separator.
		return 0, false
	}
	if mark == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil
}

// OtherMark returns the comma for the point, and the point for the comma.
func OtherMark(mark byte) byte { return '.' + ',' - mark }

// groupSeparator returns the length of the separator of thousands that text starts with, or 0.
func groupSeparator(text string) int {
	switch {
	case text == "":
	case text[0] == ',' || text[0] == '.' || text[0] == '\'' || text[0] == ' ':
		return 1
	case text[0] >= utf8.RuneSelf:
		if c, size := utf8.DecodeRuneInString(text); strings.ContainsRune("’\u00A0\u2009\u202F", c) {
			return size
		}
	}
	return 0
}

// parseGrouped parses a number with no sign whose thousands are grouped in threes, or in the
// Indian way: 12,34,567.
func parseGrouped(text string, mark byte) (float64, bool) {
	group, rest := cutWhile(text, isDigit)
	separator := rest[:groupSeparator(rest)]
	if group == "" || len(group) > 3 || group[0] == '0' || separator == "" || separator[0] == mark {
		return 0, false
	}
	plain := append(make([]byte, 0, 32), group...)
	for strings.HasPrefix(rest, separator) {
		group, rest = cutWhile(rest[len(separator):], isDigit)
		isIndian := len(group) == 2 && separator == "," && strings.HasPrefix(rest, ",")
		if len(group) != 3 && !isIndian {
			return 0, false
		}
		plain = append(plain, group...)
	}
	if rest != "" && (rest[0] != mark || !IsDigits(rest[1:])) {
		return 0, false
	}
	return ParsePlain(string(append(plain, rest...)), mark)
}

// parseEitherMark parses a number with no unit, unless its value depends on the decimal mark, as
// that of 1,200 does. The plain form, as in 1.200, is never in doubt.
func parseEitherMark(cell string) (float64, bool) {
	if v, ok := ParsePlain(cell, '.'); ok {
		return v, true
	}
	a, ok := SplitAmount(cell)
	if !ok || a.Unit != "" || a.IsDoubtful() {
		return 0, false
	}
	return a.anyValue()
}

// IsNumber reports whether cell is a number with either decimal mark, and no unit.
func IsNumber(cell string) bool {
	a, ok := SplitAmount(cell)
	if !ok || a.Unit != "" {
		return false
	}
	_, ok = a.anyValue()
	return ok
}
