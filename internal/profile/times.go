package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/correlate"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// This file decides what a column of times can teach. Later rows always lie beyond the earlier ones, so
// whatever is learned by chance would bias every answer in the same way.

// leastPeriods is how often a cycle must have come round. Until then its steps cannot be told from a trend.
const leastPeriods = 1.5

// Shows reports whether the times seen can teach a cycle: it has come round, and they fall on several of
// its steps.
func (p *Profile) Shows(c prepare.FieldCycle) bool {
	return p.hasComeRound(c) && varies(c.Cycle, p.Inputs.Columns[c.Column].Values...)
}

func (p *Profile) hasComeRound(c prepare.FieldCycle) bool {
	seen := p.Inputs.Ranges[c.Column]
	return seen.Max-seen.Min >= leastPeriods*c.Period()
}

func varies(c prepare.Cycle, times ...float64) bool {
	return slices.ContainsFunc(times, func(time float64) bool { return c.Step(time) != c.Step(times[0]) })
}

// showsWith is Shows for the step on one time. It looks at only a few of the earlier ones.
func (p *Profile) showsWith(c prepare.FieldCycle, time float64) bool {
	sample := p.Inputs.Columns[c.Column].Values
	n := len(sample)
	return p.hasComeRound(c) && !math.IsNaN(time) && varies(c.Cycle, time, sample[0], sample[n/3], sample[n/2], sample[n-1])
}

// LevelTimes has s stop each time at the ends of those seen, unless a target of the rows follows it steadily.
func (p *Profile) LevelTimes(s *prepare.Scale, r Rows) {
	for j := range p.Inputs.Columns {
		c, old := &p.Inputs.Columns[j], s.Column(j)
		if !c.IsTime || s.Ignores(j) || isLogarithmic(old) {
			continue
		}
		rows, _ := r.Inputs.Pick(tailRows)
		times := r.Inputs.Gather(rows, []int{j}, false)[0]
		answers := r.Targets.Gather(rows, span.Indexes(min(r.Targets.Columns, mostTargets)), false)
		c.IsLevel = !hasTrend(times, answers)
		s.SetColumn(j, p.Inputs.linear(j, old.Offset, old.Scale))
	}
}

// linear returns the linear scale of column j that has this offset and scale.
func (t *Table) linear(j int, offset, scale float64) prepare.ColumnScale {
	seen := t.Ranges[j]
	c := linear(offset, scale, seen)
	if t.Columns[j].IsLevel {
		c.Tail = prepare.Tail{
			Lo: min(max((seen.Min-offset)/scale, c.Tail.Lo), 0),
			Hi: max(min((seen.Max-offset)/scale, c.Tail.Hi), 0),
		}
	}
	return c
}

// hasTrend reports whether some target follows a line through time. Rows that are near in time err alike,
// so it looks at the means of a few stretches, and not at the rows.
func hasTrend(times []float64, answers [][]float64) bool {
	const (
		stretches      = 8
		leastExplained = 0.8 // chance gives this once in 370 times
	)
	order := slices.DeleteFunc(span.Indexes(len(times)), func(i int) bool { return math.IsNaN(times[i]) })
	if len(order) < stretches {
		return false
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	means := func(values []float64) []float64 {
		all := make([]float64, stretches)
		for k := range all {
			rows := order[k*len(order)/stretches : (k+1)*len(order)/stretches]
			for _, i := range rows {
				all[k] += (values[i] - values[order[0]]) / float64(len(rows))
			}
		}
		return all
	}
	when := correlate.Column{Values: means(times)}
	return slices.ContainsFunc(answers, func(y []float64) bool {
		r := correlate.Pair(when, correlate.Column{Values: means(y)}, slices.Repeat([]float64{1.0 / stretches}, stretches))
		return r*r >= leastExplained
	})
}

// HoldCycles writes a negative gain for each cycle of a row that the times seen cannot teach.
func (p *Profile) HoldCycles(gains []float64, e *prepare.Encoder, input []float64) {
	for _, c := range e.Cycles {
		if !p.showsWith(c, input[c.Column]) {
			gains[c.Lookup] = -1
		}
	}
}

// cycleGain returns the part of the residual that a step of a cycle should take up; see Gains. Its rows come
// in runs, and the biases would follow each run before the step had learned from it. So a short run counts
// as one row.
func (p *Profile) cycleGain(c prepare.FieldCycle) float64 {
	const longestRun = 32
	seen := p.Inputs.Ranges[c.Column]
	runs := max((seen.Max-seen.Min)/c.Period(), float64(p.Rows)/float64(c.Steps*longestRun))
	return 1 / (runs + float64(len(prepare.Cycles)))
}
