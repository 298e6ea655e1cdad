package learn

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/testrows"
)

func TestOnlyDifferencesThatTellSomethingAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		fill  func(r *rand.Rand, x, y []float64)
		ratio float64 // 0 if there is nothing to find
	}{
		"a duration":     {func(_ *rand.Rand, x, y []float64) { y[0], x[1] = x[1], 1e6+x[0]+x[1]/100 }, 1},
		"opposite signs": {func(_ *rand.Rand, x, y []float64) { y[0], x[1] = x[1]*x[1], -3*x[0]+x[1]/10 }, -3},
		"an exact match": {func(r *rand.Rand, x, y []float64) {
			y[0] = float64(r.IntN(2))
			x[1] = x[0] + y[0]*math.Abs(x[1])/1000
		}, 1},
		"unrelated columns": {func(_ *rand.Rand, x, y []float64) { y[0] = x[1] - x[0] }, 0},
		"mere noise":        {func(_ *rand.Rand, x, y []float64) { y[0], x[1] = math.Sin(9*x[0]), x[0]+x[1]/100 }, 0},
		"mere rounding":     {func(_ *rand.Rand, x, y []float64) { y[0], x[1] = x[0], 1.8*x[0]+32 }, 0},
	} {
		for seed := range uint64(5) {
			rows := testrows.Synthetic(seed, 600, 1, func(r *rand.Rand, _ int, x, y []float64) { c.fill(r, x, y) })
			found := FindDifferences(t.Context(), time.Time{}, rows, prepare.NewEncoder(prepare.Scale{}, nil, 2))
			if late := FindDifferences(t.Context(), time.Unix(1, 0), rows, prepare.NewEncoder(prepare.Scale{}, nil, 2)); late != nil {
				t.Errorf("%s: the search went on past its deadline", name)
			}
			ratio := 0.0
			if len(found) > 0 {
				ratio = found[0].Ratio
			}
			if math.Abs(ratio-c.ratio) > 0.02 {
				t.Errorf("%s, seed %d: the ratio is %v, want %v", name, seed, ratio, c.ratio)
			}
		}
	}
}

func TestAValueThatRecursHasItsOwnBin(t *testing.T) {
	c := column{sorted: make([]float64, 100)}
	for i := range 50 {
		c.sorted[50+i] = float64(1 + i)
	}
	c.describeNumbers()
	edges := c.binEdges(8)
	if lastAtOrBelow(edges, 0) == lastAtOrBelow(edges, 1) || len(edges) > 8 {
		t.Errorf("the edges are %v", edges)
	}
}
