package backprop

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// Errors from this package wrap one of these values, or else the error of a
// context, reader or writer that was passed in. Test for them with [errors.Is].
// Rows and columns in their messages count from 0, lines of a file from 1.
var (
	// ErrShape reports a wrong size, names that do not line up, or empty data.
	ErrShape = errors.New("backprop: wrong shape")
	// ErrValue reports a bad number or option.
	ErrValue = errors.New("backprop: bad value")
	// ErrDiverged reports that training blew up. The network is unchanged.
	ErrDiverged = errors.New("backprop: training diverged")
	// ErrBusy reports an attempt to change a network while [Network.Fit] runs.
	ErrBusy = errors.New("backprop: network is busy")
	// ErrFormat reports a damaged or unsupported file.
	ErrFormat = errors.New("backprop: bad file")
)

// errorf returns an error that wraps kind, one of the values above.
func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}

// badValue makes an ErrValue of an internal package's error, if there is one.
func badValue(err error) error {
	if err == nil {
		return nil
	}
	return errorf(ErrValue, "%v", err)
}

// causeOf returns the message of err, fit for quoting in another error.
func causeOf(err error) string { return strings.TrimPrefix(err.Error(), "backprop: ") }

// inRow adds the number of the offending row to err.
func inRow(err error, row int) error {
	return prepare.InRow(err, row)
}

func isFinite(v float64) bool { return kernel.IsFinite(v) }

// checkFinite names the first value that is NaN or infinite.
func checkFinite(what string, values []float64) error {
	return badValue(prepare.CheckFinite(what, values))
}

// checkNonNegative refuses an option that is negative, NaN or infinite.
func checkNonNegative[N ~int | ~int64 | ~float64](field string, v N) error {
	if v < 0 || !isFinite(float64(v)) {
		return errorf(ErrValue, "%s is %v; it must be finite and not negative", field, v)
	}
	return nil
}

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
	if err := checkCells(row, c.Columns, c.Features); err != nil {
		return err
	}
	limit, scale, numbers := c.largestValue(), c.settled().InputScale, slices.Clone(row)
	for j, column := range c.Columns {
		if column.isCategorical() || math.IsNaN(row[j]) {
			numbers[j], _ = scale.steps.Affine(j)
		}
	}
	return c.checkRow("input", numbers, c.Features, scale, -limit, limit)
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
	scaled, steps := make([]float64, len(row)), scale.orZero()
	steps.KeepsUnits = false // the limits are those of the engine's values
	if err := steps.Apply(scaled, row); err != nil {
		return fmt.Errorf("%w (among the %ss)", badValue(err), what)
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
		if err := checkCells(s.Inputs.Row(row, input), c.Columns, c.Features); err != nil {
			return inRow(err, row)
		}
		if values := s.Targets.Row(row, target); checkFinite("target", values) != nil {
			return inRow(c.checkTarget(values), row)
		}
	}
	return nil
}
