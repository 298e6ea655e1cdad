package onnx

import "fmt"

// The limits on an ONNX file, which leave room for the largest network.
const (
	maxBytes    = 1 << 30
	maxItems    = 1 << 15 // nodes, constants, or entries of another list of the graph
	maxOperands = 16      // a node's inputs, outputs or attributes; a tensor's dimensions
	maxOutputs  = 256     // of the graph
	maxScalings = 64      // nodes in a row that scale or shift
	maxWidth    = 1 << 20 // columns of a row; integers or strings in a list
	maxWeights  = 1 << 26 // values in one constant
)

// The operator sets whose definitions the reader follows, and the one that is written.
const (
	oldestOpset, newestOpset = 7, 28
	newestMLOpset            = 5
	writtenOpset, writtenIR  = 13, 7
)

// The numbers of the fields in onnx.proto, by message.
const (
	modelIR, modelProducer, modelGraph, modelOpset, modelMetadata = 1, 2, 7, 8, 14

	opsetDomain, opsetVersion = 1, 2
	entryKey, entryValue      = 1, 2

	graphNode, graphName, graphConstant, graphInput, graphOutput = 1, 2, 5, 11, 12

	nodeInput, nodeOutput, nodeName, nodeOp, nodeAttribute, nodeDomain = 1, 2, 3, 4, 5, 7

	attrName, attrFloat, attrInt, attrString, attrTensor = 1, 2, 3, 4, 5
	attrFloats, attrInts, attrStrings, attrKind          = 7, 8, 9, 20

	tensorDims, tensorType, tensorFloats, tensorInt32s, tensorStrings  = 1, 2, 4, 5, 6
	tensorInt64s, tensorName, tensorRaw, tensorDoubles, tensorLocation = 7, 8, 9, 10, 14

	valueName, valueType = 1, 2
	typeTensor           = 1
	typeElement          = 1
	typeShape            = 2
	shapeDim             = 1
	dimSize, dimName     = 1, 2
)

// attrKinds gives the value of attrKind that goes with each field of an attribute.
var attrKinds = map[uint64]int64{
	attrFloat: 1, attrInt: 2, attrString: 3, attrTensor: 4, attrFloats: 6, attrInts: 7, attrStrings: 8,
}

// An elemType is the type of a tensor's elements.
type elemType int64

const (
	elemFloat  elemType = 1
	elemUint8  elemType = 2
	elemInt32  elemType = 6
	elemInt64  elemType = 7
	elemString elemType = 8
	elemBool   elemType = 9
	elemDouble elemType = 11
)

func (t elemType) isReal() bool  { return t == elemFloat || t == elemDouble }
func (t elemType) isIndex() bool { return t == elemInt32 || t == elemInt64 }

func (t elemType) String() string {
	names := [...]string{"undefined", "float", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
		"float16", "double", "uint32", "uint64", "complex64", "complex128", "bfloat16"}
	if t < 0 || t >= elemType(len(names)) {
		return fmt.Sprintf("type %d", int64(t))
	}
	return names[t]
}

// notesKey is the entry of the metadata that holds Model.Notes.
const notesKey = "backprop"
