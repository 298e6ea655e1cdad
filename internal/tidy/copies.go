// Package tidy finds the rows that a default fit should not learn as they are: copies of a row,
// and rows whose target cannot be real.
package tidy

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
)

// MergeCopies returns s, or samples in which the first of equal rows has the weight of them all.
// Its error is that of ctx.
func MergeCopies(ctx context.Context, s *engine.Samples) (*engine.Samples, error) {
	originals, err := Originals(ctx, s)
	if originals == nil {
		return s, err
	}
	merged := &engine.Samples{Inputs: s.Inputs, Targets: s.Targets, RowWeights: make([]float64, s.Inputs.Rows)}
	for i, row := range s.Rows {
		merged.RowWeights[originals[i]] += s.RowWeight(row)
		if originals[i] == row {
			merged.Rows = append(merged.Rows, row)
		}
	}
	return merged, nil
}

// Without returns s without some of its rows, which ascend. Its row weights say so too.
func Without(s *engine.Samples, rows []int) *engine.Samples {
	if len(rows) == 0 {
		return s
	}
	rest := &engine.Samples{Inputs: s.Inputs, Targets: s.Targets, RowWeights: make([]float64, s.Inputs.Rows)}
	for _, row := range s.Rows {
		if _, isLeftOut := slices.BinarySearch(rows, row); !isLeftOut {
			rest.RowWeights[row] = s.RowWeight(row)
			rest.Rows = append(rest.Rows, row)
		}
	}
	return rest
}

// Originals returns, for each of the rows in use, the first row that equals it. A copy is no
// new evidence: held out, it would reward learning by heart. But rows that are equal by chance,
// as coarse inputs make them, are evidence, and new rows will equal them too. Then, as when no
// rows are equal, it returns nil. Its error is that of ctx.
func Originals(ctx context.Context, s *engine.Samples) ([]int, error) {
	type group struct {
		first           int32  // plus one
		tag             uint16 // of the hash, which spares reading most rows that differ
		repeats, varies bool
	}
	// Groups of equal inputs, in an open hash table.
	groups, originals := make([]group, 2*len(s.Rows)), slices.Clone(s.Rows)
	copies, repeated, varied := 0, 0, 0
	for i, row := range s.Rows {
		if i%(1<<10) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		inputs := s.Inputs.Stored(row)
		h := random.Hash(inputs)
		at := int(h >> 32 * uint64(len(groups)) >> 32)
		for groups[at].first != 0 && (groups[at].tag != uint16(h) || !slices.EqualFunc(inputs, s.Inputs.Stored(s.Rows[groups[at].first-1]), sameValue)) {
			if at++; at == len(groups) {
				at = 0
			}
		}
		g := &groups[at]
		if g.first == 0 {
			g.first, g.tag = int32(i+1), uint16(h)
			continue
		}
		if !g.repeats {
			g.repeats = true
			repeated++
		}
		if slices.Equal(s.Targets.Stored(row), s.Targets.Stored(s.Rows[g.first-1])) {
			originals[i] = s.Rows[g.first-1]
			copies++
		} else if !g.varies {
			g.varies = true
			varied++
		}
	}
	if copies == 0 || varied > repeated/10 { // copies would agree on their targets
		return nil, nil
	}
	var distinct []int
	for i, row := range s.Rows {
		if originals[i] == row {
			distinct = append(distinct, row)
		}
	}
	if repeatsByChance(&s.Inputs, distinct) {
		return nil, nil
	}
	return originals, nil
}

func sameValue(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

// repeatsByChance reports whether a new row would often equal one of some distinct rows, if
// its columns were drawn each on its own.
func repeatsByChance(inputs *prepare.Table, rows []int) bool {
	const often, mostSampled, manyValues = 0.1, 1 << 10, 20
	sample := random.Spread(rows, mostSampled)
	matches, column := float64(len(rows)), make([]uint64, len(sample))
	for j := 0; j < inputs.Stride && matches >= often; j++ {
		fractions := false
		for i, row := range sample {
			v := inputs.Stored(row)[j]
			column[i], fractions = math.Float64bits(v), fractions || math.Abs(v-math.Round(v)) > 0
		}
		slices.Sort(column)
		pairs, values := 0, 0
		for start, end := 0, 1; start < len(column); end++ {
			if end == len(column) || column[end] != column[start] {
				pairs, values, start = pairs+(end-start)*(end-start), values+1, end
			}
		}
		if fractions && values == len(sample) && values >= manyValues { // a measurement, which never repeats
			return false
		}
		matches *= float64(pairs) / float64(len(sample)*len(sample))
	}
	return matches >= often
}
