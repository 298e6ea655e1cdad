package backprop

import "slices"

// copyGently is copy in pieces. A single copy cannot be preempted, and one into fresh
// memory would hold up the garbage collector for as long as its page faults take.
func copyGently[T float](dst, src []T) {
	for part := range (span{0, min(len(dst), len(src))}).pieces(valuesPerOp) {
		copyPiece(dst[part.from:], src[part.from:part.to])
	}
}

// cloneGently returns a copy of src, in spare if that is not nil.
func cloneGently[T float](spare, src []T) []T {
	if spare == nil {
		spare = aligned[T](len(src))
	}
	copyGently(spare, src)
	return spare
}

// clearGently is clear in pieces.
func clearGently[T float](values []T) {
	for part := range slices.Chunk(values, valuesPerOp) {
		clearPiece(part)
	}
}

// Entering either of these is a preemption point.
//
//go:noinline
func copyPiece[T float](dst, src []T) { copy(dst, src) }

//go:noinline
func clearPiece[T float](values []T) { clear(values) }
