package backprop

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/render"
)

// CrossValidate estimates how a network will score on new rows. It deals the rows into
// so many folds, stratified as by [Dataset.Split] and seeded by cfg.Seed. For each fold
// it makes a network from cfg, fits it to the other folds and scores it on this one. The
// result pools all rows. Any scaling that cfg leaves open is learned inside each fold.
func (d Dataset) CrossValidate(ctx context.Context, cfg Config, opts FitOptions, folds int) (Metrics, error) {
	start, err := New(cfg)
	if err != nil {
		return Metrics{}, err
	}
	if err := d.check(); err != nil {
		return Metrics{}, err
	}
	if rows := len(d.rowsInUse()); folds < 2 || folds > rows {
		return Metrics{}, errorf(ErrValue, "cannot make %d folds of %d rows; there must be at least 2, and a row for each", folds, rows)
	}
	var score scorecard
	for i, fold := range d.folds(folds, cfg.Seed) {
		train, test := d.holdOut(fold)
		fitted, _, err := start.model.fit(ctx, train, opts)
		if err == nil {
			err = score.add(ctx, opts.Workers, fitted, test)
		}
		if err != nil {
			return Metrics{}, fmt.Errorf("%w (in fold %d)", err, i)
		}
	}
	return score.metrics()
}

// holdOut returns d without and with only the given rows. It hides rows by giving them
// no weight, so nothing is copied and errors name the caller's rows.
func (d Dataset) holdOut(rows []int) (rest, held Dataset) {
	rest, held = d, d
	rest.RowWeights, held.RowWeights = make([]float64, d.Inputs.rows), make([]float64, d.Inputs.rows)
	for row := range rest.RowWeights {
		rest.RowWeights[row] = d.weight(row)
	}
	for _, row := range rows {
		rest.RowWeights[row], held.RowWeights[row] = 0, d.weight(row)
	}
	return rest, held
}

// SearchOptions steers [SearchHidden].
type SearchOptions struct {
	// Sizes lists the numbers of hidden units to try. Nil means √(inputs + outputs),
	// rounded, plus each of 1 to 10.
	Sizes []int

	// Fit applies to every fit. Its TargetLoss is the error goal, and its Workers is the
	// most sizes that run at once. A nil Optimizer is chosen once, for the largest size.
	// With Validation rows, sizes are scored on those; without, by five-fold
	// cross-validation. Progress must be nil, and a Schedule safe to call from several
	// goroutines.
	Fit FitOptions
}

// A Search is the result of [SearchHidden]. It prints as a table.
type Search struct {
	Trials  []Trial  // by size, ascending
	Units   int      // the size chosen
	Network *Network // of that size, fitted to all the rows
	Recipe  string   // the optimiser that every size used
}

// A Trial tells how one hidden size did.
type Trial struct {
	Units       int
	Loss        float64       // on the training rows
	Epochs      int           // that the fit to those rows ran
	ReachedGoal bool          // whether it ended at FitOptions.TargetLoss
	Time        time.Duration // that it took

	// Validation scores the size on rows that it did not learn from. If too few rows can
	// be held out, as for XOR, it scores the training rows.
	Validation Metrics
}

// SearchHidden fits networks of one hidden layer that differ only in its size. It
// chooses the smallest that is about as good as the best: its validation loss is at most
// 2% plus 0.002 above the lowest. But for the times, the result is repeatable.
//
// cfg.Layers gives the inputs and the outputs, and may hold a hidden size between them,
// which is ignored. A zero cfg.Hidden means the default for the smallest size.
func SearchHidden(ctx context.Context, cfg Config, data Dataset, opts SearchOptions) (Search, error) {
	starts, err := opts.candidates(cfg)
	if err != nil {
		return Search{}, err
	}
	job, err := starts[len(starts)-1].model.newJob(data, opts.Fit)
	if err != nil {
		return Search{}, err
	}
	pool := parallel.New(opts.Fit.Workers)
	defer pool.Stop()
	if job.Optimizer == nil {
		if _, err := job.chooseRecipe(ctx, pool); err != nil {
			return Search{}, err
		}
	}
	job.Workers = 1

	trials, errs := make([]Trial, len(starts)), make([]error, len(starts))
	pool.Run(pool.Size(), len(starts), func(_, i int) {
		if trials[i], errs[i] = job.try(ctx, starts[i], data); errs[i] != nil {
			errs[i] = fmt.Errorf("%w (with %d hidden units)", errs[i], starts[i].model.cfg.Layers[1])
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return Search{}, err
	}
	best := slices.MinFunc(trials, func(a, b Trial) int { return cmp.Compare(a.Validation.Loss, b.Validation.Loss) })
	choice := slices.IndexFunc(trials, func(t Trial) bool { return t.Validation.Loss <= 1.02*best.Validation.Loss+0.002 })
	return Search{trials, trials[choice].Units, starts[choice], formatSettings(job.Optimizer.settings(&job.cfg))}, nil
}

// candidates returns a new network for each size, ascending.
func (o SearchOptions) candidates(cfg Config) ([]*Network, error) {
	if n := len(cfg.Layers); n != 2 && n != 3 {
		return nil, errorf(ErrShape, "Config.Layers has %d entries; a search needs the inputs and the outputs, with at most one layer between", n)
	}
	if o.Fit.Progress != nil {
		return nil, errorf(ErrValue, "SearchOptions.Fit.Progress must be nil, as many fits run at once")
	}
	inputs, outputs := cfg.inputs(), cfg.outputs()
	sizes := slices.Compact(slices.Sorted(slices.Values(o.Sizes)))
	for extra := 1; len(o.Sizes) == 0 && extra <= 10; extra++ {
		sizes = append(sizes, int(math.Round(math.Sqrt(float64(max(inputs+outputs, 0)))))+extra)
	}
	cfg.Hidden = cmp.Or(cfg.Hidden, defaultHidden(sizes))
	networks := make([]*Network, len(sizes))
	for i, size := range sizes {
		var err error
		cfg.Layers = []int{inputs, size, outputs}
		if networks[i], err = New(cfg); err != nil {
			return nil, err
		}
	}
	return networks, nil
}

// try fits net to data with the job's options, and scores its size.
func (job *fitJob) try(ctx context.Context, net *Network, data Dataset) (Trial, error) {
	const folds = 5
	cfg, began := net.Config(), time.Now()
	report, err := net.Fit(ctx, data, job.FitOptions)
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{Units: cfg.Layers[1], Loss: report.Loss, Epochs: report.Epochs, ReachedGoal: report.Stop == TargetReached, Time: time.Since(began)}
	switch {
	case job.hasValidation():
		trial.Validation, err = net.Evaluate(job.Validation)
	case job.cfg.tooFewToHoldOut(job.train):
		trial.Validation, err = net.Evaluate(data)
	default:
		trial.Validation, err = data.CrossValidate(ctx, cfg, job.FitOptions, folds)
	}
	return trial, err
}

// String returns a table of the trials, with the choice marked.
func (s Search) String() string {
	rows := [][]string{{"units", "training loss", "validation loss", "accuracy", "epochs", "goal", "time", ""}}
	for _, t := range s.Trials {
		score, goal, mark := render.Share(t.Validation.Accuracy), "-", ""
		if t.Validation.Classes == nil {
			rows[0][3], score = "RMSE", render.Figure(t.Validation.RMSE)
		}
		if t.ReachedGoal {
			goal = "met"
		}
		if t.Units == s.Units {
			mark = "chosen"
		}
		rows = append(rows, []string{strconv.Itoa(t.Units), fmt.Sprintf("%#.4g", t.Loss), fmt.Sprintf("%#.4g", t.Validation.Loss), score,
			strconv.Itoa(t.Epochs), goal, fmt.Sprintf("%.1f ms", t.Time.Seconds()*1e3), mark})
	}
	return render.Table("r", rows)
}
