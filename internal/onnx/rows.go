package onnx

import (
	"fmt"
	"slices"
)

// rows are the input's rows after some steps, end to end in a tensor of any shape.
type rows struct {
	step *step
	elem elemType
	dims []int64
}

// freeBatch stands in for a free batch size. As it is a prime above maxWidth, a
// shape that suits it suits any number of rows.
const freeBatch = 1_000_000_007

// then returns x after one more step, which n takes.
func (x rows) then(n *node, action action) rows {
	x.step = &step{previous: x.step, node: n, width: x.step.width, action: action}
	return x
}

// endsInRows reports whether each row lies along the last axis, and axis is that one.
func (x rows) endsInRows(axis int64) bool {
	last := len(x.dims) - 1
	return last >= 0 && x.dims[last] == int64(x.step.width) && (axis == -1 || axis == int64(last))
}

// broadcast returns the value of t that meets each column of x.
func (x rows) broadcast(t tensor) (func(column int) float64, error) {
	misfit := fmt.Errorf("a constant of the shape %v does not apply to each row of %d values alike", t.dims, x.step.width)
	if len(t.dims) > len(x.dims) || len(t.reals) == 0 {
		return nil, misfit
	}
	dims := x.dims[len(x.dims)-len(t.dims):]
	for i, d := range t.dims {
		if d != 1 && (d != dims[i] || int64(x.step.width)%product(dims[i:]) != 0) {
			return nil, misfit
		}
	}
	return func(column int) float64 {
		rest, at, stride := int64(column), int64(0), int64(1)
		for i, d := range slices.Backward(t.dims) {
			at += rest % d * stride
			rest, stride = rest/dims[i], stride*d
		}
		return t.reals[at]
	}, nil
}

// scalingOf reports whether x is base after Mul or Sub with one number, and how.
func (x rows) scalingOf(base rows) (affine, bool) {
	scaling, ok := x.step.action.(columnScaling)
	if !ok || x.step.previous != base.step || !slices.Equal(x.dims, base.dims) {
		return affine{}, false
	}
	n := x.step.node
	isNumber := func(v value) bool { t, _ := v.(tensor); return t.size() == 1 }
	return scaling(0), (n.op == "Mul" || n.op == "Sub") && slices.ContainsFunc(n.args, isNumber)
}
