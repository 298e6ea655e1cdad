package onnx

import (
	"slices"
	"strings"
)

// A sketch builds ONNX files for tests, sound or not. The input is named "x".
type sketch struct {
	opset     int64
	elem      elemType
	dims      []int64 // of the input; 0 is free
	nodes     []wireBuilder
	constants wireBuilder
}

// newSketch starts a graph of doubles, with a free batch of rows of this shape.
func newSketch(row ...int64) *sketch {
	return &sketch{opset: 17, elem: elemDouble, dims: append([]int64{0}, row...)}
}

// add adds a node written as "outputs = Op inputs", and names it after its first
// output. The operator may start with a domain and a colon; "_" leaves an operand out.
func (s *sketch) add(line string, attributes ...wireBuilder) *sketch {
	left, right, _ := strings.Cut(line, " = ")
	outputs, words := strings.Split(left, " "), strings.Split(right, " ")
	node := wireBuilder{}.text(nodeName, outputs[0])
	if domain, op, ok := strings.Cut(words[0], ":"); ok {
		node, words[0] = node.text(nodeDomain, strings.Replace(domain, "ml", mlDomain, 1)), op
	}
	node = node.text(nodeOp, words[0])
	for _, input := range words[1:] {
		node = node.text(nodeInput, strings.TrimPrefix(input, "_"))
	}
	for _, output := range outputs {
		node = node.text(nodeOutput, strings.TrimPrefix(output, "_"))
	}
	for _, attribute := range attributes {
		node = node.bytes(nodeAttribute, attribute)
	}
	s.nodes = append(s.nodes, node)
	return s
}

// addAll adds nodes that are separated by semicolons.
func (s *sketch) addAll(lines string) *sketch {
	for line := range strings.SplitSeq(lines, "; ") {
		s.add(line)
	}
	return s
}

func (s *sketch) tensor(t wireBuilder) *sketch {
	s.constants = s.constants.bytes(graphConstant, t)
	return s
}

func (s *sketch) reals(name string, dims []int64, values ...float64) *sketch {
	return s.tensor(encodeTensor(name, s.elem, dims, values))
}

func (s *sketch) list(name string, values ...float64) *sketch {
	return s.tensor(encodeTensor(name, elemInt64, []int64{int64(len(values))}, values))
}

// file returns the model. Its output is "y", unless others are named.
func (s *sketch) file(outputs ...string) []byte {
	var shape wireBuilder
	for _, d := range s.dims {
		shape = shape.bytes(shapeDim, wireBuilder{}.integer(dimSize, d))
	}
	graph := slices.Clone(s.constants).bytes(graphInput, encodePort("x", s.elem, shape))
	for _, node := range s.nodes {
		graph = graph.bytes(graphNode, node)
	}
	if len(outputs) == 0 {
		outputs = []string{"y"}
	}
	for _, name := range outputs {
		graph = graph.bytes(graphOutput, wireBuilder{}.text(valueName, name))
	}
	return wireBuilder{}.bytes(modelGraph, graph).bytes(modelOpset, wireBuilder{}.integer(opsetVersion, s.opset))
}

// newSquare starts a graph of two columns, with the constants that most tests need.
// Its "z" is (x₀ + 3x₁, 2x₀ + 4x₁).
func newSquare() *sketch {
	return newSketch(2).reals("w", []int64{2, 2}, 1, 2, 3, 4).reals("column", []int64{2, 1}, 1, -1).
		reals("v", []int64{2}, 2, 4).reals("mask", []int64{2}, 0, 1).reals("one", nil, 1).reals("half", nil, 0.5).add("z = MatMul x w")
}

func (s *sketch) with(change func(*sketch)) *sketch {
	change(s)
	return s
}

func floatAttribute(name string, v float32) wireBuilder {
	return newAttribute(name, attrFloat).float(attrFloat, v)
}

func stringAttribute(name, v string) wireBuilder {
	return newAttribute(name, attrString).text(attrString, v)
}

func intsAttribute(name string, values ...int64) wireBuilder {
	b := newAttribute(name, attrInts)
	for _, v := range values {
		b = b.integer(attrInts, v)
	}
	return b
}
