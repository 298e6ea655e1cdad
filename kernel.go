package backprop

import "unsafe"

// The engine does no arithmetic of its own. It writes a list of ops, each one
// call of a small kernel, and run carries the list out. Where there are vector
// kernels, a whole list costs one call into assembly.

type float interface{ float32 | float64 }

// vectorBytes is the size of an AVX2 register, or of a pair of NEON registers.
const vectorBytes = 32

// lanes returns the number of values in a vector.
func lanes[T float]() int { return vectorBytes / int(unsafe.Sizeof(T(0))) }

// An opKind selects a kernel. The order is that of the table in kernel_asm.h.
//
// Below, i < m counts rows, j < n columns and p < k the terms of a sum. A vector
// kernel rounds n up to whole vectors, except in opLoad and opStore.
type opKind int

const (
	// c[i,j] = d[i,j] + Σ a[i,p]·b[p,j], in tiles of rows × vectors. The rows
	// divide m, and the vectors cover n.
	opTile6x1 opKind = iota
	opTile4x1
	opTile1x1
	opTile6x2
	opTile4x2
	opTile2x2
	opTile1x2
	opTile4x3
	opTile1x3

	// c[j] = d[j] + Σ a[p]·b[p,j], over so many vectors. The columns of b and d lie
	// in panels, each bRow wide, that start bPanel and dPanel apart.
	opRow1
	opRow2
	opRow3
	opRow4
	opRow6
	opRow8

	// c[i,j] += a[i]·b[j], where the rows of c are so many vectors long.
	opOuter1
	opOuter2
	opOuter3

	opDots      // c[i] = d[i] + Σ b[i,j]·a[j], where 4 divides m
	opTranspose // c[j,i] = b[i,j], where b is k panels and 4 divides m

	// In this group, every operand's rows are cRow apart.
	opSigmoid      // c = 1 / (1 + exp(−a))
	opTanh         // c = tanh(a)
	opLeaky        // c = max(a, s[0]·a)
	opExp          // c = exp(a), where a ≤ 0
	opShift        // c −= its row's maximum, after adding b[j]: 0, or −Inf for padding
	opNormalize    // s[i] = Σ c[i,j], then c /= s[i]
	opResidual     // c = s[i]·(a − b), or if k is 1, s[i]·(a·Σ b[i,j] − b)
	opSigmoidSlope // c = a·b·(1 − b)
	opTanhSlope    // c = a·(1 − b²)
	opLeakySlope   // c = a if b > 0, else s[0]·a

	// These two move rows of n float64 values in and out. wide holds n offsets, n
	// factors, and the least and the greatest result that does not fail.
	opLoad  // c[i,j] = (rows[k][order[i],j] − offset[j])·factor[j]
	opStore // rows[k][i,j] = a[i,j]·factor[j] + offset[j]

	opDot     // c[0] = Σ a[j]·b[j]; fails unless that is at most s[0]
	opCombine // c = s[0]·a + s[1]·b
	opSGD     // steps the weights c by gradient a, with velocity b; see stepSGD
	opAdam    // likewise, with moments b and d; see stepAdam

	// opGo calls the op's function, if it has one. It has no vector kernel, so it is
	// also where the scheduler and the garbage collector get their turn.
	opGo
)

// An op is one call of a kernel. Strides count values, not bytes.
type op[T float] struct {
	kind    opKind
	m, n, k int
	rectify int // products only: if 1, negative results become 0

	a, b, c, d []T
	s          []T // scalars, read when the op runs

	aRow, aCol, bRow, cRow, dRow int
	bPanel, dPanel               int

	wide  []float64
	order []int
	call  func()
}

// ports holds the caller's float64 rows that opLoad and opStore refer to.
type ports [2][]float64

const (
	inputPort  = 0
	outputPort = 1 // holds the targets when training
)

// run carries out ops in order until one fails, and returns how many succeeded.
func run[T float](ops []op[T], rows *ports) int {
	for done := 0; done < len(ops); done++ {
		// The vector kernels stop at an op that fails or that they lack.
		if useVectors {
			if done += runVectors(ops[done:], rows); done == len(ops) {
				break
			}
		}
		if !ops[done].runPortable(rows) {
			return done
		}
	}
	return len(ops)
}

// tiny returns the size below which residuals and an optimiser's state become
// zero. Left alone they would sink into the subnormals, where CPUs are slow.
func tiny[T float]() T {
	return byPrecision[T](1e-30, 1e-290)
}

// byPrecision returns the value that suits T.
func byPrecision[T float](single float32, double float64) T {
	if isSingle[T]() {
		return T(single)
	}
	return T(double)
}

func isSingle[T float]() bool { return unsafe.Sizeof(T(0)) == 4 }

// aligned returns n zeros that start on a cache line, and share no line with
// other data.
func aligned[T float](n int) []T {
	const lineBytes = 2 * vectorBytes
	line := 2 * lanes[T]()
	buffer := make([]T, roundUp(n, line)+line)
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % lineBytes / unsafe.Sizeof(T(0)))
	return buffer[skip : skip+n : skip+n]
}

func ceilDiv(n, unit int) int { return (n + unit - 1) / unit }
func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }
