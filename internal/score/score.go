// Package score gathers what the metrics are made from: each output's errors, and the tallies and
// rankings of classes. It takes rows a block at a time, and each output of a block on its own, which
// keeps the loops tight and lets workers share them without affecting a bit.
package score

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
)

// workPerValue is about what one answer costs to tally, in multiply-adds of a vector.
const workPerValue = 32

// A Card holds the scores of the rows so far.
type Card struct {
	Rows    int
	Weight  float64
	Outputs []Errors
	Classes *Classes // nil unless the outputs stand for classes

	shares []float64 // of a block's weight, by row
}

// A Block is some rows' answers and targets, row after row, and their weights, which are above zero.
type Block struct {
	Answers, Targets, Weights []float64

	isUnweighted bool
}

func (b Block) outputs() int { return len(b.Answers) / len(b.Weights) }

// Add adds a block that is not empty.
func (c *Card) Add(pool *parallel.Pool, b Block) {
	weight := kernel.Sum(b.Weights)
	c.Rows += len(b.Weights)
	for _, w := range b.Weights { // The tallies are summed in this order too, so a share of all rows is exactly 1.
		c.Weight += w
	}
	c.shares = slices.Grow(c.shares[:0], len(b.Weights))
	for _, w := range b.Weights {
		c.shares = append(c.shares, w/weight)
	}
	b.isUnweighted = !slices.ContainsFunc(b.Weights, func(w float64) bool { return w != 1 })

	// The first task is by rows, and takes as long as several outputs.
	workers := pool.WorkersFor(int64(len(b.Answers))*workPerValue, parallel.WorkPerHelper)
	pool.Run(workers, 1+len(c.Outputs), func(_, task int) {
		j := task - 1
		if j >= 0 {
			c.Outputs[j].merge(errorsOf(b, j, c.Outputs[j].Unit, c.shares), weight/c.Weight)
		}
		switch {
		case c.Classes == nil:
		case j >= 0:
			c.Classes.addOutput(b, j)
		default:
			c.Classes.addRows(b)
		}
	})
}

// Errors holds the weighted means of one output. All but Mean are in Units of the output's scale,
// which keeps the squares of huge or tiny targets in range.
type Errors struct {
	Unit              float64
	Mean, Variance    float64 // of the targets
	Squared, Absolute float64 // of the errors
}

// errorsOf returns the means of output j, given shares of the rows that sum to 1.
func errorsOf(b Block, j int, unit float64, shares []float64) Errors {
	outputs, perUnit := b.outputs(), 1/unit
	origin := b.Targets[j] // Measured from here, the mean of a constant is exact.
	var offset, squared, absolute, variance float64
	for i, share := range shares {
		target := b.Targets[i*outputs+j]
		miss := (b.Answers[i*outputs+j] - target) * perUnit
		offset += share * (target - origin)
		squared += share * miss * miss
		absolute += share * math.Abs(miss)
	}
	mean := origin + offset
	for i, share := range shares {
		deviation := (b.Targets[i*outputs+j] - mean) * perUnit
		variance += share * deviation * deviation
	}
	return Errors{Unit: unit, Mean: mean, Variance: variance, Squared: squared, Absolute: absolute}
}

// merge adds rows that now have the given share of the weight. It follows Chan, Golub and
// LeVeque (1979), and so neither overflows nor cancels.
func (e *Errors) merge(more Errors, share float64) {
	step := (more.Mean - e.Mean) / e.Unit
	e.Mean += share * (more.Mean - e.Mean)
	e.Variance += share * (more.Variance + step*(1-share)*step - e.Variance)
	e.Squared += share * (more.Squared - e.Squared)
	e.Absolute += share * (more.Absolute - e.Absolute)
}
