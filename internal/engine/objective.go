package engine

import (
	"context"
	"math/bits"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// An Objective finds the loss, and perhaps its gradient, over any number of rows in a
// fixed amount of memory.
type Objective[T kernel.Float] struct {
	*Engine[T]
	ctx     context.Context
	pool    *parallel.Pool
	learns  bool
	dropout float64
	workers []objectiveWorker[T]
	chunks  [mostChunks]chunkSum[T]
	vectors kernel.Vectors[T]
}

const (
	mostChunks = 16

	// workPerChunk is the least work, in multiply-adds of a vector, that pays for a
	// round of a pool that is already running.
	workPerChunk = 1 << 15
)

type objectiveWorker[T kernel.Float] struct {
	*pass[T]
	transposed, gradient []T
}

type chunkSum[T kernel.Float] struct {
	loss     float64
	gradient []T
}

// NewObjective returns an Objective that also finds the gradient if it learns.
func (e *Engine[T]) NewObjective(ctx context.Context, pool *parallel.Pool, learns bool, dropout float64) *Objective[T] {
	return &Objective[T]{Engine: e, ctx: ctx, pool: pool, learns: learns, dropout: dropout,
		workers: make([]objectiveWorker[T], pool.Size())}
}

// MeanLoss returns the weighted mean loss over s, which may be NaN or infinite.
func (w *Objective[T]) MeanLoss(s *Samples, gradient []T) (float64, error) {
	loss, err := w.Batch(s, s.Rows, 0, gradient)
	return s.LessEntropy(loss), err
}

// Batch returns some rows' share of the mean loss of s; see [Samples.LessEntropy]. If the
// Objective learns, it sets gradient to their estimate of the mean loss's gradient.
func (w *Objective[T]) Batch(s *Samples, rows []int, noise uint64, gradient []T) (float64, error) {
	chunks := w.chunksFor(len(rows))
	count := span.RoundUp(span.CeilDiv(len(rows), w.blockRows()), chunks)
	size := min(w.blockRows(), span.RoundUp(span.CeilDiv(len(rows), count), 4))
	all := newBlocks(span.First(len(rows)), size, chunks)
	err := all.run(w.ctx, w.pool, len(w.workers), func(worker int, b block) bool {
		me, chunk, some := w.worker(worker), &w.chunks[b.chunk], rows[b.From:b.To]
		if b.isFirst {
			kernel.Clear(me.gradient)
			chunk.loss = 0
		}
		me.dropout.Key = uint32(random.Mix(noise + uint64(b.number)))
		me.weigh(s, some, rows[b.To:], len(rows))
		if !me.runSamples(s, some, me.planFor(len(some), me.write).Run) {
			return false
		}
		chunk.loss += me.loss(s, some)
		if b.isLast && b.chunk == 0 {
			kernel.Copy(gradient, me.gradient)
		} else if b.isLast {
			chunk.gradient = kernel.Clone(chunk.gradient, me.gradient)
		}
		return true
	})
	if err != nil {
		return 0, s.blame(err)
	}
	loss := w.chunks[0].loss
	for _, chunk := range w.chunks[1:all.chunks] {
		loss += chunk.loss
		w.vectors.Combine(gradient, 1, gradient, 1, chunk.gradient)
	}
	return loss, nil
}

// chunksFor returns a power of two, which shares out evenly among few workers.
func (w *Objective[T]) chunksFor(rows int) int {
	const leastRows, mostValues = 48, 1 << 24
	work := int64(rows) * int64(w.RowWork())
	if w.learns {
		work *= 3
	}
	chunks := min(mostChunks, rows/leastRows, max(2, mostValues/len(w.params)), int(min(work/workPerChunk, mostChunks)))
	if chunks > 2 {
		chunks /= 2 // every chunk costs a copy and a sum of the gradient
	}
	return 1 << (bits.Len(uint(max(chunks, 1))) - 1)
}

func (w *Objective[T]) worker(i int) *objectiveWorker[T] {
	me := &w.workers[i]
	if me.pass == nil {
		me.pass = w.newPass(purpose{rows: w.blockRows(), scores: true, learns: w.learns, dropout: w.dropout})
		if w.learns {
			me.transposed, me.gradient = me.newTransposed(), kernel.Aligned[T](len(w.params))
		}
	}
	return me
}

func (me *objectiveWorker[T]) write(p *pass[T], plan *kernel.Program[T], rows span.Range) {
	if me.gradient == nil {
		p.writeScore(plan, rows)
		return
	}
	p.writeDeltas(plan, rows, me.transposed)
	p.addGradient(plan, rows.Len(), me.gradient)
}

// weigh sets the factors of some rows of s, out of a batch that stands for all of s. The next
// rows are prefetched.
func (p *pass[T]) weigh(s *Samples, rows, next []int, batch int) {
	for i, row := range next[:min(len(next), len(p.ahead))] {
		p.expect(&s.Inputs, i, row)
	}
	factor := -float64(len(s.Rows)) / float64(batch) / s.Weight
	factors := p.rowFactors[:len(rows)]
	for i, row := range rows {
		factors[i] = T(s.RowWeight(row) * factor)
	}
}

// MeanLoss implements [Network].
func (e *Engine[T]) MeanLoss(ctx context.Context, pool *parallel.Pool, s *Samples) (float64, error) {
	return e.NewObjective(ctx, pool, false, 0).MeanLoss(s, nil)
}
