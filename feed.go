package backprop

import "unsafe"

// A feed brings a caller's rows to opLoad. That kernel gathers rows, applies
// offsets and scales and checks the range. Anything more (shares, clipping, columns
// in another order) is first done in Go, into a staging area.
type feed struct {
	cols   int
	table  []float64   // the op's wide operand
	order  []int       // the op's rows
	scale  *Normalizer // set if the kernel cannot apply it
	staged []float64
}

// A table is a matrix as a network should see it.
type table struct {
	*Matrix
	arrange func(dst, row []float64) // gives the network's columns; nil if they are the matrix's
}

func newFeed(scale *Normalizer, cols, rows int, lo, hi float64) feed {
	f := feed{cols: cols, order: make([]int, rows)}
	if !scale.isAffine() {
		f.scale, f.staged, scale = scale, make([]float64, rows*cols), nil
	}
	f.table = append(affineTable(scale, cols), lo, hi)
	for j := range cols {
		f.table[cols+j] = 1 / f.table[cols+j]
	}
	return f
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

// one returns the port for a feed of one row, and whether the row is usable so far.
func (f *feed) one(row []float64) ([]float64, bool) {
	if f.scale == nil {
		return row, true
	}
	return f.staged, f.scale.transform(f.staged, row) == nil
}

// gather points the feed at some rows of t. It returns the port, and whether the
// rows are usable so far.
func (f *feed) gather(t table, rows []int) ([]float64, bool) {
	if f.scale == nil && t.arrange == nil {
		copy(f.order, rows)
		return t.data, true
	}
	if f.staged == nil {
		f.staged = make([]float64, len(f.order)*f.cols)
	}
	for i, row := range rows {
		dst := f.staged[i*f.cols:][:f.cols]
		if raw := t.row(row, dst); f.scale != nil && f.scale.transform(dst, raw) != nil {
			return nil, false
		}
		f.order[i] = i
	}
	return f.staged, true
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
