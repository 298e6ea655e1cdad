package backprop

import "math/bits"

// goldenStep is 2⁶⁴ divided by the golden ratio: the step of SplitMix64.
const goldenStep = 0x9e3779b97f4a7c15

// Each use of a seed has a stream of its own.
const (
	streamWeights = goldenStep * (iota + 1) % (1 << 64)
	streamFit
)

// mix scrambles x with the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// shuffle is the Fisher–Yates shuffle, on SplitMix64. For a tiny network, the one in
// math/rand would take a tenth of the epoch.
func shuffle(order []int, seed uint64) {
	for i := len(order) - 1; i > 0; i-- {
		seed += goldenStep
		j, _ := bits.Mul64(mix(seed), uint64(i+1))
		order[i], order[j] = order[j], order[i]
	}
}
