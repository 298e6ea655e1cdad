// Package onnx reads and writes ONNX files that hold a plain stack of dense layers.
//
// Reading has three stages. The wire format gives messages (wire.go, tensor.go). The
// graph is then evaluated back from its outputs, symbolically: each operator either
// computes a constant or adds a step to the chain that a row goes through (graph.go,
// operators.go). Last, that chain is folded into a Model (fold.go).
//
// Tails, gaps, knots and categories are not recognised from operators. The metadata
// describes them, and the graph must be exactly what that description gives
// (encoder.go, encoder_write.go).
package onnx

import (
	"fmt"
	"math"

	"github.com/backprop/backprop/internal/prepare"
)

// A Model is a stack of dense layers between two scalings.
type Model struct {
	Layers      []int    // the units of each layer, inputs first
	Activations []string // the operator after each layer of weights; Linear for none
	Slope       float64  // of LeakyRelu; in reading, 0 if the file has none
	NoBias      bool
	Float32     bool
	Weights     []float64 // unit after unit: its bias unless NoBias, then a weight for each source

	Input  prepare.Scale // applied to a raw row; it has no tails or knots
	Target prepare.Scale // undone for the answer; it has only offsets, scales and NotNegative

	// Encoder, if not nil, takes the place of Input. The sources of the first layer are then
	// its dense inputs and slots, while Layers[0] still counts raw columns.
	Encoder *prepare.Encoder

	Labels []string // of a classifier's classes; only read
	Notes  []byte   // whatever the graph cannot hold, as an entry of the metadata
}

// The activations that need more than their name.
const (
	Linear     = ""
	sigmoid    = "Sigmoid"
	relu       = "Relu"
	leakyRelu  = "LeakyRelu"
	elu        = "Elu"   // with an alpha of 1
	swish      = "Swish" // with an alpha of 1, which makes it SiLU
	gelu       = "Gelu"  // the exact one
	exp        = "Exp"
	softmax    = "Softmax"
	logSoftmax = "LogSoftmax"
)

// A FormatError says what is wrong with a file, as opposed to the reader that gave it.
type FormatError string

func (e FormatError) Error() string { return string(e) }

func formatErrorf(format string, args ...any) error { return FormatError(fmt.Sprintf(format, args...)) }

// largestFloat returns the greatest finite value of a precision.
func largestFloat(single bool) float64 {
	if single {
		return math.MaxFloat32
	}
	return math.MaxFloat64
}
