package celltext

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Seconds returns the cell for a time: the seconds since 1970 began in UTC.
func Seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// An Order says which part comes first in a date such as 01/02/03.
type Order uint8

// The orders. The zero Order is that of a date which can be read in only one way.
const (
	DayFirst Order = iota + 1
	MonthFirst
	YearFirst
)

// A Layout is one way to write the day of a date. Any time of day may follow it.
type Layout struct {
	Order Order

	fields string // for time.Parse, of the day as appendFields writes it
	needs  string // what the day must also hold
}

// Layouts lists the ways to write a day. The first is that of ISO 8601.
var Layouts = [...]Layout{
	{fields: "2006 1 2"},
	{fields: "2 1 2006", Order: DayFirst},
	{fields: "1 2 2006", Order: MonthFirst},
	{fields: "2 1 06", Order: DayFirst},
	{fields: "1 2 06", Order: MonthFirst},
	{fields: "06 01 02", Order: YearFirst},
	{fields: "2 Jan 2006"},
	{fields: "Jan 2 2006"},
	{fields: "2006 Jan 2"},
	{fields: "2 Jan 06"},
	{fields: "Jan 2 06"},
	{fields: "20060102"},
	{fields: "2006 01"},
	{fields: "1 2006", needs: "/"}, // 1-2000 is a band.
	{fields: "Jan 2006"},
	{fields: "2006 Jan"},
	{fields: "Jan 06", needs: "-"}, // So spreadsheets write a month. Jan 06 is a day with no year.
	{fields: ""},                   // A time of day alone counts from midnight.
}

// A year of two digits lies in the century that starts here, as in RFC 5280. time.Parse would put
// people born before 1969 in the future.
const firstShortYear = 1950

// Read returns the seconds since 1970 of a date. With no zone it is in UTC, so that the result does
// not depend on the machine.
func (l *Layout) Read(cell string) (float64, bool) {
	day, clock := cutClock(cell)
	midnight, ok := l.readDay(day)
	if !ok || clock == "" {
		return float64(midnight), ok && day != ""
	}
	if day == "" && strings.Contains(clock, "-") { // 10:00-11:00 is a span, not a time and its zone.
		return 0, false
	}
	seconds, nanoseconds, ok := parseClock(clock)
	return Seconds(time.Unix(midnight+seconds, nanoseconds)), ok
}

func (l *Layout) readDay(day string) (midnight int64, ok bool) {
	if l.fields == "" || day == "" {
		return 0, l.fields == day
	}
	fields, ok := appendFields(make([]byte, 0, 32), day)
	if !ok || !strings.Contains(day, l.needs) {
		return 0, false
	}
	t, err := time.Parse(l.fields, string(fields))
	if err != nil {
		return 0, false
	}
	switch year := t.Year(); {
	case year >= firstShortYear+100 && !strings.Contains(l.fields, "2006"):
		t = t.AddDate(-100, 0, 0)
	case (year < 1600 || year >= 2200) && strings.Count(l.fields, " ") == 1: // 1234-05 is a code.
		return 0, false
	}
	return t.Unix(), true
}

// appendFields appends the numbers of a day and the first three letters of its month, with a space
// between any two. So one layout serves 2-Jan-2006, 02JAN2006 and Monday, 2nd January 2006.
func appendFields(fields []byte, day string) (_ []byte, ok bool) {
	isNamed, isLoose, isMarked := false, false, false
	for day != "" {
		var field string
		switch c := day[0]; {
		case isDigit(c):
			field, day = cutWhile(day, isDigit)
			isLoose = isLoose || len(fields) > 0 && !isMarked
		case isASCIILetter(c):
			field, day = cutWhile(day, isASCIILetter)
			if abbreviates(field, weekdays) || IsAnyOf(field, "st", "nd", "rd", "th", "of", "at") {
				continue
			}
			if !abbreviates(field, months) {
				return nil, false
			}
			field, isNamed = field[:3], true
		case c == ' ' || c == ',':
			day = day[1:]
			continue
		case c == '-' || c == '/' || c == '.' || c == '_':
			day, isMarked = day[1:], len(fields) > 0
			continue
		default:
			rest := strings.TrimLeft(day, "年月日년월일")
			if rest == day {
				return nil, false
			}
			day, isMarked = rest, true
			continue
		}
		if len(fields) > 0 {
			fields = append(fields, ' ')
		}
		fields, isMarked = append(fields, field...), false
	}
	return fields, isNamed || !isLoose // 1, 2, 10 is a list.
}

var (
	months   = strings.Fields("January February March April May June July August September October November December")
	weekdays = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
)

// abbreviates reports whether word is the first three or more letters of one of the names.
func abbreviates(word string, names []string) bool {
	return len(word) >= 3 && slices.ContainsFunc(names, func(name string) bool {
		return len(word) <= len(name) && word[0]|0x20 == name[0]|0x20 && strings.EqualFold(word, name[:len(word)])
	})
}

const (
	monthName  = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)\.?`
	yearDigits = `(1[6-9]|2[01])\d\d`
)

// The two patterns match what is meant as a date or a time, also where no layout reads it: it may be
// mistyped or in another language. Such a column must end in an error, and not in categories.
var (
	digitDatePattern = regexp.MustCompile(`^(` +
		`(` + yearDigits + `[-/._] ?\d\d?[-/._] ?\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?` + yearDigits + `|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d)\.?($|[ T,_:Z+-])` +
		`|(` + yearDigits + `[-/](0[1-9]|1[0-2]|W\d\d-\d)|\d\d?/` + yearDigits + `)$` +
		`|(?i:` + yearDigits + `[-/ ]` + monthName + `($|[-/ ]\d))` +
		`|\d{4}[年년]|\d{8}[T ]\d\d:?\d\d|\d+:\d\d(:\d\d)?([.,]\d+)?( ?([AaPp]\.?[Mm]\.?|Z|h))?$` +
		`|\d\d?(\.|st|nd|rd|th)?[- /](de |of )?\pL{3,}\.?,?[- /](de )?\d\d(\d\d)?($|[ ,:T])` +
		`|(?i:\d\d?(st|nd|rd|th)?[- ]?` + monthName + `($|\d\d)))`)
	wordDatePattern = regexp.MustCompile(`^(?i:((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? (\d\d?(st|nd|rd|th)?[- ])?)?` +
		monthName + `[- /,]+\d` +
		`|(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? \d+[-/.]\d+[-/.]\d)`)
)

// isDateLike looks at the start of a cell first, since the patterns are slow.
func isDateLike(cell string) bool {
	digits, rest := cutWhile(cell, isDigit)
	word, _ := cutWhile(rest, isASCIILetter)
	switch {
	case digits == "":
		return (abbreviates(word, months) || abbreviates(word, weekdays)) && wordDatePattern.MatchString(cell)
	case word == "" || IsAnyOf(word, "T", "st", "nd", "rd", "th") || abbreviates(word, months):
		return digitDatePattern.MatchString(cell)
	}
	return false
}
