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

// fadeRate is how fast the weights of a drifting input fade, for each spread that it moves.
const fadeRate = 1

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
		t.anchorColumn(j)
	}
}

func (t *Table) anchorColumn(j int) {
	t.Columns[j].Anchor, _ = t.bulk(j)
	t.Columns[j].Reviewed = t.Ranges[j]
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
		growth := excess(math.Log(now.Spread/from.Spread), -width*narrowSlack, width*widenSlack)
		c.Anchor.Spread *= math.Exp(growth)
		shift := width * shiftSlack * c.Anchor.Spread
		c.Anchor.Centre += excess(now.Centre-from.Centre, -shift, shift)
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

// Review has the scale of each input of net follow its column, as steps do now and then. frame is
// that of net.
func (p *Profile) Review(net Network, frame prepare.Frame) {
	for j, c := range p.Inputs.Columns {
		if p.scaled().Follows && c.Counts == nil {
			p.followInput(net, &frame.Inputs.Scale, j)
		}
	}
}

// followInput reviews the scale of input j.
func (p *Profile) followInput(net Network, s *prepare.Scale, j int) {
	t, old := p.scaled(), s.Column(j)
	if isLogarithmic(old) {
		p.followLogarithm(net, old, j)
		return
	}
	from, to := t.drag(j, p.Rows)
	next := ignored(to.Centre)
	if to.Spread > 0 {
		offset, scale := moved(old, from, to)
		next = t.linear(j, offset, scale)
	}
	if next != old {
		net.RescaleInput(j, next)
	}
	if from != to && from.Spread > 0 {
		median := t.Columns[j].sample().median()
		ratio, shift := p.carry(next.Clipped(median), old.Clipped(median), next.Scale/old.Scale)
		kept, front := t.fading(j, from, to)
		net.MapInput(j, ratio*kept, shift+ratio*(1-kept)*next.Clipped(front))
	}
	t.Columns[j].Reviewed = t.Ranges[j]
}

// followLogarithm is followInput for a column whose scale takes its logarithm. The bulk of so long a
// tail varies much from sample to sample, so this looks at the quartiles of the scaled values. And a
// logarithm cannot be shifted, so the scale is found anew.
func (p *Profile) followLogarithm(net Network, old prepare.ColumnScale, j int) {
	t := p.scaled()
	s := t.Columns[j].sample()
	spread := func(c prepare.ColumnScale) float64 {
		return (c.Clipped(s.quantile(0.75)) - c.Clipped(s.quantile(0.25))) / (2 * quartile)
	}
	median, growth := s.median(), math.Log(spread(old))
	if math.Abs(old.Clipped(median)) <= shiftSlack && growth >= -narrowSlack && growth <= widenSlack {
		return
	}
	t.anchorColumn(j)
	next := t.columnScale(j)
	net.RescaleInput(j, next)
	if slope := spread(old) / spread(next); slope > 0 {
		ratio, shift := p.carry(next.Clipped(median), old.Clipped(median), slope)
		net.MapInput(j, ratio, shift)
	}
}

// followTarget reviews the scale of target j.
func (p *Profile) followTarget(net Network, s *prepare.Scale, j int) {
	from, to := p.Targets.drag(j, p.Rows)
	if from == to {
		return
	}
	old := s.Column(j)
	var next prepare.ColumnScale
	next.Offset, next.Scale = moved(old, from, to)
	net.RescaleTarget(j, next)
	if from.Spread > 0 {
		median := p.Targets.Columns[j].sample().median()
		ratio, shift := p.carry((median-old.Offset)/old.Scale, (median-next.Offset)/next.Scale, old.Scale/next.Scale)
		net.MapOutput(j, ratio, shift)
	}
}

// carry returns the line by which weights make up for a change of scale. It takes a column's median
// from one scaled value to the other, with the given slope, as far as the network is mature.
//
// With the true slope, the answers stay as they are. But a weight that was learned on a narrow
// stretch, or under far too wide a scale, is mostly noise. So the slope has a limit.
func (p *Profile) carry(from, to, slope float64) (ratio, shift float64) {
	part := p.maturity()
	slope = min(max(slope, 0), prepare.MostSteepening)
	return 1 + part*(slope-1), part * (to - slope*from)
}

// fading returns the part of the weights of input j to keep as its anchor moves, and the value at
// which the answers should stay as they are. That part is less than all if the column is moving onto
// new ground: its range has grown that way, and its sample has kept up. A clock does so for ever, and
// is so like a constant over a short time that the steps hardly correct its weights. If those stayed
// as they are, they would push their units out of use.
func (t *Table) fading(j int, from, to Bulk) (kept, front float64) {
	c, seen := &t.Columns[j], t.Ranges[j]
	tenth := len(c.Values) / 10
	front = c.Values[len(c.Values)-1-tenth]
	move, growth, lag := to.Centre-from.Centre, seen.Max-c.Reviewed.Max, seen.Max-front
	if move < 0 {
		front = c.Values[tenth]
		move, growth, lag = -move, c.Reviewed.Min-seen.Min, front-seen.Min
	}
	if ground := min(move, growth) / to.Spread * (1 - min(lag/to.Spread, 1)); ground > 0 {
		return math.Exp(-fadeRate * ground), front
	}
	return 1, front
}

// maturity rises from 0 to 1 as the network learns something worth keeping. Weights that are still
// near their random start suit standardised values, whatever the scale.
func (p *Profile) maturity() float64 {
	if p.FittedRows > 0 {
		return 1
	}
	share := min(max(float64(p.Rows-settledRows)/(memory-settledRows), 0), 1)
	return share * share
}
