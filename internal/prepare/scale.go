// Package prepare turns raw rows into what a network takes.
//
// A [Scale] maps numbers to numbers. An [Encoder] adds categories, gaps and knots, which
// become look-ups. [Describe] and [ChooseCategories] read a table's columns;
// package profile makes a Scale of them.
//
// Errors name the column or row at fault, and the caller gives them their kind.
package prepare

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
)

// A Scale maps a row in up to four steps: shares of its total, then (x − offset)/scale,
// then each column's tails, then clipping. The zero value has no steps. Only
// SetColumn and Field.SetKnots change its slices.
type Scale struct {
	Shares          bool
	Offsets, Scales []float64 // both nil: no second step
	Tails           []Tail    // nil, or one for each of Scales
	Clips           bool
	Lo, Hi          float64

	// Knots is nil, or has a list for each of Scales: none, or two or more ascending scaled
	// values. They are for an Encoder, and do not change the scaled row.
	Knots [][]float64

	// Differences are for an Encoder too.
	Differences []Difference

	// KeepsUnits says that callers see the scaled values turned back into raw units, and
	// weights that act on those. Only Apply and Invert heed it.
	KeepsUnits bool

	// NotNegative, in a scale for targets, raises to zero what would be a negative raw answer.
	NotNegative bool

	factors []float64 // see Fast
}

// Bound is the size to which a learned scale clips its inputs.
const Bound = 10

// A ColumnScale is one column of a Scale. Its Tail counts only in a Scale that has tails.
type ColumnScale struct {
	Offset, Scale float64
	Tail          Tail
}

// Clipped returns what x becomes in a learned scale.
func (c ColumnScale) Clipped(x float64) float64 {
	return min(max(c.Tail.apply((x-c.Offset)/c.Scale), -Bound), Bound)
}

// IsLinearAt reports whether x lies between the knees.
func (c ColumnScale) IsLinearAt(x float64) bool {
	z := (x - c.Offset) / c.Scale
	return z >= c.Tail.Lo && z <= c.Tail.Hi
}

// Column returns column j of a Scale that has offsets and scales.
func (s *Scale) Column(j int) ColumnScale {
	c := ColumnScale{Offset: s.Offsets[j], Scale: s.Scales[j]}
	if s.Tails != nil {
		c.Tail = s.Tails[j]
	}
	return c
}

// SetColumn changes column j, also for every copy of s that is no Clone.
func (s *Scale) SetColumn(j int, c ColumnScale) {
	s.Offsets[j], s.Scales[j] = c.Offset, c.Scale
	if s.Tails != nil {
		s.Tails[j] = c.Tail
	}
	if s.factors != nil {
		s.factors[j] = 1 / c.Scale
	}
}

// Clone returns a copy of s that shares nothing with it.
func (s Scale) Clone() Scale {
	s.Offsets = slices.Clone(s.Offsets)
	s.Scales = slices.Clone(s.Scales)
	s.Tails = slices.Clone(s.Tails)
	s.factors = slices.Clone(s.factors)
	s.Knots = slices.Clone(s.Knots)
	for j, knots := range s.Knots {
		s.Knots[j] = slices.Clone(knots)
	}
	s.Differences = slices.Clone(s.Differences) // their knots never change
	return s
}

// HasKnots reports whether s has any, for a column or a difference.
func (s *Scale) HasKnots() bool { return s.Knots != nil || s.Differences != nil }

// Least returns the least raw answer of a scale for targets.
func (s *Scale) Least() float64 {
	if s.NotNegative {
		return 0
	}
	return math.Inf(-1)
}

// KeepsZero reports whether every offset is zero.
func (s *Scale) KeepsZero() bool {
	return !slices.ContainsFunc(s.Offsets, func(offset float64) bool { return offset != 0 })
}

// IsLearned reports whether a scale for inputs is one that training made, as only those have tails.
func (s *Scale) IsLearned() bool { return s.Tails != nil }

// A Tail leaves values from Lo to Hi as they are. Beyond such a knee, an excess e becomes
// Width·log(1 + e/Width), which joins on without a kink. A Width of 0 clips.
type Tail struct{ Lo, Hi, Width float64 }

func (t *Tail) apply(z float64) float64 {
	if t.Width == 0 {
		return min(max(z, t.Lo), t.Hi)
	}
	return kernel.Bend(z, t.Lo, t.Hi, t.Width)
}

func (t *Tail) invert(v float64) float64 {
	knee := min(max(v, t.Lo), t.Hi)
	if v == knee || t.Width == 0 {
		return knee
	}
	return knee + math.Copysign(t.Width*math.Expm1(math.Abs(v-knee)/t.Width), v-knee)
}

// Check refuses tails, knots and differences that make no sense.
func (s *Scale) Check() error {
	if s.Tails != nil && len(s.Tails) != len(s.Scales) || s.Knots != nil && len(s.Knots) != len(s.Scales) {
		return fmt.Errorf("there are %d tails and %d lists of knots for %d scales", len(s.Tails), len(s.Knots), len(s.Scales))
	}
	if s.KeepsUnits && (s.Scales == nil || s.HasKnots()) {
		return errors.New("a scale that keeps units needs offsets and scales, and has no knots")
	}
	if s.NotNegative && (s.Scales == nil || s.KeepsUnits) {
		return errors.New("a scale that is not negative needs offsets and scales, and does not keep units")
	}
	for j, t := range s.Tails {
		if !(t.Lo <= t.Hi && t.Width >= 0 && kernel.IsFinite(t.Hi-t.Lo+t.Width)) {
			return fmt.Errorf("column %d has knees at %v and %v and a tail of width %v", j, t.Lo, t.Hi, t.Width)
		}
	}
	for j, knots := range s.Knots {
		if !AreSound(knots) {
			return fmt.Errorf("column %d needs from 2 to %d finite knots in ascending order, or none", j, MostKnots)
		}
	}
	if len(s.Differences) > MostDifferences || s.Shares && s.Differences != nil {
		return fmt.Errorf("a scale may have %d differences, and none if it takes shares", MostDifferences)
	}
	for _, d := range s.Differences {
		if err := d.check(len(s.Scales)); err != nil {
			return err
		}
	}
	return nil
}

// The most knots that a column may have, and the most differences that a Scale may.
const MostKnots, MostDifferences = 255, 255

// Fast returns a Scale that multiplies by 1/scale, as the kernels do, so that a row has
// the same bits whichever of the two scales it. Dividing is slower, but takes the end of
// a column's range exactly to 1.
func (s Scale) Fast() Scale {
	s.factors = make([]float64, len(s.Scales))
	for j, scale := range s.Scales {
		s.factors[j] = 1 / scale
	}
	return s
}

// IsAffine reports whether s has no step but its offsets and scales.
func (s *Scale) IsAffine() bool { return !s.Shares && !s.Clips && s.Tails == nil }

// IsIdentity reports whether s has no steps at all.
func (s *Scale) IsIdentity() bool { return s.IsAffine() && s.Scales == nil }

// Affine returns the offset and the scale of column j.
func (s *Scale) Affine(j int) (offset, scale float64) {
	if s.Scales == nil {
		return 0, 1
	}
	return s.Offsets[j], s.Scales[j]
}

// Factor returns the offset and the factor of column j. s must be Fast.
func (s *Scale) Factor(j int) (offset, factor float64) {
	if s.Scales == nil {
		return 0, 1
	}
	return s.Offsets[j], s.factors[j]
}

// Ignores reports whether column j always becomes zero, as one that was constant does.
func (s *Scale) Ignores(j int) bool { return s.Tails != nil && s.Tails[j] == Tail{} }

// Value returns what x becomes in column j, once any shares have been taken.
func (s *Scale) Value(j int, x float64) float64 {
	if j < len(s.factors) {
		x = (x - s.Offsets[j]) * s.factors[j]
	} else if s.Scales != nil {
		x = (x - s.Offsets[j]) / s.Scales[j]
	}
	if s.Tails != nil {
		x = s.Tails[j].apply(x)
	}
	if s.Clips && !(x >= s.Lo && x <= s.Hi) {
		x = min(max(x, s.Lo), s.Hi)
	}
	return x
}

// curve returns Value for column j, as the kernels take it. s must be Fast.
func (s *Scale) curve(j int) kernel.Curve {
	c := kernel.Curve{LowKnee: -math.MaxFloat64, HighKnee: math.MaxFloat64, Width: 1, Lo: math.Inf(-1), Hi: math.Inf(1)}
	if c.Offset, c.Factor = s.Factor(j); s.Clips {
		c.Lo, c.Hi = s.Lo, s.Hi
	}
	switch {
	case s.Tails == nil:
	case s.Tails[j].Width == 0:
		c.Lo, c.Hi = min(max(s.Tails[j].Lo, c.Lo), c.Hi), min(max(s.Tails[j].Hi, c.Lo), c.Hi)
	default:
		c.LowKnee, c.HighKnee, c.Width = s.Tails[j].Lo, s.Tails[j].Hi, s.Tails[j].Width
	}
	return c
}

// Raw undoes Value, but for what was clipped.
func (s *Scale) Raw(j int, v float64) float64 {
	if s.Tails != nil {
		v = s.Tails[j].invert(v)
	}
	if s.Scales != nil {
		v = v*s.Scales[j] + s.Offsets[j]
	}
	return v
}

// Apply writes the scaled row to dst, which may be the row itself.
func (s *Scale) Apply(dst, row []float64) error {
	if err := CheckFinite("column", row); err != nil {
		return err
	}
	total, err := s.Total(row)
	if err != nil {
		return err
	}
	for j, raw := range row {
		dst[j] = s.Value(j, raw/total)
		if s.KeepsUnits {
			dst[j] = s.inUnits(j, raw/total, dst[j])
		}
		if !kernel.IsFinite(dst[j]) {
			return fmt.Errorf("column %d is %v, which overflows when scaled", j, raw)
		}
	}
	return nil
}

// inUnits returns z, which x scales to in column j, in the units of x. Between the knees that is
// x itself, with no rounding.
func (s *Scale) inUnits(j int, x, z float64) float64 {
	if s.Tails == nil || s.Column(j).IsLinearAt(x) {
		return x
	}
	return z*s.Scales[j] + s.Offsets[j]
}

// Invert writes the raw row that a scaled one stands for. What was clipped stays lost.
func (s *Scale) Invert(dst, row []float64) error {
	if s.Shares {
		return errors.New("shares have no inverse: the row's total is lost")
	}
	if err := CheckFinite("column", row); err != nil {
		return err
	}
	for j, v := range row {
		switch {
		case !s.KeepsUnits:
			dst[j] = s.Raw(j, v)
		case s.Tails == nil || s.Column(j).IsLinearAt(v):
			dst[j] = v
		default:
			dst[j] = s.Raw(j, (v-s.Offsets[j])/s.Scales[j])
		}
		if !kernel.IsFinite(dst[j]) {
			return fmt.Errorf("column %d is %v, which overflows in raw units", j, v)
		}
		dst[j] = max(dst[j], s.Least())
	}
	return nil
}

// Total returns what to divide a row by: its total if it is to become shares, or else 1.
func (s *Scale) Total(row []float64) (total float64, err error) {
	if !s.Shares {
		return 1, nil
	}
	for j, v := range row {
		if v < 0 {
			return 0, fmt.Errorf("column %d is %v; shares need values that are not negative", j, v)
		}
		total += v
	}
	if total == 0 || !kernel.IsFinite(total) {
		return 0, fmt.Errorf("the row's total is %v; shares need a finite total above zero", total)
	}
	return total, nil
}

// LinearRange returns raw values of column j between which only the offset and the scale
// act, and the result lies from lo to hi. It may fall short of the widest such range by
// rounding, and from is above to if there is none. s must be Fast.
func (s *Scale) LinearRange(j int, lo, hi float64) (from, to float64) {
	if s.Tails != nil {
		lo, hi = max(lo, s.Tails[j].Lo), min(hi, s.Tails[j].Hi)
	}
	if s.Clips {
		lo, hi = max(lo, s.Lo), min(hi, s.Hi)
	}
	if s.Scales == nil || lo > hi {
		return lo, hi
	}
	raw := func(z float64) float64 {
		return min(max(z*s.Scales[j]+s.Offsets[j], -math.MaxFloat64), math.MaxFloat64)
	}
	within := func(x float64) bool {
		z := (x - s.Offsets[j]) * s.factors[j]
		return z >= lo && z <= hi
	}
	a, b := raw(lo), raw(hi)
	a, b = min(a, b), max(a, b)
	inward := func(end, other float64) float64 {
		for slack := 0.0; slack <= 0.5; slack = max(8*slack, 0x1p-52) {
			if x := end*(1-slack) + other*slack; within(x) {
				return x
			}
		}
		return math.NaN()
	}
	if from, to = inward(a, b), inward(b, a); !(from <= to) {
		return 1, 0
	}
	return from, to
}

// CheckFinite names the first value that is NaN or infinite.
func CheckFinite(what string, values []float64) error {
	for i, v := range values {
		if !kernel.IsFinite(v) {
			return fmt.Errorf("%s %d is %v; it must be finite", what, i, v)
		}
	}
	return nil
}

// InRow adds the number of the offending row to err.
func InRow(err error, row int) error { return fmt.Errorf("%w (in row %d)", err, row) }
