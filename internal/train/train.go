package train

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
)

// A trainer carries out one plan.
type trainer[T kernel.Float] struct {
	Plan
	net    *engine.Engine[T]
	pool   *parallel.Pool
	random *rand.Rand

	ctx    context.Context
	scorer *engine.Objective[T]

	// These end at the deadline.
	timed       context.Context
	timedScorer *engine.Objective[T]

	finalTrain, finalValidation *engine.Samples // the rows on which a result is scored
	constant                    float64         // the loss of finalTrain's best constant answer
	untrained                   float64         // see Samples.ConstantLoss
}

// An epochFunc is the Train of [Rounds].
type epochFunc func(epoch int) (loss float64, stop Stop, err error)

func newTrainer[T kernel.Float](ctx context.Context, pool *parallel.Pool, net *engine.Engine[T], plan Plan) *trainer[T] {
	plan.Train = net.Cached(plan.Train, engine.MostCached, false)
	plan.Validation = net.Cached(plan.Validation, engine.MostCached, false)
	plan.Learned = cmp.Or(net.Cached(plan.Learned, engine.MostCached, false), plan.Train)
	// A weight joins the seed, so that a second fit shuffles anew.
	seed := plan.Seed + math.Float64bits(net.LastWeight())
	scorer := net.NewObjective(ctx, pool, false, 0)
	return &trainer[T]{
		Plan:            plan,
		net:             net,
		pool:            pool,
		random:          random.Training.New(seed),
		ctx:             ctx,
		scorer:          scorer,
		timed:           ctx,
		timedScorer:     scorer,
		finalTrain:      plan.Train,
		finalValidation: plan.Validation,
	}
}

func (t *trainer[T]) fit() (Result, error) {
	if !t.Deadline.IsZero() {
		if err := t.reserveScoring(); err != nil {
			return Result{}, err
		}
		var cancel context.CancelFunc
		t.timed, cancel = WithDeadline(t.ctx, t.Deadline)
		defer cancel()
		t.timedScorer = t.net.NewObjective(t.timed, t.pool, false, 0)
	}
	t.constant, t.untrained = t.finalTrain.ConstantLoss(t.net.Spec())
	validationConstant := 0.0
	if t.Validation != nil {
		validationConstant, _ = t.finalValidation.ConstantLoss(t.net.Spec())
	}
	result, err := t.bestStart()
	result.ConstantLoss, result.ValidationConstantLoss = t.constant, validationConstant
	return result, err
}

// wasTooShort reports whether the deadline ended a start before it had learned anything. After
// many epochs, that is not for want of time.
func (t *trainer[T]) wasTooShort(result Result, start []T) bool {
	const manyEpochs = 10
	learned := t.Penalty == OnChange || t.constant == 0 || BeatsConstant(result.Loss, t.constant)
	return result.Stop == TimeUp && result.Epochs < manyEpochs && (!learned || slices.Equal(start, t.net.Params()))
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
		case errors.As(err, new(Divergence)) || err == ErrLate:
			failure = cmp.Or(failure, err)
		case err != nil:
			return Result{}, err
		default:
			if score := t.rank(result); bestParams == nil || score < bestScore || result.Stop == TargetReached {
				best, bestScore, bestParams = result, score, kernel.Clone(bestParams, t.net.Params())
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
	kernel.Copy(t.net.Params(), bestParams)
	return best, nil
}

// rank returns the score by which the start just run competes with the others.
func (t *trainer[T]) rank(result Result) float64 {
	switch {
	case t.Validation != nil:
		return result.ValidationLoss
	case t.L2 > 0:
		return result.Loss + t.L2/t.Train.Weight/2*new(kernel.Vectors[T]).Dot(t.net.Params(), t.net.Params())
	}
	return result.Loss
}

// runStart runs the epochs, then scores the result and makes sure that it is sound. If it
// is not, the result still tells why the run ended.
func (t *trainer[T]) runStart() (Result, error) {
	start := kernel.Clone(nil, t.net.Params())
	result, err := t.runEpochs()
	if err != nil {
		return Result{}, err
	}
	if t.Finish != nil && t.Patience == 0 && (result.Stop == EpochsDone || result.Stop == Converged) {
		t.Finish()
	}
	if result.Loss, err = t.scorer.MeanLoss(t.finalTrain, nil); err != nil {
		return Result{}, err
	}
	if diverged, err := t.hasDiverged(start, result.Loss); err != nil || diverged {
		return result, cmp.Or[error](err, Divergence{Epoch: result.Epochs})
	}
	if t.wasTooShort(result, start) {
		return result, ErrLate
	}
	result.ValidationLoss, err = validate(t.scorer, t.finalValidation)
	return result, err
}

func (t *trainer[T]) measure(result Result) (_ Result, err error) {
	if !t.Deadline.IsZero() {
		if err := t.reserveScoring(); err != nil {
			return Result{}, err
		}
	}
	if result.ConstantLoss, _ = t.finalTrain.ConstantLoss(t.net.Spec()); t.Validation != nil {
		result.ValidationConstantLoss, _ = t.finalValidation.ConstantLoss(t.net.Spec())
	}
	if result.Loss, err = t.scorer.MeanLoss(t.finalTrain, nil); err == nil {
		result.ValidationLoss, err = validate(t.scorer, t.finalValidation)
	}
	return result, err
}

func (t *trainer[T]) runEpochs() (result Result, err error) {
	rounds := Rounds[T]{
		Limits:         t.Limits,
		Nets:           []*engine.Engine[T]{t.net},
		Count:          t.Epochs,
		Of:             t.Epochs,
		TrainLoss:      func() (float64, error) { return t.timedScorer.MeanLoss(t.Train, nil) },
		ValidationLoss: func() (float64, error) { return validate(t.timedScorer, t.Validation) },
	}
	t.net.StartHashedSlots(t.Learned, t.Seed+math.Float64bits(t.net.LastWeight()))
	var runEpoch epochFunc
	if t.Method == optimize.MethodLBFGS {
		runEpoch = t.lbfgsEpochs()
	} else {
		runEpoch = t.descentEpochs()
	}
	rounds.Train = func(epoch int) (float64, Stop, error) {
		loss, stop, err := runEpoch(epoch)
		if t.Learned != t.Train && stop == 0 && err == nil && kernel.IsFinite(loss) {
			loss, err = rounds.TrainLoss()
		}
		return loss, stop, err
	}
	err = rounds.Run(t.ctx, &result)
	t.net.FillUnusedSlots(t.Learned)
	return result, err
}

func (t *trainer[T]) descentEpochs() epochFunc {
	perPass := t.StepsPerPass(len(t.Learned.Rows))
	d := NewDescent(t.timed, t.pool, t.net, t.Learned, t.Settings, float64(t.Epochs)*float64(perPass), t.random)
	if t.Paced {
		d.Aim(1, t.Deadline)
	}
	return func(int) (float64, Stop, error) {
		loss, steps, err := d.Run(t.ctx, perPass, t.Deadline)
		if steps < perPass && err == nil && kernel.IsFinite(loss) {
			return 0, TimeUp, nil
		}
		return loss, 0, err
	}
}

func (t *trainer[T]) lbfgsEpochs() epochFunc {
	// A longer history saves iterations, and each entry costs about as much as five rows.
	memory := max(len(t.Learned.Rows)/32, 10)
	learner := t.net.NewObjective(t.timed, t.pool, true, 0)
	loss := func(gradient []T) (float64, error) { return learner.MeanLoss(t.Learned, gradient) }
	penalty, _ := newPenalty(t.net, t.Settings, t.Learned)
	o, startErr := optimize.NewLBFGS(t.net.Params(), loss, penalty, memory)
	return func(int) (float64, Stop, error) {
		if startErr != nil {
			return 0, 0, startErr
		}
		loss, converged, err := o.Step()
		if converged {
			return loss, Converged, err
		}
		return loss, 0, err
	}
}

// validate returns the loss on some validation rows, or zero if there are none.
func validate[T kernel.Float](scorer *engine.Objective[T], rows *engine.Samples) (float64, error) {
	if rows == nil {
		return 0, nil
	}
	loss, err := scorer.MeanLoss(rows, nil)
	if err == nil && !kernel.IsFinite(loss) {
		return 0, Divergence{Validation: true}
	}
	return loss, err
}
