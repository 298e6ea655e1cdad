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
	// TileRows is a number of rows that every tile divides.
	TileRows = 12
	// GroupPanels is the most panels that one kernel of the dense products spans.
	GroupPanels = 4
)

// A Product is C = Then(D + A·B), where A is Rows × Terms and B is Terms × Columns. The
// other integers are the distances between rows, columns and panels.
type Product[T Float] struct {
	Rows, Columns, Terms   int
	A, B, C, D             []T
	ARow, ACol             int
	BRow, CRow, DRow       int
	BPanel, CPanel, DPanel int
	Then                   Function // one that Fuses

	// Prefetch may hold addresses, from each of which Multiply brings Terms float64s into the cache while
	// it computes. It spreads them over its tiles, of which each takes at most one for a panel. Beyond
	// its length, the slice needs PrefetchRoom more addresses, which may be any.
	Prefetch []uintptr
}

// PrefetchRoom returns the capacity that Product.Prefetch needs beyond its length, for so many rows.
func PrefetchRoom(rows int) int { return rows/8 + 2*GroupPanels }

func (x Product[T]) op() op[T] {
	return op[T]{m: x.Rows, n: x.Columns, k: x.Terms, then: x.Then, a: x.A, b: x.B, c: x.C, d: x.D,
		aRow: x.ARow, aCol: x.ACol, bRow: x.BRow, cRow: x.CRow, dRow: x.DRow, bPanel: x.BPanel, cPanel: x.CPanel, dPanel: x.DPanel}
}

// eachGroup calls add with the ops that make up o, whose columns fill panels of the given width. Only the
// wide kernels span several panels, and they do where a group has at least so many. add gets the
// number of its op's first panel.
func (o op[T]) eachGroup(width, leastPanels int, add func(panel int, o op[T])) {
	columns := o.n
	for group := range span.First(span.CeilDiv(columns, width)).Even(GroupPanels) {
		size := 1
		if useWide && group.Len() >= leastPanels {
			size = group.Len()
		}
		for panels := range group.Pieces(size) {
			o.n = min(panels.To*width, columns) - panels.From*width
			o.vectors = size * width / Lanes[T]()
			add(panels.From, o)
		}
	}
}

// Multiply appends a product whose columns fill panels of the given width. Each sum
// runs in the order of its terms, whatever the tile.
func (p *Program[T]) Multiply(x Product[T], width int) {
	all := x.op()
	if len(x.Prefetch) > 0 {
		all.ahead, all.aheadStep = x.Prefetch[:cap(x.Prefetch)], span.CeilDiv(8*len(x.Prefetch), x.Rows)
	}
	all.eachGroup(width, 2, func(panel int, o op[T]) {
		o.b, o.c, o.d = o.b[panel*o.bPanel:], o.c[panel*o.cPanel:], o.d[panel*o.dPanel:]
		if o.ahead != nil {
			o.ahead = o.ahead[panel:]
		}
		splitTerms(o, p.addTiles)
	})
}

// addTiles cuts the rows of a product into tiles. They differ by at most a row, since a short
// one would wait on its own sums.
func (p *Program[T]) addTiles(o op[T]) {
	tallest := 6 // The registers hold the sums of so many rows.
	if o.vectors == 3 {
		tallest = 4
	}
	tiles := span.CeilDiv(o.m, tallest)
	height := o.m / tiles
	taller := o.m % tiles * (height + 1)
	for i, rows := range [...]span.Range{span.First(taller), span.Of(taller, o.m)} {
		if rows.Len() == 0 {
			continue
		}
		tile := o
		tile.kind, tile.m = opTile1+opKind(height-i), rows.Len()
		tile.a, tile.c, tile.d = o.a[rows.From*o.aRow:], o.c[rows.From*o.cRow:], o.d[rows.From*o.dRow:]
		if o.ahead != nil {
			tile.ahead = o.ahead[rows.From*o.aheadStep/8:]
		}
		p.add(tile, tile.m*o.vectors*Lanes[T]()*o.k)
	}
}

// HasFewColumns reports whether MultiplyByDots beats Multiply for so many columns and terms.
func HasFewColumns[T Float](columns, terms int) bool {
	return 3*columns <= Lanes[T]()+2 && terms >= 32*columns && terms <= termsPerOp
}

// MultiplyByDots is Multiply for a product that HasFewColumns, whose tiles would spend most of each
// vector on padding. Instead it takes dot products along the rows of A, which are contiguous,
// and so orders its sums differently. It reads whole vectors of terms, and fours of rows.
func (p *Program[T]) MultiplyByDots(x Product[T]) {
	terms, rows, width := span.RoundUp(x.Terms, Lanes[T]()), span.RoundUp(x.Rows, 4), Lanes[T]()
	columns, sums, zeros, identity := Aligned[T](4*terms), Aligned[T](x.Columns*rows), Aligned[T](rows), Aligned[T](x.Columns*width)
	p.TransposeBlock(columns, terms, Block{Rows: terms, Columns: 4, Stride: x.BRow}, x.B)
	for j := range x.Columns {
		p.add(op[T]{kind: opDots, m: rows, n: terms, k: terms, panels: 1, a: columns[j*terms:], b: x.A, bRow: x.ARow, c: sums[j*rows:], d: zeros}, 2*rows*terms)
		identity[j*width+j] = 1
	}
	// A product with the identity puts the sums in their places.
	x.Terms, x.A, x.ARow, x.ACol, x.B = x.Columns, sums, 1, rows, identity
	p.Multiply(x, width)
}

// MultiplyRow appends a product of one contiguous row and up to GroupPanels panels, each
// BRow wide. It orders its sums differently from Multiply, and by the number of panels.
func (p *Program[T]) MultiplyRow(x Product[T]) {
	o, width := x.op(), span.RoundUp(x.Columns, x.BRow)
	o.kind, o.vectors, o.cPanel = opRow, width/Lanes[T](), x.BRow
	splitTerms(o, func(o op[T]) { p.add(o, width*o.k) })
}

// splitTerms cuts a long product into parts, each going on from the one before.
func splitTerms[T Float](o op[T], add func(op[T])) {
	for o.k > termsPerOp {
		part := o
		part.k, part.then = termsPerOp, Identity
		add(part)
		o.a, o.b, o.k = o.a[termsPerOp*o.aCol:], o.b[termsPerOp*o.bRow:], o.k-termsPerOp
		o.d, o.dRow, o.dPanel, o.ahead = o.c, o.cRow, o.cPanel, nil
	}
	add(o)
}

// AddOuter adds a[i]·b[j] to m. Beyond its columns, b must be zero.
func (p *Program[T]) AddOuter(m Panels[T], a, b []T) {
	all := op[T]{kind: opOuter, m: m.Rows, n: m.Columns, a: a, cRow: m.Width, cPanel: m.Stride}
	all.eachGroup(m.Width, GroupPanels, func(panel int, o op[T]) {
		o.b, o.c = b[panel*m.Width:], m.Data[panel*m.Stride:]
		p.add(o, 2*o.m*o.vectors*Lanes[T]())
	})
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
			o := m.dots(rows, columns, x)
			o.c, o.d = dst[rows.From:], sofar
			p.add(o, 2*o.m*o.n)
			sofar = o.c
		}
	}
}

// dots returns the op that multiplies a part of m by x, but for its c and d.
func (m Panels[T]) dots(rows, columns span.Range, x []T) op[T] {
	return op[T]{
		kind:   opDots,
		m:      span.RoundUp(rows.Len(), Lanes[T]()),
		n:      columns.Len(),
		k:      m.Width,
		panels: span.CeilDiv(columns.Len(), m.Width),
		a:      x[columns.From:],
		b:      m.Data[columns.From/m.Width*m.Stride+rows.From*m.Width:],
		bRow:   m.Width,
		bPanel: m.Stride,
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
