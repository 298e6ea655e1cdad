package kernel

import (
	"iter"
	"math/bits"

	"github.com/backprop/backprop/internal/span"
)

// A sparse product skips the terms whose value of A is zero, as half of a ReLU layer's are.
// It finds them by masks: a word for each MaskTerms values of a row, in which a bit is set
// for a value that is not zero, NaN included. A term that it skips would have added zero, so
// its sums are those of Multiply, unless B holds NaN or an infinity.

const (
	// MaskTerms is the number of values that one word of a mask stands for.
	MaskTerms = 64

	// A sparse kernel takes from LeastSparsePanels to MostSparsePanels panels of two
	// vectors. With fewer, it would wait on its own sums.
	LeastSparsePanels, MostSparsePanels = 3, 6
)

// Masks marks the values of a matrix that are not zero. Its words go by their place in a
// row first, and then by row.
type Masks struct {
	words []uint64
	rows  int
}

// NewMasks returns room for the masks of a matrix.
func NewMasks(rows, columns int) Masks {
	return Masks{make([]uint64, rows*span.CeilDiv(columns, MaskTerms)), rows}
}

// AllSet returns the mask of one row in which no value is zero.
func AllSet(columns int) Masks {
	m := NewMasks(1, columns)
	for i := range m.words {
		m.words[i] = 1<<min(columns-i*MaskTerms, MaskTerms) - 1
	}
	return m
}

// Set changes a bit of the mask of one row.
func (m Masks) Set(column int, isSet bool) {
	word, bit := &m.words[column/MaskTerms], uint64(1)<<(column%MaskTerms)
	if *word &^= bit; isSet {
		*word |= bit
	}
}

// IsSet reports a bit of the mask of one row.
func (m Masks) IsSet(column int) bool { return m.words[column/MaskTerms]>>(column%MaskTerms)&1 != 0 }

// Count returns how many bits are set.
func (m Masks) Count() (count int) {
	for _, word := range m.words {
		count += bits.OnesCount64(word)
	}
	return count
}

// CopyFrom copies masks of the same shape.
func (m Masks) CopyFrom(src Masks) { copy(m.words, src.words) }

// IsZero reports whether m is the zero Masks, which has no room.
func (m Masks) IsZero() bool { return m.rows == 0 }

// From returns the masks of the rows from the given one on.
func (m Masks) From(row int) Masks { return Masks{m.words[min(row, len(m.words)):], m.rows} }

// density estimates the share of a block's values that are not zero, from a few of its rows.
func (m Masks) density(b Block) float64 {
	const mostRows = 16
	set, all := 0, 0
	for row := 0; row < b.Rows; row += span.CeilDiv(b.Rows, mostRows) {
		for word := range span.CeilDiv(b.Columns, MaskTerms) {
			set += bits.OnesCount64(m.words[word*m.rows+row])
		}
		all += b.Columns
	}
	return float64(set) / float64(all)
}

// IfSparse appends a choice between two programs, by the masks of a block as they are when it
// runs, and the share of the other factor's rows that are live. The programs may not fail, nor use a port.
func (p *Program[T]) IfSparse(masks Masks, b Block, liveShare float64, writeDense, writeSparse func(*Program[T])) {
	// The tiles load less for each multiply-add, which makes a term some 1.5 times as cheap. Wide registers
	// may double their rate, but do little for the sparse kernels, which are bound by loads.
	mostDensity := 0.62
	if wideDoublesRate {
		mostDensity /= 2
	}
	var dense, sparse Program[T]
	writeDense(&dense)
	writeSparse(&sparse)
	p.Call(func() {
		if liveShare*masks.density(b) <= mostDensity {
			sparse.Run(nil, nil)
		} else {
			dense.Run(nil, nil)
		}
	})
	p.nested += dense.Size() + sparse.Size()
}

// parts yields the ranges of a row's terms that one op takes, and their words. Where there
// are many rows that is one word, so that the rows of B for it stay in the nearest cache.
func (m Masks) parts(terms int) iter.Seq2[span.Range, []uint64] {
	size := MaskTerms
	if m.rows == 1 {
		size = termsPerOp / 2
	}
	return func(yield func(span.Range, []uint64) bool) {
		for part := range span.First(terms).Pieces(size) {
			if !yield(part, m.words[part.From/MaskTerms*m.rows:]) {
				return
			}
		}
	}
}

// FindNonzero sets the masks of a block of values.
func (p *Program[T]) FindNonzero(masks Masks, b Block, values []T) {
	for terms, words := range masks.parts(b.Columns) {
		for rows := range span.First(b.Rows).Pieces(termsPerOp) {
			p.add(op[T]{kind: opNonzero, m: rows.Len(), k: terms.Len(), a: values[rows.From*b.Stride+terms.From:], aRow: b.Stride,
				masks: words[rows.From:], lastMask: 1<<(terms.Len()%MaskTerms) - 1}, 4*rows.Len()*terms.Len())
		}
	}
}

// SparseGroups cuts at least LeastSparsePanels panels into the groups that the sparse
// kernels take. They are fours, which match blocks of weights that are powers of two wide, but for the last.
func SparseGroups(panels span.Range) iter.Seq[span.Range] {
	return func(yield func(span.Range) bool) {
		from := panels.From
		for ; panels.To-from > MostSparsePanels; from += 4 {
			if !yield(span.Of(from, from+4)) {
				return
			}
		}
		yield(span.Of(from, panels.To))
	}
}

// MultiplySparse appends a product whose columns fill one of SparseGroups. The rows of A are
// contiguous, and masks is theirs. Then must be a function that Multiply takes. live may
// mark the rows of B that are not zero.
func (p *Program[T]) MultiplySparse(x Product[T], masks, live Masks) {
	if live.IsZero() {
		live = AllSet(x.Terms)
	}
	width := 2 * Lanes[T]()
	o, panels := x.op(), span.CeilDiv(x.Columns, width)
	o.kind, o.vectors, o.n = opSparse, 2*panels, panels*width
	for terms, words := range masks.parts(x.Terms) {
		for rows := range span.First(x.Rows).Pieces(workPerCall / (2 * MostSparsePanels * MaskTerms)) {
			part := o
			part.m, part.k, part.masks = rows.Len(), terms.Len(), words[rows.From:]
			part.live, part.words = live.words[terms.From/MaskTerms:], span.CeilDiv(part.k, MaskTerms)
			part.a, part.b = o.a[rows.From*o.aRow+terms.From:], o.b[terms.From*o.bRow:]
			part.c, part.d = o.c[rows.From*o.cRow:], o.d[rows.From*o.dRow:]
			if terms.To < x.Terms {
				part.then = Identity
			}
			p.add(part, part.m*part.n*part.k)
		}
		o.d, o.dRow, o.dPanel = o.c, o.cRow, o.cPanel
	}
}

// AddSparseOuter adds a[i]·b[j] to m, whose columns fill one of SparseGroups. masks is that of a. live may
// mark the only rows of m to change.
func (p *Program[T]) AddSparseOuter(m Panels[T], a, b []T, masks, live Masks) {
	if live.IsZero() {
		live = masks
	}
	panels := span.CeilDiv(m.Columns, m.Width)
	for rows, words := range masks.parts(m.Rows) {
		p.add(op[T]{kind: opSparseOuter, vectors: 2 * panels, n: panels * m.Width, k: rows.Len(),
			a: a[rows.From:], b: b, c: m.Data[rows.From*m.Width:], cPanel: m.Stride, masks: words,
			live: live.words[rows.From/MaskTerms:], words: span.CeilDiv(rows.Len(), MaskTerms)}, 2*rows.Len()*panels*m.Width)
	}
}

// AddLiveProducts adds Σ m[i,j]·x[j] to dst[i], where the columns of m fill one of SparseGroups. It goes on to a
// whole vector of rows. It skips each MaskTerms rows of which live marks none.
func (p *Program[T]) AddLiveProducts(dst []T, m Panels[T], x []T, live Masks) {
	for rows := range span.First(m.Rows).Pieces(MaskTerms) {
		o := m.dots(rows, span.First(m.Columns), x)
		o.c, o.d, o.live = dst[rows.From:], dst[rows.From:], live.words[rows.From/MaskTerms:][:1]
		p.add(o, 2*o.m*o.n)
	}
}

// The portable twins.

func (o *op[T]) nonzero() {
	words := o.masks
	for i := range o.m {
		for terms := range span.First(o.k).Pieces(MaskTerms) {
			var word uint64
			for p, v := range o.a[i*o.aRow:][terms.From:terms.To] {
				var bit uint64 // so that no branch is taken, which would be a coin toss
				if v != 0 {
					bit = 1
				}
				word |= bit << (p % MaskTerms)
			}
			words[0], words = word, words[1:]
		}
	}
}

func (o *op[T]) sparse() {
	width := 2 * Lanes[T]()
	for i := range o.m {
		for j := 0; j < o.n; j += 8 {
			panel, at := j/width, j%width
			c := o.c[i*o.cRow+panel*o.cPanel+at:][:8]
			sparseSum8((*[8]T)(c), (*[8]T)(o.d[i*o.dRow+panel*o.dPanel+at:]), o.a[i*o.aRow:], o.b[panel*o.bPanel+at:], o.masks[i*o.words:][:o.words], o.live, o.bRow)
			activate(o.then, c, c)
		}
	}
}

// sparseSum8 is sum8 for the terms that both masks mark.
func sparseSum8[T Float](c, d *[8]T, a, b []T, masks, live []uint64, bRow int) {
	s0, s1, s2, s3, s4, s5, s6, s7 := d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7]
	for i, word := range masks {
		for word &= live[i]; word != 0; word &= word - 1 {
			p := i*MaskTerms + bits.TrailingZeros64(word)
			at := p * bRow
			x, w := a[p], (*[7]T)(b[at:at+7:at+7])
			s0 += x * w[0]
			s1 += x * w[1]
			s2 += x * w[2]
			s3 += x * w[3]
			s7 += x * b[at+7]
			s4 += x * w[4]
			s5 += x * w[5]
			s6 += x * w[6]
		}
	}
	c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7] = s0, s1, s2, s3, s4, s5, s6, s7
}

func (o *op[T]) sparseOuter() {
	width := 2 * Lanes[T]()
	for j := 0; j < o.n; j += 8 {
		y, c := (*[8]T)(o.b[j:]), o.c[j/width*o.cPanel+j%width:]
		for i, word := range o.masks[:o.words] {
			for word &= o.live[i]; word != 0; word &= word - 1 {
				p := i*MaskTerms + bits.TrailingZeros64(word)
				x, w := o.a[p], (*[8]T)(c[p*width:])
				w[0], w[1], w[2], w[3] = w[0]+x*y[0], w[1]+x*y[1], w[2]+x*y[2], w[3]+x*y[3]
				w[4], w[5], w[6], w[7] = w[4]+x*y[4], w[5]+x*y[5], w[6]+x*y[6], w[7]+x*y[7]
			}
		}
	}
}
