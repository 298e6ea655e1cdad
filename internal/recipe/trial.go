package recipe

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
	"github.com/backprop/backprop/internal/train"
)

// The tuned values of the trials.
const (
	// Trials see a sample whose work, in rows × weights, is about this.
	sampleWork, leastSample, mostSample = 1e8, 8000, 40000

	// The ranking is clear well before the end, so a trial runs for a part of the epochs.
	trialShortening = 4
)

// holdOutRule holds out quarters of the rows until there are enough to tell close fits apart.
var holdOutRule = holdout.Rule{Parts: 4, MostFolds: 4, EnoughRows: 600}

// A bench runs trials on the folds of a hold-out.
type bench struct {
	*Task
	*holdout.HoldOut
	pool     *parallel.Pool
	trained  []*engine.Samples // by fold
	constant holdout.Score
	present  engine.Network // whose weights a trial that refines starts from
}

// newBench returns nil if held-out rows would say nothing. Its error is that of ctx.
func (t *Task) newBench(ctx context.Context, pool *parallel.Pool, rule holdout.Rule) (*bench, error) {
	sample := int(min(max(sampleWork/t.weights(), leastSample), mostSample))
	rule.MostRows = sample / rule.Parts
	h, err := t.Task.HoldOut(ctx, t.Baseline(), rule)
	if h == nil {
		return nil, err
	}
	b := &bench{Task: t, HoldOut: h, pool: pool, constant: h.ScoreConstant()}
	for _, fold := range h.Folds {
		b.trained = append(b.trained, t.Rows.Use(t.Spec, random.Spread(fold.Train, sample-rule.MostRows)))
	}
	return b, nil
}

// An outcome is how a candidate did on the held-out rows.
type outcome struct {
	candidate
	calibration holdout.Blend
	score       holdout.Score // once calibrated; nil if it was not tried
	loss        float64       // the mean of that, once capped
}

// try runs some candidates on each fold. One that fails gives the constant answer; where the data is
// to blame, the last fit says so. It returns nil if the deadline came first.
func (b *bench) try(ctx context.Context, round ...candidate) (outcomes []outcome, err error) {
	ctx, cancel := train.WithDeadline(ctx, b.Deadline)
	defer cancel()
	folds := len(b.Folds)
	parts := make([]holdout.Answers, len(round)*folds)
	b.pool.Run(b.pool.Size(), len(parts), func(_, i int) {
		if ctx.Err() == nil {
			parts[i] = b.runTrial(ctx, round[i/folds], i%folds)
		}
	})
	for i := 0; i < len(round) && ctx.Err() == nil; i++ {
		outcomes = append(outcomes, b.judge(ctx, round[i], slices.Concat(parts[i*folds:][:folds]...)))
	}
	if late, err := train.Interruption(ctx); late || err != nil {
		return nil, err
	}
	return outcomes, nil
}

func (b *bench) runTrial(ctx context.Context, c candidate, fold int) holdout.Answers {
	// Float32 is precise enough to rank the trials, and faster.
	spec := b.Spec
	spec.Float32 = true
	spec.TargetLo, spec.TargetHi = max(spec.TargetLo, -math.MaxFloat32), min(spec.TargetHi, math.MaxFloat32)
	net, solo := engine.New(spec), parallel.New(1)
	r := b.recipe(c, b.trained[fold])
	if c.form == train.OnChange {
		net.SetWeights(b.present.Weights())
	}
	r.Start(net, random.Mix(b.Seed)+uint64(fold))
	plan := train.Plan{Settings: r.Settings, Train: b.trained[fold], Epochs: span.CeilDiv(r.Epochs, trialShortening), Seed: b.Seed}
	failure := train.Run(ctx, solo, net, plan)
	answers, _ := b.Ask(ctx, solo, fold, net, nil) // try looks at ctx
	if failure != nil {
		clear(answers)
	}
	return answers
}

func (b *bench) judge(ctx context.Context, c candidate, answers holdout.Answers) outcome {
	o := outcome{candidate: c, score: b.ScoreAlone(answers)}
	if b.Spec.Loss.IsLikelihood() && !b.Spec.NoBias && c.form != train.OnChange {
		o.calibration = b.Calibrate(ctx, answers)
		o.score = b.Score([]holdout.Answers{answers}, o.calibration)
	}
	o.loss = b.Capped(o.score).Mean()
	return o
}

// recipeOf returns the recipe for all the rows that a trial stands for.
func (b *bench) recipeOf(o outcome) Recipe {
	r := b.recipe(o.candidate, b.Rows)
	r.held, r.calibration = b.HoldOut, o.calibration
	if o.score != nil {
		r.Verdict = b.Judge(o.score)
	}
	return r
}
