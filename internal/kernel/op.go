// Package kernel holds the library's loops: in portable Go, and in assembly for AVX2 with
// FMA, AVX-512 and NEON.
//
// Callers do no arithmetic of their own. They append ops, each one call of a small kernel,
// to a [Program] that is built once and run many times. Assembly kernels jump from one op
// to the next, so a whole list costs one call. The assembly checks no bounds, so an op's
// operands are checked as it is appended.
package kernel

import "unsafe"

// Float is a precision that the kernels have.
type Float interface{ float32 | float64 }

// vectorBytes is the size of an AVX2 register, or of a pair of NEON registers.
const vectorBytes = 32

// Lanes returns the number of values in a vector.
func Lanes[T Float]() int { return vectorBytes / int(unsafe.Sizeof(T(0))) }

// An opKind selects a kernel, together with the op's vectors.
//
// Below, i < m counts rows, j < n columns and p < k the terms of a sum. A vector
// kernel rounds n up to whole vectors, except in opLoad, opStore and opCurve.
type opKind int

const (
	// In this group a kernel holds a row of the op's vectors in registers. The columns of b, c and d
	// lie in panels that start bPanel, cPanel and dPanel apart. A panel is as PanelWidth makes it.

	// c[i,j] = d[i,j] + Σ a[i,p]·b[p,j], in tiles of so many rows, which divide m.
	opTile1 opKind = iota
	opTile2
	opTile3
	opTile4
	opTile5
	opTile6

	opRow         // c[j] = d[j] + Σ a[p]·b[p,j], where c is contiguous
	opOuter       // c[i,j] += a[i]·b[j], where b is contiguous
	opGather      // c[i,j] = d[j] + Σ a[i,p]·b[order[i,p],j], where the rows of c are contiguous
	opScatter     // c[order[i,p],j] += a[i,p]·b[i,j], where the rows of b are contiguous
	opSparse      // is a tile for the terms that the masks mark; each row takes the next words of them
	opSparseOuter // c[p,j] += a[p]·b[j] for those terms, where b is contiguous

	opNonzero   // sets the masks for a[i,p]
	opDots      // c[i] = d[i] + Σ b[i,j]·a[j], over the panels of b, each k wide; 4 divides m; skipped if live[0] is 0
	opTranspose // c[j,i] = b[i,j], for each of the panels of b; 4 divides m and n

	// In this group, every operand's rows are cRow apart.
	opSigmoid      // c = 1 / (1 + exp(−a))
	opTanh         // c = tanh(a)
	opELU          // c = a if a > 0, else exp(a) − 1
	opSiLU         // c = a / (1 + exp(−a))
	opGELU         // c = a·Φ(a), where Φ is the normal distribution function
	opLeaky        // c = max(a, s[0]·a)
	opExp          // c = exp(a), or +Inf from about a factor of √2 below the largest number
	opDrop         // c = s[0]·a, or 0·a if the hash of the key and the position is at most the threshold
	opShift        // c −= its row's maximum, after adding b[j]: 0, or −Inf for padding
	opNormalize    // s[i] = Σ c[i,j], then c /= s[i]
	opLogNormalize // c −= log Σ exp(c[i,j]), where the largest of each row is 0
	opMatch        // s[2i] = Σ a[i,j] and s[2i+1] = Σ a[i,j]·c[i,j], but for padding, where b[j] is below zero
	opResidual     // c = s[i]·(b − a), in the op's form
	opSigmoidSlope // c = a·b·(1 − b)
	opTanhSlope    // c = a·(1 − b²)
	opELUSlope     // c = a·min(b + 1, 1)
	opSiLUSlope    // c = a·SiLU′(b)
	opGELUSlope    // c = a·GELU′(b)
	opLeakySlope   // c = s[1]·a if b > 0, else s[0]·a, where 0 ≤ s[0] ≤ s[1]

	// These two move rows of n float64 values in and out, by the op's table.
	opLoad  // c[i,j] = (port[order[i],j] − offset[j])·factor[j]; fails if a value is outside its column's range
	opStore // output port[i,j] = a[i,j]·factor[j] + offset[j], or 0 if that is below the range; fails unless finite

	opDot     // c[0] = Σ a[j]·b[j]
	opBound   // fails unless a step is short, by the m pairs of runs in a that order measures; see Program.Bound
	opCombine // c = s[0]·a + s[1]·b
	opMoments // adds the row a to the columns' sums in c, with weight s[0]; see addMoments
	opFlush   // c = 0 where it is tiny
	opSGD     // steps the weights c by gradient a, with velocity b; see stepSGD
	opAdam    // likewise, with moments b and d; see stepAdam

	opCurve // output port[j] = the table's curve j of input port[j]; only for float64

	// opGo calls the op's function, if it has one. It has no vector kernel, so it is
	// also where the scheduler and the garbage collector get their turn.
	opGo
)

// An entry is where the assembly for an op starts, and the constants that go with it.
type entry struct {
	code      uintptr
	constants unsafe.Pointer
}

// An op is one call of a kernel. Strides count values, not bytes.
type op[T Float] struct {
	entry // is set as the op joins a program

	kind    opKind
	vectors int // in a row of a product, which cover n; 0 for the other kinds
	m, n, k int
	then    Function // for a product to end with

	a, b, c, d []T
	s          []T // scalars, read when the op runs

	aRow, aCol, bRow, cRow, dRow int
	bPanel, cPanel, dPanel       int

	panels int          // of opDots and opTranspose
	height int          // of what opGather and opScatter index
	form   ResidualForm // of opResidual

	masks    []uint64 // see Masks
	live     []uint64 // the terms whose row of b counts, in all rows
	words    int      // in a row of the masks
	lastMask uint64   // the bits that count in a row's last word, if it is not full

	key       *uint32 // of opDrop
	position  int     // of its first value
	threshold int32

	port  Port // of opLoad
	table Affine
	order []int // the rows to take; for opLoad, nil means row 0 alone

	ahead     []uintptr // see Product.Prefetch
	aheadStep int       // in eighths of an address, for each row

	call func()
}

// panelWidth returns the columns in a panel of a product.
func (o *op[T]) panelWidth() int { return PanelWidth[T](o.vectors * Lanes[T]()) }

// panelCount returns how many panels a product spans.
func (o *op[T]) panelCount() int { return o.vectors * Lanes[T]() / o.panelWidth() }

// A Port is one of the two slices of the caller's that a program is run on.
type Port int

// The ports.
const (
	InputPort  Port = 0
	OutputPort Port = 1 // holds the targets when training
)

// run carries out ops in order, given the two ports. Each must be bound, and the last an empty opGo.
// It reports whether all succeeded.
func run[T Float](ops []op[T], in, out []float64) bool {
	for o, last := &ops[0], &ops[len(ops)-1]; ; o = (*op[T])(unsafe.Add(unsafe.Pointer(o), unsafe.Sizeof(*o))) {
		if useVectors {
			if RaceEnabled {
				reportOps(o, unsafe.SliceData(in), unsafe.SliceData(out))
			}
			o = (*op[T])(runVectors(unsafe.Pointer(o), unsafe.SliceData(in), unsafe.SliceData(out)))
			if o.kind != opGo {
				return false
			}
		}
		if o == last {
			return true
		}
		if !o.runPortable(in, out) {
			return false
		}
	}
}

// Tiny returns the size below which residuals and an optimiser's state become
// zero. Left alone they would sink into the subnormals, where CPUs are slow.
func Tiny[T Float]() T { return ByPrecision[T](1e-30, 1e-290) }

// ByPrecision returns the value that suits T.
func ByPrecision[T Float](single float32, double float64) T {
	if isSingle[T]() {
		return T(single)
	}
	return T(double)
}

func isSingle[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }
