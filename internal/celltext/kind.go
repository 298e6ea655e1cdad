package celltext

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A Kind is what a cell or a column holds.
type Kind uint8

// The kinds. Numbers and Dates include forms that cannot be read, such as $5 and
// 1/2/24, so that those end in an error and not in categories.
const (
	Unknown Kind = iota // a gap, or text that suits numbers and categories alike, as <5 does
	Numbers
	Booleans
	Dates
	Words
)

// KindOf returns what the form of a cell says about its column.
func KindOf(cell string) Kind {
	if _, ok := ParsePlain(cell, '.'); ok {
		return Numbers
	}
	if _, ok := parseBoolean(cell); ok {
		return Booleans
	}
	if _, ok := parseDate(cell); ok {
		return Dates
	}
	switch {
	case IsMissingNumber(cell):
		return Unknown
	case isGoNumber(cell):
		return Numbers
	case !strings.ContainsFunc(cell, unicode.IsDigit):
		return Words
	case !strings.ContainsAny(cell, "0123456789"):
		return KindOf(strings.Map(toASCIIDigit, cell))
	case isDateLike(cell):
		return Dates
	case isAmount(cell):
		return Numbers
	}
	if bound := strings.TrimLeft(cell, "<>=≤≥~ "); bound != cell && isAmount(bound) {
		return Unknown
	}
	return Words
}

// toASCIIDigit gives a number in another script the same shape in ASCII.
func toASCIIDigit(c rune) rune {
	switch {
	case unicode.IsDigit(c):
		return '1'
	case c == '．' || c == '٫':
		return '.'
	}
	return c
}

// isGoNumber accepts the forms that ParsePlain leaves out: Inf, 1e999, 0x10 and 1_000.
func isGoNumber(cell string) bool {
	if !IsNumberLike(cell) {
		return false
	}
	if strings.Contains(cell, "_") {
		return IsNumber(strings.ReplaceAll(cell, "_", "'")) // 1_2 is a code
	}
	_, floatErr := strconv.ParseFloat(cell, 64)
	_, intErr := strconv.ParseInt(cell, 0, 64)
	return floatErr == nil || errors.Is(floatErr, strconv.ErrRange) || intErr == nil
}

// IsNumberLike reports whether cell starts as a quantity does, as in 12, <0.5, $3,
// 7 cm or Inf.
func IsNumberLike(cell string) bool {
	if strings.HasPrefix(cell, "(") && strings.ContainsFunc(cell, unicode.IsLetter) {
		return false
	}
	rest := strings.TrimLeftFunc(cell, func(c rune) bool { return isDecoration(c) || strings.ContainsRune("+-−.,<>=~'", c) })
	return rest != "" && isDigit(rest[0]) || IsAnyOf(rest, "inf", "infinity")
}

// isAmount reports whether cell is a number, perhaps with a unit, a currency, a margin
// of error, or the marks that accounts and spreadsheets put around one.
func isAmount(cell string) bool {
	if !IsNumberLike(cell) {
		// Few words reach the pattern, since it is slow.
		if start := strings.IndexAny(cell, "0123456789"); start < 0 || start > len(`USD -`) {
			return false
		}
		prefix := prefixPattern.FindString(cell)
		if cell = cell[len(prefix):]; prefix == "" {
			return false
		}
	}
	cell, _, _ = strings.Cut(cell, "±")
	end := strings.IndexFunc(cell, func(c rune) bool { return c|0x20 != 'e' && unicode.IsLetter(c) })
	if end < 0 {
		end = len(cell)
	}
	end = strings.LastIndexAny(cell[:end], "0123456789") + 1
	number := strings.Map(func(c rune) rune {
		if isDecoration(c) {
			return -1
		}
		return c
	}, strings.TrimPrefix(cell[:end], "'"))
	if !IsNumber(number) {
		return false
	}
	suffix := strings.TrimFunc(cell[end:], isDecoration)
	if IsAnyOf(suffix, "", "-", ".", ",-", ".-", "*", `"`, "k", "bn") || suffix == "M" || IsUnit(suffix) {
		return true
	}
	// Any one word is a unit after a space or a fraction, but not in 1st or 4wd.
	return (!strings.HasPrefix(cell[end:], suffix) || strings.ContainsAny(number, ".,")) &&
		!strings.ContainsFunc(strings.TrimSuffix(suffix, "."), func(c rune) bool { return !unicode.IsLetter(c) })
}

func isDecoration(c rune) bool {
	return c == '%' || c == '(' || c == ')' || unicode.IsSpace(c) || unicode.Is(unicode.Sc, c)
}

// prefixPattern matches a currency in letters, or the =" that keeps a cell as text.
var prefixPattern = regexp.MustCompile(`^([A-Z]{1,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|Rs\.?|kr\.?|=")`)

// IsUnit reports whether cell is a common unit, a ratio, or anything in brackets.
func IsUnit(cell string) bool { return unitPattern.MatchString(cell) }

var unitPattern = regexp.MustCompile(`^(\[.*\]|\(.*\)|\pL{1,4}[²³23]?/\pL{1,4}\^?[²³23]?|°.?|%|‰|\p{Sc}|` +
	`[nµμumcdhkMG]?(m|g|s|l|L|A|V|W|Wh|J|N|K|Pa|Hz|Ω|mol|bar)\^?[²³23]?|[kKMGT]i?B|` +
	`(?i:units?|ppm|ppb|min|sec|h|hours?|days?|years?|deg[cf]?|rad|rpm|psi|db|in|ft|lbs?|oz|mph|usd|eur|count))$`)
