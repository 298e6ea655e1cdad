package backprop

// A Loss measures how far a row's outputs y are from its targets t, after
// scaling. The zero value asks for the default; see [Config].
type Loss uint8

// The losses. Each sums over the outputs, and is 0 for a perfect fit.
const (
	// SquaredError is ½(y−t)².
	SquaredError Loss = iota + 1

	// CrossEntropy is the cross-entropy less the targets' own entropy. It needs
	// a Sigmoid or Softmax output. Targets may lie anywhere in [0, 1], and those
	// of a Softmax need not sum to 1.
	CrossEntropy

	// SplitError is the rule of Tariq Rashid's "Make Your Own Neural Network".
	// Each layer hands its raw error back, split in proportion to the weights,
	// without its own slope. That is the gradient of no loss, so [LBFGS] refuses
	// it. It is reported as SquaredError.
	SplitError
)

var losses = enum[Loss]{"Loss", []string{"Default", "SquaredError", "CrossEntropy", "SplitError"}}

// String returns the name of the loss, such as "CrossEntropy".
func (l Loss) String() string { return losses.name(l) }

// MarshalText returns the name of the loss.
func (l Loss) MarshalText() ([]byte, error) { return losses.marshal(l) }

// UnmarshalText accepts the name of a loss, in any case.
func (l *Loss) UnmarshalText(text []byte) error { return losses.unmarshal(l, text) }
