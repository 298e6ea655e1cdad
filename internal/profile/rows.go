package profile

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// This file adds a whole table of rows.

// Rows are those of a fit, with the statistics of their columns.
type Rows struct {
	Inputs, Targets prepare.Data

	// Those of a table that the profile lacks are not read.
	InputStats, ShareStats, TargetStats []prepare.Stats
}

// AddRows adds the rows of a fit, whose inputs e encodes. Its error is that of ctx.
func (p *Profile) AddRows(ctx context.Context, e *prepare.Encoder, r Rows) error {
	counts, err := e.Count(ctx, r.Inputs)
	if err != nil {
		return err
	}
	for j := range e.Fields {
		for i := range p.Inputs.Columns[j].Counts {
			p.Inputs.Columns[j].Counts[i] += float64(counts[e.Fields[j].FirstSlot+i])
		}
	}
	data := [...]prepare.Data{r.Inputs, r.Inputs, r.Targets}
	stats := [...][]prepare.Stats{r.InputStats, r.ShareStats, r.TargetStats}
	for i, t := range p.tables() {
		if err := t.addRows(ctx, data[i], stats[i], t == &p.Shares, p.Rows); err != nil {
			return err
		}
		t.recount(e.Fields)
	}
	p.Rows += int64(len(r.Inputs.Rows))
	p.FittedRows = p.Rows
	p.scheduleSample()
	return nil
}

// addRows merges the columns of d into t, which stands for so many rows already.
func (t *Table) addRows(ctx context.Context, d prepare.Data, stats []prepare.Stats, asShares bool, earlier int64) error {
	// Sorting is the cost, so a sample is drawn from only a few times as many rows.
	const rowsPerValue = 4
	if len(t.Columns) == 0 || stats == nil {
		return nil
	}
	rows, weights := d.Pick(rowsPerValue * t.size)
	for group := range slices.Chunk(span.Indexes(len(t.Columns)), columnsAtOnce) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, values := range d.Gather(rows, group, asShares) {
			j := group[i]
			c, s := &t.Columns[j], stats[j]
			if c.Counts == nil && s.Min <= s.Max {
				news := newSample(values, weights)
				if len(news.values) == 0 { // the rows that were picked all have a gap
					news = sample{values: []float64{s.Mean}}
				}
				c.merge(news, float64(len(d.Rows)-s.Gaps), float64(earlier-c.Gaps), t.size)
				t.Ranges[j] = t.Ranges[j].Join(Range{Min: s.Min, Max: s.Max})
			}
			c.Gaps += int64(s.Gaps)
		}
	}
	return nil
}

// merge makes c's sample one of both its own values and some news, in proportion to the rows
// behind each.
func (c *Column) merge(news sample, rows, earlier float64, size int) {
	// A row of weight 2 gives the same values as two copies of it would.
	count := len(c.Values) + max(len(news.values), int(min(math.Round(news.total()), float64(size))))
	if len(c.Values) > 0 {
		values := slices.Concat(c.Values, news.values)
		weights := slices.Repeat([]float64{earlier / float64(len(c.Values))}, len(c.Values))
		perWeight := rows / news.total()
		for i := range news.values {
			weights = append(weights, news.weight(i)*perWeight)
		}
		news = newSample(values, weights)
	}
	c.Values = c.Values[:min(count, size)]
	news.fillQuantiles(c.Values)
}
