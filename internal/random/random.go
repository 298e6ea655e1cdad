// Package random derives the library's random choices from a seed.
package random

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// goldenStep is 2⁶⁴ divided by the golden ratio: the step of SplitMix64.
const goldenStep = 0x9e3779b97f4a7c15

// A Stream keeps one use of a seed apart from the others.
type Stream uint64

// The streams.
const (
	Weights Stream = goldenStep * (iota + 1) % (1 << 64)
	Training
	Rehearsal
)

// New returns the stream's generator for a seed.
func (s Stream) New(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(s))) }

// Mix scrambles x with the finaliser of SplitMix64.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Hash returns a hash of the bits of some values. It sums a term for each, so that no term waits
// for another. The shift brings down the bits that small integers use.
func Hash(values []float64) (h uint64) {
	for j, v := range values {
		x := math.Float64bits(v)
		hi, lo := bits.Mul64(x^x>>32^0x2545f4914f6cdd1d, uint64(2*j+1)*goldenStep)
		h += hi ^ lo
	}
	return Mix(h)
}

// Shuffle is the Fisher–Yates shuffle, on SplitMix64. For a tiny network, the one in
// math/rand would take a tenth of the epoch.
func Shuffle(order []int, seed uint64) {
	for i := len(order) - 1; i > 0; i-- {
		seed += goldenStep
		j, _ := bits.Mul64(Mix(seed), uint64(i+1))
		order[i], order[j] = order[j], order[i]
	}
}

// Spread returns at most so many of some rows, in their order: one from each of equal runs.
// Where in its run a pick lies varies, so rows that repeat a pattern are sampled fairly.
func Spread[T any](rows []T, most int) []T {
	if len(rows) <= most {
		return rows
	}
	edge := func(run int) int { return int(int64(run) * int64(len(rows)) / int64(most)) }
	picks := make([]T, most)
	for run := range picks {
		picks[run] = rows[edge(run)+int(Mix(uint64(run))%uint64(edge(run+1)-edge(run)))]
	}
	return picks
}
