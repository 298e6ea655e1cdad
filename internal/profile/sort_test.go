package profile

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortNumbersSortsAnyColumn(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 5))
	for _, draw := range []func() float64{
		r.NormFloat64,
		func() float64 { return 7 },
		func() float64 { return float64(r.IntN(3)) },
		func() float64 { return 1.7e9 + r.Float64()/1000 },
		func() float64 { return math.Exp(30 * r.NormFloat64()) },
		func() float64 { return 1e-320 * r.Float64() },
		func() float64 { return math.MaxFloat64 * (2*r.Float64() - 1) },
	} {
		for _, count := range []int{0, 1, 49, 512, 3000} {
			want := sortedDraws(count, draw)
			got := slices.Clone(want)
			r.Shuffle(count, func(i, j int) { got[i], got[j] = got[j], got[i] })
			sortNumbers(got)
			if !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}
