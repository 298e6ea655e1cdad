// Package parallel shares work among goroutines, in a process that has other work too.
package parallel

import (
	"runtime"
	"sync/atomic"

	"github.com/backprop/backprop/internal/span"
)

// A Pool runs rounds of tasks on the calling goroutine and some helpers.
//
// Each worker starts on its own share of a round, which keeps data in its cache, and then
// takes what is left of the others'. So the caller waits only for tasks that are under
// way, and does the whole round itself if no helper gets a CPU.
type Pool struct {
	shares  []share  // one per worker; the caller's is the first
	helpers []helper // likewise, with the first unused; nil until a round is shared
	task    func(worker, task int)
	failure atomic.Pointer[failure] // the first of a helper in this round
	stopped atomic.Bool

	_       [CacheLine]byte
	pending countdown // tasks of this round that have not ended
	_       [CacheLine]byte
	running countdown // helpers
}

const (
	// CacheLine keeps apart what different cores write.
	CacheLine = 128

	// WorkPerHelper is the least work, in multiply-adds of a vector, that pays for
	// starting a goroutine.
	WorkPerHelper = 1 << 17
)

// A failure holds what a task panicked with, or nil if it called runtime.Goexit.
type failure struct{ value any }

// New returns a pool of so many workers, but at most GOMAXPROCS. Zero means as many as can
// run at once. The caller must call Stop.
func New(workers int) *Pool {
	if workers == 0 {
		workers = runtime.NumCPU()
	}
	if workers > 1 {
		workers = min(workers, runtime.GOMAXPROCS(0), mostWorkers)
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

// Run calls task for each of so many tasks, on the first so many workers. If a task panics
// or calls runtime.Goexit, the tasks that have not begun are dropped, and Run does the same
// once the others have ended.
func (p *Pool) Run(workers, tasks int, task func(worker, task int)) {
	if workers = min(workers, tasks); workers <= 1 {
		for i := range tasks {
			task(0, i)
		}
		return
	}
	p.share(workers, tasks, task)
	if f := p.failure.Load(); f != nil {
		if f.value == nil {
			runtime.Goexit()
		}
		panic(f.value)
	}
}

// Invite starts the helpers for a round of so many workers that is about to be run.
func (p *Pool) Invite(workers int) {
	for w := 1; w < workers; w++ {
		p.init()
		p.invite(w)
	}
}

func (p *Pool) init() {
	if p.helpers == nil {
		p.helpers = make([]helper, p.Size())
		p.pending.init()
		p.running.init()
	}
}

func (p *Pool) share(workers, tasks int, task func(worker, task int)) {
	p.init()
	p.task = task
	p.failure.Store(nil)
	p.pending.add(tasks)
	for w := range workers {
		p.shares[w].set(span.First(tasks).Part(w, workers), workers)
	}
	p.Invite(workers)
	defer p.pending.wait() // also if a task of the caller's panics
	p.work(0, func() bool { return false })
}

// work does tasks until none is left to begin or its turn is over, and reports whether it then
// woke the caller.
func (p *Pool) work(worker int, turnIsOver func() bool) (wokeCaller bool) {
	taken, returned := 0, false
	defer func() {
		if !returned {
			if worker > 0 {
				p.failure.CompareAndSwap(nil, &failure{recover()})
			}
			for i := range p.shares {
				taken += p.shares[i].takeAll()
			}
		}
		wokeCaller = taken > 0 && p.pending.subtract(taken)
	}()
	for i := range p.shares {
		s := &p.shares[(worker+i)%len(p.shares)]
		for !s.isEmpty() && !turnIsOver() {
			task, ok := s.take(worker, i == 0)
			if !ok {
				break
			}
			taken++
			p.task(worker, task)
		}
	}
	returned = true
	return
}

// Stop withdraws the invitations of helpers that have not started, and waits for those that
// run to end. One that is still in line for a CPU will return without touching a task.
func (p *Pool) Stop() {
	p.stopped.Store(true)
	for i := range p.helpers {
		if timer := p.helpers[i].timer; timer != nil {
			timer.Stop()
		}
	}
	p.running.wait()
}
