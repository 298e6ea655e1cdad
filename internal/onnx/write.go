package backprop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
)

// WriteONNX writes the network, with its scaling, as an ONNX model of opset 13. The
// input, named "input", has a raw row for each of any number of samples; "output"
// has the answers of [Network.Query]. The metadata entry "backprop" holds the names
// and the training settings as JSON, and [ReadONNX] gives the same network back.
//
// Input and output are double, or float for a Float32 network. The exception is a
// Float32 network with a column that float would blur, such as timestamps: if an
// offset of its scaling is over 256 times the scale, both are double.
//
// A runtime does not check rows as Query does, so it may answer a bad one with NaN.
func (n *Network) WriteONNX(w io.Writer) error {
	cfg, weights, err := n.snapshot()
	if err != nil {
		return err
	}
	cfg = cfg.settled()
	notes := onnxNotes{cfg.Features, cfg.Classes, cfg.Codes, cfg.Loss, cfg.LearningRate, cfg.Slope, cfg.Seed, nil}
	if target := cfg.TargetScale; target.clips {
		notes.TargetClip = &[2]float64{target.lo, target.hi}
	}
	text, err := json.Marshal(notes)
	if err != nil {
		return errorf(ErrValue, "encoding the metadata: %v", err)
	}
	// The graph goes last, so that a file that is cut short anywhere is refused.
	file := wireBuilder{}.integer(onnxModelIR, writtenIR).text(onnxModelProducer, "backprop").
		bytes(onnxModelOpset, wireBuilder{}.text(onnxOpsetDomain, "").integer(onnxOpsetVersion, writtenOpset)).
		bytes(onnxModelMetadata, wireBuilder{}.text(onnxEntryKey, onnxNotesKey).bytes(onnxEntryValue, text)).
		bytes(onnxModelGraph, buildONNXGraph(&cfg, weights))
	if len(file) > maxONNXBytes {
		return errorf(ErrShape, "the ONNX file would have %d bytes; the limit is %d", len(file), maxONNXBytes)
	}
	if _, err := bytes.NewReader(file).WriteTo(w); err != nil {
		return fmt.Errorf("backprop: writing ONNX: %w", err)
	}
	return nil
}

// An onnxBuilder writes a chain of nodes.
type onnxBuilder struct {
	graph wireBuilder
	last  string   // the end of the chain
	elem  onnxType // of last
	names int      // given out so far
}

// buildONNXGraph scales in double and runs the layers in their own precision, as
// Query does.
func buildONNXGraph(cfg *Config, weights []float64) wireBuilder {
	inner, outer := onnxDouble, onnxDouble
	if cfg.Float32 {
		inner = onnxFloat
		if cfg.InputScale.survivesFloat32() && cfg.TargetScale.survivesFloat32() {
			outer = onnxFloat
		}
	}
	b := onnxBuilder{graph: wireBuilder{}.text(onnxGraphName, "backprop"), last: "input", elem: outer}
	b.port(onnxGraphInput, cfg.inputs())
	b.scaleInputs(cfg.InputScale)
	b.cast(inner)
	for layer := range cfg.depth() {
		weights = b.dense(weights, cfg.Layers[layer], cfg.Layers[layer+1], cfg.NoBias)
		b.activate(cfg.activation(layer), cfg.Slope)
	}
	if target := cfg.TargetScale; target.scales != nil {
		b.cast(onnxDouble)
		b.node("Mul", nil, b.last, b.vector(target.scales))
		b.node("Add", nil, b.last, b.vector(target.offsets))
	}
	b.cast(outer)
	b.namedNode("output", "Identity", nil, b.last)
	b.port(onnxGraphOutput, cfg.outputs())
	return b.graph
}

// survivesFloat32 reports whether rounding the usual raw values of n's columns to
// float32 moves their scaled values by no more than about 2⁻¹⁶.
func (n *Normalizer) survivesFloat32() bool {
	const mostScales, smallest, greatest = 256, 1e-30, 1e30
	for j, scale := range n.scales {
		if scale = math.Abs(scale); math.Abs(n.offsets[j]) > mostScales*scale || scale < smallest || scale > greatest {
			return false
		}
	}
	return true
}

func (b *onnxBuilder) scaleInputs(n *Normalizer) {
	if n.isIdentity() {
		return
	}
	b.cast(onnxDouble)
	if raw := b.last; n.shares {
		b.node("ReduceSum", nil, raw, b.constant(onnxInt64, []float64{1}, 1))
		b.node("Div", nil, raw, b.last)
	}
	if n.scales != nil {
		b.node("Sub", nil, b.last, b.vector(n.offsets))
		b.node("Div", nil, b.last, b.vector(n.scales))
	}
	if n.clips {
		b.node("Clip", nil, b.last, b.scalar(n.lo), b.scalar(n.hi))
	}
}

// dense writes a layer from the start of weights, and returns the rest.
func (b *onnxBuilder) dense(weights []float64, inputs, units int, noBias bool) []float64 {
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
	b.node("Gemm", onnxAttribute("transB", onnxAttrInt).integer(onnxAttrInt, 1), operands...)
	return weights
}

func (b *onnxBuilder) activate(a Activation, slope float64) {
	switch z := b.last; {
	case a == LeakyReLU && b.elem == onnxDouble: // LeakyRelu's slope is a float, and ONNX Runtime lacks it in double
		b.node("Mul", nil, z, b.scalar(slope))
		b.node("Max", nil, z, b.last)
	case a == LeakyReLU:
		b.node(a.info().onnxOp, onnxAttribute("alpha", onnxAttrFloat).float(onnxAttrFloat, float32(slope)), z)
	case a != Linear:
		b.node(a.info().onnxOp, nil, z)
	}
}

func (b *onnxBuilder) cast(to onnxType) {
	if b.elem != to {
		b.elem = to
		b.node("Cast", onnxAttribute("to", onnxAttrInt).integer(onnxAttrInt, int64(to)), b.last)
	}
}

// onnxAttribute starts an attribute, whose value goes in this field.
func onnxAttribute(name string, field uint64) wireBuilder {
	return wireBuilder{}.text(onnxAttrName, name).integer(onnxAttrKind, onnxAttrKinds[field])
}

// node adds a node with at most one attribute, as the end of the chain.
func (b *onnxBuilder) node(op string, attribute wireBuilder, inputs ...string) {
	b.namedNode(b.newName(op), op, attribute, inputs...)
}

func (b *onnxBuilder) namedNode(name, op string, attribute wireBuilder, inputs ...string) {
	var node wireBuilder
	for _, input := range inputs {
		node = node.text(onnxNodeInput, input)
	}
	node = node.text(onnxNodeOutput, name).text(onnxNodeName, name).text(onnxNodeOp, op)
	if attribute != nil {
		node = node.bytes(onnxNodeAttribute, attribute)
	}
	b.graph, b.last = b.graph.bytes(onnxGraphNode, node), name
}

// constant adds a constant and returns its name.
func (b *onnxBuilder) constant(elem onnxType, values []float64, dims ...int64) string {
	name := b.newName("constant")
	b.graph = b.graph.bytes(onnxGraphConstant, encodeONNXTensor(name, elem, dims, values))
	return name
}

func (b *onnxBuilder) vector(v []float64) string { return b.constant(b.elem, v, int64(len(v))) }
func (b *onnxBuilder) scalar(v float64) string   { return b.constant(b.elem, []float64{v}) }

func (b *onnxBuilder) newName(prefix string) string {
	b.names++
	return fmt.Sprintf("%s_%d", prefix, b.names)
}

// port declares the end of the chain as the graph's input or output.
func (b *onnxBuilder) port(field uint64, columns int) {
	shape := wireBuilder{}.bytes(onnxShapeDim, wireBuilder{}.text(onnxDimName, "batch")).
		bytes(onnxShapeDim, wireBuilder{}.integer(onnxDimSize, int64(columns)))
	b.graph = b.graph.bytes(field, onnxPort(b.last, b.elem, shape))
}

func onnxPort(name string, elem onnxType, shape wireBuilder) wireBuilder {
	tensor := wireBuilder{}.integer(onnxTypeElement, int64(elem)).bytes(onnxTypeShape, shape)
	return wireBuilder{}.text(onnxValueName, name).bytes(onnxValueType, wireBuilder{}.bytes(onnxTypeTensor, tensor))
}
