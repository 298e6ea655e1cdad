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
	"github.com/backprop/backprop/internal/train"
)

// Learn makes a network for a table and trains it, choosing whatever cfg leaves open, which
// may be everything. It tries several ways to encode the columns and to train, blends the
// best by their answers for held-out rows, and merges them into one ordinary network, whose
// probabilities are calibrated. If its answers are numbers, it has [Network.Interval].
//
// A zero Output means Softmax if each row's targets are shares of 1, Sigmoid if all are 0
// or 1, and otherwise Linear. If no target is negative and Loss and TargetScale are open too, no answer
// is negative either: held-out rows choose between Exp and a Linear output that stops at zero.
//
// Without Layers the network is Float32, unless cfg has an InputScale. A zero LearningRate means a
// tenth of the usual one. Whatever cfg does set is kept.
//
// FitOptions.Effort buys accuracy with time.
//
// Learn trains many networks, so it counts 100 rounds in place of epochs: for Progress, for
// Patience and in the Report. Epochs bounds the passes of each network. Patience and
// TargetLoss apply to the last 40 rounds, which train the result. Each of Restarts repeats
// all the rounds, and the lowest held-out loss is kept. A call that is stopped early returns
// the best that it has by then. With too few rows to hold any out, Learn fits one network
// closely, as [Network.Fit] does, and the Report says so.
//
// A named Optimizer, NoBias, and a loss other than CrossEntropy, Poisson or the squared error of a
// Linear output give [ErrValue]. For those, use [New] and [Network.Fit].
func Learn(ctx context.Context, cfg Config, data Dataset, opts FitOptions) (*Network, Report, error) {
	call := opts.begin()
	from, err := newLearner(cfg, data, opts)
	if err != nil {
		return nil, Report{}, err
	}
	fitted, report, err := call.fit(ctx, from, data)
	if err != nil {
		return nil, Report{}, err
	}
	net := new(Network)
	net.endFit(fitted)
	return net, report, nil
}

// newLearner returns the model that Learn starts from. Its layers are plain ones, unless cfg has its own.
func newLearner(cfg Config, data Dataset, opts FitOptions) (*model, error) {
	if err := data.check(); err != nil {
		return nil, err
	}
	if opts.Optimizer != nil {
		return nil, errorf(ErrValue, "Learn chooses its own optimisers; leave FitOptions.Optimizer nil, or use New and Fit")
	}
	isOpen := len(cfg.Layers) == 0
	if !isOpen {
		if err := checkLayers(cfg.Layers, cfg.NoBias); err != nil {
			return nil, err
		}
	}
	cfg.forgetScales(cfg.unitScales())
	isOutputOpen := cfg.Output == 0 && cfg.Loss == 0 && cfg.TargetScale == nil
	cfg.Output = cmp.Or(cfg.Output, cfg.outputFor(data))
	if isOpen {
		cfg.Layers = cfg.plainLayers(data.Inputs.cols, cfg.outputsFor(data))
	}
	m, err := newModel(cfg)
	if err != nil {
		return nil, err
	}
	m.origin = origin{Learns: true, HasOpenLayers: isOpen, HasOpenOutput: isOutputOpen && cfg.Output == Linear}
	return m, m.cfg.checkLearnable()
}

// checkLearnable refuses a resolved configuration whose networks cannot be blended into one.
func (c *Config) checkLearnable() error {
	switch {
	case c.NoBias:
		return errorf(ErrValue, "Learn needs biases; leave Config.NoBias unset, or use New and Fit")
	case c.Loss != CrossEntropy && c.Loss != Poisson && (c.Loss != SquaredError || c.Output != Linear):
		return errorf(ErrValue, "Learn cannot blend %v outputs under %v; leave Config.Output and Loss unset, or use New and Fit", c.Output, c.Loss)
	}
	return nil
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
	case c.Loss == Poisson:
		return Exp
	case c.Loss != CrossEntropy && c.TargetScale.orZero().Scales != nil:
		return Linear
	case outputs > 1 && areChances && (areShares || d.sharesOneColumn() && len(c.Codes) == 0):
		return Softmax
	case areFlags || c.Loss == CrossEntropy || d.sharesOneColumn() || areChances && (areShares || len(c.Codes) > 0):
		return Sigmoid
	}
	return Linear
}

// plainLayers returns layers that suit most tables.
func (c *Config) plainLayers(inputs, outputs int) []int {
	const width = 100
	return slices.Concat([]int{inputs}, slices.Repeat([]int{width}, max(1, len(c.PerLayer))), []int{outputs})
}

// outputsFor returns how many outputs the data needs.
func (c *Config) outputsFor(d Dataset) int {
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
	return outputs
}

// fitByLearn trains the model of a lesson as Learn does, and gives it the merged network.
func (c fitCall) fitByLearn(ctx context.Context, pool *parallel.Pool, l *lesson) (Report, error) {
	result, err := c.learn(ctx, pool, l)
	switch {
	case errors.Is(err, learn.ErrTooFewRows):
		return c.fitByRecipe(ctx, pool, l)
	case errors.Is(err, train.ErrLate):
		return Report{}, c.errLate()
	case errors.As(err, new(train.Divergence)):
		return Report{}, errorf(ErrDiverged, "the loss overflowed; look for huge values, or let Learn choose the scaling")
	case err != nil:
		return Report{}, err
	}
	if result.Errors != nil {
		l.errors = l.newErrorModel(result.Errors)
	}
	if err := l.adopt(result.Model, l.columns); err != nil {
		return Report{}, err
	}
	plan := c.plan(l)
	result.Result, err = train.Measure(ctx, pool, l.engine, plan, result.Result)
	if err != nil {
		return Report{}, c.explain(l, plan, err)
	}
	report := l.report(result.Result, describeBlend(result.Recipes), result.Verdict)
	if report.Stop == TimeUp && result.Verdict.Loss == 0 && !train.BeatsConstant(report.Loss, report.ConstantLoss) {
		return Report{}, c.errLate()
	}
	return report, nil
}

// learn solves the problem of a lesson. If its output is open and no target is negative, it first
// gives the lesson the output that held-out rows prefer.
func (c fitCall) learn(ctx context.Context, pool *parallel.Pool, l *lesson) (learn.Result, error) {
	describe := func(ctx context.Context) (learn.Problem, error) { return c.problem(ctx, l) }
	problem, err := inTime(ctx, c, describe)
	isOpen := l.origin.HasOpenOutput && problem.Zeros != nil && !hasNegative(c.Validation.Targets)
	if err == nil && isOpen && learn.SuitsExp(ctx, pool, problem) {
		l.useExp()
		problem, err = inTime(ctx, c, describe)
	}
	if err != nil {
		return learn.Result{}, err
	}
	return learn.Run(ctx, pool, problem)
}

// hasNegative reports whether a matrix, which may be nil, has a value below zero.
func hasNegative(m *Matrix) bool { return m != nil && slices.ContainsFunc(m.data, isNegative) }

func isNegative(v float64) bool { return v < 0 }

// useExp changes the output of a lesson from Linear to Exp, with a scale that leaves zero where it is.
func (l *lesson) useExp() {
	cfg := &l.cfg
	cfg.Output, cfg.Loss = Exp, Poisson
	cfg.TargetScale = &Normalizer{l.profile.UncentreTargets(cfg.TargetScale.steps)}
	l.engine = engine.New(l.spec())
	l.useRows()
}

// problem describes a lesson to package learn.
func (c fitCall) problem(ctx context.Context, l *lesson) (p learn.Problem, err error) {
	cfg := &l.cfg
	p = learn.Problem{Task: l.task(), Limits: c.within(fittingShare).limits(), Epochs: c.Epochs, Restarts: c.Restarts, Effort: c.Effort}
	if scale := p.Spec.TargetScale; scale.NotNegative {
		for k := range cfg.outputs() {
			p.Zeros = append(p.Zeros, scale.Value(k, 0))
		}
	}
	p.Spec.TargetScale = prepare.Scale{}
	if !l.origin.HasOpenLayers {
		p.Hidden = cfg.Layers[1:cfg.depth()]
	} else if len(cfg.PerLayer) == 0 {
		p.Spec.Functions = slices.Concat(p.Spec.Functions[:1], p.Spec.Functions) // two hidden layers
	}
	encoder := l.engine.Frame().Inputs
	if l.learned.inputs {
		scale := cfg.InputScale.steps
		scale.Differences = learn.FindDifferences(ctx, p.Deadline, p.Rows, encoder)
		encoder = prepare.NewEncoder(scale, l.columns, cfg.inputs())
	}
	p.Differences = encoder.Scale.Differences
	for _, f := range encoder.Fields {
		p.Categories = append(p.Categories, f.Levels())
		if !l.learned.inputs {
			p.Knots = append(p.Knots, f.Knots)
		}
	}
	for cycle := range encoder.ActiveCycles() {
		p.Categories = append(p.Categories, cycle.Steps)
	}
	p.Rows, err = cfg.scaledSamples(ctx, encoder, p.Rows)
	if err != nil || p.Validation == nil {
		return p, err
	}
	p.Validation, err = cfg.scaledSamples(ctx, encoder, p.Validation)
	if err != nil && ctx.Err() == nil {
		err = inValidation(err)
	}
	return p, err
}

// scaledSamples returns a copy of s in the form of learn.Problem. Each active cycle of a time becomes a
// further column, of categories, and then each difference one of numbers.
func (c *Config) scaledSamples(ctx context.Context, e *prepare.Encoder, s *engine.Samples) (*engine.Samples, error) {
	const valuesPerCheck = 1 << 14
	table := func(columns int) prepare.Table {
		return prepare.NewTable(make([]float64, s.Inputs.Rows*columns), s.Inputs.Rows, columns)
	}
	scaled, spec := *s, c.spec()
	cycles := slices.Collect(e.ActiveCycles())
	scaled.Inputs, scaled.Targets = table(c.inputs()+len(cycles)+len(e.Differences)), table(c.outputs())
	encoded := prepare.Encoded[float64]{Dense: make([]float64, e.Dense), Slots: make([]int, e.Lookups), Amounts: make([]float64, e.Lookups)}
	scratch := prepare.NewScratch[float64](e, -c.largestValue(), c.largestValue())
	for i, row := range s.Rows {
		if i%(1+valuesPerCheck/c.inputs()) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		inputs, targets := scaled.Inputs.Stored(row), scaled.Targets.Stored(row)
		raw := s.Inputs.Row(row, inputs[:c.inputs()])
		if !scratch.Encode(&encoded, raw) || spec.TargetScale.Apply(targets, s.Targets.Row(row, targets)) != nil ||
			slices.Min(targets) < spec.TargetLo || slices.Max(targets) > spec.TargetHi {
			return nil, c.explainSamples(s)
		}
		for k, cycle := range cycles {
			step := raw[cycle.Column]
			if !math.IsNaN(step) {
				step = float64(cycle.Step(step))
			}
			inputs[len(raw)+k] = step
		}
		for k := range e.Differences {
			inputs[len(raw)+len(cycles)+k] = e.Differences[k].Position(raw)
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

// adopt gives m the layers, knots, differences and weights of a network that was merged for some columns.
func (m *model) adopt(merged learn.Model, columns []prepare.Column) error {
	cfg := &m.cfg
	if m.origin.HasOpenLayers {
		cfg.Layers = slices.Concat(cfg.Layers[:1], merged.Units)
		cfg.Float32 = cfg.Float32 || m.learned.inputs // a caller's scale may leave digits to cancel
	}
	if !m.ownRate {
		cfg.LearningRate = cfg.learnedRate()
	}
	cfg.InputScale.steps.Differences = merged.Differences
	effects := merged.Effects[:cfg.inputs()]
	if m.learned.inputs && slices.ContainsFunc(effects, func(e learn.Effect) bool { return e.Knots != nil }) {
		for _, effect := range effects {
			cfg.InputScale.steps.Knots = append(cfg.InputScale.steps.Knots, effect.Knots)
		}
	}
	if err := cfg.checkEncoding(); err != nil {
		return err
	}
	weights := merged.Weights(prepare.NewEncoder(cfg.InputScale.steps, columns, cfg.inputs()))
	if !(kernel.LargestMagnitude(weights) <= cfg.largestValue()) {
		return errorf(ErrDiverged, "the weights overflowed; let Learn choose the scaling")
	}
	m.engine = engine.New(m.spec())
	m.engine.SetWeights(weights)
	return nil
}

func describeBlend(shares []learn.Share) string {
	var parts []string
	for _, s := range shares {
		parts = append(parts, fmt.Sprintf("%d %s (weight %.2f)", s.Members, s.Name, s.Weight))
	}
	return "Learn, with the members " + strings.Join(parts, ", ")
}
