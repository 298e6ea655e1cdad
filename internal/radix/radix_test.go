package radix

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithAStableSortByComparison(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 5))
	for kind, draw := range []func() float64{
		r.NormFloat64,
		func() float64 { return 7 },
		func() float64 { return float64(r.IntN(3)) },
		func() float64 { return 1.7e9 + r.Float64()/1000 },
		func() float64 { return math.Exp(30 * r.NormFloat64()) },
		func() float64 { return 1 - math.Exp(-30*r.Float64()) },
		func() float64 { return 1e-320 * r.Float64() },
		func() float64 { return math.MaxFloat64 * (2*r.Float64() - 1) },
		func() float64 { return []float64{math.Inf(-1), -1, 0, math.Inf(1)}[r.IntN(4)] },
	} {
		for _, count := range []int{0, 1, few, few + 1, 512, 9000} {
			values, places := make([]float64, count), make([]float64, count)
			for i := range values {
				values[i], places[i] = draw(), float64(i)
			}
			want, wantPlaces := slices.Sorted(slices.Values(values)), slices.Clone(places)
			slices.SortStableFunc(wantPlaces, func(a, b float64) int { return cmp.Compare(values[int(a)], values[int(b)]) })
			alone := slices.Clone(values)
			Sort(alone, nil)
			Sort(values, places)
			if !slices.Equal(alone, want) || !slices.Equal(values, want) || !slices.Equal(places, wantPlaces) {
				t.Fatalf("%d values of kind %d are out of order", count, kind)
			}
		}
	}
}

// Insertion takes time in proportion to how far the values have to move.
func TestSpreadLeavesValuesNearTheirPlaces(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 6))
	values := make([]float64, 20000)
	for i := range values {
		values[i] = 1 + math.Exp(-30*r.Float64())
	}
	table{values: values}.spread(table{values: make([]float64, len(values))})
	for i := few; i < len(values); i++ {
		if values[i] < values[i-few] {
			t.Fatalf("value %d has more than %d places to move", i, few)
		}
	}
}
