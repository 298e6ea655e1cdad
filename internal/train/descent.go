package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// A Descent runs SGD or Adam over batches of rows, along a schedule of so many steps.
type Descent[T kernel.Float] struct {
	Settings
	net    *engine.Engine[T]
	rows   *engine.Samples
	random *rand.Rand
	state  *optimize.Descent[T]
	slots  *optimize.Descent[T] // takes a step once in slotPeriod
	inputs []*optimize.Group[T] // of the penalty, if it selects inputs

	order []int // the rows of the pass under way
	rest  []int // those of them that are still to come

	// The steps of the schedule are floats, as a caller may allow any number of epochs.
	done, planned float64
	pace          pace
	hasSkipped    bool

	slotPeriod            int64
	slotDecay, otherDecay decayer[T]

	// A batch goes through one of these.
	small *engine.Stepper[T]
	large *engine.Objective[T]

	gradient []T               // of a large batch
	update   kernel.Program[T] // applies it
}

// NewDescent returns a Descent that is at the start of its schedule. ctx can end a large batch.
func NewDescent[T kernel.Float](ctx context.Context, pool *parallel.Pool, net *engine.Engine[T], rows *engine.Samples,
	s Settings, steps float64, r *rand.Rand) *Descent[T] {
	s.BatchSize = min(s.BatchSize, len(rows.Rows))
	penalty, inputs := newPenalty(net, s, rows)
	d := &Descent[T]{
		Settings: s,
		net:      net,
		rows:     rows,
		random:   r,
		state:    optimize.NewDescent(s.Method, net.Params(), s.Momentum, penalty),
		inputs:   inputs,
		order:    slices.Clone(rows.Rows),
		planned:  steps,
		pace:     pace{to: steps},
	}
	d.slotPeriod = d.periodOfSlots()
	d.slots = d.state.Every(int(d.slotPeriod))
	d.slotDecay.parts, d.otherDecay.parts = net.SlotWeights()
	if net.SuitsStepper(s.BatchSize) {
		d.small = net.NewStepper(pool, engine.Stepping[T]{
			BatchSize:    s.BatchSize,
			Dropout:      s.Dropout,
			InputDropout: s.InputDropout,
			Update:       d.state.Update,
			UpdateSlots:  d.slots.Update,
			SlotsAreDue:  d.slotsAreDue,
		})
		return d
	}
	d.large = net.NewObjective(ctx, pool, true, s.Dropout)
	d.gradient = kernel.Aligned[T](len(net.Params()))
	d.state.Update(&d.update, span.First(len(net.Params())), d.gradient)
	return d
}

// periodOfSlots returns how many batches make one step of the slots. Adam's step costs all the slots, while a batch
// uses only a few. So they wait until the batches have had about as many look-ups as there are slots, as long as
// that leaves them enough steps.
func (d *Descent[T]) periodOfSlots() int64 {
	const slotsPerLookup, leastRows, leastSteps = 2, 64, 100
	e := d.net.Frame().Inputs
	if e.Slots == 0 || d.Method != optimize.MethodAdam || !d.net.SuitsStepper(d.BatchSize) {
		return 1
	}
	period := span.CeilDiv(e.Slots, slotsPerLookup*e.Lookups*max(d.BatchSize, leastRows))
	return int64(max(1, min(float64(period), d.planned/leastSteps)))
}

func (d *Descent[T]) slotsAreDue() bool { return d.state.Steps()%d.slotPeriod == 0 }

// Aim has later runs stop at a share of the schedule. Unless end is zero, they skip what steps they
// must to be there by then. So a descent that is short of time still ends on a low rate.
func (d *Descent[T]) Aim(share float64, end time.Time) {
	d.pace = pace{from: d.done, to: math.Ceil(share * d.planned), began: time.Now(), end: end}
}

// HasSkipped reports whether the clock has cost any steps.
func (d *Descent[T]) HasSkipped() bool { return d.hasSkipped }

// Steps returns how many steps have been taken.
func (d *Descent[T]) Steps() int64 { return d.state.Steps() }

// Run takes at most so many steps, until it is where it was aimed or the deadline has passed. It
// returns the mean of the losses that it met on the way, which is not finite if it diverged.
func (d *Descent[T]) Run(ctx context.Context, most int, deadline time.Time) (loss float64, steps int, err error) {
	const workPerCheck = 1 << 18 // reading the clock costs as much as a small step
	stepsPerCheck, rows := 1+workPerCheck/d.net.RowWork()/d.BatchSize, 0
	for ; steps < most && kernel.IsFinite(loss); steps++ {
		if steps%stepsPerCheck == 0 {
			if err := ctx.Err(); err != nil {
				return 0, steps, err
			}
			if IsPast(deadline) {
				break
			}
			d.catchUp()
		}
		if d.done >= d.pace.to {
			break
		}
		batch := d.nextBatch()
		batchLoss, err := d.step(batch)
		if err != nil {
			return 0, steps, err
		}
		loss += batchLoss
		rows += len(batch)
	}
	passes := float64(max(rows, 1)) / float64(len(d.order))
	return d.rows.LessEntropy(loss / passes), steps, nil
}

func (d *Descent[T]) catchUp() {
	if due := d.pace.due(); due > d.done {
		d.done, d.hasSkipped = due, true
	}
}

func (d *Descent[T]) nextBatch() []int {
	if len(d.rest) == 0 || d.WholeBatches && len(d.rest) < d.BatchSize {
		if !d.InOrder {
			random.Shuffle(d.order, d.random.Uint64())
		}
		selectInputs(d.net.Params(), d.inputs)
		d.rest = d.order
	}
	batch := d.rest[:min(d.BatchSize, len(d.rest))]
	d.rest = d.rest[len(batch):]
	return batch
}

func (d *Descent[T]) step(batch []int) (float64, error) {
	rate := d.Rate
	if d.Schedule != nil {
		factor := d.Schedule(d.done / d.planned)
		if factor < 0 || !kernel.IsFinite(factor) {
			return 0, ScheduleError(factor)
		}
		rate *= factor
	}
	d.done++
	d.otherDecay.owed += rate * d.Decay
	d.slotDecay.owed += rate * d.Decay
	d.otherDecay.pay(d.net.Params())
	d.state.Begin(rate)
	if d.slotDecay.parts != nil && d.slotsAreDue() {
		d.slotDecay.pay(d.net.Params())
		d.slots.Begin(rate)
	}

	var noise uint64
	if d.Dropout > 0 || d.InputDropout > 0 {
		noise = d.random.Uint64()
	}
	if d.small != nil {
		return d.small.Step(d.rows, batch, d.rest, noise)
	}
	loss, err := d.large.Batch(d.rows, batch, noise, d.gradient)
	if err == nil {
		d.update.Run(nil, nil)
	}
	return loss, err
}

// A decayer shrinks some parts of the weights.
type decayer[T kernel.Float] struct {
	parts   []span.Range
	owed    float64 // the logarithm of the factor
	vectors kernel.Vectors[T]
}

// pay shrinks them once enough is owed. Doing that in small lumps saves most of its cost.
func (d *decayer[T]) pay(params []T) {
	const lump = 0.02
	if d.owed <= lump {
		return
	}
	factor := math.Exp(-d.owed)
	for _, part := range d.parts {
		weights := params[part.From:part.To]
		d.vectors.Combine(weights, factor, weights, 0, weights)
	}
	d.owed = 0
}
