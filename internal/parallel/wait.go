package parallel

import (
	"sync"
	"sync/atomic"
	"time"
)

// spinTime is about what it costs to put a thread to sleep and wake it again.
const spinTime = 50 * time.Microsecond

// spinUntil reports whether done became true within spinTime.
func spinUntil(done func() bool) bool {
	// The count ends the loop where the clock stands still, as it does in testing/synctest.
	const mostSpins, spinsPerLook = 1 << 18, 1 << 7
	var start time.Time
	for spins := 1; !done(); spins++ {
		switch {
		case spins == spinsPerLook:
			start = time.Now()
		case spins%spinsPerLook == 0 && (spins == mostSpins || time.Since(start) > spinTime):
			return false
		}
	}
	return true
}

// A Spinner spins through short waits for a lock, since a goroutine that sleeps gives up its
// CPU, and in a busy process may not get one back for milliseconds. Once a wait proves long, as
// when the holder has no CPU, it skips the next few, and more if such waits are common.
// The zero Spinner is ready.
type Spinner struct{ skips, lastSkips atomic.Int32 }

// Until reports whether done became true soon. If not, the caller should sleep.
func (s *Spinner) Until(done func() bool) bool {
	const mostSkips = 100
	switch {
	case done():
		return true
	case s.skips.Load() > 0:
		s.skips.Add(-1)
	case spinUntil(done):
		s.lastSkips.Store(s.lastSkips.Load() * 15 / 16)
		return true
	default:
		skips := min(1+4*s.lastSkips.Load(), mostSkips)
		s.skips.Store(skips)
		s.lastSkips.Store(skips)
	}
	return false
}

// Lock locks mu.
func (s *Spinner) Lock(mu *sync.Mutex) {
	if !s.Until(mu.TryLock) {
		mu.Lock()
	}
}

// A countdown is a sync.WaitGroup for one waiter, which spins before it sleeps.
type countdown struct {
	count    atomic.Int32
	sleeping atomic.Bool
	wake     chan struct{}
}

func (c *countdown) init() { c.wake = make(chan struct{}, 1) }

func (c *countdown) add(n int) { c.count.Add(int32(n)) }

func (c *countdown) isZero() bool { return c.count.Load() == 0 }

// subtract reports whether it woke the waiter.
func (c *countdown) subtract(n int) bool {
	if c.count.Add(int32(-n)) > 0 || !c.sleeping.Load() {
		return false
	}
	select {
	case c.wake <- struct{}{}:
	default: // an earlier signal is still there
	}
	return true
}

func (c *countdown) wait() {
	if spinUntil(c.isZero) {
		return
	}
	c.sleeping.Store(true)
	for !c.isZero() {
		<-c.wake
	}
	c.sleeping.Store(false)
}
