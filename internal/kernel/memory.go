package kernel

import (
	"slices"
	"unsafe"

	"github.com/backprop/backprop/internal/span"
)

// Aligned returns n zeros that start on a cache line, and share no line with other data.
func Aligned[T Float](n int) []T {
	const lineBytes = 2 * vectorBytes
	line := 2 * Lanes[T]()
	buffer := make([]T, span.RoundUp(n, line)+line)
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % lineBytes / unsafe.Sizeof(T(0)))
	return buffer[skip : skip+n : skip+n]
}

// Copy is copy in pieces. A single copy cannot be preempted, and one into fresh memory
// would hold up the garbage collector for as long as its page faults take.
func Copy[T Float](dst, src []T) {
	for part := range span.First(min(len(dst), len(src))).Pieces(valuesPerOp) {
		copyPiece(dst[part.From:], src[part.From:part.To])
	}
}

// Clone returns an aligned copy of src, in spare if that is not nil.
func Clone[T Float](spare, src []T) []T {
	if spare == nil {
		spare = Aligned[T](len(src))
	}
	Copy(spare, src)
	return spare
}

// Clear is clear in pieces.
func Clear[T Float](values []T) {
	for part := range slices.Chunk(values, valuesPerOp) {
		clearPiece(part)
	}
}

// Entering either of these is a preemption point.
//
//go:noinline
func copyPiece[T Float](dst, src []T) { copy(dst, src) }

//go:noinline
func clearPiece[T Float](values []T) { clear(values) }
