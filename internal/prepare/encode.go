package prepare

import (
	"math"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/kernel"
)

// An Encoded is where a row goes: Dense values, and Lookups slots and amounts.
type Encoded[T kernel.Float] struct {
	Dense   []T
	Slots   []int
	Amounts []T
}

// A Scratch lets one goroutine encode rows.
type Scratch[T kernel.Float] struct {
	*Encoder
	lo, hi         float64
	shares, scaled []float64     // by raw column
	limits         kernel.Affine // for a long row of numbers: lo and hi, with no scaling
	vectors        kernel.Vectors[T]
}

// NewScratch returns the scratch for e, given the scaled values that are accepted.
func NewScratch[T kernel.Float](e *Encoder, lo, hi float64) *Scratch[T] {
	const longRow = 16
	s := &Scratch[T]{Encoder: e, lo: lo, hi: hi, scaled: kernel.Aligned[float64](len(e.Fields))}
	if e.Scale.Shares {
		s.shares = kernel.Aligned[float64](len(e.Fields))
	}
	if e.Dense == len(e.Fields) && e.Dense >= longRow {
		s.limits = kernel.NewAffine(e.Dense)
		for j := range e.Dense {
			s.limits.Set(j, 0, 1, lo, hi)
		}
	}
	return s
}

// Encode writes a raw row to dst. It reports false for a cell that its column does not
// accept, or a scaled value that is not accepted.
//
// A kernel scales the whole row. Each kind of column then has a loop of its own, since a
// branch on the kind would cost more than the cell.
func (s *Scratch[T]) Encode(dst *Encoded[T], row []float64) bool {
	if s.shares != nil {
		total, err := s.Scale.Total(row)
		if err != nil {
			return false
		}
		for j, x := range row {
			s.shares[j] = x / total
		}
		row = s.shares
	}
	s.curves.Apply(s.scaled, row)
	if !s.encodeNumbers(dst.Dense, row) {
		return false
	}
	if s.Lookups == 0 {
		return true
	}
	for _, f := range s.withGaps {
		gap := 0 // an integer, which needs no branch
		if math.IsNaN(row[f.column]) {
			gap = 1
		}
		dst.Slots[f.FirstLookup], dst.Amounts[f.FirstLookup] = f.GapSlot, T(gap)
	}
	s.encodeKnots(dst)
	s.encodeCycles(dst, row)
	s.encodeDifferences(dst, row)
	return s.encodeCategories(dst, row)
}

func (s *Scratch[T]) encodeNumbers(dense []T, row []float64) bool {
	if s.limits != nil && s.vectors.Load(dense, s.scaled, s.limits) {
		return true
	}
	scaled, lo, hi := s.scaled, s.lo, s.hi
	dense = dense[:len(s.numbers)]
	for i, j := range s.numbers {
		v := scaled[j]
		if !(v >= lo && v <= hi) {
			if v = 0; !math.IsNaN(row[j]) || !s.Fields[j].Optional {
				return false
			}
		}
		dense[i] = T(v)
	}
	return true
}

// encodeKnots follows encodeNumbers, so a NaN is a gap.
func (s *Scratch[T]) encodeKnots(dst *Encoded[T]) {
	for _, f := range s.withKnots {
		v, slots, amounts := s.scaled[f.column], (*[2]int)(dst.Slots[f.FirstLookup:]), (*[2]T)(dst.Amounts[f.FirstLookup:])
		if math.IsNaN(v) {
			slots[0], slots[1], amounts[0], amounts[1] = f.GapSlot, f.GapSlot, 1, 0
			continue
		}
		k, share := f.pieces.find(v)
		slots[0], slots[1], amounts[0], amounts[1] = f.FirstSlot+k, f.FirstSlot+k+1, T(1-share), T(share)
	}
}

func (s *Scratch[T]) encodeCategories(dst *Encoded[T], row []float64) bool {
	for _, f := range s.withCategories {
		x := row[f.column]
		slot := f.Slot(x)
		if slot >= f.OtherSlot && !category.IsCategory(x) {
			if slot = f.GapSlot; !math.IsNaN(x) || !f.Optional {
				return false
			}
		}
		dst.Slots[f.FirstLookup], dst.Amounts[f.FirstLookup] = slot, 1
	}
	return true
}
