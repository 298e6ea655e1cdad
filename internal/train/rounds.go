package train

import (
	"context"
	"errors"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
)

// Limits say when training ends. Zero turns one off.
type Limits struct {
	Patience   int
	TargetLoss float64
	Deadline   time.Time
	Progress   func(Epoch) bool
}

// Rounds train some networks, and apply the limits after each round. For one network a round is
// an epoch.
type Rounds[T kernel.Float] struct {
	Limits
	Nets      []*engine.Engine[T] // whose best weights Patience keeps
	Count, Of int                 // the rounds to run now, and in the whole call

	// Train runs a round, counted from 0, and returns its loss, which is not finite if it
	// diverged. If it gives a reason to stop, the round does not count.
	Train func(round int) (loss float64, stop Stop, err error)

	// These score the networks as they are. ValidationLoss gives 0 if there are no such rows.
	TrainLoss, ValidationLoss func() (float64, error)
}

// Run adds the rounds to a result, which then has a Stop unless the call has rounds left.
func (r *Rounds[T]) Run(ctx context.Context, result *Result) error {
	best := checkpoint[T]{nets: r.Nets}
	defer best.restore()
	var err error
	for round := 0; round < r.Count && result.Stop == 0 && err == nil; round++ {
		result.Stop, err = r.runRound(ctx, round, result, &best)
	}
	if errors.Is(err, context.DeadlineExceeded) && IsPast(r.Deadline) { // in the middle of a pass
		result.Stop, err = TimeUp, ctx.Err()
	}
	return err
}

func (r *Rounds[T]) runRound(ctx context.Context, round int, result *Result, best *checkpoint[T]) (stop Stop, err error) {
	epoch := Epoch{Number: result.Epochs + 1, Of: r.Of}
	epoch.Loss, stop, err = r.Train(round)
	if err != nil || stop != 0 {
		return stop, err
	}
	if !kernel.IsFinite(epoch.Loss) {
		return 0, Divergence{Epoch: epoch.Number}
	}
	epoch.ValidationLoss, err = r.ValidationLoss()
	if err != nil {
		return 0, err
	}
	if r.Patience > 0 {
		best.offer(epoch)
	}
	result.record(epoch)
	return r.reasonToStop(ctx, epoch, best.epoch)
}

func (r *Rounds[T]) reasonToStop(ctx context.Context, epoch, best Epoch) (Stop, error) {
	goOn := r.Progress == nil || r.Progress(epoch)
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if r.TargetLoss > 0 && epoch.Loss <= r.TargetLoss {
		// The loss that SGD or Adam met on the way is only an estimate.
		loss, err := r.TrainLoss()
		if err != nil || loss <= r.TargetLoss {
			return TargetReached, err
		}
	}
	switch {
	case !goOn:
		return Stopped, nil
	case r.Patience > 0 && epoch.Number-best.Number >= r.Patience:
		return NoImprovement, nil
	case epoch.Number == r.Of:
		return EpochsDone, nil
	case IsPast(r.Deadline):
		return TimeUp, nil
	}
	return 0, nil
}

// A checkpoint holds the weights of some networks from the round of the lowest validation loss.
type checkpoint[T kernel.Float] struct {
	nets   []*engine.Engine[T]
	epoch  Epoch
	params [][]T // nil until a round is offered
}

func (c *checkpoint[T]) offer(epoch Epoch) {
	if c.params == nil {
		c.params = make([][]T, len(c.nets))
	} else if epoch.ValidationLoss >= c.epoch.ValidationLoss {
		return
	}
	c.epoch = epoch
	for i, net := range c.nets {
		c.params[i] = kernel.Clone(c.params[i], net.Params())
	}
}

func (c *checkpoint[T]) restore() {
	for i, params := range c.params {
		kernel.Copy(c.nets[i].Params(), params)
	}
}
