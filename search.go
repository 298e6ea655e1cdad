package backprop

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/recipe"
	"github.com/backprop/backprop/internal/render"
	"github.com/backprop/backprop/internal/span"
	"github.com/backprop/backprop/internal/train"
)

// CrossValidate estimates how a network will score on new rows. It deals the rows into
// so many folds, stratified as by [Dataset.Split] and seeded by cfg.Seed; copies of a row
// share a fold. For each fold it makes a network from cfg, fits it to the other folds and
// scores it on this one. The result pools all rows. Any scaling that cfg leaves open is
// learned inside each fold. The folds share opts.TimeBudget. A cfg with no Layers scores [Learn].
func (d Dataset) CrossValidate(ctx context.Context, cfg Config, opts FitOptions, folds int) (Metrics, error) {
	job := fitJob{FitOptions: opts, data: d, deadline: opts.deadline()}
	var err error
	if len(cfg.Layers) == 0 {
		err = job.leaveOpen(cfg)
	} else {
		err = job.startWith(cfg)
	}
	if err != nil {
		return Metrics{}, err
	}
	if err := cmp.Or(d.check(), opts.check(&job.from.cfg)); err != nil {
		return Metrics{}, err
	}
	if rows := len(d.rowsInUse()); folds < 2 || folds > rows {
		return Metrics{}, errorf(ErrValue, "cannot make %d folds of %d rows; there must be at least 2, and a row for each", folds, rows)
	}
	var dealt [][]int
	if err := job.inTime(ctx, func(ctx context.Context) (err error) {
		dealt, err = d.foldsOfOriginals(ctx, folds, cfg.Seed)
		return err
	}); err != nil {
		return Metrics{}, err
	}
	return job.crossValidate(ctx, dealt)
}

// crossValidate runs a job that is not yet set up without each fold in turn.
func (job fitJob) crossValidate(ctx context.Context, folds [][]int) (Metrics, error) {
	var score scorecard
	for i, fold := range folds {
		part := job.within(fittingShare / float64(len(folds)-i))
		var held Dataset
		part.data, held = job.data.holdOut(fold)
		_, err := part.run(ctx)
		if err == nil {
			err = job.score(ctx, &score, part.start, held)
		}
		if err != nil {
			return Metrics{}, fmt.Errorf("%w (in fold %d)", err, i)
		}
	}
	return score.metrics()
}

// fittingShare is how much of its time a fit gets if the result is still to be scored.
const fittingShare = 0.85

// within returns a copy of the job that has a share of the time that is left.
func (job fitJob) within(share float64) *fitJob {
	job.deadline = train.ShareOf(job.deadline, share)
	return &job
}

// score adds the score of m on data. Rather than lose all for being a little late, it may
// overrun the deadline by a tenth of the budget.
func (job fitJob) score(ctx context.Context, score *scorecard, m *model, data Dataset) error {
	if !job.deadline.IsZero() {
		job.deadline = job.deadline.Add(job.TimeBudget / 10)
	}
	return job.inTime(ctx, func(ctx context.Context) error { return score.add(ctx, job.Workers, m, data) })
}

// foldsOfOriginals is folds, but with copies of a row in that row's fold if enough rows differ.
// Many rows are dealt a block at a time, which is faster and lets ctx end it.
func (d Dataset) foldsOfOriginals(ctx context.Context, k int, seed uint64) ([][]int, error) {
	rows := d.rowsInUse()
	originals, err := recipe.Originals(ctx, &engine.Samples{Inputs: d.Inputs.table(), Targets: d.Targets.table(), Rows: rows})
	if err != nil {
		return nil, err
	}
	var copies []int
	for i, original := range originals {
		if original != rows[i] {
			copies = append(copies, rows[i])
		}
	}
	if len(rows)-len(copies) < k || copies == nil {
		originals = rows
	} else {
		d, _ = d.holdOut(copies)
	}

	const rowsPerBlock = 1 << 15
	foldOf, columns := make([]int, d.Inputs.rows), d.Targets.cols
	for block := range span.First(d.Inputs.rows).Pieces(rowsPerBlock) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		part := Dataset{Targets: NewMatrix(block.Len(), columns, d.Targets.data[block.From*columns:block.To*columns]), Classes: d.Classes}
		if len(d.RowWeights) > 0 {
			part.RowWeights = d.RowWeights[block.From:block.To]
		}
		for i, fold := range part.folds(k, seed+uint64(block.From)) {
			for _, row := range fold {
				foldOf[block.From+row] = i
			}
		}
	}
	folds := make([][]int, k)
	for i, row := range rows {
		folds[foldOf[originals[i]]] = append(folds[foldOf[originals[i]]], row)
	}
	return slices.DeleteFunc(folds, func(fold []int) bool { return fold == nil }), nil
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
	// cross-validation. All the fits share its TimeBudget. Progress must be nil, and a
	// Schedule safe to call from several goroutines.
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
	const folds, choosingShare = 5, 0.5
	job := fitJob{FitOptions: opts.Fit, data: data, deadline: opts.Fit.deadline()}
	starts, err := opts.candidates(cfg)
	if err != nil {
		return Search{}, err
	}
	pool := parallel.New(max(job.Workers, 0))
	defer pool.Stop()
	largest := job.within(choosingShare)
	largest.from = starts[len(starts)-1].model
	if err := largest.setUp(ctx, pool); err != nil {
		return Search{}, err
	}
	var dealt [][]int
	if task := largest.task(); !job.hasValidation() && task.HoldOut() != nil {
		if err := job.inTime(ctx, func(ctx context.Context) (err error) {
			dealt, err = data.foldsOfOriginals(ctx, folds, cfg.Seed)
			return err
		}); err != nil {
			return Search{}, err
		}
	}
	job.recipe, job.Workers = largest.recipe, 1

	trials, errs := make([]Trial, len(starts)), make([]error, len(starts))
	var begun atomic.Int32
	var failed atomic.Bool
	pool.Run(pool.Size(), len(starts), func(_, _ int) {
		// Sizes begin in order, so the first that fails is the same at any number of workers.
		if failed.Load() {
			return
		}
		i := int(begun.Add(1)) - 1
		size := job.within(1 / float64(span.CeilDiv(len(starts)-i, pool.Size())))
		if trials[i], errs[i] = size.try(ctx, starts[i], dealt); errs[i] != nil {
			errs[i] = fmt.Errorf("%w (with %d hidden units)", errs[i], starts[i].model.cfg.Layers[1])
			failed.Store(true)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return Search{}, err
	}
	best := slices.MinFunc(trials, func(a, b Trial) int { return cmp.Compare(a.Validation.Loss, b.Validation.Loss) })
	choice := slices.IndexFunc(trials, func(t Trial) bool { return t.Validation.Loss <= 1.02*best.Validation.Loss+0.002 })
	return Search{trials, trials[choice].Units, starts[choice], formatSettings(largest.plan().Settings)}, nil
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

// try fits a new network that nobody else can see, and scores its size: by cross-validation if
// there are folds.
func (job fitJob) try(ctx context.Context, net *Network, folds [][]int) (Trial, error) {
	job.from = net.model
	whole, began := job.within(fittingShare/float64(1+len(folds))), time.Now()
	report, err := whole.run(ctx)
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{Units: job.from.cfg.Layers[1], Loss: report.Loss, Epochs: report.Epochs, ReachedGoal: report.Stop == TargetReached, Time: time.Since(began)}
	if net.endFit(whole.start); folds != nil {
		trial.Validation, err = job.crossValidate(ctx, folds)
		return trial, err
	}
	var score scorecard
	if job.hasValidation() {
		job.data = job.Validation
	}
	if err := job.score(ctx, &score, whole.start, job.data); err != nil {
		return Trial{}, err
	}
	trial.Validation, err = score.metrics()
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
