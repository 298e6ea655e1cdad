package backprop

import (
	"bytes"
	"slices"
	"strings"
)

// An onnxSketch builds ONNX files for tests, sound or not. The input is named "x".
type onnxSketch struct {
	opset     int64
	elem      onnxType
	dims      []int64 // of the input; 0 is free
	nodes     []wireBuilder
	constants wireBuilder
	notes     string
}

// newONNXSketch starts a graph of doubles, with a free batch of rows of this shape.
func newONNXSketch(row ...int64) *onnxSketch {
	return &onnxSketch{opset: 17, elem: onnxDouble, dims: append([]int64{0}, row...)}
}

// add adds a node written as "outputs = Op inputs", and names it after its first
// output. The operator may start with a domain and a colon; "_" leaves an input out.
func (s *onnxSketch) add(line string, attributes ...wireBuilder) *onnxSketch {
	left, right, _ := strings.Cut(line, " = ")
	outputs, words := strings.Split(left, " "), strings.Split(right, " ")
	node := wireBuilder{}.text(onnxNodeName, outputs[0])
	if domain, op, ok := strings.Cut(words[0], ":"); ok {
		node, words[0] = node.text(onnxNodeDomain, strings.Replace(domain, "ml", onnxML, 1)), op
	}
	node = node.text(onnxNodeOp, words[0])
	for _, input := range words[1:] {
		node = node.text(onnxNodeInput, strings.TrimPrefix(input, "_"))
	}
	for _, output := range outputs {
		node = node.text(onnxNodeOutput, output)
	}
	for _, attribute := range attributes {
		node = node.bytes(onnxNodeAttribute, attribute)
	}
	s.nodes = append(s.nodes, node)
	return s
}

func (s *onnxSketch) tensor(t wireBuilder) *onnxSketch {
	s.constants = s.constants.bytes(onnxGraphConstant, t)
	return s
}

func (s *onnxSketch) reals(name string, dims []int64, values ...float64) *onnxSketch {
	return s.tensor(encodeONNXTensor(name, s.elem, dims, values))
}

func (s *onnxSketch) list(name string, values ...float64) *onnxSketch {
	return s.tensor(encodeONNXTensor(name, onnxInt64, []int64{int64(len(values))}, values))
}

// file returns the model. Its output is "y", unless others are named.
func (s *onnxSketch) file(outputs ...string) []byte {
	var shape wireBuilder
	for _, d := range s.dims {
		shape = shape.bytes(onnxShapeDim, wireBuilder{}.integer(onnxDimSize, d))
	}
	graph := slices.Clone(s.constants).bytes(onnxGraphInput, onnxPort("x", s.elem, shape))
	for _, node := range s.nodes {
		graph = graph.bytes(onnxGraphNode, node)
	}
	if len(outputs) == 0 {
		outputs = []string{"y"}
	}
	for _, name := range outputs {
		graph = graph.bytes(onnxGraphOutput, wireBuilder{}.text(onnxValueName, name))
	}
	file := wireBuilder{}.bytes(onnxModelGraph, graph).bytes(onnxModelOpset, wireBuilder{}.integer(onnxOpsetVersion, s.opset))
	if s.notes != "" {
		file = file.bytes(onnxModelMetadata, wireBuilder{}.text(onnxEntryKey, onnxNotesKey).text(onnxEntryValue, s.notes))
	}
	return file
}

// onnxSquare starts a graph of two columns, with the constants that most tests need.
// Its "z" is (x₀ + 3x₁, 2x₀ + 4x₁).
func onnxSquare() *onnxSketch {
	return newONNXSketch(2).reals("w", []int64{2, 2}, 1, 2, 3, 4).reals("column", []int64{2, 1}, 1, -1).
		reals("v", []int64{2}, 2, 4).reals("mask", []int64{2}, 0, 1).reals("one", nil, 1).reals("half", nil, 0.5).add("z = MatMul x w")
}

func (s *onnxSketch) with(change func(*onnxSketch)) *onnxSketch {
	change(s)
	return s
}

func onnxIntAttr(name string, v int64) wireBuilder {
	return onnxAttribute(name, onnxAttrInt).integer(onnxAttrInt, v)
}

func onnxFloatAttr(name string, v float32) wireBuilder {
	return onnxAttribute(name, onnxAttrFloat).float(onnxAttrFloat, v)
}

func onnxIntsAttr(name string, values ...int64) wireBuilder {
	b := onnxAttribute(name, onnxAttrInts)
	for _, v := range values {
		b = b.integer(onnxAttrInts, v)
	}
	return b
}

func readONNXBytes(file []byte) (*Network, error) { return ReadONNX(bytes.NewReader(file)) }

func onnxBytesOf(net *Network) []byte {
	var file bytes.Buffer
	if err := net.WriteONNX(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}
