package backprop

import (
	"math"
	"slices"
)

// A pass is the scratch for taking some rows through an engine. Its methods in
// forward.go and backward.go append the ops that do so to a program.
type pass[T float] struct {
	*engine[T]
	rows   int
	levels []level[T] // the inputs, then each layer's units

	// These have the stride of the last level.
	sums, targets []T

	rowFactors []T // multiply each row's targets less outputs: negative for a gradient, positive for a step
	rowTotals  []T // Softmax's denominators
	factors    []T // every value that a gradient is a product of
	padding    []T // 0 for each output, then −Inf
	zeros      []T
	slopes     [2]T // of ReLU and LeakyReLU below zero

	feeds   [2]feed // by port
	unscale []float64
	ahead   []uintptr // see expect

	dropout float64
	noise   uint64 // picks the units to drop

	plans   map[int]*program[T] // by number of rows; see planFor
	planned int                 // ops in plans
}

// A level holds one value per row and unit.
type level[T float] struct {
	stride int
	values []T
	fed    []T // what the next layer sees: a 1 for the bias, then the values after dropout
	errors []T // the loss's derivative by the values
	deltas []T // its derivative by the weighted sums
}

// A purpose says what a pass is for.
type purpose struct {
	rows    int
	scores  bool // loss will be called
	learns  bool
	dropout float64
}

func (e *engine[T]) newPass(use purpose) *pass[T] {
	p := &pass[T]{engine: e, rows: use.rows, dropout: use.dropout, levels: make([]level[T], len(e.layers)+1)}
	p.slopes[1] = max(T(e.cfg.Slope), math.SmallestNonzeroFloat32)
	p.layOutLevels(use)

	out := p.output()
	p.sums, p.targets = out.values, aligned[T](len(out.values))
	if use.scores && e.cfg.Loss == CrossEntropy {
		p.sums = aligned[T](len(out.values))
	}
	p.padding, p.zeros = aligned[T](out.stride), aligned[T](3*lanes[T]())
	p.rowFactors, p.rowTotals = aligned[T](use.rows), aligned[T](use.rows)
	p.fillPadding()

	limit := e.cfg.largestValue()
	lo, hi := e.cfg.targetRange()
	p.feeds[inputPort] = newFeed(e.cfg.InputScale, e.cfg.inputs(), use.rows, -limit, limit)
	p.feeds[outputPort] = newFeed(e.cfg.TargetScale, e.cfg.outputs(), use.rows, lo, hi)
	p.unscale = affineTable(e.cfg.TargetScale, e.cfg.outputs())
	if use.rows > 1 && e.cfg.inputs() >= 64 {
		p.ahead = slices.Repeat([]uintptr{address(p.unscale)}, use.rows+tallestTile)
	}
	return p
}

// layOutLevels makes the levels' buffers. Each layer's inputs and deltas are cut from
// p.factors, and a level's other buffers are those same ones wherever they can be.
func (p *pass[T]) layOutLevels(use purpose) {
	last := len(p.layers)
	lead := min(use.rows, 2) * lanes[T]() // holds the first row's 1, and keeps the rows aligned
	size := 0
	for i := range p.levels {
		p.levels[i].stride = p.stride(i, use.rows)
		if i < last {
			size += lead + use.rows*p.levels[i].stride
		}
		if i > 0 && use.learns {
			size += use.rows * p.levels[i].stride
		}
	}
	p.factors = aligned[T](roundUp(size, 4*lanes[T]()))

	rest := p.factors
	for i := range p.levels {
		v := &p.levels[i]
		n := use.rows * v.stride
		if i < last {
			v.fed, v.values, rest = rest[lead-1:lead+n], rest[lead:lead+n], rest[lead+n:]
			for row := range use.rows {
				v.fed[row*v.stride] = 1 // at the end of the row before
			}
		}
		if i == last || i > 0 && use.dropout > 0 {
			v.values = aligned[T](n)
		}
		if i > 0 && use.learns {
			v.deltas, v.errors, rest = rest[:n], rest[:n], rest[n:]
			if p.cfg.Loss == SplitError {
				v.errors = aligned[T](n)
			}
		}
	}
}

// stride returns the distance between the rows of a level.
func (e *engine[T]) stride(level, rows int) int {
	width := roundUp(e.cfg.inputs(), lanes[T]())
	if level > 0 {
		width = e.layers[level-1].padded()
	}
	if rows == 1 || level == len(e.layers) && width <= 3*lanes[T]() {
		return width
	}
	// An odd number of cache lines spreads a column over all of the cache's sets.
	line := 2 * lanes[T]()
	return (ceilDiv(width+1, line) | 1) * line
}

// fillPadding makes the columns beyond the last output harmless: Softmax gives
// them nothing, and their targets equal their outputs.
func (p *pass[T]) fillPadding() {
	for j := p.cfg.outputs(); j < len(p.padding); j++ {
		p.padding[j] = T(math.Inf(-1))
		for at := j; p.cfg.Output == Sigmoid && at < len(p.targets); at += len(p.padding) {
			p.targets[at] = 0.5
		}
	}
}

func (p *pass[T]) output() *level[T] { return &p.levels[len(p.layers)] }

// planFor returns the program for so many rows, which write makes on first use.
// A pass has one kind of program.
func (p *pass[T]) planFor(rows int, write func(*pass[T], *program[T], span)) *program[T] {
	const mostOps = 1 << 13
	plan := p.plans[rows]
	if plan == nil {
		if p.plans == nil || p.planned > mostOps && len(p.plans) > 2 {
			p.plans, p.planned = map[int]*program[T]{}, 0
		}
		plan = new(program[T])
		write(p, plan, span{0, rows})
		p.plans[rows] = plan
		p.planned += len(plan.ops)
	}
	return plan
}
