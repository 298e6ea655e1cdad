package kernel

import "github.com/backprop/backprop/internal/span"

// Lookups stand for a sparse matrix: each of its rows has Terms entries, given by their
// columns, or slots, and their amounts. Every slot must be below Height whenever a program
// runs; nothing checks that.
type Lookups[T Float] struct {
	Rows, Terms int
	Height      int
	Slots       []int
	Amounts     []T
}

// bands yields l in pieces of rows that suit one op on rows of the given width.
func (l Lookups[T]) bands(width int, yield func(top int, o op[T])) {
	for rows := range span.First(l.Rows).Pieces(max(1, workPerCall/(l.Terms*width))) {
		yield(rows.From, op[T]{m: rows.Len(), k: l.Terms, height: l.Height, order: l.Slots[rows.From*l.Terms:], a: l.Amounts[rows.From*l.Terms:]})
	}
}

// Gather sets each row of dst to start + l·table. The table has up to GroupPanels panels, and
// start is a row that lies in panels as the table's do.
func (p *Program[T]) Gather(dst []T, stride int, l Lookups[T], table Panels[T], start []T) {
	width := span.RoundUp(table.Columns, table.Width)
	l.bands(width, func(top int, o op[T]) {
		o.kind, o.vectors, o.n = opGather, width/Lanes[T](), table.Columns
		o.b, o.bRow, o.bPanel, o.c, o.cRow, o.d, o.dPanel = table.Data, table.Width, table.Stride, dst[top*stride:], stride, start, table.Stride
		p.add(o, o.m*o.k*width)
	})
}

// Scatter adds lᵀ·src to a table.
func (p *Program[T]) Scatter(table Panels[T], l Lookups[T], src []T, stride int) {
	l.bands(table.Width, func(top int, all op[T]) {
		all.kind, all.n = opScatter, table.Columns
		all.bRow, all.cRow, all.cPanel = stride, table.Width, table.Stride
		all.eachGroup(table.Width, GroupPanels, func(panel int, o op[T]) {
			o.b, o.c = src[top*stride+panel*table.Width:], table.Data[panel*table.Stride:]
			p.add(o, 2*o.m*o.k*o.vectors*Lanes[T]())
		})
	})
}

// gather is the twin of opGather.
func (o *op[T]) gather() {
	for i := range o.m {
		for panel, j := 0, 0; j < o.n; panel, j = panel+1, j+o.bRow {
			c := o.c[i*o.cRow+j:][:o.bRow]
			copy(c, o.d[panel*o.dPanel:])
			for p, slot := range o.order[i*o.k:][:o.k] {
				Combine(c, c, o.b[panel*o.bPanel+slot*o.bRow:], 1, o.a[i*o.k+p])
			}
		}
	}
}

// scatter is the twin of opScatter.
func (o *op[T]) scatter() {
	for i := range o.m {
		for p, slot := range o.order[i*o.k:][:o.k] {
			for panel, j := 0, 0; j < o.n; panel, j = panel+1, j+o.cRow {
				c := o.c[panel*o.cPanel+slot*o.cRow:][:o.cRow]
				Combine(c, c, o.b[i*o.bRow+j:], 1, o.a[i*o.k+p])
			}
		}
	}
}
