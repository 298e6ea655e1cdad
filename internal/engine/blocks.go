package engine

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/span"
)

// Blocks cut some rows into pieces that a pass can hold, and deal runs of those into chunks. A
// worker takes a chunk at a time, and its blocks in order. So a sum that is kept by chunk does not
// depend on the number of workers.
type blocks struct {
	rows   span.Range
	size   int // of a block
	chunks int
}

// A block is some rows of a chunk.
type block struct {
	span.Range
	number, chunk   int
	isFirst, isLast bool // of its chunk
}

// errBadRow says that a pass refused a row.
var errBadRow = errors.New("a pass refused a row")

// newBlocks makes at most so many chunks.
func newBlocks(rows span.Range, size, mostChunks int) blocks {
	b := blocks{rows: rows, size: size}
	b.chunks = min(b.count(), mostChunks)
	return b
}

func (b blocks) count() int { return span.CeilDiv(b.rows.Len(), b.size) }

// run calls visit for each block, until one call returns false. Its error is then errBadRow, and
// otherwise that of ctx.
func (b blocks) run(ctx context.Context, pool *parallel.Pool, workers int, visit func(worker int, b block) bool) error {
	var failed atomic.Bool
	all := span.First(b.count())
	pool.Run(workers, b.chunks, func(worker, chunk int) {
		mine := all.Part(chunk, b.chunks)
		for number := mine.From; number < mine.To && !failed.Load() && ctx.Err() == nil; number++ {
			from := b.rows.From + number*b.size
			next := block{
				Range:   span.Of(from, min(from+b.size, b.rows.To)),
				number:  number,
				chunk:   chunk,
				isFirst: number == mine.From,
				isLast:  number == mine.To-1,
			}
			if !visit(worker, next) {
				failed.Store(true)
			}
		}
	})
	if err := ctx.Err(); err != nil || !failed.Load() {
		return err
	}
	return errBadRow
}
