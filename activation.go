package backprop

import "math"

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
)

var activations = enum[Activation]{"Activation", []string{"Default", "Sigmoid", "Tanh", "ReLU", "LeakyReLU", "Linear", "Softmax"}}

// String returns the name of the activation, such as "ReLU".
func (a Activation) String() string { return activations.name(a) }

// MarshalText returns the name of the activation.
func (a Activation) MarshalText() ([]byte, error) { return activations.marshal(a) }

// UnmarshalText accepts the name of an activation, in any case.
func (a *Activation) UnmarshalText(text []byte) error { return activations.unmarshal(a, text) }

// reach returns the range of values that a can give or approach.
func (a Activation) reach() (lo, hi float64) {
	switch a {
	case Sigmoid, Softmax:
		return 0, 1
	case Tanh:
		return -1, 1
	case ReLU:
		return 0, math.Inf(1)
	}
	return math.Inf(-1), math.Inf(1)
}

// givesProbabilities reports whether the values of a can be read as probabilities.
func (a Activation) givesProbabilities() bool { return a == Sigmoid || a == Softmax }
