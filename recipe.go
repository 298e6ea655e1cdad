package backprop

import (
	"cmp"
	"context"

	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/recipe"
	"github.com/backprop/backprop/internal/train"
)

// fitByRecipe trains the model of a lesson as the default Fit does.
func (c fitCall) fitByRecipe(ctx context.Context, pool *parallel.Pool, l *lesson) (Report, error) {
	r, err := c.chooseRecipe(ctx, pool, l)
	if err != nil {
		return Report{}, err
	}
	return c.followRecipe(ctx, pool, l, r)
}

func (c fitCall) chooseRecipe(ctx context.Context, pool *parallel.Pool, l *lesson) (recipe.Recipe, error) {
	return inTime(ctx, c, func(ctx context.Context) (recipe.Recipe, error) {
		if l.keepsWeights {
			return recipe.Refine(ctx, pool, c.recipeTask(l), l.engine)
		}
		return recipe.Choose(ctx, pool, c.recipeTask(l))
	})
}

// recipeTask describes a lesson to package recipe, whose trials get a part of the time.
func (c fitCall) recipeTask(l *lesson) recipe.Task {
	const trialsShare = 0.4
	return recipe.Task{Task: l.task(), Epochs: c.Epochs, Deadline: c.within(trialsShare).deadline}
}

func (c fitCall) followRecipe(ctx context.Context, pool *parallel.Pool, l *lesson, r recipe.Recipe) (Report, error) {
	plan := c.plan(l)
	plan.Settings, plan.Epochs, plan.Paced = r.Settings, r.Epochs, true
	plan.Restarts = cmp.Or(c.Restarts, r.Restarts)
	plan.Finish = func() { r.Calibrate(ctx, pool, l.engine) }
	if l.keepsWeights {
		plan.Restarts = 0
	}
	r.Start(l.engine, l.cfg.Seed)
	result, err := train.Fit(ctx, pool, l.engine, plan)
	if err != nil {
		return Report{}, c.explain(l, plan, err)
	}
	train.Revive(l.engine, l.cfg.Seed)
	return l.report(result, formatSettings(plan.Settings)+": "+r.Reason, r.Verdict), nil
}
