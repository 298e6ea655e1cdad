package profile

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func sortedDraws(count int, draw func() float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = draw()
	}
	slices.Sort(values)
	return values
}

func TestTheBulkIsTheMeanAndDeviationLessAnyWildValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 5))
	for _, unit := range []float64{1e-200, 1, 1e200} {
		for wild := range 30 {
			values := sortedDraws(100, func() float64 { return unit * (100 + 2*r.NormFloat64()) })
			mean, deviation := sample{values: values}.moments()
			values = append(slices.Repeat([]float64{-9999 * unit}, wild), values...)
			b := findBulk(values, targetPasses)
			if math.Abs(b.Centre/mean-1) > 1e-12 || math.Abs(b.Spread/deviation-1) > 1e-9 {
				t.Fatalf("with %d wild values the bulk is %v, want %v and %v", wild, b, mean, deviation)
			}
		}
	}
}

func TestAValueLeavesTheBulkGradually(t *testing.T) {
	values := sortedDraws(128, rand.New(rand.NewPCG(2, 5)).NormFloat64)
	for _, passes := range []int{inputPasses, targetPasses} {
		last := findBulk(values, passes)
		for far := 4.0; far < 100; far *= 1.01 {
			b := findBulk(append(slices.Clone(values), far), passes)
			if math.Abs(b.Spread/last.Spread-1) > 0.1 {
				t.Fatalf("at %v the spread goes from %v to %v", far, last.Spread, b.Spread)
			}
			last = b
		}
	}
}

func TestARareFlagLandsNearThree(t *testing.T) {
	values := append(make([]float64, 126), 255, 255)
	if b := findBulk(values, inputPasses); b.Spread != 255/rareSize {
		t.Errorf("the bulk is %v", b)
	}
}

func TestSearchesAgreeWithPlainOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 5))
	draw := func() float64 { return math.Round(4 * r.NormFloat64() * r.Float64()) }
	for n := 1; n < 200; n++ {
		values, x, at := sortedDraws(n, draw), draw(), r.IntN(n)
		if want, _ := slices.BinarySearch(values, x); countBelow(values, x) != want {
			t.Fatalf("%d of %v are below %v", countBelow(values, x), values, x)
		}

		median, same := values[(n-1)/2], 0
		var distances []float64
		for _, v := range values {
			distances = append(distances, math.Abs(v-median))
			if v == median {
				same++
			}
		}
		slices.Sort(distances)
		if got, want := typicalDistance(values, median), distances[max(3*n/4, (n+same+1)/2)-1]; got != want {
			t.Fatalf("the typical distance of %v is %v, want %v", values, got, want)
		}

		want := slices.Clone(values)
		want[at] = x
		slices.Sort(want)
		replace(values, at, x)
		if !slices.Equal(values, want) {
			t.Fatalf("got %v, want %v", values, want)
		}
	}
}

func TestATargetsBulkHoldsMoreOfALongTail(t *testing.T) {
	values := make([]float64, 128)
	for i := range values {
		values[i] = math.Exp(1.5 * math.Sqrt2 * math.Erfinv(float64(2*i+1)/128-1))
	}
	_, whole := sample{values: values}.moments()
	input, target := findBulk(values, inputPasses).Spread, findBulk(values, targetPasses).Spread
	if input > 0.7*whole || target < 0.9*whole {
		t.Errorf("of a deviation of %v, an input has %v and a target %v", whole, input, target)
	}
}
