package engine

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// This file shares out the difference between the answers for a row and for a reference row among the raw
// inputs. It is the backward pass with one change: a unit's slope is that of the secant between its two
// values. The shares then add up to the difference exactly (Shrikumar, Greenside and Kundaje, 2017), and
// their mean over typical references is near the Shapley values (Lundberg and Lee, 2017).

// Explain implements [Network].
func (e *Engine[T]) Explain(effects, input, references []float64, output int) (base float64, ok bool) {
	rows := 1 + len(references)/len(input)
	x, _ := e.explainers.Get().(*explainer[T])
	if x == nil || x.rows != rows {
		x = e.newExplainer(rows)
	}
	base, ok = x.explain(effects, input, references, output)
	if ok { // a failure may leave NaN in the padding
		e.explainers.Put(x)
	}
	return base, ok
}

// An explainer's first row is the one to explain, and the others are the references.
type explainer[T kernel.Float] struct {
	*pass[T]
	answers  []float64 // in raw units
	tangents []T       // a level's errors times its slopes
	column   []T       // what one raw input adds to the first layer's sums
	ahead    kernel.Program[T]
	back     kernel.Program[T]
	gathers  []*columnGather[T] // by the number of terms
	vectors  kernel.Vectors[T]
}

// A columnGather fills explainer.column from some rows of the first layer's panels.
type columnGather[T kernel.Float] struct {
	kernel.Program[T]
	terms kernel.Lookups[T]
}

func (e *Engine[T]) newExplainer(count int) *explainer[T] {
	x := &explainer[T]{pass: e.newPass(purpose{rows: count, learns: true, keepsSums: true})}
	x.answers = make([]float64, count*e.spec.outputs())
	x.column = kernel.Aligned[T](len(x.levels[1].deltas))
	x.gathers = make([]*columnGather[T], 2+e.sides[kernel.InputPort].MostLookups())
	widest := slices.MaxFunc(x.levels[1:], func(a, b level[T]) int { return a.stride - b.stride })
	x.tangents = kernel.Aligned[T](len(widest.deltas))

	rows := span.First(count)
	x.writeForward(&x.ahead, 0, rows)
	x.softmax(&x.ahead, rows)
	block, _ := x.outputBlock(rows)
	x.ahead.Store(block, x.output().values, x.unscale)

	references, transposed := span.Of(1, count), x.newTransposed()
	if e.spec.Output() != kernel.Softmax {
		x.writeSecants(len(e.layers) - 1)
	}
	for i := len(e.layers) - 1; i > 0; i-- {
		x.markDeltas(&x.back, i+1, references)
		x.handBack(&x.back, i, references, e.layers[i-1].allPanels(), x.levels[i+1].deltas, transposed)
		x.writeSecants(i - 1)
	}
	return x
}

// writeSecants appends the step from the errors of layer i to its deltas.
func (x *explainer[T]) writeSecants(i int) {
	l, v := &x.layers[i], &x.levels[i+1]
	block, _ := v.block(span.First(x.rows), span.First(l.units))
	if l.function != kernel.Exp {
		x.back.Slope(l.function, x.leak, block, x.tangents, v.errors, v.values, v.sums)
	}
	x.back.Call(func() {
		near := kernel.ByPrecision[T](3e-4, 1e-8) // the secant of sums that are nearer is mostly rounding
		sums, values := v.sums[:l.units], v.values[:l.units]
		for at := v.stride; at < x.rows*v.stride; at += v.stride {
			errors, deltas, tangents := v.errors[at:][:l.units], v.deltas[at:][:l.units], x.tangents[at:][:l.units]
			otherSums, otherValues := v.sums[at:][:l.units], v.values[at:][:l.units]
			for j, z := range sums {
				run := z - otherSums[j]
				switch {
				case run*run > near*near:
					deltas[j] = errors[j] * (values[j] - otherValues[j]) / run
				case l.function == kernel.Exp:
					deltas[j] = errors[j] * values[j]
				default:
					deltas[j] = tangents[j]
				}
			}
		}
	})
}

func (x *explainer[T]) explain(effects, input, references []float64, output int) (base float64, ok bool) {
	inputs := &x.loaders[kernel.InputPort]
	ok = inputs.encodeRow(0, input)
	for i := 1; i < x.rows && ok; i++ {
		ok = inputs.encodeRow(i, references[(i-1)*len(input):][:len(input)])
	}
	if !ok || !x.ahead.Run(nil, x.answers) {
		return 0, false
	}
	share := 1 / float64(x.rows-1)
	for i := 1; i < x.rows; i++ {
		base += share * x.answer(i, output)
		x.startErrors(i, output)
	}
	x.back.Run(nil, nil)

	// With minus the others' total as its deltas, the first row joins them in one dot product.
	first := &x.levels[1]
	own := first.deltas[:first.stride]
	clear(own)
	for i := 1; i < x.rows; i++ {
		x.vectors.Combine(own, 1, own, -1, first.deltas[i*first.stride:][:first.stride])
	}
	_, scale := x.sides[kernel.OutputPort].Scale.Affine(output)
	effectOf := func(dense int, lookups span.Range) float64 {
		if !x.gatherColumn(dense, lookups) {
			return 0
		}
		return -share * scale * x.vectors.Dot(x.column[:x.rows*first.stride], first.deltas)
	}
	for j := range effects {
		f := &inputs.Fields[j]
		effects[j] = effectOf(f.Dense, span.Of(f.FirstLookup, f.EndLookup))
	}
	for _, d := range inputs.Differences { // neither column has this effect without the other
		half := effectOf(-1, d.Lookups) / 2
		effects[d.A] += half
		effects[d.B] += half
	}
	return base, kernel.IsFinite(kernel.Sum(effects) + base)
}

// answer returns what a query gives for row i.
func (x *explainer[T]) answer(i, output int) float64 {
	if x.spec.LogAnswers {
		out := x.output()
		return float64(out.sums[i*out.stride+output]) - math.Log(float64(x.rowTotals[i]))
	}
	return x.answers[i*x.spec.outputs()+output]
}

// startErrors sets the errors of reference i: how much the scaled answer differs for each unit by which the
// outputs do. For a Softmax it sets the deltas.
func (x *explainer[T]) startErrors(i, output int) {
	out, outputs := x.output(), x.spec.outputs()
	errors := out.errors[i*out.stride:][:outputs]
	if x.spec.Output() == kernel.Softmax {
		x.startSoftmax(out.deltas[i*out.stride:][:outputs], i, output)
		return
	}
	clear(errors)
	errors[output] = 1
	own, other := x.answer(0, output), x.answer(i, output)
	if targets := &x.sides[kernel.OutputPort].Scale; min(own, other) == targets.Least() {
		_, scale := targets.Affine(output)
		errors[output] = 0
		if rise := out.values[output] - out.values[i*out.stride+output]; own != other && rise != 0 {
			errors[output] = T((own - other) / scale / float64(rise))
		}
	}
}

// startSoftmax uses the logarithmic mean L of each class's two probabilities. Then Δp = L·Δlog p. As the
// Δp add up to 0, Δlog p is the class's own Δz less the mean of all, weighted by L.
func (x *explainer[T]) startSoftmax(deltas []T, i, output int) {
	out := x.output()
	shift := math.Log(float64(x.rowTotals[i] / x.rowTotals[0]))
	total := 0.0
	for class := range deltas {
		at := i*out.stride + class
		own, other := float64(out.values[class]), float64(out.values[at])
		mean := (own + other) / 2
		if run := float64(out.sums[class]-out.sums[at]) + shift; math.Abs(run) > float64(kernel.ByPrecision[T](1e-2, 1e-5)) {
			mean = (own - other) / run
		}
		deltas[class] = T(mean)
		total += mean
	}
	factor := float64(deltas[output])
	if x.spec.LogAnswers {
		factor = 1
	}
	for class, mean := range deltas {
		deltas[class] = T(-factor * float64(mean) / total)
	}
	deltas[output] += T(factor)
}

// gatherColumn fills x.column for a dense input, unless that is −1, and some look-ups, with the biases added. It
// reports false, and does not, if they are the same in all rows.
func (x *explainer[T]) gatherColumn(dense int, some span.Range) bool {
	inputs := &x.loaders[kernel.InputPort]
	lookups := some.Len()
	count := lookups
	if dense >= 0 {
		count++
	}
	g := x.gatherOf(count)
	for i := range x.rows {
		slots, amounts := g.terms.Slots[i*count:][:count], g.terms.Amounts[i*count:][:count]
		for k := range lookups {
			at := i*inputs.Lookups + some.From + k
			slots[k], amounts[k] = 1+inputs.Dense+inputs.lookups.Slots[at], inputs.lookups.Amounts[at]
		}
		if dense >= 0 {
			slots[lookups], amounts[lookups] = 1+dense, inputs.values[i*inputs.stride+dense]
		}
	}
	rest := len(g.terms.Slots) - count
	if slices.Equal(g.terms.Amounts[:rest], g.terms.Amounts[count:]) && slices.Equal(g.terms.Slots[:rest], g.terms.Slots[count:]) {
		return false
	}
	return g.Run(nil, nil)
}

func (x *explainer[T]) gatherOf(terms int) *columnGather[T] {
	if x.gathers[terms] == nil {
		g := &columnGather[T]{terms: x.newTerms(terms)}
		x.sumTerms(&g.Program, x.column, g.terms)
		x.gathers[terms] = g
	}
	return x.gathers[terms]
}
