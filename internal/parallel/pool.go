// Package parallel shares work among goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/backprop/backprop/internal/span"
)

// A Pool runs rounds of tasks on the calling goroutine and some helpers. Rounds may
// be microseconds apart, so idle helpers spin for a while before they sleep.
//
// Each worker starts on its own share of a round, which keeps data in its cache,
// and then takes what is left of the others'. So a round never waits for a helper
// that has not been given a CPU.
type Pool struct {
	shares  []share // one per worker; the caller's is the first
	task    func(worker, task int)
	started int // helpers

	_       [CacheLine]byte
	pending atomic.Int32 // tasks of this round that have not ended
	_       [CacheLine]byte

	sleepers atomic.Int32
	stopped  atomic.Bool
	wake     chan struct{}
	waiting  atomic.Bool // the caller sleeps until the round is finished
	finished chan struct{}
	helpers  sync.WaitGroup
}

// spinsBeforeSleep is some 200 µs, which is longer than most waits between rounds.
const spinsBeforeSleep = 1 << 17

// CacheLine keeps apart what different cores write.
const CacheLine = 128

// A share is a worker's part of a round.
type share struct {
	state atomic.Uint64 // from the lowest bit: the next task, the end, the round's workers
	_     [CacheLine - 8]byte
}

const (
	taskBits    = 28
	taskMask    = 1<<taskBits - 1
	mostWorkers = 1<<(64-2*taskBits) - 1
)

// New returns a pool of at most so many workers; zero means GOMAXPROCS. Helpers
// start when first needed. The caller must call Stop.
func New(workers int) *Pool {
	if most := min(runtime.GOMAXPROCS(0), mostWorkers); workers == 0 || workers > most {
		workers = most
	}
	return &Pool{shares: make([]share, workers)}
}

// Size returns the most workers that the pool has.
func (p *Pool) Size() int { return len(p.shares) }

// WorkersFor returns how many workers a job keeps busy, given the least work that
// pays for one.
func (p *Pool) WorkersFor(work int64, least int64) int {
	return int(max(1, min(int64(p.Size()), work/least)))
}

// Run calls task for each of so many tasks, on the first so many workers.
func (p *Pool) Run(workers, tasks int, task func(worker, task int)) {
	if workers = min(workers, tasks); workers <= 1 {
		for i := range tasks {
			task(0, i)
		}
		return
	}
	if p.wake == nil {
		p.wake, p.finished = make(chan struct{}, p.Size()), make(chan struct{}, 1)
	}
	p.task = task
	p.pending.Store(int32(tasks))
	for w := range workers {
		own := span.First(tasks).Part(w, workers)
		p.shares[w].state.Store(uint64(workers)<<(2*taskBits) | uint64(own.To)<<taskBits | uint64(own.From))
	}
	p.wakeHelpers(workers - 1)
	p.work(0)
	for spins := 0; p.pending.Load() > 0; spins++ {
		if spins == spinsBeforeSleep {
			p.waiting.Store(true)
			if p.pending.Load() > 0 {
				<-p.finished
			}
			p.waiting.Store(false)
			spins = 0
		}
	}
}

// wakeHelpers makes sure that so many helpers are running.
func (p *Pool) wakeHelpers(helpers int) {
	woken := p.started < helpers
	for ; p.started < helpers; p.started++ {
		p.helpers.Add(1)
		go p.help(p.started + 1)
	}
	for range p.sleepers.Load() {
		woken = trySend(p.wake) || woken
	}
	if woken {
		// A goroutine just made ready waits behind this one, and other cores are slow
		// to take it from there. If this one yields, they take this one at once.
		runtime.Gosched()
	}
}

// work does tasks until none is left to start.
func (p *Pool) work(worker int) {
	done := int32(0)
	for i := range p.shares {
		s := &p.shares[(worker+i)%len(p.shares)]
		for task, ok := s.take(worker, i == 0); ok; task, ok = s.take(worker, i == 0) {
			p.task(worker, task)
			done++
		}
	}
	if done > 0 && p.pending.Add(-done) == 0 && p.waiting.Load() {
		trySend(p.finished)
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

func (p *Pool) help(worker int) {
	defer p.helpers.Done()
	own := &p.shares[worker]
	for spins := 0; !p.stopped.Load(); spins++ {
		switch {
		case !own.isEmpty():
			p.work(worker)
			spins = 0
		case spins >= spinsBeforeSleep:
			p.sleepers.Add(1)
			if own.isEmpty() {
				<-p.wake
			}
			p.sleepers.Add(-1)
			spins = 0
		}
	}
}

// trySend sends on a buffered channel unless it is full, and reports whether it did.
func trySend(c chan<- struct{}) bool {
	select {
	case c <- struct{}{}:
		return true
	default:
		return false
	}
}

// Stop ends the helpers and waits for them.
func (p *Pool) Stop() {
	if p.started > 0 {
		p.stopped.Store(true)
		close(p.wake)
		p.helpers.Wait()
	}
}

// WorkPerHelper is the least work, in multiply-adds of a vector, that pays for starting a
// goroutine.
const WorkPerHelper = 1 << 17
