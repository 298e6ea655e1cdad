package engine

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// An Objective finds the loss, and perhaps its gradient, over any number of rows in a
// fixed amount of memory. It cuts the rows into chunks that depend only on their
// number, and sums the chunks in order. So the workers do not affect the bits.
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
	blocks := span.RoundUp(span.CeilDiv(len(rows), w.blockRows()), chunks)
	size := min(w.blockRows(), span.RoundUp(span.CeilDiv(len(rows), blocks), 4))
	blocks = span.CeilDiv(len(rows), size)

	var failed atomic.Bool
	w.pool.Run(len(w.workers), chunks, func(worker, i int) {
		me, chunk := w.worker(worker), &w.chunks[i]
		kernel.Clear(me.gradient)
		loss, mine := 0.0, span.First(blocks).Part(i, chunks)
		for b := mine.From; b < mine.To && !isDone(w.ctx); b++ {
			end := min((b+1)*size, len(rows))
			block := rows[b*size : end]
			me.dropout.Key = uint32(random.Mix(noise + uint64(b)))
			me.weigh(s, block, rows[end:], len(rows))
			if !me.runSamples(s, block, me.planFor(len(block), me.write).Run) {
				failed.Store(true)
				return
			}
			loss += me.loss(s, block)
		}
		chunk.loss = loss
		if i == 0 {
			kernel.Copy(gradient, me.gradient)
		} else {
			chunk.gradient = kernel.Clone(chunk.gradient, me.gradient)
		}
	})
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	if failed.Load() {
		return 0, s.rowError()
	}
	loss := w.chunks[0].loss
	for _, chunk := range w.chunks[1:chunks] {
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
	for i, row := range rows {
		p.rowFactors[i] = T(s.RowWeight(row) * factor)
	}
}

// MeanLoss implements [Network].
func (e *Engine[T]) MeanLoss(ctx context.Context, pool *parallel.Pool, s *Samples) (float64, error) {
	return e.NewObjective(ctx, pool, false, 0).MeanLoss(s, nil)
}

// isDone is a cheaper test than ctx.Err, which takes a lock in Go 1.24.
func isDone(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	default:
		return false
	}
}
