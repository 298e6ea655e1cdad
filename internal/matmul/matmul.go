// Package matmul multiplies dense float64 matrices on the vector kernels.
package matmul

import (
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/span"
)

// A Matrix is row-major, with no gaps between its rows.
type Matrix struct {
	Rows, Cols int
	Data       []float64
}

func (m Matrix) row(i int) []float64 { return m.Data[i*m.Cols:][:m.Cols] }

// AddProduct adds a·b to c, whose shapes must agree. A large product is shared with the
// CPUs that are idle.
func AddProduct(c, a, b Matrix) {
	const fewProducts = 1000 // too few to pay for laying out panels
	products := int64(len(c.Data)) * int64(a.Cols)
	if products < fewProducts {
		for i := range c.Rows {
			for p, x := range a.row(i) {
				kernel.Combine(c.row(i), c.row(i), b.row(p), 1, x)
			}
		}
		return
	}
	// A task is a band of rows by a group of panels.
	const bandRows, groupPanels = 20 * kernel.TileRows, 8
	width := kernel.PanelWidth[float64](c.Cols)
	groups := span.CeilDiv(c.Cols, groupPanels*width)
	pool := parallel.New(0)
	defer pool.Stop()
	workers := make([]worker, pool.WorkersFor(products/int64(kernel.Lanes[float64]()), parallel.WorkPerHelper))
	pool.Run(len(workers), span.CeilDiv(c.Rows, bandRows)*groups, func(worker, task int) {
		top, left := task/groups*bandRows, task%groups*groupPanels*width
		workers[worker].addBlock(c, a, b, span.Of(top, min(top+bandRows, c.Rows)), span.Of(left, min(left+groupPanels*width, c.Cols)), width)
	})
}

// A worker is one goroutine's scratch.
type worker struct {
	program     kernel.Program[float64]
	panel, edge []float64
}

// addBlock adds a block of a·b to c. It copies b a panel at a time, to be contiguous
// and padded. The last columns of c have no padding, so they go through edge.
func (w *worker) addBlock(c, a, b Matrix, rows, columns span.Range, width int) {
	const termsPerPanel = 256
	if w.panel == nil {
		w.panel = kernel.Aligned[float64](min(termsPerPanel, a.Cols) * width)
	}
	for terms := range span.First(a.Cols).Pieces(termsPerPanel) {
		for columns := range columns.Pieces(width) {
			for p := range terms.Len() {
				copy(w.panel[p*width:], b.row(terms.From + p)[columns.From:columns.To])
			}
			sums, stride := c.Data[rows.From*c.Cols+columns.From:], c.Cols
			if columns.Len() < width {
				w.edge = append(w.edge[:0], make([]float64, rows.Len()*width)...)
				sums, stride = w.edge, width
			}
			w.program.Reset()
			w.program.Multiply(kernel.Product[float64]{Rows: rows.Len(), Columns: columns.Len(), Terms: terms.Len(),
				A: a.Data[rows.From*a.Cols+terms.From:], ARow: a.Cols, ACol: 1,
				B: w.panel, BRow: width, C: sums, CRow: stride, D: sums, DRow: stride}, width)
			w.program.Run(nil, nil)
			for i := 0; columns.Len() < width && i < rows.Len(); i++ {
				row := c.row(rows.From + i)[columns.From:]
				kernel.Combine(row, row, w.edge[i*width:], 1, 1)
			}
		}
	}
}
