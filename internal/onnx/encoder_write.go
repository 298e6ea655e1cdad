package onnx

import (
	"math"
	"math/bits"
	"slices"

	"github.com/backprop/backprop/internal/prepare"
)

// This file writes a prepare.Encoder and the first layer's sums. The number of nodes hardly
// depends on the columns, since each node works on all columns of a kind. Scaled numbers,
// knots, cycles, numbers' gaps and differences are columns of one Gemm; a category picks a row of a table.
//
// Reading compares a file with what this code writes. So any change here makes earlier
// exports unreadable, unless the reader goes on knowing the earlier form.

// The edges that the reader looks for.
const (
	gemmWeightsName = "first_weights"    // a row for each unit
	tableName       = "category_weights" // a row for each slot
	biasesName      = "first_biases"
	sumsName        = "first_sums"
)

// takesFloat32 reports whether raw rows can be given as float. A category's number needs
// a double, as does a time, and knots may lie closer than float can tell.
func takesFloat32(e *prepare.Encoder) bool {
	return e.Dense == len(e.Fields) && e.Cycles == nil && !e.Scale.HasKnots() && survivesFloat32(&e.Scale)
}

// A layout sorts an encoder's raw columns by kind, and its sources by where their weights
// go. Sources count as in Model.Weights: the dense inputs, then the slots.
type layout struct {
	numbers, optionalNumbers, categories []int
	gemmSources, tableSources            []int
}

func layoutOf(e *prepare.Encoder) (l layout) {
	var knotSources, cycleSources, gapSources []int
	for j, f := range e.Fields {
		if f.Dense < 0 {
			l.categories = append(l.categories, j)
			for slot := f.FirstSlot; slot < f.EndSlot; slot++ {
				l.tableSources = append(l.tableSources, e.Dense+slot)
			}
			continue
		}
		l.numbers, l.gemmSources = append(l.numbers, j), append(l.gemmSources, f.Dense)
		for k := range f.Knots {
			knotSources = append(knotSources, e.Dense+f.FirstSlot+k)
		}
		if f.Optional {
			l.optionalNumbers, gapSources = append(l.optionalNumbers, j), append(gapSources, e.Dense+f.GapSlot)
		}
	}
	for _, c := range e.Cycles {
		for step := range c.Steps {
			cycleSources = append(cycleSources, e.Dense+c.Slots.From+step)
		}
	}
	l.gemmSources = slices.Concat(l.gemmSources, knotSources, cycleSources, gapSources)
	for _, d := range e.Differences {
		for k := range d.Knots {
			l.gemmSources = append(l.gemmSources, e.Dense+d.Slots.From+k)
		}
	}
	return l
}

// encodedLayer writes the first layer from the start of weights, and returns the rest.
func (b *builder) encodedLayer(e *prepare.Encoder, weights []float64, units int, noBias bool, elem elemType) []float64 {
	l := layoutOf(e)
	var matrix, biases []float64
	table := make([]float64, len(l.tableSources)*units)
	for unit := range units {
		if !noBias {
			biases, weights = append(biases, weights[0]), weights[1:]
		}
		matrix = append(matrix, pick(weights, l.gemmSources)...)
		for row, source := range l.tableSources {
			table[row*units+unit] = weights[source]
		}
		weights = weights[e.Dense+e.Slots:]
	}

	b.cast(elemDouble)
	raw := b.last
	var terms []string
	if len(l.numbers) > 0 {
		b.encodeNumbers(e, l, raw)
		b.cast(elem)
		terms = append(terms, b.node("Gemm", intAttribute("transB", 1), b.last, b.namedConstant(gemmWeightsName, elem, matrix, int64(units), int64(len(l.gemmSources)))))
	}
	if len(l.categories) > 0 {
		b.elem = elemDouble
		rows := b.findCategories(e, l, raw)
		b.node("Gather", nil, b.namedConstant(tableName, elem, table, int64(len(l.tableSources)), int64(units)), rows)
		terms = append(terms, b.node("ReduceSum", intAttribute("keepdims", 0), b.last, b.indexes(1)))
	}
	if !noBias {
		terms = append(terms, b.namedConstant(biasesName, elem, biases, int64(units)))
	}
	sums := terms[0]
	for _, term := range terms[1:] {
		sums = b.node("Add", nil, sums, term)
	}
	b.namedNode(sumsName, "Identity", nil, sums)
	b.elem = elem
	return weights
}

// encodeNumbers ends the chain with the columns of the Gemm.
func (b *builder) encodeNumbers(e *prepare.Encoder, l layout, raw string) {
	b.last = raw
	b.scaleInputs(&e.Scale)
	scaled := b.last
	if len(l.categories) > 0 {
		b.columns(scaled, l.numbers)
	}
	if len(l.optionalNumbers) == 0 && !e.Scale.HasKnots() && e.Cycles == nil {
		return
	}
	parts := []string{b.zeroGaps(e, raw, l.numbers, b.last)}

	var owners []int
	var lists [][]float64
	for _, j := range l.numbers {
		lists = append(lists, e.Fields[j].Knots)
		owners = append(owners, slices.Repeat([]int{j}, len(e.Fields[j].Knots))...)
	}
	if owners != nil {
		parts = append(parts, b.zeroGaps(e, raw, owners, b.hats(b.columns(scaled, owners), lists)))
	}
	if e.Cycles != nil {
		parts = append(parts, b.cycles(e, raw))
	}
	if len(l.optionalNumbers) > 0 {
		b.node("IsNaN", nil, b.columns(raw, l.optionalNumbers))
		parts = append(parts, b.node("Where", nil, b.last, b.scalar(1), b.scalar(0)))
	}
	if e.Differences != nil {
		parts = append(parts, b.differences(e, raw))
	}
	b.node("Concat", intAttribute("axis", 1), parts...)
}

// hats returns the amount of each knot of some lists, given a column of values for each knot. It is the lesser
// of two lines through (knot, 1) that reach 0 at its neighbours, but not below 0. At an end the outer line is level.
func (b *builder) hats(values string, lists [][]float64) string {
	var rises, falls []float64
	for _, list := range lists {
		for k, knot := range list {
			rise, fall := 0.0, 0.0
			if k > 0 {
				rise = 1 / (knot - list[k-1])
			}
			if k+1 < len(list) {
				fall = 1 / (knot - list[k+1])
			}
			rises, falls = append(rises, rise), append(falls, fall)
		}
	}
	distance := b.node("Sub", nil, values, b.vector(slices.Concat(lists...)))
	b.node("Min", nil, b.node("Mul", nil, distance, b.vector(rises)), b.node("Mul", nil, distance, b.vector(falls)))
	b.node("Add", nil, b.last, b.scalar(1))
	return b.node("Clip", nil, b.last, b.scalar(0))
}

// differences returns a column for each knot of each difference, which is 0 where either cell is a gap.
func (b *builder) differences(e *prepare.Encoder, raw string) string {
	var firsts, seconds []int
	var ratios []float64
	var lists [][]float64
	for _, d := range e.Differences {
		lists = append(lists, d.Knots)
		for range d.Knots {
			firsts = append(firsts, d.A)
			seconds = append(seconds, d.B)
			ratios = append(ratios, d.Ratio)
		}
	}
	values := b.node("Sub", nil, b.columns(raw, firsts), b.node("Mul", nil, b.columns(raw, seconds), b.vector(ratios)))
	finite := b.node("Clip", nil, values, b.scalar(-math.MaxFloat64), b.scalar(math.MaxFloat64)) // or an overflow times 0 is NaN
	return b.node("Where", nil, b.node("IsNaN", nil, values), b.scalar(0), b.hats(finite, lists))
}

// cycles returns a column for each step of each cycle, which is 1 where the time falls on that step.
func (b *builder) cycles(e *prepare.Encoder, raw string) string {
	var owners, seconds, counts, steps []int
	for _, c := range e.Cycles {
		for step := range c.Steps {
			owners = append(owners, c.Column)
			seconds = append(seconds, int(c.Seconds))
			counts = append(counts, c.Steps)
			steps = append(steps, step)
		}
	}
	b.node("Clip", nil, b.columns(raw, owners), b.scalar(prepare.EarliestTime), b.scalar(prepare.LatestTime))
	b.node("Sub", nil, b.last, b.scalar(prepare.EarliestTime))
	b.node("Cast", intAttribute("to", int64(elemInt64)), b.last)
	b.node("Div", nil, b.last, b.indexes(seconds...))
	b.node("Mod", nil, b.last, b.indexes(counts...))
	b.node("Equal", nil, b.last, b.indexes(steps...))
	return b.zeroGaps(e, raw, owners, b.node("Where", nil, b.last, b.scalar(1), b.scalar(0)))
}

// zeroGaps returns values with 0 where the raw columns that they come from have a gap. In a
// column that is not Optional it keeps NaN, so that the answer shows the mistake.
func (b *builder) zeroGaps(e *prepare.Encoder, raw string, columns []int, values string) string {
	fill := make([]float64, len(columns))
	for i, j := range columns {
		if !e.Fields[j].Optional {
			fill[i] = math.NaN()
		}
	}
	return b.node("Where", nil, b.node("IsNaN", nil, b.columns(raw, columns)), b.vector(fill), values)
}

// tails bends the end of the chain: knee ± width·log(1 + excess/width).
func (b *builder) tails(tails []prepare.Tail) {
	var lo, hi, widths, rates []float64
	for _, t := range tails {
		rate := 0.0 // a width of 0 leaves the knee
		if t.Width > 0 {
			rate = min(1/t.Width, math.MaxFloat64)
		}
		lo, hi, widths, rates = append(lo, t.Lo), append(hi, t.Hi), append(widths, t.Width), append(rates, rate)
	}
	z := b.node("Clip", nil, b.last, b.scalar(-math.MaxFloat64), b.scalar(math.MaxFloat64)) // or an overflow times 0 is NaN
	knee := b.node("Min", nil, b.node("Max", nil, z, b.vector(lo)), b.vector(hi))
	excess := b.node("Sub", nil, z, knee)
	b.node("Mul", nil, b.node("Abs", nil, excess), b.vector(rates))
	b.node("Log", nil, b.node("Add", nil, b.last, b.scalar(1)))
	size := b.node("Mul", nil, b.last, b.vector(widths))
	b.node("Add", nil, knee, b.node("Mul", nil, size, b.node("Sign", nil, excess)))
}

// findCategories returns each category's row in the table. The standard domain has no map,
// so this is a binary search in the sorted numbers of each column, all columns in step.
func (b *builder) findCategories(e *prepare.Encoder, l layout, raw string) string {
	var keys []float64
	var keyRows, firsts, lasts, otherRows, others, gapRows []int
	longest, row := 1, 0
	for _, j := range l.categories {
		f := &e.Fields[j]
		rowOf := func(slot int) int { return row + slot - f.FirstSlot }
		firsts = append(firsts, len(keys))
		for _, number := range slices.Sorted(slices.Values(f.Categories)) {
			keys, keyRows = append(keys, number), append(keyRows, rowOf(f.Slot(number)))
		}
		if len(f.Categories) == 0 { // the search needs a key, and 0 is no category's
			keys, keyRows = append(keys, 0), append(keyRows, rowOf(f.OtherSlot))
		}
		others = append(others, f.Others())
		lasts, otherRows = append(lasts, len(keys)-1), append(otherRows, rowOf(f.OtherSlot))
		gapRows = append(gapRows, rowOf(max(f.GapSlot, f.OtherSlot)))
		longest, row = max(longest, len(f.Categories)), rowOf(f.EndSlot)
	}
	x, sorted, last, at := b.columns(raw, l.categories), b.vector(keys), b.indexes(lasts...), b.indexes(firsts...)
	for step := 1 << bits.Len(uint(longest-1)) >> 1; step > 0; step /= 2 {
		next := b.node("Min", nil, b.node("Add", nil, at, b.indexes(step)), last)
		at = b.node("Where", nil, b.node("Less", nil, x, b.node("Gather", nil, sorted, next)), at, next)
	}
	known := b.node("Equal", nil, x, b.node("Gather", nil, sorted, at))
	listed, unlisted := b.node("Gather", nil, b.indexes(keyRows...), at), b.indexes(otherRows...)
	if slices.Max(others) > 1 {
		unlisted = b.node("Add", nil, unlisted, b.remainders(x, others))
	}
	found := b.node("Where", nil, known, listed, unlisted)
	return b.node("Where", nil, b.node("IsNaN", nil, x), b.indexes(gapRows...), found)
}

// remainders returns the numbers of some columns of categories, each modulo its column's count.
// A cast of NaN or of a huge value is undefined, but the remainder of any integer is in range.
func (b *builder) remainders(numbers string, counts []int) string {
	integers := b.node("Cast", intAttribute("to", int64(elemInt64)), numbers)
	return b.node("Mod", nil, integers, b.indexes(counts...))
}

// columns picks columns of a matrix.
func (b *builder) columns(matrix string, columns []int) string {
	return b.node("Gather", intAttribute("axis", 1), matrix, b.indexes(columns...))
}

func pick(values []float64, places []int) []float64 {
	picked := make([]float64, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}
