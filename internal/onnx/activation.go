package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// An activation may be one node, or be spelled out in several: older opsets lack Swish
// and Gelu, and ONNX Runtime lacks some others in double. This file reads and writes both.

// A subexpression is an operator that means something only inside a spelled-out activation.
type subexpression string

func (subexpression) foldInto(*folder, *step) error {
	return errors.New("this operator is supported only as a part of GELU")
}

func (n *node) subexpression() (value, error) {
	x, err := n.rows(0)
	if err != nil {
		return nil, err
	}
	return x.then(n, subexpression(n.op)), nil
}

const useExactGELU = "GELU's tanh approximation differs from GELU by up to 5e-4, and is not supported; use the exact GELU"

func (n *node) activation() (value, error) {
	x, err := n.rows(0)
	if err != nil {
		return nil, err
	}
	a := activation{function: n.op}
	switch a.function {
	case leakyRelu:
		a.slope = n.float("alpha", 0.01)
	case elu:
		if alpha := n.float("alpha", 1); alpha != 1 {
			return nil, fmt.Errorf("its alpha is %.7g; only 1 is supported", alpha)
		}
	case swish:
		return n.gated(x, swish, n.float("alpha", 1), 1)
	case gelu:
		if m := n.attribute("approximate", attrString); m.data != nil && m.text(attrString) != "none" {
			return nil, errors.New(useExactGELU)
		}
	case softmax, logSoftmax:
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

// maximum reads LeakyReLU as max(z, slope·z), and ELU as max(z, exp(min(z, 0)) − 1).
func (n *node) maximum() (value, error) {
	z, err := n.rows(0)
	other, otherErr := n.rows(1)
	if err == nil && otherErr == nil && slices.Equal(z.dims, other.dims) {
		if f, ok := other.step.scalingOf(z.step); ok && f.add == 0 {
			return z.then(n, activation{leakyRelu, f.gain()}), nil
		}
		if power, f := other.step.unscaled(); power.is(exp) && f == (affine{1, -1, 1}) {
			if c, ok := power.previous.action.(clipping); ok && c == (clipping{-largestFloat(z.elem == elemFloat), 0}) && power.previous.previous == z.step {
				return z.then(n, activation{function: elu}), nil
			}
		}
	}
	return nil, errors.New("only max(z, slope·z) and max(z, exp(min(z, 0)) − 1) are supported")
}

// product reads the Mul in SiLU, z·sigmoid(z), and in GELU, z·(1 + erf(z/√2))/2. Exporters
// put the constants in every order, so it multiplies them out and does not match a pattern.
func (n *node) product(a, b rows) (value, error) {
	for _, pair := range [][2]rows{{a, b}, {b, a}} {
		z := pair[0]
		gate, outer := pair[1].step.unscaled()
		if gate.previous == nil || !slices.Equal(a.dims, b.dims) || !z.elem.isReal() {
			continue
		}
		base, factor, inner := commonSource(z.step, gate.previous)
		if base == nil || factor.add != 0 || inner.add != 0 {
			continue
		}
		z.step = base
		if gate.is("Erfc") { // 1 − erf; it is no standard operator, but tf2onnx passes it on
			outer = affine{-1, 1, 1}.then(outer)
		}
		switch {
		case gate.is(sigmoid) && outer.add == 0:
			return n.gated(z, swish, inner.gain(), factor.gain()*outer.gain())
		case (gate.is("Erf") || gate.is("Erfc")) && math.Abs(outer.mul) == math.Abs(outer.add):
			sign := outer.mul / outer.add // erf is odd
			return n.gated(z, gelu, sign*inner.gain()*math.Sqrt2, 2*factor.gain()*outer.shift())
		}
	}
	if base, _, _ := commonSource(a.step, b.step); base != nil {
		return n.power()
	}
	return nil, errors.New("it multiplies two branches, which a plain stack does only in SiLU and GELU")
}

// power explains what a power of the rows nearly always comes from.
func (n *node) power() (value, error) {
	return nil, errors.New("a network raises nothing to a power; " + useExactGELU)
}

// gated returns factor·z·g(rate·z), given the activation u·g(u). That is the activation
// between two scalings, which later fold into the weights.
func (n *node) gated(z rows, function string, rate, factor float64) (value, error) {
	if math.Abs(rate-1) < 0x1p-23 { // √2 was rounded
		rate = 1
	}
	if rate == 0 {
		return nil, errors.New("its gate is a constant")
	}
	return z.scaled(n, rate).then(n, activation{function: function}).scaled(n, factor/rate), nil
}

// activate writes an activation in a form that ONNX Runtime can run in writtenOpset.
func (b *builder) activate(a string, slope float64) {
	switch z, elem := b.last, b.elem; {
	case a == leakyRelu && elem == elemDouble: // the operator's slope is also only a float
		b.node("Mul", nil, z, b.scalar(slope))
		b.node("Max", nil, z, b.last)
	case a == leakyRelu:
		b.node(a, newAttribute("alpha", attrFloat).float(attrFloat, float32(slope)), z)
	case a == elu && elem == elemDouble:
		b.node("Clip", nil, z, "", b.scalar(0))
		b.node(exp, nil, b.last)
		b.node("Sub", nil, b.last, b.scalar(1))
		b.node("Max", nil, z, b.last)
	case a == swish && elem == elemDouble: // the runtime would fuse a plain z·sigmoid(z) into an operator that takes only float
		negated := b.node("Neg", nil, z)
		b.node("Mul", nil, negated, b.node("Neg", nil, b.node(sigmoid, nil, z)))
	case a == swish:
		b.node(sigmoid, nil, z)
		b.node("Mul", nil, z, b.last)
	case a == gelu:
		b.node("Div", nil, z, b.scalar(math.Sqrt2))
		b.cast(elemFloat) // the runtime has Erf only in float
		b.node("Erf", nil, b.last)
		b.cast(elem)
		b.node("Add", nil, b.last, b.scalar(1))
		b.node("Mul", nil, b.last, b.scalar(0.5))
		b.node("Mul", nil, z, b.last)
	case a != Linear:
		b.node(a, nil, z)
	}
}
