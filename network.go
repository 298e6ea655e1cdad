package backprop

import (
	"sync/atomic"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
)

// A Network is a feed-forward neural network. Make one with [New], [Load] or
// [ReadONNX]. The methods of a zero Network return [ErrValue] or nothing.
//
// Every method is safe to call from any goroutine. A query sees the weights from
// before or after an update, never a mix, and waits for at most one update. Long
// reads such as QueryBatch, Evaluate and Save hold nobody up: an update that meets
// one moves on to a copy of the weights. A call that returns an error leaves the
// network as it was. All methods take and give raw units; see Config.InputScale.
type Network struct {
	mu      networkLock // guards the fields below; see lock.go
	model   *model
	fitting bool

	reader atomic.Pointer[recordReader] // the last that Row used
}

// New returns a network with random weights, which depend only on cfg. It returns
// [ErrShape] or [ErrValue] for a configuration that makes no sense.
func New(cfg Config) (*Network, error) {
	m, err := newModel(cfg)
	if err != nil {
		return nil, err
	}
	m.engine.Randomize(cfg.Seed)
	return &Network{model: m}, nil
}

// Train takes one gradient step on one row: it subtracts LearningRate times the
// loss's gradient from the weights. On a steady stream it does not allocate.
//
// Train suits rows that arrive one by one, in raw units. Where Config has no scale
// and SetWeights has not been called, it steps on values standardised by a sample of
// the recent rows. It also learns categories that it has never met; see [Column]. For
// a whole data set, [Network.Fit] is faster and more accurate.
//
// No row can ruin the network, because a step that would move the row's own answer
// far is shortened. With an InputScale of the caller's, ordinary rows are spared that.
// With a LearningRate of the caller's and no scaling, all rows are.
//
// It returns [ErrDiverged] if the step could overflow a weight, and [ErrBusy] while
// Fit runs.
func (n *Network) Train(input, target []float64) error {
	// In a run of steps, each finds the network left open by the one before.
	if m := n.mu.tryStep(); m != nil {
		if m.profile.OnlyCounts() && m.use.writing.TryStep(input, target) {
			m.profile.Rows++ // most rows are like the earlier ones, and take one call of the kernels
			n.mu.endStep()
			return nil
		}
		if m.isReadyFor(input, target) {
			err := m.step(input, target, true)
			n.mu.endStep()
			return err
		}
		n.mu.endStep()
	}
	if _, err := n.lock(); err != nil {
		return err
	}
	defer n.mu.unlock()
	return n.trainLocked(input, target)
}

// trainLocked is Train for a caller that has locked n.
func (n *Network) trainLocked(input, target []float64) error {
	m := n.model.readyFor(input, target) // a copy, if its shape must change
	if err := m.step(input, target, false); err != nil {
		return err
	}
	n.model = m
	n.mu.openToSteps(m)
	return nil
}

// step is backpropagation. Let a₀ be the scaled input and t the scaled target, and let
// layer l of L have the weights Wₗ, the biases bₗ and the activation fₗ.
//
//	The forward pass   zₗ = Wₗ·aₗ₋₁ + bₗ, and aₗ = fₗ(zₗ)   engine/forward.go
//	The last deltas    δ_L = (a_L − t) ⊙ f′(z_L)            engine/backward.go, outputDeltas
//	The other deltas   δₗ = (Wₗ₊₁ᵀ·δₗ₊₁) ⊙ fₗ′(zₗ)          engine/backward.go, backward
//	The bound          s = 1, or less for a step too long   engine/bound.go
//	The update         Wₗ −= s·rate·δₗ·aₗ₋₁ᵀ                engine/backward.go, addGradient
//	                   bₗ −= s·rate·δₗ
//
// With CrossEntropy or Poisson the last slope cancels, and δ_L = a_L − t. The example of Train
// writes all this out on Matrix, and engine/step.go runs it in this order.
func (m *model) step(input, target []float64, isInRun bool) error {
	if err := m.checkLengths(input, "target", target); err != nil {
		return err
	}
	novel := m.novelInputs(input)
	if err := m.checkNumbers(input, novel); err != nil {
		return err
	}

	rule := engine.Rule{Rate: m.cfg.LearningRate, IsOwnRate: m.ownRate, TargetsFollow: m.profile.Targets.Follows}
	if len(m.cfg.Columns) > 0 {
		rule.Gains = m.gains(input)
	}
	if !m.use.writing.Step(m.engine, input, target, &rule) {
		return m.explainStep(input, target)
	}

	// Only a row that was accepted joins the profile, which the scales follow.
	m.profile.AddRow(m.engine, m.engine.Frame(), input, target, novel)

	// If more rows like this one are likely, ready the quick way for them.
	m.use.writing.ExpectNothing()
	if isInRun && len(novel) == 0 && m.profile.HoldsMost() {
		m.use.writing.Expect(m.profile.Inputs.Ranges, m.profile.Targets.Ranges)
	}
	return nil
}

// Query returns the network's outputs for one row of inputs, in a new slice. They
// are always finite: an input that is not, or that overflows, gives [ErrValue].
func (n *Network) Query(input []float64) ([]float64, error) {
	s := n.rlock()
	defer n.runlock(s)
	return s.model.query(s.scratch, input)
}

// QueryInto is like [Network.Query], but writes to dst, which must have one value
// per output, and may overlap input. Once it has its scratch, it does not allocate.
func (n *Network) QueryInto(dst, input []float64) (err error) {
	if kernel.Overlap(dst, input) {
		return n.queryInPlace(dst, input)
	}
	if s := n.mu.tryRead(); s != nil {
		direct := &s.scratch.DirectQuery // the forward pass, with no calls on the way
		if !direct.Fits(input, dst) || !direct.Run(&input[0], &dst[0]) {
			err = s.model.queryInto(s.scratch, dst, input)
		}
		s.mu.Unlock()
		return err
	}
	s := n.rlock()
	defer n.runlock(s)
	return s.model.queryInto(s.scratch, dst, input)
}

// queryInPlace answers into a buffer first, since the input must outlast a failure to be
// tried again or explained.
func (n *Network) queryInPlace(dst, input []float64) error {
	s := n.rlock()
	defer n.runlock(s)
	s.answer = append(s.answer[:0], dst...)
	if err := s.model.queryInto(s.scratch, s.answer, input); err != nil {
		return err
	}
	copy(dst, s.answer)
	return nil
}

// queryInto is the forward pass of step, with a_L turned back into raw units. It uses the
// scratch s, and m may be nil.
func (m *model) queryInto(s *engine.Scratch, dst, input []float64) error {
	if err := m.checkLengths(input, "dst", dst); err != nil {
		return err
	}
	if !s.Query(m.engine, dst, input) {
		return m.explainQuery(dst, input)
	}
	return nil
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

// QueryBatch returns a row of outputs for each row of inputs, all from the same
// weights. They agree with those of [Network.Query] to rounding. Large batches are
// shared with the CPUs that are idle.
func (n *Network) QueryBatch(inputs *Matrix) (*Matrix, error) {
	if inputs.Rows() == 1 {
		outputs, err := n.Query(inputs.data)
		if err != nil {
			return nil, inRow(err, 0)
		}
		return NewMatrix(1, len(outputs), outputs), nil
	}
	m, err := n.pin()
	if err != nil {
		return nil, err
	}
	defer m.unpin()
	return m.queryBatch(inputs)
}

// queryBatch is the forward pass on blocks of rows; see engine/batch.go.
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

// Weights returns a copy of the weights: layer by layer and unit by unit, each
// unit's bias (if any) and then one weight per input. They act on values scaled as
// [Network.Config] says. After Train alone that is raw units, so that they copy the
// network on all but wild rows.
//
// In the first layer, the inputs that are numbers come first. Each column's further
// weights follow: for its categories and then for all others, or for any knots that
// [Learn] chose and the 55 hours, weekdays and seasons of a Time, and last one for a gap if it is Optional.
// After all the columns come the knots of any differences between two of them that Learn chose.
func (n *Network) Weights() []float64 {
	m, err := n.pin()
	if err != nil {
		return nil
	}
	defer m.unpin()
	return m.weights()
}

// SetWeights replaces the weights, given in the order of [Network.Weights]. From
// then on a scale that was left nil means none, unless Fit has learned one. To copy a
// fitted network, use [Network.Clone]: the weights alone lack its scaling and
// categories. It returns [ErrBusy] while Fit runs.
func (n *Network) SetWeights(weights []float64) error {
	m, err := n.lock()
	if err != nil {
		return err
	}
	defer n.mu.unlock()
	m, err = m.withWeights(weights)
	if err != nil {
		return err
	}
	n.model = m
	return nil
}

// SetLearningRate sets the step size of [Network.Train], which must be above zero.
// It returns [ErrBusy] while Fit runs.
func (n *Network) SetLearningRate(rate float64) error {
	if !(rate > 0 && isFinite(rate)) {
		return errorf(ErrValue, "the learning rate is %v; it must be finite and above zero", rate)
	}
	m, err := n.lock()
	if err != nil {
		return err
	}
	defer n.mu.unlock()
	m.cfg.LearningRate = rate
	m.ownRate = true
	return nil
}

// Config returns a copy of the configuration in force, with defaults filled in and
// with any scaling, columns and names that training learned. A network made from it and
// given the same weights gives the same answers.
func (n *Network) Config() Config {
	m, err := n.pin()
	if err != nil {
		return Config{}
	}
	defer m.unpin()
	return m.cfg.clone()
}

// Clone returns an independent copy. During a Fit, it copies the weights that
// queries see.
func (n *Network) Clone() *Network {
	m, err := n.pin()
	if err != nil {
		return new(Network)
	}
	defer m.unpin()
	return &Network{model: m.clone()}
}
