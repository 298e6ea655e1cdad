package backprop

import "fmt"

// The limits on an ONNX file, which leave room for the largest network.
const (
	maxONNXBytes    = 1 << 30
	maxONNXItems    = 1 << 15 // nodes, constants, or entries of another list of the graph
	maxONNXOperands = 16      // a node's inputs, outputs or attributes; a tensor's dimensions
	maxONNXScalings = 64      // nodes in a row that scale or shift
)

// The operator sets whose definitions the reader follows, and the one that is written.
const (
	oldestOpset, newestOpset = 7, 26
	newestMLOpset            = 5
	writtenOpset, writtenIR  = 13, 7
)

// The numbers of the fields in onnx.proto, by message.
const (
	onnxModelIR, onnxModelProducer, onnxModelGraph, onnxModelOpset, onnxModelMetadata = 1, 2, 7, 8, 14

	onnxOpsetDomain, onnxOpsetVersion = 1, 2
	onnxEntryKey, onnxEntryValue      = 1, 2

	onnxGraphNode, onnxGraphName, onnxGraphConstant, onnxGraphInput, onnxGraphOutput = 1, 2, 5, 11, 12

	onnxNodeInput, onnxNodeOutput, onnxNodeName, onnxNodeOp, onnxNodeAttribute, onnxNodeDomain = 1, 2, 3, 4, 5, 7

	onnxAttrName, onnxAttrFloat, onnxAttrInt, onnxAttrString, onnxAttrTensor = 1, 2, 3, 4, 5
	onnxAttrFloats, onnxAttrInts, onnxAttrStrings, onnxAttrKind              = 7, 8, 9, 20

	onnxTensorDims, onnxTensorType, onnxTensorFloats, onnxTensorInt32s, onnxTensorStrings  = 1, 2, 4, 5, 6
	onnxTensorInt64s, onnxTensorName, onnxTensorRaw, onnxTensorDoubles, onnxTensorLocation = 7, 8, 9, 10, 14

	onnxValueName, onnxValueType = 1, 2
	onnxTypeTensor               = 1
	onnxTypeElement              = 1
	onnxTypeShape                = 2
	onnxShapeDim                 = 1
	onnxDimSize, onnxDimName     = 1, 2
)

// onnxAttrKinds gives the value of onnxAttrKind that goes with each field of an attribute.
var onnxAttrKinds = map[uint64]int64{
	onnxAttrFloat: 1, onnxAttrInt: 2, onnxAttrString: 3, onnxAttrTensor: 4, onnxAttrFloats: 6, onnxAttrInts: 7, onnxAttrStrings: 8,
}

// An onnxType is the type of a tensor's elements.
type onnxType int64

const (
	onnxFloat  onnxType = 1
	onnxUint8  onnxType = 2
	onnxInt32  onnxType = 6
	onnxInt64  onnxType = 7
	onnxString onnxType = 8
	onnxBool   onnxType = 9
	onnxDouble onnxType = 11
)

func (t onnxType) isReal() bool  { return t == onnxFloat || t == onnxDouble }
func (t onnxType) isIndex() bool { return t == onnxInt32 || t == onnxInt64 }

func (t onnxType) String() string {
	names := [...]string{"undefined", "float", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
		"float16", "double", "uint32", "uint64", "complex64", "complex128", "bfloat16"}
	if t < 0 || t >= onnxType(len(names)) {
		return fmt.Sprintf("type %d", int64(t))
	}
	return names[t]
}

// onnxNotesKey is the entry of a model's metadata that holds onnxNotes, as JSON.
const onnxNotesKey = "backprop"

// onnxNotes are the parts of a Config that a graph cannot hold.
type onnxNotes struct {
	Features     []string             `json:"features,omitempty"`
	Classes      []string             `json:"classes,omitempty"`
	Codes        map[string][]float64 `json:"codes,omitempty"`
	Loss         Loss                 `json:"loss"`
	LearningRate float64              `json:"learningRate"`
	Slope        float64              `json:"slope"` // the graph's may be rounded to float32
	Seed         uint64               `json:"seed,string"`
	TargetClip   *[2]float64          `json:"targetClip,omitempty"` // only training applies it
}
