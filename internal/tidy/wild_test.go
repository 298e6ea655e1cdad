package tidy

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/testrows"
)

func TestStraysAreFoundAmongAnyNumberOfRows(t *testing.T) {
	for _, rows := range []int{30, 3000, 70000} {
		s := testrows.Synthetic(1, rows, 2, func(r *rand.Rand, _ int, x, y []float64) { y[0], y[1] = x[0], math.Exp(r.NormFloat64()) })
		if wild, _ := WildRows(t.Context(), s, nil, Earlier{}); wild != nil {
			t.Errorf("of %d rows, %v in a long tail are wild", rows, wild)
		}
		s.Targets.Stored(11)[0], s.Targets.Stored(rows - 2)[1] = -999, 1e7
		if wild, _ := WildRows(t.Context(), s, nil, Earlier{}); !slices.Equal(wild, []int{11, rows - 2}) {
			t.Errorf("of %d rows, %v are wild", rows, wild)
		}
	}
}

func TestOnlyWhatCannotBeRealIsWild(t *testing.T) {
	const rows = 1200
	plans := []float64{category.Number("a"), category.Number("b"), category.Number("c"), category.Number("d")}
	columns := []prepare.Column{{}, {Categories: plans}}
	is := func(values ...float64) func(*rand.Rand, int, []float64) float64 {
		return func(_ *rand.Rand, turn int, _ []float64) float64 { return values[turn%len(values)] }
	}
	// The other targets lie from 10 to 30, and the other rows have the first two plans.
	for name, c := range map[string]struct {
		every  int
		far    func(r *rand.Rand, turn int, x []float64) float64
		isWild bool
	}{
		"two typos":                    {600, is(5000, 7000), true},
		"typos of three sizes":         {400, is(5e3, 5e5, 5e7), true},
		"three large orders":           {400, is(5000, 7000, 6000), false},
		"one large order that recurs":  {200, is(500), false},
		"nines":                        {30, is(9999), true},
		"nines with a point":           {30, is(999.9), true},
		"two nines":                    {30, is(99), true},
		"nines in a third of the rows": {3, is(-999), true},
		"nines that are not far":       {30, is(9.9), false},
		"two codes":                    {30, is(-200, -9999), true},
		"the only negative value":      {20, is(-200), true},
		"refunds of many sizes":        {20, is(-200, -210, -230), false},
		"a zero":                       {20, is(0), false},
		"the price of a plan": {11, func(_ *rand.Rand, _ int, x []float64) float64 {
			x[1] = plans[2]
			return 999
		}, false},
		"the price of two plans": {11, func(r *rand.Rand, _ int, x []float64) float64 {
			x[1] = plans[2+r.IntN(2)]
			return 999
		}, false},
		"the price at one end": {11, func(r *rand.Rand, _ int, x []float64) float64 {
			x[0] = 4 + r.Float64()
			return 999
		}, false},
		"a code that only one common plan has": {30, func(_ *rand.Rand, _ int, x []float64) float64 {
			x[1] = plans[0]
			return -9999
		}, true},
		"a code that fills the row": {30, func(_ *rand.Rand, _ int, x []float64) float64 {
			x[0] = -200
			return -200
		}, true},
	} {
		for seed := range uint64(5) {
			var want []int
			s := testrows.Synthetic(seed, rows, 1, func(r *rand.Rand, row int, x, y []float64) {
				x[1], y[0] = plans[r.IntN(2)], 10+20*r.Float64()
				if row%c.every == 0 {
					y[0] = c.far(r, row/c.every, x)
				}
				if row%c.every == 0 && c.isWild {
					want = append(want, row)
				}
			})
			if got, _ := WildRows(t.Context(), s, columns, Earlier{}); !slices.Equal(got, want) {
				t.Errorf("%s, seed %d: %d rows are wild, want %d", name, seed, len(got), len(want))
			}
		}
	}
}

func TestTheRareValueOfAFlagIsNotWild(t *testing.T) {
	s := testrows.Synthetic(3, 500, 1, func(_ *rand.Rand, row int, _, y []float64) { y[0] = 999 * float64(row/498) })
	if wild, _ := WildRows(t.Context(), s, nil, Earlier{}); wild != nil {
		t.Errorf("the rows %v are wild", wild)
	}
}
