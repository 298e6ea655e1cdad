package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A helper is a worker other than the caller. Its goroutine lives only while rounds follow
// each other closely: it never sleeps, but ends, and is invited again.
type helper struct {
	invited atomic.Bool // its timer is set, or its goroutine runs; whoever sets this owns pause
	timer   *time.Timer
	pause   time.Duration // before its next start
}

const (
	// A helper that ends before it has worked this long did not pay for its start and its
	// spinning. That is what happens when threads outnumber the cores that they really get.
	leastUsefulWork = 8 * spinTime

	// Each such start doubles the pause before the next.
	shortestPause, longestPause = 2 * spinTime, 20 * time.Millisecond

	// A helper yields between tasks this often, long before the runtime would preempt it in the
	// middle of one. So it takes little from a process that has become busy.
	longestTurn = 10 * spinTime
)

// invite has a helper start once a CPU is free for it.
//
// It sets a timer, because a go statement cannot be taken back, and queues the goroutine
// behind the caller, where other CPUs are slow to take it. The runtime wakes an idle CPU to
// run a timer that is due, and the goroutine starts there at once. If none is idle, the
// timer stays unfired for as long as the caller runs, and Stop cancels it.
func (p *Pool) invite(worker int) {
	switch h := &p.helpers[worker]; {
	case h.invited.Load() || h.invited.Swap(true):
	case h.timer == nil:
		h.timer = time.AfterFunc(0, func() { p.help(worker) })
	default:
		h.timer.Reset(h.pause)
	}
}

// help is a helper's goroutine. One that starts after Stop finds nothing to do.
func (p *Pool) help(worker int) {
	p.running.add(1)
	defer p.running.subtract(1)
	h := &p.helpers[worker]
	returned := false
	defer func() {
		if !returned { // a task called runtime.Goexit
			h.invited.Store(false)
		}
	}()
	for !returned {
		if p.serve(worker) >= leastUsefulWork {
			h.pause = 0
		} else {
			h.pause = min(max(2*h.pause, shortestPause), longestPause)
		}
		h.invited.Store(false)
		// A round that began just now took this helper to be present, and did not invite it.
		returned = p.shares[worker].isEmpty() || h.invited.Swap(true)
	}
}

// serve works on rounds until the next is slow to come, and returns how long it worked.
func (p *Pool) serve(worker int) (worked time.Duration) {
	own, epoch, turnEnd := &p.shares[worker], time.Now(), longestTurn
	turnIsOver := func() bool { return time.Since(epoch) > turnEnd }
	for !p.stopped.Load() {
		start := time.Since(epoch)
		wokeCaller := p.work(worker, turnIsOver)
		end := time.Since(epoch)
		switch worked += end - start; {
		case wokeCaller: // which is next in line on this CPU, so spinning would hold it up
			return worked
		case end > turnEnd:
			p.yield()
			turnEnd = time.Since(epoch) + longestTurn
		case !spinUntil(func() bool { return !own.isEmpty() || p.stopped.Load() }):
			return worked
		}
	}
	return worked
}

// yield lets any other goroutine have the CPU. Meanwhile the helper holds no task and counts
// as not started, so nobody waits for it.
func (p *Pool) yield() {
	p.running.subtract(1)
	runtime.Gosched()
	p.running.add(1)
}
