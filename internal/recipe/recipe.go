// Package recipe is the policy of the default Fit: it decides how to train one given network.
//
// Adam with a falling rate copes best with noise, and L-BFGS fits clean data most closely.
// The one setting that no rule can guess is the penalty, so [Choose] tries some on held-out
// rows. [Refine] does the like for a network that is to go on from its weights.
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
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/train"
)

// A Task is what is to be learned, and the limits on choosing how.
type Task struct {
	holdout.Task
	Epochs   int       // zero: the recipe's choice
	Deadline time.Time // of the trials; zero: none
}

// A Recipe says how to run the last fit.
type Recipe struct {
	train.Settings
	Epochs, Restarts int
	Reason           string
	Verdict          holdout.Verdict

	held        *holdout.HoldOut
	calibration holdout.Blend // with no weights, it changes nothing
}

// A candidate is an optimiser and a penalty, for rows of weight 1.
type candidate struct {
	method  optimize.Method
	penalty float64
	form    train.Penalty
}

func adam(penalty float64) candidate {
	return candidate{optimize.MethodAdam, penalty, train.SparingOutputs}
}

func lbfgs(penalty float64) candidate {
	return candidate{optimize.MethodLBFGS, penalty, train.SparingOutputs}
}

// candidates run from the smoothest fit to the closest.
var candidates = []candidate{
	adam(1000), adam(300), adam(100), adam(30), adam(10), adam(3), adam(1), adam(0.3), adam(0.1),
	lbfgs(0.03), lbfgs(0.003), lbfgs(0.0001),
}

const (
	usualCandidate = 6  // the best if one must serve all data
	closeCandidate = 10 // a close fit, which a search may jump to
)

// The tuned values of a fit. Work is that of one iteration, in rows × weights.
const (
	// Adam runs so many epochs, but at least so many steps. Beyond manyRows, an epoch holds enough
	// steps that fewer epochs will do.
	usualEpochs, leastSteps, manyRows = 50, 700, 10000

	// Adam moves every weight by about the rate, and the inputs of a unit add up those moves.
	usualRate, mostSummedRate = 0.02, 2

	// A batch is about half the root of the rows.
	leastBatch, mostBatch = 16, 256

	// Dropout is for noisy data, which shows in a high penalty. It needs units and data to spare.
	dropout, dropoutPenalty     = 0.1, 1
	dropoutUnits, dropoutLayers = 64, 3
	dropoutRows, dropoutCells   = 400, 10000

	// L-BFGS stalls in a deep network on any but a few rows, and is too slow for much work.
	iterations, lbfgsWork  = 200, 2e8
	lbfgsLayers, lbfgsRows = 4, 20

	// A narrow network is short of room rather than restraint: on modest data, Adam would not use
	// all that it has.
	narrowUnits, narrowWork = 32, 2e7

	// Rows of which none can be held out get so many more close fits, and the best is kept.
	closeRestarts = 4
)

// closeFit is the recipe for rows of which none can be spared.
func (t *Task) closeFit() Recipe {
	r := t.recipe(candidates[len(candidates)-1], t.Rows)
	r.Restarts, r.Reason = closeRestarts, "a close fit, as no rows can be held out"
	return r
}

// recipe returns the settings of a candidate for some of the task's rows.
func (t *Task) recipe(c candidate, s *engine.Samples) Recipe {
	rows, hidden := float64(len(s.Rows)), float64(max(1, len(t.hidden())))
	var r Recipe
	// Every layer needs weights of some size just to pass a signal on. If each paid the
	// whole penalty, a deep network would do best to answer a constant.
	r.L2 = twoDigits(c.penalty * t.UnitWeight() / hidden)
	r.Penalty = c.form
	if t.suitsLBFGS(c, rows) {
		r.Method, r.Epochs = optimize.MethodLBFGS, cmp.Or(t.Epochs, iterations)
		return r
	}

	r.Method, r.Momentum, r.Schedule = optimize.MethodAdam, train.AdamMomentum, train.Cosine
	r.BatchSize = min(max(int(math.Exp2(math.Round(math.Log2(math.Sqrt(rows)/2)))), leastBatch), mostBatch)
	r.WholeBatches = true
	widest := float64(slices.Max(t.Spec.Layers[:len(t.Spec.Layers)-1]))
	rate := min(usualRate, mostSummedRate/widest) / hidden
	epochs, steps := usualEpochs*min(1, math.Sqrt(manyRows/rows)), float64(leastSteps)
	if c.form == train.OnChange {
		rate, epochs, steps = refiningRate*rate, refiningEpochs, refiningSteps
	} else if t.suitsDropout(c) {
		r.Dropout = dropout
	}
	r.Rate = twoDigits(rate)
	r.Epochs = cmp.Or(t.Epochs, int(math.Ceil(max(epochs, steps/float64(r.StepsPerPass(len(s.Rows)))))))
	return r
}

func (t *Task) suitsLBFGS(c candidate, rows float64) bool {
	hidden, work := t.hidden(), rows*t.weights()
	switch {
	case t.Spec.Loss == engine.SplitError || len(hidden) > lbfgsLayers && rows > lbfgsRows:
		return false
	case c.method == optimize.MethodLBFGS:
		return work <= lbfgsWork
	}
	return (len(hidden) == 0 || slices.Min(hidden) < narrowUnits) && rows <= manyRows && work <= narrowWork
}

func (t *Task) suitsDropout(c candidate) bool {
	hidden, rows := t.hidden(), len(t.Rows.Rows)
	return c.penalty >= dropoutPenalty && rows >= max(dropoutRows, dropoutCells/t.Spec.Layers[0]) &&
		len(hidden) > 0 && len(hidden) <= dropoutLayers && slices.Min(hidden) >= dropoutUnits
}

func (t *Task) hidden() []int { return t.Spec.Layers[1 : len(t.Spec.Layers)-1] }

// weights returns about how many weights a row meets.
func (t *Task) weights() (count float64) {
	for i, units := range t.Spec.Layers[1:] {
		count += float64(t.Spec.Layers[i]+1) * float64(units)
	}
	return count
}

// Start gives a network the random weights from which the recipe sets out, unless it refines.
func (r *Recipe) Start(net engine.Network, seed uint64) {
	if r.Penalty == train.OnChange {
		return
	}
	start := train.Start{InputGain: 1, SlotGain: 1, LaterGain: 1}
	if layers := net.Spec().Layers; r.Method == optimize.MethodLBFGS && len(layers) > 2 {
		// A close fit needs bends all over the inputs' range, and small weights give few.
		start.InputGain = math.Pow(1+float64(layers[1])/float64(1+layers[0]), 0.25)
	}
	start.Apply(net, seed)
}

// Calibrate changes the last layer of a fitted network as the held-out rows call for. Validation rows
// judge the network itself. Others it has learned, so it takes the calibration of its trials.
func (r *Recipe) Calibrate(ctx context.Context, pool *parallel.Pool, net engine.Network) {
	blend := r.calibration
	if blend.Weights == nil {
		return
	}
	if r.held.IsValidation {
		answers, _ := r.held.AskAll(ctx, pool, net) // the fit fails if ctx has ended
		blend = r.held.Calibrate(ctx, answers)
	}
	factor := blend.Weights[0]
	net.Adjust(func(weights []float64) {
		layers := train.Layers(net.Spec(), weights)
		for k, offset := range blend.Offsets {
			unit := layers[len(layers)-1].Unit(k)
			for i := range unit {
				unit[i] *= factor
			}
			unit[0] += offset - factor*r.held.Sums[k]
		}
	})
}

// twoDigits rounds v so that a recipe reads well.
func twoDigits(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 1, 64), 64)
	return rounded
}
