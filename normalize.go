package backprop

import (
	"slices"

	"github.com/backprop/backprop/internal/prepare"
)

// A Normalizer maps rows of raw values onto a scale that a network learns well
// from. It takes up to three steps, in this order:
//
//  1. each value becomes its share of the row's total ([NewShares]);
//  2. column j becomes (x − offset[j]) / scale[j];
//  3. the result is clipped to a range ([Normalizer.Clipped]).
//
// The Normalizer that Fit learns for inputs also has tails, between the last two steps:
// beyond the bulk of a column, its values grow only as a logarithm. [Network.Summary] and
// [Normalizer.MarshalJSON] show them.
//
// The ones that [Network.Train] keeps on its own leave values in their raw units, and only
// tame the wild ones. The network computes on standardised values all the same, so these
// hold offsets and scales too, which Summary and MarshalJSON show.
//
// The one that [Learn] makes for inputs may also hold knots, and differences between related columns.
// Only a network uses those.
//
// The one that [Learn] makes for targets of which none is negative gives no negative inverse.
//
// Put it in [Config] and the network applies it in every method and saves it
// with its weights. Only unmarshalling into a Normalizer changes it, and a network
// keeps a copy of its own, so goroutines may share one once it is made. The zero
// value leaves rows of any length as they are.
type Normalizer struct {
	steps prepare.Scale
}

// NewMinMax returns a Normalizer that maps each column of x onto [lo, hi].
// A constant column maps to lo. Later values beyond those of x land outside
// [lo, hi], unless the Normalizer is [Normalizer.Clipped].
func NewMinMax(x *Matrix, lo, hi float64) (*Normalizer, error) {
	columns, err := describeColumns(x, nil)
	if err != nil {
		return nil, err
	}
	return fromRanges(columns, lo, hi)
}

// NewSharedMinMax is like [NewMinMax], but takes one minimum and one maximum
// over all of x. It suits columns in one unit, such as prices or pixels.
func NewSharedMinMax(x *Matrix, lo, hi float64) (*Normalizer, error) {
	columns, err := describeColumns(x, nil)
	if err != nil {
		return nil, err
	}
	all := columns[0]
	for _, c := range columns {
		all.Min, all.Max = min(all.Min, c.Min), max(all.Max, c.Max)
	}
	return fromRanges(slices.Repeat([]prepare.Stats{all}, len(columns)), lo, hi)
}

// NewStandard returns a Normalizer that gives each column of x a mean of 0 and
// a (population) standard deviation of 1. A constant column maps to 0.
func NewStandard(x *Matrix) (*Normalizer, error) {
	return new(Normalizer).Standardized(x)
}

// NewShares returns a Normalizer that divides each value by its row's total.
// It refuses a row with a negative value or a total of zero, and has no inverse.
// To standardise the shares, see [Normalizer.Standardized] and Config.Shares.
func NewShares() *Normalizer { return &Normalizer{prepare.Scale{Shares: true}} }

// NewNormalizer returns a Normalizer that maps column j to
// (x − offsets[j]) / scales[j]. No scale may be zero.
func NewNormalizer(offsets, scales []float64) (*Normalizer, error) {
	if len(offsets) == 0 || len(offsets) != len(scales) {
		return nil, errorf(ErrShape, "%d offsets and %d scales; give one of each per column", len(offsets), len(scales))
	}
	if err := checkScales(offsets, scales); err != nil {
		return nil, err
	}
	return &Normalizer{prepare.Scale{Offsets: slices.Clone(offsets), Scales: slices.Clone(scales)}}, nil
}

// Standardized returns a Normalizer that takes shares if n does, and then
// standardises as [NewStandard] does, by the raw rows x. It replaces any
// offsets, scales and clipping that n has.
func (n *Normalizer) Standardized(x *Matrix) (*Normalizer, error) {
	if err := checkNotEmpty("the matrix", x); err != nil {
		return nil, err
	}
	return standardize(x.table(), n.orZero().Shares)
}

// Clipped returns a Normalizer that does what n does and then clips to [lo, hi].
func (n *Normalizer) Clipped(lo, hi float64) (*Normalizer, error) {
	if err := checkRange(lo, hi); err != nil {
		return nil, err
	}
	clipped := n.shown()
	if clipped.Clips {
		lo, hi = min(max(clipped.Lo, lo), hi), max(min(clipped.Hi, hi), lo)
		if lo == hi {
			return nil, errorf(ErrValue, "the new clipping range lies outside the present one, [%v, %v]", clipped.Lo, clipped.Hi)
		}
	}
	clipped.Clips, clipped.Lo, clipped.Hi = true, lo, hi
	return &Normalizer{clipped}, nil
}

// Offsets returns a copy of the columns' offsets, or nil if there are none.
func (n *Normalizer) Offsets() []float64 { return slices.Clone(n.shown().Offsets) }

// Scales returns a copy of the columns' scales, or nil if there are none.
func (n *Normalizer) Scales() []float64 { return slices.Clone(n.shown().Scales) }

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
	if err := n.checkLength(row); err != nil {
		return err
	}
	return badValue(steps.Apply(dst, row))
}

func (n *Normalizer) invert(dst, row []float64) error {
	steps := n.orZero()
	if err := n.checkLength(row); err != nil && !steps.Shares {
		return err
	}
	return badValue(steps.Invert(dst, row))
}

func (n *Normalizer) checkLength(row []float64) error {
	if scales := n.orZero().Scales; scales != nil && len(row) != len(scales) {
		return errorf(ErrShape, "the row has %d values, but the normalizer has %d columns", len(row), len(scales))
	}
	return nil
}

func (n *Normalizer) orZero() prepare.Scale {
	if n == nil {
		return prepare.Scale{}
	}
	return n.steps
}

// shown returns the steps of n, less those that only the network computes with.
func (n *Normalizer) shown() prepare.Scale {
	steps := n.orZero()
	if steps.KeepsUnits {
		return prepare.Scale{Shares: steps.Shares}
	}
	return steps
}

// isIdentity reports whether n has no steps at all.
func (n *Normalizer) isIdentity() bool { return n == nil || n.steps.IsIdentity() }

// describeColumns describes the columns of x. Nil weights count every row once.
func describeColumns(x *Matrix, rowWeights []float64) ([]prepare.Stats, error) {
	if err := checkNotEmpty("the matrix", x); err != nil {
		return nil, err
	}
	columns, err := prepare.Describe(x.table(), rowWeights, prepare.Scale{})
	return columns, badValue(err)
}

func checkScales(offsets, scales []float64) error {
	for j, scale := range scales {
		if !isFinite(offsets[j]) || !isFinite(scale) || !isFinite(1/scale) {
			return errorf(ErrValue, "column %d has offset %v and scale %v; both must be finite, and the scale not zero", j, offsets[j], scale)
		}
	}
	return nil
}

func checkRange(lo, hi float64) error {
	if !(lo < hi) || !isFinite(hi-lo) {
		return errorf(ErrValue, "the range is [%v, %v]; it must be finite, with lo below hi", lo, hi)
	}
	return nil
}

// fromRanges maps each column's range onto [lo, hi].
func fromRanges(columns []prepare.Stats, lo, hi float64) (*Normalizer, error) {
	if err := checkRange(lo, hi); err != nil {
		return nil, err
	}
	offsets, scales := make([]float64, len(columns)), make([]float64, len(columns))
	for j, c := range columns {
		scales[j] = 1
		if !c.IsConstant() {
			scales[j] = (c.Max - c.Min) / (hi - lo)
		}
		offsets[j] = c.Min - lo*scales[j]
	}
	return NewNormalizer(offsets, scales)
}

// standardize centres the columns of x, or of its shares, and divides each by
// its standard deviation.
func standardize(x prepare.Table, shares bool) (*Normalizer, error) {
	columns, err := prepare.Describe(x, nil, prepare.Scale{Shares: shares})
	if err != nil {
		return nil, badValue(err)
	}
	offsets, scales := make([]float64, len(columns)), make([]float64, len(columns))
	for j, c := range columns {
		offsets[j], scales[j] = c.Mean, 1
		if !c.IsConstant() {
			scales[j] = c.Deviation
		}
	}
	n, err := NewNormalizer(offsets, scales)
	if err != nil {
		return nil, err
	}
	n.steps.Shares = shares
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
