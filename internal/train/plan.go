// Package train runs an optimiser over a network's rows: epochs, mini-batches, stopping
// rules, restarts and the test for divergence.
package train

import (
	"context"
	"fmt"
	"math"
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

	// FreeBiases leaves the outputs' biases out of the penalty, so that no penalty makes a fit
	// worse than a constant. With it, SelectsInputs has SGD and Adam put more of the penalty on
	// the inputs that matter less.
	FreeBiases, SelectsInputs bool
}

// AdamMomentum is Adam's β₁.
const AdamMomentum = 0.9

// Cosine falls from 1 to 0 along half a cosine wave.
func Cosine(done float64) float64 { return (1 + math.Cos(math.Pi*done)) / 2 }

// A Plan is one fit. Zero turns a stopping rule off.
type Plan struct {
	Settings
	Train, Validation          *engine.Samples // Validation may be nil
	Epochs, Patience, Restarts int
	TargetLoss                 float64
	Deadline                   time.Time
	Progress                   func(Epoch) bool
	Seed                       uint64

	// Lesson, if not nil, is learned in place of Train, which is then only scored and in a
	// trial may be nil. The penalty is then on the weights' distance from where they began.
	Lesson *engine.Samples

	// Paced lets the schedule run ahead of the steps, so that it ends by the deadline.
	Paced bool

	// Finish, if not nil, may change the weights of a start that ran its course, before they are scored.
	Finish func()
}

// Fit trains a network that nobody else can see, scores the result and makes sure that it
// is sound, all by the deadline. Its error is that of ctx, an engine.RowError or one of this
// package's.
func Fit(ctx context.Context, pool *parallel.Pool, net engine.Network, plan Plan) (Result, error) {
	return newRunner(ctx, pool, net, plan).fit()
}

// Run only runs the epochs of a plan, from the present weights. It is for trials that are
// scored in some other way, and that ctx alone cuts short.
func Run(ctx context.Context, pool *parallel.Pool, net engine.Network, plan Plan) error {
	_, err := newRunner(ctx, pool, net, plan).runEpochs()
	return err
}

// Measure fills in the losses of a result that came about in some other way. It trains nothing.
func Measure(ctx context.Context, pool *parallel.Pool, net engine.Network, plan Plan, result Result) (Result, error) {
	return newRunner(ctx, pool, net, plan).measure(result)
}

// A runner is a trainer of either precision.
type runner interface {
	fit() (Result, error)
	measure(Result) (Result, error)
	runEpochs() (Result, error)
}

func newRunner(ctx context.Context, pool *parallel.Pool, net engine.Network, plan Plan) runner {
	if e, ok := net.(*engine.Engine[float32]); ok {
		return newTrainer(ctx, pool, e, plan)
	}
	return newTrainer(ctx, pool, net.(*engine.Engine[float64]), plan)
}

// A Divergence is the error of a fit that blew up.
type Divergence struct {
	Epoch      int
	Validation bool // it was the loss on the validation rows that overflowed
}

func (d Divergence) Error() string { return fmt.Sprintf("diverged by epoch %d", d.Epoch) }

// A ScheduleError is a factor of the schedule's that is negative or not finite.
type ScheduleError float64

func (e ScheduleError) Error() string { return fmt.Sprintf("the schedule gave %v", float64(e)) }
