package parallel

import (
	"sync/atomic"

	"github.com/backprop/backprop/internal/span"
)

// A share is a worker's part of a round. It is one word, so that a task is claimed in one
// step, and only by a worker of the round that it belongs to.
type share struct {
	state atomic.Uint64 // from the lowest bit: the next task, the end, the round's workers
	_     [CacheLine - 8]byte
}

const (
	taskBits    = 28
	taskMask    = 1<<taskBits - 1
	mostWorkers = 1<<(64-2*taskBits) - 1
)

func (s *share) set(tasks span.Range, workers int) {
	s.state.Store(uint64(workers)<<(2*taskBits) | uint64(tasks.To)<<taskBits | uint64(tasks.From))
}

func tasksOf(state uint64) span.Range {
	return span.Of(int(state&taskMask), int(state>>taskBits&taskMask))
}

func (s *share) isEmpty() bool { return tasksOf(s.state.Load()).Len() == 0 }

// take claims the first task for the share's owner, or the last for another worker.
func (s *share) take(worker int, owner bool) (task int, ok bool) {
	for {
		state := s.state.Load()
		switch tasks, workers := tasksOf(state), int(state>>(2*taskBits)); {
		case tasks.Len() == 0 || worker >= workers:
			return 0, false
		case owner && s.state.CompareAndSwap(state, state+1):
			return tasks.From, true
		case !owner && s.state.CompareAndSwap(state, state-1<<taskBits):
			return tasks.To - 1, true
		}
	}
}

// takeAll claims the tasks that are left, and returns their number.
func (s *share) takeAll() int { return tasksOf(s.state.Swap(0)).Len() }
