// Package rehearse makes rows that stand in for those that a network has learned from.
//
// The earlier rows are gone, but the profile has the distribution of each column, and the network
// has their answers. Nothing says which cells went together, so that is taken from the new rows.
// A fit to the new rows and these is then much like one to all the rows.
package rehearse

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// A Past is a trained network, and the profile of its rows.
type Past struct {
	Net     engine.Network
	Profile *profile.Profile
}

// A Rehearsal is some drawn rows, with the network's answers as their targets.
type Rehearsal struct {
	*engine.Samples
	Worth // of the rows in use

	// Familiar has the new rows, of a sample, that lie where the earlier ones did. Only those can
	// contradict them.
	Familiar []int

	// TargetSamples show how widely the earlier targets lay, which the answers do not.
	TargetSamples [][]float64

	// These are by row of the tables.
	donors      []int  // the new row from which it has some cells
	isUncovered []bool // it lies where the new rows are scarce
}

const (
	mostCompared  = 1 << 13 // new rows, which show where they lie and which cells go together
	columnsAtOnce = 16      // that are gathered in one pass over the rows
)

// Draw returns the rows to learn beside some new ones, by a fit that keeps the weights or by one
// from random weights. It returns nil if the network has no finite answer for them. Its error is
// that of ctx.
func (p Past) Draw(ctx context.Context, pool *parallel.Pool, news *engine.Samples,
	worth Worth, keepsWeights bool, seed uint64) (*Rehearsal, error) {
	if spec := p.Net.Spec(); spec.LogAnswers { // a target is a chance, not its logarithm
		spec.LogAnswers = false
		p.Net = p.Net.CloneAs(spec)
	}
	donors := random.Spread(news.Rows, mostCompared)
	drawers, err := p.drawers(ctx, news, donors)
	if err != nil {
		return nil, err
	}
	count, r := worth.count(len(news.Rows), keepsWeights), random.Rehearsal.New(seed+uint64(p.Profile.Rows))
	inputs := prepare.NewTable(make([]float64, count*len(drawers)), count, len(drawers))
	drawn := &Rehearsal{Samples: &engine.Samples{Inputs: inputs}, Worth: worth, TargetSamples: p.Profile.TargetSamples()}
	encoder, turns := p.Net.Frame().Inputs, r.Perm(len(donors))
	for row := 0; row < count && ctx.Err() == nil; row++ {
		donor := turns[row%len(turns)]
		drawRow(inputs.Stored(row), drawers, donor, r)
		encoder.Relate(inputs.Stored(row), func(int) float64 { return r.Float64() })
		drawn.donors = append(drawn.donors, donors[donor])
		if _, err := encoder.Scale.Total(inputs.Stored(row)); err == nil { // shares need a total
			drawn.Rows = append(drawn.Rows, row)
		}
	}
	if len(drawn.Rows) == 0 || !p.answer(ctx, pool, drawn.Samples) {
		return nil, ctx.Err()
	}
	if spec := p.Net.Spec(); spec.Output() == kernel.Softmax && !keepsWeights {
		p.climb(ctx, pool, drawn.Samples, drawers, r)
	}
	return drawn, p.compare(ctx, drawn, news.Use(engine.Spec{}, donors))
}

// drawers returns the drawer for each input. Its error is that of ctx.
func (p Past) drawers(ctx context.Context, news *engine.Samples, donors []int) (drawers []drawer, err error) {
	fields := p.Net.Frame().Inputs.Fields
	for some := range slices.Chunk(span.Indexes(len(fields)), columnsAtOnce) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for k, cells := range news.InputData().Gather(donors, some, false) {
			drawers = append(drawers, newDrawer(p.Profile, &fields[some[k]], some[k], cells))
		}
	}
	return drawers, nil
}

// drawRow fills the cells of one row. Rows range from those that follow their donor to those whose
// cells are each drawn alone, and so cover both where the new rows lie and the space between. Most
// are of the looser kind, as near the donors the new rows themselves speak.
func drawRow(cells []float64, drawers []drawer, donor int, r *rand.Rand) {
	looseness := math.Sqrt(r.Float64())
	for j, d := range drawers {
		if r.Float64() < looseness {
			cells[j] = d.alone(r)
		} else {
			cells[j] = d.like(donor, r)
		}
	}
}

// answer gives some rows the network's answers as their targets, and reports whether it could.
func (p Past) answer(ctx context.Context, pool *parallel.Pool, s *engine.Samples) bool {
	answers, err := p.Net.Answers(ctx, pool, s)
	if err != nil {
		return false
	}
	outputs := len(answers) / len(s.Rows)
	s.Targets = prepare.NewTable(make([]float64, s.Inputs.Rows*outputs), s.Inputs.Rows, outputs)
	for i, row := range s.Rows {
		copy(s.Targets.Stored(row), answers[i*outputs:])
	}
	return true
}

// Beside returns the new rows, in their places, followed by those of r, and a description of each of the
// latter. An earlier row weighs as much as a new one does on average.
func (r *Rehearsal) Beside(news *engine.Samples) (all *engine.Samples, rehearsed []holdout.Rehearsed) {
	first, rows := news.Inputs.Rows, news.Inputs.Rows+len(r.Rows)
	all = &engine.Samples{
		Inputs:     prepare.NewTable(make([]float64, rows*r.Inputs.Columns), rows, r.Inputs.Columns),
		Targets:    prepare.NewTable(make([]float64, rows*r.Targets.Columns), rows, r.Targets.Columns),
		RowWeights: make([]float64, rows),
	}
	add := func(to int, s *engine.Samples, row int, weight float64) {
		inputs, targets := all.Inputs.Stored(to), all.Targets.Stored(to)
		copy(inputs, s.Inputs.Row(row, inputs))
		copy(targets, s.Targets.Row(row, targets))
		all.RowWeights[to] = weight
		all.Rows = append(all.Rows, to)
	}
	meanWeight := 0.0
	for _, row := range news.Rows {
		add(row, news, row, news.RowWeight(row))
		meanWeight += news.RowWeight(row) / float64(len(news.Rows))
	}
	for i, row := range r.Rows {
		add(first+i, r.Samples, row, meanWeight*float64(r.Worth)/float64(len(r.Rows)))
		rehearsed = append(rehearsed, holdout.Rehearsed{Donor: r.donors[row], IsUncovered: r.isUncovered[row]})
	}
	return all, rehearsed
}
