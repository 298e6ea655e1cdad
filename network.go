package backprop

import (
	"sync/atomic"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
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
	m.engine.SetOnline(engine.Online{Seen: prepare.NewRanges(m.cfg.inputs())})
	return &Network{model: m}, nil
}

// Train takes one gradient step on one row: it subtracts LearningRate times the
// loss's gradient from the weights. Once it has its scratch, it does not allocate.
//
// Train suits rows that arrive one by one, in raw units. Where Config has no scale
// and neither Fit nor SetWeights has been called, it steps on values standardised by
// a running mean and deviation. For a whole data set, [Network.Fit] is faster and
// more accurate.
//
// No row can ruin the network: the step on a wild one, with a scaled value far beyond
// the ordinary, is cut short. It returns [ErrDiverged] if the step could overflow a
// weight, and [ErrBusy] while Fit runs.
func (n *Network) Train(input, target []float64) error {
	return n.train(input, target)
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
func (n *Network) QueryInto(dst, input []float64) error {
	return n.query(dst, input)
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

// Weights returns a copy of the weights: layer by layer and unit by unit, each
// unit's bias (if any) and then one weight per input. They act on values scaled as
// [Network.Config] says; the running scales of Train are folded into them.
//
// In the first layer, the inputs that are numbers come first. Each column's further
// weights follow: for its categories and one for all others, or for any knots that
// [Learn] chose, and then one for a gap if it is Optional.
func (n *Network) Weights() []float64 {
	m, err := n.pin()
	if err != nil {
		return nil
	}
	defer m.unpin()
	return m.weights()
}

// SetWeights replaces the weights, given in the order of [Network.Weights]. From
// then on a nil scale means none. To copy a fitted network, use [Network.Clone]: the
// weights alone lack its scaling and categories. It returns [ErrBusy] while Fit runs.
func (n *Network) SetWeights(weights []float64) error {
	m, err := n.lock()
	if err != nil {
		return err
	}
	defer n.mu.unlock()
	if err := m.checkWeights(weights); err != nil {
		return err
	}
	m.setWeights(weights)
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
	m.use.writing.DirectStep = kernel.Direct{} // it holds the old rate
	return nil
}

// Config returns a copy of the configuration in force, with defaults filled in and
// with any scaling, columns and names that Fit learned. A network made from it and given the
// same weights gives the same answers.
func (n *Network) Config() Config {
	m, err := n.pin()
	if err != nil {
		return Config{}
	}
	defer m.unpin()
	return m.config()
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
