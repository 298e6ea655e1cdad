package engine

import (
	"math"

	"github.com/backprop/backprop/internal/kernel"
)

// loss returns the loss of the rows that p last scored, each weighted by its share
// of the weight of s. The targets' entropy is still in it. It works from the
// weighted sums, so it stays exact where an output rounds to 0 or 1.
func (p *pass[T]) loss(s *Samples, rows []int) float64 {
	if p.rowMatches != nil {
		return p.softmaxLoss(s, rows)
	}
	out, cols := p.output(), p.spec.outputs()
	total, logs, perWeight := 0.0, logSum{product: 1}, 1/s.Weight
	for i, row := range rows {
		weight, at := s.RowWeight(row)*perWeight, i*out.stride
		targets := p.targets[at : at+cols]
		switch {
		case p.spec.Loss == Poisson: // y − t·z
			for j, t := range targets {
				total += weight * (float64(out.values[at+j]) - float64(t)*float64(out.sums[at+j]))
			}
		case p.spec.Loss != CrossEntropy:
			total += weight / 2 * SquaredDistance(targets, out.values[at:])
		default: // max(z, 0) − t·z − log max(y, 1−y)
			for j, t := range targets {
				z := float64(out.sums[at+j])
				total += weight * ((z+math.Abs(z))/2 - float64(t)*z)
				logs.add(-weight, 0.5+math.Abs(float64(out.values[at+j])-0.5))
			}
		}
	}
	return total + logs.total()
}

// softmaxLoss is loss for Σ t·(log Σ exp(z) − z).
func (p *pass[T]) softmaxLoss(s *Samples, rows []int) float64 {
	total, logs, perWeight := 0.0, logSum{product: 1}, 1/s.Weight
	matches, totals := p.rowMatches, p.rowTotals[:len(rows)]
	for i, row := range rows {
		weight := s.RowWeight(row) * perWeight
		total -= weight * float64(matches[2*i+1])
		logs.add(weight*float64(matches[2*i]), float64(totals[i]))
	}
	return total + logs.total()
}

// SquaredDistance returns Σ (a − b)².
func SquaredDistance[T kernel.Float](a, b []T) (total float64) {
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
