package recipe

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
	"github.com/backprop/backprop/internal/random"
)

// Clean returns the rows to learn from: s without the rows that have a wild target, which it
// lists, and with each row's copies merged into its weight. Its error is that of ctx.
func Clean(ctx context.Context, spec engine.Spec, s *engine.Samples) (clean *engine.Samples, wild []int, err error) {
	if wild = WildRows(spec, s); len(wild) > 0 {
		weights := weightsOf(s)
		for _, row := range wild {
			weights[row] = 0
		}
		s = reweigh(spec, s, weights)
	}
	originals, err := Originals(ctx, s)
	if originals != nil {
		s = mergeCopies(spec, s, originals)
	}
	return s, wild, err
}

// weightsOf returns a weight for every row of the tables, in a new slice.
func weightsOf(s *engine.Samples) []float64 {
	weights := make([]float64, s.Inputs.Rows)
	for _, row := range s.Rows {
		weights[row] = s.RowWeight(row)
	}
	return weights
}

func reweigh(spec engine.Spec, s *engine.Samples, weights []float64) *engine.Samples {
	changed := *s
	changed.RowWeights = weights
	return changed.Use(spec, slices.DeleteFunc(slices.Clone(s.Rows), func(row int) bool { return weights[row] == 0 }))
}

// WildRows returns the rows with a target that lies alone, far from all the others. A long
// tail is not wild, nor a group that an input marks, nor is a target that is not finite, which is an error to be found later.
func WildRows(spec engine.Spec, s *engine.Samples) (wild []int) {
	const mostSorted, mostValues = 1 << 15, 1 << 21
	if spec.TargetHi < engine.LargestValue(spec.Float32) {
		return nil
	}
	// Of many rows, a sample gives the bulk, and only the values beyond it are sorted with it.
	columns := s.Targets.Columns
	sample := random.Spread(s.Rows, min(mostSorted, max(mostValues/columns, 1<<8)))
	values, buffer := make([][]float64, columns), make([]float64, columns)
	for _, row := range sample {
		for j, v := range s.Targets.Row(row, buffer) {
			if kernel.IsFinite(v) {
				values[j] = append(values[j], v)
			}
		}
	}
	if slices.ContainsFunc(values, func(column []float64) bool { return column == nil }) {
		return nil
	}
	lo, hi := make([]float64, columns), make([]float64, columns)
	isOutside := func(j int, v float64) bool { return (v < lo[j] || v > hi[j]) && kernel.IsFinite(v) }
	setFences := func() {
		for j := range values {
			slices.Sort(values[j])
			lo[j], hi[j] = profile.Fences(values[j])
		}
	}
	if setFences(); len(sample) < len(s.Rows) {
		for j := range values {
			values[j] = slices.DeleteFunc(values[j], func(v float64) bool { return isOutside(j, v) })
			lo[j], hi[j] = values[j][0], values[j][len(values[j])-1]
		}
		for _, row := range s.Rows {
			for j, v := range s.Targets.Row(row, buffer) {
				if isOutside(j, v) {
					values[j] = append(values[j], v)
				}
			}
		}
		setFences()
	}
	var far []int // the wild rows whose target is no code
	for _, row := range s.Rows {
		for j, v := range s.Targets.Row(row, buffer) {
			if isOutside(j, v) {
				if wild = append(wild, row); !profile.IsCode(v) {
					far = append(far, row)
				}
				break
			}
		}
	}
	if len(wild) > len(s.Rows)/4 { // among many targets, most rows may have an odd one
		return nil
	}
	if inputMarks(spec, s, far) {
		return slices.DeleteFunc(wild, func(row int) bool {
			_, found := slices.BinarySearch(far, row)
			return found
		})
	}
	return wild
}

// inputMarks reports whether some input picks out a few rows better than chance would: they
// share a rare value of it, or lie at one end of it. Then their targets are an effect, and no
// typos. An input that is wild itself does not count, as a whole row may be in the wrong unit.
func inputMarks(spec engine.Spec, s *engine.Samples, rows []int) bool {
	const leastRows, chance, mostSampled, ordinary = 3, 1e-3, 1 << 13, prepare.Bound / 2
	if len(rows) < leastRows || spec.InputScale.Shares {
		return false
	}
	n := s.Inputs.Columns
	lo, hi, buffer := slices.Repeat([]float64{math.Inf(1)}, n), slices.Repeat([]float64{math.Inf(-1)}, n), make([]float64, n)
	for _, row := range rows {
		for j, x := range s.Inputs.Row(row, buffer) {
			lo[j], hi[j] = min(lo[j], x), max(hi[j], x) // NaN if there is a gap
		}
	}
	sample, below, above := random.Spread(s.Rows, mostSampled), make([]int, n), make([]int, n)
	for _, row := range sample {
		for j, x := range s.Inputs.Row(row, buffer) {
			if x < lo[j] {
				below[j]++
			} else if x > hi[j] {
				above[j]++
			}
		}
	}
	for j := range n {
		apart := below[j] + above[j]
		if len(spec.Columns) > 0 && spec.Columns[j].IsCategorical() {
			if lo[j] != hi[j] {
				continue
			}
		} else if !(max(math.Abs(spec.InputScale.Value(j, lo[j])), math.Abs(spec.InputScale.Value(j, hi[j]))) <= ordinary) {
			continue
		} else if lo[j] != hi[j] && min(below[j], above[j]) > len(sample)/100 { // a stretch of time, perhaps
			continue
		}
		if share := 1 - float64(apart)/float64(len(sample)+1); float64(n)*math.Pow(share, float64(len(rows)-1)) < chance {
			return true
		}
	}
	return false
}

// mergeCopies gives the first of equal rows the weight of them all.
func mergeCopies(spec engine.Spec, s *engine.Samples, originals []int) *engine.Samples {
	weights := make([]float64, s.Inputs.Rows)
	for i, row := range s.Rows {
		weights[originals[i]] += s.RowWeight(row)
	}
	return reweigh(spec, s, weights)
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
		h := hash(inputs)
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

// hash sums a term for each value, so that no term waits for another. The shift brings down
// the bits that small integers use.
func hash(values []float64) (h uint64) {
	for j, v := range values {
		x := math.Float64bits(v)
		hi, lo := bits.Mul64(x^x>>32^0x2545f4914f6cdd1d, uint64(2*j+1)*0x9e3779b97f4a7c15)
		h += hi ^ lo
	}
	return random.Mix(h)
}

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
