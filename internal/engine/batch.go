package engine

import (
	"sync/atomic"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// A batchQuery answers the rows of a table, a block at a time.
type batchQuery struct {
	inputs prepare.Table
	dst    []float64
}

// QueryBatch implements [Network].
func (e *Engine[T]) QueryBatch(inputs prepare.Table) (answers []float64, badRow int) {
	q, ok := batchQuery{inputs: inputs}, true
	if work := int64(inputs.Rows) * int64(e.RowWork()); work < 2*parallel.WorkPerHelper || inputs.Rows <= kernel.TileRows {
		p := e.borrowPass(inputs.Rows)
		defer e.passes.Put(p)
		q.dst = e.newAnswers(inputs.Rows)
		for block := range span.First(inputs.Rows).Pieces(p.rows) {
			ok = ok && p.queryBlock(&q, block)
		}
	} else {
		q.dst, ok = e.queryInParallel(q, work)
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

func (e *Engine[T]) queryInParallel(q batchQuery, work int64) (answers []float64, ok bool) {
	pool := parallel.New(0)
	defer pool.Stop()
	workers := pool.WorkersFor(work, parallel.WorkPerHelper)
	pool.Invite(workers)
	q.dst = e.newAnswers(q.inputs.Rows) // clearing them takes about as long as helpers take to start
	block := min(e.queryRows(), span.RoundUp(span.CeilDiv(q.inputs.Rows, workers), 4))
	passes := make([]*pass[T], workers)
	var failed atomic.Bool
	pool.Run(workers, span.CeilDiv(q.inputs.Rows, block), func(worker, i int) {
		if passes[worker] == nil {
			passes[worker] = e.borrowPass(block)
		}
		if !passes[worker].queryBlock(&q, span.Of(i*block, min((i+1)*block, q.inputs.Rows))) {
			failed.Store(true)
		}
	})
	for _, p := range passes {
		if p != nil {
			e.passes.Put(p)
		}
	}
	return q.dst, !failed.Load()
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
	for i := range order {
		order[i] = block.From + i
	}
	for i := range min(len(p.ahead), p.rows, q.inputs.Rows-block.To) {
		p.expect(&q.inputs, i, block.To+i)
	}
	plan, dst := p.planFor(block.Len(), (*pass[T]).writeQuery), q.dst[block.From*p.spec.outputs():]
	return p.runQuery(&q.inputs, order, func(in []float64) bool { return plan.Run(in, dst) })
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
