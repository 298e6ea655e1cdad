package backprop

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"
)

// A trainer carries out one Fit on an engine that nobody else can see.
type trainer[T float] struct {
	*engine[T]
	vectors[T]
	ctx             context.Context
	deadline        time.Time
	crew            *team
	random          *rand.Rand
	scorer, learner *sweeper[T] // without and with the gradient
}

// A course is one run of one optimiser.
type course struct {
	settings
	train, validation *samples
	epochs, patience  int
	targetLoss        float64
	progress          func(Epoch) bool
}

// A method is an optimiser under way.
type method interface {
	// advance runs an epoch and returns its loss, which is not finite if it diverged.
	// If it gives a reason to stop, the epoch does not count.
	advance() (loss float64, stop StopReason, err error)
}

// fit carries out a job that names its optimiser.
func (e *engine[T]) fit(ctx context.Context, crew *team, job *fitJob) (Report, error) {
	return e.newTrainer(ctx, job.deadline, crew).bestOf(course{
		settings: job.Optimizer.settings(&e.cfg), train: job.train, validation: job.validation,
		epochs: cmp.Or(job.Epochs, defaultEpochs), patience: job.Patience, targetLoss: job.TargetLoss, progress: job.Progress,
	}, job.Restarts)
}

func (e *engine[T]) newTrainer(ctx context.Context, deadline time.Time, crew *team) *trainer[T] {
	// A weight joins the seed, so that a second Fit shuffles anew.
	seed := e.cfg.Seed + math.Float64bits(float64(e.params[e.layers[len(e.layers)-1].at(0, 1)]))
	return &trainer[T]{engine: e, ctx: ctx, deadline: deadline, crew: crew, random: rand.New(rand.NewPCG(seed, streamFit)),
		scorer: e.newSweeper(ctx, crew, false, 0), learner: e.newSweeper(ctx, crew, true, 0)}
}

// bestOf runs c from the present weights and from so many random ones, and keeps the
// best. It fails with ErrDiverged only if every start does.
func (t *trainer[T]) bestOf(c course, restarts int) (Report, error) {
	if restarts == 0 {
		return t.complete(c)
	}
	var best Report
	var bestParams []T
	var failure error
	var cutShort StopReason
	bestScore := math.Inf(1)
	for start := 0; start <= restarts && cutShort == 0; start++ {
		if start > 0 {
			t.randomize(t.random.Uint64())
		}
		report, err := t.complete(c)
		switch {
		case errors.Is(err, ErrDiverged):
			failure = err
		case err != nil:
			return Report{}, err
		default:
			if score := t.rank(c, report); bestParams == nil || score < bestScore || report.Stop == TargetReached {
				best, bestScore, bestParams = report, score, cloneGently(bestParams, t.params)
			}
		}
		if report.Stop == TargetReached && err == nil || report.Stop == Stopped {
			cutShort = report.Stop
		} else if report.Stop == TimeUp || start < restarts && isPast(t.deadline) {
			cutShort = TimeUp
		}
	}
	if bestParams == nil {
		return Report{}, failure
	}
	best.Stop = cmp.Or(cutShort, best.Stop)
	copyGently(t.params, bestParams)
	return best, nil
}

// rank returns the score by which the start just completed competes with the others.
func (t *trainer[T]) rank(c course, report Report) float64 {
	switch {
	case c.validation != nil:
		return report.ValidationLoss
	case c.l2 > 0:
		return report.Loss + c.l2/c.train.weight/2*t.dot(t.params, t.params)
	}
	return report.Loss
}

// complete runs c, then scores the result and makes sure that it is sound. If it is
// not, the report still tells why the run ended.
func (t *trainer[T]) complete(c course) (Report, error) {
	start := cloneGently(nil, t.params)
	report, err := t.follow(c)
	if err != nil {
		return Report{}, err
	}
	if report.Loss, err = t.scorer.meanLoss(c.train, nil); err != nil {
		return Report{}, err
	}
	if ruined, err := t.isRuined(c, start, report.Loss); err != nil || ruined {
		return report, cmp.Or(err, c.diverged(report.Epochs))
	}
	report.ValidationLoss, err = t.validate(c)
	return report, err
}

// follow runs the epochs of c.
func (t *trainer[T]) follow(c course) (report Report, err error) {
	var m method
	if c.method == methodLBFGS {
		m, err = t.newLBFGS(c.l2, c.train)
	} else {
		m = t.newDescent(c.settings, c.train, c.epochs)
	}
	report.Recipe = c.settings.String()
	var best Epoch // by validation loss
	var bestParams []T
	for err == nil && report.Stop == 0 {
		epoch := Epoch{Number: report.Epochs + 1, Of: c.epochs}
		if epoch.Loss, report.Stop, err = m.advance(); err != nil || report.Stop != 0 {
			break
		}
		if !isFinite(epoch.Loss) {
			return Report{}, c.diverged(epoch.Number)
		}
		if epoch.ValidationLoss, err = t.validate(c); err != nil {
			break
		}
		if c.patience > 0 && (bestParams == nil || epoch.ValidationLoss < best.ValidationLoss) {
			best, bestParams = epoch, cloneGently(bestParams, t.params)
		}
		report.record(epoch)
		report.Stop, err = t.afterEpoch(c, epoch, best)
	}
	copyGently(t.params, bestParams)
	return report, err
}

// afterEpoch returns the reason to stop, if there is one.
func (t *trainer[T]) afterEpoch(c course, epoch, best Epoch) (StopReason, error) {
	goOn := c.progress == nil || c.progress(epoch)
	late, err := t.interruption()
	if err != nil {
		return 0, err
	}
	if c.targetLoss > 0 && epoch.Loss <= c.targetLoss {
		// The loss that SGD or Adam met on the way is only an estimate.
		if loss, err := t.scorer.meanLoss(c.train, nil); err != nil || loss <= c.targetLoss {
			return TargetReached, err
		}
	}
	switch {
	case !goOn:
		return Stopped, nil
	case c.patience > 0 && epoch.Number-best.Number >= c.patience:
		return NoImprovement, nil
	case epoch.Number == c.epochs:
		return EpochsDone, nil
	}
	return late, nil
}

// interruption returns TimeUp, the context's error, or neither.
func (t *trainer[T]) interruption() (StopReason, error) {
	if isPast(t.deadline) {
		return TimeUp, t.ctx.Err()
	}
	return 0, t.ctx.Err()
}

// validate returns the loss on the validation rows, or zero if there are none.
func (t *trainer[T]) validate(c course) (float64, error) {
	if c.validation == nil {
		return 0, nil
	}
	loss, err := t.scorer.meanLoss(c.validation, nil)
	switch {
	case errors.Is(err, ErrValue):
		return 0, inValidation(err)
	case err == nil && !isFinite(loss):
		return 0, inValidation(errorf(ErrDiverged, "the loss overflowed; lower the rate, or look for huge values"))
	}
	return loss, err
}
