package profile

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/prepare"
)

// This file makes the scale of an input from its profile. A constant is ignored, a column that is
// skewed like a log-normal one becomes its logarithm, and any other is standardised by its bulk.

// A standardised column is linear over all that training saw and a margin more, within these
// limits. Beyond its knees it rises slowly, so that no cell counts for much more than the others.
const (
	leastReach, linearReach = 3, 6 // in spreads
	kneeMargin, tailWidth   = 0.5, 0.25
)

// How many deviations from the middle of a normal column its outer deciles and quartiles lie.
const decile, quartile = 1.2816, 0.6745

// columnScale returns the scale for column j, which has just been anchored.
func (t *Table) columnScale(j int) prepare.ColumnScale {
	b := t.Columns[j].Anchor
	if b.Spread == 0 {
		return ignored(b.Centre)
	}
	if c, ok := logarithmic(t.Columns[j].sample()); ok && !t.Columns[j].IsTime {
		return c
	}
	return linear(b.Centre, b.Spread, t.Ranges[j])
}

// ignored returns the scale that takes every value to zero.
func ignored(value float64) prepare.ColumnScale { return prepare.ColumnScale{Offset: value, Scale: 1} }

// linear returns the scale that has this offset and scale between its knees.
func linear(offset, scale float64, seen Range) prepare.ColumnScale {
	knee := func(distance float64) float64 { return min(max(distance/scale, leastReach), linearReach) + kneeMargin }
	tail := prepare.Tail{Lo: -knee(offset - seen.Min), Hi: knee(seen.Max - offset), Width: tailWidth}
	return prepare.ColumnScale{Offset: offset, Scale: scale, Tail: tail}
}

// logarithmic returns the scale that standardises log(x − base), if the column is skewed as
// a log-normal one of σ above 1 is. The tail does that, from a knee two deviations below the
// median. The quartiles must agree with the deciles, or else a far group would pass for skew.
func logarithmic(s sample) (prepare.ColumnScale, bool) {
	const knee = -2 // in deviations
	median := s.median()
	skew := func(p, deviations float64) float64 {
		return math.Log((s.quantile(1-p)-median)/(median-s.quantile(p))) / deviations
	}
	sigma := min(skew(0.1, decile), skew(0.25, quartile))
	const chance = 7 // over the root of the values: a σ that so few may show by chance
	if !(sigma > max(1, chance/math.Sqrt(float64(len(s.values)))) && sigma < 10) {
		return prepare.ColumnScale{}, false
	}
	aboveBase := (median - s.quantile(0.1)) / -math.Expm1(-decile*sigma) // of the median
	atKnee := aboveBase * math.Exp(knee*sigma)
	scale := sigma * atKnee
	offset := median - aboveBase + atKnee - knee*scale
	tail := prepare.Tail{Lo: -leastReach - kneeMargin, Hi: knee, Width: 1 / sigma}
	return prepare.ColumnScale{Offset: offset, Scale: scale, Tail: tail}, isUsable(offset, scale)
}

func isLogarithmic(c prepare.ColumnScale) bool { return c.Tail.Hi < 0 }

// unitScale returns a scale that leaves so many columns as they are.
func unitScale(columns int) prepare.Scale {
	return prepare.Scale{Offsets: make([]float64, columns), Scales: slices.Repeat([]float64{1}, columns)}
}

// blankScale returns a scale that ignores every number.
func (p *Profile) blankScale() prepare.Scale {
	s := unitScale(len(p.Inputs.Columns))
	s.Shares = len(p.Shares.Columns) > 0
	s.Tails = make([]prepare.Tail, len(s.Scales))
	s.Clips, s.Lo, s.Hi = true, -prepare.Bound, prepare.Bound
	for j, c := range p.Inputs.Columns {
		if c.Counts != nil { // the scale of a category is not used, but Transform should not erase it
			s.SetColumn(j, linear(0, 1, Range{}))
		}
	}
	return s
}

// LearnInputs returns the scale for the inputs of a fit, which has been added to p. It keeps the
// columns of an earlier one, if there is one, except for those that it ignores. From then on the
// scale follows the rows.
func (p *Profile) LearnInputs(earlier *prepare.Scale) prepare.Scale {
	t, s := p.scaled(), p.blankScale()
	if earlier == nil || !t.Follows || !t.IsCentred {
		t.anchor(true)
	}
	t.Follows = true
	if earlier != nil && !earlier.KeepsUnits {
		s = earlier.Clone()
	}
	for j := range t.Columns {
		switch {
		case t.Columns[j].Counts != nil:
		case earlier == nil || earlier.Ignores(j):
			t.anchorColumn(j)
			s.SetColumn(j, t.columnScale(j))
		case earlier.KeepsUnits:
			s.SetColumn(j, linear(earlier.Offsets[j], earlier.Scales[j], t.Ranges[j]))
		}
	}
	return s
}
