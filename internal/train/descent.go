package train

import (
	"slices"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// descent runs SGD or Adam over batches of rows.
type descent[T kernel.Float] struct {
	*trainer[T]
	state        *optimize.Descent[T]
	inputs       []*optimize.Group[T] // of the penalty, if it selects inputs
	order        []int
	batchSize    int
	plannedSteps float64
	began        time.Time
	hurried      float64 // how far the clock has put the schedule

	// A batch goes through one of these.
	small *engine.Stepper[T]
	large *engine.Objective[T]

	gradient []T               // of a large batch
	update   kernel.Program[T] // applies it
}

func (t *trainer[T]) startDescent() *descent[T] {
	rows := t.learned.Rows
	penalty, inputs := t.penalty()
	d := &descent[T]{trainer: t, state: optimize.NewDescent(t.Method, t.net.Params(), t.Momentum, penalty), inputs: inputs,
		began: time.Now(), order: slices.Clone(rows), batchSize: min(t.BatchSize, len(rows))}
	d.plannedSteps = float64(t.Epochs) * float64(span.CeilDiv(len(rows), d.batchSize))
	if t.net.SuitsStepper(d.batchSize) {
		d.small = t.net.NewStepper(t.pool, d.batchSize, t.Dropout, d.state.Update)
		return d
	}
	d.large, d.gradient = t.net.NewObjective(t.timed, t.pool, true, t.Dropout), kernel.Aligned[T](len(t.net.Params()))
	d.state.Update(&d.update, span.First(len(t.net.Params())), d.gradient)
	return d
}

// runEpoch returns the mean of the losses that it met on the way.
func (d *descent[T]) runEpoch() (loss float64, stop Stop, err error) {
	if !d.InOrder {
		random.Shuffle(d.order, d.random.Uint64())
	}
	selectInputs(d.net.Params(), d.inputs)
	d.hurried = d.elapsed(d.began)
	const workPerCheck = 1 << 18 // reading the clock costs as much as a small step
	rowsPerCheck, unchecked := workPerCheck/d.net.RowWork(), 0
	for part := range span.First(len(d.order)).Pieces(d.batchSize) {
		if unchecked += part.Len(); unchecked > rowsPerCheck {
			if stop, err := d.interruption(); stop != 0 || err != nil {
				return 0, stop, err
			}
			unchecked, d.hurried = 0, d.elapsed(d.began)
		}
		batchLoss, err := d.step(d.order[part.From:part.To], d.order[part.To:])
		if loss += batchLoss; err != nil || !kernel.IsFinite(loss) {
			return loss, 0, err
		}
	}
	return d.learned.LessEntropy(loss), 0, nil
}

func (d *descent[T]) step(batch, next []int) (float64, error) {
	rate := d.Rate
	if d.Schedule != nil {
		factor := d.Schedule(max(float64(d.state.Steps())/d.plannedSteps, d.hurried))
		if factor < 0 || !kernel.IsFinite(factor) {
			return 0, ScheduleError(factor)
		}
		rate *= factor
	}
	d.state.Begin(rate)

	var noise uint64
	if d.Dropout > 0 {
		noise = d.random.Uint64()
	}
	if d.small != nil {
		return d.small.Step(d.learned, batch, next, noise)
	}
	loss, err := d.large.Batch(d.learned, batch, noise, d.gradient)
	if err == nil {
		d.update.Run(nil, nil)
	}
	return loss, err
}
