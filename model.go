package backprop

import (
	"context"
	"math"
	"sync/atomic"
)

// A model is the state of a Network: a configuration and weights. It changes only
// under the network's write lock, and never while pinned.
type model struct {
	cfg     Config // resolved; a nil scale is one that Fit may still learn
	touched bool   // trained or given weights, so the scaling is final
	core    core
	pins    atomic.Int32 // long reads under way
}

// A core is an engine of either precision.
type core interface {
	weights() []float64
	setWeights([]float64)
	randomize(seed uint64)
	cloneFor(Config) core
	furnish(*seat)
	queryBatch(inputs table, rows []int) (*Matrix, error)
	meanLoss(context.Context, *team, *samples) (float64, error)
	fit(context.Context, fitJob) (Report, error)
}

// newModel returns a model whose weights are all zero.
func newModel(cfg Config) (*model, error) {
	cfg, err := cfg.resolve()
	if err != nil {
		return nil, err
	}
	if cfg.Float32 {
		return &model{cfg: cfg, core: newEngine[float32](cfg)}, nil
	}
	return &model{cfg: cfg, core: newEngine[float64](cfg)}, nil
}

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
	m.core.setWeights(weights)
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
func (m *model) config() Config {
	if m.touched {
		return m.cfg.settled().clone()
	}
	return m.cfg.clone()
}

func (m *model) clone() *model {
	return &model{cfg: m.cfg, touched: m.touched, core: m.core.cloneFor(m.cfg)}
}

func (m *model) unpin() { m.pins.Add(-1) }

// cloneFor returns a copy of e for cfg, which may differ in scaling and names.
func (e *engine[T]) cloneFor(cfg Config) core {
	c := newEngine[T](cfg)
	copy(c.params, e.params)
	return c
}

// furnish gives s the scratch for e.
func (e *engine[T]) furnish(s *seat) {
	switch r := any(newRowRunner(e)).(type) {
	case *rowRunner[float32]:
		s.single = r
	case *rowRunner[float64]:
		s.double = r
	}
}

// ask answers one row of the right length, using the scratch of s. Calls through an
// interface would move the caller's slices to the heap, so it picks by hand.
func (m *model) ask(s *seat, dst, input []float64) error {
	if s.single == nil && s.double == nil {
		m.core.furnish(s)
	}
	if s.single != nil && s.single.ask(dst, input) || s.double != nil && s.double.ask(dst, input) {
		return nil
	}
	err := m.cfg.explainQuery(input)
	if err == errOverflow {
		clear(dst)
	}
	return err
}

// query is ask into a new slice, for any model and input.
func (m *model) query(s *seat, input []float64) ([]float64, error) {
	if m == nil {
		return nil, errZeroNetwork
	}
	if len(input) != m.cfg.inputs() {
		return nil, m.cfg.explainLengths(len(input), "", 0)
	}
	outputs := make([]float64, m.cfg.outputs())
	if err := m.ask(s, outputs, input); err != nil {
		return nil, err
	}
	return outputs, nil
}

// step trains on one row of the right length, as ask answers one.
func (m *model) step(s *seat, input, target []float64) error {
	if s.single == nil && s.double == nil {
		m.core.furnish(s)
	}
	rate := m.cfg.LearningRate
	if s.single != nil && s.single.step(input, target, rate) || s.double != nil && s.double.step(input, target, rate) {
		m.touched = true
		return nil
	}
	if err := m.cfg.checkInput(input); err != nil {
		return err
	}
	if err := m.cfg.checkTarget(target); err != nil {
		return err
	}
	return errorf(ErrDiverged, "this step would overflow the weights; lower the learning rate (now %v) or scale the data", rate)
}
