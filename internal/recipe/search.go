package recipe

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/train"
)

// An outcome is how a candidate did on the held-out rows.
type outcome struct {
	candidate
	calibration
	score Score // once calibrated; nil if it was not tried
}

// search walks from the usual candidate towards the lowest held-out loss. It returns the
// recipe and its score, which is nil if there was time for no trial.
func (t *Task) search(ctx context.Context, pool *parallel.Pool, h *HoldOut) (Recipe, Score, error) {
	outcomes, constant := make([]outcome, len(candidates)), t.ConstantScore(h.Rows)
	loss := func(c int) float64 { return outcomes[c].score.Mean() }
	risk := func(c int) float64 { return loss(c) * t.handicap(c, len(h.Rows)) * outcomes[c].handicap() }
	choice, tried, late := usualCandidate, 0, false
	outcomes[choice].candidate = candidates[choice]
	for next := []int{usualCandidate, usualCandidate - 1, usualCandidate + 1}; len(next) > 0; {
		var round []candidate
		for _, c := range next {
			round = append(round, candidates[c])
		}
		results, err := t.try(ctx, pool, h, round...)
		if err != nil {
			return Recipe{}, nil, err
		}
		if late = results == nil; late {
			break
		}
		for i, c := range next {
			if outcomes[c], tried = results[i], tried+1; risk(c) < risk(choice) {
				choice = c
			}
		}
		isSpent := func(c int) bool { return c < 0 || c == len(candidates) || outcomes[c].score != nil }
		next = slices.DeleteFunc([]int{choice - 1, choice + 1}, isSpent)
		// Adam's candidates cannot show how closely clean data could be fitted, and a plateau gives
		// no slope to follow. In either case look further down.
		wantsLess := choice >= usualCandidate && loss(usualCandidate+1) < 0.95*loss(usualCandidate)
		onPlateau := len(next) == 0 && choice >= usualCandidate-1 && loss(choice) > 0.7*constant.Mean()
		if (wantsLess || onPlateau) && !isSpent(closeCandidate) && !slices.Contains(next, closeCandidate) {
			next = append(next, closeCandidate)
		}
	}
	best := outcomes[choice]
	if !late {
		var err error
		if best, err = t.trySelecting(ctx, pool, h, best); err != nil {
			return Recipe{}, nil, err
		}
	}
	r := t.recipe(best.candidate, t.Rows)
	r.calibration = best.calibration
	// Clean data that a short trial left far from fitted is hard, and repays a long fit.
	const longer, mostWork = 5, 1e7 // of one iteration, in rows × weights
	if best.method == optimize.MethodLBFGS && t.Epochs == 0 && best.score.Mean() > 0.1*constant.Mean() && float64(len(t.Rows.Rows))*t.weights() <= mostWork {
		r.Epochs *= longer
	}
	if late {
		r.Reason = "the best penalty that the time budget let it find"
		return r, best.score, nil
	}
	r.Reason = fmt.Sprintf("the best of %d penalties on %d held-out rows", tried, len(h.Rows))
	r.Verdict = Compare(best.score, constant)
	return r, best.score, nil
}

// handicap is the factor by which a candidate must beat the usual one. Held-out losses are
// noisy, the more so the fewer the rows, and too close a fit costs more than too smooth.
func (t *Task) handicap(candidate, rows int) float64 {
	steps, perCloserStep := float64(candidate-usualCandidate), 0.5/math.Sqrt(float64(rows))
	if t.Spec.Loss == engine.CrossEntropy {
		perCloserStep += 0.08 // a short trial, once calibrated, shows less overfitting than the last fit will
	}
	return 1 + 0.005*math.Abs(steps) + perCloserStep*max(steps, 0)
}

// trySelecting returns the outcome of selecting inputs, if that is clearly better than the best so
// far. It gains much where most inputs tell nothing, and loses much where all tell a little.
func (t *Task) trySelecting(ctx context.Context, pool *parallel.Pool, h *HoldOut, best outcome) (outcome, error) {
	const leastInputs = 8
	c := best.candidate
	c.selects = true
	isNoisy := c.penalty > candidates[usualCandidate].penalty
	if !isNoisy || t.Spec.Layers[0] < leastInputs || len(h.Rows) < enoughRows || !t.recipe(c, t.Rows).SelectsInputs {
		return best, nil
	}
	results, err := t.try(ctx, pool, h, c)
	if results != nil && results[0].score.Beats(best.score, 1) {
		best = results[0]
	}
	return best, err
}

// try runs candidates from random weights. It returns nil if the deadline came first.
func (t *Task) try(ctx context.Context, pool *parallel.Pool, h *HoldOut, round ...candidate) (outcomes []outcome, err error) {
	answers, err := t.runTrials(ctx, pool, h, len(round), func(spec engine.Spec, trial, fold int) (engine.Network, train.Plan) {
		net, rows := engine.New(spec), t.Rows.Use(spec, h.Folds[fold].Train)
		r := t.recipe(round[trial], rows)
		r.Start(net, spec, random.Mix(t.Seed)+uint64(fold))
		return net, train.Plan{Settings: r.Settings, Train: rows, Epochs: r.Epochs}
	})
	for i := range answers {
		c := t.calibrate(h.Rows, answers[i])
		outcomes = append(outcomes, outcome{round[i], c, t.Score(h.Rows, answers[i])})
	}
	return outcomes, err
}
