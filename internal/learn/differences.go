package learn

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
	"github.com/backprop/backprop/internal/train"
)

// FindDifferences returns the differences of related columns that tell most about the targets of some raw
// rows. It finds none if ctx ends, or if it has used its share of the time until a deadline.
func FindDifferences(ctx context.Context, deadline time.Time, rows *engine.Samples, e *prepare.Encoder) []prepare.Difference {
	ctx, cancel := train.WithDeadline(ctx, train.ShareOf(deadline, pilotTime))
	defer cancel()
	numbers := make([]int, 0, len(e.Fields))
	for j, f := range e.Fields {
		if f.Dense >= 0 && !e.Scale.Ignores(j) {
			numbers = append(numbers, j)
		}
	}
	if len(numbers) < 2 || e.Scale.Shares {
		return nil
	}
	sample := random.Spread(rows.Rows, min(max(screenCells/len(numbers), watchedRows), pilotRows))
	cells := rows.InputData().Gather(sample, numbers, false)
	paired := span.Indexes(len(numbers))
	if len(paired) > pairedColumns {
		paired = explainedBy(ctx, cells, rows, sample).ranking()[:pairedColumns]
	}

	var candidates []prepare.Difference
	var values [][]float64
	var lefts []float64
	for _, p := range relatedPairs(ctx, cells, paired) {
		a, b := numbers[p.a], numbers[p.b]
		if e.Fields[a].Time != e.Fields[b].Time || ctx.Err() != nil { // with a number, a time would be a trend
			continue
		}
		if d, all := newDifference(cells[p.a], cells[p.b]); d.Knots != nil {
			d.A, d.B = a, b
			candidates = append(candidates, d)
			values = append(values, all)
			lefts = append(lefts, p.left)
		}
	}

	var found []prepare.Difference
	worths := explainedBy(ctx, values, rows, sample)
	for i, left := range lefts { // the larger a difference is, the better a network finds it alone
		worths[i] /= (left + unseenLeft) * (left + unseenLeft)
	}
	for _, i := range worths.ranking() {
		if worths[i] > 0 && len(found) < mostDifferences {
			found = append(found, candidates[i])
		}
	}
	return found
}

// explainedBy returns what some columns of numbers explain of the targets. They hold the cells of a sample.
// If ctx ends, they explain nothing.
func explainedBy(ctx context.Context, cells [][]float64, rows *engine.Samples, sample []int) relevance {
	columns := make([]column, len(cells))
	for j, values := range cells {
		if ctx.Err() != nil {
			return make(relevance, len(cells))
		}
		columns[j].sorted = slices.DeleteFunc(slices.Clone(random.Spread(values, ratioRows)), math.IsNaN)
		columns[j].describeNumbers()
	}
	row := make([]float64, len(cells))
	return explained(columns, rows, sample, func(i int) []float64 {
		for j := range row {
			row[j] = cells[j][i]
		}
		return row
	})
}

// A pair is two columns, by their place in a list.
type pair struct {
	a, b int
	left float64 // the spread of their difference, over that of a
}

// relatedPairs returns the closest pairs among some of the columns.
func relatedPairs(ctx context.Context, cells [][]float64, among []int) (pairs []pair) {
	steps := make([][]float64, len(among))
	for i, j := range among {
		steps[i] = stepsOf(cells[j], pairRows)
	}
	var f slopeFinder
	for i := 0; i < len(among) && ctx.Err() == nil; i++ {
		for k := range i {
			ratio := f.slope(steps[i], steps[k])
			left := f.spread(steps[i], steps[k], ratio) / f.spread(steps[i], steps[k], 0)
			if left < mostLeft {
				pairs = append(pairs, pair{among[i], among[k], left})
			}
		}
	}
	slices.SortStableFunc(pairs, func(p, q pair) int { return cmp.Compare(p.left, q.left) })
	return pairs[:min(len(pairs), mostCandidates)]
}

// stepsOf returns at most so many changes of a column from one row to another. Those rows lie about half the
// table apart, since neighbours may be alike. The distance varies, so that no two rows make a step both ways
// by rule, and no period of the table cancels every step.
func stepsOf(values []float64, most int) []float64 {
	half := len(values) / 2
	var steps []float64
	for _, i := range random.Spread(span.Indexes(len(values)), most) {
		steps = append(steps, values[i]-values[(i+half+i%7)%len(values)])
	}
	return steps
}

// A slopeFinder relates the steps of two columns, by Theil and Sen's method. It passes over gaps, and steps
// at which the second column stays the same.
type slopeFinder struct{ values []float64 }

// slope returns the median ratio of the steps. Unlike a regression's, it is exact where a law holds for a
// good part of the rows.
func (f *slopeFinder) slope(a, b []float64) float64 {
	return f.median(a, b, func(a, b float64) float64 { return a / b })
}

// spread returns the median size of the steps of a − ratio·b.
func (f *slopeFinder) spread(a, b []float64, ratio float64) float64 {
	return f.median(a, b, func(a, b float64) float64 { return math.Abs(a - ratio*b) })
}

// median returns NaN if there are too few steps to tell.
func (f *slopeFinder) median(a, b []float64, of func(a, b float64) float64) float64 {
	const leastSteps = 16
	f.values = f.values[:0]
	for i := range a {
		if v := of(a[i], b[i]); b[i] != 0 && !math.IsNaN(v) {
			f.values = append(f.values, v)
		}
	}
	if len(f.values) < leastSteps {
		return math.NaN()
	}
	slices.Sort(f.values)
	return f.values[len(f.values)/2]
}

// newDifference returns that of two columns, and its value in each row. It has no knots if it is constant.
func newDifference(a, b []float64) (d prepare.Difference, values []float64) {
	const rounding = 1e-12 // of the cells' size
	d = prepare.Difference{A: 0, B: 1, Ratio: new(slopeFinder).slope(stepsOf(a, ratioRows), stepsOf(b, ratioRows))}
	size := 0.0
	for i := range a {
		values = append(values, d.Of([]float64{a[i], b[i]}))
		if math.Abs(a[i]) > size {
			size = math.Abs(a[i])
		}
	}
	c := column{sorted: slices.DeleteFunc(slices.Clone(values), math.IsNaN)}
	slices.Sort(c.sorted)
	c.mergeWithin(rounding * size)
	if knots := c.quantiles(differencePieces); len(knots) > 1 && prepare.AreSound(knots) {
		d.Knots = knots
	}
	return d, values
}
