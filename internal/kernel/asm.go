//go:build (amd64 || arm64) && !purego && gc

package kernel

import (
	"math"
	"unsafe"
)

// asmOp gives the assembly its field offsets, which both precisions share.
//
//lint:ignore U1000 used by the assembly
type asmOp op[float32]

// asmCall lays out the arguments and the result of runVectors.
//
//lint:ignore U1000 used by the assembly
type asmCall struct {
	first, kernels unsafe.Pointer
	ports          [2]*float64
	stopped        unsafe.Pointer
}

// runVectors carries out ops from first on, with the kernels of their precision. It
// returns the op that it stopped at: an opGo, or one that failed. It checks no bounds.
//
//go:noescape
func runVectors(first unsafe.Pointer, kernels *kernelSet, in, out *float64) (stopped unsafe.Pointer)

// A kernelSet is the vector kernels of one precision.
type kernelSet struct {
	table     unsafe.Pointer // their addresses, by opKind
	constants unsafe.Pointer // each repeated to fill a vector
}

func kernelTable32() unsafe.Pointer
func kernelTable64() unsafe.Pointer

var (
	kernels32 = kernelSet{kernelTable32(), vectorConstants[float32](23, 127, 1.0/2, 1.0/10, 1.0/120)}
	kernels64 = kernelSet{kernelTable64(), vectorConstants[float64](52, 1023, pade1, pade2, pade3, pade4, pade5, pade6)}
)

func kernelsOf[T Float]() *kernelSet {
	if isSingle[T]() {
		return &kernels32
	}
	return &kernels64
}

// The places of the constants.
const (
	kOne = iota
	kSign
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
// exponent bias. pade holds the polynomial's coefficients after the leading 1; see expParts.
func vectorConstants[T Float](fractionBits int, bias float64, pade ...float64) unsafe.Pointer {
	values := append([]float64{
		kOne:      1,
		kSign:     math.Copysign(0, -1),
		kTiny:     float64(Tiny[T]()),
		kExpLeast: -bias * math.Ln2, // where 2ⁿ has the bits of zero
		kExpMost:  expMost,
		kLog2E:    math.Log2E,
		kRounder:  math.Ldexp(1.5, fractionBits) + bias, // adding this leaves n + bias in the low bits
		kLn2High:  math.Ln2,
		kLn2Low:   float64(ByPrecision[T](math.Ln2-0x1.62e43p-1, math.Ln2-0x1.62e42fefa39efp-1)),
	}, pade...)
	table := Aligned[T](len(values) * Lanes[T]())
	for i := range table {
		table[i] = T(values[i/Lanes[T]()])
	}
	return unsafe.Pointer(&table[0])
}
