// Package optimize holds the optimisers: the state of SGD and Adam, and L-BFGS. They see a
// point, a loss and a gradient, and nothing of networks or rows.
package optimize

import (
	"math"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// A Method names an optimiser.
type Method string

// The methods.
const (
	MethodSGD   Method = "SGD"
	MethodAdam  Method = "Adam"
	MethodLBFGS Method = "LBFGS"
)
const adamBeta2, adamEpsilon = 0.999, 1e-8

// A Descent is the state of SGD or Adam.
type Descent[T kernel.Float] struct {
	vectors  kernel.Vectors[T]
	method   Method
	momentum float64 // or Adam's β₁
	beta2    float64
	isPart   bool // another Descent looks after the whole point
	batches  int  // whose gradients a step is given the sum of
	penalty  Penalty[T]

	point, first, second []T // second is Adam's alone
	scalars              []T // for the kernel

	steps                  int64
	beta1Power, beta2Power float64
}

// NewDescent returns the state for moving point, which is of whole vectors.
func NewDescent[T kernel.Float](method Method, point []T, momentum float64, penalty Penalty[T]) *Descent[T] {
	d := &Descent[T]{method: method, momentum: momentum, beta2: adamBeta2, batches: 1, penalty: penalty, point: point, beta1Power: 1, beta2Power: 1,
		scalars: kernel.Aligned[T](kernel.StepScalars), first: kernel.Aligned[T](len(point))}
	d.scalars[kernel.StepDecay], d.scalars[kernel.StepMomentum], d.scalars[kernel.StepBeta2] = T(penalty.decay), T(momentum), adamBeta2
	if method == MethodAdam {
		d.second = kernel.Aligned[T](len(point))
	}
	return d
}

// Every returns the state for parts of the point that take one step for so many of d's, from the sum of the
// gradients. It is for Adam, or else for one batch. Its moments forget as fast by the batch, and its rate grows
// with the root of the batches, which keeps the size of its random walk (Malladi et al., 2022).
func (d *Descent[T]) Every(batches int) *Descent[T] {
	slow := *d
	slow.batches, slow.isPart = batches, true
	slow.momentum = math.Pow(d.momentum, float64(batches))
	slow.beta2 = math.Pow(d.beta2, float64(batches))
	slow.scalars = kernel.Clone(nil, d.scalars)
	slow.scalars[kernel.StepMomentum] = kernel.Flush(T(slow.momentum))
	slow.scalars[kernel.StepBeta2] = T(slow.beta2)
	return &slow
}

// Steps returns how many steps have begun.
func (d *Descent[T]) Steps() int64 { return d.steps }

// Update appends the step on a part of the point, given that part's gradient. A step is
// Begin, and then a run of the updates of all parts.
func (d *Descent[T]) Update(plan *kernel.Program[T], part span.Range, gradient []T) {
	if d.batches > 1 {
		plan.Combine(gradient[:part.Len()], gradient, gradient, []T{1 / T(d.batches), 0})
	}
	d.penalty.correct(plan, gradient, d.point, part) // the kernels add decay·point
	if point := d.point[part.From:part.To]; d.method == MethodAdam {
		plan.StepAdam(point, gradient, d.first[part.From:], d.second[part.From:], d.scalars)
	} else {
		plan.StepSGD(point, gradient, d.first[part.From:], d.scalars)
	}
}

// Begin starts a step at the given rate.
func (d *Descent[T]) Begin(rate float64) {
	// State that decays would end up subnormal, and slow. From tiny, that takes longer
	// than so many steps.
	const stepsPerFlush = 128
	d.steps++
	if d.steps%stepsPerFlush == 0 && !d.isPart {
		for _, values := range [][]T{d.point, d.first, d.second} {
			d.vectors.Flush(values)
		}
	}
	if d.method == MethodAdam {
		// The bias corrections go into the rate and ε, which spares the kernel two products.
		d.beta1Power, d.beta2Power = kernel.Flush(d.beta1Power*d.momentum), kernel.Flush(d.beta2Power*d.beta2)
		root := math.Sqrt(1 - d.beta2Power)
		rate *= math.Sqrt(float64(d.batches)) * root / (1 - d.beta1Power)
		d.scalars[kernel.StepEpsilon] = T(adamEpsilon * root)
	}
	d.scalars[kernel.StepRate] = T(rate)
}
