package profile

import (
	"cmp"
	"math"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// This file has a scale follow its column. The scale stays as it is while the column's bulk is
// near the anchor, so that the weights can converge on a steady stream. When it moves, the weights
// make up for that.

// The band around an anchor. A scale that is too wide only slows learning, so it has more slack
// than one that is too narrow. The band starts at nothing, while the sample is rough and the
// weights have little to lose.
const (
	shiftSlack  = 1    // in spreads
	widenSlack  = 0.4  // in the logarithm of the spread
	narrowSlack = 1.1  // likewise
	settledRows = 1024 // by which the band has its full width
)

// StartInputs returns the scale for the first row of a stream, which says nothing yet about any
// input: all are ignored. From then on the scale follows the rows.
func (p *Profile) StartInputs(isCentred bool) prepare.Scale {
	t := p.scaled()
	t.Follows, t.IsCentred = true, isCentred
	s := p.blankScale()
	s.KeepsUnits = true
	return s
}

// StartTargets is StartInputs for the targets, which it leaves as they are.
func (p *Profile) StartTargets(isCentred bool) prepare.Scale {
	p.Targets.Follows, p.Targets.IsCentred = true, isCentred
	s := unitScale(len(p.Targets.Columns))
	s.KeepsUnits = true
	return s
}

// Following reports whether the scales of the inputs and of the targets follow the rows.
func (p *Profile) Following() (inputs, targets bool) { return p.scaled().Follows, p.Targets.Follows }

// anchor takes the present scale to suit the samples.
func (t *Table) anchor(isCentred bool) {
	t.IsCentred = isCentred
	for j := range t.Columns {
		t.Columns[j].Anchor, _ = t.bulk(j)
	}
}

// Unfollow fixes the scales from now on, for the inputs or the targets or both.
func (p *Profile) Unfollow(inputs, targets bool) {
	p.scaled().Follows = p.scaled().Follows && !inputs
	p.Targets.Follows = p.Targets.Follows && !targets
}

// drag moves the anchor of column j if the column has left its band, and returns it as it was
// and as it is. An anchor that has no spread is simply replaced.
func (t *Table) drag(j int, rows int64) (from, to Bulk) {
	c := &t.Columns[j]
	from = c.Anchor
	now, isSampled := t.bulk(j)
	switch {
	case from.Spread == 0:
		c.Anchor = now
	case isSampled: // a flag that has been off for long keeps its scale
		width := min(float64(rows-c.Gaps)/settledRows, 1)
		shift := width * shiftSlack * max(from.Spread, now.Spread)
		c.Anchor.Centre += excess(now.Centre-from.Centre, -shift, shift)
		if growth := excess(math.Log(now.Spread/from.Spread), -width*narrowSlack, width*widenSlack); growth != 0 {
			c.Anchor.Spread *= math.Exp(growth)
		}
		if !isUsable(c.Anchor.Centre, c.Anchor.Spread) { // the change has overflowed
			from, c.Anchor = Bulk{}, now
		}
	}
	return from, c.Anchor
}

// excess returns how much of a change to follow: none from lo to hi, then twice what lies beyond,
// and at most all of it. So slow drift is followed in small steps, and a jump at once.
func excess(change, lo, hi float64) float64 {
	beyond := change - min(max(change, lo), hi)
	return math.Copysign(min(2*math.Abs(beyond), math.Abs(change)), change)
}

func isUsable(offset, scale float64) bool {
	return kernel.IsFinite(offset) && kernel.IsFinite(scale) && scale >= tiniest
}

// moved returns the offset and the scale that are to one bulk as those of c are to another.
func moved(c prepare.ColumnScale, from, to Bulk) (offset, scale float64) {
	if from == to && from.Spread > 0 {
		return c.Offset, c.Scale
	}
	ratio := to.Spread / from.Spread
	offset, scale = to.Centre+(c.Offset-from.Centre)*ratio, c.Scale*ratio
	if !isUsable(offset, scale) { // as when from has no spread
		return to.Centre, cmp.Or(to.Spread, 1)
	}
	return offset, scale
}

// followInput reviews the scale of input j, whose last value was x.
func (p *Profile) followInput(net Network, s *prepare.Scale, j int, x float64) {
	t, old := p.scaled(), s.Column(j)
	from, to := t.drag(j, p.Rows)
	next := old
	switch {
	case to.Spread == 0:
		next = ignored(to.Centre)
	case !isLogarithmic(old):
		offset, scale := moved(old, from, to)
		next = linear(offset, scale, t.Ranges[j])
	case from != to: // a logarithm cannot be shifted, so it is found anew
		next = t.columnScale(j)
		t.Columns[j].Anchor, _ = t.bulk(j)
	}
	if next == old {
		return
	}
	net.RescaleInput(j, next)
	if from != to && from.Spread > 0 && !isLogarithmic(old) {
		raw, z := pivot(next, x)
		ratio, shift := carry(z, old.Clipped(raw), next.Scale/old.Scale, p.maturity())
		net.MapInput(j, ratio, shift)
	}
}

// followTarget reviews the scale of target j, whose last value was y.
func (p *Profile) followTarget(net Network, s *prepare.Scale, j int, y float64) {
	from, to := p.Targets.drag(j, p.Rows)
	if from == to {
		return
	}
	old := s.Column(j)
	var next prepare.ColumnScale
	next.Offset, next.Scale = moved(old, from, to)
	net.RescaleTarget(j, next)
	if from.Spread > 0 {
		raw, z := pivot(next, y)
		ratio, shift := carry((raw-old.Offset)/old.Scale, z, old.Scale/next.Scale, p.maturity())
		net.MapOutput(j, ratio, shift)
	}
}

// pivot returns the ordinary value that is nearest to x, raw and scaled by c.
func pivot(c prepare.ColumnScale, x float64) (raw, z float64) {
	z = min(max((x-c.Offset)/c.Scale, -leastReach), leastReach)
	return c.Offset + z*c.Scale, z
}

// carry returns the line by which weights make up for a change of scale, so that the answers stay
// as they are. It takes the pivot from one scaled value to the other, with the given slope.
//
// But it makes no weight larger, since a slope that was learned on a narrow stretch, or under too
// wide a scale, is mostly noise. And it does only a part, which is the maturity.
func carry(from, to, slope, part float64) (ratio, shift float64) {
	slope = min(slope, 1)
	return 1 + part*(slope-1), part * (to - slope*from)
}

// maturity rises from 0 to 1 as the network learns something worth keeping. Weights that are still
// near their random start suit standardised values, whatever the scale. If they made up for every
// move of a young column of timestamps, their units would be pushed out of use.
func (p *Profile) maturity() float64 {
	if p.FittedRows > 0 {
		return 1
	}
	share := min(float64(p.Rows)/memory, 1)
	return share * share
}
