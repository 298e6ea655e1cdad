package backprop

// writeDeltas takes rows forward and their errors back, leaving every layer's
// deltas, each multiplied by its row's factor. turned is scratch; see backward.
func (p *pass[T]) writeDeltas(plan *program[T], rows span, turned []T) {
	p.writeScore(plan, rows)
	p.outputDeltas(plan, rows)
	for i := len(p.layers) - 1; i > 0; i-- {
		p.backward(plan, i, rows, p.layers[i-1].allPanels(), turned)
	}
}

// outputDeltas starts the backward pass. With CrossEntropy the output's slope
// cancels, and the deltas are the residuals themselves.
func (p *pass[T]) outputDeltas(plan *program[T], rows span) {
	out, withSlope := p.output(), p.cfg.Output == Sigmoid && p.cfg.Loss == SquaredError
	for row, o := range p.outputRows(rows) {
		at := row * out.stride
		o.kind, o.a, o.b, o.c, o.s = opResidual, out.values[at:], p.targets[at:], out.errors[at:], p.rowFactors[row:]
		if p.cfg.Output == Softmax && p.cfg.Loss == CrossEntropy {
			o.k = 1
		}
		if withSlope {
			o.then = int(Sigmoid)
		}
		plan.eachElement(o)
	}
	switch {
	case p.cfg.Loss == CrossEntropy || withSlope:
	case p.cfg.Output == Softmax:
		plan.call(func() { p.softmaxSlope(rows) })
	default:
		p.slope(plan, len(p.layers)-1, rows, span{0, p.cfg.outputs()})
	}
}

// softmaxSlope sets δ = y·(e − Σ y·e).
func (p *pass[T]) softmaxSlope(rows span) {
	out := p.output()
	for at := rows.from * out.stride; at < rows.to*out.stride; at += out.stride {
		values, errs := out.values[at:][:p.cfg.outputs()], out.errors[at:]
		mean := dot(values, errs)
		for j, y := range values {
			out.deltas[at+j] = y * (errs[j] - mean)
		}
	}
}

// slope turns the errors of some units of layer i into deltas.
func (p *pass[T]) slope(plan *program[T], i int, rows, columns span) {
	v := &p.levels[i+1]
	kind, s := opLeakySlope, p.slopes[:]
	switch p.layers[i].activation {
	case Sigmoid:
		kind = opSigmoidSlope
	case Tanh:
		kind = opTanhSlope
	case LeakyReLU:
		s = s[1:]
	case Linear:
		if p.cfg.Loss != SplitError {
			return // errors and deltas are one buffer
		}
		s = []T{1}
	}
	for at, o := range v.blocks(rows, columns) {
		o.kind, o.a, o.b, o.c, o.s = kind, v.errors[at:], v.values[at:], v.deltas[at:], s
		plan.eachElement(o)
	}
}

// newTurned returns the scratch that backward needs, or nil if the pass has too
// few rows to pay for transposing weights.
func (p *pass[T]) newTurned() []T {
	if p.rows < 4 {
		return nil
	}
	size := 0
	for i, l := range p.layers[1:] {
		size = max(size, l.padded()*p.layers[i].width)
	}
	return aligned[T](size)
}

// backward takes errors back through layer i, to some panels of the layer below.
// It transposes the weights into turned, a panel at a time, for the tiles to use.
// Without that scratch it takes dot products, row by row.
func (p *pass[T]) backward(plan *program[T], i int, rows, panels span, turned []T) {
	l, below := &p.layers[i], &p.layers[i-1]
	in, out := &p.levels[i], &p.levels[i+1]
	source := out.deltas
	if p.cfg.Loss == SplitError {
		source = out.errors
	}
	columns := below.columns(panels)
	if turned != nil {
		for panel := range panels.pieces(1) {
			columns := below.columns(panel)
			for from := range l.allPanels().pieces(termsPerOp) {
				plan.add(op[T]{kind: opTranspose, m: below.width, k: from.len(),
					b: p.params[l.at(from.from, 1+columns.from):], bRow: l.width, bPanel: l.panelSize(),
					c: turned[from.from*l.width*below.width:], cRow: below.width,
				}, below.width*from.len()*l.width*elementWork)
			}
			plan.multiply(op[T]{m: rows.len(), n: columns.len(), k: l.units,
				a: source[rows.from*out.stride:], aRow: out.stride, aCol: 1,
				b: turned, bRow: below.width, d: p.zeros,
				c: in.errors[rows.from*in.stride+columns.from:], cRow: in.stride,
			}, below.width)
		}
	} else {
		// Whole vectors are written, so that no NaN from a failed step stays in the padding.
		zeros := make([]T, roundUp(min(columns.len(), termsPerOp), lanes[T]()))
		for row := rows.from; row < rows.to; row++ {
			for part := range columns.pieces(termsPerOp) {
				errs := in.errors[row*in.stride+part.from:]
				sofar := zeros
				for panel := range l.allPanels().pieces(1) {
					units := l.columns(panel)
					plan.add(op[T]{kind: opDots, m: roundUp(part.len(), lanes[T]()), n: units.len(),
						a: source[row*out.stride+units.from:], b: p.params[l.at(panel.from, 1+part.from):], bRow: l.width,
						c: errs, d: sofar,
					}, 2*part.len()*l.width)
					sofar = errs
				}
			}
		}
	}
	if p.dropout > 0 {
		plan.call(func() { p.drop(in.errors, in.errors, i, rows, columns) })
	}
	p.slope(plan, i-1, rows, columns)
}

// A patch is some rows of one panel of a layer: a contiguous run of params.
type patch struct {
	layer, panel int
	rows         span
}

// patchRows bounds a patch, so that its gradient stays in the nearest cache.
const patchRows = 21 * tileRows

// patches yields patches that cover all that training changes. Those that share inputs
// come together, while these are in the cache.
func (e *engine[T]) patches(yield func(patch) bool) {
	for i := range e.layers {
		l := &e.layers[i]
		all := e.learnedRows(l)
		size := roundUp(ceilDiv(all.len(), ceilDiv(all.len(), patchRows)), tileRows)
		for rows := range all.pieces(size) {
			for panel := range l.panels {
				if !yield(patch{i, panel, rows}) {
					return
				}
			}
		}
	}
}

// extent returns the part of params that a patch covers.
func (e *engine[T]) extent(pt patch) span {
	l := &e.layers[pt.layer]
	return span{l.at(pt.panel, pt.rows.from), l.at(pt.panel, pt.rows.to)}
}

// gradient returns the product that writes a patch's gradient, over the first rows, to
// dst. Its n covers the padding too.
func (p *pass[T]) gradient(pt patch, rows int, dst []T) op[T] {
	l, in, out := &p.layers[pt.layer], &p.levels[pt.layer], &p.levels[pt.layer+1]
	return op[T]{m: pt.rows.len(), n: l.width, k: rows,
		a: in.fed[pt.rows.from:], aRow: 1, aCol: in.stride,
		b: out.deltas[pt.panel*l.width:], bRow: out.stride,
		c: dst, cRow: l.width, d: p.zeros}
}

// addGradient adds the gradient over the first rows to dst, laid out like params.
func (p *pass[T]) addGradient(plan *program[T], rows int, dst []T) {
	for pt := range p.patches {
		l := &p.layers[pt.layer]
		o := p.gradient(pt, rows, dst[p.extent(pt).from:])
		o.n, o.d, o.dRow = l.columns(span{pt.panel, pt.panel + 1}).len(), o.c, o.cRow
		if rows > 1 {
			plan.multiply(o, l.width)
		} else {
			o.kind = opOuter1 + opKind(l.width/lanes[T]()-1)
			plan.add(o, 2*o.m*l.width)
		}
	}
}
