package backprop

import (
	"cmp"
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
	furnish(*desk)
	queryBatch(inputs table, rows []int) (*Matrix, error)
	meanLoss(context.Context, *team, *samples) (float64, error)
	fit(context.Context, *team, *fitJob) (Report, error)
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
	copyGently(c.params, e.params)
	return c
}

// ask answers one row into dst, using the scratch of d. m may be nil.
func (m *model) ask(d *desk, dst, input []float64) error {
	if err := m.checkLengths(input, "dst", dst); err != nil {
		return err
	}
	if d.ask(m.core, dst, input) {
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

// query is ask into a new slice.
func (m *model) query(d *desk, input []float64) ([]float64, error) {
	if m == nil {
		return nil, errZeroNetwork
	}
	outputs := make([]float64, m.cfg.outputs())
	if err := m.ask(d, outputs, input); err != nil {
		return nil, err
	}
	return outputs, nil
}

// step trains on one row, using the scratch of d.
func (m *model) step(d *desk, input, target []float64) error {
	if err := m.checkLengths(input, "target", target); err != nil {
		return err
	}
	if d.step(m.core, input, target, m.cfg.LearningRate) {
		m.touched = true
		return nil
	}
	return cmp.Or(m.cfg.checkInput(input), m.cfg.checkTarget(target),
		errorf(ErrDiverged, "this step would overflow the weights; lower the learning rate (now %v) or scale the data", m.cfg.LearningRate))
}

// checkLengths checks an input, and a named slice that should match the outputs.
func (m *model) checkLengths(input []float64, name string, outputs []float64) error {
	switch {
	case m == nil:
		return errZeroNetwork
	case len(input) != m.cfg.inputs():
		return errorf(ErrShape, "input has %d values, but the network has %d inputs", len(input), m.cfg.inputs())
	case len(outputs) != m.cfg.outputs():
		return errorf(ErrShape, "%s has %d values, but the network has %d outputs", name, len(outputs), m.cfg.outputs())
	}
	return nil
}
