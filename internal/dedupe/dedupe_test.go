package dedupe

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// drawPoints returns synthetic points, and the indexes of them all.
func drawPoints(count, cols int, tolerance float64, draw func() float64) (Points, []int) {
	p, rows := Points{Count: count}, make([]int, count)
	for i := range rows {
		rows[i] = i
		for range cols {
			p.Values = append(p.Values, draw())
		}
	}
	span := slices.Max(p.Values) - slices.Min(p.Values)
	p.Span, p.Reach = slices.Repeat([]float64{span}, cols), slices.Repeat([]float64{tolerance * span}, cols)
	return p, rows
}

// dropByDefinition compares each point with every kept one.
func dropByDefinition(p Points) []bool {
	var kept [][]float64
	dropped := make([]bool, p.Count)
	for i := range dropped {
		dropped[i] = slices.ContainsFunc(kept, func(other []float64) bool {
			return slices.EqualFunc(other, p.point(i), func(a, b float64) bool { return math.Abs(a-b) <= p.Reach[0] })
		})
		if !dropped[i] {
			kept = append(kept, p.point(i))
		}
	}
	return dropped
}

func TestTreeAndSieveMatchTheDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, draw := range []func() float64{
		r.Float64,
		r.NormFloat64,
		func() float64 { return float64(r.IntN(2)) },
		func() float64 { return float64(r.IntN(11)) / 10 },
		func() float64 { return 1 / (1 - r.Float64()) },
		func() float64 { return float64(r.IntN(10)/9) * r.Float64() },
	} {
		for _, tolerance := range []float64{0, 1e-4, 0.01, 0.1, 0.3, 0.6} {
			count, cols := 100+r.IntN(300), []int{1, 2, 3, 7, 30}[r.IntN(5)]
			if tolerance == 0.1 {
				count += sieveRows
			}
			p, rows := drawPoints(count, cols, tolerance, draw)
			tree, sieve, want := newIndex(p), newIndex(p), dropByDefinition(p)
			tree.thinByTree(rows)
			sieve.thinBySieve(rows)
			if byTree, bySieve := slices.Equal(tree.dropped, want), slices.Equal(sieve.dropped, want); !byTree || !bySieve {
				t.Errorf("shape %d, %d×%d, tolerance %v: the tree is right: %v; the sieve: %v", name, count, cols, tolerance, byTree, bySieve)
			}
		}
	}
}

func TestTreeHandsOverToTheSieve(t *testing.T) {
	p, rows := drawPoints(2500, 16, 0.4, rand.New(rand.NewPCG(3, 4)).Float64)
	if newIndex(p).thinByTree(rows) {
		t.Fatal("the tree did not give up, so the handover is not tested")
	}
	if !slices.Equal(p.Drop(rows), dropByDefinition(p)) {
		t.Error("other points were dropped than the definition says")
	}
}
