package backprop

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/backprop/backprop/internal/engine"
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

	// TimeBudget ends the fit after about this long and keeps the result. Zero is off.
	TimeBudget time.Duration

	// Progress is called after each epoch, on the goroutine that called Fit. If it
	// returns false, the fit ends and its result is kept. It may query the network,
	// which answers as it did before the fit.
	Progress func(Epoch) bool

	// Workers is the most goroutines to use, where they pay. It does not affect the
	// result. Zero means GOMAXPROCS, which is also the limit.
	Workers int
}

// Fit trains the network on a data set, starting from its present weights. The first
// Fit of an untouched network also learns its scaling; see Config.InputScale.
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
	start             *model
	cfg               Config          // with the scaling and names that the data gives it
	train, validation *engine.Samples // validation may be nil
	deadline          time.Time
}

const defaultEpochs = 200

// fit returns a fitted copy of m.
func (m *model) fit(ctx context.Context, data Dataset, opts FitOptions) (*model, Report, error) {
	if err := ctx.Err(); err != nil {
		return nil, Report{}, err
	}
	job, err := m.newJob(data, opts)
	if err != nil {
		return nil, Report{}, err
	}
	pool := parallel.New(opts.Workers)
	defer pool.Stop()
	reason := ""
	if job.Optimizer == nil {
		if reason, err = job.chooseRecipe(ctx, pool); err != nil {
			return nil, Report{}, err
		}
		reason = ": " + reason
	}
	fitted, plan := job.start, job.plan()
	result, err := train.Fit(ctx, pool, fitted.engine, plan)
	if err != nil {
		return nil, Report{}, job.explain(plan, err)
	}
	return fitted, newReport(result, formatSettings(plan.Settings)+reason), nil
}

func (m *model) newJob(data Dataset, opts FitOptions) (*fitJob, error) {
	job := &fitJob{FitOptions: opts, data: data, cfg: m.config()}
	if opts.TimeBudget > 0 {
		job.deadline = time.Now().Add(opts.TimeBudget)
	}
	cfg := &job.cfg
	if err := opts.check(cfg); err != nil {
		return nil, err
	}
	var err error
	if job.start, job.train, err = m.startFit(context.Background(), data, false); err != nil {
		return nil, err
	}
	job.cfg = job.start.cfg
	if opts.hasValidation() {
		if job.validation, err = cfg.samples(opts.Validation); err != nil {
			return nil, inValidation(err)
		}
	}
	return job, nil
}

// plan describes a job that names its optimiser to package train.
func (job *fitJob) plan() train.Plan {
	plan := train.Plan{Settings: job.Optimizer.settings(&job.cfg), Train: job.train, Validation: job.validation,
		Epochs: cmp.Or(job.Epochs, defaultEpochs), Patience: job.Patience, Restarts: job.Restarts,
		TargetLoss: job.TargetLoss, Deadline: job.deadline, Seed: job.cfg.Seed}
	if job.Progress != nil {
		plan.Progress = func(e train.Epoch) bool { return job.Progress(Epoch(e)) }
	}
	return plan
}

// explain turns an error from running a plan into one that says what to do.
func (job *fitJob) explain(plan train.Plan, err error) error {
	switch err := err.(type) {
	case engine.RowError:
		if err.Samples == job.validation {
			return inValidation(job.cfg.explainSamples(err.Samples))
		}
		return job.cfg.explainSamples(err.Samples)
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
