package engine

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// An Engine holds the weights of a network in one precision. Scratch lives in a
// pass, so any number of passes may read an engine at once.
type Engine[T kernel.Float] struct {
	spec        Spec
	layers      []layer
	params      []T
	isLearning  bool // see startLearning
	slotsAreNew bool // no fit has followed Randomize

	sides   [2]side       // by port
	unscale kernel.Affine // for Store

	passes     sync.Pool // of *pass[T], for blocks of queries
	scorers    sync.Pool // of *scorer[T]
	explainers sync.Pool // of *explainer[T]
}

// A layer says where its weights lie in params. Its units are cut into panels of
// one to three vectors. A panel is a contiguous matrix: a row of biases, then a
// row for each input and each slot. All padding is zero and stays zero.
type layer struct {
	inputs, units  int
	slots, lookups int // of the first layer: in all, and for each row
	function       kernel.Function
	start          int
	panels         int
	width, height  int      // of a panel
	live           liveRows // nil unless it skips zeros
}

func newEngine[T kernel.Float](spec Spec) *Engine[T] {
	e := &Engine[T]{spec: spec, layers: make([]layer, len(spec.Functions))}
	limit := LargestValue(spec.Float32)
	inputs := newSide(spec.InputScale, spec.Columns, spec.inputs(), -limit, limit)
	e.sides = [2]side{inputs, newSide(spec.TargetScale, nil, spec.outputs(), spec.TargetLo, spec.TargetHi)}
	e.unscale = kernel.NewAffine(spec.outputs())
	for j := range spec.outputs() {
		e.fillUnscale(j)
	}
	size := 0
	for i := range e.layers {
		l := layer{inputs: spec.Layers[i], units: spec.Layers[i+1], function: spec.Functions[i], start: size}
		l.width = kernel.PanelWidth[T](l.units)
		l.panels = span.CeilDiv(l.units, l.width)
		if i == 0 {
			l.inputs, l.slots, l.lookups = inputs.Dense, inputs.Slots, inputs.Lookups
			l.height = l.slotRows().To
		} else { // errors flow back through whole panels of the layer below
			l.height = 1 + e.layers[i-1].padded()
		}
		e.layers[i] = l
		size += span.RoundUp(l.panels*l.panelSize(), 2*kernel.Lanes[T]())
	}
	e.params = kernel.Aligned[T](size)
	e.layOutLive()
	return e
}

func (l *layer) padded() int           { return l.panels * l.width }
func (l *layer) panelSize() int        { return l.height * l.width }
func (l *layer) allPanels() span.Range { return span.First(l.panels) }

// slotRows returns the rows of a panel that look-ups name.
func (l *layer) slotRows() span.Range { return span.Of(1+l.inputs, 1+l.inputs+l.slots) }

// at returns the index in params of a row of a panel.
func (l *layer) at(panel, row int) int { return l.start + panel*l.panelSize() + row*l.width }

// columns returns the units that some panels hold.
func (l *layer) columns(panels span.Range) span.Range {
	return span.Of(panels.From*l.width, min(panels.To*l.width, l.units))
}

// learnedRows returns the rows of a panel of l that training changes.
func (e *Engine[T]) learnedRows(l *layer) span.Range {
	if e.spec.NoBias {
		return span.Of(1, l.slotRows().To)
	}
	return span.First(l.slotRows().To)
}

// eachUnitWeights yields, in the order of Weights, params from each unit's first weight to its
// last, and the distance from one to the next.
func (e *Engine[T]) eachUnitWeights(yield func(params []T, step int) bool) {
	for i := range e.layers {
		l := &e.layers[i]
		rows := e.learnedRows(l)
		for unit := range l.units {
			panel, column := unit/l.width, unit%l.width
			if !yield(e.params[l.at(panel, rows.From)+column:l.at(panel, rows.To-1)+column+1], l.width) {
				return
			}
		}
	}
}

// Spec implements [Network].
func (e *Engine[T]) Spec() Spec { return e.spec }

// Params returns the weights as they are stored: whole vectors, for an optimiser to change.
// Their padding must stay zero. It counts as a change of e.
func (e *Engine[T]) Params() []T {
	e.startLearning()
	return e.params
}

// LastWeight returns a weight of the last layer, which any training changes.
func (e *Engine[T]) LastWeight() float64 {
	return float64(e.params[e.layers[len(e.layers)-1].at(0, 1)])
}

// CloneAs implements [Network].
func (e *Engine[T]) CloneAs(spec Spec) Network {
	c := newEngine[T](spec)
	kernel.Copy(c.params, e.params)
	c.findLive()
	c.slotsAreNew = e.slotsAreNew
	return c
}

// CopyFrom implements [Network].
func (e *Engine[T]) CopyFrom(src Network) {
	kernel.Copy(e.params, src.(*Engine[T]).params)
	e.copyLive(src.(*Engine[T]))
	e.slotsAreNew = src.(*Engine[T]).slotsAreNew
	e.copyScales(src.(*Engine[T]))
}

func (e *Engine[T]) weightCount() (count int) {
	for i := range e.layers {
		count += e.layers[i].units * e.learnedRows(&e.layers[i]).Len()
	}
	return count
}

// Weights implements [Network].
func (e *Engine[T]) Weights() []float64 {
	weights := make([]float64, 0, e.weightCount())
	for params, step := range e.eachUnitWeights {
		unit := weights[len(weights):][:span.CeilDiv(len(params), step)]
		for i := range unit {
			unit[i] = float64(params[i*step])
		}
		weights = weights[:len(weights)+len(unit)]
	}
	return weights
}

// SetWeights implements [Network].
func (e *Engine[T]) SetWeights(weights []float64) {
	e.slotsAreNew = false
	for params, step := range e.eachUnitWeights {
		unit := weights[:span.CeilDiv(len(params), step)]
		for i, w := range unit {
			params[i*step] = T(w)
		}
		weights = weights[len(unit):]
	}
	e.findLive()
}

// Randomize draws the first weights uniformly, within the bound of Glorot and
// Bengio (2010), which keeps signals about the same size from layer to layer.
func (e *Engine[T]) Randomize(seed uint64) {
	r := random.Weights.New(seed)
	weights := make([]float64, 0, e.weightCount())
	for i := range e.layers {
		l := &e.layers[i]
		bound := e.glorotBound(i)
		for range l.units * e.learnedRows(l).Len() {
			weights = append(weights, uniform(r, bound))
		}
	}
	e.SetWeights(weights)
	e.startSlots()
}

func (e *Engine[T]) glorotBound(layer int) float64 {
	return math.Sqrt(6 / float64(e.spec.Layers[layer]+e.spec.Layers[layer+1]))
}

// uniform draws a number within a bound. The conversion forbids a fused multiply-add, so every
// CPU draws the same.
func uniform(r *rand.Rand, bound float64) float64 { return bound * float64(2*r.Float64()-1) }

// RowWork returns the cost of a query of one row, in multiply-adds of a vector.
func (e *Engine[T]) RowWork() int {
	l := &e.layers[0]
	return (len(e.params) - (l.slots-l.lookups)*l.padded() + kernel.ElementWork/2*e.units()) / kernel.Lanes[T]()
}

func (e *Engine[T]) units() (total int) {
	for _, units := range e.spec.Layers {
		total += units
	}
	return total + e.layers[0].lookups
}

// blockRows returns how many rows to take through the network at once. The more, the
// less often the weights are read; but the rows should not crowd the cache more than the
// weights do.
func (e *Engine[T]) blockRows() int { return e.rowsThatFit(e.units()) }

func (e *Engine[T]) rowsThatFit(valuesPerRow int) int {
	const mostRows, fewValues, mostValues = 96, 1 << 15, 1 << 19
	rows := min(mostRows, max(kernel.TileRows, max(fewValues, len(e.params))/valuesPerRow), mostValues/valuesPerRow)
	if rows < kernel.TileRows {
		return max(rows, 1)
	}
	return rows / kernel.TileRows * kernel.TileRows
}
