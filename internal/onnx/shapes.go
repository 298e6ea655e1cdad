package backprop

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The operators in this file leave the rows' numbers as they are, or work on constants.

func (n *onnxNode) constant() (onnxValue, error) {
	if m := n.attribute("value", onnxAttrTensor); m.data != nil {
		return decodeONNXTensor(m.child(onnxAttrTensor))
	}
	for _, form := range []struct {
		name        string
		one, plural uint64
	}{{"value_float", onnxAttrFloat, onnxAttrFloats}, {"value_int", onnxAttrInt, onnxAttrInts}, {"value_string", onnxAttrString, onnxAttrStrings}} {
		if t := n.list(form.name+"s", form.plural); t.size() > 0 {
			return t, nil
		}
		if t := n.list(form.name, form.one); t.size() == 1 {
			t.dims = nil
			return t, nil
		}
	}
	return nil, errors.New("it holds no dense value")
}

func (n *onnxNode) identity() (onnxValue, error) {
	if n.arg(0) == nil {
		return nil, errors.New("it has no input")
	}
	return n.arg(0), nil
}

func (n *onnxNode) dropout() (onnxValue, error) {
	n.float("ratio", 0) // only training uses these
	n.integer("seed", 0)
	if training, _ := n.arg(2).(onnxTensor); n.arg(2) != nil && !slices.Equal(training.integers, []int64{0}) {
		return nil, errONNXTraining
	}
	return n.rows(0)
}

// cast allows what keeps a value, but for rounding it to float.
func (n *onnxNode) cast() (onnxValue, error) {
	to := onnxType(n.integer("to", 0))
	n.integer("saturate", 0) // these concern only 8-bit floats
	n.attribute("round_mode", onnxAttrString)
	switch v := n.arg(0).(type) {
	case onnxRows:
		if to.isReal() || to == v.elem {
			v.elem = to
			return v, nil
		}
	case onnxVerdict:
		if to == v.elem || to == onnxInt64 && (v.elem == onnxInt32 || v.kind == onnxFlags) {
			v.elem = to
			return v, nil
		}
	case onnxTensor:
		if err := n.graph.spend(v.size()); err != nil {
			return nil, err
		}
		overflows := func(i int64) bool { return to == onnxInt32 && i != int64(int32(i)) }
		if to == v.elem || to.isIndex() && v.elem.isIndex() && !slices.ContainsFunc(v.integers, overflows) {
			v.elem = to
			return v, nil
		}
		if to.isReal() && v.elem != onnxString && !v.measured {
			return v.asReals(to), nil
		}
	}
	return nil, fmt.Errorf("a cast to %v would change the values; export in float or double", to)
}

func (t onnxTensor) asReals(elem onnxType) onnxTensor {
	reals := slices.Clone(t.reals)
	for _, v := range t.integers {
		reals = append(reals, float64(v))
	}
	if elem == onnxFloat {
		for i, v := range reals {
			reals[i] = float64(float32(v))
		}
	}
	return onnxTensor{elem: elem, dims: t.dims, reals: reals}
}

// reshaping makes an operator from its rule for dimensions. The order of the values
// never changes, so it is for the nodes that follow to check that rows stay whole.
func reshaping(rule func(n *onnxNode, dims []int64) ([]int64, error)) func(*onnxNode) (onnxValue, error) {
	return func(n *onnxNode) (onnxValue, error) {
		var err error
		reshape := func(dims []int64) (next []int64) {
			if next, err = rule(n, slices.Clone(dims)); err == nil && (onnxSize(next) != onnxSize(dims) || len(next) > maxONNXOperands) {
				err = errors.New("its new shape does not hold the values of its input")
			}
			return next
		}
		switch v := n.arg(0).(type) {
		case onnxRows:
			v.dims = reshape(v.dims)
			return v, err
		case onnxTensor:
			v.dims = reshape(v.dims)
			return v, err
		case onnxVerdict:
			v.dims = reshape(v.dims)
			return v, err
		}
		return nil, errors.New("its input has no shape that can change")
	}
}

// onnxAxis counts a negative axis from the end.
func onnxAxis(axis int64, rank int) int64 {
	if axis < 0 {
		return axis + int64(rank)
	}
	return axis
}

var errONNXAxis = errors.New("one of its axes does not suit its input")

func (n *onnxNode) flatten(dims []int64) ([]int64, error) {
	axis := onnxAxis(n.integer("axis", 1), len(dims))
	if axis < 0 || axis > int64(len(dims)) {
		return nil, errONNXAxis
	}
	return []int64{onnxSize(dims[:axis]), onnxSize(dims[axis:])}, nil
}

func (n *onnxNode) reshape(dims []int64) ([]int64, error) {
	t, _ := n.arg(1).(onnxTensor)
	if t.elem != onnxInt64 || t.size() > maxONNXOperands {
		return nil, errors.New("its shape must be a few integers")
	}
	next, zeroCopies := slices.Clone(t.integers), n.integer("allowzero", 0) == 0
	for i := range min(len(next), len(dims)) {
		if next[i] == 0 && zeroCopies {
			next[i] = dims[i]
		}
	}
	if free := slices.Index(next, -1); free >= 0 {
		next[free] = 1
		next[free] = onnxSize(dims) / max(1, onnxSize(next))
	}
	return next, nil
}

func (n *onnxNode) squeeze(dims []int64) (next []int64, err error) {
	axes, err := n.indexes("axes", 13, 1)
	dropped := 0
	for i, d := range dims {
		named := slices.ContainsFunc(axes, func(axis int64) bool { return onnxAxis(axis, len(dims)) == int64(i) })
		if d == 1 && (named || len(axes) == 0) {
			dropped++
		} else {
			next = append(next, d)
		}
	}
	if dropped < len(axes) {
		return nil, errONNXAxis
	}
	return next, err
}

func (n *onnxNode) unsqueeze(dims []int64) ([]int64, error) {
	axes, err := n.indexes("axes", 13, 1)
	places := make([]int64, len(axes))
	for i, axis := range axes {
		places[i] = onnxAxis(axis, len(dims)+len(axes))
	}
	slices.Sort(places)
	for i, place := range places {
		if place < 0 || place > int64(len(dims)) || i > 0 && place == places[i-1] {
			return nil, errONNXAxis
		}
		dims = slices.Insert(dims, int(place), 1)
	}
	return dims, err
}

// transpose turns a matrix of weights.
func (n *onnxNode) transpose() (onnxValue, error) {
	t, _ := n.arg(0).(onnxTensor)
	order := n.list("perm", onnxAttrInts).integers
	if len(t.reals) == 0 || len(t.dims) != 2 || order != nil && !slices.Equal(order, []int64{1, 0}) {
		return nil, errors.New("only a constant matrix may be transposed")
	}
	if err := n.graph.spend(t.size()); err != nil {
		return nil, err
	}
	t.reals = NewMatrix(int(t.dims[0]), int(t.dims[1]), t.reals).Transpose().data
	t.dims = []int64{t.dims[1], t.dims[0]}
	return t, nil
}

// shape, gather and concat are how a graph works out a Reshape for any batch size.
func (n *onnxNode) shape() (onnxValue, error) {
	x, ok := n.arg(0).(onnxRows)
	if !ok {
		return nil, errors.New("its input must be the rows")
	}
	bound := func(axis int64) int64 { return min(max(onnxAxis(axis, len(x.dims)), 0), int64(len(x.dims))) }
	start, end := bound(n.integer("start", 0)), bound(n.integer("end", math.MaxInt64))
	dims := x.dims[start:max(start, end)]
	return onnxTensor{elem: onnxInt64, dims: []int64{int64(len(dims))}, integers: dims, measured: true}, nil
}

func (n *onnxNode) gather() (onnxValue, error) {
	list, _ := n.arg(0).(onnxTensor)
	places, err := n.indexes("indices", 0, 1)
	if err != nil || len(places) == 0 || !list.elem.isIndex() || len(list.dims) != 1 || onnxAxis(n.integer("axis", 0), 1) != 0 {
		return nil, errors.New("it may only pick from a shape")
	}
	picked := onnxTensor{elem: list.elem, dims: n.arg(1).(onnxTensor).dims, measured: list.measured}
	for _, place := range places {
		if place = onnxAxis(place, list.size()); place < 0 || place >= int64(list.size()) {
			return nil, errONNXAxis
		}
		picked.integers = append(picked.integers, list.integers[place])
	}
	return picked, nil
}

func (n *onnxNode) concat() (onnxValue, error) {
	if _, ok := n.arg(0).(onnxRows); ok {
		return n.pair()
	}
	var joined onnxTensor
	axis := onnxAxis(n.integer("axis", 1), 1)
	for _, arg := range n.args {
		t, _ := arg.(onnxTensor)
		if !t.elem.isIndex() || len(t.dims) != 1 || axis != 0 || joined.size()+t.size() > maxONNXOperands {
			return nil, errors.New("it may only join the parts of a shape")
		}
		joined.elem, joined.measured = t.elem, joined.measured || t.measured
		joined.integers = append(joined.integers, t.integers...)
	}
	joined.dims = []int64{int64(joined.size())}
	return joined, nil
}
