package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The operators in this file leave the rows' numbers as they are, or work on constants.

func (n *node) constant() (value, error) {
	if m := n.attribute("value", attrTensor); m.data != nil {
		return decodeTensor(m.child(attrTensor))
	}
	for _, form := range []struct {
		name        string
		one, plural uint64
	}{{"value_float", attrFloat, attrFloats}, {"value_int", attrInt, attrInts}, {"value_string", attrString, attrStrings}} {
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

func (n *node) identity() (value, error) {
	if n.arg(0) == nil {
		return nil, errors.New("it has no input")
	}
	return n.arg(0), nil
}

func (n *node) dropout() (value, error) {
	n.float("ratio", 0) // only training uses these
	n.integer("seed", 0)
	if training, _ := n.arg(2).(tensor); n.arg(2) != nil && !slices.Equal(training.integers, []int64{0}) {
		return nil, errTraining
	}
	return n.rows(0)
}

// cast allows what keeps a value, but for rounding it to float.
func (n *node) cast() (value, error) {
	to := elemType(n.integer("to", 0))
	n.integer("saturate", 0) // these concern only 8-bit floats
	n.attribute("round_mode", attrString)
	switch v := n.arg(0).(type) {
	case rows:
		if to.isReal() || to == v.elem {
			v.elem = to
			return v, nil
		}
	case decision:
		if to == v.elem || to == elemInt64 && (v.elem == elemInt32 || v.kind == kindFlags) {
			v.elem = to
			return v, nil
		}
	case tensor:
		if err := n.graph.spend(v.size()); err != nil {
			return nil, err
		}
		overflows := func(i int64) bool { return to == elemInt32 && i != int64(int32(i)) }
		if to == v.elem || to.isIndex() && v.elem.isIndex() && !slices.ContainsFunc(v.integers, overflows) {
			v.elem = to
			return v, nil
		}
		if to.isReal() && v.elem != elemString && !v.measured {
			return v.asReals(to), nil
		}
	}
	return nil, fmt.Errorf("a cast to %v would change the values; export in float or double", to)
}

func (t tensor) asReals(elem elemType) tensor {
	reals := slices.Clone(t.reals)
	for _, v := range t.integers {
		reals = append(reals, float64(v))
	}
	if elem == elemFloat {
		for i, v := range reals {
			reals[i] = float64(float32(v))
		}
	}
	return tensor{elem: elem, dims: t.dims, reals: reals}
}

// reshaping makes an operator from its rule for dimensions. The order of the values
// never changes, so it is for the nodes that follow to check that rows stay whole.
func reshaping(rule func(n *node, dims []int64) ([]int64, error)) func(*node) (value, error) {
	return func(n *node) (value, error) {
		var err error
		reshape := func(dims []int64) (next []int64) {
			if next, err = rule(n, slices.Clone(dims)); err == nil && (product(next) != product(dims) || len(next) > maxOperands) {
				err = errors.New("its new shape does not hold the values of its input")
			}
			return next
		}
		switch v := n.arg(0).(type) {
		case rows:
			v.dims = reshape(v.dims)
			return v, err
		case tensor:
			v.dims = reshape(v.dims)
			return v, err
		case decision:
			v.dims = reshape(v.dims)
			return v, err
		}
		return nil, errors.New("its input has no shape that can change")
	}
}

// fromStart counts a negative axis from the end.
func fromStart(axis int64, rank int) int64 {
	if axis < 0 {
		return axis + int64(rank)
	}
	return axis
}

var errAxis = errors.New("one of its axes does not suit its input")

func (n *node) flatten(dims []int64) ([]int64, error) {
	axis := fromStart(n.integer("axis", 1), len(dims))
	if axis < 0 || axis > int64(len(dims)) {
		return nil, errAxis
	}
	return []int64{product(dims[:axis]), product(dims[axis:])}, nil
}

func (n *node) reshape(dims []int64) ([]int64, error) {
	t, _ := n.arg(1).(tensor)
	if t.elem != elemInt64 || t.size() > maxOperands {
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
		next[free] = product(dims) / max(1, product(next))
	}
	return next, nil
}

func (n *node) squeeze(dims []int64) (next []int64, err error) {
	axes, err := n.indexes("axes", 13, 1)
	dropped := 0
	for i, d := range dims {
		named := slices.ContainsFunc(axes, func(axis int64) bool { return fromStart(axis, len(dims)) == int64(i) })
		if d == 1 && (named || len(axes) == 0) {
			dropped++
		} else {
			next = append(next, d)
		}
	}
	if dropped < len(axes) {
		return nil, errAxis
	}
	return next, err
}

func (n *node) unsqueeze(dims []int64) ([]int64, error) {
	axes, err := n.indexes("axes", 13, 1)
	places := make([]int64, len(axes))
	for i, axis := range axes {
		places[i] = fromStart(axis, len(dims)+len(axes))
	}
	slices.Sort(places)
	for i, place := range places {
		if place < 0 || place > int64(len(dims)) || i > 0 && place == places[i-1] {
			return nil, errAxis
		}
		dims = slices.Insert(dims, int(place), 1)
	}
	return dims, err
}

// transpose works only on a matrix of weights.
func (n *node) transpose() (value, error) {
	t, _ := n.arg(0).(tensor)
	order := n.list("perm", attrInts).integers
	if len(t.reals) == 0 || len(t.dims) != 2 || order != nil && !slices.Equal(order, []int64{1, 0}) {
		return nil, errors.New("only a constant matrix may be transposed")
	}
	if err := n.graph.spend(t.size()); err != nil {
		return nil, err
	}
	height, width, transposed := int(t.dims[0]), int(t.dims[1]), make([]float64, len(t.reals))
	for i, v := range t.reals {
		transposed[i%width*height+i/width] = v
	}
	t.reals, t.dims = transposed, []int64{t.dims[1], t.dims[0]}
	return t, nil
}

// shape, gather and concat are how a graph works out a Reshape for any batch size.
func (n *node) shape() (value, error) {
	x, ok := n.arg(0).(rows)
	if !ok {
		return nil, errors.New("its input must be the rows")
	}
	bound := func(axis int64) int64 { return min(max(fromStart(axis, len(x.dims)), 0), int64(len(x.dims))) }
	start, end := bound(n.integer("start", 0)), bound(n.integer("end", math.MaxInt64))
	dims := x.dims[start:max(start, end)]
	return tensor{elem: elemInt64, dims: []int64{int64(len(dims))}, integers: dims, measured: true}, nil
}

func (n *node) gather() (value, error) {
	if _, ok := n.arg(0).(rows); ok {
		return nil, errColumns
	}
	list, _ := n.arg(0).(tensor)
	places, err := n.indexes("indices", 0, 1)
	if err != nil || len(places) == 0 || !list.elem.isIndex() || len(list.dims) != 1 || fromStart(n.integer("axis", 0), 1) != 0 {
		return nil, errors.New("it may only pick from a shape")
	}
	picked := tensor{elem: list.elem, dims: n.arg(1).(tensor).dims, measured: list.measured}
	for _, place := range places {
		if place = fromStart(place, list.size()); place < 0 || place >= int64(list.size()) {
			return nil, errAxis
		}
		picked.integers = append(picked.integers, list.integers[place])
	}
	return picked, nil
}

func (n *node) concat() (value, error) {
	if _, ok := n.arg(0).(rows); ok {
		return n.pair()
	}
	var joined tensor
	axis := fromStart(n.integer("axis", 1), 1)
	for _, arg := range n.args {
		t, _ := arg.(tensor)
		if !t.elem.isIndex() || len(t.dims) != 1 || axis != 0 || joined.size()+t.size() > maxOperands {
			return nil, errors.New("it may only join the parts of a shape")
		}
		joined.elem, joined.measured = t.elem, joined.measured || t.measured
		joined.integers = append(joined.integers, t.integers...)
	}
	joined.dims = []int64{int64(joined.size())}
	return joined, nil
}
