package backprop

// Mul returns the matrix product m·b. It panics unless m has as many columns as b
// has rows. A large product is shared among up to GOMAXPROCS goroutines.
func (m *Matrix) Mul(b *Matrix) *Matrix {
	if m.Cols() != b.Rows() {
		panic(m.mismatch("Mul", b))
	}
	c := NewMatrix(m.Rows(), b.Cols(), nil)
	const fewProducts = 1000 // too few to pay for laying out panels
	products := int64(len(c.data)) * int64(m.Cols())
	if products < fewProducts {
		for i := range c.rows {
			for p, x := range m.Row(i) {
				combine(c.Row(i), c.Row(i), b.Row(p), 1, x)
			}
		}
		return c
	}
	// A task is a band of rows by a group of panels.
	const bandRows, groupPanels = 20 * tileRows, 8
	width := panelWidth[float64](c.cols)
	groups := ceilDiv(c.cols, groupPanels*width)
	crew := newTeam(0)
	defer crew.stop()
	workers := make([]multiplier, crew.workersFor(products/int64(lanes[float64]()), workPerHelper))
	crew.run(len(workers), ceilDiv(c.rows, bandRows)*groups, func(worker, task int) {
		top, left := task/groups*bandRows, task%groups*groupPanels*width
		workers[worker].block(c, m, b, span{top, min(top+bandRows, c.rows)}, span{left, min(left+groupPanels*width, c.cols)}, width)
	})
	return c
}

// A multiplier is one worker's scratch for Mul.
type multiplier struct {
	plan        program[float64]
	panel, edge []float64
}

// block adds a block of a·b to c. It copies b a panel at a time, to be contiguous
// and padded. The last columns of c have no padding, so they go through edge.
func (w *multiplier) block(c, a, b *Matrix, rows, columns span, width int) {
	const termsPerPanel = 256
	if w.panel == nil {
		w.plan.ops = make([]op[float64], 0, 4)
		w.panel = aligned[float64](min(termsPerPanel, a.cols) * width)
	}
	for terms := range (span{0, a.cols}).pieces(termsPerPanel) {
		for columns := range columns.pieces(width) {
			for p := range terms.len() {
				copy(w.panel[p*width:], b.Row(terms.from + p)[columns.from:columns.to])
			}
			sums, stride := c.data[rows.from*c.cols+columns.from:], c.cols
			if columns.len() < width {
				w.edge = append(w.edge[:0], make([]float64, rows.len()*width)...)
				sums, stride = w.edge, width
			}
			w.plan = program[float64]{ops: w.plan.ops[:0]}
			w.plan.multiply(op[float64]{m: rows.len(), n: columns.len(), k: terms.len(),
				a: a.data[rows.from*a.cols+terms.from:], aRow: a.cols, aCol: 1,
				b: w.panel, bRow: width, c: sums, cRow: stride, d: sums, dRow: stride}, width)
			w.plan.run(nil, nil)
			for i := 0; columns.len() < width && i < rows.len(); i++ {
				row := c.Row(rows.from + i)[columns.from:]
				combine(row, row, w.edge[i*width:], 1, 1)
			}
		}
	}
}
