// Package matmul multiplies dense float64 matrices on the vector kernels.
package matmul

import (
	"sync"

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
	workers := pool.WorkersFor(products/int64(kernel.Lanes[float64]()), parallel.WorkPerHelper)
	pool.Run(workers, span.CeilDiv(c.Rows, bandRows)*groups, func(_, task int) {
		top, left := task/groups*bandRows, task%groups*groupPanels*width
		rows, columns := span.Of(top, min(top+bandRows, c.Rows)), span.Of(left, min(left+groupPanels*width, c.Cols))
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		whole := span.Of(columns.From, columns.To-columns.Len()%width)
		for terms := range span.First(a.Cols).Pieces(termsPerPanel) {
			for group := range whole.Pieces(kernel.GroupPanels * width) {
				s.multiply(c.Data[rows.From*c.Cols+group.From:], c.Cols, a, b, block{rows, terms, group, width})
			}
			if whole != columns {
				s.addEdge(c, a, b, block{rows, terms, span.Of(whole.To, columns.To), width})
			}
		}
	})
}

const termsPerPanel = 256

// A block is a part of a product, whose columns lie in panels of a width.
type block struct {
	rows, terms, columns span.Range
	width                int
}

// A scratch serves one task at a time. Making it anew would cost as much as a small product.
type scratch struct {
	program      kernel.Program[float64]
	panels, edge []float64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// multiply adds a block of a·b to sums, whose rows are stride apart. It copies that part of b into
// panels, to be contiguous and padded.
func (s *scratch) multiply(sums []float64, stride int, a, b Matrix, at block) {
	panelSize := at.terms.Len() * at.width
	if size := span.CeilDiv(at.columns.Len(), at.width) * panelSize; size > len(s.panels) {
		s.panels = kernel.Aligned[float64](size)
	}
	for first := at.columns.From; first < at.columns.To; first += at.width {
		panel, end := s.panels[(first-at.columns.From)*at.terms.Len():], min(first+at.width, at.columns.To)
		for p := range at.terms.Len() {
			copy(panel[p*at.width:], b.row(at.terms.From + p)[first:end])
		}
	}
	s.program.Multiply(kernel.Product[float64]{
		Rows: at.rows.Len(), Columns: at.columns.Len(), Terms: at.terms.Len(),
		A: a.Data[at.rows.From*a.Cols+at.terms.From:], ARow: a.Cols, ACol: 1,
		B: s.panels, BRow: at.width, BPanel: panelSize,
		C: sums, CRow: stride, CPanel: at.width,
		D: sums, DRow: stride, DPanel: at.width,
	}, at.width)
	s.program.Run(nil, nil)
	s.program.Reset()
}

// addEdge adds a block that is narrower than a panel to c, which has no padding for the rest.
func (s *scratch) addEdge(c, a, b Matrix, at block) {
	s.edge = append(s.edge[:0], make([]float64, at.rows.Len()*at.width)...)
	s.multiply(s.edge, at.width, a, b, at)
	for i := range at.rows.Len() {
		row := c.row(at.rows.From + i)[at.columns.From:]
		kernel.Combine(row, row, s.edge[i*at.width:], 1, 1)
	}
}
