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

	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/render"
	"github.com/backprop/backprop/internal/span"
)

// CrossValidate estimates how a network will score on new rows. It deals the rows into
// so many folds, stratified as by [Dataset.Split] and seeded by cfg.Seed; the rows of a group
// share a fold, and so do copies of a row. For each fold it makes a network from cfg, fits it to
// the other folds and scores it on this one. The result pools all rows. Any scaling that cfg
// leaves open is learned inside each fold. The folds share opts.TimeBudget. A cfg with no Layers
// scores [Learn].
func (d Dataset) CrossValidate(ctx context.Context, cfg Config, opts FitOptions, folds int) (Metrics, error) {
	call := opts.begin()
	from, err := modelToScore(cfg, d, opts)
	if err != nil {
		return Metrics{}, err
	}
	if err := cmp.Or(d.check(), opts.check(&from.cfg)); err != nil {
		return Metrics{}, err
	}
	if rows := len(d.rowsInUse()); folds < 2 || folds > rows {
		return Metrics{}, errorf(ErrValue, "cannot make %d folds of %d rows; there must be at least 2, and a row for each", folds, rows)
	}
	dealt, err := inTime(ctx, call, func(ctx context.Context) ([][]int, error) { return d.folds(ctx, folds, cfg.Seed) })
	if err != nil {
		return Metrics{}, err
	}
	if len(dealt) < folds {
		return Metrics{}, errorf(ErrValue, "cannot make %d folds of %d groups; there must be a group for each", folds, len(dealt))
	}
	return call.crossValidate(ctx, fitCall.fit, from, d, dealt)
}

func modelToScore(cfg Config, data Dataset, opts FitOptions) (*model, error) {
	if len(cfg.Layers) > 0 {
		return newModel(cfg)
	}
	m, err := newLearner(cfg, data, opts)
	if err == nil && hasNegative(data.Targets) { // a fold that lacks it must still be able to score it
		m.origin.HasOpenOutput = false
	}
	return m, err
}

// crossValidate fits a model without each fold in turn.
func (c fitCall) crossValidate(ctx context.Context, fit fitter, from *model, data Dataset, folds [][]int) (Metrics, error) {
	var score scorecard
	for i, fold := range folds {
		rest, held := data.holdOut(fold)
		fitted, _, err := fit(c.within(fittingShare/float64(len(folds)-i)), ctx, from, rest)
		if err == nil {
			err = c.score(ctx, &score, fitted, held)
		}
		if err != nil {
			return Metrics{}, fmt.Errorf("%w (in fold %d)", err, i)
		}
	}
	return c.metrics(&score)
}

// fittingShare is how much of its time a fit gets if the result is still to be scored.
const fittingShare = 0.85

// score adds the score of m on data. Rather than lose all for being a little late, it may
// overrun the deadline by a tenth of the budget.
func (c fitCall) score(ctx context.Context, score *scorecard, m *model, data Dataset) error {
	if !c.deadline.IsZero() {
		c.deadline = c.deadline.Add(c.TimeBudget / 10)
	}
	_, err := inTime(ctx, c, func(ctx context.Context) (*scorecard, error) {
		pool := parallel.New(c.Workers)
		defer pool.Stop()
		return score, score.add(ctx, pool, m, data)
	})
	return err
}

func (c fitCall) metrics(score *scorecard) (Metrics, error) {
	pool := parallel.New(c.Workers)
	defer pool.Stop()
	return score.metrics(pool)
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
	const choosingShare = 0.5
	call := opts.Fit.begin()
	starts, err := opts.candidates(cfg)
	if err != nil {
		return Search{}, err
	}
	largest := starts[len(starts)-1].model
	if err := cmp.Or(ctx.Err(), call.check(&largest.cfg)); err != nil {
		return Search{}, err
	}
	pool := parallel.New(call.Workers)
	defer pool.Stop()
	plan, err := call.within(choosingShare).planSearch(ctx, pool, largest, data)
	if err != nil {
		return Search{}, err
	}
	call.Workers = 1

	trials, errs := make([]Trial, len(starts)), make([]error, len(starts))
	var begun atomic.Int32
	var failed atomic.Bool
	pool.Run(pool.Size(), len(starts), func(_, _ int) {
		// Sizes begin in order, so the first that fails is the same at any number of workers.
		if failed.Load() {
			return
		}
		i := int(begun.Add(1)) - 1
		size := call.within(1 / float64(span.CeilDiv(len(starts)-i, pool.Size())))
		trials[i], errs[i] = size.try(ctx, plan, starts[i], data)
		if errs[i] != nil {
			errs[i] = fmt.Errorf("%w (with %d hidden units)", errs[i], starts[i].model.cfg.Layers[1])
			failed.Store(true)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return Search{}, err
	}
	best := slices.MinFunc(trials, func(a, b Trial) int { return cmp.Compare(a.Validation.Loss, b.Validation.Loss) })
	choice := slices.IndexFunc(trials, func(t Trial) bool { return t.Validation.Loss <= 1.02*best.Validation.Loss+0.002 })
	return Search{trials, trials[choice].Units, starts[choice], plan.recipe}, nil
}

// A searchPlan is what all the sizes of a search share.
type searchPlan struct {
	fit    fitter
	recipe string
	folds  [][]int // nil if the sizes are not cross-validated
}

// planSearch chooses any recipe for the largest model, and deals the folds.
func (c fitCall) planSearch(ctx context.Context, pool *parallel.Pool, largest *model, data Dataset) (plan searchPlan, err error) {
	const folds = 5
	l, err := c.firstLesson(ctx, largest, data)
	if err != nil {
		return plan, err
	}
	plan.folds, err = inTime(ctx, c, func(ctx context.Context) ([][]int, error) {
		if c.hasValidation() {
			return nil, nil
		}
		task := l.task()
		if canHoldOut, err := task.CanHoldOut(ctx); !canHoldOut {
			return nil, err
		}
		return data.folds(ctx, folds, l.cfg.Seed)
	})
	switch {
	case err != nil:
		return plan, err
	case len(plan.folds) == 1:
		return plan, errorf(ErrValue, "all rows are of one group, so no size can be scored; give more groups, or Validation rows")
	case c.Optimizer != nil:
		plan.fit, plan.recipe = fitCall.fit, formatSettings(c.Optimizer.settings(&l.cfg))
		return plan, nil
	}
	r, err := c.chooseRecipe(ctx, pool, l)
	plan.recipe = formatSettings(r.Settings)
	plan.fit = func(c fitCall, ctx context.Context, from *model, data Dataset) (*model, Report, error) {
		l, err := c.firstLesson(ctx, from, data)
		if err != nil {
			return nil, Report{}, err
		}
		report, err := c.followRecipe(ctx, parallel.New(1), l, r)
		return l.model, report, err
	}
	return plan, err
}

// firstLesson returns the lesson of a first fit, by the deadline.
func (c fitCall) firstLesson(ctx context.Context, from *model, data Dataset) (*lesson, error) {
	return inTime(ctx, c, func(ctx context.Context) (*lesson, error) { return c.newLesson(ctx, from, data, outset{}) })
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
func (c fitCall) try(ctx context.Context, plan searchPlan, net *Network, data Dataset) (Trial, error) {
	from, began := net.model, time.Now()
	fitted, report, err := plan.fit(c.within(fittingShare/float64(1+len(plan.folds))), ctx, from, data)
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{
		Units:       from.cfg.Layers[1],
		Loss:        report.Loss,
		Epochs:      report.Epochs,
		ReachedGoal: report.Stop == TargetReached,
		Time:        time.Since(began),
	}
	net.endFit(fitted)
	if plan.folds != nil {
		trial.Validation, err = c.crossValidate(ctx, plan.fit, from, data, plan.folds)
		return trial, err
	}
	var score scorecard
	if c.hasValidation() {
		data = c.Validation
	}
	if err := c.score(ctx, &score, fitted, data); err != nil {
		return Trial{}, err
	}
	trial.Validation, err = c.metrics(&score)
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
