package engine

import (
	"context"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// SwapLosses implements [Network].
func (e *Engine[T]) SwapLosses(pool *parallel.Pool, s *Samples, rows, donors []int) ([]float64, error) {
	all := newBlocks(span.First(len(rows)), e.blockRows(), 4*mostChunks)
	chunks, swappers := make([][]float64, all.chunks), make([]*swapper[T], pool.Size())
	err := all.run(context.Background(), pool, len(swappers), func(worker int, b block) bool {
		if swappers[worker] == nil {
			swappers[worker] = e.newSwapper()
		}
		if b.isFirst {
			chunks[b.chunk] = make([]float64, e.spec.inputs())
		}
		return swappers[worker].addRises(chunks[b.chunk], s, rows[b.From:b.To], donors[b.From:b.To])
	})
	if err != nil {
		return nil, s.blame(err)
	}
	for _, rises := range chunks[1:] {
		kernel.Combine(chunks[0], chunks[0], rises, 1, 1)
	}
	return chunks[0], nil
}

// A swapper scores a block of rows again and again, each time with one raw input taken from
// other rows. That changes only a few terms of the first layer's sums. So it keeps the sums and
// adds the change, and an input costs the same however many there are.
type swapper[T kernel.Float] struct {
	*pass[T]
	donors loader[T]
	raw    []float64 // each row and then its donor, if there are differences

	all, changed kernel.Lookups[T] // see newTerms
	base, change []T               // their sums, of which only the second has the biases

	written                     int // the rows that the programs are for
	sumAll, sumChanged, theRest kernel.Program[T]
	vectors                     kernel.Vectors[T]
}

func (e *Engine[T]) newSwapper() *swapper[T] {
	w, first := &swapper[T]{pass: e.newPass(purpose{rows: e.blockRows(), scores: true})}, &e.layers[0]
	w.donors = newLoader(&e.sides[kernel.InputPort], make([]T, w.rows*first.inputs), first.inputs, w.rows)
	w.all, w.changed = w.newTerms(1+first.inputs+first.lookups), w.newTerms(1+2*w.donors.MostLookups())
	w.base, w.change = kernel.Aligned[T](len(w.levels[1].sums)), kernel.Aligned[T](len(w.levels[1].sums))
	return w
}

// addRises adds to each raw input's rise in the loss, and reports whether the rows are sound.
func (w *swapper[T]) addRises(rises []float64, s *Samples, rows, donors []int) bool {
	own := &w.loaders[kernel.InputPort]
	if !own.encode(&s.Inputs, rows) || !w.donors.encode(&s.Inputs, donors) || !w.loaders[kernel.OutputPort].encode(&s.Targets, rows) {
		return false
	}
	if own.Scale.Shares {
		w.addRisesOfShares(rises, s, rows, donors)
		return true
	}
	if w.written != len(rows) {
		w.write(len(rows))
	}
	for i := range rows {
		w.listAll(i)
	}
	w.sumAll.Run(nil, nil)
	w.keepRaw(s, rows, donors)
	clear(w.changed.Amounts)
	before := w.lossAfterChange(s, rows)
	for j := range rises {
		for i := range rows {
			w.listChange(i, &own.Fields[j])
			w.listDifferences(i, j)
		}
		rises[j] += w.lossAfterChange(s, rows) - before
	}
	return true
}

func (w *swapper[T]) write(rows int) {
	l, out := &w.layers[0], &w.levels[1]
	w.written, w.all.Rows, w.changed.Rows = rows, rows, rows
	w.sumAll.Reset()
	w.sumChanged.Reset()
	w.theRest.Reset()
	w.sumTerms(&w.sumAll, w.base, w.all)
	w.sumTerms(&w.sumChanged, w.change, w.changed)
	block, _ := out.block(span.First(rows), span.First(l.units))
	w.theRest.Activate(l.function, w.leak, block, out.values, out.sums)
	w.writeForward(&w.theRest, 1, span.First(rows))
	w.softmax(&w.theRest, span.First(rows))
}

// listAll lists the terms of row i. Gather starts from the biases, so the first takes them off.
func (w *swapper[T]) listAll(i int) {
	var row prepare.Encoded[T]
	w.loaders[kernel.InputPort].at(i, &row)
	n := w.all.Terms
	slots, amounts := w.all.Slots[i*n:][:n], w.all.Amounts[i*n:][:n]
	amounts[0] = -1
	copy(amounts[1+copy(amounts[1:], row.Dense):], row.Amounts)
	for k := range 1 + len(row.Dense) {
		slots[k] = k
	}
	for k, slot := range row.Slots {
		slots[1+len(row.Dense)+k] = 1 + len(row.Dense) + slot
	}
}

// listChange lists the terms by which a field of row i differs from its donor's.
func (w *swapper[T]) listChange(i int, f *prepare.Field) {
	own, donors, n := &w.loaders[kernel.InputPort], &w.donors, w.changed.Terms
	slots, amounts := w.changed.Slots[i*n:][:n], w.changed.Amounts[i*n:][:n]
	for k := range amounts {
		amounts[k] = 0
	}
	if f.Dense >= 0 {
		slots[0], amounts[0] = 1+f.Dense, donors.values[i*donors.stride+f.Dense]-own.values[i*own.stride+f.Dense]
	}
	for k := range f.EndLookup - f.FirstLookup {
		at, out, in := i*own.Lookups+f.FirstLookup+k, 1+2*k, 2+2*k
		slots[out], amounts[out] = 1+own.Dense+own.lookups.Slots[at], -own.lookups.Amounts[at]
		slots[in], amounts[in] = 1+own.Dense+donors.lookups.Slots[at], donors.lookups.Amounts[at]
		if slots[out] == slots[in] { // so that an equal value changes exactly nothing
			amounts[out], amounts[in] = 0, amounts[out]+amounts[in]
		}
	}
}

// keepRaw keeps the cells that differences are found from.
func (w *swapper[T]) keepRaw(s *Samples, rows, donors []int) {
	w.raw = w.raw[:0]
	if w.donors.Differences == nil {
		return
	}
	for i, row := range rows {
		w.raw = append(w.raw, s.Inputs.Row(row, w.donors.buffer(&s.Inputs, 0))...)
		w.raw = append(w.raw, s.Inputs.Row(donors[i], w.donors.buffer(&s.Inputs, 0))...)
	}
}

// listDifferences follows listChange. It lists the terms by which the differences of row i change if it takes
// column j from its donor.
func (w *swapper[T]) listDifferences(i, j int) {
	e, n := w.donors.Encoder, w.changed.Terms
	at := i*n + 1 + 2*(e.Fields[j].EndLookup-e.Fields[j].FirstLookup)
	list := func(d *prepare.DifferenceField, row []float64, sign float64) {
		slot, amount, next := d.LookUp(row)
		w.changed.Slots[at], w.changed.Amounts[at] = 1+e.Dense+slot, T(sign*amount)
		w.changed.Slots[at+1], w.changed.Amounts[at+1] = 2+e.Dense+slot, T(sign*next)
		at += 2
	}
	for k := range e.Differences {
		row, donor := w.raw[2*i*len(e.Fields):], w.raw[(2*i+1)*len(e.Fields):]
		d, own := &e.Differences[k], row[j]
		if !d.Uses(j) || own == donor[j] {
			continue
		}
		list(d, row, -1)
		row[j] = donor[j]
		list(d, row, 1)
		row[j] = own
	}
}

func (w *swapper[T]) lossAfterChange(s *Samples, rows []int) float64 {
	out := &w.levels[1]
	w.sumChanged.Run(nil, nil)
	w.vectors.Combine(out.sums[:len(rows)*out.stride], 1, w.base, 1, w.change)
	w.theRest.Run(nil, nil)
	return w.loss(s, rows)
}

// addRisesOfShares takes whole rows through again, as each raw input changes every share. A
// swap that leaves a row with no total is not made.
func (w *swapper[T]) addRisesOfShares(rises []float64, s *Samples, rows, donors []int) {
	own, plan := &w.loaders[kernel.InputPort], w.planFor(len(rows), (*pass[T]).writeScore)
	swapped, buffer := make([]float64, len(rises)), make([]float64, len(rises))
	plan.Run(nil, nil)
	before := w.loss(s, rows)
	for j := range rises {
		for i, row := range rows {
			copy(swapped, s.Inputs.Row(row, buffer))
			if swapped[j] = s.Inputs.Row(donors[i], buffer)[j]; !own.encodeRow(i, swapped) {
				own.encodeRow(i, s.Inputs.Row(row, buffer))
			}
		}
		plan.Run(nil, nil)
		rises[j] += w.loss(s, rows) - before
	}
}
