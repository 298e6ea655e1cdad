package rehearse

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
)

// This file finds how many of the earlier rows are among the new ones. Those need no rehearsal, and a
// table that is fitted every week must not count fifty times.
//
// If all were there, the new rows would have each value at least as often as the profile says. So the
// share that is absent is how many values they are short of, over how many other rows would be.

// An evidence holds those two counts.
type evidence struct{ short, expected float64 }

// What the expected count lacks of the least is taken to be short. No more columns are read once it
// is ample.
const leastEvidence, ampleEvidence = 8, 200

// Worth estimates how many of the earlier rows are not among some new ones. That is all of them if
// the columns do not tell. The error is that of ctx.
func (p Past) Worth(ctx context.Context, news *engine.Samples) (Worth, error) {
	type column struct {
		*profile.Column
		data     prepare.Data
		index    int
		distinct int
	}
	var columns []column
	add := func(t *profile.Table, data prepare.Data) {
		for j := range t.Columns {
			c := &t.Columns[j]
			columns = append(columns, column{c, data, j, len(slices.Compact(slices.Clone(c.Values)))})
		}
	}
	add(&p.Profile.Inputs, news.InputData())
	add(&p.Profile.Targets, news.TargetData())
	slices.SortStableFunc(columns, func(a, b column) int { return b.distinct - a.distinct }) // those that tell most

	const mostColumns = 64
	var e evidence
	growth := float64(len(news.Rows)) / float64(p.Profile.Rows)
	for i := 0; i < min(len(columns), mostColumns) && e.expected < ampleEvidence; i++ {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		c := columns[i]
		cells := c.data.Gather(news.Rows, []int{c.index}, false)[0]
		if c.Counts != nil {
			e.addCategories(c.Column, &p.Net.Frame().Inputs.Fields[c.index], cells, growth)
		} else {
			_, weights := c.data.Pick(len(cells))
			e.addNumbers(c.Values, float64(p.Profile.Rows-c.Gaps), cells, weights, growth)
		}
	}
	doubt := max(leastEvidence-e.expected, 0)
	return Worth(min((e.short+doubt)/(e.expected+doubt), 1) * p.Profile.Worth()), nil
}

// addCount compares how many new rows have a value with how many earlier ones did, give or take.
func (e *evidence) addCount(recent, earlier, slack, growth float64) {
	least := math.Round(earlier - slack)
	if least < 1 {
		return
	}
	if recent < least-0.5 {
		e.short++
	}
	deviation := math.Sqrt(earlier * growth * (1 + growth)) // both counts vary about as Poisson's do
	e.expected += math.Erfc((earlier*growth-least+0.5)/deviation/math.Sqrt2) / 2
}

func (e *evidence) addCategories(c *profile.Column, f *prepare.Field, cells []float64, growth float64) {
	counts := make([]float64, f.Levels()+1)
	for _, cell := range cells {
		counts[levelOf(f, cell)]++
	}
	for level, earlier := range c.Counts[:len(f.Categories)] {
		e.addCount(counts[level], earlier, 0, growth)
	}
}

// addNumbers compares some cells with a sample of so many earlier ones. Such a sample heeds the rows'
// weights, so the cells have them too, unless those are nil. It changes the cells.
func (e *evidence) addNumbers(sample []float64, rows float64, cells, weights []float64, growth float64) {
	values := slices.Compact(slices.Clone(sample))
	found, total := make([]float64, len(values)), math.SmallestNonzeroFloat64
	for i, cell := range cells {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		if place, isFound := slices.BinarySearch(values, cell); isFound {
			found[place] += weight
		}
		if !math.IsNaN(cell) {
			total += weight
		}
	}
	cells = slices.DeleteFunc(cells, math.IsNaN)
	slices.Sort(cells)
	perValue, single := rows/float64(len(sample)), singleShare(cells)
	isCoarse := single*float64(len(values)) < 0.5
	for place, v := range values {
		recent := found[place] / total * float64(len(cells))
		if isCoarse {
			e.addCount(recent, countOf(sample, v)*perValue, 2*perValue, growth)
			continue
		}
		// Rows lack a value of another row about as often as one of their own occurs once (Good, 1953).
		e.expected += single
		if recent == 0 {
			e.short++
		}
	}
}

func countOf(sorted []float64, v float64) float64 {
	from, _ := slices.BinarySearch(sorted, v)
	to, _ := slices.BinarySearch(sorted, math.Nextafter(v, math.Inf(1)))
	return float64(to - from)
}

// singleShare returns the share of some sorted values that occur once.
func singleShare(sorted []float64) float64 {
	singles := 0
	for i, v := range sorted {
		if (i == 0 || sorted[i-1] != v) && (i+1 == len(sorted) || sorted[i+1] != v) {
			singles++
		}
	}
	return float64(singles) / float64(max(len(sorted), 1))
}
