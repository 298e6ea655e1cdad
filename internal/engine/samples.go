package engine

import (
	"cmp"
	"math"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// Samples is some rows of inputs and targets, in a network's columns.
type Samples struct {
	Inputs, Targets prepare.Table
	RowWeights      []float64 // for every row of the tables; empty means 1
	Rows            []int     // those in use, ascending; none has weight zero

	// Use sets these.
	Weight  float64 // of the rows together
	entropy float64 // their targets' mean entropy, which a likelihood leaves out

	// Cached sets these.
	cache  *encodingCache
	origin *Samples
}

// A RowError says that some row of the samples is not finite, or is out of range.
type RowError struct{ Samples *Samples }

func (RowError) Error() string { return "a row is not finite or is out of range" }

// blame turns errBadRow into the RowError of s.
func (s *Samples) blame(err error) error {
	if err == errBadRow {
		return RowError{cmp.Or(s.origin, s)}
	}
	return err
}

// RowWeight returns the weight of a row.
func (s *Samples) RowWeight(row int) float64 {
	if len(s.RowWeights) == 0 {
		return 1
	}
	return s.RowWeights[row]
}

// InputData returns the inputs of s as package prepare takes them.
func (s *Samples) InputData() prepare.Data {
	return prepare.Data{Table: s.Inputs, Rows: s.Rows, RowWeights: s.RowWeights}
}

// TargetData is InputData for the targets.
func (s *Samples) TargetData() prepare.Data {
	return prepare.Data{Table: s.Targets, Rows: s.Rows, RowWeights: s.RowWeights}
}

// Use returns s narrowed to the given rows, ready for a network of that spec.
func (s *Samples) Use(spec Spec, rows []int) *Samples {
	part := &Samples{Inputs: s.Inputs, Targets: s.Targets, RowWeights: s.RowWeights, Rows: rows}
	for _, row := range rows {
		part.Weight += s.RowWeight(row)
	}
	if !spec.Loss.IsLikelihood() {
		return part
	}
	buffer, scales, output := make([]float64, spec.outputs()), !spec.TargetScale.IsIdentity(), spec.Output()
	for _, row := range rows {
		targets := s.Targets.Row(row, buffer)
		if scales {
			_ = spec.TargetScale.Apply(buffer, targets) // a bad target is found when it is loaded
			targets = buffer
		}
		part.entropy += s.RowWeight(row) / part.Weight * Entropy(targets, output)
	}
	return part
}

// LessEntropy turns the sum of every row's share of the loss into the mean loss.
func (s *Samples) LessEntropy(loss float64) float64 { return max(loss-s.entropy, 0) }

// MeanTarget returns the best answer that ignores the inputs, after a scale, and the sum of the
// targets' variances. That sum is +Inf if they are too large to tell.
func (s *Samples) MeanTarget(scale prepare.Scale) (means []float64, variance float64) {
	means = make([]float64, s.Targets.Columns)
	buffer, weight := make([]float64, len(means)), 0.0
	scale = scale.Fast()
	scales := !scale.IsIdentity()
	for _, row := range s.Rows { // West's update, which does not cancel
		target := s.Targets.Row(row, buffer)
		if scales {
			if scale.Apply(buffer, target) != nil {
				return means, math.Inf(1)
			}
			target = buffer
		}
		weight += s.RowWeight(row)
		share := s.RowWeight(row) / weight
		variance *= 1 - share
		for j, t := range target {
			step := t - means[j]
			means[j] += share * step
			variance += share * (1 - share) * step * step
		}
	}
	if math.IsNaN(variance) { // some target is not finite
		return means, math.Inf(1)
	}
	return means, variance
}

// ConstantLoss returns the losses of two networks that ignore their inputs. The best answers
// the mean target. The untrained one answers zero instead if its output has no bound: just to
// reach the mean of such targets may take huge weights. Both are +Inf if the targets are too
// large to tell.
func (s *Samples) ConstantLoss(spec Spec) (best, untrained float64) {
	means, variance := s.MeanTarget(spec.TargetScale)
	best = variance / 2
	if spec.Loss.IsLikelihood() && !math.IsInf(variance, 0) {
		best = s.LessEntropy(Entropy(means, spec.Output()))
	}
	if spec.TargetHi == LargestValue(spec.Float32) {
		return best, best + kernel.Dot(means, means)/2
	}
	return best, best
}

// Entropy returns the least loss that any outputs have with the targets, under the likelihood that
// belongs to the output.
func Entropy(targets []float64, output kernel.Function) (h float64) {
	term := func(p float64) float64 {
		if p*(1-p) == 0 || p < 0 {
			return 0
		}
		return -p * math.Log(p)
	}
	if output == kernel.Exp {
		for _, t := range targets {
			h += t + term(t)
		}
		return h
	}
	total := 0.0
	for _, t := range targets {
		if total += t; t*(1-t) > 0 {
			if h += term(t); output == kernel.Sigmoid {
				h += term(1 - t)
			}
		}
	}
	if output == kernel.Softmax {
		h -= term(total)
	}
	return h
}
