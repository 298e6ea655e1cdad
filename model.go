package backprop

import (
	"cmp"
	"math"

	"github.com/backprop/backprop/internal/engine"
)

// A model is the state of a Network: a configuration and weights. It changes only
// while its writer has shut out all readers, and never while pinned; see networkLock.
type model struct {
	cfg        Config // resolved; a nil scale is one that Fit may still learn
	learned    learnedScales
	touched    bool                            // the weights are not those of the seed
	experience struct{ rows, penalty float64 } // of the fits so far; the engine counts the steps since
	engine     engine.Network
	use        modelUse
}

// newModel returns a model whose weights are all zero.
func newModel(cfg Config) (*model, error) {
	cfg, err := cfg.resolve()
	if err != nil {
		return nil, err
	}
	return &model{cfg: cfg, engine: engine.New(cfg.spec())}, nil
}

// spec describes a resolved configuration to the engine.
func (c *Config) spec() engine.Spec {
	scaled := c.settled()
	spec := engine.Spec{Layers: c.Layers, Leak: c.Slope, LogAnswers: c.Output == LogSoftmax, Loss: engineLosses[c.Loss], NoBias: c.NoBias, Float32: c.Float32,
		Columns: c.encodedColumns(), InputScale: scaled.InputScale.steps, TargetScale: scaled.TargetScale.steps}
	spec.TargetLo, spec.TargetHi = c.targetRange()
	for layer := range c.depth() {
		spec.Functions = append(spec.Functions, c.activation(layer).info().function)
	}
	return spec
}

var engineLosses = [...]engine.Loss{SquaredError: engine.SquaredError, CrossEntropy: engine.CrossEntropy, SplitError: engine.SplitError}

// restoreModel returns a model with the given weights. Unlike SetWeights, it leaves
// a nil scale for Fit to learn.
func restoreModel(cfg Config, weights []float64) (*model, error) {
	m, err := newModel(cfg)
	if err != nil {
		return nil, err
	}
	if err := m.checkWeights(weights); err != nil {
		return nil, err
	}
	m.engine.SetWeights(weights)
	m.touched = cfg.InputScale != nil && cfg.TargetScale != nil
	return m, nil
}

func (m *model) checkWeights(weights []float64) error {
	if want := m.cfg.weightCount(); len(weights) != want {
		return errorf(ErrShape, "got %d weights, but the network has %d", len(weights), want)
	}
	limit := m.cfg.largestValue()
	for i, w := range weights {
		if !(math.Abs(w) <= limit) {
			return errorf(ErrValue, "weight %d is %v; it must be finite in the network's precision", i, w)
		}
	}
	return nil
}

// config returns a copy of the configuration in force.
func (m *model) config() Config { return m.cfg.clone() }

// setWeights takes weights that act under m.cfg, in which a nil scale now means none.
func (m *model) setWeights(weights []float64) {
	online := *m.engine.Online()
	if online.Inputs, online.Targets = nil, nil; !m.touched {
		online.Seen = nil
	}
	m.engine.SetOnline(online)
	m.engine.SetWeights(weights)
	// The recipe may start anew, and then learn a scale that the caller never gave.
	m.learned = learnedScales{m.learned.inputs || m.cfg.InputScale == nil, m.learned.targets || m.cfg.TargetScale == nil}
	m.cfg, m.touched, m.experience.rows, m.experience.penalty = m.cfg.settled(), true, 0, 0
}

func (m *model) clone() *model {
	c := &model{engine: engine.New(m.cfg.spec())}
	c.copyFrom(m)
	return c
}

// copyFrom makes an earlier clone of src equal to it again, and keeps its scratch valid.
func (m *model) copyFrom(src *model) {
	m.cfg, m.learned, m.touched, m.experience = src.cfg, src.learned, src.touched, src.experience
	m.engine.CopyFrom(src.engine)
}

// queryInto answers one row into dst, using the scratch s. m may be nil.
func (m *model) queryInto(s *engine.Scratch, dst, input []float64) error {
	if err := m.checkLengths(input, "dst", dst); err != nil {
		return err
	}
	if s.Query(m.engine, dst, input) {
		return nil
	}
	return m.refuse(dst, input)
}

// refuse explains why input had no finite answer, and leaves none in dst.
func (m *model) refuse(dst, input []float64) error {
	err := m.cfg.explainQuery(input)
	if err == errOverflow {
		clear(dst)
	}
	return err
}

// query is queryInto with a new slice.
func (m *model) query(s *engine.Scratch, input []float64) ([]float64, error) {
	if m == nil {
		return nil, errZeroNetwork
	}
	outputs := make([]float64, m.cfg.outputs())
	if err := m.queryInto(s, outputs, input); err != nil {
		return nil, err
	}
	return outputs, nil
}

// queryBatch answers every row of inputs.
func (m *model) queryBatch(inputs *Matrix) (*Matrix, error) {
	if err := checkNotEmpty("the batch", inputs); err != nil {
		return nil, err
	}
	if inputs.cols != m.cfg.inputs() {
		return nil, errorf(ErrShape, "the batch has %d columns, but the network has %d inputs", inputs.cols, m.cfg.inputs())
	}
	switch answers, row := m.engine.QueryBatch(inputs.table()); {
	case answers != nil:
		return NewMatrix(inputs.rows, m.cfg.outputs(), answers), nil
	case row < 0:
		return nil, errOverflow
	default:
		return nil, inRow(m.cfg.explainQuery(inputs.Row(row)), row)
	}
}

// step trains on one row, using the scratch s.
func (m *model) step(s *engine.Scratch, input, target []float64) error {
	if err := m.checkLengths(input, "target", target); err != nil {
		return err
	}
	var before engine.Online
	if !m.touched {
		if err := cmp.Or(m.cfg.checkInput(input), m.cfg.checkTarget(target)); err != nil {
			return err
		}
		before = *m.engine.Online()
		m.engine.SetOnline(m.cfg.startRunning())
	}
	if s.Step(m.engine, input, target, engine.Rule{Rate: m.cfg.LearningRate, Tolerance: m.tolerance()}) {
		m.touched = true
		return nil
	}
	if !m.touched {
		m.engine.SetOnline(before)
	}
	return cmp.Or(m.cfg.checkInput(input), m.cfg.checkTarget(target),
		errorf(ErrDiverged, "this step would overflow the weights; look for a huge value, or lower the learning rate (now %v)", m.cfg.LearningRate))
}

// tolerance returns how far a step on an ordinary row may overshoot; see engine.Rule. A caller
// who chose the scale or the weights expects the plain step. At a rate of their own they always
// get it, and at the default unless it would plainly wreck the network.
func (m *model) tolerance() float64 {
	const stable, gross = 1, 50
	isDefault := m.cfg.LearningRate == m.cfg.defaultRate()
	switch {
	case m.hasRunningScale() || isDefault && m.learned.inputs && m.cfg.InputScale.orZero().Tails != nil:
		return stable
	case isDefault:
		return gross
	}
	return 0
}

// checkLength checks that there is a model, and that input suits it.
func (m *model) checkLength(input []float64) error {
	switch {
	case m == nil:
		return errZeroNetwork
	case len(input) != m.cfg.inputs():
		return errorf(ErrShape, "input has %d values, but the network has %d inputs", len(input), m.cfg.inputs())
	}
	return nil
}

// checkLengths is checkLength, and also checks a named slice that should match the outputs.
func (m *model) checkLengths(input []float64, name string, outputs []float64) error {
	if err := m.checkLength(input); err != nil || len(outputs) == m.cfg.outputs() {
		return err
	}
	return errorf(ErrShape, "%s has %d values, but the network has %d outputs", name, len(outputs), m.cfg.outputs())
}
