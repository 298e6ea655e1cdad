package celltext

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestFormatReadsACellAlone(t *testing.T) {
	const day = 86400
	for text, cells := range map[string]map[string]any{
		"1234": {
			" 1.5 ": 1.5, "1,5": 1.5, "1.200": 1.2, "1,234.5": 1234.5, "−4": -4, "TRUE": 1, "": math.NaN(), "n/a": math.NaN(), "1970-01-02": day,
			"1,200": "1.2 or 1200", "5%": "has a unit", "Inf": "not a finite", "13/01/1970": "not a finite", "12:30": "not a finite",
		},
		"1234,5":     {"1,200": 1.2, "1.200": 1.2, "1.5": 1.5},
		"1.234,5":    {"1,200": 1.2, "1.200": 1200, "1.5": 1.5, "1200": 1200},
		"1,234.5 kg": {"1,200 kg": 1200, "1,200": 1200, "7kgs": 7, "7 g": `not in "kg"`},
		"1234 $":     {"$1,200": 1200, "-$5": -5, "€5": `not in "$"`},
		"1234 €":     {"1.200 €": "1.2 or 1200", "1,5 €": 1.5},
		"day-first": {
			"02/01/1970": day, "2.1.70": day, "1970-01-02": day, "Jan 2, 1970": day, "200000000": 2e8,
			"01/13/1970": "31/12/2024", "44562": "not a date", "true": "not a date",
		},
		"month-first": {"01/02/1970": day, "13/01/1970": "12/31/2024"},
		"year-first":  {"70-01-02": day},
		"date":        {"13/01/1970": 12 * day, "01/13/70": 12 * day, "01/01/1970": 0, "02/01/1970": "day or the month"},
	} {
		format, ok := ParseFormat(text)
		if !ok || format.String() != text {
			t.Errorf("%q came back as %q", text, format)
		}
		for cell, want := range cells {
			got, err := format.Read(cell)
			if part, isRefused := want.(string); isRefused && (err == nil || !strings.Contains(err.Error(), part)) ||
				!isRefused && (err != nil || got != asFloat(want) && fmt.Sprint(want) != fmt.Sprint(got)) {
				t.Errorf("%q in %q gives %v (%v), want %v", cell, text, got, err, want)
			}
		}
	}
	for _, text := range []string{"", "kg", "date kg", "1234 " + strings.Repeat("k", 99)} {
		if _, ok := ParseFormat(text); ok {
			t.Errorf("%q passes for a format", text)
		}
	}
}

func asFloat(number any) float64 {
	if whole, ok := number.(int); ok {
		return float64(whole)
	}
	return number.(float64)
}
