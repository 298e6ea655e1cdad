package train

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
)

// A trainer carries out one plan.
type trainer[T kernel.Float] struct {
	Plan
	net             *engine.Engine[T]
	params          []T
	ctx             context.Context
	pool            *parallel.Pool
	random          *rand.Rand
	scorer, learner *engine.Objective[T] // without and with the gradient
}

// An epochFunc runs an epoch and returns its loss, which is not finite if it diverged. If
// it gives a reason to stop, the epoch does not count.
type epochFunc func() (loss float64, stop Stop, err error)

func newTrainer[T kernel.Float](ctx context.Context, pool *parallel.Pool, net *engine.Engine[T], plan Plan) *trainer[T] {
	plan.Train, plan.Validation = net.Cached(plan.Train), net.Cached(plan.Validation)
	// A weight joins the seed, so that a second fit shuffles anew.
	seed := plan.Seed + math.Float64bits(net.LastWeight())
	return &trainer[T]{Plan: plan, net: net, params: net.Params(), ctx: ctx, pool: pool, random: random.Training.New(seed),
		scorer: net.NewObjective(ctx, pool, false, 0), learner: net.NewObjective(ctx, pool, true, 0)}
}

// bestStart runs the plan from the present weights and from Restarts random ones, and keeps
// the best. It fails with a Divergence only if every start does.
func (t *trainer[T]) bestStart() (Result, error) {
	if t.Restarts == 0 {
		return t.runStart()
	}
	var best Result
	var bestParams []T
	var failure error
	var cutShort Stop
	bestScore := math.Inf(1)
	for start := 0; start <= t.Restarts && cutShort == 0; start++ {
		if start > 0 {
			t.net.Randomize(t.random.Uint64())
		}
		result, err := t.runStart()
		switch {
		case errors.As(err, new(Divergence)):
			failure = err
		case err != nil:
			return Result{}, err
		default:
			if score := t.rank(result); bestParams == nil || score < bestScore || result.Stop == TargetReached {
				best, bestScore, bestParams = result, score, kernel.Clone(bestParams, t.params)
			}
		}
		if result.Stop == TargetReached && err == nil || result.Stop == Stopped {
			cutShort = result.Stop
		} else if result.Stop == TimeUp || start < t.Restarts && IsPast(t.Deadline) {
			cutShort = TimeUp
		}
	}
	if bestParams == nil {
		return Result{}, failure
	}
	best.Stop = cmp.Or(cutShort, best.Stop)
	kernel.Copy(t.params, bestParams)
	return best, nil
}

// rank returns the score by which the start just run competes with the others.
func (t *trainer[T]) rank(result Result) float64 {
	switch {
	case t.Validation != nil:
		return result.ValidationLoss
	case t.L2 > 0:
		return result.Loss + t.decay()/2*new(kernel.Vectors[T]).Dot(t.params, t.params)
	}
	return result.Loss
}

// decay returns the penalty on the objective divided by the total row weight, which is
// what the optimisers lower.
func (t *trainer[T]) decay() float64 { return t.L2 / t.Train.Weight }

// runStart runs the epochs, then scores the result and makes sure that it is sound. If it
// is not, the result still tells why the run ended.
func (t *trainer[T]) runStart() (Result, error) {
	start := kernel.Clone(nil, t.params)
	result, err := t.runEpochs()
	if err != nil {
		return Result{}, err
	}
	if result.Loss, err = t.scorer.MeanLoss(t.Train, nil); err != nil {
		return Result{}, err
	}
	if diverged, err := t.hasDiverged(start, result.Loss); err != nil || diverged {
		return result, cmp.Or[error](err, Divergence{Epoch: result.Epochs})
	}
	result.ValidationLoss, err = t.validate()
	return result, err
}

func (t *trainer[T]) runEpochs() (result Result, err error) {
	var runEpoch epochFunc
	if t.Method == optimize.MethodLBFGS {
		runEpoch, err = t.startLBFGS()
	} else {
		runEpoch = t.startDescent().runEpoch
	}
	var best Epoch // by validation loss
	var bestParams []T
	for err == nil && result.Stop == 0 {
		epoch := Epoch{Number: result.Epochs + 1, Of: t.Epochs}
		if epoch.Loss, result.Stop, err = runEpoch(); err != nil || result.Stop != 0 {
			break
		}
		if !kernel.IsFinite(epoch.Loss) {
			return Result{}, Divergence{Epoch: epoch.Number}
		}
		if epoch.ValidationLoss, err = t.validate(); err != nil {
			break
		}
		if t.Patience > 0 && (bestParams == nil || epoch.ValidationLoss < best.ValidationLoss) {
			best, bestParams = epoch, kernel.Clone(bestParams, t.params)
		}
		result.record(epoch)
		result.Stop, err = t.afterEpoch(epoch, best)
	}
	kernel.Copy(t.params, bestParams)
	t.net.FillUnusedSlots(t.Train)
	return result, err
}

func (t *trainer[T]) startLBFGS() (epochFunc, error) {
	// A longer history saves iterations, and each entry costs about as much as five rows.
	memory := max(len(t.Train.Rows)/32, 10)
	o, err := optimize.NewLBFGS(t.params, func(gradient []T) (float64, error) { return t.learner.MeanLoss(t.Train, gradient) }, t.decay(), memory)
	return func() (float64, Stop, error) {
		loss, converged, err := o.Step()
		if converged {
			return loss, Converged, err
		}
		return loss, 0, err
	}, err
}

// afterEpoch returns the reason to stop, if there is one.
func (t *trainer[T]) afterEpoch(epoch, best Epoch) (Stop, error) {
	goOn := t.Progress == nil || t.Progress(epoch)
	late, err := t.interruption()
	if err != nil {
		return 0, err
	}
	if t.TargetLoss > 0 && epoch.Loss <= t.TargetLoss {
		// The loss that SGD or Adam met on the way is only an estimate.
		if loss, err := t.scorer.MeanLoss(t.Train, nil); err != nil || loss <= t.TargetLoss {
			return TargetReached, err
		}
	}
	switch {
	case !goOn:
		return Stopped, nil
	case t.Patience > 0 && epoch.Number-best.Number >= t.Patience:
		return NoImprovement, nil
	case epoch.Number == t.Epochs:
		return EpochsDone, nil
	}
	return late, nil
}

// interruption returns TimeUp, the context's error, or neither.
func (t *trainer[T]) interruption() (Stop, error) {
	if IsPast(t.Deadline) {
		return TimeUp, t.ctx.Err()
	}
	return 0, t.ctx.Err()
}

// validate returns the loss on the validation rows, or zero if there are none.
func (t *trainer[T]) validate() (float64, error) {
	if t.Validation == nil {
		return 0, nil
	}
	loss, err := t.scorer.MeanLoss(t.Validation, nil)
	if err == nil && !kernel.IsFinite(loss) {
		return 0, Divergence{Validation: true}
	}
	return loss, err
}
