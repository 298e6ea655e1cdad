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
	kernels32 = kernelSet{kernelTable32(), vectorConstants[float32](23, 127, []float64{1.0 / 2, 1.0 / 10, 1.0 / 120},
		// These keep the error of the tail below 6e-9, as far as float32 can hold it.
		[]float64{0.5, 0.43655045121906244, 0.18191820180795207, 0.04018210369338055, 0.0040471966379011124},
		[]float64{1, 1.6709857298200625, 1.197086419397538, 0.4659874998052401, 0.10072854596436408, 0.010144685786451547})}
	kernels64 = kernelSet{kernelTable64(), vectorConstants[float64](52, 1023, []float64{pade1, pade2, pade3, pade4, pade5, pade6},
		tailTop[:], tailBottom[:])}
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
	kExpInfinite
	kLog2E
	kRounder
	kLn2High
	kLn2Low
	kMinusHalf
	kNormalPeak
	kSqrt2
	kInfinity
	kUnits
	kLogMost

	// These have lanes of 32 bits, two to a float64.
	kLanes
	kLaneNumbers
	kLaneBits
	kMix1
	kMix2

	// These are float64 in both precisions.
	kMagnitude64
	kLargest64

	// Each of these is followed by the coefficients of the higher powers.
	kPade1
	kTailTop    = kPade1 + 6
	kTailBottom = kTailTop + len(tailTop)
	kLogSeries  = kTailBottom + len(tailBottom)
	kEnd        = kLogSeries + 10
)

// vectorConstants returns the table for a type with the given fraction bits and exponent
// bias. pade holds the coefficients of expParts after the leading 1, and top and bottom
// those of tailParts.
func vectorConstants[T Float](fractionBits int, bias float64, pade, top, bottom []float64) unsafe.Pointer {
	values := [kEnd]float64{
		kOne:         1,
		kSign:        math.Copysign(0, -1),
		kTiny:        float64(Tiny[T]()),
		kExpLeast:    -bias * math.Ln2, // where 2ⁿ has the bits of zero
		kExpMost:     expMost,
		kExpInfinite: (bias + 1) * math.Ln2, // where 2ⁿ has the bits of +Inf
		kLog2E:       math.Log2E,
		kRounder:     math.Ldexp(1.5, fractionBits) + bias, // adding this leaves n + bias in the low bits
		kLn2High:     math.Ln2,
		kLn2Low:      float64(ByPrecision[T](math.Ln2-0x1.62e43p-1, math.Ln2-0x1.62e42fefa39efp-1)),
		kMinusHalf:   -0.5,
		kNormalPeak:  normalPeak,
		kSqrt2:       math.Sqrt2,
		kInfinity:    math.Inf(1), // the bits of the exponent
		kLogMost:     float64(ByPrecision[T](1e38, 6e307)),
		kUnits:       math.Ldexp(1.5, fractionBits), // its low bits count units
	}
	copy(values[kPade1:], pade)
	copy(values[kTailTop:], top)
	copy(values[kTailBottom:], bottom)
	for i := range values[kLogSeries:] {
		values[kLogSeries+i] = 2 / float64(i%5*4+i/5*2+1) // the even terms, then the odd ones
	}
	table := Aligned[T](len(values) * Lanes[T]())
	for i := range table {
		table[i] = T(values[i/Lanes[T]()])
	}
	words := unsafe.Slice((*[8]uint32)(unsafe.Pointer(&table[0])), len(values))
	for i := range 8 {
		lane := i * Lanes[T]() / 8
		words[kLanes][i], words[kLaneNumbers][i], words[kMix1][i], words[kMix2][i] = uint32(Lanes[T]()), uint32(lane), mix1, mix2
		words[kLaneBits][lane*8/Lanes[T]()] = 1 << lane
	}
	wide := unsafe.Slice((*[4]uint64)(unsafe.Pointer(&table[0])), len(values))
	for i := range 4 {
		wide[kMagnitude64][i], wide[kLargest64][i] = math.MaxInt64, math.Float64bits(math.MaxFloat64)
	}
	return unsafe.Pointer(&table[0])
}
