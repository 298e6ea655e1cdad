package profile

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFencesPartWildValuesFromLongTails(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 1))
	for _, rows := range []int{30, 3000} {
		normal, skewed := make([]float64, rows), make([]float64, rows)
		for i := range normal {
			normal[i], skewed[i] = r.NormFloat64(), math.Exp(r.NormFloat64())
		}
		slices.Sort(skewed)
		if lo, hi := (sample{values: skewed}).fences(mostWild(rows)); lo > skewed[0] || hi < skewed[rows-1] {
			t.Errorf("of %d skewed values up to %v, those beyond %v are wild", rows, skewed[rows-1], hi)
		}
		normal[0], normal[1] = -999, 100
		slices.Sort(normal)
		if lo, hi := (sample{values: normal}).fences(mostWild(rows)); lo < -999 || lo > normal[1] || hi > 100 || hi < normal[rows-2] {
			t.Errorf("%d normal values are fenced at %v and %v", rows, lo, hi)
		}
	}
}
