package backprop

import (
	"math"
	"slices"
)

// A Normalizer maps rows of raw values onto a scale that a network learns well
// from. It takes up to three steps, in this order:
//
//  1. each value becomes its share of the row's total ([NewShares]);
//  2. column j becomes (x − offset[j]) / scale[j];
//  3. the result is clipped to a range ([Normalizer.Clipped]).
//
// Put it in [Config] and the network applies it in every method and saves it
// with its weights. Only unmarshalling into a Normalizer changes it, and a network
// keeps a copy of its own, so goroutines may share one once it is made. The zero
// value leaves rows of any length as they are.
type Normalizer struct {
	shares          bool
	offsets, scales []float64 // both nil: no second step
	clips           bool
	lo, hi          float64
}

// NewMinMax returns a Normalizer that maps each column of x onto [lo, hi].
// A constant column maps to lo. Later values beyond those of x land outside
// [lo, hi], unless the Normalizer is [Normalizer.Clipped].
func NewMinMax(x *Matrix, lo, hi float64) (*Normalizer, error) {
	columns, err := describeColumns(x, nil, nil)
	if err != nil {
		return nil, err
	}
	return fromRanges(columns, lo, hi)
}

// NewSharedMinMax is like [NewMinMax], but takes one minimum and one maximum
// over all of x. It suits columns in one unit, such as prices or pixels.
func NewSharedMinMax(x *Matrix, lo, hi float64) (*Normalizer, error) {
	columns, err := describeColumns(x, nil, nil)
	if err != nil {
		return nil, err
	}
	all := columns[0]
	for _, c := range columns {
		all.min, all.max = min(all.min, c.min), max(all.max, c.max)
	}
	return fromRanges(slices.Repeat([]columnStats{all}, len(columns)), lo, hi)
}

// NewStandard returns a Normalizer that gives each column of x a mean of 0 and
// a (population) standard deviation of 1. A constant column maps to 0.
func NewStandard(x *Matrix) (*Normalizer, error) {
	return new(Normalizer).Standardized(x)
}

// NewShares returns a Normalizer that divides each value by its row's total.
// It refuses a row with a negative value or a total of zero, and has no inverse.
// To standardise the shares, see [Normalizer.Standardized] and Config.Shares.
func NewShares() *Normalizer { return &Normalizer{shares: true} }

// NewNormalizer returns a Normalizer that maps column j to
// (x − offsets[j]) / scales[j]. No scale may be zero.
func NewNormalizer(offsets, scales []float64) (*Normalizer, error) {
	if len(offsets) == 0 || len(offsets) != len(scales) {
		return nil, errorf(ErrShape, "%d offsets and %d scales; give one of each per column", len(offsets), len(scales))
	}
	for j, scale := range scales {
		if !isFinite(offsets[j]) || !isFinite(scale) || !isFinite(1/scale) {
			return nil, errorf(ErrValue, "column %d has offset %v and scale %v; both must be finite, and the scale not zero", j, offsets[j], scale)
		}
	}
	return &Normalizer{offsets: slices.Clone(offsets), scales: slices.Clone(scales)}, nil
}

// Standardized returns a Normalizer that takes shares if n does, and then
// standardises as [NewStandard] does, by the raw rows x. It replaces any
// offsets, scales and clipping that n has.
func (n *Normalizer) Standardized(x *Matrix) (*Normalizer, error) {
	return standardize(table{Matrix: x}, x.Cols(), nil, n.orZero().shares, math.Inf(1))
}

// Clipped returns a Normalizer that does what n does and then clips to [lo, hi].
func (n *Normalizer) Clipped(lo, hi float64) (*Normalizer, error) {
	if err := checkRange(lo, hi); err != nil {
		return nil, err
	}
	clipped := n.orZero()
	if clipped.clips {
		lo, hi = min(max(clipped.lo, lo), hi), max(min(clipped.hi, hi), lo)
		if lo == hi {
			return nil, errorf(ErrValue, "the new clipping range lies outside the present one, [%v, %v]", clipped.lo, clipped.hi)
		}
	}
	clipped.clips, clipped.lo, clipped.hi = true, lo, hi
	return &clipped, nil
}

// Offsets returns a copy of the columns' offsets, or nil if there are none.
func (n *Normalizer) Offsets() []float64 { return slices.Clone(n.orZero().offsets) }

// Scales returns a copy of the columns' scales, or nil if there are none.
func (n *Normalizer) Scales() []float64 { return slices.Clone(n.orZero().scales) }

// Transform returns a scaled copy of a raw row.
func (n *Normalizer) Transform(row []float64) ([]float64, error) {
	return mapRow(row, n.transform)
}

// Inverse returns the raw row that a scaled row stands for. What was clipped
// stays lost.
func (n *Normalizer) Inverse(row []float64) ([]float64, error) {
	return mapRow(row, n.invert)
}

// TransformMatrix applies [Normalizer.Transform] to every row of x.
func (n *Normalizer) TransformMatrix(x *Matrix) (*Matrix, error) {
	return mapRows(x, n.transform)
}

// InverseMatrix applies [Normalizer.Inverse] to every row of x.
func (n *Normalizer) InverseMatrix(x *Matrix) (*Matrix, error) {
	return mapRows(x, n.invert)
}

// transform writes the scaled row to dst, which may be the row itself.
func (n *Normalizer) transform(dst, row []float64) error {
	steps := n.orZero()
	if err := steps.checkRow(row); err != nil {
		return err
	}
	total := 1.0
	if steps.shares {
		var err error
		if total, err = rowTotal(row); err != nil {
			return err
		}
	}
	for j, raw := range row {
		v := raw
		if steps.shares {
			v /= total
		}
		if steps.scales != nil {
			v = (v - steps.offsets[j]) / steps.scales[j]
		}
		if steps.clips {
			v = min(max(v, steps.lo), steps.hi)
		}
		if !isFinite(v) {
			return errorf(ErrValue, "column %d is %v, which overflows when scaled", j, raw)
		}
		dst[j] = v
	}
	return nil
}

func (n *Normalizer) invert(dst, row []float64) error {
	steps := n.orZero()
	if steps.shares {
		return errorf(ErrValue, "shares have no inverse: the row's total is lost")
	}
	if err := steps.checkRow(row); err != nil {
		return err
	}
	copy(dst, row)
	for j, scale := range steps.scales {
		if dst[j] = row[j]*scale + steps.offsets[j]; !isFinite(dst[j]) {
			return errorf(ErrValue, "column %d is %v, which overflows in raw units", j, row[j])
		}
	}
	return nil
}

func (n *Normalizer) checkRow(row []float64) error {
	if n.scales != nil && len(row) != len(n.scales) {
		return errorf(ErrShape, "the row has %d values, but the normalizer has %d columns", len(row), len(n.scales))
	}
	return checkFinite("column", row)
}

// rowTotal returns the total of a row that is to become shares.
func rowTotal(row []float64) (float64, error) {
	total := 0.0
	for j, v := range row {
		if v < 0 {
			return 0, errorf(ErrValue, "column %d is %v; shares need values that are not negative", j, v)
		}
		total += v
	}
	if total == 0 || !isFinite(total) {
		return 0, errorf(ErrValue, "the row's total is %v; shares need a finite total above zero", total)
	}
	return total, nil
}

func (n *Normalizer) orZero() Normalizer {
	if n == nil {
		return Normalizer{}
	}
	return *n
}

// isAffine reports whether n has no step but its offsets and scales.
func (n *Normalizer) isAffine() bool { return n == nil || !n.shares && !n.clips }

// isIdentity reports whether n has no steps at all.
func (n *Normalizer) isIdentity() bool { return n.isAffine() && n.orZero().scales == nil }

func checkRange(lo, hi float64) error {
	if !(lo < hi) || !isFinite(hi-lo) {
		return errorf(ErrValue, "the range is [%v, %v]; it must be finite, with lo below hi", lo, hi)
	}
	return nil
}

// fromRanges maps each column's range onto [lo, hi].
func fromRanges(columns []columnStats, lo, hi float64) (*Normalizer, error) {
	if err := checkRange(lo, hi); err != nil {
		return nil, err
	}
	offsets, scales := make([]float64, len(columns)), make([]float64, len(columns))
	for j, c := range columns {
		scales[j] = 1
		if !c.isConstant() {
			scales[j] = (c.max - c.min) / (hi - lo)
		}
		offsets[j] = c.min - lo*scales[j]
	}
	return NewNormalizer(offsets, scales)
}

// standardize centres the columns of x, or of its shares, and divides each by
// its standard deviation, or by more if a value would end up beyond ±bound.
func standardize(x table, cols int, rowWeights []float64, shares bool, bound float64) (*Normalizer, error) {
	var first *Normalizer
	if shares {
		first = NewShares()
	}
	columns, err := describeTable(x, cols, rowWeights, first)
	if err != nil {
		return nil, err
	}
	offsets, scales := make([]float64, len(columns)), make([]float64, len(columns))
	for j, c := range columns {
		offsets[j], scales[j] = c.mean, 1
		if !c.isConstant() {
			const rounding = 0x1p-26 // very uneven row weights may cancel a smaller deviation to 0
			scales[j] = max(c.deviation, (c.max-c.mean)/bound, (c.mean-c.min)/bound, (c.max-c.min)*rounding)
		}
	}
	n, err := NewNormalizer(offsets, scales)
	if err != nil {
		return nil, err
	}
	n.shares = shares
	return n, nil
}

func mapRow(row []float64, f func(dst, row []float64) error) ([]float64, error) {
	result := make([]float64, len(row))
	if err := f(result, row); err != nil {
		return nil, err
	}
	return result, nil
}

func mapRows(x *Matrix, f func(dst, row []float64) error) (*Matrix, error) {
	if err := checkNotEmpty("the matrix", x); err != nil {
		return nil, err
	}
	result := NewMatrix(x.rows, x.cols, nil)
	for i := range x.rows {
		if err := f(result.Row(i), x.Row(i)); err != nil {
			return nil, inRow(err, i)
		}
	}
	return result, nil
}
