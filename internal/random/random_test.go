package random

import "testing"

func TestMixIsSplitMix64(t *testing.T) {
	if got := Mix(goldenStep); got != 0xe220a8397b1dcdaf { // its first value from the seed 0
		t.Errorf("got %#x", got)
	}
}

func TestShuffleIsUniform(t *testing.T) {
	counts := map[[3]int]int{}
	for seed := range uint64(6000) {
		order := [3]int{0, 1, 2}
		Shuffle(order[:], Mix(seed))
		counts[order]++
	}
	for order, n := range counts {
		if len(counts) != 6 || n < 880 || n > 1120 {
			t.Errorf("%v came %d times, among %d orders", order, n, len(counts))
		}
	}
}
