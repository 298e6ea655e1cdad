package kernel

import "github.com/backprop/backprop/internal/span"

// The right-hand side of a product is stored in panels: contiguous matrices whose rows
// are one to three vectors wide.

// PanelWidth returns two vectors, unless one or three hold all the columns.
func PanelWidth[T Float](columns int) int {
	if vectors := span.CeilDiv(columns, Lanes[T]()); vectors <= 3 {
		return vectors * Lanes[T]()
	}
	return 2 * Lanes[T]()
}

const (
	// TallestTile is the most rows that one kernel multiplies at once.
	TallestTile = 6
	// TileRows is a number of rows that every tile divides.
	TileRows = 12
	// RowPanels is the most panels that MultiplyRow takes.
	RowPanels = 4
)

// A Product is C = Then(D + A·B), where A is Rows × Terms and B is Terms × Columns. The
// other integers are the distances between rows, columns and panels.
type Product[T Float] struct {
	Rows, Columns, Terms   int
	A, B, C, D             []T
	ARow, ACol             int
	BRow, CRow, DRow       int
	BPanel, CPanel, DPanel int      // for MultiplyRow, whose C is contiguous, and MultiplySparse
	Then                   Function // one that Fuses

	// Prefetch may hold an address for each row. While a tile computes, it brings Terms
	// float64s from the address of one of its rows into the cache.
	Prefetch []uintptr
}

func (x Product[T]) op() op[T] {
	return op[T]{m: x.Rows, n: x.Columns, k: x.Terms, then: x.Then, a: x.A, b: x.B, c: x.C, d: x.D,
		aRow: x.ARow, aCol: x.ACol, bRow: x.BRow, cRow: x.CRow, dRow: x.DRow, bPanel: x.BPanel, cPanel: x.CPanel, dPanel: x.DPanel, ahead: x.Prefetch}
}

// tileShapes lists the tiles for panels of one, two and three vectors, tallest first.
var tileShapes = [...][]struct {
	kind opKind
	rows int
}{
	1: {{opTile6x1, 6}, {opTile4x1, 4}, {opTile1x1, 1}},
	2: {{opTile6x2, 6}, {opTile4x2, 4}, {opTile2x2, 2}, {opTile1x2, 1}},
	3: {{opTile4x3, 4}, {opTile1x3, 1}},
}

// tileVectors returns the width of a tile.
func tileVectors(kind opKind) (vectors int) {
	for vectors = len(tileShapes) - 1; kind < tileShapes[vectors][0].kind; vectors-- {
	}
	return vectors
}

// Multiply appends a product whose columns fill one panel of the given width. Each sum
// runs in the order of its terms, whatever the tile.
func (p *Program[T]) Multiply(x Product[T], width int) {
	splitTerms(x.op(), func(o op[T]) {
		top := 0
		for _, shape := range tileShapes[width/Lanes[T]()] {
			rows := (o.m - top) / shape.rows * shape.rows
			if shape.rows == 6 && rows > 0 && o.m-top-rows == 2 {
				rows -= 6 // 4 + 4 is faster than 6 + 2
			}
			if rows > 0 {
				tile := o
				tile.kind, tile.m = shape.kind, rows
				tile.a, tile.c, tile.d = o.a[top*o.aRow:], o.c[top*o.cRow:], o.d[top*o.dRow:]
				if o.ahead != nil {
					tile.ahead = o.ahead[top:]
				}
				p.add(tile, rows*width*o.k)
				top += rows
			}
		}
	})
}

// rowKinds gives the kernel for one row of so many vectors.
var rowKinds = [...]opKind{1: opRow1, 2: opRow2, 3: opRow3, 4: opRow4, 6: opRow6, 8: opRow8}

// MultiplyRow appends a product of one contiguous row and up to RowPanels panels, each
// BRow wide. It orders its sums differently from Multiply, and by the number of panels.
func (p *Program[T]) MultiplyRow(x Product[T]) {
	o, width := x.op(), span.RoundUp(x.Columns, x.BRow)
	o.kind = rowKinds[width/Lanes[T]()]
	splitTerms(o, func(o op[T]) { p.add(o, width*o.k) })
}

// splitTerms cuts a long product into parts, each going on from the one before.
func splitTerms[T Float](o op[T], add func(op[T])) {
	for o.k > termsPerOp {
		part := o
		part.k, part.then = termsPerOp, Identity
		add(part)
		o.a, o.b, o.k = o.a[termsPerOp*o.aCol:], o.b[termsPerOp*o.bRow:], o.k-termsPerOp
		o.d, o.dRow, o.dPanel, o.ahead = o.c, o.cRow, o.bRow, nil
	}
	add(o)
}

// AddOuter adds a[i]·b[j] to a panel of the given width, of which so many columns count.
// Beyond those, b must be zero.
func (p *Program[T]) AddOuter(panel, a, b []T, columns, width int) {
	p.add(op[T]{kind: opOuter1 + opKind(width/Lanes[T]()-1), m: len(a), n: columns, a: a, b: b, c: panel, cRow: width}, 2*len(a)*width)
}

// Panels describes some rows of a matrix that is stored in panels.
type Panels[T Float] struct {
	Data          []T // from the first of the rows, in the first panel
	Rows, Columns int
	Width, Stride int // of a panel, and from one to the next
}

// MultiplyVector sets dst[i] = Σ m[i,j]·x[j]. It goes on to a whole vector of rows, so that
// no NaN from a failed run stays in the padding of dst.
func (p *Program[T]) MultiplyVector(dst []T, m Panels[T], x []T) {
	const mostPanels = 8 // that are read side by side; the CPU prefetches only so many streams
	zeros := make([]T, span.RoundUp(min(m.Rows, termsPerOp), Lanes[T]()))
	for rows := range span.First(m.Rows).Pieces(termsPerOp) {
		sofar := zeros
		for columns := range span.First(m.Columns).Pieces(mostPanels * m.Width) {
			p.add(op[T]{kind: opDots, m: span.RoundUp(rows.Len(), Lanes[T]()), n: columns.Len(), panels: span.CeilDiv(columns.Len(), m.Width),
				a: x[columns.From:], b: m.Data[columns.From/m.Width*m.Stride+rows.From*m.Width:], bRow: m.Width, bPanel: m.Stride,
				c: dst[rows.From:], d: sofar,
			}, 2*rows.Len()*columns.Len())
			sofar = dst[rows.From:]
		}
	}
}

// Transpose sets dst[j,i] = m[i,j], padding columns included. Four must divide m.Rows.
func (p *Program[T]) Transpose(dst []T, m Panels[T]) {
	for panels := range span.First(span.CeilDiv(m.Columns, m.Width)).Pieces(termsPerOp) {
		p.add(op[T]{kind: opTranspose, m: m.Rows, n: m.Width, panels: panels.Len(),
			b: m.Data[panels.From*m.Stride:], bRow: m.Width, bPanel: m.Stride,
			c: dst[panels.From*m.Width*m.Rows:], cRow: m.Rows,
		}, m.Rows*panels.Len()*m.Width*ElementWork)
	}
}

// TransposeBlock sets dst[j,i] = src[i,j], where the rows of dst are stride apart. Four must
// divide the columns, and it goes on to a multiple of four rows.
func (p *Program[T]) TransposeBlock(dst []T, stride int, b Block, src []T) {
	rows := span.RoundUp(b.Rows, 4)
	for columns := range span.First(b.Columns).Pieces(span.RoundUp(span.CeilDiv(valuesPerOp, rows), 4)) {
		p.eachElement(op[T]{kind: opTranspose, m: rows, n: columns.Len(), panels: 1,
			b: src[columns.From:], bRow: b.Stride, c: dst[columns.From*stride:], cRow: stride})
	}
}
