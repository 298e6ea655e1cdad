package backprop

import (
	"cmp"
	"errors"
	"slices"
)

// An onnxGraph works out what each edge of a graph carries, on demand. So the order
// of the nodes does not matter, and nodes that lead to no output are ignored.
type onnxGraph struct {
	opset     int64
	makers    map[string]*onnxNode // by the names of their outputs
	constants map[string]wireMessage
	values    map[string]onnxValue // worked out so far; nil while under way
	outputs   []string
	allowance int // values that computing on constants may still allocate
}

// An onnxValue is what an edge carries: an onnxTensor, onnxRows, onnxTotals or an
// onnxVerdict.
type onnxValue any

// onnxRows are the input's rows after some steps, end to end in a tensor of any shape.
type onnxRows struct {
	step *onnxStep
	elem onnxType
	dims []int64
}

// onnxFreeBatch stands in for a free batch size. As it is a prime above maxWidth, a
// shape that suits it suits any number of rows.
const onnxFreeBatch = 1_000_000_007

func parseONNXGraph(file wireMessage) (*onnxGraph, error) {
	g := &onnxGraph{
		makers: map[string]*onnxNode{}, constants: map[string]wireMessage{}, values: map[string]onnxValue{},
		allowance: len(file.data),
	}
	graph := file.child(onnxModelGraph)
	for _, set := range file.children(onnxModelOpset, maxONNXItems) {
		switch domain, version := onnxDomain(set.text(onnxOpsetDomain)), set.integer(onnxOpsetVersion); {
		case domain == "" && (version < oldestOpset || version > newestOpset), domain == onnxML && version > newestMLOpset:
			return nil, errorf(ErrFormat, "the file uses opset %d of %s; export with an opset from %d to %d (%s: up to %d)",
				version, cmp.Or(domain, "ai.onnx"), oldestOpset, newestOpset, onnxML, newestMLOpset)
		case domain == "":
			g.opset = max(g.opset, version)
		}
	}
	if graph.data == nil || g.opset == 0 {
		return nil, errWire
	}
	for _, constant := range graph.children(onnxGraphConstant, maxONNXItems) {
		name := constant.text(onnxTensorName)
		if g.defines(name) {
			return nil, errorf(ErrFormat, "the ONNX graph defines %.80q twice", name)
		}
		g.constants[name] = constant
	}
	if err := g.addInput(graph.children(onnxGraphInput, maxONNXItems)); err != nil {
		return nil, err
	}
	for _, m := range graph.children(onnxGraphNode, maxONNXItems) {
		n := parseONNXNode(m, g)
		for _, name := range n.outputs {
			if name != "" && g.defines(name) {
				return nil, n.refuse("its output %.80q is defined twice", name)
			}
			g.makers[name] = n
		}
	}
	for _, output := range graph.children(onnxGraphOutput, maxONNXOperands) {
		g.outputs = append(g.outputs, output.text(onnxValueName))
	}
	return g, nil
}

func (g *onnxGraph) defines(name string) bool {
	return g.makers[name] != nil || g.values[name] != nil || g.constants[name].data != nil
}

// addInput finds the one input that is not a constant. Its first dimension counts
// the rows, unless it is a single row of a fixed length.
func (g *onnxGraph) addInput(inputs []wireMessage) error {
	inputs = slices.DeleteFunc(inputs, func(m wireMessage) bool { return g.defines(m.text(onnxValueName)) })
	if len(inputs) != 1 {
		return errorf(ErrFormat, "the ONNX graph has %d inputs; export it with one, a matrix that holds every column", len(inputs))
	}
	name, tensor := inputs[0].text(onnxValueName), inputs[0].child(onnxValueType).child(onnxTypeTensor)
	x := onnxRows{elem: onnxType(tensor.integer(onnxTypeElement))}
	if !x.elem.isReal() && !x.elem.isIndex() && x.elem != onnxUint8 {
		return errorf(ErrFormat, "the input %.80q is of %v; export in float or double", name, x.elem)
	}
	for _, dim := range tensor.child(onnxTypeShape).children(onnxShapeDim, maxONNXOperands) {
		x.dims = append(x.dims, dim.integer(onnxDimSize))
	}
	row := x.dims
	if len(row) > 1 || len(row) == 1 && row[0] <= 0 {
		if row = row[1:]; x.dims[0] <= 0 {
			x.dims[0] = onnxFreeBatch
		}
	}
	width := onnxSize(row)
	if len(x.dims) == 0 || width < 1 || width > maxWidth || x.dims[0] > onnxFreeBatch {
		return errorf(ErrFormat, "the input %.80q has rows of the shape %v; export it with a fixed number of columns, from 1 to %d", name, row, maxWidth)
	}
	x.step = &onnxStep{width: int(width)}
	g.values[name] = x
	return nil
}

// value returns what an edge carries. The user is the node that asks, if any.
func (g *onnxGraph) value(name string, user *onnxNode) (v onnxValue, err error) {
	v, seen := g.values[name]
	constant, maker := g.constants[name], g.makers[name]
	switch {
	case v != nil:
		return v, nil
	case seen:
		return nil, maker.refuse("it depends on its own output")
	case constant.data != nil:
		if v, err = decodeONNXTensor(constant); err != nil {
			return nil, user.refuse("the constant %.80q: %v", name, err)
		}
	case maker == nil:
		return nil, user.refuse("it needs %.80q, which is neither a dense constant nor made by a node", name)
	case maker.outputs[0] != name:
		return nil, maker.refuse("only its first output is supported")
	default:
		g.values[name] = nil
		if v, err = maker.evaluate(); err != nil {
			return nil, err
		}
	}
	g.values[name] = v
	return v, nil
}

// spend accounts for a computed constant, so that a small file cannot cost much memory.
func (g *onnxGraph) spend(values int) error {
	if g.allowance -= values; g.allowance < 0 {
		return errors.New("the graph computes more constants than the file holds; export with constant folding")
	}
	return nil
}

const onnxML = "ai.onnx.ml"

// onnxDomain gives the standard domain, which has two names, the empty one.
func onnxDomain(name string) string {
	if name == "ai.onnx" {
		return ""
	}
	return name
}
