package backprop

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// The recipe is what Fit does without a named optimiser. Adam with a falling rate
// copes best with noise, and L-BFGS fits clean data most closely. The one setting that
// no rule can guess is the penalty, so where it is affordable the recipe tries some on
// held-out rows. docs/training.md has the measurements behind the constants.

// A rung is an optimiser and a penalty, for rows of weight 1.
type rung struct {
	method methodName
	l2     float64
}

// ladder runs from the smoothest fit to the closest.
var ladder = []rung{
	{methodAdam, 100}, {methodAdam, 30}, {methodAdam, 10}, {methodAdam, 3}, {methodAdam, 1}, {methodAdam, 0.3}, {methodAdam, 0.1},
	{methodLBFGS, 0.03}, {methodLBFGS, 0.003}, {methodLBFGS, 0.0001},
}

const usualRung = 4 // the best if one must serve all data

// followRecipe completes the course c and runs it.
func (t *trainer[T]) followRecipe(c course, restarts int) (Report, error) {
	const (
		mostSearchWork = 5e9 // epochs × rows × weights; a second or so
		luckRestarts   = 4
	)
	choice, reason := usualRung, "the usual penalty, as a search would take too long"
	switch usual := t.cfg.courseFor(ladder[usualRung], c); {
	case t.cfg.tooFewToHoldOut(c.train):
		choice, reason = len(ladder)-1, "a close fit, as there are too few rows to hold any out"
		restarts = cmp.Or(restarts, luckRestarts)
	case float64(usual.epochs)*float64(len(c.train.rows))*float64(t.cfg.weightCount()) <= mostSearchWork:
		var err error
		if choice, reason, err = t.searchLadder(c); err != nil {
			return Report{}, err
		}
	}
	report, err := t.bestOf(t.cfg.courseFor(ladder[choice], c), restarts)
	report.Recipe += ": " + reason
	return report, err
}

// courseFor fills in the optimiser of c, and its epochs if the caller left them open.
func (c *Config) courseFor(r rung, base course) course {
	rows := float64(len(base.train.rows))
	l2 := r.l2 * roundTo(base.train.weight/rows, 2)
	if r.method == methodLBFGS && c.Loss != SplitError {
		const iterations = 200
		base.settings, base.epochs = LBFGS{L2: l2}.settings(c), cmp.Or(base.epochs, iterations)
		return base
	}
	// Adam moves every weight by about the rate, and units and layers add up those moves.
	widest, hidden := float64(slices.Max(c.Layers[:c.depth()])), float64(max(1, c.depth()-1))
	rate := roundTo(min(0.02, 2/widest)/hidden, 2)
	batch := 1 << min(max(int(math.Round(math.Log2(math.Sqrt(rows)/2))), 4), 8)
	const usualEpochs, manyRows, leastSteps = 50, 10000, 1000
	epochs := max(usualEpochs*min(1, math.Sqrt(manyRows/rows)), leastSteps/math.Ceil(rows/float64(batch)))
	base.settings = Adam{Rate: rate, L2: l2, BatchSize: batch, Schedule: Cosine}.settings(c)
	base.epochs = cmp.Or(base.epochs, int(math.Ceil(epochs)))
	return base
}

// roundTo keeps so many significant digits of v, so that a recipe reads well.
func roundTo(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64)
	return rounded
}

// tooFewToHoldOut reports whether held-out rows would say nothing about the rest.
func (c *Config) tooFewToHoldOut(s *samples) bool {
	least := 20
	if !c.Output.givesProbabilities() {
		least = 8 // a number tells more than a class
	}
	return len(s.rows) < least || isTruthTable(s)
}

// isTruthTable reports whether the rows are every combination of two-valued inputs,
// once each. Then no other input is left to generalise to.
func isTruthTable(s *samples) bool {
	inputs := s.data.Inputs
	if inputs.cols > 30 || len(s.rows) != 1<<inputs.cols {
		return false
	}
	// Two rows that differ from the first in the same columns would leave a pattern out.
	first, seen := inputs.Row(s.rows[0]), make([]bool, len(s.rows))
	for _, row := range s.rows {
		pattern := 0
		for j, v := range inputs.Row(row) {
			if v != first[j] {
				pattern |= 1 << j
			}
		}
		if seen[pattern] {
			return false
		}
		seen[pattern] = true
	}
	return true
}
