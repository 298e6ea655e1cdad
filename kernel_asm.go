//go:build (amd64 || arm64) && !purego && gc

package backprop

import (
	"math"
	"unsafe"
)

// asmOp gives the assembly its field offsets, which both precisions share.
type asmOp op[float32]

// asmCall holds the arguments and the result of a run of vector kernels.
type asmCall struct {
	next, last *asmOp // on return, next is the op that was not done, or nil
	rows       *ports
	constants  unsafe.Pointer
}

//go:noescape
func runVectors32(call *asmCall)

//go:noescape
func runVectors64(call *asmCall)

// runVectors carries out ops until one fails or has no vector kernel, and returns
// how many it did. The kernels check no bounds.
func runVectors[T float](ops []op[T], rows *ports) int {
	first, last := unsafe.Pointer(&ops[0]), unsafe.Pointer(&ops[len(ops)-1])
	call := asmCall{next: (*asmOp)(first), last: (*asmOp)(last), rows: rows}
	if isSingle[T]() {
		call.constants = unsafe.Pointer(&constants32[0])
		runVectors32(&call)
	} else {
		call.constants = unsafe.Pointer(&constants64[0])
		runVectors64(&call)
	}
	if call.next == nil {
		return len(ops)
	}
	return int((uintptr(unsafe.Pointer(call.next)) - uintptr(first)) / unsafe.Sizeof(ops[0]))
}

// The kernels' constants, each repeated to fill a vector.
var (
	constants32 = vectorConstants[float32](23, 127, 1.0/2, 1.0/10, 1.0/120)
	constants64 = vectorConstants[float64](52, 1023, 1.0/2, 5.0/44, 1.0/66, 1.0/792, 1.0/15840, 1.0/665280)
)

// The places of the constants.
const (
	kOne = iota
	kTiny
	kExpLeast
	kExpMost
	kLog2E
	kRounder
	kLn2High
	kLn2Low
	kPade1 // and the coefficients of the higher powers
)

// vectorConstants returns the table for a type with the given fraction bits and
// exponent bias. The kernels write exp(x) as 2ⁿ·p(r)/p(−r), with x = n·ln 2 + r.
// pade holds the coefficients of p after the leading 1: those of the diagonal
// Padé approximant whose error for |r| ≤ ½·ln 2 is below rounding.
func vectorConstants[T float](fractionBits int, bias float64, pade ...float64) []T {
	values := append([]float64{
		kOne:      1,
		kTiny:     float64(tiny[T]()),
		kExpLeast: -bias * math.Ln2, // where 2ⁿ has the bits of zero
		kExpMost:  40,               // where sigmoid and tanh round to 1
		kLog2E:    math.Log2E,
		kRounder:  math.Ldexp(1.5, fractionBits) + bias, // adding this leaves n + bias in the low bits
		kLn2High:  math.Ln2,
		kLn2Low:   float64(byPrecision[T](math.Ln2-0x1.62e43p-1, math.Ln2-0x1.62e42fefa39efp-1)),
	}, pade...)
	table := aligned[T](len(values) * lanes[T]())
	for i := range table {
		table[i] = T(values[i/lanes[T]()])
	}
	return table
}
