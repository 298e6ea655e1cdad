package engine

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// Rows reach a pass in one of two ways. The Load kernel gathers them, applies offsets and
// scales, and fails for any value that needs more. Then, or at once if the encoder is not
// plain, package prepare encodes them into the pass, and the program runs on a nil port. Both ways give
// the same bits, and only the second finds a row bad.

// A side is how an engine reads its inputs or its targets.
type side struct {
	*prepare.Encoder
	lo, hi float64       // the scaled values that are accepted
	table  kernel.Affine // for Load
}

func newSide(scale prepare.Scale, columns []prepare.Column, count int, lo, hi float64) side {
	s := side{prepare.NewEncoder(scale, columns, count), lo, hi, kernel.NewAffine(count)}
	for j := range count {
		s.Fill(s.table, j, lo, hi)
	}
	return s
}

// A loader is a pass's scratch for one side.
type loader[T kernel.Float] struct {
	*side
	scratch  *prepare.Scratch[T]
	values   []T // the dense values, in rows a stride apart
	stride   int
	lookups  kernel.Lookups[T]
	order    []int             // the rows that the kernel gathers; nil for one row
	arranged []float64         // rows whose columns were in another order
	shared   *sharedEncoder[T] // nil if the caller encodes alone
	skips    int               // how many more blocks of samples go straight to the encoder
}

func newLoader[T kernel.Float](s *side, values []T, stride, rows int) loader[T] {
	return loader[T]{side: s, scratch: prepare.NewScratch[T](s.Encoder, s.lo, s.hi), values: values, stride: stride, order: make([]int, rows), lookups: kernel.Lookups[T]{
		Rows: rows, Terms: s.Lookups, Height: s.Slots, Slots: make([]int, rows*s.Lookups), Amounts: make([]T, rows*s.Lookups)}}
}

// at points e to where row i of the pass goes. Returning it would copy it, at some cost.
func (l *loader[T]) at(i int, e *prepare.Encoded[T]) {
	n := l.Lookups
	e.Dense, e.Slots, e.Amounts = l.values[i*l.stride:][:l.Dense], l.lookups.Slots[i*n:][:n], l.lookups.Amounts[i*n:][:n]
}

// someLookups returns the look-ups of so many rows, from the given one on.
func (l *loader[T]) someLookups(first, rows int) kernel.Lookups[T] {
	some := l.lookups
	some.Rows, some.Slots, some.Amounts = rows, some.Slots[first*l.Lookups:], some.Amounts[first*l.Lookups:]
	return some
}

// encodeRow makes a raw row the pass's i-th, and reports whether it is sound.
func (l *loader[T]) encodeRow(i int, row []float64) bool {
	var dst prepare.Encoded[T]
	l.at(i, &dst)
	return l.scratch.Encode(&dst, row)
}

// A source is some rows of a table, which may be encoded already.
type source[T kernel.Float] struct {
	table   *prepare.Table
	rows    []int
	encoded *loader[T] // nil, or with a row for each of the table's
	inPlace bool       // each row keeps its index, in a loader as long as the table
}

// encode is encodeRow for some rows of t.
func (l *loader[T]) encode(t *prepare.Table, rows []int) bool {
	return l.fill(source[T]{table: t, rows: rows})
}

// fill makes the rows of src the pass's, and reports whether all are sound.
func (l *loader[T]) fill(src source[T]) bool {
	if l.shared != nil {
		return l.shared.fill(src)
	}
	return l.fillPart(src, span.First(len(src.rows)))
}

func (l *loader[T]) fillPart(src source[T], part span.Range) bool {
	for i := part.From; i < part.To; i++ {
		to := i
		if src.inPlace {
			to = src.rows[i]
		}
		if src.encoded != nil {
			l.copyRow(to, src.encoded, src.rows[i])
		} else if !l.encodeRow(to, src.table.Row(src.rows[i], l.buffer(src.table, 0))) {
			return false
		}
	}
	return true
}

func (l *loader[T]) copyRow(i int, src *loader[T], row int) {
	var from, to prepare.Encoded[T]
	src.at(row, &from)
	l.at(i, &to)
	if copy(to.Dense, from.Dense); l.Lookups > 0 {
		copy(to.Slots, from.Slots)
		copy(to.Amounts, from.Amounts)
	}
}

// buffer returns room for the i-th arranged row, if t needs any.
func (l *loader[T]) buffer(t *prepare.Table, i int) []float64 {
	if t.Arrange == nil {
		return nil
	}
	if l.arranged == nil {
		l.arranged = make([]float64, len(l.order)*t.Columns)
	}
	return l.arranged[i*t.Columns:][:t.Columns]
}

// point aims the kernel at some rows of t, and returns the port.
func (l *loader[T]) point(t *prepare.Table, rows []int) []float64 {
	if t.Arrange == nil {
		copy(l.order, rows)
		return t.Values
	}
	for i, row := range rows {
		t.Row(row, l.buffer(t, i))
		l.order[i] = i
	}
	return l.arranged
}

// runSamples calls run with the ports for some rows of s. A failed run must have changed
// nothing outside the pass.
func (p *pass[T]) runSamples(s *Samples, rows []int, run func(in, targets []float64) bool) bool {
	inputs, targets := &p.loaders[kernel.InputPort], &p.loaders[kernel.OutputPort]
	// Where Load fails on one block it mostly does on the next, as it does on pixels.
	const skipsPerFailure = 8
	if inputs.skips > 0 {
		inputs.skips--
	} else if inputs.IsPlain() && !s.prefersCache() {
		if run(inputs.point(&s.Inputs, rows), targets.point(&s.Targets, rows)) {
			return true
		}
		inputs.skips = skipsPerFailure
	}
	return inputs.encodeSamples(s, rows) && (run(nil, targets.point(&s.Targets, rows)) || targets.encode(&s.Targets, rows) && run(nil, nil))
}

// An encodingCache holds the encoded inputs of some samples, once the kernel has proved not
// to be enough for them. Encoding can cost as much as a small network.
type encodingCache struct {
	once        sync.Once
	isPreferred atomic.Bool // it is filled, or is to be
	encoded     any         // a *loader of the engine's precision with a row for each of the table's; nil if a row is bad
}

// prefersCache reports whether the cache is a quicker source of the inputs than their table is.
func (s *Samples) prefersCache() bool {
	return s.cache != nil && s.cache.isPreferred.Load()
}

// MostCached is how many encoded values one call of the library may keep.
const MostCached = 1 << 24

// Cached returns s, which may be nil, for many passes of this engine. Inputs that need encoding
// then get it only once, unless that takes more than so many values. So does arranging, if that is costly.
func (e *Engine[T]) Cached(s *Samples, mostValues int, isCostly bool) *Samples {
	inputs := &e.sides[kernel.InputPort]
	if s == nil || s.Inputs.Rows > mostValues/(inputs.Dense+2*inputs.Lookups) {
		return s
	}
	cached := *s
	cached.cache, cached.origin = new(encodingCache), s
	cached.cache.isPreferred.Store(isCostly)
	return &cached
}

func (l *loader[T]) encodeSamples(s *Samples, rows []int) bool {
	c := s.cache
	if c == nil {
		return l.encode(&s.Inputs, rows)
	}
	c.once.Do(func() {
		defer c.isPreferred.Store(true)
		all := newLoader(l.side, make([]T, s.Inputs.Rows*l.Dense), l.Dense, s.Inputs.Rows)
		all.order = make([]int, 1) // so that its buffer holds one row
		if l.shared != nil {
			all.share(l.shared.pool, len(l.shared.loaders))
		}
		if all.fill(source[T]{table: &s.Inputs, rows: s.Rows, inPlace: true}) {
			c.encoded = &all
		}
	})
	all, ok := c.encoded.(*loader[T])
	return ok && l.fill(source[T]{rows: rows, encoded: all})
}

// expect tells p which row of inputs will be its i-th next time. Memory is too slow for
// Load, so the first layer's tiles fetch long rows into the cache while they compute.
func (p *pass[T]) expect(inputs *prepare.Table, i, row int) { p.ahead[i] = address(inputs.Stored(row)) }

func address(values []float64) uintptr { return uintptr(unsafe.Pointer(&values[0])) }
