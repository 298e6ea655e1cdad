package backprop

import (
	"math"
	"math/rand/v2"
	"sync"
)

// An engine holds the weights of a network in one precision. Scratch lives in a
// pass, so any number of passes may read an engine at once.
type engine[T float] struct {
	cfg    Config // settled
	layers []layer
	params []T
	passes sync.Pool // of *pass[T], for blocks of queries
}

// A layer says where its weights lie in params. Its units are cut into panels of
// one to three vectors. A panel is a contiguous matrix: a row of biases, then a
// row for each input. All padding is zero and stays zero.
type layer struct {
	inputs, units int
	activation    Activation
	start         int
	panels        int
	width, height int // of a panel
}

func newEngine[T float](cfg Config) *engine[T] {
	e := &engine[T]{cfg: cfg.settled(), layers: make([]layer, cfg.depth())}
	size := 0
	for i := range e.layers {
		l := layer{inputs: cfg.Layers[i], units: cfg.Layers[i+1], activation: cfg.activation(i), start: size}
		l.width = panelWidth[T](l.units)
		l.panels, l.height = ceilDiv(l.units, l.width), 1+l.inputs
		if i > 0 { // errors flow back through whole panels of the layer below
			l.height = 1 + e.layers[i-1].padded()
		}
		e.layers[i] = l
		size += roundUp(l.panels*l.panelSize(), 2*lanes[T]())
	}
	e.params = aligned[T](size)
	return e
}

// panelWidth returns two vectors, unless one or three hold all the columns.
func panelWidth[T float](columns int) int {
	if vectors := ceilDiv(columns, lanes[T]()); vectors <= 3 {
		return vectors * lanes[T]()
	}
	return 2 * lanes[T]()
}

func (l *layer) padded() int     { return l.panels * l.width }
func (l *layer) panelSize() int  { return l.height * l.width }
func (l *layer) allPanels() span { return span{0, l.panels} }

// at returns the index in params of a row of a panel.
func (l *layer) at(panel, row int) int { return l.start + panel*l.panelSize() + row*l.width }

// columns returns the units that some panels hold.
func (l *layer) columns(panels span) span {
	return span{panels.from * l.width, min(panels.to*l.width, l.units)}
}

// learnedRows returns the rows of a panel of l that training changes.
func (e *engine[T]) learnedRows(l *layer) span {
	if e.cfg.NoBias {
		return span{1, 1 + l.inputs}
	}
	return span{0, 1 + l.inputs}
}

// eachWeight yields the weights' indexes in params, in the order of Weights.
func (e *engine[T]) eachWeight(yield func(int) bool) {
	for i := range e.layers {
		l := &e.layers[i]
		rows := e.learnedRows(l)
		for unit := range l.units {
			bias := l.at(unit/l.width, 0) + unit%l.width
			for row := rows.from; row < rows.to; row++ {
				if !yield(bias + row*l.width) {
					return
				}
			}
		}
	}
}

func (e *engine[T]) weights() []float64 {
	weights := make([]float64, 0, e.cfg.weightCount())
	for at := range e.eachWeight {
		weights = append(weights, float64(e.params[at]))
	}
	return weights
}

func (e *engine[T]) setWeights(weights []float64) {
	i := 0
	for at := range e.eachWeight {
		e.params[at] = T(weights[i])
		i++
	}
}

// randomize draws the first weights uniformly, within the bound of Glorot and
// Bengio (2010), which keeps signals about the same size from layer to layer.
func (e *engine[T]) randomize(seed uint64) {
	random := rand.New(rand.NewPCG(seed, streamWeights))
	weights := make([]float64, 0, e.cfg.weightCount())
	for i := range e.layers {
		l := &e.layers[i]
		bound := math.Sqrt(6 / float64(l.inputs+l.units))
		for range l.units * e.learnedRows(l).len() {
			weights = append(weights, bound*float64(2*random.Float64()-1))
		}
	}
	e.setWeights(weights)
}

// rowWork returns the cost of a query of one row, in multiply-adds of a vector.
func (e *engine[T]) rowWork() int {
	return (len(e.params) + elementWork/2*e.units()) / lanes[T]()
}

func (e *engine[T]) units() (total int) {
	for _, units := range e.cfg.Layers {
		total += units
	}
	return total
}

// blockRows returns how many rows to take through the network at once. The more, the
// less often the weights are read; but the rows should not crowd the cache more than the
// weights do.
func (e *engine[T]) blockRows() int {
	const mostRows, fewValues, mostValues = 96, 1 << 15, 1 << 19
	rows := min(mostRows, max(tileRows, max(fewValues, len(e.params))/e.units()), mostValues/e.units())
	if rows < tileRows {
		return max(rows, 1)
	}
	return rows / tileRows * tileRows
}

const (
	tallestTile = 6
	tileRows    = 12 // a number of rows that every tile divides
)
