package backprop

import "sync/atomic"

// workPerHelper is the least work, in multiply-adds of a vector, that pays for
// starting a goroutine.
const workPerHelper = 1 << 17

// A batchQuery answers some rows of a table, a block at a time.
type batchQuery struct {
	inputs table
	rows   []int // nil means all
	result *Matrix
}

// row returns the row of the inputs that row i of the result answers.
func (q batchQuery) row(i int) int {
	if q.rows == nil {
		return i
	}
	return q.rows[i]
}

// queryBatch answers the given rows of inputs, or all if rows is nil.
func (e *engine[T]) queryBatch(inputs table, rows []int) (*Matrix, error) {
	count := len(rows)
	if rows == nil {
		count = inputs.rows
	}
	q, ok := batchQuery{inputs: inputs, rows: rows}, true
	if work := int64(count) * int64(e.rowWork()); work < 2*workPerHelper || count <= tileRows {
		q.result = NewMatrix(count, e.cfg.outputs(), nil)
		for block := range (span{0, count}).pieces(e.blockRows()) {
			ok = ok && e.queryBlock(q, block)
		}
	} else {
		q.result, ok = e.queryInParallel(q, count, work)
	}
	if !ok {
		return nil, e.explainBatch(q)
	}
	return q.result, nil
}

func (e *engine[T]) queryInParallel(q batchQuery, count int, work int64) (*Matrix, bool) {
	crew := newTeam(0)
	defer crew.stop()
	workers := crew.workersFor(work, workPerHelper)
	q.result = NewMatrix(count, e.cfg.outputs(), nil)
	block := min(e.blockRows(), roundUp(ceilDiv(count, workers), 4))
	var failed atomic.Bool
	crew.run(workers, ceilDiv(count, block), func(_, i int) {
		if !e.queryBlock(q, span{i * block, min((i+1)*block, count)}) {
			failed.Store(true)
		}
	})
	return q.result, !failed.Load()
}

// queryBlock fills some rows of the result, and reports whether all are finite.
func (e *engine[T]) queryBlock(q batchQuery, block span) bool {
	p, _ := e.passes.Get().(*pass[T]) // the pool keeps each near one core
	if p == nil {
		p = e.newPass(purpose{rows: e.blockRows()})
	}
	defer e.passes.Put(p)
	f := &p.feeds[inputPort]
	order := f.order[:block.len()]
	if q.rows != nil {
		copy(order, q.rows[block.from:])
	} else {
		for i := range order {
			order[i] = block.from + i
		}
	}
	for i := range min(len(p.ahead), p.rows, q.result.rows-block.to) {
		p.expect(q.inputs, i, q.row(block.to+i))
	}
	port := f.gather(q.inputs, order)
	return p.planFor(block.len(), (*pass[T]).writeQuery).run(port, q.result.data[block.from*q.result.cols:])
}

// explainBatch names the first row that has no answer.
func (e *engine[T]) explainBatch(q batchQuery) error {
	r := newRowRunner(e)
	buffer := make([]float64, e.cfg.inputs())
	for i := range q.result.rows {
		if input := q.inputs.row(q.row(i), buffer); !r.ask(q.result.Row(i), input) {
			return inRow(e.cfg.explainQuery(input), q.row(i))
		}
	}
	return errOverflow
}
