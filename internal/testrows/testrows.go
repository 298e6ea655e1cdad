// Package testrows makes synthetic rows and small networks for the tests of other packages.
package testrows

import (
	"math"
	"math/rand/v2"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// Synthetic returns rows of two standard normal inputs, which fill may change as it sets the targets.
func Synthetic(seed uint64, rows, outputs int, fill func(r *rand.Rand, row int, x, y []float64)) *engine.Samples {
	r := rand.New(rand.NewPCG(seed, 1))
	s := &engine.Samples{
		Inputs:  prepare.NewTable(make([]float64, 2*rows), rows, 2),
		Targets: prepare.NewTable(make([]float64, outputs*rows), rows, outputs),
	}
	for row := range rows {
		x := s.Inputs.Stored(row)
		x[0], x[1] = r.NormFloat64(), r.NormFloat64()
		fill(r, row, x, s.Targets.Stored(row))
		s.Rows = append(s.Rows, row)
	}
	return s.Use(engine.Spec{}, s.Rows)
}

// Spec describes a network for such rows, with ReLU in any hidden layers and the usual loss.
func Spec(output kernel.Function, units ...int) engine.Spec {
	spec := engine.Spec{Layers: append([]int{2}, units...), Loss: engine.CrossEntropy, TargetHi: 1}
	for range len(units) - 1 {
		spec.Functions = append(spec.Functions, kernel.ReLU)
	}
	spec.Functions = append(spec.Functions, output)
	if output == kernel.Identity {
		spec.Loss, spec.TargetLo, spec.TargetHi = engine.SquaredError, -math.MaxFloat64, math.MaxFloat64
	}
	return spec
}

// Chance draws 1 with the probability that a logit gives, and otherwise 0.
func Chance(r *rand.Rand, logit float64) float64 {
	return math.Floor(r.Float64() + 1/(1+math.Exp(-logit)))
}
