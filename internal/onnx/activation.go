package onnx

import (
	"errors"
	"fmt"
)

func (n *node) activation() (value, error) {
	x, err := n.rows(0)
	if err != nil {
		return nil, err
	}
	a := activation{function: n.op}
	switch a.function {
	case leakyRelu:
		a.slope = n.float("alpha", 0.01)
	case softmax:
		axis := int64(-1)
		if n.graph.opset < 13 {
			axis = 1
		}
		if axis = n.integer("axis", axis); !x.endsInRows(axis) || x.step.width == 1 {
			return nil, fmt.Errorf("it works along axis %d, but must work along each row, of two or more values", axis)
		}
	}
	return x.then(n, a), nil
}

// maximum reads max(z, slope·z), which is how WriteONNX writes LeakyReLU in double.
func (n *node) maximum() (value, error) {
	z, err := n.rows(0)
	leak, leakErr := n.rows(1)
	if err == nil && leakErr == nil {
		if f, ok := leak.scalingOf(z); ok && f.add == 0 {
			return z.then(n, activation{leakyRelu, f.mul / f.div}), nil
		}
	}
	return nil, errors.New("only max(z, slope·z) is supported")
}
