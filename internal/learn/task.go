package learn

import (
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// A task is what the targets ask of the last layer's weighted sums.
type task struct {
	output    kernel.Function
	constant  []float64 // the sums of the best answer that ignores the inputs
	deviation float64   // of numeric targets, over all outputs; otherwise 1
	rareShare float64   // of the rows outside the commonest class; 1 for numbers
}

func newTask(s *engine.Samples, output kernel.Function) *task {
	means := make([]float64, s.Targets.Columns)
	t := &task{output: output, constant: means, deviation: 1, rareShare: 1}
	for _, row := range s.Rows {
		for k, v := range s.Targets.Stored(row) {
			means[k] += s.RowWeight(row) / s.Weight * v
		}
	}
	if output == kernel.Identity {
		variance := 0.0
		for _, row := range s.Rows {
			variance += s.RowWeight(row) / s.Weight * engine.SquaredDistance(means, s.Targets.Stored(row))
		}
		if variance > 0 {
			t.deviation = math.Sqrt(variance / float64(len(means)))
		}
		return t
	}
	floor := 0.5 / float64(len(s.Rows)) // half a row keeps an absent class finite
	for k, mean := range means {
		t.rareShare = min(t.rareShare, 1-mean+floor)
		if t.constant[k] = math.Log(mean + floor); output == kernel.Sigmoid {
			t.rareShare = min(t.rareShare, mean+floor)
			t.constant[k] -= math.Log(1 - mean + floor)
		}
	}
	return t
}

// spec returns what the engine needs to know of the task. Numeric targets are standardised.
func (t *task) spec() engine.Spec {
	limit := engine.LargestValue(true)
	spec := engine.Spec{Loss: engine.CrossEntropy, Float32: true, TargetLo: -limit, TargetHi: limit}
	if t.output == kernel.Identity {
		spec.Loss = engine.SquaredError
		spec.TargetScale = prepare.Scale{Offsets: t.constant}
		for range t.constant {
			spec.TargetScale.Scales = append(spec.TargetScale.Scales, t.deviation)
		}
	}
	return spec
}

// origin returns the sum at which output k of a member gives the constant answer.
func (t *task) origin(k int) float64 {
	if t.output == kernel.Identity {
		return 0
	}
	return t.constant[k]
}

// loss returns a row's loss, with the targets' entropy in it, and turns its sums into outputs.
func (t *task) loss(sums, targets []float64) (loss float64) {
	switch t.output {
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
	default:
		loss = engine.SquaredDistance(sums, targets) / 2
	}
	return loss
}

// derivatives writes the loss's gradient by the sums, and the product of its Hessian with a
// direction, given the outputs.
func (t *task) derivatives(gradient, product, outputs, targets, direction []float64) {
	mass, mean := 1.0, 0.0
	if t.output == kernel.Softmax {
		mass = 0
		for k, y := range outputs {
			mass, mean = mass+targets[k], mean+y*direction[k]
		}
	}
	for k, y := range outputs {
		gradient[k], product[k] = mass*y-targets[k], direction[k]
		switch t.output {
		case kernel.Sigmoid:
			product[k] *= y * (1 - y)
		case kernel.Softmax:
			product[k] = mass * y * (direction[k] - mean)
		}
	}
}
