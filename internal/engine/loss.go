package backprop

import "math"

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

// loss returns the loss of the rows that p last scored, each weighted by its share
// of the weight of s. The targets' entropy is still in it. It works from the
// weighted sums, so it stays exact where an output rounds to 0 or 1.
func (p *pass[T]) loss(s *samples, rows []int) float64 {
	out, cols := p.output(), p.cfg.outputs()
	total, logs, perWeight := 0.0, logSum{product: 1}, 1/s.weight
	for i, row := range rows {
		weight, at := s.data.weight(row)*perWeight, i*out.stride
		targets := p.targets[at : at+cols]
		switch {
		case p.cfg.Loss != CrossEntropy:
			total += weight / 2 * squaredDistance(targets, out.values[at:])
		case p.cfg.Output == Softmax: // Σ t·(log Σ exp(z) − z)
			var mass, matched T
			for j, z := range p.sums[at : at+cols] {
				mass += targets[j]
				matched += targets[j] * z
			}
			total -= weight * float64(matched)
			logs.add(weight*float64(mass), float64(p.rowTotals[i]))
		default: // max(z, 0) − t·z − log max(y, 1−y)
			for j, t := range targets {
				z := float64(p.sums[at+j])
				total += weight * ((z+math.Abs(z))/2 - float64(t)*z)
				logs.add(-weight, 0.5+math.Abs(float64(out.values[at+j])-0.5))
			}
		}
	}
	return total + logs.total()
}

func squaredDistance[T float](a, b []T) (total float64) {
	for j, y := range b[:len(a)] {
		total += float64(a[j]-y) * float64(a[j]-y)
	}
	return total
}

// A logSum sums weight·log(x). While the weight stays the same it multiplies the
// values instead, and so takes one logarithm for hundreds of them.
type logSum struct{ sum, weight, product float64 }

func (l *logSum) add(weight, x float64) {
	if weight != l.weight || l.product > 1e200 || l.product < 1e-200 {
		l.restart(weight)
	}
	l.product *= x
}

func (l *logSum) restart(weight float64) { *l = logSum{l.total(), weight, 1} }

func (l *logSum) total() float64 { return l.sum + l.weight*math.Log(l.product) }
