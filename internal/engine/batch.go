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
	q, ok := batchQuery{inputs, rows, NewMatrix(count, e.cfg.outputs(), nil)}, true
	if work := int64(count) * int64(e.rowWork()); work < 2*workPerHelper || count <= tileRows {
		p := e.borrowPass()
		defer e.passes.Put(p)
		for block := range (span{0, count}).pieces(p.rows) {
			ok = ok && p.queryBlock(q, block)
		}
	} else {
		ok = e.queryInParallel(q, work)
	}
	if !ok {
		return nil, e.explainBatch(q)
	}
	return q.result, nil
}

func (e *engine[T]) queryInParallel(q batchQuery, work int64) bool {
	crew := newTeam(0)
	defer crew.stop()
	workers, count := crew.workersFor(work, workPerHelper), q.result.rows
	block := min(e.blockRows(), roundUp(ceilDiv(count, workers), 4))
	passes := make([]*pass[T], workers)
	var failed atomic.Bool
	crew.run(workers, ceilDiv(count, block), func(worker, i int) {
		if passes[worker] == nil {
			passes[worker] = e.borrowPass()
		}
		if !passes[worker].queryBlock(q, span{i * block, min((i+1)*block, count)}) {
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

func (e *engine[T]) borrowPass() *pass[T] {
	if p, _ := e.passes.Get().(*pass[T]); p != nil {
		return p
	}
	return e.newPass(purpose{rows: e.blockRows()})
}

// queryBlock fills some rows of the result, and reports whether all are finite.
func (p *pass[T]) queryBlock(q batchQuery, block span) bool {
	f := &p.feeds[inputPort]
	order := f.order[:block.len()]
	for i := range order {
		order[i] = q.row(block.from + i)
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
