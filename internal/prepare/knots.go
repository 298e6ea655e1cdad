package prepare

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
)

// A pieceIndex finds which piece between some knots holds a value. A binary search would take
// several times as long, each step waiting on the last. Instead, an even grid gives a piece at
// or just before the right one.
type pieceIndex struct {
	knots       []float64
	first, last float64
	perUnit     float64 // cells of the grid
	pieces      []uint8 // by cell
}

func newPieceIndex(knots []float64) pieceIndex {
	const cellsPerKnot = 16
	x := pieceIndex{knots: knots, pieces: make([]uint8, cellsPerKnot*len(knots))}
	x.fill()
	return x
}

// fill brings x up to date with its knots.
func (x *pieceIndex) fill() {
	knots := x.knots
	x.first, x.last = knots[0], knots[len(knots)-1]
	x.perUnit = min(float64(len(x.pieces))/(x.last-x.first), math.MaxFloat64)
	piece := 0
	for cell := range x.pieces {
		for piece+2 < len(knots) && x.cell(knots[piece+1]) < uint(cell) {
			piece++
		}
		x.pieces[cell] = uint8(piece)
	}
}

// cell never falls as v rises from the first knot to the last.
func (x *pieceIndex) cell(v float64) uint {
	return min(uint(int((v-x.first)*x.perUnit)), uint(len(x.pieces)-1))
}

// find returns k, and how far v lies from knot k to knot k+1, from 0 to 1.
func (x *pieceIndex) find(v float64) (k int, share float64) {
	if v < x.first {
		v = x.first
	} else if v > x.last {
		v = x.last
	}
	for k = int(x.pieces[x.cell(v)]); v > x.knots[k+1]; k++ {
	}
	return k, (v - x.knots[k]) / (x.knots[k+1] - x.knots[k])
}

// AreSound reports whether there are no knots, or a number that a column may have in ascending order.
func AreSound(knots []float64) bool {
	for k := 1; k < len(knots); k++ {
		if step := knots[k] - knots[k-1]; !(step > 0 && kernel.IsFinite(step+1/step)) {
			return false
		}
	}
	return len(knots) != 1 && len(knots) <= MostKnots
}

// MoveKnots puts each knot at the z for which ratio·z + shift is where it was, unless that would
// leave them unsound.
func (f *Field) MoveKnots(ratio, shift float64) {
	if f.Knots == nil {
		return
	}
	var room [MostKnots]float64
	moved := room[:len(f.Knots)]
	for k, knot := range f.Knots {
		moved[k] = (knot - shift) / ratio
	}
	if AreSound(moved) {
		f.SetKnots(moved)
	}
}

// SetKnots changes the column's knots to as many others, also in the Scale that they came from.
func (f *Field) SetKnots(knots []float64) {
	if !slices.Equal(f.Knots, knots) {
		copy(f.Knots, knots)
		f.pieces.fill()
	}
}
