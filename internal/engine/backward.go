package engine

import (
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// writeDeltas takes rows forward and their errors back, leaving every layer's
// deltas, each multiplied by its row's factor. transposed is scratch; see backward.
func (p *pass[T]) writeDeltas(plan *kernel.Program[T], rows span.Range, transposed []T) {
	p.writeScore(plan, rows)
	p.outputDeltas(plan, rows)
	for i := len(p.layers) - 1; i > 0; i-- {
		p.markDeltas(plan, i+1, rows)
		p.backward(plan, i, rows, p.layers[i-1].allPanels(), transposed)
	}
}

// outputDeltas starts the backward pass. With a likelihood the output's slope
// cancels, and the deltas are the residuals themselves.
func (p *pass[T]) outputDeltas(plan *kernel.Program[T], rows span.Range) {
	out, form := p.output(), kernel.PlainResidual
	switch {
	case p.spec.Output() == kernel.Softmax && p.spec.Loss == CrossEntropy:
		form = kernel.SoftmaxResidual
	case p.spec.Output() == kernel.Sigmoid && p.spec.Loss == SquaredError:
		form = kernel.SigmoidResidual
	}
	block, at := p.outputBlock(rows)
	plan.Residual(form, block, out.errors[at:], out.values[at:], p.targets[at:], p.rowFactors[rows.From:])
	switch {
	case p.spec.Loss.IsLikelihood() || form == kernel.SigmoidResidual:
	case p.spec.Output() == kernel.Softmax:
		plan.Call(func() { p.softmaxSlope(rows) })
	case p.spec.Output() == kernel.Exp:
		plan.Call(func() { p.expSlope(rows) })
	default:
		p.slope(plan, len(p.layers)-1, rows, span.First(p.spec.outputs()))
	}
}

// softmaxSlope sets δ = y·(e − Σ y·e).
func (p *pass[T]) softmaxSlope(rows span.Range) {
	out := p.output()
	for at := rows.From * out.stride; at < rows.To*out.stride; at += out.stride {
		values, errs := out.values[at:][:p.spec.outputs()], out.errors[at:]
		mean := kernel.Dot(values, errs)
		for j, y := range values {
			out.deltas[at+j] = y * (errs[j] - mean)
		}
	}
}

// expSlope sets δ = y·e.
func (p *pass[T]) expSlope(rows span.Range) {
	out := p.output()
	for at := rows.From * out.stride; at < rows.To*out.stride; at += out.stride {
		for j, y := range out.values[at:][:p.spec.outputs()] {
			out.deltas[at+j] = y * out.errors[at+j]
		}
	}
}

// slope turns the errors of some units of layer i into deltas.
func (p *pass[T]) slope(plan *kernel.Program[T], i int, rows, columns span.Range) {
	v := &p.levels[i+1]
	block, at := v.block(rows, columns)
	plan.Slope(p.layers[i].function, p.leak, block, v.deltas[at:], v.errors[at:], v.values[at:], v.sums[at:])
}

// leastTransposedRows is how many rows pay for transposing weights.
const leastTransposedRows = 4

// newTransposed returns the scratch that backward needs, or nil if the pass has too
// few rows to pay for transposing weights.
func (p *pass[T]) newTransposed() []T {
	if p.rows < leastTransposedRows {
		return nil
	}
	size := 0
	for i, l := range p.layers[1:] {
		panels := min(p.layers[i].panels, kernel.GroupPanels)
		if !p.levels[i+2].deltaMasks.IsZero() {
			panels = min(p.layers[i].panels, kernel.MostSparsePanels)
		}
		size = max(size, panels*l.padded()*p.layers[i].width)
	}
	return kernel.Aligned[T](size)
}

// backward takes errors back through layer i, to the deltas of some panels of the layer below.
// It follows markDeltas.
func (p *pass[T]) backward(plan *kernel.Program[T], i int, rows, panels span.Range, transposed []T) {
	below, in, out := &p.layers[i-1], &p.levels[i], &p.levels[i+1]
	source := out.deltas
	if p.spec.Loss == SplitError {
		source = out.errors
	}
	p.handBack(plan, i, rows, panels, source, transposed)

	// SplitError hands the errors on, so it needs them dropped.
	columns := below.columns(panels)
	if block, at := in.block(rows, columns); p.dropout.Rate > 0 && below.function == kernel.ReLU && p.spec.Loss != SplitError {
		plan.DroppedReLUSlope(&p.dropout, block, in.deltas[at:], in.errors[at:], in.passed[1+at:])
		return
	}
	if p.dropout.Rate > 0 {
		p.drop(plan, &p.dropout, in.errors, in.errors, i, rows, columns)
	}
	p.slope(plan, i-1, rows, columns)
}

// handBack sets the errors of some panels of the layer below i, from a source that is laid out like
// the deltas of i. It transposes the weights, a few panels at a time, for the products to use. Without
// that scratch it takes dot products, row by row.
func (p *pass[T]) handBack(plan *kernel.Program[T], i int, rows, panels span.Range, source, transposed []T) {
	l, below := &p.layers[i], &p.layers[i-1]
	in, out := &p.levels[i], &p.levels[i+1]
	weights := func(first, count int) kernel.Panels[T] {
		return kernel.Panels[T]{Data: p.params[l.at(0, 1+first):], Rows: count, Columns: l.units, Width: l.width, Stride: l.panelSize()}
	}
	columns := below.columns(panels)
	if transposed != nil {
		a, at := out.block(rows, span.First(l.units))
		p.multiply(plan, panels, below.width, out.deltaMasks.From(rows.From), nil, a, func(plan *kernel.Program[T], panels span.Range) kernel.Product[T] {
			columns, size := below.columns(panels), l.padded()*below.width
			for n := range panels.Len() {
				plan.Transpose(transposed[n*size:], weights(columns.From+n*below.width, below.width))
			}
			return kernel.Product[T]{Rows: rows.Len(), Columns: columns.Len(), Terms: l.units,
				A: source[at:], ARow: out.stride, ACol: 1,
				B: transposed, BRow: below.width, BPanel: size, D: p.zeros,
				C: in.errors[rows.From*in.stride+columns.From:], CRow: in.stride, CPanel: below.width}
		})
		return
	}
	for row := rows.From; row < rows.To; row++ {
		dst, x := in.errors[row*in.stride+columns.From:], source[row*out.stride:]
		if p.rows == 1 && p.spec.KeepsZeros && l.live != nil {
			p.handBackLive(plan, l, dst, x)
		} else {
			plan.MultiplyVector(dst, weights(columns.From, columns.Len()), x)
		}
	}
}

// A patch is some rows of a few panels of a layer. A panel's slots make one patch, since any
// look-up may name any of them.
type patch struct {
	layer        int
	panels, rows span.Range
}

// patchRows bounds a patch, so that its gradient stays in or near the nearest cache.
const patchRows = 12 * kernel.TileRows

// patches yields patches that cover all that training changes. Those that share inputs
// come together, while these are in the cache.
func (p *pass[T]) patches(yield func(patch) bool) {
	for i := range p.layers {
		l := &p.layers[i]
		groups := l.allPanels().Even(kernel.GroupPanels)
		if l.live != nil { // A patch must not straddle two of its masks.
			groups = kernel.SparseGroups(l.allPanels())
		}
		dense := span.Of(p.learnedRows(l).From, l.slotRows().From)
		size := span.RoundUp(span.CeilDiv(dense.Len(), max(1, span.CeilDiv(dense.Len(), patchRows))), kernel.TileRows)
		for _, rows := range append(slices.Collect(dense.Pieces(size)), l.slotRows()) {
			if rows.Len() == 0 {
				continue
			}
			for panels := range groups {
				runs := p.learnedRuns(l, panels.From, rows)
				if p.rows == 1 { // its one step reads the masks as it runs
					runs = rows.Pieces(rows.Len())
				}
				for run := range runs {
					if !yield(patch{i, panels, run}) {
						return
					}
				}
			}
		}
	}
}

// panelsOf describes values in the shape of a patch, whose panels lie stride apart.
func (e *Engine[T]) panelsOf(pt patch, values []T, stride int) kernel.Panels[T] {
	l := &e.layers[pt.layer]
	return kernel.Panels[T]{Data: values, Rows: pt.rows.Len(), Columns: l.columns(pt.panels).Len(), Width: l.width, Stride: stride}
}

// gradient appends the product that gives a patch's gradient over the first rows. It follows
// markUnits. The gradient is added to dst, or else replaces that and its padding.
func (p *pass[T]) gradient(plan *kernel.Program[T], pt patch, rows int, dst kernel.Panels[T], adds bool) {
	l, in, out := &p.layers[pt.layer], &p.levels[pt.layer], &p.levels[pt.layer+1]
	a := kernel.Block{Rows: pt.rows.Len(), Columns: rows}
	p.multiply(plan, pt.panels, l.width, in.unitMasks.From(pt.rows.From), nil, a, func(_ *kernel.Program[T], panels span.Range) kernel.Product[T] {
		x := kernel.Product[T]{Rows: pt.rows.Len(), Columns: panels.Len() * l.width, Terms: rows,
			A: in.passed[pt.rows.From:], ARow: 1, ACol: in.stride,
			B: out.deltas[panels.From*l.width:], BRow: out.stride, BPanel: l.width,
			C: dst.Data[(panels.From-pt.panels.From)*dst.Stride:], CRow: l.width, CPanel: dst.Stride, D: p.zeros}
		if in.byUnit != nil {
			x.A, x.ARow, x.ACol = in.byUnit[pt.rows.From*p.unitStride():], p.unitStride(), 1
		}
		if adds {
			x.Columns, x.D, x.DRow, x.DPanel = l.columns(panels).Len(), x.C, x.CRow, x.CPanel
		}
		return x
	})
}

// isSlots reports whether a patch's gradient comes from scatter, and not from gradient.
func (e *Engine[T]) isSlots(pt patch) bool { return pt.rows == e.layers[pt.layer].slotRows() }

// scatter adds the gradient of a patch of slots, over the first rows, to dst.
func (p *pass[T]) scatter(plan *kernel.Program[T], pt patch, rows int, dst kernel.Panels[T]) {
	l, out := &p.layers[0], &p.levels[1]
	plan.Scatter(dst, p.loaders[kernel.InputPort].someLookups(0, rows), out.deltas[pt.panels.From*l.width:], out.stride)
}

// addGradient adds the gradient over the first rows to dst, laid out like params.
func (p *pass[T]) addGradient(plan *kernel.Program[T], rows int, dst []T) {
	p.markUnits(plan, rows, 0, 1)
	for pt := range p.patches {
		l, in, out := &p.layers[pt.layer], &p.levels[pt.layer], &p.levels[pt.layer+1]
		part := p.panelsOf(pt, dst[l.at(pt.panels.From, pt.rows.From):], l.panelSize())
		switch {
		case p.isSlots(pt):
			p.scatter(plan, pt, rows, part)
		case p.rows > 1:
			p.gradient(plan, pt, rows, part, true)
		case in.valueMasks.IsZero():
			plan.AddOuter(part, in.passed[pt.rows.From:pt.rows.To], out.deltas[pt.panels.From*l.width:])
		case pt.panels.From == 0 && pt.rows.From <= 1: // the layer's first patch stands for all
			p.addSparseStep(plan, pt.layer, dst)
		}
	}
}
