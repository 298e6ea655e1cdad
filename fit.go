package backprop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/learn"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/train"
)

// FitOptions steers [Network.Fit]. The zero value suits most data.
type FitOptions struct {
	// Optimizer is [SGD], [Adam] or [LBFGS]. Nil picks a recipe that suits the size of
	// the data and the network, with its own penalty and stopping rule.
	Optimizer Optimizer

	// Epochs is the most passes over the data, or iterations of L-BFGS. Zero means
	// 200, or the recipe's choice.
	Epochs int

	// TargetLoss ends the fit once the mean training loss is this low. Zero is off.
	TargetLoss float64

	// Validation holds rows that are scored after every epoch but never trained on. With no
	// Optimizer, the fit chooses and calibrates by them, and not by rows that it holds out.
	Validation Dataset

	// Patience ends the fit once the loss on Validation has not fallen for so many
	// epochs. However it ends, the weights with the lowest such loss are kept. Zero
	// is off.
	Patience int

	// Restarts is the number of further fits, each from new random weights. The best
	// is kept: by its loss on Validation if there is one, else by the objective. A
	// start that reaches TargetLoss is the last, and is the one kept. It does not
	// apply to a second default fit that goes on from the present weights.
	Restarts int

	// Effort is about how many times the usual work [Learn] is to spend, from above 0 to 100. More
	// buys accuracy, with a larger network whose queries take longer. Unlike under a TimeBudget,
	// the result repeats. Zero means 1. It also applies where Fit learns anew as Learn does.
	Effort float64

	// TimeBudget ends the whole call after about this long and keeps the result. If it is
	// too short to learn anything, the call fails with [ErrValue]. Zero is off.
	TimeBudget time.Duration

	// Progress is called after each epoch, on the goroutine that called Fit. If it
	// returns false, the fit ends and its result is kept. It may query the network,
	// which answers as it did before the fit.
	Progress func(Epoch) bool

	// Workers is the most goroutines to use, where they pay. It does not affect the
	// result. Zero means one for each CPU. GOMAXPROCS is the limit.
	Workers int
}

// Fit trains the network on a data set. The first Fit also learns its scaling; see
// Config.InputScale.
//
// A named optimiser starts from the present weights, and learns the given rows alone. Without
// one, Fit adds to what the network knows: it learns them beside rows that stand in for the
// earlier ones. So data can come in chunks, or the same table every week. Plenty of rows that
// contradict the network retrain it. A network from [Learn] is fitted as Learn does it, and so
// may get other hidden layers. Fit then also sets aside the rows whose target cannot be real,
// and counts copies of a row as that row's weight. It returns [ErrValue] if it can use none of the
// inputs; see Report.Unused.
//
// Fit works on a private copy, so queries flow while it runs and see the new weights
// once it succeeds. Meanwhile [Network.Train], [Network.SetWeights] and another Fit
// return [ErrBusy]. If it fails nothing changes, whether from bad data, from
// [ErrDiverged], or because ctx ended. To stop early and keep the result, use
// TimeBudget or Progress.
//
// A fit has diverged if a number overflows, or if it does no better than ignoring the
// inputs while its largest weight has grown twentyfold or its loss a hundredfold.
func (n *Network) Fit(ctx context.Context, data Dataset, opts FitOptions) (Report, error) {
	m, err := n.beginFit()
	if err != nil {
		return Report{}, err
	}
	var fitted *model
	defer func() { n.endFit(fitted) }() // also if a callback panics
	fitted, report, err := opts.begin().fit(ctx, m, data)
	return report, err
}

// A fitCall is the options of a call that is under way.
type fitCall struct {
	FitOptions
	deadline time.Time // zero: none
}

// A fitter returns a fitted copy of a model.
type fitter func(c fitCall, ctx context.Context, from *model, data Dataset) (*model, Report, error)

func (o FitOptions) begin() fitCall {
	if o.TimeBudget <= 0 {
		return fitCall{FitOptions: o}
	}
	return fitCall{o, time.Now().Add(o.TimeBudget)}
}

// within returns a copy of c that has a share of the time that is left.
func (c fitCall) within(share float64) fitCall {
	c.deadline = train.ShareOf(c.deadline, share)
	return c
}

// fit is the fitter behind Fit and Learn.
func (c fitCall) fit(ctx context.Context, from *model, data Dataset) (*model, Report, error) {
	if err := cmp.Or(ctx.Err(), c.check(&from.cfg)); err != nil {
		return nil, Report{}, err
	}
	pool := parallel.New(c.Workers)
	defer pool.Stop()
	l, err := inTime(ctx, c, func(ctx context.Context) (*lesson, error) {
		if c.Optimizer != nil {
			return c.newLesson(ctx, from, data, outset{keepsWeights: from.touched})
		}
		return c.defaultLesson(ctx, pool, from, data)
	})
	if wild, ok := err.(allWild); ok {
		return from.clone(), Report{Recipe: "none, as no row is left", Stop: EpochsDone, SetAside: wild}, nil
	}
	if err == nil && c.Optimizer == nil {
		err = l.checkUsable()
	}
	if err == nil && c.Optimizer == nil && l.keepsWeights && from.errors != nil {
		err = l.renewErrors(ctx, pool, from)
	}
	var report Report
	switch {
	case err != nil:
	case c.Optimizer != nil:
		report, err = c.fitByOptimizer(ctx, pool, l)
	case l.origin.Learns && !l.keepsWeights:
		report, err = c.fitByLearn(ctx, pool, l)
	default:
		report, err = c.fitByRecipe(ctx, pool, l)
	}
	if err != nil {
		return nil, Report{}, err
	}
	l.origin.IsNoBetter = report.NoBetterThanConstant
	return l.result(), report, nil
}

// inTime runs a step that has no result to keep if the deadline comes first.
func inTime[T any](ctx context.Context, c fitCall, step func(context.Context) (T, error)) (T, error) {
	timed, cancel := train.WithDeadline(ctx, c.deadline)
	defer cancel()
	result, err := step(timed)
	if errors.Is(err, context.DeadlineExceeded) {
		err = cmp.Or(ctx.Err(), c.errLate())
	}
	return result, err
}

const defaultEpochs = 200

func (c fitCall) fitByOptimizer(ctx context.Context, pool *parallel.Pool, l *lesson) (Report, error) {
	plan := c.plan(l)
	plan.Settings, plan.Epochs = c.Optimizer.settings(&l.cfg), cmp.Or(c.Epochs, defaultEpochs)
	result, err := train.Fit(ctx, pool, l.engine, plan)
	if err != nil {
		return Report{}, c.explain(l, plan, err)
	}
	return l.report(result, formatSettings(plan.Settings), holdout.Verdict{}), nil
}

// plan describes a lesson to package train, but for the optimiser.
func (c fitCall) plan(l *lesson) train.Plan {
	plan := train.Plan{Limits: c.limits(), Train: l.own, Validation: l.validation, Restarts: c.Restarts, Seed: l.cfg.Seed}
	if l.all != l.own {
		plan.Learned = l.all
	}
	return plan
}

func (c fitCall) limits() train.Limits {
	limits := train.Limits{Patience: c.Patience, TargetLoss: c.TargetLoss, Deadline: c.deadline}
	if c.Progress != nil {
		limits.Progress = func(e train.Epoch) bool { return c.Progress(Epoch(e)) }
	}
	return limits
}

// explain turns an error from running a plan into one that says what to do.
func (c fitCall) explain(l *lesson, plan train.Plan, err error) error {
	if err == train.ErrLate {
		return c.errLate()
	}
	switch err := err.(type) {
	case engine.RowError:
		if err.Samples == l.validation {
			return inValidation(l.cfg.explainSamples(err.Samples))
		}
		return l.cfg.explainSamples(l.own)
	case train.ScheduleError:
		return checkNonNegative("the Schedule's factor", err)
	case train.Divergence:
		if err.Validation {
			return inValidation(errorf(ErrDiverged, "the loss overflowed; lower the rate, or look for huge values"))
		}
		return errorf(ErrDiverged, "%s blew up by epoch %d; lower the rate, or let Fit learn the scaling", formatSettings(plan.Settings), err.Epoch)
	}
	return err
}

func (o FitOptions) errLate() error {
	return errorf(ErrValue, "FitOptions.TimeBudget of %v ran out before anything was learned; allow more time, or use fewer rows", o.TimeBudget)
}

func (o FitOptions) hasValidation() bool {
	return o.Validation.Inputs != nil || o.Validation.Targets != nil
}

func (o FitOptions) check(cfg *Config) error {
	if o.Patience > 0 && !o.hasValidation() {
		return errorf(ErrValue, "FitOptions.Patience needs Validation rows to watch; see Dataset.Split")
	}
	if v := reflect.ValueOf(o.Optimizer); v.Kind() == reflect.Pointer && v.IsNil() {
		return errorf(ErrValue, "FitOptions.Optimizer is a nil %T; give a value, or plain nil", o.Optimizer)
	}
	if o.Optimizer != nil {
		if err := checkSettings(o.Optimizer.settings(cfg), cfg); err != nil {
			return err
		}
	}
	if !(o.Effort >= 0 && o.Effort <= learn.MostEffort) {
		return errorf(ErrValue, "FitOptions.Effort is %v; it must be from 0 to %d", o.Effort, learn.MostEffort)
	}
	return cmp.Or(
		checkNonNegative("FitOptions.Epochs", o.Epochs), checkNonNegative("FitOptions.TargetLoss", o.TargetLoss),
		checkNonNegative("FitOptions.Patience", o.Patience), checkNonNegative("FitOptions.Restarts", o.Restarts),
		checkNonNegative("FitOptions.TimeBudget", o.TimeBudget), checkNonNegative("FitOptions.Workers", o.Workers))
}

func inValidation(err error) error { return fmt.Errorf("%w (in FitOptions.Validation)", err) }
