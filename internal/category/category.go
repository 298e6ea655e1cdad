// Package category gives a category's name its number, and puts names in order.
package category

// Numbers lie in [2⁵², 2⁵³), where float64 holds every integer and nothing else.
const lowest = 1 << 52

// Number returns 2⁵² plus the low 52 bits of the 64-bit FNV-1a hash of name. Saved
// models and data sets hold these numbers, so they can never change.
func Number(name string) float64 {
	const offsetBasis, prime = 0xcbf29ce484222325, 0x100000001b3
	hash := uint64(offsetBasis)
	for i := range len(name) {
		hash = (hash ^ uint64(name[i])) * prime
	}
	return float64(int64(lowest + hash%lowest))
}

// IsCategory reports whether v could be a result of [Number].
func IsCategory(v float64) bool { return v >= lowest && v < 2*lowest }

// WithRemainder returns a number like those of [Number] that leaves a remainder when divided.
func WithRemainder(remainder, divisor int) float64 {
	multiple := (lowest/int64(divisor) + 1) * int64(divisor)
	return float64(multiple + int64(remainder))
}
