package backprop

import (
	"cmp"
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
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
	touched    bool // the weights are not those of the seed
	ownRate    bool // the caller chose the learning rate
	learned    learnedScales
	experience experience
}

// learnedScales says which scales are training's to choose, and not the caller's.
type learnedScales struct{ inputs, targets bool }

// experience is what a later Fit weighs its own rows against.
type experience struct {
	Rows    float64 // that the weights stood for after the last fit; 0 if that is not known
	Penalty float64 // of the last fit by the recipe
}

// newModel returns a model whose weights are all zero.
func newModel(given Config) (*model, error) {
	cfg, err := given.resolve()
	if err != nil {
		return nil, err
	}
	m := &model{cfg: cfg, engine: engine.New(cfg.spec())}
	m.ownRate = given.LearningRate != 0
	// A scale that Train kept for another network stands for one that its caller left nil.
	m.learned = learnedScales{cfg.InputScale.orZero().KeepsUnits, cfg.TargetScale.orZero().KeepsUnits}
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

var engineLosses = [...]engine.Loss{SquaredError: engine.SquaredError, CrossEntropy: engine.CrossEntropy, SplitError: engine.SplitError}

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

func (c *Config) checkWeights(weights []float64, limit float64) error {
	if want := c.weightCount(); len(weights) != want {
		return errorf(ErrShape, "got %d weights, but the network has %d", len(weights), want)
	}
	for i, w := range weights {
		if !(math.Abs(w) <= limit) {
			return errorf(ErrValue, "weight %d is %v; it must be finite in the network's precision", i, w)
		}
	}
	return nil
}

// withoutUnitScales returns c less the scales that keep raw units, on the given sides.
func (c Config) withoutUnitScales(inputs, targets bool) Config {
	if scale := c.InputScale.orZero(); inputs && scale.KeepsUnits {
		c.InputScale = &Normalizer{prepare.Scale{Shares: scale.Shares}}
	}
	if targets && c.TargetScale.orZero().KeepsUnits {
		c.TargetScale = &Normalizer{}
	}
	return c
}

func (c *Config) keepsUnits() bool {
	return c.InputScale.orZero().KeepsUnits || c.TargetScale.orZero().KeepsUnits
}

// outerFrame returns what the weights that callers see are relative to.
func (c *Config) outerFrame() prepare.Frame {
	outer := c.withoutUnitScales(true, true)
	return prepare.Frame{Inputs: outer.encoder(), Targets: prepare.NewEncoder(outer.TargetScale.orZero(), nil, c.outputs())}
}

// weights returns the engine's weights, with any scale that keeps raw units folded in.
func (m *model) weights() []float64 {
	c := &m.cfg
	if !c.keepsUnits() {
		return m.engine.Weights()
	}
	return prepare.Carry(m.engine.Weights(), c.Layers, c.NoBias, m.engine.Frame(), c.outerFrame(), true)
}

// withWeights returns m, or a copy, with weights as callers give them. From then on a scale that
// was left open means none, so one that Train has kept for this network is dropped.
func (m *model) withWeights(weights []float64) (*model, error) {
	if m.profile != nil && m.cfg.keepsUnits() {
		m = m.withoutTrainsScales()
	}
	c := &m.cfg
	if c.keepsUnits() {
		if err := c.checkWeights(weights, math.MaxFloat64); err != nil {
			return nil, err
		}
		weights = prepare.Carry(weights, c.Layers, c.NoBias, c.outerFrame(), m.engine.Frame(), true)
	}
	if err := c.checkWeights(weights, c.largestValue()); err != nil {
		return nil, err
	}
	m.engine.SetWeights(weights)
	// The recipe may start anew, and then learn a scale that the caller never gave.
	m.learned = m.learned.orOpen(c)
	m.cfg = c.settled()
	m.touched = true
	m.experience = experience{}
	return m, nil
}

// withoutTrainsScales returns a copy of m, of zero weights, less the scales that keep raw units
// and follow its rows.
func (m *model) withoutTrainsScales() *model {
	inputs, targets := m.profile.Following()
	inputs = inputs && m.cfg.InputScale.steps.KeepsUnits
	targets = targets && m.cfg.TargetScale.steps.KeepsUnits
	if !inputs && !targets {
		return m
	}
	next := &model{cfg: m.cfg.withoutUnitScales(inputs, targets).clone(), history: m.history, profile: m.profile.CloneInto(nil)}
	next.profile.Unfollow(inputs, targets)
	next.engine = engine.New(next.cfg.spec())
	return next
}

// orOpen adds the scales that c leaves nil.
func (l learnedScales) orOpen(c *Config) learnedScales {
	return learnedScales{l.inputs || c.InputScale == nil, l.targets || c.TargetScale == nil}
}

func (m *model) clone() *model {
	c := &model{cfg: m.cfg.withOwnScales()}
	c.engine = engine.New(c.cfg.spec())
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
