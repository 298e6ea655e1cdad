package learn

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/random"
)

// A column is what the training rows show of one input.
type column struct {
	rows, gaps int
	counts     []int // of each category; nil for numbers

	// These are of a sample of the numbers.
	sorted          []float64
	distinct        int
	mean, deviation float64

	leastDeviation float64 // 1 if a learned scale has chosen to make the column small; else 0

	mayCut bool      // into pieces
	given  []float64 // its knots, if they are fixed
}

// describeColumns leaves off if ctx ends.
func (l *learner) describeColumns(ctx context.Context) {
	const rowsPerCheck = 1 << 10
	l.columns = make([]column, len(l.Categories))
	sample := random.Spread(l.Rows.Rows, pilotRows)
	for j, categories := range l.Categories {
		if l.columns[j].rows = len(l.Rows.Rows); categories > 0 {
			l.columns[j].counts = make([]int, categories)
		} else {
			l.columns[j].sorted = make([]float64, 0, len(sample))
		}
	}
	for i, row := range l.Rows.Rows {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			return
		}
		isSampled := len(sample) > 0 && sample[0] == row
		if isSampled {
			sample = sample[1:]
		}
		for j, v := range l.Rows.Inputs.Stored(row) {
			switch c := &l.columns[j]; {
			case math.IsNaN(v):
				c.gaps++
			case c.counts != nil:
				c.counts[int(v)]++
			case isSampled:
				c.sorted = append(c.sorted, v)
			}
		}
	}
	for j := 0; j < len(l.columns) && ctx.Err() == nil; j++ {
		c := &l.columns[j]
		c.describeNumbers()
		if l.Knots == nil {
			c.leastDeviation = 1
		} else if c.counts == nil {
			c.given = l.Knots[j]
		}
		c.mayCut = c.distinct > 2 && (l.Knots == nil || len(c.given) > 0)
	}
}

// isLookedUp reports whether c has too many categories to give each an input.
func (c *column) isLookedUp() bool { return len(c.counts) > 100 }

func (c *column) describeNumbers() {
	const rounding = 1e-9 // of the range; a narrower piece would have no finite slope
	slices.Sort(c.sorted)
	n := float64(len(c.sorted))
	for i, v := range c.sorted {
		if c.mean += v / n; i == 0 || v-c.sorted[i-1] > rounding*(c.sorted[len(c.sorted)-1]-c.sorted[0]) {
			c.distinct++
		} else {
			c.sorted[i] = c.sorted[i-1]
		}
	}
	for _, v := range c.sorted {
		c.deviation += (v - c.mean) * (v - c.mean) / n
	}
	c.deviation = math.Sqrt(c.deviation)
}

// knots returns the ends of at most so many pieces, which hold equal shares of the rows.
// Where pieces is a power of two, the knots are among those for any greater one, so members
// that differ in pieces share their knots.
func (c *column) knots(pieces int) []float64 {
	switch {
	case !c.mayCut || pieces < 2:
		return nil
	case c.given != nil:
		return c.given
	}
	if knots := c.quantiles(pieces); len(knots) > 1 {
		return knots
	}
	return nil
}

// quantiles returns the distinct ends of so many equal shares of the numbers, or all the
// numbers if they are no more.
func (c *column) quantiles(pieces int) []float64 {
	if c.distinct <= pieces+1 {
		return slices.Clone(slices.Compact(slices.Clone(c.sorted)))
	}
	knots := make([]float64, pieces+1)
	for i := range knots {
		knots[i] = c.sorted[i*(len(c.sorted)-1)/pieces]
	}
	return slices.Compact(knots)
}
