package learn

import (
	"math"
	"math/bits"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// An encoding turns a row into the inputs of one member.
//
// A category sets one input. A number sets one to itself, then fills its pieces in order,
// like a thermometer: the piecewise-linear encoding of Gorishniy, Rubachev and Babenko (2022).
// A weight is then the rise over one piece, so decay favours flat functions. Every input is
// centred, and a gap leaves its column's inputs at their centres and sets one of its own.
//
// A column of very many categories goes to the engine as it is, after all the inputs, and the
// engine looks up its weights.
type encoding struct {
	fields          []field
	centres, scales []float64        // an input is (value − centre)/scale
	lookups         []prepare.Column // for the engine
	slots           int              // of those
	energy          float64          // the mean of Σ input²
	ones            []float64        // enough for the pieces of any field
}

// A field is the run of inputs that one column has.
type field struct {
	*column
	first, values int // the inputs, not counting that for a gap, which follows
	lookup, slot  int // its place among the look-ups, and its first slot
	knots         []float64
	energy, gain  float64 // the mean of Σ input² at a gain of 1; the factor on them, 0 for a column left out
}

// The sizes of inputs, where a number on its own is standardised.
const (
	pieceSize  = 0.6
	besideSize = 0.6 // of a number beside its pieces, which hold all of it but its ends
)

// newEncoding follows a recipe, given the relevance that the recipe asks for.
func newEncoding(columns []column, r *recipe, found relevance) *encoding {
	e := &encoding{fields: make([]field, len(columns)), ones: slices.Repeat([]float64{1}, prepare.MostKnots)}
	gains := r.gains(found)
	plain, focused := 0.0, 0.0
	for j, pieces := range sharePieces(columns, r.pieces, gains, found) {
		f := &e.fields[j]
		if *f = (field{column: &columns[j], first: len(e.centres), gain: gains[j]}); f.gain > 0 {
			e.addField(f, pieces)
		}
		plain += f.energy
		focused += f.energy * f.gain * f.gain
	}
	// Gains move energy between columns, and add none.
	for j := range e.fields {
		f := &e.fields[j]
		if focused > 0 {
			f.gain *= math.Sqrt(plain / focused)
		}
		for i := f.first; i < f.end(); i++ {
			e.scales[i] /= f.gain
		}
	}
	e.energy = plain
	return e
}

// gains returns each column's factor. On a wide table it is zero for those that together have
// next to none of the relevance.
func (r *recipe) gains(found relevance) []float64 {
	const fewColumns, negligible = 100, 0.1
	gains, total, kept := make([]float64, len(found)), kernel.Sum(found), 0.0
	for rank, j := range found.ranking() {
		if rank < fewColumns || r.focus == 0 || kept < (1-negligible)*total {
			gains[j], kept = math.Pow(found[j], r.focus/2), kept+found[j]
		}
	}
	return gains
}

// sharePieces gives each column its pieces, a power of two. Training costs in proportion to
// their total, and a query to the columns that have any. So they go to the columns that matter.
func sharePieces(columns []column, most int, gains []float64, found relevance) []int {
	const fullColumns, mostCut = 12, 24 // so many may have the most pieces, and so many any
	cut := slices.DeleteFunc(found.ranking(), func(j int) bool { return !columns[j].mayCut })
	cut = cut[:min(len(cut), mostCut)]
	pieces, total := make([]int, len(columns)), 0.0
	for _, j := range cut {
		total += gains[j]
	}
	for _, j := range cut {
		if gains[j] > 0 { // the factor of √2 makes rounding down to a power of two round to the nearest
			pieces[j] = min(most, 1<<bits.Len(uint(math.Sqrt2*gains[j]/total*fullColumns*float64(most)))/2)
		}
	}
	return pieces
}

func (e *encoding) addField(f *field, pieces int) {
	c := f.column
	if f.knots = c.knots(pieces); c.isLookedUp() {
		e.addLookup(f)
		return
	}
	add := func(centre, variance, size float64) {
		e.centres, e.scales = append(e.centres, centre), append(e.scales, 1/size)
		f.energy += variance * size * size
	}
	addFlag := func(share float64) { add(share, share*(1-share), 1) }
	for _, count := range c.counts {
		addFlag(float64(count) / float64(max(1, c.rows-c.gaps)))
	}
	switch variance := c.deviation * c.deviation; {
	case c.counts != nil:
	case len(f.knots) > 2:
		add(c.mean, variance, besideSize/c.deviation)
	case c.distinct > 1 && c.deviation > 0:
		add(c.mean, variance, 1/max(c.deviation, c.leastDeviation))
	default:
		add(c.mean, 0, 1)
	}
	present, below := float64(len(c.sorted)), 0 // below counts the numbers that lie before the piece
	for i := 1; i < len(f.knots); i++ {
		lo, hi := f.knots[i-1], f.knots[i]
		var sum, squares float64
		for ; below < len(c.sorted) && c.sorted[below] < hi; below++ {
			part := max(0, (c.sorted[below]-lo)/(hi-lo))
			sum, squares = sum+part, squares+part*part
		}
		above := float64(len(c.sorted) - below)
		mean := (sum + above) / present
		add(mean, (squares+above)/present-mean*mean, pieceSize)
	}
	if f.values = len(e.centres) - f.first; c.gaps > 0 {
		addFlag(float64(c.gaps) / float64(c.rows))
	}
}

// addLookup gives a field a slot for each category, one that the engine keeps for any other,
// and one for a gap.
func (e *encoding) addLookup(f *field) {
	column := prepare.Column{Categories: make([]float64, len(f.counts)), Optional: true}
	for i := range column.Categories {
		column.Categories[i] = firstCategory + float64(i)
	}
	f.lookup, f.slot = len(e.lookups), e.slots
	e.lookups, e.slots = append(e.lookups, column), e.slots+len(f.counts)+2
}

// firstCategory is the least number that the engine takes for a category.
const firstCategory = 1 << 52

func (f *field) end() int {
	if f.gaps > 0 && f.values > 0 {
		return f.first + f.values + 1
	}
	return f.first + f.values
}

func (e *encoding) inputs() int { return len(e.centres) }

// describe tells the engine of the look-ups, and of the centring and scaling, which it applies as
// it loads a row.
func (e *encoding) describe(spec *engine.Spec) {
	n := len(e.lookups)
	spec.InputScale = prepare.Scale{Offsets: slices.Concat(e.centres, make([]float64, n)), Scales: slices.Concat(e.scales, slices.Repeat([]float64{1}, n))}
	if spec.Layers[0] = e.inputs() + n; n > 0 {
		spec.Columns = append(make([]prepare.Column, e.inputs()), e.lookups...)
	}
}

// view returns t with its rows encoded as they are read, which spares a copy many times its size.
func (e *encoding) view(t prepare.Table) prepare.Table {
	t.Columns, t.Arrange = e.inputs()+len(e.lookups), e.encode
	return t
}

// encode writes a row's inputs, before they are centred and scaled.
func (e *encoding) encode(dst, row []float64) {
	clear(dst)
	for j, v := range row {
		e.encodeCell(dst, &e.fields[j], v)
	}
}

// encodeCell writes one field of dst, which is zero.
func (e *encoding) encodeCell(dst []float64, f *field, v float64) {
	switch {
	case f.gain == 0:
	case f.isLookedUp():
		dst[e.inputs()+f.lookup] = firstCategory + v
	case math.IsNaN(v):
		if copy(dst[f.first:f.first+f.values], e.centres[f.first:]); f.gaps > 0 {
			dst[f.first+f.values] = 1
		}
	case f.counts != nil:
		dst[f.first+int(v)] = 1
	default:
		if dst[f.first] = v; len(f.knots) == 0 || v <= f.knots[0] {
			return
		}
		full := lastAtOrBelow(f.knots, v)
		pieces := dst[f.first+1 : f.first+f.values]
		if copy(pieces[:full], e.ones); full < len(pieces) {
			pieces[full] = (v - f.knots[full]) / (f.knots[full+1] - f.knots[full])
		}
	}
}
