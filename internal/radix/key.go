package radix

import "math"

// Key returns an integer that rises with v, and is the same for both zeros. It is the bits of the
// magnitude, with the sign of v, counted from the middle of the range. Integers can be compared
// without a branch.
func Key(v float64) uint64 {
	raw := math.Float64bits(v)
	negative := uint64(int64(raw) >> 63)
	return (raw ^ (negative | 1<<63)) - negative
}
