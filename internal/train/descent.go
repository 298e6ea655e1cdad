package backprop

import (
	"math"
	"slices"
)

// descent runs SGD or Adam.
type descent[T float] struct {
	*trainer[T]
	settings
	data  *samples
	order []int

	steps              int64
	plannedSteps       float64
	meanDecay, sqDecay float64 // Adam's β₁ and β₂ to the power of steps
	scalars            []T     // for the step's kernel
	first, second      []T     // its state, laid out like params

	// A batch goes through one of these.
	small *stepper[T]
	large *sweeper[T]

	gradient []T        // of a large batch
	update   program[T] // applies it
}

func (t *trainer[T]) newDescent(s settings, data *samples, epochs int) *descent[T] {
	s.batchSize = min(s.batchSize, len(data.rows))
	d := &descent[T]{trainer: t, settings: s, data: data, order: slices.Clone(data.rows),
		plannedSteps: float64(epochs) * float64(ceilDiv(len(data.rows), s.batchSize)),
		meanDecay:    1, sqDecay: 1, scalars: aligned[T](stepScalars), first: aligned[T](len(t.params))}
	d.scalars[stepDecay], d.scalars[stepInertia], d.scalars[stepMemory] = T(s.l2/data.weight), T(s.momentum), adamBeta2
	if d.second = d.first; s.method == methodAdam {
		d.second = aligned[T](len(t.params))
	}
	const mostRows, mostValues = 300, 1 << 22
	if s.batchSize == 1 || s.batchSize <= min(mostRows, mostValues/t.units()) {
		d.small = t.newStepper(t.crew, purpose{rows: s.batchSize, scores: true, learns: true, dropout: s.dropout}, d.stepOp)
		return d
	}
	d.large, d.gradient = t.newSweeper(t.ctx, t.crew, true, s.dropout), aligned[T](len(t.params))
	for part := range (span{0, len(t.params)}).pieces(valuesPerOp) {
		d.update.eachElement(d.stepOp(part, d.gradient[part.from:]))
	}
	return d
}

const adamBeta2, adamEpsilon = 0.999, 1e-8

// stepOp returns the op that updates a part of params.
func (d *descent[T]) stepOp(part span, gradient []T) op[T] {
	o := op[T]{kind: opSGD, n: part.len(), a: gradient, b: d.first[part.from:], c: d.params[part.from:], d: d.second[part.from:], s: d.scalars}
	if d.method == methodAdam {
		o.kind = opAdam
	}
	return o
}

// advance runs one epoch, and returns the mean of the losses that it met on the way.
func (d *descent[T]) advance() (loss float64, stop StopReason, err error) {
	if !d.inOrder {
		shuffle(d.order, d.random.Uint64())
	}
	const workPerCheck = 1 << 18 // reading the clock costs as much as a small step
	rowsPerCheck, unchecked := workPerCheck/d.rowWork(), 0
	for part := range (span{0, len(d.order)}).pieces(d.batchSize) {
		batch := d.order[part.from:part.to]
		if unchecked += len(batch); unchecked > rowsPerCheck {
			if stop, err := d.interruption(); stop != 0 || err != nil {
				return 0, stop, err
			}
			unchecked = 0
		}
		batchLoss, err := d.step(batch)
		if loss += batchLoss; err != nil || !isFinite(loss) {
			return loss, 0, err
		}
	}
	return d.data.lessEntropy(loss), 0, nil
}

func (d *descent[T]) step(batch []int) (float64, error) {
	rate := d.rate
	if d.schedule != nil {
		factor := d.schedule(float64(d.steps) / d.plannedSteps)
		if err := checkNonNegative("the Schedule's factor", factor); err != nil {
			return 0, err
		}
		rate *= factor
	}
	// State that decays would end up subnormal, and slow. From tiny, that takes longer
	// than so many steps.
	const stepsPerFlush = 128
	if d.steps++; d.steps%stepsPerFlush == 0 {
		for _, values := range [][]T{d.params, d.first, d.second} {
			d.flush(values)
		}
	}
	if d.method == methodAdam {
		d.meanDecay, d.sqDecay = flush(d.meanDecay*d.momentum), flush(d.sqDecay*adamBeta2)
		root := math.Sqrt(1 - d.sqDecay)
		rate *= root / (1 - d.meanDecay)
		d.scalars[stepEpsilon] = T(adamEpsilon * root)
	}
	d.scalars[stepRate] = T(rate)

	var noise uint64
	if d.dropout > 0 {
		noise = d.random.Uint64()
	}
	if d.small != nil {
		return d.small.step(d.data, batch, noise)
	}
	loss, err := d.large.sweep(d.data, batch, noise, d.gradient)
	if err == nil {
		d.update.run(nil, nil)
	}
	return loss, err
}
