package engine

import (
	"sync/atomic"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// A batchQuery answers some rows of a table, a block at a time.
type batchQuery struct {
	inputs prepare.Table
	rows   []int // nil means all
	count  int
	dst    []float64
}

// row returns the row of the inputs that row i of the result answers.
func (q *batchQuery) row(i int) int {
	if q.rows == nil {
		return i
	}
	return q.rows[i]
}

// QueryBatch implements [Network].
func (e *Engine[T]) QueryBatch(dst []float64, inputs prepare.Table, rows []int) (badRow int, ok bool) {
	q := batchQuery{inputs, rows, len(dst) / e.spec.outputs(), dst}
	if work := int64(q.count) * int64(e.RowWork()); work < 2*parallel.WorkPerHelper || q.count <= kernel.TileRows {
		p := e.borrowPass()
		defer e.passes.Put(p)
		ok = true
		for block := range span.First(q.count).Pieces(p.rows) {
			ok = ok && p.queryBlock(&q, block)
		}
	} else {
		ok = e.queryInParallel(q, work)
	}
	if !ok {
		return e.findBadRow(&q), false
	}
	return 0, true
}

func (e *Engine[T]) queryInParallel(q batchQuery, work int64) bool {
	pool := parallel.New(0)
	defer pool.Stop()
	workers := pool.WorkersFor(work, parallel.WorkPerHelper)
	block := min(e.blockRows(), span.RoundUp(span.CeilDiv(q.count, workers), 4))
	passes := make([]*pass[T], workers)
	var failed atomic.Bool
	pool.Run(workers, span.CeilDiv(q.count, block), func(worker, i int) {
		if passes[worker] == nil {
			passes[worker] = e.borrowPass()
		}
		if !passes[worker].queryBlock(&q, span.Of(i*block, min((i+1)*block, q.count))) {
			failed.Store(true)
		}
	})
	for _, p := range passes {
		if p != nil {
			e.passes.Put(p)
		}
	}
	return !failed.Load()
}

func (e *Engine[T]) borrowPass() *pass[T] {
	if p, _ := e.passes.Get().(*pass[T]); p != nil {
		return p
	}
	p := e.newPass(purpose{rows: e.blockRows()})
	p.queried = make([]int, p.rows)
	return p
}

// queryBlock fills some rows of the result, and reports whether all are finite.
func (p *pass[T]) queryBlock(q *batchQuery, block span.Range) bool {
	order := p.queried[:block.Len()]
	for i := range order {
		order[i] = q.row(block.From + i)
	}
	for i := range min(len(p.ahead), p.rows, q.count-block.To) {
		p.expect(&q.inputs, i, q.row(block.To+i))
	}
	plan, dst := p.planFor(block.Len(), (*pass[T]).writeQuery), q.dst[block.From*p.spec.outputs():]
	return p.runQuery(&q.inputs, order, func(in []float64) bool { return plan.Run(in, dst) })
}

// findBadRow returns the first row that has no answer. One row's sums run in another order
// than a block's, so at the edge of overflow it may find none, and then returns −1.
func (e *Engine[T]) findBadRow(q *batchQuery) int {
	r := newRowRunner(e)
	input, output := make([]float64, e.spec.inputs()), make([]float64, e.spec.outputs())
	for i := range q.count {
		if !r.ask(output, q.inputs.Row(q.row(i), input)) {
			return q.row(i)
		}
	}
	return -1
}
