package category

import (
	"hash/fnv"
	"math"
	"testing"
)

func TestNumberIsFNV(t *testing.T) {
	for _, name := range []string{"", "a", "north", "größe", "\xff\x00", "a rather longer name"} {
		hash := fnv.New64a()
		hash.Write([]byte(name))
		if got, want := Number(name), 1<<52|hash.Sum64()&(1<<52-1); uint64(got) != want || !IsCategory(got) {
			t.Errorf("%q: got %f, want %d", name, got, want)
		}
	}
}

func TestOrdinaryNumbersAreNoCategories(t *testing.T) {
	for _, v := range []float64{0, 1, 2, -Number("a"), 1.8e15, 1<<52 - 1, 1 << 53, math.NaN(), math.Inf(1)} {
		if IsCategory(v) {
			t.Errorf("%v passes for a category", v)
		}
	}
}
