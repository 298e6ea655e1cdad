package backprop

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
)

// The recipe is what Fit does without a named optimiser. Adam with a falling rate copes
// best with noise, and L-BFGS fits clean data most closely. The one setting that no rule
// can guess is the penalty, so where it is affordable the recipe tries some on held-out
// rows. docs/training.md describes it.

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

const (
	usualRung = 4 // the best if one must serve all data
	farRung   = 8 // a close fit, which a search may jump to
)

// chooseRecipe names an optimiser for a job that has none, and says why.
func (job *fitJob) chooseRecipe(ctx context.Context, crew *team) (reason string, err error) {
	const (
		mostSearchWork = 5e9 // of one fit, in epochs × rows × weights: about a second
		luckRestarts   = 4
	)
	choice, reason := usualRung, "the usual penalty, as a search would take too long"
	switch _, epochs := job.recipeFor(ladder[usualRung], job.train); {
	case job.cfg.tooFewToHoldOut(job.train):
		choice, reason = len(ladder)-1, "a close fit, as no rows can be held out"
		job.Restarts = cmp.Or(job.Restarts, luckRestarts)
	case float64(epochs)*float64(len(job.train.rows))*float64(job.cfg.weightCount()) <= mostSearchWork:
		choice, reason, err = newLadderSearch(job).walk(ctx, crew)
	}
	job.Optimizer, job.Epochs = job.recipeFor(ladder[choice], job.train)
	return reason, err
}

// recipeFor returns the optimiser of a rung for some rows, and its epochs unless the job
// has its own.
func (job *fitJob) recipeFor(r rung, train *samples) (Optimizer, int) {
	cfg, rows := &job.cfg, float64(len(train.rows))
	l2 := twoDigits(r.l2 * train.weight / rows)
	if cfg.Loss != SplitError && (r.method == methodLBFGS || cfg.needsCloseFit(rows)) {
		return LBFGS{L2: l2}, cmp.Or(job.Epochs, defaultEpochs)
	}
	// Adam moves every weight by about the rate, and units and layers add up those moves.
	widest, hidden := float64(slices.Max(cfg.Layers[:cfg.depth()])), float64(max(1, cfg.depth()-1))
	rate := twoDigits(min(0.02, 2/widest) / hidden)
	batch := 1 << min(max(int(math.Round(math.Log2(math.Sqrt(rows)/2))), 4), 8)
	const usualEpochs, leastSteps = 50, 1000
	epochs := max(usualEpochs*min(1, math.Sqrt(manyRows/rows)), leastSteps/math.Ceil(rows/float64(batch)))
	return Adam{Rate: rate, L2: l2, BatchSize: batch, Schedule: Cosine}, cmp.Or(job.Epochs, int(math.Ceil(epochs)))
}

// manyRows is where an epoch starts to hold enough steps that fewer epochs will do.
const manyRows = 10000

// needsCloseFit reports whether L-BFGS should serve every rung. A narrow network is short
// of room rather than restraint, and on modest data Adam would not use all it has.
func (c *Config) needsCloseFit(rows float64) bool {
	const mostWork = 2e7 // of one iteration, in rows × weights
	hidden := c.Layers[1:c.depth()]
	return (len(hidden) == 0 || defaultHidden(hidden) == Tanh) && rows <= manyRows && rows*float64(c.weightCount()) <= mostWork
}

// twoDigits rounds v so that a recipe reads well.
func twoDigits(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 1, 64), 64)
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
