package backprop

import (
	"math"
	"unsafe"
)

// A feed brings a caller's rows to opLoad. That kernel gathers rows, applies offsets and
// scales and checks the range. Anything more (columns in another order, shares, clipping)
// is first done in Go, into a staging area.
type feed struct {
	cols     int
	table    []float64 // the op's wide operand
	order    []int     // the op's rows
	shares   bool
	clipping []float64 // like table, with the range to clip to; if set, table scales nothing
	staged   []float64
}

// A table is a matrix as a network should see it.
type table struct {
	*Matrix
	arrange func(dst, row []float64) // gives the network's columns; nil if they are the matrix's
}

func newFeed(scale *Normalizer, cols, rows int, lo, hi float64) feed {
	steps := scale.orZero()
	f := feed{cols: cols, order: make([]int, rows), shares: steps.shares, table: append(affineTable(scale, cols), lo, hi)}
	for j := range cols {
		f.table[cols+j] = 1 / f.table[cols+j]
	}
	if steps.clips {
		f.clipping, f.table = append(f.table[:2*cols], steps.lo, steps.hi), append(affineTable(nil, cols), lo, hi)
	}
	if f.stages() {
		f.staged = make([]float64, rows*cols)
	}
	return f
}

func (f *feed) stages() bool { return f.shares || f.clipping != nil }

// stage takes shares of a row and clips it, as far as the feed does either. It leaves
// NaN wherever the row is bad, for the kernel to find. dst may be the row itself.
func (f *feed) stage(dst, row []float64) {
	dst = dst[:len(row)]
	if f.shares {
		total, err := rowTotal(row)
		if err != nil {
			total = math.NaN()
		}
		for j, x := range row {
			dst[j] = x / total
		}
		row = dst
	}
	if f.clipping != nil {
		offsets, factors := f.clipping[:len(row)], f.clipping[len(row):][:len(row)]
		lo, hi := f.clipping[2*len(row)], f.clipping[2*len(row)+1]
		for j, x := range row {
			dst[j] = min(max((x-offsets[j])*factors[j], lo), hi) + 0*x
		}
	}
}

// affineTable returns the offsets and scales of n.
func affineTable(n *Normalizer, cols int) []float64 {
	table := aligned[float64](2*cols + 2)[:2*cols]
	for j := range cols {
		table[cols+j] = 1
	}
	copy(table, n.orZero().offsets)
	copy(table[cols:], n.orZero().scales)
	return table
}

// one returns the port for a feed of one row.
func (f *feed) one(row []float64) []float64 {
	if !f.stages() {
		return row
	}
	f.stage(f.staged, row)
	return f.staged
}

// gather points the feed at some rows of t, and returns the port.
func (f *feed) gather(t table, rows []int) []float64 {
	if !f.stages() && t.arrange == nil {
		copy(f.order, rows)
		return t.data
	}
	if f.staged == nil {
		f.staged = make([]float64, len(f.order)*f.cols)
	}
	for i, row := range rows {
		dst := f.staged[i*f.cols:][:f.cols]
		f.stage(dst, t.row(row, dst))
		f.order[i] = i
	}
	return f.staged
}

// row returns row i in the network's columns, using buffer if it must.
func (t table) row(i int, buffer []float64) []float64 {
	if t.arrange == nil {
		return t.Row(i)
	}
	t.arrange(buffer, t.Row(i))
	return buffer
}

// expect tells p which row of inputs will be its i-th next time. Memory is too slow for
// opLoad, so the first layer's tiles fetch long rows into the cache while they compute.
func (p *pass[T]) expect(inputs table, i, row int) { p.ahead[i] = address(inputs.Row(row)) }

func address(values []float64) uintptr { return uintptr(unsafe.Pointer(&values[0])) }
