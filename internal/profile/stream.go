package profile

import (
	"math"
	"math/bits"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
)

// This file adds rows one at a time. Most of them only count: a row changes the samples now and
// then, and the ranges if it lies beyond them.

const (
	// memory is the mean age, in rows, of the values in the samples of a long stream.
	memory = 8192

	// Scales are reviewed each time that the rows have grown fourfold, and then at even gaps.
	reviewGrowth, reviewGap = 4, 1024
)

// Novel appends to dst the inputs of a row that are not numbers within the range of their column.
func (p *Profile) Novel(dst []int, input []float64) []int {
	for j, seen := range p.Inputs.Ranges[:len(input)] {
		if !seen.Holds(input[j]) {
			dst = append(dst, j)
		}
	}
	return dst
}

// OnlyCounts reports whether the next row needs no more than Rows++, if the ranges hold it.
func (p *Profile) OnlyCounts() bool { return p.Rows+1 < p.nextSample && p.Inputs.unfilled == 0 }

// HoldsMost reports whether a steady stream has so many rows that the ranges will hold most of
// the next. After n rows, a value is a new extreme with a chance of 2/n.
func (p *Profile) HoldsMost() bool { return p.Rows > 8*int64(len(p.Inputs.Ranges)) }

// A visit is what is to be done with the cells of one row.
type visit struct {
	net                   Network
	frame                 prepare.Frame
	total                 float64 // by which the inputs become shares
	chance                uint64
	isSampled, isReviewed bool
}

// AddRow adds a row that net has accepted, and has the scales of net follow. frame is that of net,
// and novel is the result of Novel.
func (p *Profile) AddRow(net Network, frame prepare.Frame, input, target []float64, novel []int) {
	takesAll := !p.OnlyCounts() || frame.Inputs.Scale.Shares
	p.Rows++
	v := visit{net: net, frame: frame, chance: random.Mix(uint64(p.Rows))}
	v.total, _ = frame.Inputs.Scale.Total(input) // the row was accepted, so it has one
	v.isSampled = p.Rows >= p.nextSample
	v.isReviewed = v.isSampled && p.Rows >= p.nextReview
	if v.isSampled {
		p.scheduleSample()
	}
	if v.isReviewed {
		p.nextReview = p.Rows + min((reviewGrowth-1)*min(p.Rows, reviewGap), reviewGap)
	}

	if takesAll {
		for j, x := range input {
			p.addInput(&v, j, x)
		}
	} else {
		for _, j := range novel {
			p.addInput(&v, j, input[j])
		}
	}
	for j, y := range target[:len(p.Targets.Columns)] {
		isBeyond := p.Targets.add(&v, j, y)
		if p.Targets.Follows && (v.isReviewed || isBeyond && p.Targets.Columns[j].Anchor.Spread == 0) {
			p.followTarget(net, &frame.Targets.Scale, j)
		}
	}
}

// scheduleSample chooses the next row to sample. The gaps vary, so that no period in the rows lines
// up with them.
func (p *Profile) scheduleSample() {
	meanGap := max(min(p.Rows, memory)/int64(p.Inputs.size), 1)
	p.nextSample = p.Rows + 1 + int64(random.Mix(uint64(p.Rows))%uint64(2*meanGap-1))
}

func (p *Profile) addInput(v *visit, j int, x float64) {
	c, e := &p.Inputs.Columns[j], v.frame.Inputs
	switch {
	case math.IsNaN(x):
		c.Gaps++
		return
	case c.Counts != nil:
		c.count(&e.Fields[j], x)
		return
	}
	isBeyond := p.Inputs.add(v, j, x)
	if e.Scale.Shares {
		x /= v.total
		isBeyond = p.Shares.add(v, j, x)
	}
	// A new extreme that the scale bends, or ignores, does not wait for the next review.
	if p.scaled().Follows && (v.isReviewed || isBeyond && !e.Scale.Column(j).IsLinearAt(x)) {
		p.followInput(v.net, &e.Scale, j)
	}
}

// add takes a number into column j, and reports whether it lies beyond the earlier ones. Every
// number joins a sample that has room. After that, one of a sampled row replaces one at random.
func (t *Table) add(v *visit, j int, x float64) (isBeyond bool) {
	isBeyond = !t.Ranges[j].Holds(x)
	if isBeyond {
		t.Ranges[j] = t.Ranges[j].Join(Range{Min: x, Max: x})
	}
	c := &t.Columns[j]
	if n := len(c.Values); n < t.size {
		c.Values = append(c.Values, math.Inf(1))
		replace(c.Values, n, x)
		if n+1 == t.size {
			t.unfilled--
		}
	} else if v.isSampled {
		at, _ := bits.Mul64(random.Mix(v.chance+uint64(j)), uint64(n))
		replace(c.Values, int(at), x)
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
	RescaleInput(j int, c prepare.ColumnScale)
	RescaleTarget(j int, c prepare.ColumnScale)
	MapInput(j int, ratio, shift float64)
	MapOutput(j int, ratio, shift float64)
}
