package celltext

import (
	"regexp"
	"strings"
	"time"
)

// Seconds returns the cell for a time: the seconds since 1970 began in UTC.
func Seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// parseDate reads a date of ISO 8601, perhaps with a time of day. With no zone it is
// in UTC, so that the result does not depend on the machine.
func parseDate(cell string) (float64, bool) {
	const date = len(time.DateOnly)
	if len(cell) >= date && cell[4] == '/' { // with the year first, slashes leave no doubt
		cell = strings.Replace(cell, "/", "-", 2)
	}
	if len(cell) < date || cell[4] != '-' || cell[7] != '-' {
		return 0, false
	}
	if len(cell) == date {
		t, err := time.Parse(time.DateOnly, cell)
		return Seconds(t), err == nil
	}
	cell = strings.TrimSuffix(cell, " UTC")
	layout := "2006-01-02 15:04"
	if len(cell) < len(layout) {
		return 0, false
	}
	if cell[date] == 'T' {
		layout = "2006-01-02T15:04"
	}
	rest := cell[len(layout):]
	if strings.HasPrefix(rest, ":") {
		layout += ":05" // time.Parse also takes a fraction after it
	}
	zone := strings.TrimLeft(rest, ":.,0123456789")
	if strings.HasPrefix(zone, " ") {
		layout, zone = layout+" ", zone[1:]
	}
	switch len(zone) {
	case len("Z"), len("+07:00"):
		layout += "Z07:00"
	case len("+0700"):
		layout += "Z0700"
	case len("+07"):
		layout += "Z07"
	}
	t, err := time.Parse(layout, cell)
	return Seconds(t), err == nil
}

const (
	monthName  = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)\.?`
	yearDigits = `(1[6-9]|2[01])\d\d`
)

// The two patterns match the other ways to write a date or a time. Those are never
// read, since 01/02/03 has three meanings, but must not pass for categories.
var (
	digitDatePattern = regexp.MustCompile(`^(` +
		`(` + yearDigits + `[-/.] ?\d\d?[-/.] ?\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?` + yearDigits + `|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d)\.?($|[ T,_Z+-])` +
		`|(` + yearDigits + `[-/](0?[1-9]|1[0-2]|W\d\d(-\d)?)|\d\d?[-/]` + yearDigits + `)$` +
		`|\d{4}[年년]|\d{8}T\d|\d+:\d\d(:\d\d)?([.,]\d+)?( ?([AaPp]\.?[Mm]\.?|Z|h))?$` +
		`|\d\d?(\.|st|nd|rd|th)?[- /](de |of )?\pL{3,}\.?,?[- /](de )?\d\d(\d\d)?($|[ ,:])` +
		`|(?i:\d+(st|nd|rd|th)?[- /]?` + monthName + `($|[- /]?\d)))`)
	wordDatePattern = regexp.MustCompile(`^(?i:((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? (\d\d? )?)?` + monthName + `[- /,]+\d` +
		`|(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? \d+[-/.]\d+[-/.]\d)`)
)

func isDateLike(cell string) bool {
	if isDigit(cell[0]) {
		return digitDatePattern.MatchString(cell)
	}
	return strings.ContainsAny(cell, "- /") && wordDatePattern.MatchString(cell)
}
