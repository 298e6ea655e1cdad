// Package train runs an optimiser over a network's rows: epochs, mini-batches, stopping
// rules, restarts and the test for divergence.
package train

import (
	"context"
	"fmt"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
)

// Settings describes any optimiser, with no field left to a default.
type Settings struct {
	Method             optimize.Method
	Rate, Momentum, L2 float64
	BatchSize          int
	InOrder            bool
	Dropout            float64
	Schedule           func(done float64) float64 // nil: a constant rate
}

// A Plan is one fit. Zero turns a stopping rule off.
type Plan struct {
	Settings
	Train, Validation          *engine.Samples // Validation may be nil
	Epochs, Patience, Restarts int
	TargetLoss                 float64
	Deadline                   time.Time
	Progress                   func(Epoch) bool
	Seed                       uint64
}

// Fit trains a network that nobody else can see, scores the result and makes sure that it
// is sound. Its error is that of ctx, an engine.RowError or one of this package's.
func Fit(ctx context.Context, pool *parallel.Pool, net engine.Network, plan Plan) (Result, error) {
	return newRunner(ctx, pool, net, plan).bestStart()
}

// Run only runs the epochs of a plan, from the present weights. It is for trials that are
// scored in some other way.
func Run(ctx context.Context, pool *parallel.Pool, net engine.Network, plan Plan) (Result, error) {
	return newRunner(ctx, pool, net, plan).runEpochs()
}

// A runner is a trainer of either precision.
type runner interface {
	bestStart() (Result, error)
	runEpochs() (Result, error)
}

func newRunner(ctx context.Context, pool *parallel.Pool, net engine.Network, plan Plan) runner {
	if e, ok := net.(*engine.Engine[float32]); ok {
		return newTrainer(ctx, pool, e, plan)
	}
	return newTrainer(ctx, pool, net.(*engine.Engine[float64]), plan)
}

// IsPast reports whether there is a deadline and it has come.
func IsPast(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

// A Divergence is the error of a fit that blew up.
type Divergence struct {
	Epoch      int
	Validation bool // it was the loss on the validation rows that overflowed
}

func (d Divergence) Error() string { return fmt.Sprintf("diverged by epoch %d", d.Epoch) }

// A ScheduleError is a factor of the schedule's that is negative or not finite.
type ScheduleError float64

func (e ScheduleError) Error() string { return fmt.Sprintf("the schedule gave %v", float64(e)) }
