package backprop

import (
	"fmt"
	"slices"
)

// An onnxNode is an operator with its operands.
type onnxNode struct {
	graph            *onnxGraph
	name, op, domain string
	inputs, outputs  []string
	unread           []wireMessage // attributes that the operator has not asked for
	args             []onnxValue   // the inputs' values; nil for one that is left out
}

func parseONNXNode(m wireMessage, g *onnxGraph) *onnxNode {
	return &onnxNode{
		graph: g, name: m.text(onnxNodeName), op: m.text(onnxNodeOp), domain: onnxDomain(m.text(onnxNodeDomain)),
		inputs: m.texts(onnxNodeInput, maxONNXOperands), outputs: m.texts(onnxNodeOutput, maxONNXOperands),
		unread: m.children(onnxNodeAttribute, maxONNXOperands),
	}
}

// refuse returns an ErrFormat that names n, or the whole graph if n is nil.
func (n *onnxNode) refuse(format string, args ...any) error {
	place := "the ONNX graph"
	switch {
	case n != nil && n.name != "":
		place = fmt.Sprintf("the %.40q node %.80q", n.op, n.name)
	case n != nil:
		place = fmt.Sprintf("the %.40q node that makes %.80q", n.op, n.outputs[0])
	}
	return errorf(ErrFormat, "%s: %s", place, fmt.Sprintf(format, args...))
}

// evaluate returns the value of the node's first output.
func (n *onnxNode) evaluate() (v onnxValue, err error) {
	op, known := onnxOperators[[2]string{n.domain, n.op}]
	switch {
	case n.domain != "" && n.domain != onnxML:
		return nil, n.refuse("its domain %.40q is not supported; export without a runtime's optimisations", n.domain)
	case !known:
		return nil, n.refuse("this operator is not supported; a network has only dense layers, scalers, and Sigmoid, Tanh, Relu, LeakyRelu or Softmax")
	case len(n.inputs) > op.inputs:
		return nil, n.refuse("it has %d inputs, but takes at most %d", len(n.inputs), op.inputs)
	}
	n.args = make([]onnxValue, len(n.inputs))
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
		return nil, n.refuse("its attribute %.40q is not supported", n.unread[0].text(onnxAttrName))
	}
	return v, nil
}

// arg returns the value of an input, or nil if it is left out.
func (n *onnxNode) arg(i int) onnxValue {
	if i >= len(n.args) {
		return nil
	}
	return n.args[i]
}

// rows returns an input that must be rows of float or double.
func (n *onnxNode) rows(i int) (onnxRows, error) {
	x, ok := n.arg(i).(onnxRows)
	if !ok || !x.elem.isReal() {
		return x, fmt.Errorf("its input %d must be the rows, in float or double", i)
	}
	return x, nil
}

// reals returns an input that must be a constant of float or double.
func (n *onnxNode) reals(i int) (onnxTensor, error) {
	if _, branches := n.arg(i).(onnxRows); branches {
		return onnxTensor{}, fmt.Errorf("its input %d depends on the graph's input; a plain stack has no branches, and needs a constant here", i)
	}
	t, _ := n.arg(i).(onnxTensor)
	if len(t.reals) == 0 {
		return t, fmt.Errorf("its input %d must be a constant of float or double", i)
	}
	return t, nil
}

// indexes returns a list of integers, which is an attribute before the given opset
// and an input from then on. It is empty if left out.
func (n *onnxNode) indexes(attribute string, opset int64, i int) ([]int64, error) {
	if n.graph.opset < opset && n.arg(i) == nil {
		return n.attribute(attribute, onnxAttrInts).integers(onnxAttrInts, maxONNXOperands), nil
	}
	t, _ := n.arg(i).(onnxTensor)
	if n.arg(i) != nil && (!t.elem.isIndex() || t.measured || t.size() > maxONNXOperands) {
		return nil, fmt.Errorf("its %s must be a few constant integers", attribute)
	}
	return t.integers, nil
}

// attribute takes the attribute with this name, if its value is in this field. The
// result has no data otherwise.
func (n *onnxNode) attribute(name string, field uint64) wireMessage {
	for i, m := range n.unread {
		if m.text(onnxAttrName) == name && m.integer(onnxAttrKind) == onnxAttrKinds[field] {
			n.unread = slices.Delete(n.unread, i, i+1)
			return m
		}
	}
	return wireMessage{err: new(error)}
}

func (n *onnxNode) integer(name string, fallback int64) int64 {
	if m := n.attribute(name, onnxAttrInt); m.data != nil {
		return m.integer(onnxAttrInt)
	}
	return fallback
}

func (n *onnxNode) float(name string, fallback float32) float64 {
	if m := n.attribute(name, onnxAttrFloat); m.data != nil {
		return wireLast(slices.Values(decodeONNXReals(m.fixed(onnxAttrFloat, wireFixed32), onnxFloat)))
	}
	return float64(fallback)
}

// list returns an attribute that is a list, as a constant. It is empty if left out.
func (n *onnxNode) list(name string, field uint64) (t onnxTensor) {
	switch m := n.attribute(name, field); field {
	case onnxAttrFloats, onnxAttrFloat:
		t = onnxTensor{elem: onnxFloat, reals: decodeONNXReals(m.fixed(field, wireFixed32), onnxFloat)}
	case onnxAttrInts, onnxAttrInt:
		t = onnxTensor{elem: onnxInt64, integers: m.integers(field, maxWidth)}
	default:
		t = onnxTensor{elem: onnxString, texts: m.texts(field, maxWidth)}
	}
	t.dims = []int64{int64(t.size())}
	return t
}
