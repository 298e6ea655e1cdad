package optimize

import (
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// A Penalty is ½·decay·Σ factor·(point − anchor)², which an optimiser adds to the loss. It has
// an anchor or groups, not both; outside the groups the factor is 1.
type Penalty[T kernel.Float] struct {
	decay  float64
	anchor []T       // nil is zero
	parts  []part[T] // in ascending order
}

// A Group is some parts of a point that share a factor.
type Group[T kernel.Float] struct {
	Parts   []span.Range // each of whole vectors
	decay   float64
	scalars [2]T // for Combine: 1, and what the factor adds to the decay
}

// SetFactor may be called between the steps of a Descent.
func (g *Group[T]) SetFactor(factor float64) { g.scalars = [2]T{1, T(g.decay * (factor - 1))} }

type part[T kernel.Float] struct {
	span.Range
	group *Group[T]
}

// NewPenalty returns a penalty that draws a point to zero. Its groups start with the factor 1.
func NewPenalty[T kernel.Float](decay float64, groups ...*Group[T]) Penalty[T] {
	p := Penalty[T]{decay: decay}
	for _, g := range groups {
		g.decay = decay
		g.SetFactor(1)
		for _, r := range g.Parts {
			p.parts = append(p.parts, part[T]{r, g})
		}
	}
	slices.SortFunc(p.parts, func(a, b part[T]) int { return a.From - b.From })
	return p
}

// NewAnchoredPenalty returns a penalty that draws a point to an anchor.
func NewAnchoredPenalty[T kernel.Float](decay float64, anchor []T) Penalty[T] {
	return Penalty[T]{decay: decay, anchor: anchor}
}

// correct appends what adds to a gradient all of the penalty's but decay·point. The gradient is
// that of a range of the point, which splits no part.
func (p *Penalty[T]) correct(plan *kernel.Program[T], gradient, point []T, r span.Range) {
	if p.anchor != nil {
		plan.Combine(gradient[:r.Len()], gradient, p.anchor[r.From:], []T{1, T(-p.decay)})
	}
	first, _ := slices.BinarySearchFunc(p.parts, r.From, func(a part[T], at int) int { return a.From - at })
	for _, a := range p.parts[first:] {
		if a.From >= r.To {
			break
		}
		g := gradient[a.From-r.From : a.To-r.From]
		plan.Combine(g, g, point[a.From:], a.group.scalars[:])
	}
}

// value returns the penalty at a point. With an anchor it overwrites spare, which is as long.
func (p *Penalty[T]) value(v *kernel.Vectors[T], point, spare []T) float64 {
	if p.anchor != nil {
		v.Combine(spare, 1, point, -1, p.anchor)
		point = spare
	}
	twice := p.decay * v.Dot(point, point)
	for _, a := range p.parts {
		twice += float64(a.group.scalars[1]) * v.Dot(point[a.From:a.To], point[a.From:])
	}
	return twice / 2
}
