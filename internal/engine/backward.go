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
		p.backward(plan, i, rows, p.layers[i-1].allPanels(), transposed)
	}
}

// outputDeltas starts the backward pass. With CrossEntropy the output's slope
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
	case p.spec.Loss == CrossEntropy || form == kernel.SigmoidResidual:
	case p.spec.Output() == kernel.Softmax:
		plan.Call(func() { p.softmaxSlope(rows) })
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

// slope turns the errors of some units of layer i into deltas.
func (p *pass[T]) slope(plan *kernel.Program[T], i int, rows, columns span.Range) {
	v := &p.levels[i+1]
	block, at := v.block(rows, columns)
	plan.Slope(p.layers[i].function, p.leak, block, v.deltas[at:], v.errors[at:], v.values[at:], v.sums[at:])
}

// newTransposed returns the scratch that backward needs, or nil if the pass has too
// few rows to pay for transposing weights.
func (p *pass[T]) newTransposed() []T {
	if p.rows < 4 {
		return nil
	}
	size := 0
	for i, l := range p.layers[1:] {
		size = max(size, l.padded()*p.layers[i].width)
	}
	return kernel.Aligned[T](size)
}

// backward takes errors back through layer i, to some panels of the layer below.
// It transposes the weights, a panel at a time, for the tiles to use. Without that
// scratch it takes dot products, row by row.
func (p *pass[T]) backward(plan *kernel.Program[T], i int, rows, panels span.Range, transposed []T) {
	l, below := &p.layers[i], &p.layers[i-1]
	in, out := &p.levels[i], &p.levels[i+1]
	source := out.deltas
	if p.spec.Loss == SplitError {
		source = out.errors
	}
	weights := func(first, count int) kernel.Panels[T] {
		return kernel.Panels[T]{Data: p.params[l.at(0, 1+first):], Rows: count, Columns: l.units, Width: l.width, Stride: l.panelSize()}
	}
	columns := below.columns(panels)
	if transposed != nil {
		for panel := range panels.Pieces(1) {
			columns := below.columns(panel)
			plan.Transpose(transposed, weights(columns.From, below.width))
			plan.Multiply(kernel.Product[T]{Rows: rows.Len(), Columns: columns.Len(), Terms: l.units,
				A: source[rows.From*out.stride:], ARow: out.stride, ACol: 1,
				B: transposed, BRow: below.width, D: p.zeros,
				C: in.errors[rows.From*in.stride+columns.From:], CRow: in.stride,
			}, below.width)
		}
	} else {
		for row := rows.From; row < rows.To; row++ {
			plan.MultiplyVector(in.errors[row*in.stride+columns.From:], weights(columns.From, columns.Len()), source[row*out.stride:])
		}
	}
	if p.dropout > 0 {
		plan.Call(func() { p.drop(in.errors, in.errors, i, rows, columns) })
	}
	p.slope(plan, i-1, rows, columns)
}

// A patch is some rows of one panel of a layer: a contiguous run of params. A panel's slots
// make one patch, since any look-up may name any of them.
type patch struct {
	layer, panel int
	rows         span.Range
}

// patchRows bounds a patch, so that its gradient stays in the nearest cache.
const patchRows = 21 * kernel.TileRows

// patches yields patches that cover all that training changes. Those that share inputs
// come together, while these are in the cache.
func (e *Engine[T]) patches(yield func(patch) bool) {
	for i := range e.layers {
		l := &e.layers[i]
		dense := span.Of(e.learnedRows(l).From, l.slotRows().From)
		size := span.RoundUp(span.CeilDiv(dense.Len(), max(1, span.CeilDiv(dense.Len(), patchRows))), kernel.TileRows)
		for _, rows := range append(slices.Collect(dense.Pieces(size)), l.slotRows()) {
			if rows.Len() == 0 {
				continue
			}
			for panel := range l.panels {
				if !yield(patch{i, panel, rows}) {
					return
				}
			}
		}
	}
}

// extent returns the part of params that a patch covers.
func (e *Engine[T]) extent(pt patch) span.Range {
	l := &e.layers[pt.layer]
	return span.Of(l.at(pt.panel, pt.rows.From), l.at(pt.panel, pt.rows.To))
}

// gradient returns the product that writes a patch's gradient, over the first rows, to
// dst. Its columns cover the padding too.
func (p *pass[T]) gradient(pt patch, rows int, dst []T) kernel.Product[T] {
	l, in, out := &p.layers[pt.layer], &p.levels[pt.layer], &p.levels[pt.layer+1]
	return kernel.Product[T]{Rows: pt.rows.Len(), Columns: l.width, Terms: rows,
		A: in.passed[pt.rows.From:], ARow: 1, ACol: in.stride,
		B: out.deltas[pt.panel*l.width:], BRow: out.stride,
		C: dst, CRow: l.width, D: p.zeros}
}

// isSlots reports whether a patch's gradient comes from scatter, and not from gradient.
func (e *Engine[T]) isSlots(pt patch) bool { return pt.rows == e.layers[pt.layer].slotRows() }

// scatter adds the gradient of a patch of slots, over the first rows, to dst.
func (p *pass[T]) scatter(plan *kernel.Program[T], pt patch, rows int, dst []T) {
	l, out := &p.layers[0], &p.levels[1]
	plan.Scatter(dst, l.width, p.loaders[kernel.InputPort].someLookups(0, rows), out.deltas[pt.panel*l.width:], out.stride)
}

// addGradient adds the gradient over the first rows to dst, laid out like params.
func (p *pass[T]) addGradient(plan *kernel.Program[T], rows int, dst []T) {
	for pt := range p.patches {
		if p.isSlots(pt) {
			p.scatter(plan, pt, rows, dst[p.extent(pt).From:])
			continue
		}
		l := &p.layers[pt.layer]
		x := p.gradient(pt, rows, dst[p.extent(pt).From:])
		x.Columns, x.D, x.DRow = l.columns(span.Of(pt.panel, pt.panel+1)).Len(), x.C, x.CRow
		if rows > 1 {
			plan.Multiply(x, l.width)
		} else {
			plan.AddOuter(x.C, x.A[:x.Rows], x.B, x.Columns, l.width)
		}
	}
}
