package backprop

import (
	"cmp"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/profile"
)

// A model is the state of a Network: a configuration and weights. It changes only
// while its writer has shut out all readers, and never while pinned; see networkLock.
type model struct {
	// cfg is resolved, and a nil scale is one that may still be learned. The model shares the
	// slices of its scales with its engine and nobody else, as Train changes them in place.
	cfg Config
	history
	profile *profile.Profile // nil until training has seen a row
	engine  engine.Network
	use     modelUse
}

// A history says where a model's settings and weights came from.
type history struct {
	touched bool // the weights are not those of the seed
	ownRate bool // the caller chose the learning rate
	learned learnedScales
	origin  origin
	errors  *errorModel // nil unless it has intervals
}

// learnedScales says which scales are training's to choose, and not the caller's.
type learnedScales struct{ inputs, targets bool }

// An origin is what a later default fit needs to know of the earlier ones.
type origin struct {
	Learns        bool // the network is from Learn
	HasOpenLayers bool // Learn chooses its hidden layers
	HasOpenOutput bool // Learn chooses between Linear and Exp, and whether answers may be negative
	IsGiven       bool // the profile does not describe all that the weights have learned
	IsNoBetter    bool // than a constant, by the last fit's report
}

// hasGivenWeights reports whether m, which is touched, has learned from rows that it knows nothing of.
func (m *model) hasGivenWeights() bool {
	return m.origin.IsGiven || m.profile == nil || m.profile.IsPartial
}

// newModel returns a model whose weights are all zero.
func newModel(given Config) (*model, error) {
	cfg, err := given.resolve()
	if err != nil {
		return nil, err
	}
	m := &model{cfg: cfg, engine: engine.New(cfg.spec())}
	m.ownRate = given.LearningRate != 0
	m.learned = cfg.unitScales()
	return m, nil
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

// spec describes m to the engine. Only Learn sets networks side by side, and only where it chooses the layers.
func (m *model) spec() engine.Spec {
	spec := m.cfg.spec()
	spec.KeepsZeros = m.origin.HasOpenLayers
	return spec
}

var engineLosses = [...]engine.Loss{
	SquaredError: engine.SquaredError,
	CrossEntropy: engine.CrossEntropy,
	SplitError:   engine.SplitError,
	Poisson:      engine.Poisson,
}

// restoreModel returns a model whose engine has the given weights. Unlike SetWeights, it leaves
// a nil scale for Fit to learn. It takes any rate but the library's for the caller's own.
func restoreModel(cfg Config, weights []float64) (*model, error) {
	m, err := newModel(cfg)
	if err != nil {
		return nil, err
	}
	if err := m.cfg.checkWeights(weights, m.cfg.largestValue()); err != nil {
		return nil, err
	}
	m.engine.SetWeights(weights)
	m.touched = cfg.InputScale != nil && cfg.TargetScale != nil
	m.ownRate = m.cfg.LearningRate != m.cfg.defaultRate() && m.cfg.LearningRate != m.cfg.learnedRate()
	return m, nil
}

// orOpen adds the scales that c leaves nil.
func (l learnedScales) orOpen(c *Config) learnedScales {
	return learnedScales{l.inputs || c.InputScale == nil, l.targets || c.TargetScale == nil}
}

func (m *model) clone() *model {
	c := &model{cfg: m.cfg.withOwnScales(), history: m.history}
	c.engine = engine.New(c.spec())
	c.copyFrom(m)
	return c
}

// copyFrom makes an earlier clone of src equal to it again, and keeps its scratch valid.
func (m *model) copyFrom(src *model) {
	cfg := src.cfg
	cfg.InputScale = cmp.Or(m.cfg.InputScale, cfg.InputScale) // the engine brings its own up to date
	cfg.TargetScale = cmp.Or(m.cfg.TargetScale, cfg.TargetScale)
	m.cfg = cfg
	m.history = src.history
	m.profile = src.profile.CloneInto(m.profile)
	m.engine.CopyFrom(src.engine)
}

// snapshot returns the configuration and the engine's weights of one moment. Those act on
// scaled values, also where a scale keeps raw units for callers.
func (n *Network) snapshot() (Config, []float64, error) {
	m, err := n.pin()
	if err != nil {
		return Config{}, nil, err
	}
	defer m.unpin()
	return m.cfg.clone(), m.engine.Weights(), nil
}

// explainQuery explains why input had no finite answer, and leaves none in dst.
func (m *model) explainQuery(dst, input []float64) error {
	err := m.cfg.explainQuery(input)
	if err == errOverflow {
		clear(dst)
	}
	return err
}

// explainStep explains why the engine refused a row of the right lengths.
func (m *model) explainStep(input, target []float64) error {
	diverged := errorf(ErrDiverged, "this step would overflow the weights; look for a huge value, or lower the learning rate (now %v)", m.cfg.LearningRate)
	return cmp.Or(m.cfg.checkInput(input), m.cfg.checkTarget(target), diverged)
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
