package profile

import (
	"math"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
)

// This file adds rows one at a time. Most of them only count: a row changes the samples now and
// then, and the ranges if it lies beyond them.

const (
	// memory is the mean age, in rows, of the values in the samples of a long stream.
	memory = 8192

	// Scales are reviewed each time that the rows have grown by one part in reviewShare, and
	// at least every reviewGap rows, as far as rows are sampled that often.
	reviewShare, reviewGap = 16, 256
)

// Covers reports whether each value of a row is a number within the range of its column.
func (p *Profile) Covers(input, target []float64) bool {
	return p.Inputs.covers(input) && p.Targets.covers(target)
}

func (t *Table) covers(row []float64) bool {
	row = row[:len(t.Ranges)]
	for j, seen := range t.Ranges {
		if !seen.Holds(row[j]) {
			return false
		}
	}
	return true
}

// AddRow adds a row that net has accepted, and has the scales of net follow. isCovered is the
// result of Covers.
func (p *Profile) AddRow(net Network, input, target []float64, isCovered bool) {
	p.Rows++
	if !isCovered || p.Rows >= p.nextSample || p.Inputs.unfilled > 0 {
		p.addRow(net, input, target)
	}
}

func (p *Profile) addRow(net Network, input, target []float64) {
	isSampled := p.Rows >= p.nextSample
	isReviewed := isSampled && p.Rows >= p.nextReview
	chance := random.Mix(uint64(p.Rows))
	if isSampled {
		// The gaps vary, so that no period in the rows lines up with them.
		meanGap := max(min(p.Rows, memory)/int64(p.Inputs.size), 1)
		p.nextSample = p.Rows + 1 + int64(chance%uint64(2*meanGap-1))
	}
	if isReviewed {
		p.nextReview = p.Rows + min(p.Rows/reviewShare, reviewGap)
	}

	frame, scaled := net.Frame(), p.scaled()
	total, _ := frame.Inputs.Scale.Total(input) // the row was accepted, so it has one
	for j, x := range input {
		c := &p.Inputs.Columns[j]
		switch {
		case math.IsNaN(x):
			c.Gaps++
			continue
		case c.Counts != nil:
			c.count(&frame.Inputs.Fields[j], x)
			continue
		}
		isBeyond := p.Inputs.add(j, x, isSampled, chance)
		if scaled != &p.Inputs {
			x /= total
			isBeyond = scaled.add(j, x, isSampled, chance)
		}
		// A new extreme that the scale bends, or ignores, does not wait for the next review.
		if scaled.Follows && (isReviewed || isBeyond && !frame.Inputs.Scale.Column(j).IsLinearAt(x)) {
			p.followInput(net, &frame.Inputs.Scale, j, x)
		}
	}
	for j, y := range target[:len(p.Targets.Columns)] {
		isBeyond := p.Targets.add(j, y, isSampled, chance)
		if p.Targets.Follows && (isReviewed || isBeyond && p.Targets.Columns[j].Anchor.Spread == 0) {
			p.followTarget(net, &frame.Targets.Scale, j, y)
		}
	}
}

// add takes a number into column j, and reports whether it lies beyond the earlier ones. Every
// number joins a sample that has room. After that, one that isSampled replaces one at random.
func (t *Table) add(j int, x float64, isSampled bool, chance uint64) (isBeyond bool) {
	if isBeyond = !t.Ranges[j].Holds(x); isBeyond {
		t.Ranges[j] = t.Ranges[j].join(Range{x, x})
	}
	c := &t.Columns[j]
	if n := len(c.Values); n < t.size {
		c.Values = append(c.Values, math.Inf(1))
		replace(c.Values, n, x)
		if n+1 == t.size {
			t.unfilled--
		}
	} else if isSampled {
		replace(c.Values, int(random.Mix(chance+uint64(j))>>32*uint64(n)>>32), x)
	}
	return isBeyond
}

// replace puts x in place of sorted[at], and keeps the order.
func replace(sorted []float64, at int, x float64) {
	place := countBelow(sorted, x)
	if place > at {
		place--
		copy(sorted[at:place], sorted[at+1:])
	} else {
		copy(sorted[place+1:at+1], sorted[place:])
	}
	sorted[place] = x
}

// A Network is what a stream's rows are scaled for; see engine.Network.
type Network interface {
	Frame() prepare.Frame
	RescaleInput(j int, c prepare.ColumnScale)
	RescaleTarget(j int, c prepare.ColumnScale)
	MapInput(j int, ratio, shift float64)
	MapOutput(j int, ratio, shift float64)
}
