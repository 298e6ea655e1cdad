// Package prepare turns raw rows into what a network takes, and learns how from data.
//
// Its errors name the column or row at fault, and the caller gives them their kind.
package prepare

import (
	"errors"
	"fmt"

	"github.com/backprop/backprop/internal/kernel"
)

// A Scale maps a row in up to three steps: shares of its total, then (x − offset)/scale,
// then clipping. The zero value has no steps. Nothing changes its slices.
type Scale struct {
	Shares          bool
	Offsets, Scales []float64 // both nil: no second step
	Clips           bool
	Lo, Hi          float64

	factors []float64 // see Fast
}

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
func (s *Scale) IsAffine() bool { return !s.Shares && !s.Clips }

// IsIdentity reports whether s has no steps at all.
func (s *Scale) IsIdentity() bool { return s.IsAffine() && s.Scales == nil }

// Forward returns the kernels' table for the second step, with a range to keep within.
func (s Scale) Forward(columns int, lo, hi float64) kernel.Affine {
	return kernel.NewAffine(columns, s.Offsets, s.Fast().factors, lo, hi)
}

// Backward returns the kernels' table for undoing the second step.
func (s *Scale) Backward(columns int) kernel.Affine {
	return kernel.NewAffine(columns, s.Offsets, s.Scales, 0, 0)
}

// Apply writes the scaled row to dst, which may be the row itself.
func (s *Scale) Apply(dst, row []float64) error {
	total, err := s.total(row)
	if err != nil {
		return err
	}
	for j, raw := range row {
		v := raw
		if s.Shares {
			v /= total
		}
		if j < len(s.factors) {
			v = (v - s.Offsets[j]) * s.factors[j]
		} else if s.Scales != nil {
			v = (v - s.Offsets[j]) / s.Scales[j]
		}
		if s.Clips {
			v = min(max(v, s.Lo), s.Hi)
		}
		if !kernel.IsFinite(v) {
			return fmt.Errorf("column %d is %v, which overflows when scaled", j, raw)
		}
		dst[j] = v
	}
	return nil
}

// Invert writes the raw row that a scaled one stands for. What was clipped stays lost.
func (s *Scale) Invert(dst, row []float64) error {
	if s.Shares {
		return errors.New("shares have no inverse: the row's total is lost")
	}
	if err := CheckFinite("column", row); err != nil {
		return err
	}
	copy(dst, row)
	for j, scale := range s.Scales {
		if dst[j] = row[j]*scale + s.Offsets[j]; !kernel.IsFinite(dst[j]) {
			return fmt.Errorf("column %d is %v, which overflows in raw units", j, row[j])
		}
	}
	return nil
}

// total checks a row and, if it is to become shares, returns its total.
func (s *Scale) total(row []float64) (total float64, err error) {
	if err := CheckFinite("column", row); err != nil || !s.Shares {
		return 0, err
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
