//go:build (amd64 || arm64) && !purego && gc

package kernel

import (
	"math"
	"unsafe"
)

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

// constants32 and constants64 return the constants of a precision, each repeated to fill a register of so many bytes.
func constants32(bytes int) unsafe.Pointer {
	pade := []float64{1.0 / 2, 1.0 / 10, 1.0 / 120}
	// These keep the error of the tail below 6e-9, as far as float32 can hold it.
	top := []float64{0.5, 0.43655045121906244, 0.18191820180795207, 0.04018210369338055, 0.0040471966379011124}
	bottom := []float64{1, 1.6709857298200625, 1.197086419397538, 0.4659874998052401, 0.10072854596436408, 0.010144685786451547}
	return vectorConstants[float32](bytes, 23, 127, pade, top, bottom)
}

func constants64(bytes int) unsafe.Pointer {
	pade := []float64{pade1, pade2, pade3, pade4, pade5, pade6}
	return vectorConstants[float64](bytes, 52, 1023, pade, tailTop[:], tailBottom[:])
}

// vectorConstants returns the table for a type with the given fraction bits and exponent
// bias. pade holds the coefficients of expParts after the leading 1, and top and bottom
// those of tailParts.
func vectorConstants[T Float](bytes, fractionBits int, bias float64, pade, top, bottom []float64) unsafe.Pointer {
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
	lanes := bytes / vectorBytes * Lanes[T]()
	table := Aligned[T](len(values) * lanes)
	for i := range table {
		table[i] = T(values[i/lanes])
	}
	start, count := unsafe.Pointer(&table[0]), bytes/4
	words := unsafe.Slice((*uint32)(start), len(values)*count)
	for i := range count {
		lane := i * lanes / count
		words[kLanes*count+i] = uint32(lanes)
		words[kLaneNumbers*count+i] = uint32(lane)
		words[kLaneBits*count+lane*count/lanes] = 1 << lane
		words[kMix1*count+i] = mix1
		words[kMix2*count+i] = mix2
	}
	count = bytes / 8
	doubles := unsafe.Slice((*uint64)(start), len(values)*count)
	for i := range count {
		doubles[kMagnitude64*count+i] = math.MaxInt64
		doubles[kLargest64*count+i] = math.Float64bits(math.MaxFloat64)
	}
	return start
}
