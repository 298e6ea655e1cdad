package onnx

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// The operators in this file scale, shift or clip each column.

// arithmetic is Add, Sub, Mul or Div, of the rows and a constant.
func (n *node) arithmetic() (value, error) {
	side := 0
	if _, ok := n.arg(0).(tensor); ok && n.op != "Div" {
		side = 1
	}
	x, err := n.rows(side)
	if err != nil {
		return nil, err
	}
	if totals, ok := n.arg(1).(rowTotals); ok && n.op == "Div" && totals.step == x.step && slices.Equal(totals.dims, x.dims) {
		return x.then(n, toShares{}), nil
	}
	if other, ok := n.arg(1 - side).(rows); ok && n.op == "Mul" {
		return n.product(x, other)
	}
	c, err := n.column(x, 1-side)
	if err != nil {
		return nil, err
	}
	scaling := func(j int) affine {
		switch {
		case n.op == "Add":
			return affine{1, c(j), 1}
		case n.op == "Mul":
			return affine{c(j), 0, 1}
		case n.op == "Div":
			return affine{1, 0, c(j)}
		case side == 0:
			return affine{1, -c(j), 1}
		}
		return affine{-1, c(j), 1}
	}
	if n.arg(1-side).(tensor).size() == 1 {
		return x.uniformly(n, scaling(0)), nil
	}
	return x.then(n, columnScaling(scaling)), nil
}

func (n *node) negate() (value, error) {
	x, err := n.rows(0)
	if err != nil {
		return nil, err
	}
	return x.scaled(n, -1), nil
}

// scaler gives (x − offset)·scale, in float whatever the type of x.
func (n *node) scaler() (value, error) {
	x, ok := n.arg(0).(rows)
	if !ok || len(x.dims) > 2 {
		return nil, errors.New("its input must be the rows, as a matrix")
	}
	offset, err := x.broadcast(n.list("offset", attrFloats))
	scale, scaleErr := x.broadcast(n.list("scale", attrFloats))
	x.elem = elemFloat
	return x.then(n, columnScaling(func(j int) affine { return affine{1, -offset(j), 1}.then(affine{scale(j), 0, 1}) })), cmp.Or(err, scaleErr)
}

// batchNorm gives (x − mean) / √(variance + epsilon) · scale + bias, along axis 1.
func (n *node) batchNorm() (value, error) {
	x, err := n.rows(0)
	if err != nil {
		return nil, err
	}
	n.float("momentum", 0) // only training uses it
	givesStatistics := slices.ContainsFunc(n.outputs[1:], func(name string) bool { return name != "" })
	if n.integer("training_mode", 0) != 0 || givesStatistics {
		return nil, errTraining
	}
	var parts [4]func(int) float64
	for i := range parts {
		t, err := n.reals(1 + i)
		if err != nil {
			return nil, err
		}
		if len(t.dims) != 1 || n.integer("spatial", 1) != 1 {
			return nil, errors.New("it must have one value for each channel")
		}
		t.dims = slices.Concat(t.dims, slices.Repeat([]int64{1}, max(0, len(x.dims)-2)))
		if parts[i], err = x.broadcast(t); err != nil {
			return nil, err
		}
	}
	scale, bias, mean, variance, epsilon := parts[0], parts[1], parts[2], parts[3], n.float("epsilon", 1e-5)
	return x.then(n, columnScaling(func(j int) affine {
		return affine{1, -mean(j), math.Sqrt(variance(j) + epsilon)}.then(affine{scale(j), bias(j), 1})
	})), nil
}

var errTraining = errors.New("it is in training mode; call eval() before exporting")

func (n *node) clip() (value, error) {
	x, err := n.rows(0)
	most := largestFloat(x.elem == elemFloat)
	bounds := clipping{-most, most}
	if n.graph.opset < 11 {
		bounds = clipping{n.float("min", -math.MaxFloat32), n.float("max", math.MaxFloat32)}
	}
	for i := range bounds {
		if t, _ := n.arg(1 + i).(tensor); len(t.reals) == 1 {
			bounds[i] = min(max(t.reals[0], -most), most)
		} else if n.arg(1+i) != nil {
			return nil, errors.New("each of its bounds must be one constant")
		}
	}
	if err != nil {
		return nil, err
	}
	return x.then(n, bounds), nil
}

// rowTotals are the totals of these rows, by which shares divide them.
type rowTotals rows

func (n *node) reduceSum() (value, error) {
	x, err := n.rows(0)
	axes, axesErr := n.indexes("axes", 13, 1)
	if err := cmp.Or(err, axesErr); err != nil {
		return nil, err
	}
	n.integer("noop_with_empty_axes", 0)
	if len(axes) != 1 || !x.endsInRows(axes[0]) || n.integer("keepdims", 1) != 1 {
		return nil, errors.New("it must give each row's total, as a column")
	}
	return rowTotals(x), nil
}
