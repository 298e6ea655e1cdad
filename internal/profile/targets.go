package profile

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// LearnTargets returns the scale for the targets of a fit, which has been added to p. It keeps the
// columns of an earlier one, if that has any, except for those that were made for a constant.
// From then on the scale follows the rows.
func (p *Profile) LearnTargets(earlier prepare.Scale, stats []prepare.Stats, isCentred bool) prepare.Scale {
	t, s := &p.Targets, standardTargets(stats, isCentred)
	for j := range earlier.Scales {
		if !t.Follows || t.Columns[j].Anchor.Spread > 0 {
			s.SetColumn(j, earlier.Column(j))
		}
	}
	t.Follows = true
	t.anchor(isCentred)
	return s
}

// standardTargets returns the scale that standardises each target of a fit. A fit sets wild rows
// aside and weighs all others in full, so this counts all of a long tail, where a Bulk would not.
// Unless centred it has no offsets, and divides by the root mean square.
func standardTargets(stats []prepare.Stats, centred bool) prepare.Scale {
	const rounding = 0x1p-26
	s := unitScale(len(stats))
	for j, c := range stats {
		// Very uneven row weights may cancel a small deviation to 0.
		offset, scale := c.Mean, max(c.Deviation, (c.Max-c.Min)*rounding)
		if !centred {
			offset, scale = 0, math.Hypot(c.Mean, c.Deviation)
		}
		if centred && c.IsConstant() || !kernel.IsFinite(1/scale) {
			scale = 1
		}
		s.Offsets[j], s.Scales[j] = offset, scale
	}
	return s
}

// HasNegativeTarget reports whether any target that p describes has been below zero.
func (p *Profile) HasNegativeTarget() bool {
	return slices.ContainsFunc(p.Targets.Ranges, func(seen Range) bool { return seen.Min < 0 })
}

// UncentreTargets returns what LearnTargets would have, in place of a scale that it centred.
func (p *Profile) UncentreTargets(centred prepare.Scale) prepare.Scale {
	stats := make([]prepare.Stats, len(centred.Scales))
	for j := range stats {
		stats[j].Mean, stats[j].Deviation = centred.Affine(j)
	}
	return p.LearnTargets(prepare.Scale{}, stats, false)
}
