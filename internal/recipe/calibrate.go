package recipe

import (
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
)

// A calibration makes a network's probabilities as sure as held-out rows bear out. It multiplies
// the distance of the outputs' logits from those of the mean target by a factor: temperature
// scaling (Guo et al., 2017), about the base rate. The zero value changes nothing.
type calibration struct {
	factor float64
	centre []float64
}

// handicap is a factor on the loss of a calibrated trial. One whose logits had to be halved or
// more has learned mostly noise, and the last fit, being longer, would learn more of it.
func (c calibration) handicap() float64 {
	if c.centre == nil {
		return 1
	}
	return 1 + 0.3*max(0.5-c.factor, 0)
}

// logit returns the weighted sum for which an output gives p; for Softmax, up to a constant.
func (t *Task) logit(p float64) float64 {
	const least = 1e-7 // float32 holds no smaller distance from 1
	if t.Spec.Output() == kernel.Softmax {
		return math.Log(max(p, least*least))
	}
	return math.Log(max(p, least) / max(1-p, least))
}

// calibrate finds the calibration for the answers to some rows, and applies it to them.
func (t *Task) calibrate(rows []int, answers []float64) calibration {
	if t.Spec.Loss != engine.CrossEntropy || !t.Spec.TargetScale.IsIdentity() || t.Spec.NoBias {
		return calibration{}
	}
	n, c := t.outputs(), calibration{factor: 1, centre: t.meanTarget()}
	for j, mean := range c.centre {
		c.centre[j] = t.logit(mean)
	}
	distances, buffer := make([]float64, len(answers)), make([]float64, n)
	for i, p := range answers {
		distances[i] = t.logit(p) - c.centre[i%n]
	}
	// Newton's method on the log loss, which is convex in the factor. A prior holds it near 1.
	const steps, least = 3, 0.3
	const prior, most = 10.0, 1.3
	for step := 0; ; step++ {
		slope, curvature := prior*(c.factor-1), prior
		for i, row := range rows {
			d, p, weight := distances[i*n:][:n], answers[i*n:][:n], t.Rows.RowWeight(row)*float64(len(t.Rows.Rows))/t.Rows.Weight
			target, expected := t.Rows.Targets.Row(row, buffer), 0.0
			if step > 0 {
				t.probabilities(p, d, c)
			}
			if t.Spec.Output() == kernel.Softmax {
				expected = kernel.Dot(p, d)
			}
			for j := range p {
				spread := p[j] * (d[j] - expected) * (d[j] - expected)
				if t.Spec.Output() == kernel.Sigmoid {
					spread *= 1 - p[j]
				}
				slope, curvature = slope+weight*(p[j]-target[j])*(d[j]-expected), curvature+weight*spread
			}
		}
		if step == steps || math.IsNaN(slope) {
			return c
		}
		c.factor = min(max(c.factor-slope/curvature, 0.7*c.factor, least), most)
	}
}

// probabilities sets p from the logits' distances.
func (t *Task) probabilities(p, distances []float64, c calibration) {
	for j, d := range distances {
		if p[j] = math.Exp(c.centre[j] + c.factor*d); t.Spec.Output() == kernel.Sigmoid {
			p[j] /= 1 + p[j]
		}
	}
	if total := kernel.Sum(p); t.Spec.Output() == kernel.Softmax {
		for j := range p {
			p[j] /= total
		}
	}
}

// Calibrate scales the last layer of a fitted network as the held-out rows called for.
func (r *Recipe) Calibrate(net engine.Network, spec engine.Spec) {
	c := r.calibration
	if c.centre == nil {
		return
	}
	net.Adjust(func(weights []float64) {
		layers := layersOf(spec, weights)
		for j, centre := range c.centre {
			unit := layers[len(layers)-1].unit(j)
			for i := range unit {
				unit[i] *= c.factor
			}
			unit[0] += (1 - c.factor) * centre
		}
	})
}
