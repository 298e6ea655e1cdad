package engine

import (
	"sync/atomic"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// A sharedEncoder spreads a loader's encoding over a pool. Left to the caller, wide rows
// take so long that the helpers would give up waiting before every step.
type sharedEncoder[T kernel.Float] struct {
	pool    *parallel.Pool
	loaders []loader[T] // by worker; they fill the same rows, from scratch of their own
	runTask func(worker, part int)

	// The call under way.
	src    source[T]
	failed atomic.Bool
}

// share has so many workers of pool do the encoding of l.
func (l *loader[T]) share(pool *parallel.Pool, workers int) {
	s := &sharedEncoder[T]{pool: pool, loaders: make([]loader[T], workers)}
	for w := range s.loaders {
		s.loaders[w] = *l
		s.loaders[w].scratch, s.loaders[w].arranged = prepare.NewScratch[T](l.Encoder, l.lo, l.hi), nil
	}
	s.runTask = func(worker, part int) {
		if !s.loaders[worker].fillPart(s.src, span.First(len(s.src.rows)).Part(part, workers)) {
			s.failed.Store(true)
		}
	}
	l.shared = s
}

func (s *sharedEncoder[T]) fill(src source[T]) bool {
	s.src = src
	s.pool.Run(len(s.loaders), len(s.loaders), s.runTask)
	return !s.failed.Swap(false)
}
