package backprop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/learn"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/recipe"
	"github.com/backprop/backprop/internal/train"
)

// Learn makes a network for a table and trains it, choosing whatever cfg leaves open, which
// may be everything. It tries several ways to encode the columns and to train, blends the
// best by their answers for held-out rows, and merges them into one ordinary network, whose
// probabilities are calibrated.
//
// A zero Output means Softmax if each row's targets are shares of 1, Sigmoid if all are 0
// or 1, and otherwise Linear. Without Layers the network is Float32, unless cfg has an
// InputScale. A zero LearningRate means a tenth of the usual one. Whatever cfg does set
// is kept.
//
// Learn trains many networks, so it counts 100 rounds in place of epochs: for Progress, for
// Patience and in the Report. Epochs bounds the passes of each network. Patience and
// TargetLoss apply to the last 40 rounds, which train the result. Validation rows are only
// watched. A call that is stopped early returns the best that it has by then.
//
// With a named Optimizer, Restarts or NoBias, an output and loss other than the three usual
// pairs, or too few rows to hold any out, Learn completes cfg and calls [Network.Fit].
func Learn(ctx context.Context, cfg Config, data Dataset, opts FitOptions) (*Network, Report, error) {
	job := &fitJob{FitOptions: opts, data: data, deadline: opts.deadline()}
	if err := job.leaveOpen(cfg); err != nil {
		return nil, Report{}, err
	}
	report, err := job.run(ctx)
	if err != nil {
		return nil, Report{}, err
	}
	net := new(Network)
	net.endFit(job.start)
	return net, report, nil
}

// leaveOpen makes the job one of Learn's. Its first model is the one that Fit would get.
func (job *fitJob) leaveOpen(cfg Config) error {
	if err := job.data.check(); err != nil {
		return err
	}
	if len(cfg.Layers) > 0 {
		if err := checkLayers(cfg.Layers, cfg.NoBias); err != nil {
			return err
		}
	}
	cfg.forgetScales(cfg.unitScales())
	cfg.Output = cmp.Or(cfg.Output, cfg.outputFor(job.data))
	job.open = &cfg
	const plainWidth = 100
	return job.startWith(cfg.withHidden(job.data, slices.Repeat([]int{plainWidth}, max(1, len(cfg.PerLayer)))))
}

// startWith gives the job a new network to fit.
func (job *fitJob) startWith(cfg Config) error {
	net, err := New(cfg)
	if err == nil {
		job.from = net.model
	}
	return err
}

// outputFor returns the activation that suits the targets.
func (c *Config) outputFor(d Dataset) Activation {
	const slack = 1e-6
	areShares, areFlags, areChances := len(c.Codes) == 0, true, true
	look := func(targets []float64) {
		total := 0.0
		for _, v := range targets {
			total += v
			areFlags, areChances = areFlags && (v == 0 || v == 1), areChances && v >= 0 && v <= 1
		}
		areShares = areShares && math.Abs(total-1) <= slack
	}
	for _, code := range c.Codes {
		look(code)
	}
	for i := 0; len(c.Codes) == 0 && i < d.Targets.rows; i++ {
		if row := d.Targets.Row(i); !slices.ContainsFunc(row, math.IsNaN) { // that is an error for later
			look(row)
		}
	}
	outputs := d.Targets.cols
	if len(c.Layers) > 0 {
		outputs = c.outputs()
	} else if !d.sharesOneColumn() {
		outputs = max(outputs, len(c.Classes))
	}
	switch {
	case c.Loss != CrossEntropy && c.TargetScale.orZero().Scales != nil:
		return Linear
	case outputs > 1 && areChances && (areShares || d.sharesOneColumn() && len(c.Codes) == 0):
		return Softmax
	case areFlags || c.Loss == CrossEntropy || d.sharesOneColumn() || areChances && (areShares || len(c.Codes) > 0):
		return Sigmoid
	}
	return Linear
}

// withHidden returns c with Layers for the data, unless it has its own.
func (c Config) withHidden(d Dataset, hidden []int) Config {
	if len(c.Layers) > 0 {
		return c
	}
	outputs := cmp.Or(len(c.Classes), len(d.Classes), d.Targets.cols)
	if outputs == 2 && d.Targets.cols == 1 && c.Output == Sigmoid {
		outputs = 1
	}
	if len(c.Codes) > 0 {
		outputs = 1
		for _, code := range c.Codes {
			outputs = max(outputs, len(code))
		}
	}
	c.Layers = slices.Concat([]int{d.Inputs.cols}, hidden, []int{outputs})
	return c
}

// blends reports whether the job is Learn's, and of a kind that package learn does.
func (job *fitJob) blends() bool {
	cfg := &job.from.cfg
	return job.open != nil && job.Optimizer == nil && job.Restarts == 0 && !cfg.NoBias &&
		(cfg.Loss == CrossEntropy || cfg.Loss == SquaredError && cfg.Output == Linear)
}

// learn is run for a job that blends. Its error may be learn.ErrTooFewRows.
func (job *fitJob) learn(ctx context.Context, pool *parallel.Pool) (Report, error) {
	if err := cmp.Or(ctx.Err(), job.check(&job.from.cfg)); err != nil {
		return Report{}, err
	}
	var problem learn.Problem
	if err := job.inTime(ctx, func(ctx context.Context) (err error) {
		problem, err = job.problem(ctx)
		return err
	}); err != nil {
		return Report{}, err
	}
	result, err := learn.Run(ctx, pool, problem)
	switch {
	case errors.Is(err, train.ErrLate):
		return Report{}, job.errLate()
	case errors.As(err, new(train.Divergence)):
		return Report{}, errorf(ErrDiverged, "the loss overflowed; look for huge values, or let Learn choose the scaling")
	case err != nil:
		return Report{}, err
	}
	if err := job.adopt(result.Model); err != nil {
		return Report{}, err
	}
	plan := train.Plan{Train: job.train, Validation: job.validation, Deadline: job.deadline}
	if result.Result, err = train.Measure(ctx, pool, job.start.engine, plan, result.Result); err != nil {
		return Report{}, job.explain(plan, err)
	}
	const usualPenalty = 1 // for a later Fit to start from
	job.recipe = &recipe.Recipe{Experience: recipe.Experience{Rows: float64(len(job.train.Rows)), Penalty: usualPenalty}}
	if result.HeldOut != nil {
		job.recipe.Verdict = recipe.Compare(result.HeldOut, result.Constant)
	}
	report := job.report(result.Result, train.Settings{})
	if report.Stop == TimeUp && result.HeldOut == nil && report.NoBetterThanConstant {
		return Report{}, job.errLate()
	}
	report.Recipe = describeBlend(result.Recipes)
	job.conclude(report)
	return report, nil
}

// problem learns the scaling, sets wild rows aside and describes the rest to package learn.
func (job *fitJob) problem(ctx context.Context) (p learn.Problem, err error) {
	if err := job.startFrom(ctx, false); err != nil {
		return p, err
	}
	if err := job.clean(ctx); err != nil {
		return p, err
	}
	cfg, task := &job.start.cfg, job.task()
	p = learn.Problem{Functions: task.Spec.Functions, Leak: cfg.Slope, Seed: cfg.Seed, Epochs: job.Epochs, Patience: job.Patience,
		TargetLoss: job.TargetLoss, Deadline: train.ShareOf(job.deadline, fittingShare), Progress: job.progress()}
	if len(job.open.Layers) > 0 {
		p.Hidden = cfg.Layers[1:cfg.depth()]
	} else if len(cfg.PerLayer) == 0 {
		p.Functions = slices.Concat(p.Functions[:1], p.Functions) // two hidden layers
	}
	p.Folds = func(rows []int, k int) (held [][]int) {
		for _, fold := range task.Folds(rows, k) {
			held = append(held, fold.Test)
		}
		return held
	}
	encoder := cfg.encoder()
	for _, f := range encoder.Fields {
		p.Categories = append(p.Categories, f.Levels())
		if job.open.InputScale != nil {
			p.Knots = append(p.Knots, f.Knots)
		}
	}
	if p.Train, err = cfg.scaledSamples(ctx, encoder, job.train); err == nil && job.validation != nil {
		if p.Validation, err = cfg.scaledSamples(ctx, encoder, job.validation); err != nil && ctx.Err() == nil {
			err = inValidation(err)
		}
	}
	return p, err
}

// scaledSamples returns a copy of s in the form of learn.Problem.
func (c *Config) scaledSamples(ctx context.Context, e *prepare.Encoder, s *engine.Samples) (*engine.Samples, error) {
	const valuesPerCheck = 1 << 14
	table := func(columns int) prepare.Table {
		return prepare.NewTable(make([]float64, s.Inputs.Rows*columns), s.Inputs.Rows, columns)
	}
	scaled, spec := *s, c.spec()
	scaled.Inputs, scaled.Targets = table(c.inputs()), table(c.outputs())
	encoded := prepare.Encoded[float64]{Dense: make([]float64, e.Dense), Slots: make([]int, e.Lookups), Amounts: make([]float64, e.Lookups)}
	scratch := prepare.NewScratch[float64](e, -c.largestValue(), c.largestValue())
	for i, row := range s.Rows {
		if i%(1+valuesPerCheck/c.inputs()) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		inputs, targets := scaled.Inputs.Stored(row), scaled.Targets.Stored(row)
		raw := s.Inputs.Row(row, inputs)
		if !scratch.Encode(&encoded, raw) || spec.TargetScale.Apply(targets, s.Targets.Row(row, targets)) != nil ||
			slices.Min(targets) < spec.TargetLo || slices.Max(targets) > spec.TargetHi {
			return nil, c.explainSamples(s)
		}
		for j, x := range raw {
			switch f := &e.Fields[j]; {
			case math.IsNaN(x):
				inputs[j] = x
			case f.Dense < 0:
				inputs[j] = float64(f.Slot(x) - f.FirstSlot)
			default:
				inputs[j] = encoded.Dense[f.Dense]
			}
		}
	}
	return &scaled, nil
}

// learnedRate returns the learning rate of a network that Learn made. The usual one suits random
// weights. These are large where the fit is close, and it would undo that.
func (c *Config) learnedRate() float64 { return c.defaultRate() / 10 }

// adopt makes job.start the merged network.
func (job *fitJob) adopt(merged learn.Model) error {
	start := job.start
	cfg := start.cfg.clone()
	if len(job.open.Layers) == 0 {
		cfg.Layers = slices.Concat(cfg.Layers[:1], merged.Units)
		cfg.Float32 = cfg.Float32 || job.open.InputScale == nil // a caller's scale may leave digits to cancel
	}
	cfg.LearningRate = cmp.Or(job.open.LearningRate, cfg.learnedRate())
	if job.open.InputScale == nil && slices.ContainsFunc(merged.Effects, func(e learn.Effect) bool { return e.Knots != nil }) {
		for _, effect := range merged.Effects {
			cfg.InputScale.steps.Knots = append(cfg.InputScale.steps.Knots, effect.Knots)
		}
	}
	if err := cfg.checkEncoding(); err != nil {
		return err
	}
	job.start = &model{cfg: cfg, history: start.history, profile: start.profile, engine: engine.New(cfg.spec())}
	weights := merged.Weights(cfg.encoder())
	if !(kernel.LargestMagnitude(weights) <= cfg.largestValue()) {
		return errorf(ErrDiverged, "the weights overflowed; let Learn choose the scaling")
	}
	job.start.engine.SetWeights(weights)
	return nil
}

func describeBlend(shares []learn.Share) string {
	var parts []string
	for _, s := range shares {
		parts = append(parts, fmt.Sprintf("%d %s (weight %.2f)", s.Members, s.Name, s.Weight))
	}
	return "Learn, with the members " + strings.Join(parts, ", ")
}
