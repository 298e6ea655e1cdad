package backprop

import (
	"fmt"
	"math"
	"slices"
)

// samples is some rows of a Dataset, lined up with a network.
type samples struct {
	data            Dataset
	inputs, targets table
	rows            []int   // those in use, ascending; none has weight zero
	weight          float64 // of those rows together
	entropy         float64 // their targets' mean entropy, which CrossEntropy leaves out
}

// lineUp checks d and matches its columns to the network's. Only once the scaling
// is known can use pick the rows.
func (c *Config) lineUp(d Dataset) (s *samples, err error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	s = &samples{data: d, inputs: table{Matrix: d.Inputs}, targets: table{Matrix: d.Targets}}
	if s.inputs.arrange, err = c.matchFeatures(d); err != nil {
		return nil, err
	}
	if s.targets.arrange, err = c.matchClasses(d); err != nil {
		return nil, err
	}
	s.rows = d.rowsInUse()
	return s, s.checkUnused(c)
}

// checkUnused refuses NaN and Inf in the rows of weight zero, which nothing else reads.
func (s *samples) checkUnused(cfg *Config) error {
	input, target := make([]float64, cfg.inputs()), make([]float64, cfg.outputs())
	for row, weight := range s.data.RowWeights {
		if weight > 0 {
			continue
		}
		if values := s.inputs.row(row, input); checkFinite("input", values) != nil {
			return inRow(cfg.checkInput(values), row)
		}
		if values := s.targets.row(row, target); checkFinite("target", values) != nil {
			return inRow(cfg.checkTarget(values), row)
		}
	}
	return nil
}

// prepare is lineUp and then use of all rows, for a network whose scaling is final.
func (c *Config) prepare(d Dataset) (*samples, error) {
	s, err := c.lineUp(d)
	if err != nil {
		return nil, err
	}
	return s.use(c, s.rows), nil
}

// use returns s narrowed to the given rows.
func (s *samples) use(cfg *Config, rows []int) *samples {
	part := &samples{data: s.data, inputs: s.inputs, targets: s.targets, rows: rows}
	for _, row := range rows {
		part.weight += s.data.weight(row)
	}
	if cfg.Loss != CrossEntropy {
		return part
	}
	buffer, scales := make([]float64, cfg.outputs()), !cfg.TargetScale.isIdentity()
	for _, row := range rows {
		targets := s.targets.row(row, buffer)
		if scales {
			_ = cfg.TargetScale.transform(buffer, targets) // a bad target is found when it is loaded
			targets = buffer
		}
		part.entropy += s.data.weight(row) / part.weight * entropy(targets, cfg.Output)
	}
	return part
}

// entropy returns the least cross-entropy that any outputs have with the targets.
func entropy(targets []float64, output Activation) (h float64) {
	term := func(p float64) float64 {
		if p*(1-p) == 0 || p < 0 {
			return 0
		}
		return -p * math.Log(p)
	}
	total := 0.0
	for _, t := range targets {
		if total += t; t*(1-t) > 0 {
			if h += term(t); output == Sigmoid {
				h += term(1 - t)
			}
		}
	}
	if output == Softmax {
		h -= term(total)
	}
	return h
}

// explain names the first row that a network cannot take.
func (s *samples) explain(cfg *Config) error {
	input, target := make([]float64, cfg.inputs()), make([]float64, cfg.outputs())
	for _, row := range s.rows {
		if err := cfg.checkInput(s.inputs.row(row, input)); err != nil {
			return inRow(err, row)
		}
		if err := cfg.checkTarget(s.targets.row(row, target)); err != nil {
			return inRow(err, row)
		}
	}
	return errScaledOverflow
}

// adoptNames gives c the names of d where it has none.
func (c *Config) adoptNames(d Dataset) {
	if len(c.Features) == 0 && len(d.Features) == c.inputs() {
		c.Features = slices.Clone(d.Features)
	}
	if n := len(d.Classes); len(c.Classes) == 0 && (n == c.outputs() || n == 2 && c.isBinary()) {
		c.Classes = slices.Clone(d.Classes)
	}
}

// learnScaling fills in the scales that are nil.
func (c *Config) learnScaling(s *samples) (err error) {
	// A column that is almost always the same, like the corner of an image, has a
	// tiny deviation. Dividing by that would blow up its rare other values.
	const mostDeviations = 6
	if c.InputScale == nil {
		c.InputScale, err = standardize(s.inputs, c.inputs(), s.data.RowWeights, c.Shares, mostDeviations)
	}
	if err == nil && c.TargetScale == nil && c.Output == Linear {
		c.TargetScale, err = standardize(s.targets, c.outputs(), s.data.RowWeights, false, math.Inf(1))
	}
	if err == nil {
		*c = c.settled()
		return nil
	}
	// Prefer a message that gives the column's name.
	raw := *c
	raw.Float32, raw.InputScale = false, nil
	if named := s.explain(&raw); named != errScaledOverflow {
		return named
	}
	return fmt.Errorf("%w (while learning the scaling)", err)
}

var errScaledOverflow = errorf(ErrValue, "a value of the data overflows when scaled")
