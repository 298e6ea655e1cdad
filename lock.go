package backprop

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A gate is a readers-writer lock that hands each holder its own scratch. The
// readers of a sync.RWMutex all write one counter, which costs more than a small
// query once two cores share it. Here a reader locks one seat, and a writer all.
//
// There is one seat until two calls meet. Further seats are kept near a core by a
// sync.Pool.
type gate struct {
	first   seat
	crowded atomic.Bool // there are extra seats
	writing atomic.Bool // a writer wants them

	extra  []*seat // guarded by first, as is turn
	turn   int
	nearby sync.Pool
}

// A seat is a lock and the scratch that it guards.
type seat struct {
	mu sync.Mutex
	desk
	_ [cacheLine]byte
}

// enter locks a seat for reading. The caller must call leave.
func (g *gate) enter() *seat {
	if !g.crowded.Load() && g.first.mu.TryLock() {
		return &g.first
	}
	return g.enterCrowd()
}

func (g *gate) enterCrowd() *seat {
	if g.writing.Load() {
		g.first.mu.Lock() // queue behind the writer, so as not to starve it
		return &g.first
	}
	if s, _ := g.nearby.Get().(*seat); s != nil && s.mu.TryLock() {
		return s
	}
	// Use the first seat this time, and pick another for the next.
	g.first.mu.Lock()
	if g.turn++; g.turn >= len(g.extra) {
		g.turn = 0
		if len(g.extra) < runtime.GOMAXPROCS(0) {
			g.turn, g.extra = len(g.extra), append(g.extra, new(seat))
			g.crowded.Store(true)
		}
	}
	g.nearby.Put(g.extra[g.turn])
	return &g.first
}

func (g *gate) leave(s *seat) {
	s.mu.Unlock()
	if s != &g.first {
		g.nearby.Put(s)
	}
}

// lock shuts out all others. The caller may use the first seat.
func (g *gate) lock() {
	g.first.mu.Lock()
	if len(g.extra) > 0 {
		g.writing.Store(true)
		for _, s := range g.extra {
			s.mu.Lock()
		}
	}
}

func (g *gate) unlock() {
	if len(g.extra) > 0 {
		for _, s := range g.extra {
			s.mu.Unlock()
		}
		g.writing.Store(false)
	}
	g.first.mu.Unlock()
}

// clearSeats drops all scratch. The caller holds the lock.
func (g *gate) clearSeats() {
	for _, s := range append([]*seat{&g.first}, g.extra...) {
		s.desk = desk{}
	}
}
