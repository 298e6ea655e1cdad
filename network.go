package backprop

// A Network is a feed-forward neural network. Make one with [New], [Load] or
// [ReadONNX]. The methods of a zero Network return [ErrValue] or nothing.
//
// Every method is safe to call from any goroutine. A query sees the weights from
// before or after an update, never a mix. A call that returns an error leaves the
// network as it was. All methods take and give raw units; see Config.InputScale.
type Network struct {
	gate    gate // guards the fields below
	model   *model
	fitting bool
}

// New returns a network with random weights, which depend only on cfg. It returns
// [ErrShape] or [ErrValue] for a configuration that makes no sense.
func New(cfg Config) (*Network, error) {
	m, err := newModel(cfg)
	if err != nil {
		return nil, err
	}
	m.core.randomize(cfg.Seed)
	return &Network{model: m}, nil
}

// Train takes one plain gradient step on one row: it subtracts LearningRate times
// the loss's gradient from the weights. Once it has its scratch, it does not allocate.
//
// Train suits rows that arrive one by one. It does not learn a scaling, so give
// inputs far from ±1 a Config.InputScale. For a whole data set, [Network.Fit] is
// faster and needs no tuning.
//
// It returns [ErrDiverged] if the step could overflow a weight, and [ErrBusy] while
// Fit runs.
func (n *Network) Train(input, target []float64) error {
	if s := &n.gate.first; !n.gate.crowded.Load() && s.mu.TryLock() { // see shortcut
		done := s.train.fits(input, target) && n.isIdle() && s.train.take(&input[0], &target[0])
		s.mu.Unlock()
		if done {
			return nil
		}
	}
	m, err := n.lock()
	if err != nil {
		return err
	}
	defer n.gate.unlock()
	return m.step(&n.gate.first.desk, input, target)
}

// Query returns the network's outputs for one row of inputs, in a new slice. They
// are always finite: an input that is not, or that overflows, gives [ErrValue].
func (n *Network) Query(input []float64) ([]float64, error) {
	s := n.gate.enter()
	defer n.gate.leave(s)
	return n.model.query(&s.desk, input)
}

// QueryInto is like [Network.Query], but writes to dst, which must have one value
// per output. Once it has its scratch, it does not allocate.
func (n *Network) QueryInto(dst, input []float64) error {
	if s := &n.gate.first; !n.gate.crowded.Load() && s.mu.TryLock() { // see shortcut
		var err error
		if !s.query.fits(input, dst) {
			err = n.model.ask(&s.desk, dst, input)
		} else if !s.query.take(&input[0], &dst[0]) {
			err = n.model.refuse(dst, input)
		}
		s.mu.Unlock()
		return err
	}
	s := n.gate.enterCrowd()
	defer n.gate.leave(s)
	return n.model.ask(&s.desk, dst, input)
}

// QueryBatch returns a row of outputs for each row of inputs, all from the same
// weights. They agree with those of [Network.Query] to rounding. Large batches are
// shared among up to GOMAXPROCS goroutines.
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
	if err := checkNotEmpty("the batch", inputs); err != nil {
		return nil, err
	}
	if inputs.cols != m.cfg.inputs() {
		return nil, errorf(ErrShape, "the batch has %d columns, but the network has %d inputs", inputs.cols, m.cfg.inputs())
	}
	return m.core.queryBatch(table{Matrix: inputs}, nil)
}

// Weights returns a copy of the weights: layer by layer and unit by unit, each
// unit's bias (if any) and then one weight per input. They act on scaled values.
func (n *Network) Weights() []float64 {
	m, err := n.pin()
	if err != nil {
		return nil
	}
	defer m.unpin()
	return m.core.weights()
}

// SetWeights replaces the weights, given in the order of [Network.Weights]. From
// then on the scaling is final. It returns [ErrBusy] while Fit runs.
func (n *Network) SetWeights(weights []float64) error {
	m, err := n.lock()
	if err != nil {
		return err
	}
	defer n.gate.unlock()
	if err := m.checkWeights(weights); err != nil {
		return err
	}
	m.core.setWeights(weights)
	m.touched = true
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
	defer n.gate.unlock()
	m.cfg.LearningRate = rate
	n.gate.first.train = shortcut{} // it holds the old rate
	return nil
}

// Config returns a copy of the configuration in force, with defaults filled in and
// with any scaling and names that Fit learned. A network made from it and given the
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

var (
	errZeroNetwork = errorf(ErrValue, "the Network is empty; make one with New, Load or ReadONNX")
	errFitting     = errorf(ErrBusy, "Fit is running; wait for it, or work on a Clone")
)

// pin returns the model, which will not change until the caller unpins it. Unlike a
// lock, a pin holds nobody up: a writer moves on to a copy.
func (n *Network) pin() (*model, error) {
	defer n.gate.leave(n.gate.enter())
	if n.model == nil {
		return nil, errZeroNetwork
	}
	n.model.pins.Add(1)
	return n.model, nil
}

// lock returns the model for changing. If it succeeds, the caller must unlock the gate.
func (n *Network) lock() (*model, error) {
	n.gate.lock()
	switch {
	case n.model == nil:
		n.gate.unlock()
		return nil, errZeroNetwork
	case n.fitting:
		n.gate.unlock()
		return nil, errFitting
	case n.model.pins.Load() > 0:
		n.install(n.model.clone())
	}
	return n.model, nil
}

// isIdle reports whether the holder of the first seat may change the model without lock.
func (n *Network) isIdle() bool {
	return len(n.gate.extra) == 0 && !n.fitting && n.model.pins.Load() == 0
}

// install makes m the network's model. The caller holds the gate's lock.
func (n *Network) install(m *model) {
	n.model = m
	n.gate.clearSeats()
}

// snapshot returns the configuration and the weights of one moment.
func (n *Network) snapshot() (Config, []float64, error) {
	m, err := n.pin()
	if err != nil {
		return Config{}, nil, err
	}
	defer m.unpin()
	return m.config(), m.core.weights(), nil
}

// replace makes m the model of a network that may be in use, or zero.
func (n *Network) replace(m *model) error {
	n.gate.lock()
	defer n.gate.unlock()
	if n.fitting {
		return errFitting
	}
	n.install(m)
	return nil
}
