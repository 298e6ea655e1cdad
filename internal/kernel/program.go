package kernel

import (
	"math"

	"github.com/backprop/backprop/internal/span"
)

// A Program is a list of ops. Its methods append them, cutting large ones into pieces.
// An op keeps its slices, and reads them when it runs.
type Program[T Float] struct {
	ops    []op[T]
	work   int // since the last opGo, in multiply-adds of a vector
	nested int // ops in the programs that it calls
}

const (
	// Assembly cannot be preempted, so a program returns to Go after this much work:
	// some 10 µs from the cache and 150 µs from memory.
	workPerCall = 1 << 16

	// The most terms of a sum, and values of a slice, that one op takes.
	termsPerOp  = 1 << 10
	valuesPerOp = 1 << 14

	// ElementWork is what an element-wise kernel costs at most, in multiply-adds.
	ElementWork = 16
)

// Len returns the number of ops.
func (p *Program[T]) Len() int { return max(len(p.ops)-1, 0) }

// Size returns the number of ops that p keeps in memory.
func (p *Program[T]) Size() int { return p.Len() + p.nested }

// Reset empties p. It keeps its own memory, and lets go of the operands.
func (p *Program[T]) Reset() {
	clear(p.ops)
	*p = Program[T]{ops: p.ops[:0]}
}

// Run carries out the program, and reports whether every op succeeded.
func (p *Program[T]) Run(in, out []float64) bool {
	return len(p.ops) == 0 || run(p.ops, in, out)
}

// Call appends a call of f.
func (p *Program[T]) Call(f func()) {
	p.push(op[T]{kind: opGo, call: f})
	p.work = 0
}

// add appends o, which does about as much as so many scalar multiply-adds.
func (p *Program[T]) add(o op[T], work int) {
	o.checkBounds()
	work /= Lanes[T]()
	if p.work += work; p.work > workPerCall {
		p.Call(nil)
		p.work = work
	}
	p.push(o)
}

// eachElement appends an op that does a little work on each of its values.
func (p *Program[T]) eachElement(o op[T]) { p.add(o, max(o.m, 1)*o.n*ElementWork) }

// push puts o in place of the empty opGo that ends the program, and ends it anew.
func (p *Program[T]) push(o op[T]) {
	p.ops = append(p.ops[:p.Len()], o, op[T]{kind: opGo})
	p.ops[len(p.ops)-2].bind()
	p.ops[len(p.ops)-1].bind()
}

// A Block is the shape that the operands of an element-wise op share. Kernels round its
// columns up to whole vectors, except in Load and Store.
type Block struct{ Rows, Columns, Stride int }

// bands yields the rows of b in pieces that suit one op.
func (b Block) bands(yield func(span.Range) bool) {
	span.First(b.Rows).Pieces(max(1, valuesPerOp/b.Columns))(yield)
}

// An Affine is the table by which Load and Store scale. Each column has an offset, a factor,
// and the least and the greatest value that Load takes.
// A last value counts the columns that it scales, as most often there are none or all.
type Affine []float64

// NewAffine returns a table of zeros for so many columns.
func NewAffine(columns int) Affine {
	t := Aligned[float64](4*columns + 1)
	t[4*columns] = float64(columns)
	return t
}

// Set fills in column j. A table for Store has a hi of +Inf, and a lo of 0 or −Inf.
func (t Affine) Set(j int, offset, factor, lo, hi float64) {
	n := len(t) / 4
	if t.changesValues(j) {
		t[4*n]--
	}
	t[j], t[n+j], t[2*n+j], t[3*n+j] = offset, factor, lo, hi
	if t.changesValues(j) {
		t[4*n]++
	}
}

// changesValues reports whether column j is scaled, or has Store raise its values to zero.
func (t Affine) changesValues(j int) bool {
	n := len(t) / 4
	return t[j] != 0 || t[n+j] != 1 || t[2*n+j] == 0 && math.IsInf(t[3*n+j], 1)
}

// Narrow makes t a copy of wide in which Load takes only what is also within the ranges. There is
// one for each column, or none.
func (t Affine) Narrow(wide Affine, ranges []Range) {
	copy(t, wide)
	n := len(t) / 4
	lo, hi := t[2*n:][:len(ranges)], t[3*n:][:len(ranges)]
	for j, r := range ranges {
		if r.Min > lo[j] {
			lo[j] = r.Min
		}
		if r.Max < hi[j] {
			hi[j] = r.Max
		}
	}
}

// A Range is the numbers from Min to Max. It is empty if Min is above Max.
type Range struct{ Min, Max float64 }

// Holds reports whether x is within r.
func (r Range) Holds(x float64) bool { return x >= r.Min && x <= r.Max }

// Join returns the least range that holds both.
func (r Range) Join(other Range) Range { return Range{min(r.Min, other.Min), max(r.Max, other.Max)} }

// Load sets row i of dst to (x − offset)·factor, where x is row order[i] of a port; a nil
// order means row 0 alone. It fails for an x that is NaN or outside its column's range. If
// the port is nil it does nothing, so that the caller can fill dst in some other way.
func (p *Program[T]) Load(b Block, dst []T, port Port, order []int, table Affine) {
	for rows := range b.bands {
		p.eachElement(op[T]{kind: opLoad, m: rows.Len(), n: b.Columns, c: dst[rows.From*b.Stride:], cRow: b.Stride,
			port: port, table: table, order: order[rows.From:]})
	}
}

// Store writes src·factor + offset to the output port. It fails unless all is finite.
func (p *Program[T]) Store(b Block, src []T, table Affine) {
	p.eachElement(op[T]{kind: opStore, m: b.Rows, n: b.Columns, a: src, cRow: b.Stride, table: table})
}

// The scalars of Bound.
const (
	BoundExtra       = iota // is added to the first X
	BoundSensitivity        // the limit of E/D
	BoundMove               // the limit of E/√D
	BoundLast               // the limit of D
	BoundScalars
)

// Bound fails unless a gradient step is short, and for NaN. factors holds each layer's inputs and
// then its deltas, in runs of the given lengths. With their sums of squares X and Δ, E is Σ X·Δ
// over the layers, and D is the last Δ. Each sum starts at a few times [Tiny], which keeps it out
// of the subnormals.
func (p *Program[T]) Bound(factors []T, lengths []int, scalars []T) {
	total := 0
	for _, length := range lengths {
		if length <= 0 || length%Lanes[T]() != 0 {
			panic("backprop: a run is not of whole vectors")
		}
		total += length
	}
	p.add(op[T]{kind: opBound, m: len(lengths) / 2, n: total, a: factors, order: lengths, s: scalars}, 4*total)
}

// StepSGD steps weights by a gradient of their length, with Nesterov's momentum.
func (p *Program[T]) StepSGD(weights, gradient, velocity, scalars []T) {
	for part := range span.First(len(weights)).Pieces(valuesPerOp) {
		p.eachElement(op[T]{kind: opSGD, n: part.Len(), a: gradient[part.From:], b: velocity[part.From:], c: weights[part.From:], s: scalars})
	}
}

// StepAdam steps weights by a gradient of their length, and updates Adam's two moments.
func (p *Program[T]) StepAdam(weights, gradient, means, squares, scalars []T) {
	for part := range span.First(len(weights)).Pieces(valuesPerOp) {
		p.eachElement(op[T]{kind: opAdam, n: part.Len(), a: gradient[part.From:], b: means[part.From:], c: weights[part.From:], d: squares[part.From:], s: scalars})
	}
}

// Combine sets c = scalars[0]·a + scalars[1]·b, on whole vectors.
func (p *Program[T]) Combine(c, a, b, scalars []T) {
	for part := range span.First(len(c)).Pieces(valuesPerOp) {
		p.add(op[T]{kind: opCombine, n: part.Len(), a: a[part.From:], b: b[part.From:], c: c[part.From:], s: scalars}, 2*part.Len())
	}
}

// Zero sets dst to zeros, which fill whole vectors.
func (p *Program[T]) Zero(dst []T) {
	zeros := Aligned[T](len(dst))
	p.Combine(dst, zeros, zeros, zeros)
}
