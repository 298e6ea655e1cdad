package profile

import "math"

// This file serves a fit that follows earlier training.

// Worth returns how many rows the network's answers stand for. Steps count only as far back as the
// samples remember them.
func (p *Profile) Worth() float64 { return float64(p.FittedRows + min(p.Rows-p.FittedRows, memory)) }

// Discount has the earlier rows count as about so many. Their distribution and ranges stay.
func (p *Profile) Discount(rows float64) {
	share := min(rows/float64(max(p.Rows, 1)), 1)
	discounted := func(count int64) int64 { return int64(math.Ceil(share * float64(count))) }
	for _, t := range p.tables() {
		for j := range t.Columns {
			c := &t.Columns[j]
			c.Gaps = discounted(c.Gaps)
			for i := range c.Counts {
				c.Counts[i] *= share
			}
		}
	}
	p.Rows, p.FittedRows = discounted(p.Rows), discounted(p.FittedRows)
	p.nextReview = min(p.nextReview, p.Rows+reviewGap)
}

// TargetSamples returns, for each target that p describes, its sample and the ends of its range.
func (p *Profile) TargetSamples() (samples [][]float64) {
	for j, c := range p.Targets.Columns {
		seen := p.Targets.Ranges[j]
		samples = append(samples, append([]float64{seen.Min, seen.Max}, c.Values...))
	}
	return samples
}

// GapShare returns the share of the rows that have a gap in input j.
func (p *Profile) GapShare(j int) float64 {
	return float64(p.Inputs.Columns[j].Gaps) / float64(max(p.Rows, 1))
}

// Quantile returns the cell of input j, which holds numbers, that a share of the rows lie below.
// Gaps come first. The outermost shares give the least and the greatest number, as the sample
// misses what is rare, such as a flag that is seldom set.
func (p *Profile) Quantile(j int, share float64) float64 {
	const endShare = 0.25 // of that of one value in the sample
	c := &p.Inputs.Columns[j]
	gaps := p.GapShare(j)
	if share < gaps || len(c.Values) == 0 {
		return math.NaN()
	}
	size := float64(len(c.Values))
	switch place := (share - gaps) / (1 - gaps) * size; {
	case place < endShare:
		return p.Inputs.Ranges[j].Min
	case place < size-endShare:
		return c.Values[int(place)]
	}
	return p.Inputs.Ranges[j].Max
}
