package engine

import (
	"context"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// A batchQuery answers the rows of a table, a block at a time.
type batchQuery struct {
	inputs prepare.Table
	rows   []int // nil: all
	count  int
	dst    []float64
}

func (q *batchQuery) row(i int) int {
	if q.rows == nil {
		return i
	}
	return q.rows[i]
}

// QueryBatch implements [Network].
func (e *Engine[T]) QueryBatch(inputs prepare.Table) (answers []float64, badRow int) {
	q, ok := batchQuery{inputs: inputs, count: inputs.Rows}, true
	if work := int64(inputs.Rows) * int64(e.RowWork()); work < 2*parallel.WorkPerHelper || inputs.Rows <= kernel.TileRows {
		p := e.borrowPass(inputs.Rows)
		defer e.passes.Put(p)
		q.dst = e.newAnswers(inputs.Rows)
		for block := range span.First(inputs.Rows).Pieces(p.rows) {
			ok = ok && p.queryBlock(&q, block)
		}
	} else {
		pool := parallel.New(0)
		defer pool.Stop()
		var err error
		q.dst, err = e.queryBlocks(context.Background(), pool, q)
		ok = err == nil
	}
	if !ok {
		return nil, e.findBadRow(&q)
	}
	return q.dst, 0
}

func (e *Engine[T]) newAnswers(rows int) []float64 {
	return make([]float64, int64(rows)*int64(e.spec.outputs()))
}

// queryRows returns the rows of a block of queries. It is blockRows, except that the raw rows
// of the next block are fetched meanwhile, and take their room in the cache too.
func (e *Engine[T]) queryRows() int {
	return e.rowsThatFit(e.units() + e.spec.inputs()*kernel.Lanes[T]()/kernel.Lanes[float64]())
}

// Answers implements [Network].
func (e *Engine[T]) Answers(ctx context.Context, pool *parallel.Pool, s *Samples) ([]float64, error) {
	answers, err := e.queryBlocks(ctx, pool, batchQuery{inputs: s.Inputs, rows: s.Rows, count: len(s.Rows)})
	return answers, s.blame(err)
}

// queryBlocks returns the answers of q, also if its error is errBadRow.
func (e *Engine[T]) queryBlocks(ctx context.Context, pool *parallel.Pool, q batchQuery) ([]float64, error) {
	workers := pool.WorkersFor(int64(q.count)*int64(e.RowWork()), parallel.WorkPerHelper)
	pool.Invite(workers)
	q.dst = e.newAnswers(q.count) // clearing them takes about as long as helpers take to start
	size := min(e.queryRows(), span.RoundUp(span.CeilDiv(q.count, workers), 4))
	passes := make([]*pass[T], workers)
	err := newBlocks(span.First(q.count), size, q.count).run(ctx, pool, workers, func(worker int, b block) bool {
		if passes[worker] == nil {
			passes[worker] = e.borrowPass(size)
		}
		return passes[worker].queryBlock(&q, b.Range)
	})
	for _, p := range passes {
		if p != nil {
			e.passes.Put(p)
		}
	}
	return q.dst, err
}

// borrowPass returns a pass for so many rows, or for a whole block. A small one does for
// small batches, as a whole block can take more memory than the weights.
func (e *Engine[T]) borrowPass(rows int) *pass[T] {
	const fewRows = 4 * kernel.TileRows
	size := e.queryRows()
	if rows <= fewRows {
		size = min(size, fewRows)
	}
	if p, _ := e.passes.Get().(*pass[T]); p != nil && p.rows >= size {
		return p
	}
	p := e.newPass(purpose{rows: size})
	p.queried = make([]int, p.rows)
	return p
}

// queryBlock fills some rows of the result, and reports whether all are finite.
func (p *pass[T]) queryBlock(q *batchQuery, block span.Range) bool {
	order := p.queried[:block.Len()]
	if q.rows != nil {
		order = q.rows[block.From:block.To]
	} else {
		for i := range order {
			order[i] = block.From + i
		}
	}
	for i := range min(len(p.ahead), p.rows, q.count-block.To) {
		p.expect(&q.inputs, i, q.row(block.To+i))
	}
	// This calls the plan directly. Deeper calls would outgrow a helper's first stack, and growing that
	// costs a tenth of a small batch.
	plan, dst := p.planFor(block.Len(), (*pass[T]).writeQuery), q.dst[block.From*p.spec.outputs():]
	l := &p.loaders[kernel.InputPort]
	return l.IsPlain() && plan.Run(l.point(&q.inputs, order), dst) || l.encode(&q.inputs, order) && plan.Run(nil, dst)
}

// findBadRow returns the first row that has no answer. One row's sums run in another order
// than a block's, so at the edge of overflow it may find none, and then returns −1.
func (e *Engine[T]) findBadRow(q *batchQuery) int {
	r := newRowRunner(e)
	input, output := make([]float64, e.spec.inputs()), make([]float64, e.spec.outputs())
	for i := range q.inputs.Rows {
		if !r.ask(output, q.inputs.Row(i, input)) {
			return i
		}
	}
	return -1
}
