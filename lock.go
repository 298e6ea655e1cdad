package backprop

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/parallel"
)

// A shardedLock is a readers-writer lock that hands each holder its own scratch. The
// readers of a sync.RWMutex all write one counter, which costs more than a small
// query once two cores share it. Here a reader locks one shard, and a writer all.
//
// There is one shard until two calls meet. Further shards are kept near a core by a
// sync.Pool.
type shardedLock struct {
	first   shard
	sharded atomic.Bool // there are extra shards
	writing atomic.Bool // a writer wants them

	extra  []*shard // guarded by first, as is turn
	turn   int
	nearby sync.Pool
}

// A shard is a lock and the scratch that it guards.
type shard struct {
	mu      sync.Mutex
	scratch engine.Scratch
	_       [parallel.CacheLine]byte
}

// rlock locks a shard for reading. The caller must call runlock.
func (l *shardedLock) rlock() *shard {
	if !l.sharded.Load() && l.first.mu.TryLock() {
		return &l.first
	}
	if l.writing.Load() {
		l.first.mu.Lock() // queue behind the writer, so as not to starve it
		return &l.first
	}
	if s, _ := l.nearby.Get().(*shard); s != nil && s.mu.TryLock() {
		return s
	}
	// Use the first shard this time, and pick another for the next.
	l.first.mu.Lock()
	if l.turn++; l.turn >= len(l.extra) {
		l.turn = 0
		if len(l.extra) < runtime.GOMAXPROCS(0) {
			l.turn, l.extra = len(l.extra), append(l.extra, new(shard))
			l.sharded.Store(true)
		}
	}
	l.nearby.Put(l.extra[l.turn])
	return &l.first
}

func (l *shardedLock) runlock(s *shard) {
	s.mu.Unlock()
	if s != &l.first {
		l.nearby.Put(s)
	}
}

// lock shuts out all others. The caller may use the first shard.
func (l *shardedLock) lock() {
	l.first.mu.Lock()
	if len(l.extra) > 0 {
		l.writing.Store(true)
		for _, s := range l.extra {
			s.mu.Lock()
		}
	}
}

func (l *shardedLock) unlock() {
	if len(l.extra) > 0 {
		for _, s := range l.extra {
			s.mu.Unlock()
		}
		l.writing.Store(false)
	}
	l.first.mu.Unlock()
}

var (
	errZeroNetwork = errorf(ErrValue, "the Network is empty; make one with New, Load or ReadONNX")
	errFitting     = errorf(ErrBusy, "Fit is running; wait for it, or work on a Clone")
)

// query answers one row. For a tiny network the calls down to the kernels cost as much as
// the arithmetic, so an uncontended caller goes to them directly.
func (n *Network) query(dst, input []float64) error {
	if s := &n.mu.first; !n.mu.sharded.Load() && s.mu.TryLock() {
		var err error
		if direct := &s.scratch.DirectQuery; !direct.Fits(input, dst) {
			err = n.model.queryInto(&s.scratch, dst, input)
		} else if !direct.Run(&input[0], &dst[0]) {
			err = n.model.refuse(dst, input)
		}
		s.mu.Unlock()
		return err
	}
	s := n.mu.rlock()
	defer n.mu.runlock(s)
	return n.model.queryInto(&s.scratch, dst, input)
}

// train takes one step, by the same direct way if it can.
func (n *Network) train(input, target []float64) error {
	if s := &n.mu.first; !n.mu.sharded.Load() && s.mu.TryLock() {
		direct := &s.scratch.DirectStep
		done := direct.Fits(input, target) && n.isIdle() && direct.Run(&input[0], &target[0])
		s.mu.Unlock()
		if done {
			return nil
		}
	}
	m, err := n.lock()
	if err != nil {
		return err
	}
	defer n.mu.unlock()
	return m.step(&n.mu.first.scratch, input, target)
}

// pin returns the model, which will not change until the caller unpins it. Unlike a
// lock, a pin holds nobody up: a writer moves on to a copy.
func (n *Network) pin() (*model, error) {
	defer n.mu.runlock(n.mu.rlock())
	if n.model == nil {
		return nil, errZeroNetwork
	}
	n.model.pins.Add(1)
	return n.model, nil
}

func (m *model) unpin() { m.pins.Add(-1) }

// lock returns the model for changing. If it succeeds, the caller must unlock n.mu.
func (n *Network) lock() (*model, error) {
	n.mu.lock()
	switch {
	case n.model == nil:
		n.mu.unlock()
		return nil, errZeroNetwork
	case n.fitting:
		n.mu.unlock()
		return nil, errFitting
	case n.model.pins.Load() > 0:
		n.install(n.model.clone())
	}
	return n.model, nil
}

// isIdle reports whether the holder of the first shard may change the model without lock.
func (n *Network) isIdle() bool {
	return len(n.mu.extra) == 0 && !n.fitting && n.model.pins.Load() == 0
}

// install makes m the network's model, and drops all scratch. The caller holds the lock.
func (n *Network) install(m *model) {
	n.model = m
	for _, s := range append([]*shard{&n.mu.first}, n.mu.extra...) {
		s.scratch = engine.Scratch{}
	}
}

// snapshot returns the configuration and the weights of one moment.
func (n *Network) snapshot() (Config, []float64, error) {
	m, err := n.pin()
	if err != nil {
		return Config{}, nil, err
	}
	defer m.unpin()
	return m.config(), m.engine.Weights(), nil
}

// replace makes m the model of a network that may be in use, or zero.
func (n *Network) replace(m *model) error {
	n.mu.lock()
	defer n.mu.unlock()
	if n.fitting {
		return errFitting
	}
	n.install(m)
	return nil
}
