package backprop

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A team runs rounds of tasks on the calling goroutine and some helpers. Rounds may
// be microseconds apart, so idle helpers spin for a while before they sleep.
//
// Each worker starts on its own share of a round, which keeps data in its cache,
// and then takes what is left of the others'. So a round never waits for a helper
// that has not been given a CPU.
type team struct {
	shares  []share // one per worker; the caller's is the first
	task    func(worker, task int)
	started int // helpers

	_       [cacheLine]byte
	pending atomic.Int32 // tasks of this round that have not ended
	_       [cacheLine]byte

	sleepers atomic.Int32
	stopped  atomic.Bool
	wake     chan struct{}
	waiting  atomic.Bool // the caller sleeps until the round is finished
	finished chan struct{}
	helpers  sync.WaitGroup
}

// spinsBeforeSleep is some 200 µs, which is longer than most waits between rounds.
const spinsBeforeSleep = 1 << 17

// cacheLine keeps apart what different cores write.
const cacheLine = 128

// A share is a worker's part of a round.
type share struct {
	state atomic.Uint64 // from the lowest bit: the next task, the end, the round's workers
	_     [cacheLine - 8]byte
}

const (
	taskBits    = 28
	taskMask    = 1<<taskBits - 1
	mostWorkers = 1<<(64-2*taskBits) - 1
)

// newTeam returns a team of at most so many workers; zero means GOMAXPROCS. Helpers
// start when first needed. The caller must call stop.
func newTeam(workers int) *team {
	if most := min(runtime.GOMAXPROCS(0), mostWorkers); workers == 0 || workers > most {
		workers = most
	}
	return &team{shares: make([]share, workers)}
}

func (t *team) size() int { return len(t.shares) }

// workersFor returns how many workers a job keeps busy, given the least work that
// pays for one.
func (t *team) workersFor(work int64, least int64) int {
	return int(max(1, min(int64(t.size()), work/least)))
}

// run calls task for each of so many tasks, on the first so many workers.
func (t *team) run(workers, tasks int, task func(worker, task int)) {
	if workers = min(workers, tasks); workers <= 1 {
		for i := range tasks {
			task(0, i)
		}
		return
	}
	if t.wake == nil {
		t.wake, t.finished = make(chan struct{}, t.size()), make(chan struct{}, 1)
	}
	t.task = task
	t.pending.Store(int32(tasks))
	for w := range workers {
		own := span{0, tasks}.part(w, workers)
		t.shares[w].state.Store(uint64(workers)<<(2*taskBits) | uint64(own.to)<<taskBits | uint64(own.from))
	}
	t.rouse(workers - 1)
	t.work(0)
	for spins := 0; t.pending.Load() > 0; spins++ {
		if spins == spinsBeforeSleep {
			t.waiting.Store(true)
			if t.pending.Load() > 0 {
				<-t.finished
			}
			t.waiting.Store(false)
			spins = 0
		}
	}
}

// rouse makes sure that so many helpers are running.
func (t *team) rouse(helpers int) {
	roused := t.started < helpers
	for ; t.started < helpers; t.started++ {
		t.helpers.Add(1)
		go t.help(t.started + 1)
	}
	for range t.sleepers.Load() {
		roused = nudge(t.wake) || roused
	}
	if roused {
		// A goroutine just made ready waits behind this one, and other cores are slow
		// to take it from there. If this one yields, they take this one at once.
		runtime.Gosched()
	}
}

// work does tasks until none is left to start.
func (t *team) work(worker int) {
	done := int32(0)
	for i := range t.shares {
		s := &t.shares[(worker+i)%len(t.shares)]
		for task, ok := s.take(worker, i == 0); ok; task, ok = s.take(worker, i == 0) {
			t.task(worker, task)
			done++
		}
	}
	if done > 0 && t.pending.Add(-done) == 0 && t.waiting.Load() {
		nudge(t.finished)
	}
}

func (s *share) isEmpty() bool {
	state := s.state.Load()
	return state&taskMask == state>>taskBits&taskMask
}

// take claims the first task for the share's owner, or the last for another worker
// of the same round.
func (s *share) take(worker int, owner bool) (task int, ok bool) {
	for {
		state := s.state.Load()
		next, end, workers := int(state&taskMask), int(state>>taskBits&taskMask), int(state>>(2*taskBits))
		switch {
		case next == end || worker >= workers:
			return 0, false
		case owner && s.state.CompareAndSwap(state, state+1):
			return next, true
		case !owner && s.state.CompareAndSwap(state, state-1<<taskBits):
			return end - 1, true
		}
	}
}

func (t *team) help(worker int) {
	defer t.helpers.Done()
	own := &t.shares[worker]
	for spins := 0; !t.stopped.Load(); spins++ {
		switch {
		case !own.isEmpty():
			t.work(worker)
			spins = 0
		case spins >= spinsBeforeSleep:
			t.sleepers.Add(1)
			if own.isEmpty() {
				<-t.wake
			}
			t.sleepers.Add(-1)
			spins = 0
		}
	}
}

// nudge sends on a buffered channel unless it is full, and reports whether it did.
func nudge(c chan<- struct{}) bool {
	select {
	case c <- struct{}{}:
		return true
	default:
		return false
	}
}

// stop ends the helpers and waits for them.
func (t *team) stop() {
	if t.started > 0 {
		t.stopped.Store(true)
		close(t.wake)
		t.helpers.Wait()
	}
}
