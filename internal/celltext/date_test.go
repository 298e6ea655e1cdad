package celltext

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// readings returns what each layout that reads a cell makes of it.
func readings(cell string) (values []float64) {
	for i := range Layouts {
		if v, ok := Layouts[i].Read(cell); ok {
			values = append(values, v)
		}
	}
	return values
}

// Package time writes the dates, and so is the oracle for them.
func TestLayoutsReadWhatTimeWrites(t *testing.T) {
	days := []string{
		"2006-01-02", "2006/1/2", "2006.01.02", "02/01/2006", "1/2/2006", "2.1.2006", "02. 01. 2006", "01-02-06", "06-01-02", "2-Jan-06",
		"02Jan2006", "2 January 2006", "Jan 2, 2006", "Jan. _2 2006", "Monday, January 2, 2006", "Mon, 02 Jan 2006", "2006-Jan-02", "2006年1月2日",
	}
	clocks := []string{
		"", " 15:04", "T15:04:05", " 3:04 PM", " 03:04:05pm", ", 3:04 PM", " 15:04:05.000", "T15:04:05.999999Z07:00", " 15:04:05 -0700",
		" 15:04:05-0700 MST", " 15:04:05 GMT-0700 (Zone)", " 3:04 PM -07:00",
	}
	layouts := []string{time.ANSIC, time.RubyDate, time.RFC822Z, "02/Jan/2006:15:04:05 -0700", "2006_01_02", "20060102T150405", "20060102T150405Z0700", "2006-01", "01/2006", "January 2006", "Jan-06"}
	for _, day := range days {
		for _, clock := range clocks {
			layouts = append(layouts, day+clock)
		}
	}
	r := rand.New(rand.NewPCG(1, 1))
	for _, layout := range layouts {
		for range 40 {
			zone := time.FixedZone("CET", 1800*(r.IntN(48)-24))
			cell := time.Unix(r.Int64N(2e9), r.Int64N(1e9)).In(zone).Format(layout)
			want, err := time.ParseInLocation(layout, cell, time.UTC)
			if got := readings(cell); err != nil || !slices.Contains(got, Seconds(want)) || KindOf(cell) != Dates {
				t.Fatalf("%q in %q gives %f and kind %d, want %f (%v)", cell, layout, got, KindOf(cell), Seconds(want), err)
			}
		}
	}
}

func TestDatesOutsideTimesLayouts(t *testing.T) {
	at := func(year, hour int) float64 { return Seconds(time.Date(year, 9, 21, hour, 0, 0, 0, time.UTC)) }
	for cell, want := range map[string]float64{
		"21st of September 2021": at(2021, 0), "SEPT 21, 2021 at 1:00 p.m.": at(2021, 13), "21-SEP-65": at(1965, 0), "21-Sep-49": at(2049, 0),
		"2021-09-21 05:00:00 UTC": at(2021, 5), "2021-09-21 07:00+02": at(2021, 5), "9999-09-21": at(9999, 0),
		"12:30 AM": 1800, "1:00:01": 3601,
	} {
		if got := readings(cell); !slices.Equal(got, []float64{want}) {
			t.Errorf("%q gives %f, want %f", cell, got, want)
		}
	}
	const noDates = "|2021-02-30|2021-03-01x|2021-03-01 24:00|2021-03-01 10:60|2021-03-01 13:00 PM|2021-03-01 10:00 CST|1, 2, 10|1-2000|1234-05|" +
		"Mar 15|9-May|10:00-11:00|16:9|Monday"
	for cell := range strings.SplitSeq(noDates, "|") {
		if got := readings(cell); got != nil {
			t.Errorf("%q gives %f", cell, got)
		}
	}
}
