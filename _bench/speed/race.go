package main

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/backprop/backprop/_bench/internal/harness"
)

// turn is about how many seconds a runner gets in a round, if one call takes less.
const turn = 0.04

// A lane is one runner in a race: ours, or a peer on a number of threads.
type lane struct {
	peer    *harness.Peer // nil for ours
	threads int
	run     harness.Runner
	pause   func() error
	once    bool // as in race

	seconds, scores []float64 // of one call, for each round
}

// An entry is a peer's part in a race.
type entry struct {
	peer *harness.Peer
	job  harness.Job
}

// A race times ours and the peers by turns.
type race struct {
	ours    harness.Runner
	entries []entry
	cores   int  // each peer tries every number of threads up to this
	rounds  int  // unless the flag overrides it
	once    bool // a turn is one call, whose work depends on the round
}

// run returns the fastest lane of each peer that is present, and ours under nil.
func (r race) run() (map[*harness.Peer]*lane, error) {
	lanes := []*lane{{threads: r.cores, run: r.ours, pause: func() error { return nil }, once: r.once}}
	for _, e := range r.entries {
		cores := r.cores
		if e.peer == harness.Nnet { // it has no threads
			cores = 1
		}
		for threads := 1; threads <= cores && takesPart(e.peer); threads++ {
			process, err := e.peer.Start(e.job, threads)
			if err != nil {
				return nil, err
			}
			defer process.Close()
			if err := process.Pause(); err != nil {
				return nil, err
			}
			lanes = append(lanes, &lane{peer: e.peer, threads: threads, run: process.Run, pause: process.Pause, once: r.once})
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(r.cores))
	for round := range cmp.Or(*rounds, r.rounds) {
		for _, l := range lanes {
			if round >= 2 && slices.ContainsFunc(lanes, l.isOutrunBy) {
				continue
			}
			if err := cmp.Or(l.takeTurn(round), l.pause()); err != nil {
				return nil, err
			}
		}
	}
	fastest := map[*harness.Peer]*lane{}
	for _, l := range lanes {
		if best := fastest[l.peer]; best == nil || l.time() < best.time() {
			fastest[l.peer] = l
		}
	}
	return fastest, nil
}

// takeTurn adds a round's figures. Short calls first run uncounted for part of a
// turn, which wakes the threads, fills the caches and tells how many calls fit.
func (l *lane) takeTurn(round int) error {
	calls := 1
	result, err := l.run(round, calls)
	if err == nil && !l.once && result.Seconds < turn {
		for err == nil && result.Seconds < turn/8 {
			calls *= 2
			result, err = l.run(round, calls)
		}
		if err == nil {
			calls = max(1, int(float64(calls)*turn/result.Seconds))
			result, err = l.run(round, calls)
		}
	}
	l.seconds, l.scores = append(l.seconds, result.Seconds/float64(calls)), append(l.scores, result.Score)
	return err
}

// isOutrunBy reports whether this lane's turns are long, and the same peer is so much
// faster in another that they can be saved.
func (l *lane) isOutrunBy(other *lane) bool {
	return other.peer == l.peer && slices.Min(l.seconds) > max(10*turn, 1.3*other.time())
}

// time returns the seconds of a call. Where every round does the same work it takes
// the fastest, since a busy machine only ever adds time.
func (l *lane) time() float64 {
	if l.once {
		return median(l.seconds)
	}
	return slices.Min(l.seconds)
}

func (l *lane) score() float64 { return median(l.scores) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
