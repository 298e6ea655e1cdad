package recipe

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/train"
)

// The tuned values of the search.
const (
	// Too close a fit costs more than too smooth a one. So for each step beyond the usual candidate,
	// the loss must fall by a share that beats the noise of so few held-out rows. Under cross-entropy
	// it must fall by more, as a short trial that is calibrated hides its overfitting.
	noiseMargin, entropyMargin = 0.5, 0.08

	// Adam's candidates cannot show how closely clean data could be fitted, and a plateau gives no
	// slope to follow. So the close candidate is tried if one step closer leaves less than the first
	// share of the loss, or if the best leaves more than the second share of the constant's.
	steepShare, plateauShare = 0.95, 0.7

	// Clean data of which a trial leaves this share of the constant's loss is hard, and repays a
	// fit that is so many times longer, up to so much work.
	hardShare, hardLengthening, hardWork = 0.1, 5, 1e7

	// Selecting inputs gains much where most tell nothing, and loses much where all tell a little.
	// It is tried on noisy data of so many inputs.
	selectingInputs = 8
)

// Choose returns the recipe for a fit from random weights. Its error is that of ctx.
func Choose(ctx context.Context, pool *parallel.Pool, t Task) (Recipe, error) {
	b, err := t.newBench(ctx, pool, holdOutRule)
	if b == nil {
		return t.closeFit(), err
	}
	best, tried, late, err := b.walk(ctx)
	if err == nil && !late {
		best, err = b.trySelecting(ctx, best)
	}
	r := b.recipeOf(best)
	isHard := best.method == optimize.MethodLBFGS && best.loss > hardShare*b.constant.Mean()
	if isHard && t.Epochs == 0 && float64(len(t.Rows.Rows))*t.weights() <= hardWork {
		r.Epochs *= hardLengthening
	}
	r.Reason = fmt.Sprintf("the best of %d penalties on %d held-out rows", tried, b.HeldRows)
	if late {
		r.Reason = "the best penalty that the time budget let it find"
	}
	return r, err
}

// walk goes from the usual candidate towards the lowest held-out loss, unless the deadline comes.
func (b *bench) walk(ctx context.Context) (best outcome, tried int, late bool, err error) {
	outcomes := make([]outcome, len(candidates))
	risk := func(c int) float64 { return outcomes[c].loss * b.handicap(c) }
	isSpent := func(c int) bool { return c < 0 || c == len(candidates) || outcomes[c].score != nil }
	choice := usualCandidate
	outcomes[choice].candidate = candidates[choice]
	for next := []int{choice, choice - 1, choice + 1}; len(next) > 0; {
		var round []candidate
		for _, c := range next {
			round = append(round, candidates[c])
		}
		results, err := b.try(ctx, round...)
		if results == nil {
			return outcomes[choice], tried, true, err
		}
		tried += len(results)
		for i, c := range next {
			outcomes[c] = results[i]
			if risk(c) < risk(choice) {
				choice = c
			}
		}
		next = slices.DeleteFunc([]int{choice - 1, choice + 1}, isSpent)
		isSteep := choice >= usualCandidate && outcomes[usualCandidate+1].loss < steepShare*outcomes[usualCandidate].loss
		isFlat := len(next) == 0 && choice >= usualCandidate-1 && outcomes[choice].loss > plateauShare*b.constant.Mean()
		if (isSteep || isFlat) && !isSpent(closeCandidate) && !slices.Contains(next, closeCandidate) {
			next = append(next, closeCandidate)
		}
	}
	return outcomes[choice], tried, false, nil
}

// handicap is the factor by which a candidate must beat the usual one.
func (b *bench) handicap(candidate int) float64 {
	margin := noiseMargin / math.Sqrt(float64(b.HeldRows))
	if b.Spec.Loss == engine.CrossEntropy {
		margin += entropyMargin
	}
	return 1 + margin*float64(max(candidate-usualCandidate, 0))
}

// trySelecting returns the outcome of selecting inputs, if that is clearly better than the best so far.
func (b *bench) trySelecting(ctx context.Context, best outcome) (outcome, error) {
	c := best.candidate
	c.form = train.SelectingInputs
	isNoisy := c.penalty > candidates[usualCandidate].penalty
	usesAdam := b.recipe(c, b.Rows).Method == optimize.MethodAdam
	if !isNoisy || !usesAdam || b.Spec.Layers[0] < selectingInputs || b.HeldRows < holdOutRule.EnoughRows {
		return best, nil
	}
	results, err := b.try(ctx, c)
	if results != nil && b.Beats(results[0].score, best.score, 1) {
		best = results[0]
	}
	return best, err
}
