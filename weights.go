package backprop

import (
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
)

// This file turns the engine's weights into those that callers see, and back. They differ where a
// scale keeps raw units, as those do that Train alone has learned: callers see it folded in.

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

// unitScales says which scales keep raw units. Each stands for one that a caller left nil.
func (c *Config) unitScales() learnedScales {
	return learnedScales{c.InputScale.orZero().KeepsUnits, c.TargetScale.orZero().KeepsUnits}
}

func (c *Config) keepsUnits() bool { return c.unitScales() != learnedScales{} }

// trainsScales says which of m's scales Train alone has learned from m's own rows.
func (m *model) trainsScales() learnedScales {
	if m.profile == nil {
		return learnedScales{}
	}
	keeps := m.cfg.unitScales()
	inputs, targets := m.profile.Following()
	return learnedScales{keeps.inputs && inputs, keeps.targets && targets}
}

// without returns c with no scaling in place of some of its scales, but for any shares.
func (c Config) without(scales learnedScales) Config {
	if scales.inputs {
		c.InputScale = &Normalizer{prepare.Scale{Shares: c.InputScale.steps.Shares}}
	}
	if scales.targets {
		c.TargetScale = &Normalizer{}
	}
	return c
}

// outerFrame returns what the weights that callers see are relative to.
func (c *Config) outerFrame() prepare.Frame {
	outer := c.without(c.unitScales())
	return prepare.Frame{
		Inputs:  outer.encoder(),
		Targets: prepare.NewEncoder(outer.TargetScale.orZero(), nil, c.outputs()),
		IsExp:   c.Output == Exp,
	}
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
	if dropped := m.trainsScales(); dropped != (learnedScales{}) {
		m = &model{cfg: m.cfg.without(dropped).clone(), history: m.history, profile: m.profile.CloneInto(nil)}
		m.profile.Unfollow(dropped.inputs, dropped.targets)
		m.engine = engine.New(m.spec())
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
	m.touched, m.errors = true, nil
	m.origin.IsGiven, m.origin.IsNoBetter = true, false
	return m, nil
}
