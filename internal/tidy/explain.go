package tidy

import (
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
)

// An input explains some rows if it marks a set that holds them all, of which they are a fair part,
// and chance would hardly do that.
const (
	leastPart  = 0.25
	mostChance = 1e-3
)

// A mark is the values that some rows have in one input.
type mark struct {
	lo, hi     float64          // of a number; NaN if there is a gap
	categories map[float64]bool // nil for a number

	below, inside, above int // the rows of a sample
}

// inputExplains reports whether some input picks out the rows that have a code: they share some of
// its categories or one value, or lie at one end of it. Then the code is an effect, such as a price.
// An input that holds a code itself does not count, as a failed reading may fill a whole row. Nor
// does a stretch in the middle, which may be the time for which a sensor was down.
func inputExplains(s *engine.Samples, columns []prepare.Column, rows []int, code float64) bool {
	const mostSampled, rowsPerEnd = 1 << 13, 100
	marks, buffer := make([]mark, s.Inputs.Columns), make([]float64, s.Inputs.Columns)
	for j := range marks {
		marks[j] = mark{lo: math.Inf(1), hi: math.Inf(-1)}
		if len(columns) > 0 && columns[j].IsCategorical() {
			marks[j].categories = map[float64]bool{}
		}
	}
	for _, row := range rows {
		for j, x := range s.Inputs.Row(row, buffer) {
			marks[j].add(x)
		}
	}
	sample := random.Spread(s.Rows, mostSampled)
	for _, row := range sample {
		for j, x := range s.Inputs.Row(row, buffer) {
			marks[j].count(x)
		}
	}
	for _, m := range marks {
		isOneValue := m.lo == m.hi
		isCode := isOneValue && (m.lo == code || isNines(m.lo))
		if m.categories == nil && (isCode || !isOneValue && min(m.below, m.above) > len(sample)/rowsPerEnd) {
			continue
		}
		share := float64(m.inside+1) / float64(len(sample)+1)
		chance := float64(len(marks)) * math.Pow(share, float64(len(rows)-max(len(m.categories), 1)))
		if leastPart*share*float64(len(s.Rows)) <= float64(len(rows)) && chance < mostChance {
			return true
		}
	}
	return false
}

func (m *mark) add(x float64) {
	m.lo, m.hi = min(m.lo, x), max(m.hi, x)
	if m.categories != nil && !math.IsNaN(x) {
		m.categories[x] = true
	}
}

func (m *mark) count(x float64) {
	switch {
	case math.IsNaN(m.lo) || m.categories[x]: // rows with a gap are marked by nothing
		m.inside++
	case m.categories != nil || math.IsNaN(x):
	case x < m.lo:
		m.below++
	case x > m.hi:
		m.above++
	default:
		m.inside++
	}
}
