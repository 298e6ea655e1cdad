package engine

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
)

// Online is what a network keeps between single steps, besides its weights.
//
// Most steps are one call of the kernels. A row is looked at in Go only if it lies outside
// the ranges in their tables, if a look is due (at first for every row, later for about one in
// thirty), or for a while after a step has overshot.
type Online struct {
	Clock

	// Seen is what training has seen of each raw input, or nil if that is not known.
	Seen []prepare.Range

	// These are nil unless the side's scale follows the rows. The spec then has none.
	Inputs, Targets *prepare.Running
}

// A Clock counts steps.
type Clock struct {
	Steps     int64 // so far
	Last, Due int64 // Steps at the last look that was due, and at the next
	Looks     int64 // those so far
	Wary      int64 // until Steps reaches this, every step is checked for overshooting
}

// Clone returns a copy that shares nothing with o.
func (o *Online) Clone() Online {
	return Online{o.Clock, slices.Clone(o.Seen), o.Inputs.CloneInto(nil), o.Targets.CloneInto(nil)}
}

// IsSound reports whether the clock and the ranges, as read from a file, can be used.
func (o *Online) IsSound() bool {
	const farOff = 1 << 62 // so that no count overflows
	return min(o.Last, o.Due, o.Looks) >= 0 && o.Last <= o.Steps && max(o.Steps, o.Due, o.Looks) < farOff &&
		!slices.ContainsFunc(o.Seen, func(r prepare.Range) bool {
			return math.IsInf(r.Mean, 0) || !kernel.IsFinite(r.Min/2+r.Max/2) && !(r.Min > r.Max)
		})
}

// needsLook reports whether the next row must be looked at, whatever it holds.
func (c *Clock) needsLook(watches bool) bool { return watches && c.Steps >= c.Due || c.Steps < c.Wary }

// tick ends a look that was due. The gaps vary, so that no period in the rows lines up with them.
func (c *Clock) tick() {
	const looksPerDoubling, mostDoublings = 128, 6
	c.Looks++
	gaps := uint64(1) << min(c.Looks/looksPerDoubling, mostDoublings)
	c.Last, c.Due = c.Steps, c.Steps+int64(random.Mix(uint64(c.Steps))%gaps)
}

// Online implements [Network].
func (e *Engine[T]) Online() *Online { return &e.online }

// SetOnline implements [Network].
func (e *Engine[T]) SetOnline(o Online) {
	for port, was := range e.online.running() {
		if s := &e.sides[port]; was != nil && o.running()[port] == nil {
			s.Unfollow()
		}
	}
	e.online = o
	e.rescale()
}

// copyOnline is SetOnline of a clone, in the memory that e has if it can be.
func (e *Engine[T]) copyOnline(src *Online) {
	o := e.online
	o.Clock, o.Seen = src.Clock, append(o.Seen[:0], src.Seen...)
	if src.Seen == nil {
		o.Seen = nil
	}
	o.Inputs, o.Targets = src.Inputs.CloneInto(o.Inputs), src.Targets.CloneInto(o.Targets)
	e.SetOnline(o)
}

func (o *Online) running() [2]*prepare.Running {
	return [...]*prepare.Running{kernel.InputPort: o.Inputs, kernel.OutputPort: o.Targets}
}

// Frame implements [Network].
func (e *Engine[T]) Frame() prepare.Frame {
	return prepare.Frame{Inputs: e.sides[kernel.InputPort].Encoder, Targets: e.sides[kernel.OutputPort].Encoder}
}

// rescale brings the encoders and the kernels' tables up to date. It does so in place, since
// programs point to them.
func (e *Engine[T]) rescale() {
	e.follow()
	for port := range e.sides {
		for j := range e.sides[port].Fields {
			e.fillTables(kernel.Port(port), j)
		}
	}
}

// follow is rescale for the columns that a running scale has moved, which are mostly few.
func (e *Engine[T]) follow() {
	for port, r := range e.online.running() {
		if r != nil {
			e.sides[port].Follow(r, func(j int) { e.fillTables(kernel.Port(port), j) })
		}
	}
}

func (e *Engine[T]) fillTables(port kernel.Port, j int) {
	s := &e.sides[port]
	if s.Fill(s.table, j, s.lo, s.hi); e.stepTables[port] != nil {
		e.fillStepTable(port, j)
	}
	if port == kernel.OutputPort {
		e.fillUnscale(j)
	}
}

func (e *Engine[T]) fillUnscale(j int) {
	offset, scale := e.sides[kernel.OutputPort].Scale.Affine(j)
	e.unscale.Set(j, offset, scale, 0, 0)
}

// ordinary returns the size beyond which a scaled value is wild. A learned scale has tamed
// its wild values already, so they end up nearer.
func (s *side) ordinary() float64 {
	if s.Scale.Tails != nil {
		return prepare.Bound / 2
	}
	return prepare.Bound
}

// fillStepTable narrows a column's range to the values that need no look.
func (e *Engine[T]) fillStepTable(port kernel.Port, j int) {
	s := &e.sides[port]
	lo, hi := s.Scale.LinearRange(j, max(s.lo, -s.ordinary()), min(s.hi, s.ordinary()))
	if seen := e.online.Seen; port == kernel.InputPort && seen != nil {
		lo, hi = math.Max(lo, seen[j].Min), math.Min(hi, seen[j].Max)
	}
	offset, factor := s.Scale.Factor(j)
	e.stepTables[port].Set(j, offset, factor, lo, hi)
}

// widenSeen adds a row to what has been seen, and reports whether that grew.
func (e *Engine[T]) widenSeen(input []float64) (grew bool) {
	for j := range e.online.Seen {
		// Of a column of categories only gaps count, as the number of a rare one would give it away.
		if seen := &e.online.Seen[j]; !seen.Holds(input[j]) && (e.sides[kernel.InputPort].Fields[j].Dense >= 0 || math.IsNaN(input[j])) {
			seen.Add(input[j])
			e.fillStepTable(kernel.InputPort, j)
			grew = true
		}
	}
	return grew
}

// observe takes a row into the running scales. buffer has room for its inputs.
func (e *Engine[T]) observe(input, target, buffer []float64, weight float64) {
	o, moved := &e.online, false
	if o.Inputs != nil {
		moved = o.Inputs.Observe(e.sides[kernel.InputPort].Numbers(buffer, input), weight)
	}
	if o.Targets != nil && o.Targets.Observe(target, weight) || moved {
		e.follow()
	}
}
