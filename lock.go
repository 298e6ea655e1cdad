package backprop

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/parallel"
)

// A networkLock guards a Network's model.
//
// At its centre is gate, a sync.RWMutex, which is fair: readers that meet a writer go in
// before the next one. But all who pass it write one counter, which costs more than a small
// query once cores share it. So a reader passes it only to open a slot, a mutex with scratch
// that later readers lock in its place. A writer passes it and closes the slots. A Train then
// opens the first slot to Train as well, until a reader comes to the gate.
//
// A slot is held for one row. A longer read pins the model, and a writer leaves a pinned model
// alone and moves on to a copy. So nobody waits for more than one row or one update.
type networkLock struct {
	writer  sync.Mutex   // held through a whole write; guards Network.fitting
	gate    sync.RWMutex // guards Network.model
	spinner parallel.Spinner

	lists sync.Mutex // guards these three among the readers that hold gate
	extra []*slot    // all but the first
	open  []*slot
	turn  int // where in extra to look for a free slot

	// Whoever holds a slot gives way to those at the gate. Otherwise a loop of calls could
	// lock it again and again, ahead of them.
	queued  atomic.Int32 // readers at the gate
	awake   atomic.Int32 // those of them that have not had to sleep
	closing atomic.Bool  // a writer is at the gate

	trains  atomic.Bool // the first slot is open to Train, and no other is open
	crowded atomic.Bool // two readers have met, so the first slot is not enough
	nearby  sync.Pool   // of *slot from extra: only a hint, which keeps each on one core
	_       [parallel.CacheLine]byte
	first   slot
}

// A slot lets one goroutine at a time use a model.
type slot struct {
	mu      sync.Mutex
	model   *model // nil while the slot is closed
	scratch *engine.Scratch
	index   int       // of its scratch in any model
	answer  []float64 // see QueryInto

	spreadOf      *model // see Interval
	spreadScratch engine.Scratch

	_ [parallel.CacheLine]byte
}

// A modelUse is the lock's part of a model. Scratch is here because it points into the weights.
type modelUse struct {
	pins   atomic.Int32 // −1 once the network has let go of the model too
	spares *spareModels // shared by all the copies of a model; nil until there is one

	writing engine.Scratch
	novel   []int             // see model.novelInputs
	gains   []float64         // see model.gains
	reading []*engine.Scratch // by slot

	references atomic.Pointer[referenceSet] // see model.references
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
		if l.admitsReader(s) {
			return s
		}
		n.runlock(s)
	}
	defer l.leaveGate(l.enterGate())
	l.spinner.Lock(&l.lists)
	defer l.lists.Unlock()
	if l.trains.Swap(false) {
		l.spinner.Lock(&l.first.mu) // wait for a Train under way
		l.first.mu.Unlock()
	}
	s := l.tryNearby()
	if s == nil {
		s = l.anySlot()
	}
	if s.model == nil && n.model != nil {
		l.openSlot(s, n.model)
	}
	return s
}

func (l *networkLock) admitsReader(s *slot) bool { return s.model != nil && !l.closing.Load() }

// enterGate takes gate for reading, and reports whether it did so without sleeping.
func (l *networkLock) enterGate() (awake bool) {
	l.queued.Add(1)
	l.awake.Add(1)
	if awake = l.spinner.Until(l.gate.TryRLock); !awake {
		l.awake.Add(-1)
		l.gate.RLock()
	}
	return awake
}

func (l *networkLock) leaveGate(awake bool) {
	l.gate.RUnlock()
	if l.queued.Add(-1); awake {
		l.awake.Add(-1)
	}
}

func (n *Network) runlock(s *slot) {
	s.mu.Unlock()
	if s != &n.mu.first {
		n.mu.nearby.Put(s)
	}
}

// tryNearby locks the slot that this core used last, or returns nil.
func (l *networkLock) tryNearby() *slot {
	s := &l.first
	if !l.firstSuffices() {
		s, _ = l.nearby.Get().(*slot)
	}
	if s == nil || !s.mu.TryLock() {
		return nil
	}
	return s
}

func (l *networkLock) firstSuffices() bool { return !l.crowded.Load() || l.trains.Load() }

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

// openSlot opens a slot that the caller has locked.
func (l *networkLock) openSlot(s *slot, m *model) {
	for len(m.use.reading) <= s.index {
		m.use.reading = append(m.use.reading, new(engine.Scratch))
	}
	s.model, s.scratch, l.open = m, m.use.reading[s.index], append(l.open, s)
}

// shutOut locks gate and closes the slots. The caller holds writer.
func (l *networkLock) shutOut() {
	// A reader that spins has no place in the gate's queue, so it is let in first.
	l.spinner.Until(func() bool { return l.awake.Load() == 0 })
	l.closing.Store(true)
	l.gate.Lock()
	l.trains.Store(false)
	for _, s := range l.open {
		l.spinner.Lock(&s.mu)
		s.model, s.scratch = nil, nil
		s.mu.Unlock()
	}
	l.open = l.open[:0]
	l.closing.Store(false)
}

// pin returns the model, which will not change until the caller unpins it.
func (n *Network) pin() (*model, error) {
	s := n.rlock()
	defer n.runlock(s)
	if s.model == nil {
		return nil, errZeroNetwork
	}
	s.model.pin()
	return s.model, nil
}

// pin is for a caller that holds a slot of m.
func (m *model) pin() { m.use.pins.Add(1) }

func (m *model) isPinned() bool { return m.use.pins.Load() > 0 }

func (m *model) unpin() {
	if m.use.pins.Add(-1) < 0 {
		m.use.spares.put(m)
	}
}

// lock returns the model for changing. If it succeeds, the caller may also replace n.model, and
// must unlock n.mu.
func (n *Network) lock() (*model, error) {
	l := &n.mu
	l.writer.Lock()
	if n.model == nil || n.fitting {
		defer l.writer.Unlock()
		if n.fitting {
			return nil, errFitting
		}
		return nil, errZeroNetwork
	}
	l.shutOut()
	if old := n.model; old.isPinned() {
		l.gate.Unlock() // queries flow while it is copied
		m := old.successor()
		l.shutOut()
		n.model = m
		old.unpin()
	}
	return n.model, nil
}

func (l *networkLock) unlock() {
	l.gate.Unlock()
	l.writer.Unlock()
}

// successor returns a copy of m, in the memory of an earlier one if it can.
func (m *model) successor() *model {
	if m.use.spares == nil {
		m.use.spares = new(spareModels)
	}
	next := m.use.spares.take()
	if next == nil {
		next = m.clone()
		next.use.spares = m.use.spares
		return next
	}
	next.copyFrom(m)
	next.use.pins.Store(0)
	return next
}

// spareModels holds earlier copies of a model that nobody reads. It is no channel, because a
// channel cannot be used both inside and outside a testing/synctest bubble.
type spareModels struct {
	mu     sync.Mutex
	count  int
	models [4]*model // enough for several overlapping reads
}

// put keeps m if there is room.
func (s *spareModels) put(m *model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count < len(s.models) {
		s.models[s.count] = m
		s.count++
	}
}

// take returns nil if there is no spare.
func (s *spareModels) take() *model {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count == 0 {
		return nil
	}
	s.count--
	m := s.models[s.count]
	s.models[s.count] = nil
	return m
}

// install makes m the network's model. The caller holds n.mu.writer.
func (n *Network) install(m *model) {
	n.mu.shutOut()
	n.model = m
	n.mu.gate.Unlock()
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
	m, err := n.lock()
	if err == nil {
		n.fitting = true
		n.mu.unlock()
	}
	return m, err
}

// endFit installs the fitted model, unless it is nil.
func (n *Network) endFit(fitted *model) {
	n.mu.writer.Lock()
	defer n.mu.writer.Unlock()
	if n.fitting = false; fitted != nil {
		n.install(fitted)
	}
}

// tryRead locks the first slot if it is open and one slot is enough, or else returns nil. It is
// the commonest way through rlock, written out, as for a tiny network calls cost as much as the
// arithmetic. The caller must unlock the slot's mutex.
func (l *networkLock) tryRead() *slot {
	s := &l.first
	if !l.firstSuffices() || !s.mu.TryLock() {
		return nil
	}
	if !l.admitsReader(s) {
		s.mu.Unlock()
		return nil
	}
	return s
}

// tryStep returns the model for changing if the last Train left the first slot open to the next,
// and nobody has come since. Otherwise it returns nil. The caller must call endStep.
func (l *networkLock) tryStep() *model {
	s := &l.first
	if l.queued.Load() != 0 || l.closing.Load() || !s.mu.TryLock() {
		return nil
	}
	if !l.trains.Load() || s.model.isPinned() {
		s.mu.Unlock()
		return nil
	}
	return s.model
}

func (l *networkLock) endStep() { l.first.mu.Unlock() }

// openToSteps lets tryStep have m, the network's model, once the caller unlocks l.
func (l *networkLock) openToSteps(m *model) {
	l.spinner.Lock(&l.first.mu)
	l.openSlot(&l.first, m)
	l.trains.Store(true)
	l.first.mu.Unlock()
}
