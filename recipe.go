package backprop

import (
	"context"
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/recipe"
	"github.com/backprop/backprop/internal/train"
)

// followRecipe readies a job that names no optimiser: its rows, its recipe unless it has one,
// and the weights to start from.
func (job *fitJob) followRecipe(ctx context.Context, pool *parallel.Pool) error {
	if err := job.clean(ctx); err != nil {
		return err
	}
	if job.recipe == nil {
		if err := job.chooseRecipe(ctx, pool); err != nil {
			return err
		}
	}
	if job.recipe.Lesson == nil {
		job.recipe.Start(job.start.engine, job.start.cfg.spec(), job.startSeed())
	}
	return nil
}

// clean sets rows with wild targets aside, and merges copies.
func (job *fitJob) clean(ctx context.Context) error {
	all := job.train
	rows, wild, err := recipe.Clean(ctx, job.start.cfg.spec(), all)
	if err != nil {
		return err
	}
	for _, row := range wild { // nothing else will read them
		if err := job.start.cfg.checkInput(all.Inputs.Row(row, make([]float64, all.Inputs.Columns))); err != nil {
			return inRow(err, row)
		}
	}
	job.train, job.setAside = rows, wild
	return nil
}

func (job *fitJob) chooseRecipe(ctx context.Context, pool *parallel.Pool) (err error) {
	job.recipe = new(recipe.Recipe)
	if !job.from.touched {
		*job.recipe, err = recipe.Choose(ctx, pool, job.task())
		return err
	}
	fresh := *job
	*job.recipe, err = recipe.Revise(ctx, pool, job.task(), recipe.Past{
		Net:        job.start.engine,
		Experience: recipe.Experience(job.start.experience),
		Anew: func() (engine.Spec, error) {
			err := fresh.startFrom(ctx, true)
			return fresh.start.cfg.spec(), err
		},
	})
	if err == nil && job.recipe.Lesson == nil {
		job.start, job.validation = fresh.start, fresh.validation
		job.recipe.Reason += ", starting anew"
	}
	return err
}

// task describes the job to package recipe, whose trials get a part of the time.
func (job *fitJob) task() recipe.Task {
	const trialsShare = 0.4
	cfg := &job.start.cfg
	return recipe.Task{Spec: cfg.spec(), Rows: job.train, Codes: len(cfg.Codes) > 0, Seed: cfg.Seed, Epochs: job.Epochs,
		Deadline: train.ShareOf(job.deadline, trialsShare)}
}

// startSeed lets weights that were given vary a fit, as the seed does.
func (job *fitJob) startSeed() uint64 {
	if !job.from.touched {
		return job.from.cfg.Seed
	}
	weights := job.from.engine.Weights()
	return job.from.cfg.Seed + random.Mix(math.Float64bits(weights[len(weights)-1]))
}

// conclude readies the fitted model for later training.
func (job *fitJob) conclude(report Report) {
	known := &job.start.experience
	if job.recipe == nil {
		switch {
		case report.NoBetterThanConstant:
		case known.Rows > 0 || !job.from.touched:
			known.Rows += float64(len(job.train.Rows))
		default: // the count stays unknown, and the weights are no longer the recipe's
			known.Penalty = 0
		}
		return
	}
	recipe.Revive(job.start.engine, job.start.cfg.spec(), job.start.cfg.Seed)
	known.Rows, known.Penalty = job.recipe.Experience.Rows, job.recipe.Experience.Penalty
	if report.NoBetterThanConstant && job.recipe.Lesson == nil {
		known.Rows = 0
	}
}
