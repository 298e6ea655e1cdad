package score

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/span"
)

// addInBlocks adds rows to c, so many at a time.
func addInBlocks(c *Card, all Block, size int) {
	outputs := all.outputs()
	for rows := range span.First(len(all.Weights)).Pieces(size) {
		from, to := rows.From*outputs, rows.To*outputs
		c.Add(parallel.New(1), Block{Answers: all.Answers[from:to], Targets: all.Targets[from:to], Weights: all.Weights[rows.From:rows.To]})
	}
}

func TestErrorsMatchTheirDefinitionsInBlocksOfAnySize(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	const rows, unit, origin = 100, 1e200, 1e6 // The squares would overflow, and the variance cancel.
	var all Block
	var weight, mean, meanSquare, squared, absolute float64
	for i := range rows {
		w, target, miss := 0.1+r.Float64(), float64(i)/10+r.NormFloat64(), r.NormFloat64()
		all.Weights = append(all.Weights, w)
		all.Targets = append(all.Targets, unit*(origin+target), 0.1)
		all.Answers = append(all.Answers, unit*(origin+target+miss), 0.1)
		weight += w
		mean += w * target
		meanSquare += w * target * target
		squared += w * miss * miss
		absolute += w * math.Abs(miss)
	}
	mean /= weight
	want := []float64{mean, meanSquare/weight - mean*mean, squared / weight, absolute / weight}
	for _, size := range []int{1, 7, rows} {
		c := Card{Outputs: []Errors{{Unit: unit}, {Unit: 1}}}
		addInBlocks(&c, all, size)
		e := c.Outputs[0]
		got := []float64{e.Mean/unit - origin, e.Variance, e.Squared, e.Absolute}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-7 }) {
			t.Errorf("blocks of %d give %v, want %v", size, got, want)
		}
		if constant := c.Outputs[1]; constant != (Errors{Unit: 1, Mean: 0.1}) {
			t.Errorf("blocks of %d give %+v for a constant that is hit", size, constant)
		}
	}
}

func TestRowsShowWhetherOutputsAreClassesOrFlags(t *testing.T) {
	c := Card{Outputs: []Errors{{Unit: 1}, {Unit: 1}}}
	c.Classes = NewClasses(2, 2, func(outputs []float64) int { return slices.Index(outputs, slices.Max(outputs)) })
	c.Classes.MayBeFlags = true
	addInBlocks(&c, Block{Answers: []float64{0.9, 0.2, 0.7, 0.6}, Targets: []float64{1, 0, 0, 1}, Weights: []float64{1, 2}}, 2)
	if k := c.Classes; k.AreFlags || k.AllBits != 1 || k.ByClass[0] != (Tally{1, 3, 1}) || k.Confusion[1][0] != 2 {
		t.Errorf("two classes give %+v", k)
	}
	addInBlocks(&c, Block{Answers: []float64{0.8, 0.1}, Targets: []float64{1, 1}, Weights: []float64{4}}, 1)
	if k := c.Classes; !k.AreFlags || k.Outputs[1].Tally != (Tally{6, 2, 2}) || k.Rankings() == nil {
		t.Errorf("a row with both on gives %+v", k)
	}
	addInBlocks(&c, Block{Answers: []float64{0.8, 0.1}, Targets: []float64{1, 0.3}, Weights: []float64{1}}, 1)
	if c.Classes.Rankings() != nil {
		t.Error("a target that is neither on nor off is ranked")
	}
}
