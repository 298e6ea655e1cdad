package learn

import (
	"cmp"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// A relevance says how much each column matters, in proportion to a variance.
type relevance []float64

// ranking returns the columns, the most relevant first.
func (r relevance) ranking() []int {
	order := span.Indexes(len(r))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r[b], r[a]) })
	return order
}

// screen returns the relevance that the first pilot starts from. Among hundreds of columns a
// network fits the noise before it finds the few that matter, so half goes to the columns
// that explain some of the targets on their own. The other half is shared evenly, for those
// that matter only together.
func (l *learner) screen(rows []int) relevance {
	rows = random.Spread(rows, min(max(screenCells/len(l.columns), watchedRows), trialRows))
	found := explained(l.columns, l.Rows, rows, func(i int) []float64 { return l.Rows.Inputs.Stored(rows[i]) })
	all := max(kernel.Sum(found), math.SmallestNonzeroFloat64)
	for j := range found {
		if found[j] > 0 || !l.columns[j].isLookedUp() { // a look-up cannot be scaled down, only left out
			found[j] = found[j]/all + 1/float64(len(found))
		}
	}
	return found
}

// explained returns how much more of the targets' variance each column explains on its own than chance could.
// cells returns the columns of the i-th of some rows of s.
func explained(columns []column, s *engine.Samples, rows []int, cells func(i int) []float64) relevance {
	const pieces = 8
	outputs := s.Targets.Columns
	targets := make([]float64, outputs)
	total, means := 0.0, make([]float64, outputs)
	for _, row := range rows {
		total += s.RowWeight(row)
	}
	for _, row := range rows {
		for k, v := range s.Targets.Row(row, targets) {
			means[k] += s.RowWeight(row) / total * v
		}
	}

	// Each column sorts the rows into bins, the last for gaps. A bin holds its share of the
	// weight, then the weighted sum of each target's residuals.
	knots, bins := make([][]float64, len(columns)), make([][]float64, len(columns))
	for j, c := range columns {
		knots[j] = c.binEdges(pieces)
		bins[j] = make([]float64, (len(knots[j])+len(c.counts)+2)*(1+outputs))
	}
	terms, chance := make([]float64, 1+outputs), 0.0 // chance is what a bin explains of noise
	for i, row := range rows {
		terms[0] = s.RowWeight(row) / total
		for k, v := range s.Targets.Row(row, targets) {
			terms[1+k] = terms[0] * (v - means[k])
		}
		chance += kernel.Dot(terms[1:], terms[1:])
		for j, v := range cells(i) {
			bin := len(bins[j])/len(terms) - 1
			if !math.IsNaN(v) {
				if bin = int(v); columns[j].counts == nil {
					bin = lastAtOrBelow(knots[j], v)
				}
			}
			for k, term := range terms {
				bins[j][bin*len(terms)+k] += term
			}
		}
	}

	found, x := make(relevance, len(columns)), math.Log(float64(10*len(columns)))
	for j := range found {
		between, freedom := 0.0, -1.0
		for bin := range slices.Chunk(bins[j], len(terms)) {
			if bin[0] > 0 {
				between, freedom = between+kernel.Dot(bin[1:], bin[1:])/bin[0], freedom+1
			}
		}
		// By Laurent and Massart's bound, a χ² exceeds this with a chance below exp(−x).
		found[j] = max(0, between-chance*(freedom+2*math.Sqrt(freedom*x)+2*x))
	}
	return found
}

// lastAtOrBelow returns the index of the last knot that is at most v, or else 0. It takes the
// sign bit of a difference, as a branch would miss half the time.
func lastAtOrBelow(knots []float64, v float64) (i int) {
	for n := len(knots); n > 1; n -= n / 2 {
		i += n / 2 &^ int(int64(math.Float64bits(v-knots[i+n/2]))>>63)
	}
	return i
}

// relevance returns, for each column, the variance that it gives the first layer's sums for each
// unit of its own energy. The greatest is 1.
func (m *member) relevance() relevance {
	const (
		mostRows = 128
		least    = 1e-6 // keeps every scale finite
	)
	e, weights := m.encoding, m.net.Weights()
	rows := random.Spread(m.data.Rows, mostRows)
	encoded := make([]float64, m.data.Inputs.Columns)
	effects, energies := make([]float64, len(e.fields)), make([]float64, len(e.fields))
	for _, row := range rows {
		for i, v := range m.data.Inputs.Row(row, encoded)[:e.inputs()] {
			encoded[i] = (v - e.centres[i]) / e.scales[i]
		}
		for j := range e.fields {
			f := &e.fields[j]
			inputs := encoded[f.first:f.end()]
			if len(inputs) == 0 {
				continue
			}
			energies[j] += kernel.Dot(inputs, inputs) / (f.gain * f.gain)
			for unit := range m.layers[1] {
				sum := kernel.Dot(inputs, weights[unit*(1+m.layers[0])+1+f.first:])
				effects[j] += sum * sum
			}
		}
	}
	for j, energy := range energies {
		if energy > 0 {
			effects[j] /= energy
		}
	}
	top := max(slices.Max(effects), math.SmallestNonzeroFloat64)
	for j := range effects {
		if effects[j] = max(effects[j]/top, least); e.fields[j].isLookedUp() {
			effects[j] = math.Ceil(min(e.fields[j].gain, 1)) // in or out, as the screen left it
		}
	}
	return effects
}
