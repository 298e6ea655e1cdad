package onnx

import (
	"fmt"
	"slices"
	"strings"
)

// A node is an operator with its operands.
type node struct {
	graph            *graph
	name, op, domain string
	inputs, outputs  []string
	unread           []wireMessage // attributes that the operator has not asked for
	args             []value       // the inputs' values; nil for one that is left out
}

func parseNode(m wireMessage, g *graph) *node {
	return &node{
		graph: g, name: m.text(nodeName), op: m.text(nodeOp), domain: canonicalDomain(m.text(nodeDomain)),
		inputs: m.texts(nodeInput, maxOperands), outputs: m.texts(nodeOutput, maxOperands),
		unread: m.children(nodeAttribute, maxOperands),
	}
}

// refuse returns a FormatError that names n, or the whole graph if n is nil.
func (n *node) refuse(format string, args ...any) error {
	place := "the ONNX graph"
	switch {
	case n != nil && n.name != "":
		place = fmt.Sprintf("the %.40q node %.80q", n.op, n.name)
	case n != nil:
		place = fmt.Sprintf("the %.40q node that makes %.80q", n.op, n.outputs[0])
	}
	return formatErrorf("%s: %s", place, fmt.Sprintf(format, args...))
}

// evaluate returns the value of the node's first output.
func (n *node) evaluate() (v value, err error) {
	op, known := operators[[2]string{n.domain, n.op}]
	if n.domain == "" && slices.Contains(n.graph.Activations, n.op) {
		op, known = operator{1, (*node).activation}, true
	}
	switch {
	case n.domain != "" && n.domain != mlDomain:
		return nil, n.refuse("its domain %.40q is not supported; export without a runtime's optimisations", n.domain)
	case !known:
		names, last := n.graph.Activations, len(n.graph.Activations)-1
		return nil, n.refuse("this operator is not supported; a network has only dense layers, scalers, and %s or %s", strings.Join(names[:last], ", "), names[last])
	case len(n.inputs) > op.inputs:
		return nil, n.refuse("it has %d inputs, but takes at most %d", len(n.inputs), op.inputs)
	}
	n.args = make([]value, len(n.inputs))
	for i, name := range n.inputs {
		if name == "" {
			continue
		}
		if n.args[i], err = n.graph.value(name, n); err != nil {
			return nil, err
		}
	}
	if v, err = op.apply(n); err != nil {
		return nil, n.refuse("%v", err)
	}
	if len(n.unread) > 0 {
		return nil, n.refuse("its attribute %.40q is not supported", n.unread[0].text(attrName))
	}
	return v, nil
}

// arg returns the value of an input, or nil if it is left out.
func (n *node) arg(i int) value {
	if i >= len(n.args) {
		return nil
	}
	return n.args[i]
}

// rows returns an input that must be rows of float or double.
func (n *node) rows(i int) (rows, error) {
	x, ok := n.arg(i).(rows)
	if !ok || !x.elem.isReal() {
		return x, fmt.Errorf("its input %d must be the rows, in float or double", i)
	}
	return x, nil
}

// reals returns an input that must be a constant of float or double.
func (n *node) reals(i int) (tensor, error) {
	if _, branches := n.arg(i).(rows); branches {
		return tensor{}, fmt.Errorf("its input %d depends on the graph's input; a plain stack has no branches, and needs a constant here", i)
	}
	t, _ := n.arg(i).(tensor)
	if len(t.reals) == 0 {
		return t, fmt.Errorf("its input %d must be a constant of float or double", i)
	}
	return t, nil
}

// indexes returns a list of integers, which is an attribute before the given opset
// and an input from then on. It is empty if left out.
func (n *node) indexes(attribute string, opset int64, i int) ([]int64, error) {
	if n.graph.opset < opset && n.arg(i) == nil {
		return n.attribute(attribute, attrInts).integers(attrInts, maxOperands), nil
	}
	t, _ := n.arg(i).(tensor)
	if n.arg(i) != nil && (!t.elem.isIndex() || t.measured || t.size() > maxOperands) {
		return nil, fmt.Errorf("its %s must be a few constant integers", attribute)
	}
	return t.integers, nil
}

// attribute takes the attribute with this name, if its value is in this field. The
// result has no data otherwise.
func (n *node) attribute(name string, field uint64) wireMessage {
	for i, m := range n.unread {
		if m.text(attrName) == name && m.integer(attrKind) == attrKinds[field] {
			n.unread = slices.Delete(n.unread, i, i+1)
			return m
		}
	}
	return wireMessage{err: new(error)}
}

func (n *node) integer(name string, fallback int64) int64 {
	if m := n.attribute(name, attrInt); m.data != nil {
		return m.integer(attrInt)
	}
	return fallback
}

func (n *node) float(name string, fallback float32) float64 {
	if m := n.attribute(name, attrFloat); m.data != nil {
		return wireLast(slices.Values(decodeReals(m.fixed(attrFloat, wireFixed32), elemFloat)))
	}
	return float64(fallback)
}

// list returns an attribute that is a list, as a constant. It is empty if left out.
func (n *node) list(name string, field uint64) (t tensor) {
	switch m := n.attribute(name, field); field {
	case attrFloats, attrFloat:
		t = tensor{elem: elemFloat, reals: decodeReals(m.fixed(field, wireFixed32), elemFloat)}
	case attrInts, attrInt:
		t = tensor{elem: elemInt64, integers: m.integers(field, maxWidth)}
	default:
		t = tensor{elem: elemString, texts: m.texts(field, maxWidth)}
	}
	t.dims = []int64{int64(t.size())}
	return t
}

// column returns the value of a constant input that meets each column of x.
func (n *node) column(x rows, i int) (func(int) float64, error) {
	t, err := n.reals(i)
	if err != nil {
		return nil, err
	}
	return x.broadcast(t)
}
