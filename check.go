package backprop

import (
	"cmp"
	"fmt"
	"math"

	"github.com/backprop/backprop/internal/engine"
)

// The kernels find that a row is bad; the checks here say why.

var errOverflow = errorf(ErrValue, "the answer overflows; the input is too large for the network's weights")

// explainQuery explains why a row of the right length had no finite answer.
func (c *Config) explainQuery(input []float64) error {
	if err := c.checkInput(input); err != nil {
		return err
	}
	return errOverflow
}

// checkInput explains why a raw input row cannot be used, or returns nil.
func (c *Config) checkInput(row []float64) error {
	limit := c.largestValue()
	return c.checkRow("input", row, c.Features, c.settled().InputScale, -limit, limit)
}

// checkTarget explains why a raw target row cannot be used, or returns nil.
func (c *Config) checkTarget(row []float64) error {
	var names []string
	if len(c.Codes) == 0 {
		names = c.Classes
	}
	lo, hi := c.targetRange()
	return c.checkRow("target", row, names, c.TargetScale, lo, hi)
}

// checkRow names the first value that is not finite, or that is outside
// [lo, hi] once scaled.
func (c *Config) checkRow(what string, row []float64, names []string, scale *Normalizer, lo, hi float64) error {
	describe := func(j int) string {
		if len(names) == len(row) {
			return fmt.Sprintf("%s %d (%q) is %v", what, j, names[j], row[j])
		}
		return fmt.Sprintf("%s %d is %v", what, j, row[j])
	}
	for j, v := range row {
		if !isFinite(v) {
			return errorf(ErrValue, "%s; it must be finite", describe(j))
		}
	}
	scaled := make([]float64, len(row))
	if err := scale.transform(scaled, row); err != nil {
		return fmt.Errorf("%w (among the %ss)", err, what)
	}
	for j, v := range scaled {
		if v >= lo && v <= hi {
			continue
		}
		value := describe(j)
		if v != row[j] {
			value += fmt.Sprintf(", or %v when scaled", v)
		}
		if math.Abs(v) > c.largestValue() {
			return errorf(ErrValue, "%s, which is beyond float32; scale it or unset Config.Float32", value)
		}
		if c.Output == LogSoftmax {
			return errorf(ErrValue, "%s, but the targets of LogSoftmax are probabilities, not their logarithms; keep them within [0, 1]", value)
		}
		least, most := c.Output.reach()
		return errorf(ErrValue, "%s, but a %v output stays within [%v, %v]; use Output: Linear or a TargetScale", value, c.Output, least, most)
	}
	return nil
}

// targetRange returns the scaled targets that are accepted: those that the
// output can reach, give or take the rounding of a TargetScale.
func (c *Config) targetRange() (lo, hi float64) {
	lo, hi = c.Output.reach()
	if !c.TargetScale.isIdentity() {
		const slack = 1e-6
		lo, hi = lo-slack, hi+slack
	}
	return max(lo, -c.largestValue()), min(hi, c.largestValue())
}

// largestValue returns the largest number of the network's precision.
func (c *Config) largestValue() float64 {
	return engine.LargestValue(c.Float32)
}

var errScaledOverflow = errorf(ErrValue, "a value of the data overflows when scaled")

// explainSamples names the first row that a network cannot take.
func (c *Config) explainSamples(s *engine.Samples) error {
	input, target := make([]float64, c.inputs()), make([]float64, c.outputs())
	for _, row := range s.Rows {
		if err := cmp.Or(c.checkInput(s.Inputs.Row(row, input)), c.checkTarget(s.Targets.Row(row, target))); err != nil {
			return inRow(err, row)
		}
	}
	return errScaledOverflow
}

// checkUnused refuses NaN and Inf in the rows of weight zero, which nothing else reads.
func (c *Config) checkUnused(s *engine.Samples) error {
	input, target := make([]float64, c.inputs()), make([]float64, c.outputs())
	for row, weight := range s.RowWeights {
		if weight > 0 {
			continue
		}
		if values := s.Inputs.Row(row, input); checkFinite("input", values) != nil {
			return inRow(c.checkInput(values), row)
		}
		if values := s.Targets.Row(row, target); checkFinite("target", values) != nil {
			return inRow(c.checkTarget(values), row)
		}
	}
	return nil
}
