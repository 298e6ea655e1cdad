package prepare

import (
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// A Difference is what two related columns do not have in common: A − Ratio·B, in raw units. Beside the
// columns' own spread it may be too small for a network to find, as when a payment falls just short of a bill.
type Difference struct {
	A, B  int // the places in a raw row
	Ratio float64
	Knots []float64 // ascending; about as many rows lie between any two neighbours
}

// Of returns the difference in a raw row, which is NaN if either cell is a gap. The conversion forbids a
// fused multiply-add, so every CPU finds the same.
func (d *Difference) Of(row []float64) float64 { return row[d.A] - float64(d.Ratio*row[d.B]) }

// Uses reports whether column j is one of the two.
func (d *Difference) Uses(j int) bool { return j == d.A || j == d.B }

func (d *Difference) check(columns int) error {
	if min(d.A, d.B) < 0 || max(d.A, d.B) >= columns || d.A == d.B || !kernel.IsFinite(d.Ratio) {
		return fmt.Errorf("a difference needs two of the %d columns and a finite ratio, not %d, %d and %v", columns, d.A, d.B, d.Ratio)
	}
	if len(d.Knots) == 0 || !AreSound(d.Knots) {
		return fmt.Errorf("the difference of columns %d and %d needs from 2 to %d finite knots in ascending order", d.A, d.B, MostKnots)
	}
	return nil
}

// A DifferenceField says where a Difference goes.
type DifferenceField struct {
	Difference
	Slots, Lookups span.Range
	pieces         pieceIndex
}

// addDifferences gives each difference a slot for each knot, and two look-ups.
func (e *Encoder) addDifferences() {
	for _, d := range e.Scale.Differences {
		f := DifferenceField{
			Difference: d,
			Slots:      span.Of(e.Slots, e.Slots+len(d.Knots)),
			Lookups:    span.Of(e.Lookups, e.Lookups+2),
			pieces:     newPieceIndex(d.Knots),
		}
		e.Differences = append(e.Differences, f)
		e.Slots, e.Lookups = f.Slots.To, f.Lookups.To
	}
}

// Position returns where a row's difference lies among the knots, counted from 0, or NaN for a gap.
func (f *DifferenceField) Position(row []float64) float64 {
	v := f.Of(row)
	if math.IsNaN(v) {
		return v
	}
	k, share := f.pieces.find(v)
	return float64(k) + share
}

// LookUp returns a row's first slot, its amount and that of the next slot. At a gap both amounts are 0.
func (f *DifferenceField) LookUp(row []float64) (slot int, amount, next float64) {
	v := f.Of(row)
	if math.IsNaN(v) {
		return f.Slots.From, 0, 0
	}
	k, share := f.pieces.find(v)
	return f.Slots.From + k, 1 - share, share
}

func (s *Scratch[T]) encodeDifferences(dst *Encoded[T], row []float64) {
	for i := range s.Differences {
		f := &s.Differences[i]
		slot, amount, next := f.LookUp(row)
		at := f.Lookups.From
		dst.Slots[at], dst.Amounts[at] = slot, T(amount)
		dst.Slots[at+1], dst.Amounts[at+1] = slot+1, T(next)
	}
}

// Relate changes a row whose cells were drawn each on its own, so that its differences are of the size that
// real rows have. rank says where among them each is to lie, from 0 to 1. A cell that an earlier difference
// uses stays as it is.
func (e *Encoder) Relate(row []float64, rank func(difference int) float64) {
	for i, d := range e.Scale.Differences {
		isFixed := func(j int) bool {
			return slices.ContainsFunc(e.Scale.Differences[:i], func(earlier Difference) bool { return earlier.Uses(j) })
		}
		last := float64(len(d.Knots) - 1)
		margin := min(1, last/2) // the outer knots may be wild
		place := min(max(rank(i)*last, margin), last-margin)
		k := int(place)
		short := d.Knots[k] + (place-float64(k))*(d.Knots[k+1]-d.Knots[k]) - d.Of(row)
		switch {
		case !kernel.IsFinite(short / d.Ratio):
		case !isFixed(d.A):
			row[d.A] += short
		case !isFixed(d.B):
			row[d.B] -= short / d.Ratio
		}
	}
}
