// Package engine holds a network's weights, and takes rows forward and back through them:
// one row, a block of queries, a mini-batch, or all rows. It is written once for both
// precisions.
//
// It does no arithmetic of its own, but writes programs for package kernel. The kernels
// find bad values at no extra pass; the engine reports only that a row was bad, and leaves
// it to the caller to say why.
package engine

import (
	"context"
	"math"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
)

// A Loss is what training lowers.
type Loss uint8

// The losses. SplitError hands errors back without the slopes, and scores as SquaredError.
const (
	SquaredError Loss = iota + 1
	CrossEntropy
	SplitError
	Poisson
)

// IsLikelihood reports whether l is the log likelihood that belongs to its output. The output's slope
// then cancels, and the loss is found from the weighted sums.
func (l Loss) IsLikelihood() bool { return l == CrossEntropy || l == Poisson }

// A Spec describes a network. Nothing changes its slices, except that RescaleInput,
// RescaleTarget and MapInput write to those of its scales.
type Spec struct {
	Layers          []int             // raw inputs, then units
	Functions       []kernel.Function // of each layer that has weights
	Leak            float64           // LeakyReLU's slope below zero
	LogAnswers      bool              // queries give the logarithms of a Softmax output; losses see the output itself
	Loss            Loss
	NoBias, Float32 bool

	// KeepsZeros says that the network may be several side by side. Training then adds no weights between them.
	KeepsZeros bool

	Columns                 []prepare.Column // one for each raw input, or none
	InputScale, TargetScale prepare.Scale
	TargetLo, TargetHi      float64 // the scaled targets that are accepted
}

func (s *Spec) inputs() int  { return s.Layers[0] }
func (s *Spec) outputs() int { return s.Layers[len(s.Layers)-1] }

// Output returns the function of the last layer.
func (s *Spec) Output() kernel.Function { return s.Functions[len(s.Functions)-1] }

// LargestValue returns the largest number of a precision.
func LargestValue(float32s bool) float64 {
	if float32s {
		return math.MaxFloat32
	}
	return math.MaxFloat64
}

// A Network is an [Engine] of either precision. Any number of goroutines may use one while
// none changes its weights.
type Network interface {
	// Weights and SetWeights go layer by layer and unit by unit, each unit's bias first.
	// In the first layer the dense inputs follow, and then the slots; see prepare.Encoder.
	Weights() []float64
	SetWeights([]float64)
	Randomize(seed uint64)
	Adjust(change func(weights []float64))

	// Spec returns the network's description.
	Spec() Spec

	// CloneAs returns a copy for a spec of the same layers, encoding and precision.
	CloneAs(Spec) Network

	// CopyFrom makes an earlier clone of a network equal to it again, in place.
	CopyFrom(Network)

	// Frame returns what the weights are relative to.
	Frame() prepare.Frame

	// RescaleInput and RescaleTarget give column j another scale, and leave the weights alone.
	RescaleInput(j int, c prepare.ColumnScale)
	RescaleTarget(j int, c prepare.ColumnScale)

	// MapInput changes the weights and knots to those that take ratio·z + shift in place of z, the scaled
	// value of input j. MapOutput does that to output j, which passes a factor on. The shift needs biases. A weight
	// that would overflow stays as it is.
	MapInput(j int, ratio, shift float64)
	MapOutput(j int, ratio, shift float64)

	// QueryBatch returns the answers for the rows of inputs. If a row has no finite answer, it
	// returns nil and the first such, or −1 if it cannot tell which.
	QueryBatch(inputs prepare.Table) (answers []float64, badRow int)

	// Answers returns the answers for the rows of s, of which there is at least one. It reads no target.
	Answers(ctx context.Context, pool *parallel.Pool, s *Samples) ([]float64, error)

	// MeanLoss returns the weighted mean loss, which may be NaN or infinite.
	MeanLoss(context.Context, *parallel.Pool, *Samples) (float64, error)

	// Score is MeanLoss that also hands the rows' answers to visit, some rows at a time and in
	// order. They are in the units of the targets, and finite.
	Score(ctx context.Context, pool *parallel.Pool, s *Samples, visit func(rows []int, answers []float64)) (float64, error)

	// SwapLosses returns, for each raw input, how much the rows' share of the mean loss rises
	// when each takes that input from its donor. Rows may repeat.
	SwapLosses(pool *parallel.Pool, s *Samples, rows, donors []int) ([]float64, error)

	// Explain returns the mean of one output's answers for some reference rows, and writes each raw input's
	// share of the way from there to the answer for input. It reports whether all are finite.
	Explain(effects, input, references []float64, output int) (base float64, ok bool)

	initScratch(*Scratch)
}

// New returns a network whose weights are all zero.
//
//go:noinline // or every importer would compile both engines again
func New(spec Spec) Network {
	if spec.Float32 {
		return newEngine[float32](spec)
	}
	return newEngine[float64](spec)
}
