package ranking

import (
	"math"
	"math/bits"
	"slices"

	"github.com/backprop/backprop/internal/radix"
)

// Thresholds are the scores that the positive rows have. The curves rise only there, so the
// negative rows, usually the most, need no sorting.
type thresholds struct {
	keys  []uint64 // ascending, between one below and one above every score's
	steps []step   // for each key but the last
}

// A step holds the weights of the rows from one threshold up to the next.
type step struct {
	positive    float64
	tied, above float64 // of the negative rows
}

func newThresholds(positives *sample) thresholds {
	radix.Sort(positives.scores, positives.weights)
	t := thresholds{make([]uint64, 1, len(positives.scores)+2), make([]step, 1, len(positives.scores)+1)}
	for i, score := range positives.scores {
		if key := radix.Key(score); key != t.keys[len(t.keys)-1] {
			t.keys = append(t.keys, key)
			t.steps = append(t.steps, step{})
		}
		t.steps[len(t.steps)-1].positive += positives.weight(i)
	}
	t.keys = append(t.keys, math.MaxUint64)
	return t
}

// place adds each negative row to its step. A binary search of all the keys would mispredict half its
// branches, so their range is cut into even buckets, most of which hold one key or none.
func (t thresholds) place(negatives *sample) {
	const bucketsPerKey = 4
	keys := t.keys
	least, most := keys[1], keys[len(keys)-2]
	shift := max(0, bits.Len64(most-least)-bits.Len(uint(bucketsPerKey*len(keys)))) & 63
	// Each bucket gets the number of thresholds in those before it.
	before := make([]int32, (most-least)>>shift+2)
	for _, key := range keys[1 : len(keys)-1] {
		before[(key-least)>>shift+1]++
	}
	for i := 1; i < len(before); i++ {
		before[i] += before[i-1]
	}

	for i, score := range negatives.scores {
		key := radix.Key(score)
		bucket := (min(max(key, least), most) - least) >> shift
		at, end := int(before[bucket]), int(before[bucket+1])
		if end-at > 2 {
			below, _ := slices.BinarySearch(keys[at+1:end], key)
			at += below
		}
		at += oneIf(keys[at+1] <= key)
		at += oneIf(keys[at+1] <= key)
		if keys[at] == key {
			t.steps[at].tied += negatives.weight(i)
		} else {
			t.steps[at].above += negatives.weight(i)
		}
	}
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
