package prepare

import "math"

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
	x := pieceIndex{knots: knots, first: knots[0], last: knots[len(knots)-1], pieces: make([]uint8, cellsPerKnot*len(knots))}
	x.perUnit = min(float64(len(x.pieces))/(x.last-x.first), math.MaxFloat64)
	piece := 0
	for cell := range x.pieces {
		for piece+2 < len(knots) && x.cell(knots[piece+1]) < uint(cell) {
			piece++
		}
		x.pieces[cell] = uint8(piece)
	}
	return x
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
