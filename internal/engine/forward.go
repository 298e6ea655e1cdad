package backprop

import "math"

// writeQuery takes rows from the input port to the output port.
func (p *pass[T]) writeQuery(plan *program[T], rows span) {
	p.loadInputs(plan, rows)
	p.writeForward(plan, 0, rows)
	out, cols := p.output(), p.cfg.outputs()
	plan.eachElement(op[T]{kind: opStore, m: rows.len(), n: cols, a: out.values, cRow: out.stride, wide: p.unscale})
}

// writeScore leaves what loss needs: the rows' outputs and targets.
func (p *pass[T]) writeScore(plan *program[T], rows span) {
	p.loadInputs(plan, rows)
	p.forward(plan, 0, rows, p.layers[0].allPanels())
	p.loadTargets(plan, rows) // here the CPU would otherwise wait for the first layer
	p.writeForward(plan, 1, rows)
}

// writeForward takes rows through every layer from the given one on.
func (p *pass[T]) writeForward(plan *program[T], first int, rows span) {
	for i := first; i < len(p.layers); i++ {
		p.forward(plan, i, rows, p.layers[i].allPanels())
	}
	p.softmax(plan, rows)
}

func (p *pass[T]) loadInputs(plan *program[T], rows span) {
	p.load(plan, inputPort, p.levels[0].values, p.levels[0].stride, rows)
}

func (p *pass[T]) loadTargets(plan *program[T], rows span) {
	p.load(plan, outputPort, p.targets, p.output().stride, rows)
}

func (p *pass[T]) load(plan *program[T], port int, dst []T, stride int, rows span) {
	f := &p.feeds[port]
	for rows := range rows.pieces(max(1, valuesPerOp/f.cols)) {
		plan.eachElement(op[T]{kind: opLoad, m: rows.len(), n: f.cols, k: port,
			c: dst[rows.from*stride:], cRow: stride, wide: f.table, order: f.order[rows.from:]})
	}
}

// forward computes some panels of layer i for some rows, Softmax aside.
func (p *pass[T]) forward(plan *program[T], i int, rows, panels span) {
	l, in, out := &p.layers[i], &p.levels[i], &p.levels[i+1]
	sums := out.values
	if out == p.output() {
		sums = p.sums
	}
	fused := l.activation == ReLU || p.rows == 1 && &sums[0] == &out.values[0] && (l.activation == Sigmoid || l.activation == Tanh)
	product := func(panels span) op[T] {
		columns := l.columns(panels)
		o := op[T]{m: rows.len(), n: columns.len(), k: l.inputs,
			a: in.fed[1+rows.from*in.stride:], aRow: in.stride, aCol: 1,
			b: p.params[l.at(panels.from, 1):], bRow: l.width, bPanel: l.panelSize(),
			d: p.params[l.at(panels.from, 0):], dPanel: l.panelSize(),
			c: sums[rows.from*out.stride+columns.from:], cRow: out.stride}
		if fused {
			o.then = int(l.activation)
		}
		return o
	}

	// The row kernels order their sums differently from the tiles, and by the number
	// of panels. So they get only passes of one row, which are never cut by panels.
	if p.rows == 1 {
		for panels := range panels.pieces(4) {
			plan.multiplyRow(product(panels))
		}
	} else {
		for panel := range panels.pieces(1) {
			o := product(panel)
			if i == 0 && p.ahead != nil && panel.from < tallestTile {
				o.ahead = p.ahead[rows.from+panel.from:]
			}
			plan.multiply(o, l.width)
		}
	}

	if kind, ok := activationKernel(l.activation); ok && !fused {
		for at, o := range out.blocks(rows, l.columns(panels)) {
			o.kind, o.a, o.c, o.s = kind, sums[at:], out.values[at:], p.slopes[1:]
			plan.eachElement(o)
		}
	}
	if p.dropout > 0 && out != p.output() {
		plan.call(func() { p.drop(out.fed[1:], out.values, i+1, rows, l.columns(panels)) })
	}
}

// activationKernel returns the kernel that follows a layer's product, if any.
func activationKernel(a Activation) (opKind, bool) {
	switch a {
	case Sigmoid:
		return opSigmoid, true
	case Tanh:
		return opTanh, true
	case LeakyReLU:
		return opLeaky, true
	}
	return 0, false
}

// blocks cuts a part of v into pieces that suit one element-wise op. It yields
// each piece's offset, and an op with its sizes.
func (v *level[T]) blocks(rows, columns span) func(yield func(int, op[T]) bool) {
	return func(yield func(int, op[T]) bool) {
		for rows := range rows.pieces(max(1, valuesPerOp/columns.len())) {
			for columns := range columns.pieces(valuesPerOp) {
				if !yield(rows.from*v.stride+columns.from, op[T]{m: rows.len(), n: columns.len(), cRow: v.stride}) {
					return
				}
			}
		}
	}
}

// outputRows cuts rows of the output into pieces that suit one element-wise op.
// It yields each piece's first row, and an op with its sizes.
func (p *pass[T]) outputRows(rows span) func(yield func(int, op[T]) bool) {
	return func(yield func(int, op[T]) bool) {
		for rows := range rows.pieces(max(1, valuesPerOp/p.cfg.outputs())) {
			if !yield(rows.from, op[T]{m: rows.len(), n: p.cfg.outputs(), cRow: p.output().stride}) {
				return
			}
		}
	}
}

// softmax finishes a Softmax output. It leaves the sums less their row's largest.
func (p *pass[T]) softmax(plan *program[T], rows span) {
	if p.cfg.Output != Softmax {
		return
	}
	for row, o := range p.outputRows(rows) {
		sums, values := p.sums[row*o.cRow:], p.output().values[row*o.cRow:]
		o.kind, o.b, o.c = opShift, p.padding, sums
		plan.eachElement(o)
		o.kind, o.a, o.c = opExp, sums, values
		plan.eachElement(o)
		o.kind, o.s = opNormalize, p.rowTotals[row:]
		plan.eachElement(o)
	}
}

// drop copies part of a level from src to dst, with the dropped units zeroed and
// the rest scaled up to keep the mean. The choice is a hash of the position and the
// pass's noise, so the backward pass makes it again without a mask.
func (p *pass[T]) drop(dst, src []T, level int, rows, columns span) {
	threshold := uint64(p.dropout * (1 << 16))
	factors := [2]T{T((1 << 16) / float64(1<<16-threshold)), 0}
	stride := p.levels[level].stride
	for row := rows.from; row < rows.to; row++ {
		for j := columns.from; j < columns.to; j += 4 {
			bits := mix(p.noise + uint64(level)<<48 + uint64(row)<<24 + uint64(j))
			to, from := (*[4]T)(dst[row*stride+j:]), (*[4]T)(src[row*stride+j:])
			for k, v := range from {
				to[k] = v * factors[(bits&math.MaxUint16-threshold)>>63]
				bits >>= 16
			}
		}
	}
}
