// Package train is the one trainer under every fit: first weights, the batch loop, schedules,
// pacing to a deadline, stopping rules, restarts and the test for divergence.
//
// [Fit] carries out a whole [Plan] for one network. A caller that trains several side by side
// gives each a [Descent], and runs them in [Rounds].
package train

import (
	"context"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/parallel"
)

// A Plan is one fit.
type Plan struct {
	Settings
	Limits
	Train, Validation *engine.Samples // Validation may be nil
	Epochs, Restarts  int
	Seed              uint64

	// Learned, if not nil, has the rows of Train and more. It is learned in place of Train, which
	// is then only scored.
	Learned *engine.Samples

	// Paced lets the schedule skip steps, so that it ends by the deadline.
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
