package correlate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func even(rows int) []float64 { return slices.Repeat([]float64{1 / float64(rows)}, rows) }

func TestPairByHand(t *testing.T) {
	gap := math.NaN()
	numbers := func(values ...float64) Column { return Column{Values: values} }
	categories := func(values ...float64) Column { return Column{values, 3} }
	for i, c := range []struct {
		a, b Column
		want float64
	}{
		{numbers(1, 2, 3, gap, 9), numbers(6, 4, 2, 100, gap), -1},
		{numbers(1, 2, 3, gap), numbers(1, 3, 2, 7), 0.5},
		{numbers(0.1, 0.1, 0.1, 5), numbers(1, 2, 4, gap), 0},
		{numbers(1, gap), numbers(gap, 1), 0},
		{categories(0, 0, 1, 1, 2, 2), numbers(0, 2, 4, 6, 2, 4), math.Sqrt(16.0 / 22)},
		{numbers(1, 2, 7), categories(1, 1, 1), 0},
		{categories(0, 1, 2, 0, gap), categories(2, 0, 1, 2, 0), 1},
		{categories(0, 0, 1, 1, 2, 2), categories(0, 0, 0, 1, 1, 1), math.Sqrt(2.0 / 3)},
		{categories(0, 1, 2), categories(1, 1, 1), 0},
	} {
		if got := Pair(c.a, c.b, even(len(c.a.Values))); !(math.Abs(got-c.want) < 1e-12) {
			t.Errorf("case %d: got %v, want %v", i, got, c.want)
		}
	}
}

func TestMeasuresAgreeOnTwoCategories(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var x, y, weights []float64
		for range 40 {
			x, y = append(x, []float64{0, 1, 1, math.NaN()}[r.IntN(4)]), append(y, float64(r.IntN(2)))
			weights = append(weights, float64(r.IntN(3))/40)
		}
		want := math.Abs(Pair(Column{x, 0}, Column{y, 0}, weights))
		eta, v := Pair(Column{x, 2}, Column{y, 0}, weights), Pair(Column{x, 2}, Column{y, 2}, weights)
		if math.Abs(eta-want) > 1e-7 || math.Abs(v-want) > 1e-7 {
			t.Errorf("η is %v and V is %v, but |r| is %v", eta, v, want)
		}
	}
}
