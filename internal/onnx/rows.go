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

// uniformly returns x after a map that is the same for every column.
func (x rows) uniformly(n *node, f affine) rows {
	x = x.then(n, columnScaling(func(int) affine { return f }))
	x.step.uniform = &f
	return x
}

// scaled returns x times a number.
func (x rows) scaled(n *node, factor float64) rows {
	if factor == 1 {
		return x
	}
	return x.uniformly(n, affine{factor, 0, 1})
}

// is reports whether s is this activation or subexpression.
func (s *step) is(op string) bool {
	a, _ := s.action.(activation)
	part, _ := s.action.(subexpression)
	return a.function == op || string(part) == op
}

// sources yields s, and then each step that s is a uniform scaling of, with that scaling.
// It goes back no further than an activation can be spelled, which bounds its time.
func (s *step) sources(yield func(*step, affine) bool) {
	const furthest = 6
	f := affine{1, 0, 1}
	for i := 0; yield(s, f) && s.uniform != nil && i < furthest; i++ {
		s, f = s.previous, s.uniform.then(f)
	}
}

// unscaled returns the last of the sources of s.
func (s *step) unscaled() (source *step, f affine) {
	for source, f = range s.sources {
	}
	return source, f
}

// scalingOf reports whether s is a uniform scaling of base, and which.
func (s *step) scalingOf(base *step) (affine, bool) {
	for source, f := range s.sources {
		if source == base {
			return f, true
		}
	}
	return affine{}, false
}

// commonSource returns the nearest step of which a and b are both uniform scalings, if any.
func commonSource(a, b *step) (base *step, toA, toB affine) {
	for base, toA := range a.sources {
		if toB, ok := b.scalingOf(base); ok {
			return base, toA, toB
		}
	}
	return nil, toA, toB
}
