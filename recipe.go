package backprop

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
	"github.com/backprop/backprop/internal/train"
)

// The recipe is what Fit does without a named optimiser. Adam with a falling rate copes
// best with noise, and L-BFGS fits clean data most closely. The one setting that no rule
// can guess is the penalty, so where it is affordable the recipe tries some on held-out
// rows. docs/training.md describes it.

// A candidate is an optimiser and a penalty, for rows of weight 1.
type candidate struct {
	method optimize.Method
	l2     float64
}

// candidates run from the smoothest fit to the closest.
var candidates = []candidate{
	{optimize.MethodAdam, 100}, {optimize.MethodAdam, 30}, {optimize.MethodAdam, 10}, {optimize.MethodAdam, 3}, {optimize.MethodAdam, 1}, {optimize.MethodAdam, 0.3}, {optimize.MethodAdam, 0.1},
	{optimize.MethodLBFGS, 0.03}, {optimize.MethodLBFGS, 0.003}, {optimize.MethodLBFGS, 0.0001},
}

const (
	usualCandidate = 4 // the best if one must serve all data
	closeCandidate = 8 // a close fit, which a search may jump to
)

// chooseRecipe names an optimiser for a job that has none, and says why.
func (job *fitJob) chooseRecipe(ctx context.Context, pool *parallel.Pool) (reason string, err error) {
	const (
		mostSearchWork = 5e9 // of one fit, in epochs × rows × weights: about a second
		luckRestarts   = 4
	)
	choice, reason := usualCandidate, "the usual penalty, as a search would take too long"
	switch _, epochs := job.recipeFor(candidates[usualCandidate], job.train); {
	case job.cfg.tooFewToHoldOut(job.train):
		choice, reason = len(candidates)-1, "a close fit, as no rows can be held out"
		job.Restarts = cmp.Or(job.Restarts, luckRestarts)
	case float64(epochs)*float64(len(job.train.Rows))*float64(job.cfg.weightCount()) <= mostSearchWork:
		choice, reason, err = newPenaltySearch(job).walk(ctx, pool)
	}
	job.Optimizer, job.Epochs = job.recipeFor(candidates[choice], job.train)
	return reason, err
}

// recipeFor returns the optimiser of a candidate for some rows, and its epochs unless the job
// has its own.
func (job *fitJob) recipeFor(r candidate, s *engine.Samples) (Optimizer, int) {
	cfg, rows := &job.cfg, float64(len(s.Rows))
	l2 := twoDigits(r.l2 * s.Weight / rows)
	if cfg.Loss != SplitError && (r.method == optimize.MethodLBFGS || cfg.needsCloseFit(rows)) {
		return LBFGS{L2: l2}, cmp.Or(job.Epochs, defaultEpochs)
	}
	// Adam moves every weight by about the rate, and units and layers add up those moves.
	widest, hidden := float64(slices.Max(cfg.Layers[:cfg.depth()])), float64(max(1, cfg.depth()-1))
	rate := twoDigits(min(0.02, 2/widest) / hidden)
	batch := 1 << min(max(int(math.Round(math.Log2(math.Sqrt(rows)/2))), 4), 8)
	const usualEpochs, leastSteps = 50, 1000
	epochs := max(usualEpochs*min(1, math.Sqrt(manyRows/rows)), leastSteps/math.Ceil(rows/float64(batch)))
	return Adam{Rate: rate, L2: l2, BatchSize: batch, Schedule: Cosine}, cmp.Or(job.Epochs, int(math.Ceil(epochs)))
}

// manyRows is where an epoch starts to hold enough steps that fewer epochs will do.
const manyRows = 10000

// needsCloseFit reports whether L-BFGS should serve every candidate. A narrow network is short
// of room rather than restraint, and on modest data Adam would not use all it has.
func (c *Config) needsCloseFit(rows float64) bool {
	const mostWork = 2e7 // of one iteration, in rows × weights
	hidden := c.Layers[1:c.depth()]
	return (len(hidden) == 0 || defaultHidden(hidden) == Tanh) && rows <= manyRows && rows*float64(c.weightCount()) <= mostWork
}

// twoDigits rounds v so that a recipe reads well.
func twoDigits(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 1, 64), 64)
	return rounded
}

// tooFewToHoldOut reports whether held-out rows would say nothing about the rest.
func (c *Config) tooFewToHoldOut(s *engine.Samples) bool {
	least := 20
	if !c.Output.givesProbabilities() {
		least = 8 // a number tells more than a class
	}
	return len(s.Rows) < least || isTruthTable(s)
}

// isTruthTable reports whether the rows are every combination of two-valued inputs,
// once each. Then no other input is left to generalise to.
func isTruthTable(s *engine.Samples) bool {
	inputs := &s.Inputs
	if inputs.Stride > 30 || len(s.Rows) != 1<<inputs.Stride {
		return false
	}
	// Two rows that differ from the first in the same columns would leave a pattern out.
	first, seen := inputs.Stored(s.Rows[0]), make([]bool, len(s.Rows))
	for _, row := range s.Rows {
		pattern := 0
		for j, v := range inputs.Stored(row) {
			if v != first[j] {
				pattern |= 1 << j
			}
		}
		if seen[pattern] {
			return false
		}
		seen[pattern] = true
	}
	return true
}

// A penaltySearch scores candidates by short-lived networks on folds of the training rows.
type penaltySearch struct {
	job           *fitJob
	trials, judge Config // for training and for scoring
	deadline      time.Time
	folds         []heldOut
	rows          int // held out, in all
}

type heldOut struct{ train, test *engine.Samples }

func newPenaltySearch(job *fitJob) *penaltySearch {
	const folds, enoughRows = 4, 600
	s := &penaltySearch{job: job, trials: job.cfg}
	s.trials.Float32 = true // precise enough to rank the candidates, and faster

	// Unlike cross-entropy, the squared error is not ruled by a few confident mistakes.
	s.judge = s.trials
	s.judge.Loss = SquaredError

	if !job.deadline.IsZero() {
		s.deadline = job.deadline.Add(-time.Until(job.deadline) / 2)
	}
	for _, fold := range job.data.folds(folds, job.cfg.Seed) {
		var train, test []int
		for _, row := range job.train.Rows {
			if _, held := slices.BinarySearch(fold, row); held {
				test = append(test, row)
			} else {
				train = append(train, row)
			}
		}
		s.folds = append(s.folds, heldOut{job.train.Use(s.trials.spec(), train), job.train.Use(s.judge.spec(), test)})
		if s.rows += len(test); s.rows >= enoughRows {
			break
		}
	}
	return s
}

// walk goes from the usual candidate towards the lowest held-out error.
func (s *penaltySearch) walk(ctx context.Context, pool *parallel.Pool) (choice int, reason string, err error) {
	scores, guess := map[int]float64{}, s.constantError()
	choice = usualCandidate
	for next := []int{usualCandidate, usualCandidate - 1, usualCandidate + 1}; len(next) > 0; {
		errs := make([]float64, len(next)*len(s.folds))
		pool.Run(pool.Size(), len(errs), func(_, i int) {
			errs[i] = s.trial(ctx, candidates[next[i/len(s.folds)]], i%len(s.folds))
		})
		if ctx.Err() != nil || train.IsPast(s.deadline) {
			return choice, "the best penalty found in half the time budget", ctx.Err()
		}
		for i, r := range next {
			if scores[r] = kernel.Sum(errs[i*len(s.folds):][:len(s.folds)]) * s.handicap(r); scores[r] < scores[choice] {
				choice = r
			}
		}
		next = []int{choice - 1, choice + 1}
		// Adam's candidates cannot show how closely clean data could be fitted, and a plateau gives
		// no slope to follow. In either case look further down.
		wantsLess := scores[usualCandidate+1]/s.handicap(usualCandidate+1) < scores[usualCandidate]
		if choice >= usualCandidate && wantsLess || scores[choice] > 0.7*guess {
			next = append(next, closeCandidate)
		}
		next = slices.DeleteFunc(next, func(r int) bool {
			_, tried := scores[r]
			return tried || r < 0 || r == len(candidates)
		})
	}
	return choice, fmt.Sprintf("the best of %d penalties on %d held-out rows", len(scores), s.rows), nil
}

// constantError returns the held-out error of a network that ignores its inputs.
func (s *penaltySearch) constantError() (total float64) {
	for _, fold := range s.folds {
		total += fold.test.Weight
	}
	return total * s.job.train.ConstantLoss(s.judge.spec())
}

// handicap is the factor by which a candidate must beat the usual one. Held-out errors are
// noisy, the more so the fewer the rows, and too close a fit costs more than too smooth.
func (s *penaltySearch) handicap(candidate int) float64 {
	steps := float64(candidate - usualCandidate)
	return 1 + 0.005*math.Abs(steps) + 0.5*max(steps, 0)/math.Sqrt(float64(s.rows))
}

// trial returns the summed error on one fold. It starts from random weights, as the
// network's own may have seen the held-out rows. If it fails it scores +Inf; where the
// data is to blame, the last fit says so.
func (s *penaltySearch) trial(ctx context.Context, r candidate, fold int) float64 {
	rows, solo := s.folds[fold], parallel.New(1)
	e := engine.New(s.trials.spec())
	e.Randomize(random.Mix(s.trials.Seed) + uint64(fold))
	optimizer, epochs := s.job.recipeFor(r, rows.train)
	// The ranking is clear well before the end.
	plan := train.Plan{Settings: optimizer.settings(&s.trials), Train: rows.train, Epochs: span.CeilDiv(epochs, 4), Deadline: s.deadline, Seed: s.trials.Seed}
	if _, err := train.Run(ctx, solo, e, plan); err != nil {
		return math.Inf(1)
	}
	loss, err := e.CloneAs(s.judge.spec()).MeanLoss(ctx, solo, rows.test)
	if err != nil || !isFinite(loss) {
		return math.Inf(1)
	}
	return loss * rows.test.Weight
}
