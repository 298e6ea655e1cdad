package holdout

import (
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/random"
)

// A Baseline is the best answer that ignores the inputs, and the loss by which all answers are
// judged. Under a likelihood an answer is the last layer's weighted sums. Otherwise it is the
// outputs, in the units of the scaled targets, and the loss is the squared error.
type Baseline struct {
	Output    kernel.Function // that turns an answer into outputs
	Sums      []float64       // the constant answer
	Deviation float64         // of the targets under the squared error, over all outputs; otherwise 1
}

// Baseline returns the task's baseline.
func (t *Task) Baseline() *Baseline {
	const mostCells = 1 << 22
	rows := t.Rows.Use(engine.Spec{}, random.Spread(t.Rows.Rows, max(mostCells/t.Rows.Targets.Columns, 1)))
	means, variance := rows.MeanTarget(t.Spec.TargetScale)
	b := &Baseline{Output: kernel.Identity, Sums: means, Deviation: 1}
	if !t.Spec.Loss.IsLikelihood() {
		if variance > 0 {
			b.Deviation = math.Sqrt(variance / float64(len(means)))
		}
		return b
	}
	b.Output = t.Spec.Output()
	floor := 0.5 / float64(len(rows.Rows)) // half a row keeps an absent class finite
	for k, mean := range means {
		b.Sums[k] = math.Log(mean + floor)
		if b.Output == kernel.Sigmoid {
			b.Sums[k] -= math.Log(1 - mean + floor)
		}
	}
	return b
}

// IsNumeric reports whether the targets are numbers, whose noise may have any size.
func (b *Baseline) IsNumeric() bool { return b.Output == kernel.Identity || b.Output == kernel.Exp }

// entropy returns the least loss that any answer has with some targets.
func (b *Baseline) entropy(targets []float64) float64 {
	if b.Output == kernel.Identity {
		return 0
	}
	return engine.Entropy(targets, b.Output)
}

// loss returns a row's loss, with the targets' entropy in it, and turns its sums into outputs.
func (b *Baseline) loss(sums, targets []float64) (loss float64) {
	switch b.Output {
	case kernel.Sigmoid:
		for k, z := range sums {
			loss += max(z, 0) - targets[k]*z + math.Log1p(math.Exp(-math.Abs(z)))
			sums[k] = 1 / (1 + math.Exp(-z))
		}
	case kernel.Softmax:
		top, total, mass := math.Inf(-1), 0.0, 0.0
		for _, z := range sums {
			top = max(top, z)
		}
		for k, z := range sums {
			sums[k] = math.Exp(z - top)
			loss, total, mass = loss-targets[k]*(z-top), total+sums[k], mass+targets[k]
		}
		for k := range sums {
			sums[k] /= total
		}
		loss += mass * math.Log(total)
	case kernel.Exp:
		for k, z := range sums {
			sums[k] = math.Exp(z)
			loss += sums[k] - targets[k]*z
		}
	default:
		loss = engine.SquaredDistance(sums, targets) / 2
	}
	return loss
}

// derivatives writes the loss's gradient by the sums, and the product of its Hessian with a
// direction, given the outputs.
func (b *Baseline) derivatives(gradient, product, outputs, targets, direction []float64) {
	mass, mean := 1.0, 0.0
	if b.Output == kernel.Softmax {
		mass = 0
		for k, y := range outputs {
			mass, mean = mass+targets[k], mean+y*direction[k]
		}
	}
	for k, y := range outputs {
		gradient[k], product[k] = mass*y-targets[k], direction[k]
		switch b.Output {
		case kernel.Sigmoid:
			product[k] *= y * (1 - y)
		case kernel.Softmax:
			product[k] = mass * y * (direction[k] - mean)
		case kernel.Exp:
			product[k] *= y
		}
	}
}
