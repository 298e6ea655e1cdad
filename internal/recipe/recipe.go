// Package recipe decides how to fit a network when the caller names no optimiser.
//
// Adam with a falling rate copes best with noise, and L-BFGS fits clean data most closely.
// The one setting that no rule can guess is the penalty, so [Choose] tries some on held-out
// rows. [Revise] does the like for a network that may know something already.
// docs/training.md describes both.
package recipe

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/train"
)

// A Task is a network and the rows that it is to learn.
type Task struct {
	Spec     engine.Spec
	Rows     *engine.Samples // as Clean leaves them
	Codes    bool            // a row's targets together name one class
	Seed     uint64
	Epochs   int       // zero: the recipe's choice
	Deadline time.Time // of the trials; zero: none
}

// A Recipe says how to run the last fit.
type Recipe struct {
	train.Settings
	Epochs, Restarts int
	Reason           string

	// Lesson, if not nil, says to go on from the present weights; see train.Plan. Otherwise
	// the fit starts from those of Start.
	Lesson *engine.Samples

	Verdict    Verdict
	Experience Experience // of the network, once fitted

	calibration calibration
}

// Experience is how much a network has learned from.
type Experience struct {
	Rows    float64 // zero if unknown
	Penalty float64 // that the recipe chose for rows of weight 1; zero if it never ran
}

// A Verdict says whether held-out rows found a network better than the best constant answer.
type Verdict uint8

// The verdicts.
const (
	Untested Verdict = iota
	Better
	NoBetter
)

// Judge reports whether the last fit is better than a constant answer, given whether it is on
// the training rows. A refined network need not be: it also serves rows that are not at hand.
func (r *Recipe) Judge(betterInTraining bool) bool {
	return r.Verdict != NoBetter && (betterInTraining || r.Lesson != nil)
}

// A candidate is an optimiser and a penalty, for rows of weight 1.
type candidate struct {
	method  optimize.Method
	penalty float64
	selects bool // see train.Settings.SelectsInputs
}

// candidates run from the smoothest fit to the closest.
var candidates = []candidate{
	adam(1000), adam(300), adam(100), adam(30), adam(10), adam(3), adam(1), adam(0.3), adam(0.1),
	lbfgs(0.03), lbfgs(0.003), lbfgs(0.0001),
}

func adam(penalty float64) candidate { return candidate{method: optimize.MethodAdam, penalty: penalty} }
func lbfgs(penalty float64) candidate {
	return candidate{method: optimize.MethodLBFGS, penalty: penalty}
}

const (
	usualCandidate = 6  // the best if one must serve all data
	closeCandidate = 10 // a close fit, which a search may jump to
)

// Choose returns the recipe for a network that knows nothing. Its error is that of ctx.
func Choose(ctx context.Context, pool *parallel.Pool, t Task) (Recipe, error) {
	h := t.HoldOut()
	if h == nil {
		return t.closeFit(), nil
	}
	r, _, err := t.search(ctx, pool, h)
	return r, err
}

// closeFit is the recipe for rows of which none can be spared.
func (t *Task) closeFit() Recipe {
	r := t.recipe(candidates[len(candidates)-1], t.Rows)
	r.Restarts, r.Reason = 4, "a close fit, as no rows can be held out"
	return r
}

// recipe returns the settings of a candidate for some rows.
func (t *Task) recipe(c candidate, s *engine.Samples) Recipe {
	const iterations, usualEpochs, leastSteps = 200, 50, 700
	rows, hidden := float64(len(s.Rows)), float64(max(1, len(t.hidden())))
	r := Recipe{Experience: Experience{rows, c.penalty}}
	r.FreeBiases = true
	// Every layer needs weights of some size just to pass a signal on. If each paid the
	// whole penalty, a deep network would do best to answer a constant.
	r.L2 = twoDigits(c.penalty * s.Weight / rows / hidden)
	if t.suitsLBFGS(c, rows) {
		r.Method, r.Epochs = optimize.MethodLBFGS, cmp.Or(t.Epochs, iterations)
		return r
	}
	// Adam moves every weight by about the rate, and units and layers add up those moves.
	widest := float64(slices.Max(t.Spec.Layers[:len(t.Spec.Layers)-1]))
	r.Method, r.Momentum, r.Schedule = optimize.MethodAdam, train.AdamMomentum, train.Cosine
	r.Rate = twoDigits(min(0.02, 2/widest) / hidden)
	if r.SelectsInputs = c.selects; t.suitsDropout(c) {
		r.Dropout = 0.1
	}
	r.BatchSize = 1 << min(max(int(math.Round(math.Log2(math.Sqrt(rows)/2))), 4), 8)
	epochs := max(usualEpochs*min(1, math.Sqrt(manyRows/rows)), leastSteps/math.Ceil(rows/float64(r.BatchSize)))
	r.Epochs = cmp.Or(t.Epochs, int(math.Ceil(epochs)))
	return r
}

// manyRows is where an epoch starts to hold enough steps that fewer epochs will do.
const manyRows = 10000

// suitsLBFGS reports whether L-BFGS should serve a candidate. It serves all for a narrow
// network, which is short of room rather than restraint: on modest data Adam would not use
// all that it has.
func (t *Task) suitsLBFGS(c candidate, rows float64) bool {
	const narrow, mostLayers = 32, 4
	const modestWork, mostWork = 2e7, 2e8 // of one iteration, in rows × weights
	hidden, work := t.hidden(), rows*t.weights()
	switch {
	case t.Spec.Loss == engine.SplitError || len(hidden) > mostLayers && rows > leastClassRows:
		return false
	case c.method == optimize.MethodLBFGS:
		return work <= mostWork
	}
	return (len(hidden) == 0 || slices.Min(hidden) < narrow) && rows <= manyRows && work <= modestWork
}

// suitsDropout reports whether a candidate is for noisy data, and there are units and data to spare.
func (t *Task) suitsDropout(c candidate) bool {
	const wide, mostLayers, leastRows, leastCells = 64, 3, 400, 10000
	hidden, rows := t.hidden(), len(t.Rows.Rows)
	return c.penalty >= 1 && rows >= max(leastRows, leastCells/t.Spec.Layers[0]) &&
		len(hidden) > 0 && len(hidden) <= mostLayers && slices.Min(hidden) >= wide
}

func (t *Task) hidden() []int { return t.Spec.Layers[1 : len(t.Spec.Layers)-1] }

func (t *Task) outputs() int { return t.Rows.Targets.Columns }

// weights returns about how many weights a row meets.
func (t *Task) weights() (count float64) {
	for i, units := range t.Spec.Layers[1:] {
		count += float64(t.Spec.Layers[i]+1) * float64(units)
	}
	return count
}

// twoDigits rounds v so that a recipe reads well.
func twoDigits(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 1, 64), 64)
	return rounded
}
