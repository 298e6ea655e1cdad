package backprop

// A program is a list of ops in the making.
type program[T float] struct {
	ops  []op[T]
	work int // since the last opGo, in multiply-adds of a vector
}

const (
	// Assembly cannot be preempted, so a program returns to Go after this much work:
	// some 10 µs from the cache and 150 µs from memory.
	workPerCall = 1 << 16

	// The most terms of a sum, and values of a slice, that one op takes.
	termsPerOp  = 1 << 10
	valuesPerOp = 1 << 14

	// What an element-wise kernel costs at most, in multiply-adds.
	elementWork = 16
)

// add appends o, which does about as much as so many scalar multiply-adds.
func (p *program[T]) add(o op[T], work int) {
	work /= lanes[T]()
	if p.work += work; p.work > workPerCall {
		p.call(nil)
		p.work = work
	}
	p.push(o)
}

// call appends a call of f.
func (p *program[T]) call(f func()) {
	p.push(op[T]{kind: opGo, call: f})
	p.work = 0
}

// push puts o in place of the empty opGo that ends the program, and ends it anew.
func (p *program[T]) push(o op[T]) {
	p.ops = append(p.ops[:max(len(p.ops)-1, 0)], o, op[T]{kind: opGo})
}

// run carries out the program and reports whether every op succeeded.
func (p *program[T]) run(in, out []float64) bool {
	return len(p.ops) == 0 || run(p.ops, in, out) == nil
}

// eachElement appends an op that does a little work on each of its values.
func (p *program[T]) eachElement(o op[T]) { p.add(o, max(o.m, 1)*o.n*elementWork) }

// tileShapes lists the tiles for panels of one, two and three vectors, tallest first.
var tileShapes = [...][]struct {
	kind opKind
	rows int
}{
	1: {{opTile6x1, 6}, {opTile4x1, 4}, {opTile1x1, 1}},
	2: {{opTile6x2, 6}, {opTile4x2, 4}, {opTile2x2, 2}, {opTile1x2, 1}},
	3: {{opTile4x3, 4}, {opTile1x3, 1}},
}

// multiply appends the tiles for the product o, whose columns fill one panel of
// the given width. Each sum runs in the order of its terms, whatever the tile.
func (p *program[T]) multiply(o op[T], width int) {
	p.splitTerms(o, func(o op[T]) {
		top := 0
		for _, shape := range tileShapes[width/lanes[T]()] {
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

// multiplyRow appends the product o of one row and up to eight vectors.
func (p *program[T]) multiplyRow(o op[T]) {
	width := roundUp(o.n, o.bRow)
	o.kind = rowKinds[width/lanes[T]()]
	p.splitTerms(o, func(o op[T]) { p.add(o, width*o.k) })
}

// splitTerms cuts a long product into parts, each going on from the one before.
func (p *program[T]) splitTerms(o op[T], add func(op[T])) {
	for o.k > termsPerOp {
		part := o
		part.k, part.then = termsPerOp, 0
		add(part)
		o.a, o.b, o.k = o.a[termsPerOp*o.aCol:], o.b[termsPerOp*o.bRow:], o.k-termsPerOp
		o.d, o.dRow, o.dPanel, o.ahead = o.c, o.cRow, o.bRow, nil
	}
	add(o)
}

// A span is a half-open range of rows or panels.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// pieces yields s in consecutive pieces of at most the given size.
func (s span) pieces(size int) func(yield func(span) bool) {
	return func(yield func(span) bool) {
		for from := s.from; from < s.to && yield(span{from, min(from+size, s.to)}); from += size {
		}
	}
}

// part returns the i-th of n nearly equal parts of s.
func (s span) part(i, n int) span {
	at := func(i int) int { return s.from + int(int64(s.len())*int64(i)/int64(n)) }
	return span{at(i), at(i + 1)}
}
