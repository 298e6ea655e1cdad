package prepare

import (
	"iter"
	"math"

	"github.com/backprop/backprop/internal/span"
)

// This file finds the hour, the weekday and the season of a time, which is in Unix seconds.

// A Cycle cuts time into steps of equal length, which recur.
type Cycle struct {
	Seconds int64 // in a step
	Steps   int
}

// The places in Cycles.
const (
	Hours = iota
	Weekdays
	Seasons
)

// Cycles lists those of a time. Step 0 of each began with 1970 in UTC, on a Thursday. A season is a 24th of
// the mean Gregorian year, and so keeps to the calendar within about a day.
var Cycles = [...]Cycle{
	Hours:    {Seconds: 3600, Steps: 24},
	Weekdays: {Seconds: 86400, Steps: 7},
	Seasons:  {Seconds: 1314873, Steps: 24},
}

// A time is clipped to these before its steps are found. The earliest is 2,000 years before 1970, which
// is a whole number of each cycle. So counting from there needs no negative numbers.
const (
	EarliestTime = -5 * 146097 * 86400
	LatestTime   = 1 << 52
)

// Step returns the step that holds a time.
func (c Cycle) Step(time float64) int {
	seconds := uint64(int64(min(max(time, EarliestTime), LatestTime) - EarliestTime))
	return int(seconds / uint64(c.Seconds) % uint64(c.Steps))
}

// Period returns the seconds after which the steps recur.
func (c Cycle) Period() float64 { return float64(c.Seconds) * float64(c.Steps) }

// A FieldCycle says where one cycle of a column of times goes.
type FieldCycle struct {
	Cycle
	Column, Kind int // the places in a raw row and in Cycles
	Slots        span.Range
	Lookup       int
}

// addCycles gives a field a slot for each step, and a look-up for each cycle.
func (e *Encoder) addCycles(f *Field) {
	for kind, c := range Cycles {
		slots := span.Of(e.Slots, e.Slots+c.Steps)
		f.Cycles = append(f.Cycles, FieldCycle{Cycle: c, Column: f.column, Kind: kind, Slots: slots, Lookup: e.Lookups})
		e.Slots += c.Steps
		e.Lookups++
	}
	e.Cycles = append(e.Cycles, f.Cycles...)
}

// ActiveCycles yields the cycles that are not idle.
func (e *Encoder) ActiveCycles() iter.Seq[FieldCycle] {
	return func(yield func(FieldCycle) bool) {
		for _, c := range e.Cycles {
			if !e.Fields[c.Column].Idle[c.Kind] && !yield(c) {
				return
			}
		}
	}
}

func (s *Scratch[T]) encodeCycles(dst *Encoded[T], row []float64) {
	for i := range s.Cycles {
		c := &s.Cycles[i]
		time := row[c.Column]
		if math.IsNaN(time) || s.Fields[c.Column].Idle[c.Kind] {
			dst.Slots[c.Lookup], dst.Amounts[c.Lookup] = c.Slots.From, 0
		} else {
			dst.Slots[c.Lookup], dst.Amounts[c.Lookup] = c.Slots.From+c.Step(time), 1
		}
	}
}
