package learn

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/prepare"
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

	difference *prepare.Difference // among whose knots the numbers are positions, if they are
}

// describeColumns leaves off if ctx ends.
func (l *learner) describeColumns(ctx context.Context) {
	const rowsPerCheck = 1 << 10
	l.columns = make([]column, len(l.Categories)+len(l.Differences))
	sample := random.Spread(l.Rows.Rows, pilotRows)
	for j := range l.columns {
		c := &l.columns[j]
		c.rows = len(l.Rows.Rows)
		switch {
		case j >= len(l.Categories):
			c.difference = &l.Differences[j-len(l.Categories)]
		case l.Categories[j] > 0:
			c.counts = make([]int, l.Categories[j])
			continue
		}
		c.sorted = make([]float64, 0, len(sample))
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
		c.mayCut = c.distinct > 2
		switch {
		case c.counts != nil || c.difference != nil:
		case l.Knots == nil:
			c.leastDeviation = 1
		default:
			c.given = l.Knots[j]
			c.mayCut = c.mayCut && len(c.given) > 0
		}
	}
}

// isLookedUp reports whether c has too many categories to give each an input.
func (c *column) isLookedUp() bool { return len(c.counts) > 100 }

func (c *column) describeNumbers() {
	const rounding = 1e-9 // of the range; a narrower piece would have no finite slope
	slices.Sort(c.sorted)
	if len(c.sorted) == 0 {
		return
	}
	c.mergeWithin(rounding * (c.sorted[len(c.sorted)-1] - c.sorted[0]))
	n := float64(len(c.sorted))
	for _, v := range c.sorted {
		c.mean += v / n
	}
	for _, v := range c.sorted {
		c.deviation += (v - c.mean) * (v - c.mean) / n
	}
	c.deviation = math.Sqrt(c.deviation)
}

// mergeWithin makes equal the sorted numbers that lie so near, and counts those that stay distinct.
func (c *column) mergeWithin(distance float64) {
	for i, v := range c.sorted {
		if i == 0 || v-c.sorted[i-1] > distance {
			c.distinct++
		} else {
			c.sorted[i] = c.sorted[i-1]
		}
	}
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
	case c.difference != nil:
		return c.positions(pieces)
	}
	if knots := c.quantiles(pieces); len(knots) > 1 {
		return knots
	}
	return nil
}

// positions is knots for the column of a difference, which can bend only at whole numbers.
func (c *column) positions(pieces int) []float64 {
	knots := make([]float64, pieces+1)
	for i := range knots {
		knots[i] = float64(i * (len(c.difference.Knots) - 1) / pieces)
	}
	return slices.Compact(knots)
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

// binEdges returns the lower edges of about so many bins. A value that would fill half a bin gets one of its own,
// as it often has a meaning of its own.
func (c *column) binEdges(bins int) (edges []float64) {
	for _, knot := range c.quantiles(bins) {
		edges = append(edges, knot)
		above := math.Nextafter(knot, math.Inf(1))
		from, _ := slices.BinarySearch(c.sorted, knot)
		to, _ := slices.BinarySearch(c.sorted, above)
		if 2*bins*(to-from) >= len(c.sorted) {
			edges = append(edges, above)
		}
	}
	return edges
}
