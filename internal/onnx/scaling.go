package backprop

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// An onnxOperator says what a node gives, from its args and attributes.
type onnxOperator struct {
	inputs int // at most
	apply  func(*onnxNode) (onnxValue, error)
}

// onnxOperators holds every operator that is read, by domain and name.
var onnxOperators = map[[2]string]onnxOperator{
	{"", "Gemm"}:               {3, (*onnxNode).gemm},
	{"", "MatMul"}:             {2, (*onnxNode).matMul},
	{"", "Add"}:                {2, (*onnxNode).arithmetic},
	{"", "Sub"}:                {2, (*onnxNode).arithmetic},
	{"", "Mul"}:                {2, (*onnxNode).arithmetic},
	{"", "Div"}:                {2, (*onnxNode).arithmetic},
	{onnxML, "Scaler"}:         {1, (*onnxNode).scaler},
	{"", "BatchNormalization"}: {5, (*onnxNode).batchNorm},
	{"", "Clip"}:               {3, (*onnxNode).clip},
	{"", "ReduceSum"}:          {2, (*onnxNode).reduceSum},
	{"", "Sigmoid"}:            {1, (*onnxNode).activation},
	{"", "Tanh"}:               {1, (*onnxNode).activation},
	{"", "Relu"}:               {1, (*onnxNode).activation},
	{"", "LeakyRelu"}:          {1, (*onnxNode).activation},
	{"", "Softmax"}:            {1, (*onnxNode).activation},
	{"", "Max"}:                {2, (*onnxNode).maximum},

	{"", "Constant"}:  {0, (*onnxNode).constant},
	{"", "Identity"}:  {1, (*onnxNode).identity},
	{"", "Dropout"}:   {3, (*onnxNode).dropout},
	{"", "Cast"}:      {1, (*onnxNode).cast},
	{"", "Flatten"}:   {1, reshaping((*onnxNode).flatten)},
	{"", "Reshape"}:   {2, reshaping((*onnxNode).reshape)},
	{"", "Squeeze"}:   {2, reshaping((*onnxNode).squeeze)},
	{"", "Unsqueeze"}: {2, reshaping((*onnxNode).unsqueeze)},
	{"", "Transpose"}: {1, (*onnxNode).transpose},
	{"", "Shape"}:     {1, (*onnxNode).shape},
	{"", "Gather"}:    {2, (*onnxNode).gather},
	{"", "Concat"}:    {maxONNXOperands, (*onnxNode).concat},

	{"", "ArgMax"}:                    {1, (*onnxNode).argMax},
	{onnxML, "ArrayFeatureExtractor"}: {2, (*onnxNode).lookUpLabel},
	{onnxML, "Binarizer"}:             {1, (*onnxNode).binarizer},
	{onnxML, "ZipMap"}:                {1, (*onnxNode).zipMap},
}

// then returns x after one more step, which n takes.
func (x onnxRows) then(n *onnxNode, action onnxAction) onnxRows {
	x.step = &onnxStep{previous: x.step, node: n, width: x.step.width, action: action}
	return x
}

// endsInRows reports whether each row lies along the last axis, and axis is that one.
func (x onnxRows) endsInRows(axis int64) bool {
	last := len(x.dims) - 1
	return last >= 0 && x.dims[last] == int64(x.step.width) && (axis == -1 || axis == int64(last))
}

// broadcast returns the value of t that meets each column of x.
func (x onnxRows) broadcast(t onnxTensor) (func(column int) float64, error) {
	misfit := fmt.Errorf("a constant of the shape %v does not apply to each row of %d values alike", t.dims, x.step.width)
	if len(t.dims) > len(x.dims) || len(t.reals) == 0 {
		return nil, misfit
	}
	dims := x.dims[len(x.dims)-len(t.dims):]
	for i, d := range t.dims {
		if d != 1 && (d != dims[i] || int64(x.step.width)%onnxSize(dims[i:]) != 0) {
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

func (n *onnxNode) matMul() (onnxValue, error) { return n.dense(onnxDense{gain: 1}, 0) }

func (n *onnxNode) gemm() (onnxValue, error) {
	if n.integer("transA", 0) != 0 {
		return nil, errors.New("transA mixes the rows of a batch")
	}
	return n.dense(onnxDense{gain: n.float("alpha", 1), byUnit: n.integer("transB", 0) != 0}, n.float("beta", 1))
}

// dense multiplies the rows by a matrix, and adds beta times the third input if any.
func (n *onnxNode) dense(d onnxDense, beta float64) (onnxValue, error) {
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

// column returns the value of a constant input that meets each column of x.
func (n *onnxNode) column(x onnxRows, i int) (func(int) float64, error) {
	t, err := n.reals(i)
	if err != nil {
		return nil, err
	}
	return x.broadcast(t)
}

// arithmetic is Add, Sub, Mul or Div, of the rows and a constant.
func (n *onnxNode) arithmetic() (onnxValue, error) {
	side := 0
	if _, ok := n.arg(0).(onnxTensor); ok && n.op != "Div" {
		side = 1
	}
	x, err := n.rows(side)
	if err != nil {
		return nil, err
	}
	if totals, ok := n.arg(1).(onnxTotals); ok && n.op == "Div" && totals.step == x.step && slices.Equal(totals.dims, x.dims) {
		return x.then(n, onnxShares{}), nil
	}
	c, err := n.column(x, 1-side)
	return x.then(n, onnxScaling(func(j int) onnxAffine {
		switch {
		case n.op == "Add":
			return onnxAffine{1, c(j), 1}
		case n.op == "Mul":
			return onnxAffine{c(j), 0, 1}
		case n.op == "Div":
			return onnxAffine{1, 0, c(j)}
		case side == 0:
			return onnxAffine{1, -c(j), 1}
		}
		return onnxAffine{-1, c(j), 1}
	})), err
}

// scaler gives (x − offset)·scale, in float whatever the type of x.
func (n *onnxNode) scaler() (onnxValue, error) {
	x, ok := n.arg(0).(onnxRows)
	if !ok || len(x.dims) > 2 {
		return nil, errors.New("its input must be the rows, as a matrix")
	}
	offset, err := x.broadcast(n.list("offset", onnxAttrFloats))
	scale, scaleErr := x.broadcast(n.list("scale", onnxAttrFloats))
	x.elem = onnxFloat
	return x.then(n, onnxScaling(func(j int) onnxAffine { return onnxAffine{1, -offset(j), 1}.then(onnxAffine{scale(j), 0, 1}) })), cmp.Or(err, scaleErr)
}

// batchNorm gives (x − mean) / √(variance + epsilon) · scale + bias, along axis 1.
func (n *onnxNode) batchNorm() (onnxValue, error) {
	x, err := n.rows(0)
	if err != nil {
		return nil, err
	}
	n.float("momentum", 0) // only training uses it
	if n.integer("training_mode", 0) != 0 || len(n.outputs) > 1 {
		return nil, errONNXTraining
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
	return x.then(n, onnxScaling(func(j int) onnxAffine {
		return onnxAffine{1, -mean(j), math.Sqrt(variance(j) + epsilon)}.then(onnxAffine{scale(j), bias(j), 1})
	})), nil
}

var errONNXTraining = errors.New("it is in training mode; call eval() before exporting")

func (n *onnxNode) clip() (onnxValue, error) {
	x, err := n.rows(0)
	most := (&Config{Float32: x.elem == onnxFloat}).largestValue()
	bounds := onnxClip{-most, most}
	if n.graph.opset < 11 {
		bounds = onnxClip{n.float("min", -math.MaxFloat32), n.float("max", math.MaxFloat32)}
	}
	for i := range bounds {
		if t, _ := n.arg(1 + i).(onnxTensor); len(t.reals) == 1 {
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

// onnxTotals are the totals of these rows, by which shares divide them.
type onnxTotals onnxRows

func (n *onnxNode) reduceSum() (onnxValue, error) {
	x, err := n.rows(0)
	axes, axesErr := n.indexes("axes", 13, 1)
	if err := cmp.Or(err, axesErr); err != nil {
		return nil, err
	}
	n.integer("noop_with_empty_axes", 0)
	if len(axes) != 1 || !x.endsInRows(axes[0]) || n.integer("keepdims", 1) != 1 {
		return nil, errors.New("it must give each row's total, as a column")
	}
	return onnxTotals(x), nil
}

func (n *onnxNode) activation() (onnxValue, error) {
	x, err := n.rows(0)
	if err != nil {
		return nil, err
	}
	var a onnxActivation
	a.function = Activation(slices.IndexFunc(activationTable[:], func(a activationInfo) bool { return a.onnxOp == n.op }))
	switch a.function {
	case LeakyReLU:
		a.slope = n.float("alpha", 0.01)
	case Softmax:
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
func (n *onnxNode) maximum() (onnxValue, error) {
	z, err := n.rows(0)
	leak, leakErr := n.rows(1)
	if err == nil && leakErr == nil {
		if f, ok := leak.scalingOf(z); ok && f.add == 0 {
			return z.then(n, onnxActivation{LeakyReLU, f.mul / f.div}), nil
		}
	}
	return nil, errors.New("only max(z, slope·z) is supported")
}

// scalingOf reports whether x is base after Mul or Sub with one number, and how.
func (x onnxRows) scalingOf(base onnxRows) (onnxAffine, bool) {
	scaling, ok := x.step.action.(onnxScaling)
	if !ok || x.step.previous != base.step || !slices.Equal(x.dims, base.dims) {
		return onnxAffine{}, false
	}
	n := x.step.node
	isNumber := func(v onnxValue) bool { t, _ := v.(onnxTensor); return t.size() == 1 }
	return scaling(0), (n.op == "Mul" || n.op == "Sub") && slices.ContainsFunc(n.args, isNumber)
}
