package backprop

import (
	"context"
	"math/bits"
	"sync/atomic"
)

// A sweeper finds the loss, and perhaps its gradient, over any number of rows in a
// fixed amount of memory. It cuts the rows into chunks that depend only on their
// number, and sums the chunks in order. So the workers do not affect the bits.
type sweeper[T float] struct {
	*engine[T]
	ctx     context.Context
	crew    *team
	learns  bool
	dropout float64
	workers []sweepWorker[T]
	chunks  [mostChunks]sweepChunk[T]
	vectors vectors[T]
}

const (
	mostChunks = 16

	// workPerChunk is the least work, in multiply-adds of a vector, that pays for a
	// round of a team that is already running.
	workPerChunk = 1 << 15
)

type sweepWorker[T float] struct {
	*pass[T]
	turned, gradient []T
}

type sweepChunk[T float] struct {
	loss     float64
	gradient []T
}

func (e *engine[T]) newSweeper(ctx context.Context, crew *team, learns bool, dropout float64) *sweeper[T] {
	return &sweeper[T]{engine: e, ctx: ctx, crew: crew, learns: learns, dropout: dropout,
		workers: make([]sweepWorker[T], crew.size())}
}

// meanLoss returns the weighted mean loss over s, which may be NaN or infinite.
func (w *sweeper[T]) meanLoss(s *samples, gradient []T) (float64, error) {
	loss, err := w.sweep(s, s.rows, 0, gradient)
	return s.lessEntropy(loss), err
}

// lessEntropy turns the sum of pass.loss over all of s into the mean loss.
func (s *samples) lessEntropy(loss float64) float64 { return max(loss-s.entropy, 0) }

// sweep returns the sum of pass.loss over some rows of s. If the sweeper learns, it
// sets gradient to their estimate of the mean loss's gradient.
func (w *sweeper[T]) sweep(s *samples, rows []int, noise uint64, gradient []T) (float64, error) {
	chunks := w.chunksFor(len(rows))
	blocks := roundUp(ceilDiv(len(rows), w.blockRows()), chunks)
	size := min(w.blockRows(), roundUp(ceilDiv(len(rows), blocks), 4))
	blocks = ceilDiv(len(rows), size)

	var failed atomic.Bool
	w.crew.run(len(w.workers), chunks, func(worker, i int) {
		me, chunk := w.worker(worker), &w.chunks[i]
		clearGently(me.gradient)
		loss, mine := 0.0, span{0, blocks}.part(i, chunks)
		for b := mine.from; b < mine.to && !isDone(w.ctx); b++ {
			block := rows[b*size : min((b+1)*size, len(rows))]
			me.noise = mix(noise + uint64(b))
			if !me.planFor(len(block), me.write).run(me.gather(s, block, len(rows))) {
				failed.Store(true)
				return
			}
			loss += me.loss(s, block)
		}
		chunk.loss = loss
		if i == 0 {
			copyGently(gradient, me.gradient)
		} else {
			chunk.gradient = cloneGently(chunk.gradient, me.gradient)
		}
	})
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	if failed.Load() {
		return 0, s.explain(&w.cfg)
	}
	loss := w.chunks[0].loss
	for _, chunk := range w.chunks[1:chunks] {
		loss += chunk.loss
		w.vectors.combine(gradient, 1, gradient, 1, chunk.gradient)
	}
	return loss, nil
}

// chunksFor returns a power of two, which shares out evenly among few workers.
func (w *sweeper[T]) chunksFor(rows int) int {
	const leastRows, mostValues = 48, 1 << 24
	work := int64(rows) * int64(w.rowWork())
	if w.learns {
		work *= 3
	}
	chunks := min(mostChunks, rows/leastRows, max(2, mostValues/len(w.params)), int(min(work/workPerChunk, mostChunks)))
	if chunks > 2 {
		chunks /= 2 // every chunk costs a copy and a sum of the gradient
	}
	return 1 << (bits.Len(uint(max(chunks, 1))) - 1)
}

func (w *sweeper[T]) worker(i int) *sweepWorker[T] {
	me := &w.workers[i]
	if me.pass == nil {
		me.pass = w.newPass(purpose{rows: w.blockRows(), scores: true, learns: w.learns, dropout: w.dropout})
		if w.learns {
			me.turned, me.gradient = me.newTurned(), aligned[T](len(w.params))
		}
	}
	return me
}

func (me *sweepWorker[T]) write(p *pass[T], plan *program[T], rows span) {
	if me.gradient == nil {
		p.writeScore(plan, rows)
		return
	}
	p.writeDeltas(plan, rows, me.turned)
	p.addGradient(plan, rows.len(), me.gradient)
}

// gather points p at some rows of s, out of a batch that stands for all of s. Any
// rows in the spare capacity of rows are expected next.
func (p *pass[T]) gather(s *samples, rows []int, batch int) (inputs, targets []float64) {
	for i, row := range rows[len(rows):min(cap(rows), len(rows)+len(p.ahead))] {
		p.expect(s.inputs, i, row)
	}
	factor := -float64(len(s.rows)) / float64(batch) / s.weight
	for i, row := range rows {
		p.rowFactors[i] = T(s.data.weight(row) * factor)
	}
	return p.feeds[inputPort].gather(s.inputs, rows), p.feeds[outputPort].gather(s.targets, rows)
}

// meanLoss returns the weighted mean loss over s, which may be NaN or infinite.
func (e *engine[T]) meanLoss(ctx context.Context, crew *team, s *samples) (float64, error) {
	return e.newSweeper(ctx, crew, false, 0).meanLoss(s, nil)
}

func isDone(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	default:
		return false
	}
}
