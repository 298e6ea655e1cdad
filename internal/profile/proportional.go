package profile

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// A number that follows a long tail in proportion, as a bill follows an amount, is better learned
// from the plain value than from a bent one. Only the rows can show that, as it joins two columns.

const (
	// tailRows is enough to see a tail by, and keeps that far cheaper than an epoch.
	tailRows = 2048

	mostTargets   = 8    // that are tried
	leastGain     = 0.15 // of the variance that the bent values leave unexplained
	tailReach     = 8    // times that of the sample, within which an extreme belongs to its tail
	columnsAtOnce = 256
)

// Straighten makes s linear over the long tails that a target follows. The targets are numbers,
// and the error is that of ctx.
func (p *Profile) Straighten(ctx context.Context, s *prepare.Scale, r Rows) error {
	t := p.scaled()
	bent := slices.DeleteFunc(span.Indexes(len(t.Columns)), func(j int) bool {
		c, seen := s.Column(j), t.Ranges[j]
		return s.Ignores(j) || seen.Min > seen.Max || c.IsLinearAt(seen.Min) && c.IsLinearAt(seen.Max)
	})
	if len(bent) == 0 {
		return nil
	}
	rows, weights := r.Inputs.Pick(tailRows)
	answers := r.Targets.Gather(rows, span.Indexes(min(r.Targets.Columns, mostTargets)), false)
	for _, y := range answers {
		hideWild(y)
	}
	for group := range slices.Chunk(bent, columnsAtOnce) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, values := range r.Inputs.Gather(rows, group, s.Shares) {
			j := group[i]
			s.SetColumn(j, straightened(s.Column(j), t.Ranges[j], values, weights, answers))
		}
	}
	return nil
}

// straightened returns c, or a linear scale if that explains an answer clearly better.
func straightened(c prepare.ColumnScale, seen Range, values, weights []float64, answers [][]float64) prepare.ColumnScale {
	all := newSample(values, weights)
	if len(all.values) == 0 {
		return c
	}
	// A tail with a gap in it, such as a code for "unknown", is not worth the room.
	sound := all.within(all.fences(len(all.values)))
	if len(sound.values)+mostWild(len(all.values)) < len(all.values) {
		return c
	}
	mean, deviation := sound.moments()
	reach := max(sound.most()-mean, mean-sound.least())
	if whole := max(seen.Max-mean, mean-seen.Min); whole <= tailReach*reach {
		reach = whole
	}
	plain := linear(mean, max(deviation, reach/linearReach), seen)
	left := func(c prepare.ColumnScale) float64 { return 1 - mostExplained(c, sound, values, answers) }
	chance := 2 / float64(len(all.values))
	if isUsable(plain.Offset, plain.Scale) && left(plain) < (1-leastGain-chance)*left(c) {
		return plain
	}
	return c
}

// mostExplained returns the largest squared correlation of a target with the scaled values,
// over the rows where neither is wild.
func mostExplained(c prepare.ColumnScale, sound sample, values []float64, answers [][]float64) (most float64) {
	for _, answer := range answers {
		var n, x, y, xx, yy, xy float64
		for i, v := range values {
			if b := answer[i]; v >= sound.least() && v <= sound.most() && !math.IsNaN(b) {
				a := c.Clipped(v)
				n, x, y, xx, yy, xy = n+1, x+a, y+b, xx+a*a, yy+b*b, xy+a*b
			}
		}
		if r2 := (n*xy - x*y) * (n*xy - x*y) / ((n*xx - x*x) * (n*yy - y*y)); r2 > most {
			most = r2
		}
	}
	return most
}

// hideWild standardises values, and puts NaN in place of the wild ones.
func hideWild(values []float64) {
	s := newSample(values, nil)
	if len(s.values) == 0 {
		return
	}
	lo, hi := s.fences(mostWild(len(s.values)))
	mean, deviation := s.within(lo, hi).moments()
	for i, v := range values {
		if values[i] = (v - mean) / deviation; v < lo || v > hi {
			values[i] = math.NaN()
		}
	}
}
