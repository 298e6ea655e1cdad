package engine

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// A pass is the scratch for taking some rows through an engine. Its methods in
// forward.go and backward.go append the ops that do so to a program.
type pass[T kernel.Float] struct {
	*Engine[T]
	rows   int
	levels []level[T] // the inputs, then each layer's units

	targets []T // with the stride of the last level

	rowFactors []T // multiply each row's targets less outputs: negative for a gradient, positive for a step
	rowTotals  []T // Softmax's denominators
	rowMatches []T // for each row, what kernel.Match gives; nil unless the loss needs it
	factors    []T // every value that a gradient is a product of
	padding    []T // 0 for each output, then −Inf
	zeros      []T
	leak       T // LeakyReLU's slope below zero

	loaders [2]loader[T]     // by port
	tables  [2]kernel.Affine // for Load, by port
	ahead   []uintptr        // see expect
	queried []int            // the rows of a block of queries

	dropout kernel.Dropout

	plans   map[int]*kernel.Program[T] // by number of rows; see planFor
	planned int                        // ops in plans
}

// A level holds one value per row and unit.
type level[T kernel.Float] struct {
	stride int
	sums   []T // the same as values, unless a slope or the loss needs them
	values []T
	passed []T // what the next layer sees: a 1 for the bias, then the values after dropout
	errors []T // the loss's derivative by the values
	deltas []T // its derivative by the weighted sums
	sparsity[T]
}

// A purpose says what a pass is for.
type purpose struct {
	rows      int
	scores    bool // loss will be called
	learns    bool
	keepsSums bool // apart from the values, in every layer
	dropout   float64
}

func (e *Engine[T]) newPass(use purpose) *pass[T] {
	p := &pass[T]{Engine: e, rows: use.rows, dropout: kernel.Dropout{Rate: use.dropout}, levels: make([]level[T], len(e.layers)+1)}
	p.leak = max(T(e.spec.Leak), math.SmallestNonzeroFloat32) // at 0, its product with −Inf would be NaN
	p.layOutLevels(use)
	p.layOutMasks(use)

	out := p.output()
	p.targets = kernel.Aligned[T](len(out.values))
	p.padding, p.zeros = kernel.Aligned[T](out.stride), kernel.Aligned[T](3*kernel.Lanes[T]())
	p.rowFactors, p.rowTotals = kernel.Aligned[T](use.rows), kernel.Aligned[T](use.rows)
	if use.scores && e.spec.Loss == CrossEntropy && e.spec.Output() == kernel.Softmax {
		p.rowMatches = kernel.Aligned[T](2 * use.rows)
	}
	p.fillPadding()

	for port, values := range [2][]T{p.levels[0].values, p.targets} {
		p.loaders[port] = newLoader(&e.sides[port], values, [2]int{p.levels[0].stride, out.stride}[port], use.rows)
		p.tables[port] = e.sides[port].table
	}
	if use.rows > 1 && e.layers[0].inputs >= 64 {
		// Until rows are expected, any valid address will do.
		p.ahead = slices.Repeat([]uintptr{address(p.unscale)}, use.rows+kernel.PrefetchRoom(use.rows))[:use.rows]
	}
	return p
}

// layOutLevels makes the levels' buffers. Each layer's inputs and then its deltas are cut
// from p.factors, and a level's other buffers are those same ones wherever they can be.
func (p *pass[T]) layOutLevels(use purpose) {
	last := len(p.layers)
	lead := p.alignment(use.rows) // holds the first row's 1
	size, room := 0, use.rows
	if room > 1 {
		room = span.RoundUp(room, 4) // for markUnits
	}
	for i := range p.levels {
		p.levels[i].stride = p.stride(i, use.rows)
		if i < last {
			size += lead + room*p.levels[i].stride
		}
		if i > 0 && use.learns {
			size += room * p.levels[i].stride
		}
	}
	p.factors = kernel.Aligned[T](size)

	rest := p.factors
	for i := range p.levels {
		v := &p.levels[i]
		n := room * v.stride
		if i > 0 && use.learns {
			v.deltas, v.errors, rest = rest[:n], rest[:n], rest[n:]
			if p.spec.Loss == SplitError {
				v.errors = kernel.Aligned[T](n)
			}
		}
		if i < last {
			v.passed, v.values, rest = rest[lead-1:lead+n], rest[lead:lead+n], rest[lead+n:]
			for row := range use.rows {
				v.passed[row*v.stride] = 1 // at the end of the row before
			}
		}
		if i == last || i > 0 && use.dropout > 0 {
			v.values = kernel.Aligned[T](n)
		}
		v.sums = v.values
		if i > 0 && (use.keepsSums || use.learns && p.layers[i-1].function.SlopeNeedsSums()) ||
			i == last && use.scores && p.spec.Loss.IsLikelihood() {
			v.sums = kernel.Aligned[T](n)
		}
	}
}

// alignment returns the number of values to which a pass aligns its rows. That is a cache line, which a
// wide register fills. But one row of a small network meets no wide kernel, and is quicker with less padding.
func (e *Engine[T]) alignment(rows int) int {
	line := 2 * kernel.Lanes[T]()
	isWide := func(l layer) bool { return max(l.inputs, l.padded()) >= kernel.GroupPanels*line }
	if rows == 1 && !slices.ContainsFunc(e.layers, isWide) {
		return kernel.Lanes[T]()
	}
	return line
}

// stride returns the distance between the rows of a level.
func (e *Engine[T]) stride(level, rows int) int {
	width := span.RoundUp(max(e.layers[0].inputs, 1), kernel.Lanes[T]())
	if level > 0 {
		width = e.layers[level-1].padded()
	}
	if level == len(e.layers) && width <= 3*kernel.Lanes[T]() {
		return width
	}
	if rows == 1 {
		return span.RoundUp(width, e.alignment(rows))
	}
	// An odd number of cache lines spreads a column over all of the cache's sets.
	line := 2 * kernel.Lanes[T]()
	return (span.CeilDiv(width+1, line) | 1) * line
}

// fillPadding makes the columns beyond the last output harmless: Softmax gives
// them nothing, and their targets equal their outputs.
func (p *pass[T]) fillPadding() {
	var atZero T
	switch p.spec.Output() {
	case kernel.Sigmoid:
		atZero = 0.5
	case kernel.Exp:
		atZero = 1
	}
	for j := p.spec.outputs(); j < len(p.padding); j++ {
		p.padding[j] = T(math.Inf(-1))
		for at := j; atZero != 0 && at < len(p.targets); at += len(p.padding) {
			p.targets[at] = atZero
		}
	}
}

func (p *pass[T]) output() *level[T] { return &p.levels[len(p.layers)] }

// planFor returns the program for so many rows, which write makes on first use.
// A pass has one kind of program.
func (p *pass[T]) planFor(rows int, write func(*pass[T], *kernel.Program[T], span.Range)) *kernel.Program[T] {
	const mostOps = 1 << 13
	plan := p.plans[rows]
	if plan == nil {
		if p.plans == nil || p.planned > mostOps && len(p.plans) > 2 {
			p.plans, p.planned = map[int]*kernel.Program[T]{}, 0
		}
		plan = new(kernel.Program[T])
		write(p, plan, span.First(rows))
		p.plans[rows] = plan
		p.planned += plan.Size()
	}
	return plan
}
