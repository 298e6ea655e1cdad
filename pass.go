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
	vector, line := lanes[T](), 2*lanes[T]()

	// Lay the buffers out twice: once to count, once to cut them from one arena.
	var arena []T
	for counting := true; ; counting = false {
		used := 0
		take := func(n int) []T {
			if use.rows > 1 {
				used = roundUp(used, line)
			}
			if used += n; counting {
				return nil
			}
			return arena[used-n : used : used]
		}
		// The 1 for each row's bias lies at the end of the row before it.
		takeFed := func(v *level[T]) []T {
			lead := min(use.rows, 2) * vector
			buffer := take(lead + use.rows*v.stride)
			if counting {
				return nil
			}
			v.fed = buffer[lead-1:]
			for row := range use.rows {
				v.fed[row*v.stride] = 1
			}
			return buffer[lead:]
		}
		last := len(e.layers)
		for i := range p.levels {
			v := &p.levels[i]
			v.stride = e.stride(i, use.rows)
			if i < last {
				v.values = takeFed(v)
			}
			if i > 0 && use.learns {
				v.deltas = take(use.rows * v.stride)
				v.errors = v.deltas
			}
		}
		p.factors = arena[:min(used, len(arena))]
		for i := 1; i <= last; i++ {
			v := &p.levels[i]
			if i == last || use.dropout > 0 {
				v.values = take(use.rows * v.stride)
			}
			if use.learns && e.cfg.Loss == SplitError {
				v.errors = take(use.rows * v.stride)
			}
		}
		out := p.output()
		p.sums, p.targets = out.values, take(use.rows*out.stride)
		if use.scores && e.cfg.Loss == CrossEntropy {
			p.sums = take(use.rows * out.stride)
		}
		p.padding, p.zeros = take(out.stride), take(3*vector)
		p.rowFactors, p.rowTotals = take(use.rows), take(use.rows)
		if !counting {
			break
		}
		arena = aligned[T](used)
	}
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
