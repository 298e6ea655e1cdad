package rehearse

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// This file finds where the new rows and the earlier ones lie apart. Each input, and the class, sorts
// the rows into bins. A side is scarce in a bin if it has under so much of the other's share there.
const scarce = 0.25

// A column of numbers gets so many bins, as far as there are new rows to fill them.
const leastBins, mostBins, rowsPerBin = 2, 8, 16

// A binning sorts the cells of one column.
type binning struct {
	earlier []float64 // the share of each bin
	binOf   func(cell float64) int
}

// compare sets the Familiar and the uncovered rows of r. Its error is that of ctx.
func (p Past) compare(ctx context.Context, r *Rehearsal, news *engine.Samples) error {
	isStrange := make([]bool, len(news.Rows))
	r.isUncovered = make([]bool, r.Inputs.Rows)
	mark := func(b binning, drawn, recent []float64) {
		shares := sharesOf(recent, len(b.earlier), b.binOf)
		isScarce := make([]bool, len(shares))
		for bin, share := range shares {
			isScarce[bin] = share < scarce*b.earlier[bin]
		}
		if !slices.Contains(isScarce, true) {
			drawn = nil
		}
		for i, cell := range drawn {
			if isScarce[b.binOf(cell)] {
				r.isUncovered[r.Rows[i]] = true
			}
		}
		for i, cell := range recent {
			if bin := b.binOf(cell); b.earlier[bin] < scarce*shares[bin] {
				isStrange[i] = true
			}
		}
	}

	fields := p.Net.Frame().Inputs.Fields
	for some := range slices.Chunk(span.Indexes(len(fields)), columnsAtOnce) {
		if err := ctx.Err(); err != nil {
			return err
		}
		drawn, recent := r.InputData().Gather(r.Rows, some, false), news.InputData().Gather(news.Rows, some, false)
		for k, j := range some {
			mark(p.binning(j, &fields[j], min(max(len(news.Rows)/rowsPerBin, leastBins), mostBins)), drawn[k], recent[k])
		}
	}
	if spec := p.Net.Spec(); spec.Output() == kernel.Sigmoid || spec.Output() == kernel.Softmax {
		drawn, binOf := classes(r.Samples), func(class float64) int { return int(class) }
		mark(binning{sharesOf(drawn, r.Targets.Columns+1, binOf), binOf}, drawn, classes(news))
	}
	for i, row := range news.Rows {
		if !isStrange[i] {
			r.Familiar = append(r.Familiar, row)
		}
	}
	return nil
}

func sharesOf(cells []float64, bins int, binOf func(float64) int) []float64 {
	shares := make([]float64, bins)
	for _, cell := range cells {
		shares[binOf(cell)] += 1 / float64(len(cells))
	}
	return shares
}

// binning returns that of input j: by category, or into at most so many equal parts of the earlier
// numbers. Gaps have a bin of their own, and so do numbers beyond the earlier ones.
func (p Past) binning(j int, f *prepare.Field, parts int) binning {
	c, seen := &p.Profile.Inputs.Columns[j], p.Profile.Inputs.Ranges[j]
	if f.IsCategorical() {
		return binning{levelShares(c), func(cell float64) int { return levelOf(f, cell) }}
	}
	var edges []float64 // none is the greatest value, which would leave the last part empty
	for part := 1; part < parts && len(c.Values) > 0; part++ {
		if edge := c.Values[part*(len(c.Values)-1)/parts]; edge < c.Values[len(c.Values)-1] {
			edges = append(edges, edge)
		}
	}
	gap, beyond := len(edges)+1, len(edges)+2
	binOf := func(cell float64) int {
		switch {
		case math.IsNaN(cell):
			return gap
		case !seen.Holds(cell):
			return beyond
		}
		bin, _ := slices.BinarySearch(edges, cell)
		return bin
	}
	shares, gaps := sharesOf(c.Values, beyond+1, binOf), p.Profile.GapShare(j)
	for bin := range shares {
		shares[bin] *= 1 - gaps
	}
	shares[gap] = gaps
	return binning{shares, binOf}
}

// classes draws a class for each row, with the chances that its targets give. What those leave short
// of 1 is one more class.
func classes(s *engine.Samples) []float64 {
	drawn, buffer := make([]float64, len(s.Rows)), make([]float64, s.Targets.Columns)
	for i, row := range s.Rows {
		targets := s.Targets.Row(row, buffer)
		rest := (float64(random.Mix(uint64(i))>>11) + 0.5) / (1 << 53) * max(kernel.Sum(targets), 1)
		for _, chance := range targets {
			rest -= chance
			if rest > 0 {
				drawn[i]++
			}
		}
	}
	return drawn
}

// Uncovered returns r without the rows that the new ones can replace, or nil if that is all of them.
func (r *Rehearsal) Uncovered() *Rehearsal {
	rest := *r
	rest.Samples = &engine.Samples{Inputs: r.Inputs, Targets: r.Targets}
	for _, row := range r.Rows {
		if r.isUncovered[row] {
			rest.Rows = append(rest.Rows, row)
		}
	}
	if rest.Rows == nil {
		return nil
	}
	rest.Worth *= Worth(len(rest.Rows)) / Worth(len(r.Rows))
	return &rest
}

// IsInOtherUnits reports whether most inputs of some new rows lie so far from the earlier ones, beside
// their spread, that no one scale could serve both.
func (p Past) IsInOtherUnits(news *engine.Samples) bool {
	const mostRows, mostWidths = 256, 200
	inputs := p.Profile.Inputs.Columns
	deciles := func(sorted []float64) (lo, hi float64) {
		return sorted[len(sorted)/10], sorted[len(sorted)-1-len(sorted)/10]
	}
	lead := 0 // of the inputs that lie apart, over those that do not
	for j, cells := range news.InputData().Gather(random.Spread(news.Rows, mostRows), span.Indexes(len(inputs)), false) {
		cells = slices.DeleteFunc(cells, math.IsNaN)
		if len(cells) == 0 || len(inputs[j].Values) == 0 {
			lead--
			continue
		}
		slices.Sort(cells)
		lo, hi := deciles(cells)
		oldLo, oldHi := deciles(inputs[j].Values)
		switch width := min(hi-lo, oldHi-oldLo); {
		case width > 0 && max(hi, oldHi)-min(lo, oldLo) > mostWidths*width:
			lead++
		case width > 0:
			lead--
		}
	}
	return lead > 0
}
