package backprop

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
)

// A networkLock guards a Network's model. At its centre is a sync.RWMutex, which is fair:
// readers that meet a writer go in before the next one. Nobody holds it for longer than an
// update, and readers hold it only to take one of two things:
//
//   - A query of one row takes a slot, which has its scratch. The slot then stays open to
//     later queries, which lock only it, and so write nothing that cores share. A writer
//     first closes the open slots.
//   - Any longer read takes a pin. A writer leaves a pinned model alone, and moves on to a
//     copy. The last reader hands the old model back, to hold the next copy.
type networkLock struct {
	writer sync.Mutex   // held through a whole write; guards Network.fitting
	gate   sync.RWMutex // held while the model changes; guards Network.model

	lists sync.Mutex // guards these three among the readers that hold gate
	extra []*slot    // all but the first
	open  []*slot
	turn  int // where in extra to look for a free slot

	crowded atomic.Bool // two queries have met, so the first slot is not enough
	nearby  sync.Pool   // of *slot: only a hint, which keeps each on one core
	first   slot
}

// A slot lets one goroutine at a time query a model.
type slot struct {
	mu      sync.Mutex
	model   *model // nil while the slot is closed
	scratch *engine.Scratch
	index   int       // of its scratch in any model
	answer  []float64 // see query
	_       [parallel.CacheLine]byte
}

// A modelUse is the lock's part of a model. Scratch is here because it points into the weights.
type modelUse struct {
	pins   atomic.Int32 // −1 once the network has let go of the model too
	spares *sync.Pool   // of *model: earlier copies that nobody reads

	writing engine.Scratch
	reading []*engine.Scratch // by slot
}

var (
	errZeroNetwork = errorf(ErrValue, "the Network is empty; make one with New, Load or ReadONNX")
	errFitting     = errorf(ErrBusy, "Fit is running; wait for it, or work on a Clone")
)

// rlock returns a locked slot, whose model is nil for a zero Network. The caller must call
// runlock.
func (n *Network) rlock() *slot {
	l := &n.mu
	if s := l.tryNearby(); s != nil {
		if s.model != nil {
			return s
		}
		n.runlock(s)
	}
	l.gate.RLock()
	l.lists.Lock()
	s := l.tryNearby()
	if s == nil {
		s = l.anySlot()
	}
	if m := n.model; s.model == nil && m != nil {
		for len(m.use.reading) <= s.index {
			m.use.reading = append(m.use.reading, new(engine.Scratch))
		}
		s.model, s.scratch, l.open = m, m.use.reading[s.index], append(l.open, s)
	}
	l.lists.Unlock()
	l.gate.RUnlock()
	return s
}

func (n *Network) runlock(s *slot) {
	s.mu.Unlock()
	if n.mu.crowded.Load() {
		n.mu.nearby.Put(s)
	}
}

// tryNearby locks the slot that this core used last, or returns nil.
func (l *networkLock) tryNearby() *slot {
	s := &l.first
	if l.crowded.Load() {
		s, _ = l.nearby.Get().(*slot)
	}
	if s == nil || !s.mu.TryLock() {
		return nil
	}
	return s
}

// anySlot locks a new slot until each core has one, and then the next that is free. It never
// waits, as the holder of a slot may have lost its CPU.
func (l *networkLock) anySlot() *slot {
	l.crowded.Store(true)
	if len(l.extra) >= runtime.GOMAXPROCS(0) {
		for range l.extra {
			l.turn = (l.turn + 1) % len(l.extra)
			if s := l.extra[l.turn]; s.mu.TryLock() {
				return s
			}
		}
	}
	s := &slot{index: 1 + len(l.extra)}
	s.mu.Lock()
	l.extra = append(l.extra, s)
	return s
}

// closeSlots waits for the queries under way. The caller holds gate, so no slot opens.
func (l *networkLock) closeSlots() {
	for _, s := range l.open {
		s.mu.Lock()
		s.model, s.scratch = nil, nil
		s.mu.Unlock()
	}
	l.open = l.open[:0]
}

// pin returns the model, which will not change until the caller unpins it.
func (n *Network) pin() (*model, error) {
	n.mu.gate.RLock()
	defer n.mu.gate.RUnlock()
	if n.model == nil {
		return nil, errZeroNetwork
	}
	n.model.use.pins.Add(1)
	return n.model, nil
}

func (m *model) unpin() {
	if m.use.pins.Add(-1) < 0 {
		m.use.spares.Put(m)
	}
}

// lock returns the model for changing. If it succeeds, the caller must unlock n.mu.
func (n *Network) lock() (*model, error) {
	l := &n.mu
	l.writer.Lock()
	if err := n.checkWritable(); err != nil {
		l.writer.Unlock()
		return nil, err
	}
	l.gate.Lock()
	if n.model.use.pins.Load() > 0 {
		n.moveToCopy()
	} else {
		l.closeSlots()
	}
	return n.model, nil
}

func (l *networkLock) unlock() {
	l.gate.Unlock()
	l.writer.Unlock()
}

func (n *Network) checkWritable() error {
	switch {
	case n.model == nil:
		return errZeroNetwork
	case n.fitting:
		return errFitting
	}
	return nil
}

// moveToCopy leaves the model to its readers, and closes the slots. Queries flow while it copies.
func (n *Network) moveToCopy() {
	n.mu.gate.Unlock()
	old := n.model
	if old.use.spares == nil {
		old.use.spares = new(sync.Pool)
	}
	m, _ := old.use.spares.Get().(*model)
	if m == nil {
		m = old.clone()
		m.use.spares = old.use.spares
	} else {
		m.copyFrom(old)
		m.use.pins.Store(0)
		m.use.writing.DirectStep = kernel.Direct{} // it may hold an old rate
	}
	n.mu.gate.Lock()
	n.mu.closeSlots()
	n.model = m
	old.unpin()
}

// install makes m the network's model. The caller holds n.mu.writer.
func (n *Network) install(m *model) {
	n.mu.gate.Lock()
	defer n.mu.gate.Unlock()
	n.mu.closeSlots()
	n.model = m
}

// replace makes m the model of a network that may be in use, or zero.
func (n *Network) replace(m *model) error {
	n.mu.writer.Lock()
	defer n.mu.writer.Unlock()
	if n.fitting {
		return errFitting
	}
	n.install(m)
	return nil
}

// beginFit turns other writers away until endFit, and returns the model.
func (n *Network) beginFit() (*model, error) {
	n.mu.writer.Lock()
	defer n.mu.writer.Unlock()
	if err := n.checkWritable(); err != nil {
		return nil, err
	}
	n.fitting = true
	return n.model, nil
}

// endFit installs the fitted model, unless it is nil.
func (n *Network) endFit(fitted *model) {
	n.mu.writer.Lock()
	defer n.mu.writer.Unlock()
	if n.fitting = false; fitted != nil {
		n.install(fitted)
	}
}

// snapshot returns the configuration and the weights of one moment.
func (n *Network) snapshot() (Config, []float64, error) {
	m, err := n.pin()
	if err != nil {
		return Config{}, nil, err
	}
	defer m.unpin()
	return m.config(), m.weights(), nil
}

// query answers one row.
func (n *Network) query(dst, input []float64) error {
	// For a tiny network, calls cost as much as the arithmetic. So this is the commonest way
	// through rlock, queryInto and runlock, written out.
	if s := &n.mu.first; !n.mu.crowded.Load() && s.mu.TryLock() {
		done := s.model != nil && s.scratch.DirectQuery.Fits(input, dst) && !kernel.Overlap(dst, input) &&
			s.scratch.DirectQuery.Run(&input[0], &dst[0])
		if s.mu.Unlock(); done {
			return nil
		}
	}
	s := n.rlock()
	defer n.runlock(s)
	if !kernel.Overlap(dst, input) {
		return s.model.queryInto(s.scratch, dst, input)
	}
	// The input must outlast a failure, to be tried again or explained.
	s.answer = append(s.answer[:0], dst...)
	err := s.model.queryInto(s.scratch, s.answer, input)
	if err == nil {
		copy(dst, s.answer)
	}
	return err
}

// train takes one step.
func (n *Network) train(input, target []float64) error {
	m, err := n.lock()
	if err != nil {
		return err
	}
	// For a tiny network, the calls down to the kernels cost as much as the arithmetic.
	if !m.use.writing.TryStep(input, target) {
		err = m.step(&m.use.writing, input, target)
	}
	n.mu.unlock()
	return err
}
