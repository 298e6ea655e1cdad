package backprop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/learn"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/recipe"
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

	// Validation holds rows that are scored after every epoch but never trained on.
	Validation Dataset

	// Patience ends the fit once the loss on Validation has not fallen for so many
	// epochs. However it ends, the weights with the lowest such loss are kept. Zero
	// is off.
	Patience int

	// Restarts is the number of further fits, each from new random weights. The best
	// is kept: by its loss on Validation if there is one, else by the objective. A
	// start that reaches TargetLoss is the last, and is the one kept.
	Restarts int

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
// A named optimiser starts from the present weights. Without one, Fit adds to what the
// network knows: rows like the earlier ones, or a few of any kind, refine it, so that data
// can come in chunks; plenty of different rows retrain it. It also sets aside the rows that
// have a wild target, and counts copies of a row as that row's weight.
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
	fitted, report, err := m.fit(ctx, data, opts)
	return report, err
}

// A fitJob is a checked call of Fit.
type fitJob struct {
	FitOptions
	data              Dataset
	deadline          time.Time       // zero: none
	open              *Config         // as Learn was given it, with an Output; nil for a Fit
	from              *model          // the network as it was
	start             *model          // the copy to train, with the scaling and names that the data gives it
	train, validation *engine.Samples // validation may be nil
	recipe            *recipe.Recipe  // nil with a named optimiser, or until it is chosen
	setAside          []int
}

const defaultEpochs = 200

// fit returns a fitted copy of m.
func (m *model) fit(ctx context.Context, data Dataset, opts FitOptions) (*model, Report, error) {
	job := &fitJob{FitOptions: opts, data: data, deadline: opts.deadline(), from: m}
	report, err := job.run(ctx)
	if err != nil {
		return nil, Report{}, err
	}
	return job.start, report, nil
}

// run leaves the fitted model in job.start.
func (job *fitJob) run(ctx context.Context) (Report, error) {
	pool := parallel.New(max(job.Workers, 0))
	defer pool.Stop()
	if job.blends() {
		if report, err := job.learn(ctx, pool); err != learn.ErrTooFewRows {
			return report, err
		}
	}
	if err := job.setUp(ctx, pool); err != nil {
		return Report{}, err
	}
	plan := job.plan()
	result, err := train.Fit(ctx, pool, job.start.engine, plan)
	if err != nil {
		return Report{}, job.explain(plan, err)
	}
	report := job.report(result, plan.Settings)
	job.conclude(report)
	return report, nil
}

// setUp checks the job, and makes the model to start from and any recipe.
func (job *fitJob) setUp(ctx context.Context, pool *parallel.Pool) error {
	if err := cmp.Or(ctx.Err(), job.check(&job.from.cfg)); err != nil {
		return err
	}
	return job.inTime(ctx, func(ctx context.Context) error {
		if err := job.startFrom(ctx, false); err != nil || job.Optimizer != nil {
			return err
		}
		return job.followRecipe(ctx, pool)
	})
}

// inTime runs a step that has no result to keep if the deadline comes first.
func (job *fitJob) inTime(ctx context.Context, step func(context.Context) error) error {
	timed, cancel := train.WithDeadline(ctx, job.deadline)
	defer cancel()
	err := step(timed)
	if errors.Is(err, context.DeadlineExceeded) {
		return cmp.Or(ctx.Err(), job.errLate())
	}
	return err
}

// startFrom makes the model to train: a copy of the network, or one that starts anew.
func (job *fitJob) startFrom(ctx context.Context, anew bool) error {
	start, rows, err := job.from.startFit(ctx, job.data, anew)
	if err != nil {
		return err
	}
	if job.start, job.train = start, rows; job.hasValidation() {
		if job.validation, err = start.cfg.samples(job.Validation); err != nil {
			return inValidation(err)
		}
	}
	return ctx.Err()
}

// plan describes a job that is set up to package train.
func (job *fitJob) plan() train.Plan {
	plan := train.Plan{Train: job.train, Validation: job.validation, Patience: job.Patience, Restarts: job.Restarts,
		TargetLoss: job.TargetLoss, Deadline: job.deadline, Seed: job.start.cfg.Seed}
	if r := job.recipe; r != nil {
		plan.Settings, plan.Epochs, plan.Lesson, plan.Paced = r.Settings, r.Epochs, r.Lesson, true
		plan.Finish = func() { r.Calibrate(job.start.engine, job.start.cfg.spec()) }
		if plan.Restarts = cmp.Or(job.Restarts, r.Restarts); r.Lesson != nil {
			plan.Restarts = 0 // random weights know nothing of the earlier rows
		}
	} else {
		plan.Settings, plan.Epochs = job.Optimizer.settings(&job.start.cfg), cmp.Or(job.Epochs, defaultEpochs)
	}
	plan.Progress = job.progress()
	return plan
}

func (o FitOptions) progress() func(train.Epoch) bool {
	if o.Progress == nil {
		return nil
	}
	return func(e train.Epoch) bool { return o.Progress(Epoch(e)) }
}

// explain turns an error from running a plan into one that says what to do.
func (job *fitJob) explain(plan train.Plan, err error) error {
	if err == train.ErrLate {
		return job.errLate()
	}
	switch err := err.(type) {
	case engine.RowError:
		if err.Samples == job.validation {
			return inValidation(job.start.cfg.explainSamples(err.Samples))
		}
		return job.start.cfg.explainSamples(err.Samples)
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

// deadline returns when a call that begins now must end, or zero.
func (o FitOptions) deadline() time.Time {
	if o.TimeBudget <= 0 {
		return time.Time{}
	}
	return time.Now().Add(o.TimeBudget)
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
	return cmp.Or(
		checkNonNegative("FitOptions.Epochs", o.Epochs), checkNonNegative("FitOptions.TargetLoss", o.TargetLoss),
		checkNonNegative("FitOptions.Patience", o.Patience), checkNonNegative("FitOptions.Restarts", o.Restarts),
		checkNonNegative("FitOptions.TimeBudget", o.TimeBudget), checkNonNegative("FitOptions.Workers", o.Workers))
}

func inValidation(err error) error { return fmt.Errorf("%w (in FitOptions.Validation)", err) }
