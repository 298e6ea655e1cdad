package recipe

import (
	"context"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/train"
)

// The tuned values of going on from the present weights.
const (
	// Adam's steps do not shrink with the gradient, so a high rate would shake loose what the
	// rows do not hold in place. This is a share of the usual one.
	refiningRate = 0.2

	refiningEpochs, refiningSteps = 8, 250

	// By so many standard errors must held-out rows speak for a looser hold on the weights.
	looseningErrors = 2
)

// The weights are held firmly, unless held-out rows show that they have more to learn.
var (
	firm  = candidate{optimize.MethodAdam, 20, train.OnChange}
	loose = candidate{optimize.MethodAdam, 0.3, train.OnChange}

	refiningRule = holdout.Rule{Parts: 4, MostFolds: 2, EnoughRows: 50}
)

// Refine returns the recipe by which a network goes on from its weights. The verdict on it so far
// stands unless the new rows clearly speak against it. Its error is that of ctx.
func Refine(ctx context.Context, pool *parallel.Pool, t Task, net engine.Network) (Recipe, error) {
	var results []outcome
	b, err := t.newBench(ctx, pool, refiningRule)
	if b != nil {
		b.present = net
		results, err = b.try(ctx, firm, loose)
	}
	r := t.recipe(firm, t.Rows)
	r.Verdict.IsNoBetter = t.WasNoBetter
	if results != nil {
		best := results[0]
		if b.Beats(results[1].score, best.score, looseningErrors) {
			best = results[1]
		}
		r = b.recipeOf(best)
		if !t.WasNoBetter {
			r.Verdict.IsNoBetter = b.Beats(b.constant, best.score, holdout.OverrulingErrors)
		}
	}
	r.Reason = "refining the network"
	return r, err
}

// NeedsNewWeights reports whether a fit from random weights learns a task clearly better than one
// that refines a network. Its error is that of ctx.
func NeedsNewWeights(ctx context.Context, pool *parallel.Pool, t Task, net engine.Network) (bool, error) {
	b, err := t.newBench(ctx, pool, refiningRule)
	if b == nil {
		return false, err
	}
	b.present = net
	results, err := b.try(ctx, candidates[usualCandidate], loose)
	if results == nil {
		return false, err
	}
	fresh, refined := results[0], results[1]
	return fresh.loss < refined.loss && b.Beats(fresh.score, refined.score, holdout.OverrulingErrors), nil
}

// Overrules reports whether a task's rows contradict a network: a quick fit to them alone has
// learned something, and clearly beats that network on held-out rows. Its error is that of ctx.
func Overrules(ctx context.Context, pool *parallel.Pool, t Task, net engine.Network) (bool, error) {
	b, err := t.newBench(ctx, pool, holdOutRule)
	if b == nil {
		return false, err
	}
	answers, err := b.AskAll(ctx, pool, net)
	if err != nil {
		return false, err
	}
	results, err := b.try(ctx, candidates[usualCandidate])
	if results == nil {
		return false, err
	}
	fresh := results[0].score
	return b.Beats(fresh, b.constant, 1) && b.Beats(fresh, b.ScoreAlone(answers), holdout.OverrulingErrors), nil
}
