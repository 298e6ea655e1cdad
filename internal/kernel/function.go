package kernel

import "github.com/backprop/backprop/internal/span"

// A Function is an activation that has kernels.
type Function int

// The functions. Softmax has a method of its own, as it is not element-wise.
const (
	Identity Function = iota
	Sigmoid
	Tanh
	ReLU
	LeakyReLU
	ELU
	SiLU
	GELU
	Exp
	Softmax
)

// noKernel stands for a kernel that a function does not need.
const noKernel = opGo

// functions gives each function's kernels, and the products that can end with it.
var functions = [...]struct {
	value, slope    opKind
	inTiles, inRows bool
}{
	Identity:  {opLeaky, opLeakySlope, true, true},
	Sigmoid:   {opSigmoid, opSigmoidSlope, false, true},
	Tanh:      {opTanh, opTanhSlope, false, true},
	ReLU:      {opLeaky, opLeakySlope, true, true},
	LeakyReLU: {opLeaky, opLeakySlope, false, false},
	ELU:       {opELU, opELUSlope, false, false},
	SiLU:      {opSiLU, opSiLUSlope, false, false},
	GELU:      {opGELU, opGELUSlope, false, false},
	Exp:       {opExp, noKernel, false, false},
	Softmax:   {noKernel, noKernel, false, false},
}

// Fuses reports whether a product can end with f: that of MultiplyRow if oneRow, and
// otherwise that of Multiply.
func (f Function) Fuses(oneRow bool) bool {
	return functions[f].inTiles || oneRow && functions[f].inRows
}

// SlopeNeedsSums reports whether the slope of f cannot be told from its value.
func (f Function) SlopeNeedsSums() bool { return f == SiLU || f == GELU }

// Activate sets values = f(sums), where no product has ended with f. It leaves Softmax alone. leak is
// LeakyReLU's slope below zero.
func (p *Program[T]) Activate(f Function, leak T, b Block, values, sums []T) {
	if kind := functions[f].value; kind != noKernel && (f != Identity || &values[0] != &sums[0]) {
		p.eachPiece(b, op[T]{kind: kind, a: sums, b: sums, c: values, s: []T{leakOf(f, leak)}})
	}
}

// leakOf returns the slope below zero with which LeakyReLU's kernels give f.
func leakOf[T Float](f Function, leak T) T {
	switch f {
	case ReLU:
		return 0
	case Identity:
		return 1
	}
	return leak
}

// Slope sets deltas = errors·f′, where f gave the values from the sums. Unless f needs the
// sums, the values may have replaced them. Exp and Softmax have no kernel for this.
func (p *Program[T]) Slope(f Function, leak T, b Block, deltas, errors, values, sums []T) {
	if f.SlopeNeedsSums() {
		values = sums
	}
	if f != Identity || &deltas[0] != &errors[0] {
		p.eachPiece(b, op[T]{kind: functions[f].slope, a: errors, b: values, c: deltas, s: []T{leakOf(f, leak), 1}})
	}
}

// eachPiece appends o for each piece of a block, which its a, b and c all have.
func (p *Program[T]) eachPiece(b Block, o op[T]) {
	for rows := range b.bands {
		for columns := range span.First(b.Columns).Pieces(valuesPerOp) {
			piece, at := o, rows.From*b.Stride+columns.From
			piece.m, piece.n, piece.cRow = rows.Len(), columns.Len(), b.Stride
			piece.position += at
			piece.a, piece.b, piece.c = o.a[at:], o.b[at:], o.c[at:]
			p.eachElement(piece)
		}
	}
}

// Softmax sets each row of values to the softmax of that of sums. It leaves the sums less
// their row's largest, and each row's denominator in totals. padding is a row of 0 for
// each column and then −Inf.
func (p *Program[T]) Softmax(b Block, values, sums, totals, padding []T) {
	for rows := range b.bands {
		o, at := op[T]{m: rows.Len(), n: b.Columns, cRow: b.Stride}, rows.From*b.Stride
		o.kind, o.b, o.c = opShift, padding, sums[at:]
		p.eachElement(o)
		o.kind, o.a, o.c = opExp, sums[at:], values[at:]
		p.eachElement(o)
		o.kind, o.s = opNormalize, totals[rows.From:]
		p.eachElement(o)
	}
}

// LogSoftmax replaces each row of sums by the logarithm of its softmax. padding is as for Softmax.
func (p *Program[T]) LogSoftmax(b Block, sums, padding []T) {
	for rows := range b.bands {
		o := op[T]{kind: opShift, m: rows.Len(), n: b.Columns, cRow: b.Stride, b: padding, c: sums[rows.From*b.Stride:]}
		p.eachElement(o)
		o.kind = opLogNormalize
		p.eachElement(o)
	}
}

// Match follows Softmax, and sets two of the pairs for each row: Σ t, and Σ t·z. Those are
// the parts of the cross-entropy that depend on the targets, whose padding is zero.
func (p *Program[T]) Match(b Block, pairs, targets, sums, padding []T) {
	for rows := range b.bands {
		at := rows.From * b.Stride
		p.eachElement(op[T]{kind: opMatch, m: rows.Len(), n: b.Columns, cRow: b.Stride,
			a: targets[at:], b: padding, c: sums[at:], s: pairs[2*rows.From:]})
	}
}

// A ResidualForm says what Residual makes of outputs y and targets t.
type ResidualForm int

// The forms.
const (
	PlainResidual   ResidualForm = iota // t − y
	SoftmaxResidual                     // t − y·Σt, for targets that need not sum to 1
	SigmoidResidual                     // (t − y)·y·(1 − y), which saves a Slope
)

// Residual sets each row of errors to its factor times the residuals.
func (p *Program[T]) Residual(form ResidualForm, b Block, errors, outputs, targets, rowFactors []T) {
	for rows := range b.bands {
		at := rows.From * b.Stride
		p.eachElement(op[T]{kind: opResidual, form: form, m: rows.Len(), n: b.Columns, cRow: b.Stride,
			a: outputs[at:], b: targets[at:], c: errors[at:], s: rowFactors[rows.From:]})
	}
}
