package onnx

import (
	"fmt"
	"math"

	"github.com/backprop/backprop/internal/prepare"
)

// Encode returns the file of a model, or an error if Read would find it too long.
func Encode(m *Model) ([]byte, error) {
	// The graph goes last, so that a file that is cut short anywhere is refused.
	file := wireBuilder{}.integer(modelIR, writtenIR).text(modelProducer, "backprop").
		bytes(modelOpset, wireBuilder{}.text(opsetDomain, "").integer(opsetVersion, writtenOpset)).
		bytes(modelMetadata, wireBuilder{}.text(entryKey, notesKey).bytes(entryValue, m.Notes)).
		bytes(modelGraph, buildGraph(m))
	if len(file) > maxBytes {
		return nil, fmt.Errorf("the ONNX file would have %d bytes; the limit is %d", len(file), maxBytes)
	}
	return file, nil
}

// A builder writes a chain of nodes.
type builder struct {
	graph wireBuilder
	last  string   // the end of the chain
	elem  elemType // of last
	names int      // given out so far
}

// The names of the graph's input and output.
const inputName, outputName = "input", "output"

func newBuilder(elem elemType) *builder {
	return &builder{graph: wireBuilder{}.text(graphName, "backprop"), last: inputName, elem: elem}
}

// buildGraph scales in double and runs the layers in their own precision, as a network does.
func buildGraph(m *Model) wireBuilder {
	inner, outer := elemDouble, elemDouble
	if m.Float32 {
		inner = elemFloat
		if survivesFloat32(&m.Input) && survivesFloat32(&m.Target) && (m.Encoder == nil || takesFloat32(m.Encoder)) {
			outer = elemFloat
		}
	}
	b, weights := newBuilder(outer), m.Weights
	b.port(graphInput, m.Layers[0])
	for layer, op := range m.Activations {
		if layer == 0 && m.Encoder != nil {
			weights = b.encodedLayer(m.Encoder, weights, m.Layers[1], m.NoBias, inner)
		} else {
			if layer == 0 {
				b.scaleInputs(&m.Input)
				b.cast(inner)
			}
			weights = b.dense(weights, m.Layers[layer], m.Layers[layer+1], m.NoBias)
		}
		b.activate(op, m.Slope)
	}
	if target := m.Target; target.Scales != nil {
		b.cast(elemDouble)
		b.node("Mul", nil, b.last, b.vector(target.Scales))
		b.node("Add", nil, b.last, b.vector(target.Offsets))
		if target.NotNegative {
			b.node("Clip", nil, b.last, b.scalar(0))
		}
	}
	b.cast(outer)
	b.namedNode(outputName, "Identity", nil, b.last)
	b.port(graphOutput, m.Layers[len(m.Layers)-1])
	return b.graph
}

// survivesFloat32 reports whether rounding the usual raw values of n's columns to
// float32 moves their scaled values by no more than about 2⁻¹⁶.
func survivesFloat32(n *prepare.Scale) bool {
	const mostScales, smallest, greatest = 256, 1e-30, 1e30
	for j, scale := range n.Scales {
		if scale = math.Abs(scale); math.Abs(n.Offsets[j]) > mostScales*scale || scale < smallest || scale > greatest {
			return false
		}
	}
	return true
}

func (b *builder) scaleInputs(s *prepare.Scale) {
	if s.IsIdentity() {
		return
	}
	b.cast(elemDouble)
	if raw := b.last; s.Shares {
		b.node("Div", nil, raw, b.node("ReduceSum", nil, raw, b.indexes(1)))
	}
	if s.Scales != nil {
		b.node("Sub", nil, b.last, b.vector(s.Offsets))
		b.node("Div", nil, b.last, b.vector(s.Scales))
	}
	if s.Tails != nil {
		b.tails(s.Tails)
	}
	if s.Clips {
		b.node("Clip", nil, b.last, b.scalar(s.Lo), b.scalar(s.Hi))
	}
}

// dense writes a layer from the start of weights, and returns the rest.
func (b *builder) dense(weights []float64, inputs, units int, noBias bool) []float64 {
	matrix, biases := make([]float64, 0, units*inputs), make([]float64, 0, units)
	for range units {
		if !noBias {
			biases, weights = append(biases, weights[0]), weights[1:]
		}
		matrix, weights = append(matrix, weights[:inputs]...), weights[inputs:]
	}
	operands := []string{b.last, b.constant(b.elem, matrix, int64(units), int64(inputs))}
	if !noBias {
		operands = append(operands, b.vector(biases))
	}
	b.node("Gemm", intAttribute("transB", 1), operands...)
	return weights
}

func (b *builder) cast(to elemType) {
	if b.elem != to {
		b.elem = to
		b.node("Cast", intAttribute("to", int64(to)), b.last)
	}
}

// newAttribute starts an attribute, whose value goes in this field.
func newAttribute(name string, field uint64) wireBuilder {
	return wireBuilder{}.text(attrName, name).integer(attrKind, attrKinds[field])
}

func intAttribute(name string, v int64) wireBuilder {
	return newAttribute(name, attrInt).integer(attrInt, v)
}

// node adds a node with at most one attribute, as the end of the chain, and returns its name.
func (b *builder) node(op string, attribute wireBuilder, inputs ...string) string {
	b.namedNode(b.newName(op), op, attribute, inputs...)
	return b.last
}

func (b *builder) namedNode(name, op string, attribute wireBuilder, inputs ...string) {
	var node wireBuilder
	for _, input := range inputs {
		node = node.text(nodeInput, input)
	}
	node = node.text(nodeOutput, name).text(nodeName, name).text(nodeOp, op)
	if attribute != nil {
		node = node.bytes(nodeAttribute, attribute)
	}
	b.graph, b.last = b.graph.bytes(graphNode, node), name
}

// constant adds a constant and returns its name.
func (b *builder) constant(elem elemType, values []float64, dims ...int64) string {
	return b.namedConstant(b.newName("constant"), elem, values, dims...)
}

func (b *builder) namedConstant(name string, elem elemType, values []float64, dims ...int64) string {
	b.graph = b.graph.bytes(graphConstant, encodeTensor(name, elem, dims, values))
	return name
}

func (b *builder) vector(v []float64) string { return b.constant(b.elem, v, int64(len(v))) }
func (b *builder) scalar(v float64) string   { return b.constant(b.elem, []float64{v}) }

func (b *builder) indexes(list ...int) string {
	values := make([]float64, len(list))
	for i, v := range list {
		values[i] = float64(v)
	}
	return b.constant(elemInt64, values, int64(len(list)))
}

func (b *builder) newName(prefix string) string {
	b.names++
	return fmt.Sprintf("%s_%d", prefix, b.names)
}

// port declares the end of the chain as the graph's input or output.
func (b *builder) port(field uint64, columns int) {
	shape := wireBuilder{}.bytes(shapeDim, wireBuilder{}.text(dimName, "batch")).
		bytes(shapeDim, wireBuilder{}.integer(dimSize, int64(columns)))
	b.graph = b.graph.bytes(field, encodePort(b.last, b.elem, shape))
}

func encodePort(name string, elem elemType, shape wireBuilder) wireBuilder {
	tensor := wireBuilder{}.integer(typeElement, int64(elem)).bytes(typeShape, shape)
	return wireBuilder{}.text(valueName, name).bytes(valueType, wireBuilder{}.bytes(typeTensor, tensor))
}
