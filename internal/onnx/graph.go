package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A graph works out what each edge of a graph carries, on demand. So the order
// of the nodes does not matter, and nodes that lead to no output are ignored.
type graph struct {
	Options
	opset     int64
	makers    map[string]*node // by the names of their outputs
	constants map[string]wireMessage
	values    map[string]value // worked out so far; nil while under way
	outputs   []string
	columns   int // of the input
	allowance int // values that computing on constants may still allocate
}

// A value is what an edge carries: a tensor, rows, rowTotals or a
// decision.
type value any

func parseGraph(file wireMessage, options Options) (*graph, error) {
	g := &graph{
		makers: map[string]*node{}, constants: map[string]wireMessage{}, values: map[string]value{},
		Options: options, allowance: len(file.data),
	}
	body := file.child(modelGraph)
	for _, set := range file.children(modelOpset, maxItems) {
		switch domain, version := canonicalDomain(set.text(opsetDomain)), set.integer(opsetVersion); {
		case domain == "" && (version < oldestOpset || version > newestOpset), domain == mlDomain && version > newestMLOpset:
			return nil, formatErrorf("the file uses opset %d of %s; export with an opset from %d to %d (%s: up to %d)",
				version, cmp.Or(domain, "ai.onnx"), oldestOpset, newestOpset, mlDomain, newestMLOpset)
		case domain == "":
			g.opset = max(g.opset, version)
		}
	}
	if body.data == nil || g.opset == 0 {
		return nil, errWire
	}
	for _, constant := range body.children(graphConstant, maxItems) {
		name := constant.text(tensorName)
		if g.defines(name) {
			return nil, formatErrorf("the ONNX graph defines %.80q twice", name)
		}
		g.constants[name] = constant
	}
	if err := g.addInput(body.children(graphInput, maxItems)); err != nil {
		return nil, err
	}
	for _, m := range body.children(graphNode, maxItems) {
		n := parseNode(m, g)
		for _, name := range n.outputs {
			if name != "" && g.defines(name) {
				return nil, n.refuse("its output %.80q is defined twice", name)
			}
			g.makers[name] = n
		}
	}
	for _, output := range body.children(graphOutput, maxOutputs) {
		g.outputs = append(g.outputs, output.text(valueName))
	}
	return g, nil
}

func (g *graph) defines(name string) bool {
	return g.makers[name] != nil || g.values[name] != nil || g.constants[name].data != nil
}

// addInput finds the one input that is not a constant. Its first dimension counts
// the rows, unless it is a single row of a fixed length.
func (g *graph) addInput(inputs []wireMessage) error {
	inputs = slices.DeleteFunc(inputs, func(m wireMessage) bool { return g.defines(m.text(valueName)) })
	if len(inputs) != 1 {
		var names []string
		for _, input := range inputs {
			names = append(names, input.text(valueName))
		}
		return formatErrorf("the ONNX graph has %d inputs %s; export it with one, a matrix that holds every column", len(inputs), quoteNames(names))
	}
	name, port := inputs[0].text(valueName), inputs[0].child(valueType).child(typeTensor)
	x := rows{elem: elemType(port.integer(typeElement))}
	if !x.elem.isReal() && !x.elem.isIndex() && x.elem != elemUint8 {
		return formatErrorf("the input %.80q is of %v; export in float or double", name, x.elem)
	}
	for _, dim := range port.child(typeShape).children(shapeDim, maxOperands) {
		x.dims = append(x.dims, dim.integer(dimSize))
	}
	row := x.dims
	if len(row) > 1 || len(row) == 1 && row[0] <= 0 {
		if row = row[1:]; x.dims[0] <= 0 {
			x.dims[0] = freeBatch
		}
	}
	width := product(row)
	if len(x.dims) == 0 || width < 1 || width > maxWidth || x.dims[0] > freeBatch {
		return formatErrorf("the input %.80q has rows of the shape %v; export it with a fixed number of columns, from 1 to %d", name, row, maxWidth)
	}
	x.step, g.columns = &step{width: int(width)}, int(width)
	g.values[name] = x
	return nil
}

// value returns what an edge carries. The user is the node that asks, if any.
func (g *graph) value(name string, user *node) (v value, err error) {
	v, seen := g.values[name]
	constant, maker := g.constants[name], g.makers[name]
	switch {
	case v != nil:
		return v, nil
	case seen:
		return nil, maker.refuse("it depends on its own output")
	case constant.data != nil:
		if v, err = decodeTensor(constant); err != nil {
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
func (g *graph) spend(values int) error {
	if g.allowance -= values; g.allowance < 0 {
		return errors.New("the graph computes more constants than the file holds; export with constant folding")
	}
	return nil
}

const mlDomain = "ai.onnx.ml"

// canonicalDomain gives the standard domain, which has two names, the empty one.
func canonicalDomain(name string) string {
	if name == "ai.onnx" {
		return ""
	}
	return name
}

// quoteNames lists the first few names for a message.
func quoteNames(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%.40q and more", names[:most])
	}
	return fmt.Sprintf("%.40q", names)
}
