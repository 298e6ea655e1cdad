package engine

import (
	"context"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/span"
)

// A scorer is one worker's scratch for Score.
type scorer[T kernel.Float] struct {
	*pass[T]
	store kernel.Program[T] // apart from the rest, whose output port holds the targets
}

// Score implements [Network]. Its blocks depend only on the number of rows, and their losses
// are summed in order, so the workers do not affect the bits.
func (e *Engine[T]) Score(ctx context.Context, pool *parallel.Pool, s *Samples, visit func(rows []int, answers []float64)) (float64, error) {
	const valuesPerRound = 1 << 15
	outputs, size := e.spec.outputs(), e.evenBlock(len(s.Rows))
	scorers := make([]*scorer[T], pool.WorkersFor(int64(len(s.Rows))*int64(e.RowWork()), parallel.WorkPerHelper))
	defer func() {
		for _, w := range scorers {
			if w != nil {
				e.scorers.Put(w)
			}
		}
	}()
	losses := make([]float64, min(max(valuesPerRound/(size*outputs), 2*len(scorers)), span.CeilDiv(len(s.Rows), size)))
	answers := make([]float64, len(losses)*size*outputs)

	total := 0.0
	for round := range span.First(len(s.Rows)).Pieces(len(losses) * size) {
		all := newBlocks(round, size, len(losses))
		err := all.run(ctx, pool, len(scorers), func(worker int, b block) (ok bool) {
			if scorers[worker] == nil {
				scorers[worker] = e.borrowScorer()
			}
			losses[b.number], ok = scorers[worker].scoreBlock(s, b.Range, answers[b.number*size*outputs:])
			return ok
		})
		if err != nil {
			return 0, s.blame(err)
		}
		for _, loss := range losses[:all.count()] {
			total += loss
		}
		visit(s.Rows[round.From:round.To], answers[:round.Len()*outputs])
	}
	return s.LessEntropy(total), nil
}

// evenBlock returns a size that cuts so many rows into an even number of blocks.
func (e *Engine[T]) evenBlock(rows int) int {
	blocks := span.RoundUp(span.CeilDiv(rows, e.blockRows()), 2)
	return min(e.blockRows(), span.RoundUp(span.CeilDiv(rows, blocks), 2*kernel.TileRows))
}

func (e *Engine[T]) borrowScorer() *scorer[T] {
	if w, _ := e.scorers.Get().(*scorer[T]); w != nil {
		return w
	}
	return &scorer[T]{pass: e.newPass(purpose{rows: e.blockRows(), scores: true})}
}

// scoreBlock answers some of s.Rows, and returns their share of the mean loss.
func (w *scorer[T]) scoreBlock(s *Samples, block span.Range, answers []float64) (loss float64, ok bool) {
	rows := s.Rows[block.From:block.To]
	w.weigh(s, rows, s.Rows[block.To:], len(s.Rows))
	if !w.runSamples(s, rows, w.planFor(len(rows), (*pass[T]).writeScore).Run) {
		return 0, false
	}
	shape, _ := w.outputBlock(span.First(len(rows)))
	w.store.Reset()
	w.store.Store(shape, w.output().values, w.unscale)
	return w.loss(s, rows), w.store.Run(nil, answers)
}
