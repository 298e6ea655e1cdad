package engine

import (
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// writeQuery takes rows from the input port to the output port.
func (p *pass[T]) writeQuery(plan *kernel.Program[T], rows span.Range) {
	p.loadInputs(plan, rows)
	p.writeForward(plan, 0, rows)
	block, at := p.outputBlock(rows)
	if p.spec.LogAnswers {
		plan.LogSoftmax(block, p.output().values[at:], p.padding)
	} else {
		p.softmax(plan, rows)
	}
	plan.Store(block, p.output().values[at:], p.unscale)
}

// writeScore leaves what loss needs: the rows' outputs and targets.
func (p *pass[T]) writeScore(plan *kernel.Program[T], rows span.Range) {
	p.loadInputs(plan, rows)
	p.markValues(plan, 0, rows)
	p.forward(plan, 0, rows, p.layers[0].allPanels())
	p.loadTargets(plan, rows) // here the CPU would otherwise wait for the first layer
	p.writeForward(plan, 1, rows)
	p.softmax(plan, rows)
}

// writeForward takes rows through every layer from the given one on, Softmax aside.
func (p *pass[T]) writeForward(plan *kernel.Program[T], first int, rows span.Range) {
	for i := first; i < len(p.layers); i++ {
		p.markValues(plan, i, rows)
		p.forward(plan, i, rows, p.layers[i].allPanels())
	}
}

func (p *pass[T]) loadInputs(plan *kernel.Program[T], rows span.Range) {
	p.load(plan, kernel.InputPort, rows)
}
func (p *pass[T]) loadTargets(plan *kernel.Program[T], rows span.Range) {
	p.load(plan, kernel.OutputPort, rows)
}

func (p *pass[T]) load(plan *kernel.Program[T], port kernel.Port, rows span.Range) {
	if l := &p.loaders[port]; l.IsPlain() {
		block := kernel.Block{Rows: rows.Len(), Columns: l.Dense, Stride: l.stride}
		plan.Load(block, l.values[rows.From*l.stride:], port, l.order[rows.From:], p.tables[port])
	}
}

// lookUp starts the sums of some panels of the first layer: its biases, and the slots of some rows.
func (p *pass[T]) lookUp(plan *kernel.Program[T], rows, panels span.Range) {
	l, out := &p.layers[0], &p.levels[1]
	for panels := range panels.Pieces(kernel.GroupPanels) {
		block, at := out.block(rows, l.columns(panels))
		table := kernel.Panels[T]{Data: p.params[l.at(panels.From, l.slotRows().From):], Rows: l.slots, Columns: block.Columns, Width: l.width, Stride: l.panelSize()}
		plan.Gather(out.sums[at:], out.stride, p.loaders[kernel.InputPort].someLookups(rows.From, rows.Len()), table, p.params[l.at(panels.From, 0):])
	}
}

// newTerms returns room for so many terms of each row's first sums. They name rows of the first layer's
// panels: the biases, dense inputs and slots alike.
func (p *pass[T]) newTerms(count int) kernel.Lookups[T] {
	return kernel.Lookups[T]{
		Rows:    p.rows,
		Terms:   count,
		Height:  p.layers[0].slotRows().To,
		Slots:   make([]int, p.rows*count),
		Amounts: make([]T, p.rows*count),
	}
}

// sumTerms sets dst, which is laid out like the first layer's sums, to the biases plus some terms.
func (p *pass[T]) sumTerms(plan *kernel.Program[T], dst []T, terms kernel.Lookups[T]) {
	l := &p.layers[0]
	for panels := range l.allPanels().Pieces(kernel.GroupPanels) {
		columns, biases := l.columns(panels), p.params[l.at(panels.From, 0):]
		table := kernel.Panels[T]{Data: biases, Rows: terms.Height, Columns: columns.Len(), Width: l.width, Stride: l.panelSize()}
		plan.Gather(dst[columns.From:], p.levels[1].stride, terms, table, biases)
	}
}

// forward computes some panels of layer i for some rows, Softmax aside. It follows
// markValues.
func (p *pass[T]) forward(plan *kernel.Program[T], i int, rows, panels span.Range) {
	l, in, out := &p.layers[i], &p.levels[i], &p.levels[i+1]
	fused := l.function.Fuses(p.rows == 1 && in.valueMasks.IsZero()) && &out.sums[0] == &out.values[0]
	if l.lookups > 0 {
		p.lookUp(plan, rows, panels)
	}
	product := func(panels span.Range) kernel.Product[T] {
		columns := l.columns(panels)
		x := kernel.Product[T]{Rows: rows.Len(), Columns: columns.Len(), Terms: l.inputs,
			A: in.passed[1+rows.From*in.stride:], ARow: in.stride, ACol: 1,
			B: p.params[l.at(panels.From, 1):], BRow: l.width, BPanel: l.panelSize(),
			D: p.params[l.at(panels.From, 0):], DPanel: l.panelSize(),
			C: out.sums[rows.From*out.stride+columns.From:], CRow: out.stride, CPanel: l.width}
		if l.lookups > 0 {
			// The product ends the sums, so with no dense input it still takes one term, of zero.
			x.D, x.DRow, x.DPanel, x.Terms = x.C, x.CRow, l.width, max(l.inputs, 1)
		}
		if fused {
			x.Then = l.function
		}
		return x
	}

	// The row kernels order their sums by the number of panels. So they get only passes
	// of one row, which workers never cut by panels.
	const leastRowsForDots = 8
	switch {
	case p.rows >= leastRowsForDots && i > 0 && kernel.HasFewColumns[T](l.units, l.inputs):
		plan.MultiplyByDots(product(panels))
	case p.rows > 1:
		a, _ := in.block(rows, span.First(l.inputs))
		p.multiply(plan, panels, l.width, in.valueMasks.From(rows.From), l.live, a, func(_ *kernel.Program[T], panels span.Range) kernel.Product[T] {
			x := product(panels)
			if i == 0 && p.ahead != nil {
				// Each panel takes its share of the rows, so a worker prefetches those that it will load.
				x.Prefetch = p.ahead[rows.Part(panels.From, l.panels).From:rows.Part(panels.To-1, l.panels).To]
			}
			return x
		})
	case in.valueMasks.IsZero():
		for panels := range panels.Even(kernel.GroupPanels) {
			plan.MultiplyRow(product(panels))
		}
	default:
		for panels := range kernel.SparseGroups(panels) {
			plan.MultiplySparse(product(panels), in.valueMasks, l.live[panels])
		}
	}

	if block, at := out.block(rows, l.columns(panels)); !fused {
		plan.Activate(l.function, p.leak, block, out.values[at:], out.sums[at:])
	}
	if p.dropout.Rate > 0 && out != p.output() {
		p.drop(plan, &p.dropout, out.passed[1:], out.values, i+1, rows, l.columns(panels))
	}
}

// block returns the shape of a part of v, and its offset in each of v's buffers.
func (v *level[T]) block(rows, columns span.Range) (b kernel.Block, offset int) {
	return kernel.Block{Rows: rows.Len(), Columns: columns.Len(), Stride: v.stride}, rows.From*v.stride + columns.From
}

func (p *pass[T]) outputBlock(rows span.Range) (b kernel.Block, offset int) {
	return p.output().block(rows, span.First(p.spec.outputs()))
}

// softmax finishes a Softmax output. It leaves the sums less their row's largest. If the pass
// scores, it follows loadTargets.
func (p *pass[T]) softmax(plan *kernel.Program[T], rows span.Range) {
	block, at := p.outputBlock(rows)
	if p.spec.Output() == kernel.Softmax {
		plan.Softmax(block, p.output().values[at:], p.output().sums[at:], p.rowTotals[rows.From:], p.padding)
	}
	if p.rowMatches != nil {
		plan.Match(block, p.rowMatches[2*rows.From:], p.targets[at:], p.output().sums[at:], p.padding)
	}
}

// drop copies part of level i from src to dst, with dropout.
func (p *pass[T]) drop(plan *kernel.Program[T], d *kernel.Dropout, dst, src []T, i int, rows, columns span.Range) {
	block, at := p.levels[i].block(rows, columns)
	plan.Drop(d, int(int32(random.Mix(uint64(i))))+at, block, dst[at:], src[at:])
}
