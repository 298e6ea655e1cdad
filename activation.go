package backprop

import (
	"fmt"
	"math"
	"strings"

	"github.com/backprop/backprop/internal/kernel"
)

// An Activation is the function that a layer applies to its weighted sums z.
// The zero value asks for the default; see [Config].
type Activation uint8

// The activations.
const (
	Sigmoid   Activation = iota + 1 // 1 / (1 + exp(−z)), between 0 and 1
	Tanh                            // tanh(z), between −1 and 1
	ReLU                            // max(z, 0)
	LeakyReLU                       // z if z > 0, else Config.Slope·z
	Linear                          // z
	Softmax                         // exp(z) / Σ exp(z); for the output layer only
	ELU                             // z if z > 0, else exp(z) − 1
	SiLU                            // z / (1 + exp(−z)), also known as Swish
	GELU                            // z·(1 + erf(z/√2))/2, not its approximation by tanh

	// LogSoftmax is Softmax whose queries give log-probabilities: z − log Σ exp(z). All
	// else is as for Softmax: targets, losses, metrics and a [Prediction] are in
	// probabilities. It takes no TargetScale.
	LogSoftmax

	// Exp is exp(z), for the output layer only. It suits amounts and counts: its answers are never
	// negative, and the inputs act on them as factors.
	Exp
)

// An activationInfo is all that the library knows of an activation.
type activationInfo struct {
	name       string
	function   kernel.Function // its kernels
	fileNumber uint8           // stands for it in saved files, so it never changes
	lo, hi     float64         // the targets that it can reach or approach
	wholeLayer bool            // each value depends on all the layer's sums
	outputOnly bool            // no hidden layer can have it
	formula    string          // for Summary; "slope" stands for Config.Slope
	goCode     string          // likewise for WriteGo; wholeLayer adds top, the largest z, and sum, Σ exp(z − top)
	onnxOp     string          // its ONNX operator
}

// activationTable has a row for each activation. A new one needs that and its kernels.
var activationTable = [...]activationInfo{
	0: {name: "Default"},
	Sigmoid: {
		name: "Sigmoid", function: kernel.Sigmoid, fileNumber: 1, lo: 0, hi: 1,
		formula: "1 / (1 + exp(-z))", goCode: "1 / (1 + math.Exp(-z))", onnxOp: "Sigmoid",
	},
	Tanh: {
		name: "Tanh", function: kernel.Tanh, fileNumber: 2, lo: -1, hi: 1,
		formula: "tanh(z)", goCode: "math.Tanh(z)", onnxOp: "Tanh",
	},
	ReLU: {
		name: "ReLU", function: kernel.ReLU, fileNumber: 3, lo: 0, hi: math.Inf(1),
		formula: "max(z, 0)", goCode: "math.Max(z, 0)", onnxOp: "Relu",
	},
	LeakyReLU: {
		name: "LeakyReLU", function: kernel.LeakyReLU, fileNumber: 4, lo: math.Inf(-1), hi: math.Inf(1),
		formula: "max(z, slope·z)", goCode: "math.Max(z, slope*z)", onnxOp: "LeakyRelu",
	},
	Linear: {
		name: "Linear", function: kernel.Identity, fileNumber: 5, lo: math.Inf(-1), hi: math.Inf(1),
		formula: "z", goCode: "z",
	},
	Softmax: {
		name: "Softmax", function: kernel.Softmax, fileNumber: 6, lo: 0, hi: 1, wholeLayer: true, outputOnly: true,
		formula: "exp(z) / Σ exp(z), over the layer", goCode: "math.Exp(z-top) / sum", onnxOp: "Softmax",
	},
	ELU: {
		name: "ELU", function: kernel.ELU, fileNumber: 7, lo: -1, hi: math.Inf(1),
		formula: "z if z > 0, else exp(z) - 1", goCode: "math.Max(z, math.Expm1(math.Min(z, 0)))", onnxOp: "Elu",
	},
	SiLU: {
		name: "SiLU", function: kernel.SiLU, fileNumber: 8, lo: -0.2785, hi: math.Inf(1),
		formula: "z / (1 + exp(-z))", goCode: "z / (1 + math.Exp(-z))", onnxOp: "Swish",
	},
	GELU: {
		name: "GELU", function: kernel.GELU, fileNumber: 9, lo: -0.17, hi: math.Inf(1),
		formula: "z·(1 + erf(z / √2)) / 2", goCode: "z * math.Erfc(-z/math.Sqrt2) / 2", onnxOp: "Gelu",
	},
	LogSoftmax: {
		name: "LogSoftmax", function: kernel.Softmax, fileNumber: 10, lo: 0, hi: 1, wholeLayer: true, outputOnly: true,
		formula: "z - log(Σ exp(z)), over the layer", goCode: "z - top - math.Log(sum)", onnxOp: "LogSoftmax",
	},
	Exp: {
		name: "Exp", function: kernel.Exp, fileNumber: 11, lo: 0, hi: math.Inf(1), outputOnly: true,
		formula: "exp(z)", goCode: "math.Exp(z)", onnxOp: "Exp",
	},
}

// info returns the row of a, which must be known.
func (a Activation) info() *activationInfo { return &activationTable[a] }

// activationColumn returns one column of the table, indexed by Activation.
func activationColumn[V any](cell func(*activationInfo) V) (column []V) {
	for a := range activationTable {
		column = append(column, cell(&activationTable[a]))
	}
	return column
}

var activations = enum[Activation]{"Activation", activationColumn(func(a *activationInfo) string { return a.name })}

// String returns the name of the activation, such as "ReLU".
func (a Activation) String() string { return activations.name(a) }

// MarshalText returns the name of the activation.
func (a Activation) MarshalText() ([]byte, error) { return activations.marshal(a) }

// UnmarshalText accepts the name of an activation, in any case.
func (a *Activation) UnmarshalText(text []byte) error { return activations.unmarshal(a, text) }

// reach returns the range of targets that a can reach or approach.
func (a Activation) reach() (lo, hi float64) { return a.info().lo, a.info().hi }

// givesProbabilities reports whether the values of a stand for probabilities.
func (a Activation) givesProbabilities() bool { return a == Sigmoid || a.isSoftmax() }

// defaultLoss returns the loss that belongs to the output a.
func (a Activation) defaultLoss() Loss {
	switch {
	case a.givesProbabilities():
		return CrossEntropy
	case a == Exp:
		return Poisson
	}
	return SquaredError
}

// isSoftmax reports whether the values of a stand for probabilities that sum to 1.
func (a Activation) isSoftmax() bool { return a == Softmax || a == LogSoftmax }

// likeTargets turns the answers of a query, in place, into the units of the targets.
func (a Activation) likeTargets(outputs []float64) {
	if a == LogSoftmax {
		for j, y := range outputs {
			outputs[j] = math.Exp(y)
		}
	}
}

// checkHidden refuses an activation that a hidden layer cannot have.
func (a Activation) checkHidden() error {
	if activations.has(a) && !a.info().outputOnly {
		return nil
	}
	var names []string
	for _, info := range activationTable[1:] {
		if !info.outputOnly {
			names = append(names, info.name)
		}
	}
	last := len(names) - 1
	return errorf(ErrValue, "Config.Hidden or PerLayer is %v; hidden layers take %s or %s", a, strings.Join(names[:last], ", "), names[last])
}

// withSlope fills in the slope of a formula from the table.
func withSlope(formula string, slope float64) string {
	return strings.ReplaceAll(formula, "slope", fmt.Sprint(slope))
}

// An enum gives the values of a small integer type their text forms.
type enum[E ~uint8] struct {
	typeName string
	names    []string // by value
}

func (e enum[E]) has(v E) bool { return int(v) < len(e.names) }

func (e enum[E]) name(v E) string {
	if !e.has(v) {
		return fmt.Sprintf("%s(%d)", e.typeName, uint8(v))
	}
	return e.names[v]
}

func (e enum[E]) marshal(v E) ([]byte, error) {
	if !e.has(v) {
		return nil, e.unknown(e.name(v))
	}
	return []byte(e.names[v]), nil
}

func (e enum[E]) unmarshal(dst *E, text []byte) error {
	for v, name := range e.names {
		if strings.EqualFold(name, string(text)) {
			*dst = E(v)
			return nil
		}
	}
	return e.unknown(string(text))
}

func (e enum[E]) unknown(name string) error {
	return errorf(ErrValue, "unknown %s %.40q; use one of %s", e.typeName, name, strings.Join(e.names, ", "))
}
