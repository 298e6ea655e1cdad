package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

func (n *node) matMul() (value, error) { return n.dense(denseLayer{gain: 1}, 0) }

func (n *node) gemm() (value, error) {
	if n.integer("transA", 0) != 0 {
		return nil, errors.New("transA mixes the rows of a batch")
	}
	return n.dense(denseLayer{gain: n.float("alpha", 1), byUnit: n.integer("transB", 0) != 0}, n.float("beta", 1))
}

// dense multiplies the rows by a matrix, and adds beta times the third input if any.
func (n *node) dense(d denseLayer, beta float64) (value, error) {
	x, err := n.rows(0)
	w, weightsErr := n.reals(1)
	if err := cmp.Or(err, weightsErr); err != nil {
		return nil, err
	}
	dims := slices.Clone(w.dims)
	if d.byUnit {
		slices.Reverse(dims)
	}
	if len(dims) != 2 || dims[0] != int64(x.step.width) || !x.endsInRows(-1) {
		return nil, fmt.Errorf("weights of the shape %v do not take whole rows of %d values", w.dims, x.step.width)
	}
	if dims[1] > maxWidth {
		return nil, fmt.Errorf("it has %d units; the limit is %d", dims[1], maxWidth)
	}
	d.weights, d.elem = w.reals, w.elem
	x = x.then(n, &d)
	x.step.width, x.dims = int(dims[1]), slices.Concat(x.dims[:len(x.dims)-1], dims[1:])
	if n.arg(2) == nil {
		return x, nil
	}
	bias, err := n.column(x, 2)
	d.bias = func(unit int) float64 { return beta * bias(unit) }
	return x, err
}
