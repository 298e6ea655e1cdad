package celltext

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Amount is the text of a number with any currency or unit, taken apart. Its value still
// depends on the decimal mark.
type Amount struct {
	Digits string // with their marks and any exponent, but no sign
	Unit   string // a currency, a unit, or both, as in $M; empty for a bare number

	isNegative bool
	isJoined   bool // letters follow a whole number with no space, as in 5kg and 4wd
}

// maxUnitBytes keeps a sentence that starts with a number from passing for an amount.
const maxUnitBytes = 24

// SplitAmount takes apart text such as 12, -$1,200.50, ($5), 1 234,5 € or 7 km/h.
func SplitAmount(cell string) (a Amount, ok bool) {
	prefix, rest := cutWhile(cell, func(c byte) bool { return !isDigit(c) })
	if rest == "" {
		return accountantsZero(cell)
	}
	if before, marked := strings.CutSuffix(prefix, "."); marked && !strings.ContainsFunc(before, unicode.IsLetter) {
		prefix, rest = before, cell[len(before):] // The point in .5 is a digit's, and that in Rs.5 is not.
	}
	a.Digits, rest = cutNumber(rest)
	if prefix == "" && rest == "" {
		return a, true
	}

	if strings.HasPrefix(rest, ",-") || strings.HasPrefix(rest, ".-") { // So shops write a price with no cents.
		rest = rest[len(",-"):]
	}
	suffix, isClosed := strings.CutSuffix(rest, ")")
	currency, sign := splitPrefix(prefix)
	unit := Trim(suffix)
	if currency != "" && !isCurrency(currency) || len(currency)+len(unit) > maxUnitBytes || unit != "" && !couldBeUnit(unit) {
		return Amount{}, false
	}
	a.Unit = currency + unit
	a.isNegative = sign == '-' || sign == '('
	a.isJoined = currency == "" && unit == suffix && IsDigits(a.Digits)
	return a, isClosed == (sign == '(') && (!isClosed || a.Unit != "") // A bare (2) may as well point to a footnote.
}

// accountantsZero reads a currency sign and a dash, which a spreadsheet's accounting format writes.
func accountantsZero(cell string) (Amount, bool) {
	currency, isDashed := strings.CutSuffix(cell, "-")
	if !isDashed {
		currency, isDashed = strings.CutPrefix(cell, "-")
	}
	currency = Trim(currency)
	return Amount{Digits: "0", Unit: currency}, isDashed && isCurrency(currency)
}

// cutNumber splits text after its digits, the marks between them, and any exponent.
func cutNumber(text string) (number, rest string) {
	for rest = text; ; {
		_, rest = cutWhile(rest, isDigit)
		link := groupSeparator(rest)
		if len(rest) > 1 && rest[0]|0x20 == 'e' {
			link = 1
			if rest[1] == '-' || rest[1] == '+' {
				link = 2
			}
		}
		if rest == "." { // So Fortran and NumPy write a whole number.
			return text, ""
		}
		if link == 0 || link == len(rest) || !isDigit(rest[link]) {
			return text[:len(text)-len(rest)], rest
		}
		rest = rest[link:]
	}
}

// splitPrefix takes one sign off either end of what stands before a number: '+', '-', '(' or else 0.
func splitPrefix(prefix string) (currency string, sign byte) {
	prefix = Trim(prefix)
	if len(prefix) >= len("−") {
		prefix = strings.Replace(prefix, "−", "-", 1)
	}
	isSign := func(c byte) bool { return c == '-' || c == '+' || c == '(' }
	switch last := len(prefix) - 1; {
	case last >= 0 && isSign(prefix[0]):
		return Trim(prefix[1:]), prefix[0]
	case last >= 0 && isSign(prefix[last]):
		return Trim(prefix[:last]), prefix[last]
	}
	return prefix, 0
}

// isCurrency reports whether text is a currency's sign, perhaps after its country as in US$, or the
// letters of a common one.
func isCurrency(text string) bool {
	if len(text) < 2 {
		return text == "$"
	}
	_, sign := cutWhile(text, func(c byte) bool { return c >= 'A' && c <= 'Z' })
	if c, size := utf8.DecodeRuneInString(sign); size == len(sign) && len(text)-size <= 3 && unicode.Is(unicode.Sc, c) {
		return true
	}
	switch strings.TrimSuffix(text, ".") {
	case "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "PLN", "CZK",
		"BRL", "MXN", "ZAR", "AED", "SGD", "HKD", "KRW", "TRY", "Rs", "Rp", "kr":
		return true
	}
	return false
}

// couldBeUnit reports whether text starts as a unit does, and holds no number but a power.
func couldBeUnit(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text, "/"))
	if !unicode.IsLetter(first) && !unicode.Is(unicode.Sc, first) && !strings.ContainsRune(`%‰°"℃℉`, first) {
		return false
	}
	_, rest := cutWhile(text, func(c byte) bool { return !isDigit(c) && c != ',' })
	return rest == "" || rest == "2" || rest == "3"
}

// HasClearUnit tells an amount from a name such as 4wd or 12 Main St. Its unit is a common one, or
// one word that stands apart from the number.
func (a Amount) HasClearUnit() bool {
	return a.Unit == "" || !a.isJoined && !strings.Contains(a.Unit, " ") || isCurrency(a.Unit) || unitPattern.MatchString(a.Unit)
}

var unitPattern = regexp.MustCompile(`^(\pL{1,4}[²³23]?/\pL{1,4}\^?[²³23]?|°.?|[%‰"℃℉kM]|bn|[kKMGT]i?B|` +
	`[nµμumcdhkMG]?(m|g|s|l|L|A|V|W|Wh|J|N|K|Pa|Hz|Ω|mol|bar)\^?[²³23]?|` +
	`(?i:pp[mb]|mins?|secs?|h|hrs?|(hour|day|week|month|year|yr)s?|deg[cf]?|rad|rpm|psi|db|in|(sq\.? ?)?ft\.?|mi|lbs?|` +
	`(fl )?oz|[km]ph|mpg|cc|b?hp|k?cal|px|usd|eur))$`)

// SameUnit reports whether two units differ at most by a plural's s. Case counts, as in mW and MW.
func SameUnit(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == b || len(a) > 1 && len(b) == len(a)+1 && b[len(a)] == 's' && b[:len(a)] == a
}

// Value returns the number of a if the decimal mark is the given one.
func (a Amount) Value(mark byte) (v float64, ok bool) {
	v, ok = ParsePlain(a.Digits, mark)
	if !ok {
		v, ok = parseGrouped(a.Digits, mark)
	}
	if a.isNegative {
		v = -v
	}
	return v, ok
}

// anyValue returns the value of a by whichever mark reads it.
func (a Amount) anyValue() (float64, bool) {
	if v, ok := a.Value('.'); ok {
		return v, true
	}
	return a.Value(',')
}

// IsDoubtful reports whether a has a value with each decimal mark, and the two differ, as for 1,200.
func (a Amount) IsDoubtful() bool {
	byPoint, isPoint := a.Value('.')
	byComma, isComma := a.Value(',')
	return isPoint && isComma && byPoint != byComma
}

// UsualMark returns the decimal mark that nearly all writers of a doubtful amount mean, or 0. Few
// write 1.200 for a thousand and more, unless it is money.
func (a Amount) UsualMark() byte {
	switch a.Unit {
	case "$", "US$", "USD", "£", "GBP", "¥", "円", "JPY", "₹", "Rs", "Rs.", "INR":
		return '.'
	}
	if strings.Contains(a.Digits, ".") && !isCurrency(a.Unit) {
		return '.'
	}
	return 0
}
