package prepare

import (
	"math"
	"slices"
)

// A Range is what training has seen of an input.
type Range struct {
	Min, Max float64 // Min is above Max if it has seen no value
	Mean     float64 // as of the last fit; NaN before one
	Gaps     bool
}

// NewRanges returns the ranges before any row.
func NewRanges(columns int) []Range {
	return slices.Repeat([]Range{{Min: math.Inf(1), Max: math.Inf(-1), Mean: math.NaN()}}, columns)
}

// Holds reports whether x, which may be a gap, is within r.
func (r *Range) Holds(x float64) bool { return x >= r.Min && x <= r.Max || r.Gaps && math.IsNaN(x) }

// Add widens r to hold x, which may be a gap.
func (r *Range) Add(x float64) {
	if math.IsNaN(x) {
		r.Gaps = true
	} else {
		r.Min, r.Max = min(r.Min, x), max(r.Max, x)
	}
}

// Typical returns the mean, or if no fit has found that the middle.
func (r *Range) Typical() float64 {
	if math.IsNaN(r.Mean) {
		return r.Min/2 + r.Max/2
	}
	return r.Mean
}

// Widen returns seen, which may be nil, with the columns that stats describes added. The
// number of a rare category would give it away, so of those columns it keeps only the gaps.
func Widen(seen []Range, stats []Stats, columns []Column) []Range {
	wider := NewRanges(len(stats))
	copy(wider, seen)
	for j, c := range stats {
		r := &wider[j]
		if r.Gaps = r.Gaps || c.Gaps; c.Min <= c.Max && (len(columns) == 0 || columns[j].Categories == nil) {
			r.Min, r.Max, r.Mean = min(r.Min, c.Min), max(r.Max, c.Max), c.Mean
		}
	}
	return wider
}

func (r *Range) varies() bool { return r.Min < r.Max && !mayBeRounding(r.Min, r.Max) }

// IgnoresChange reports whether s ignores a column that has since been seen to vary.
func (s *Scale) IgnoresChange(seen []Range) bool {
	for j := range seen {
		if s.Ignores(j) && seen[j].varies() {
			return true
		}
	}
	return false
}

// Extend returns s with the columns that it ignores taken from fresh. A column that fresh
// ignores too, but that was constant at another value, is scaled by what has been seen.
func (s Scale) Extend(fresh Scale, seen []Range) Scale {
	s.Offsets, s.Scales, s.Tails = slices.Clone(s.Offsets), slices.Clone(s.Scales), slices.Clone(s.Tails)
	for j, r := range seen {
		switch {
		case !s.Ignores(j) || !r.varies():
		case !fresh.Ignores(j):
			s.set(j, columnScale{fresh.Offsets[j], fresh.Scales[j], fresh.Tails[j]})
		case !s.Shares:
			s.set(j, linear(r.Min/2+r.Max/2, r.Max/2-r.Min/2, r.Min, r.Max))
		}
	}
	return s
}
