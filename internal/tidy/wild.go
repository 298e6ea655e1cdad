package tidy

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// Each side of a column's median is walked outwards. Where a value lies so many times as far out as
// the one before, there is a gap, and what lies beyond is far. A long tail has no such gap.
const (
	strayGap, strayReach = 4, 8 // the reach is in typical distances from the median
	codeGap, codeReach   = 2, 4 // a code gives itself away, and so need not be as far

	mostStrays = 2 // far values of about one size; more of them recur, and are data
	leastRest  = 5 // rows that it takes to say what is far
)

// Earlier is what a second fit knows of the targets before it. The zero value knows nothing.
type Earlier struct {
	Rehearsed int         // how many of the last rows have a network's answers as their targets
	Samples   [][]float64 // of each target, whose noise those answers lack
}

// WildRows returns, in ascending order, the rows with a numeric target that cannot be real: a stray
// far value, or a code that no input explains. A code is one far value that repeats, and that is
// all nines or has a sign that no other value has. columns describes the inputs, and may be empty.
// A target that is not finite is an error to be found later. The error is that of ctx.
func WildRows(ctx context.Context, s *engine.Samples, columns []prepare.Column, earlier Earlier) ([]int, error) {
	const columnsAtOnce = 8 // a cache line
	var wild []int
	for some := range slices.Chunk(span.Indexes(s.Targets.Columns), columnsAtOnce) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for k, values := range s.TargetData().Gather(s.Rows, some, false) {
			var sample []float64
			if earlier.Samples != nil {
				sample = earlier.Samples[some[k]]
			}
			own := len(values) - earlier.Rehearsed
			wild = append(wild, wildInColumn(s, columns, values[:own], values[own:], sample)...)
		}
	}
	slices.Sort(wild)
	wild = slices.Compact(wild)
	if 2*len(wild) > len(s.Rows) { // among many targets, most rows may have an odd one
		return nil, nil
	}
	return wild, nil
}

// wildInColumn is WildRows for one target, given its values in the first rows, the answers in the
// others, and any earlier sample.
func wildInColumn(s *engine.Samples, columns []prepare.Column, values, answers, sample []float64) (wild []int) {
	all := slices.Concat(values, sample, answers)
	c, ok := describeColumn(all[:len(values)+len(sample)])
	if !ok {
		return nil
	}
	rowsWhere := func(holds func(v float64) bool) (rows []int) {
		for i, v := range values {
			if holds(v) {
				rows = append(rows, s.Rows[i])
			}
		}
		return rows
	}
	for _, direction := range []float64{-1, 1} {
		tail := c.tail(all, direction)
		for _, code := range tail.codes(c) {
			rows := rowsWhere(func(v float64) bool { return v == code })
			if !inputExplains(s, columns, rows, code) {
				wild = append(wild, rows...)
				tail.values = slices.DeleteFunc(tail.values, func(v float64) bool { return v == code })
			}
		}
		if strays := tail.strays(c); len(strays) > 0 {
			wild = append(wild, rowsWhere(func(v float64) bool { return slices.Contains(strays, v) })...)
		}
	}
	return wild
}

// A column says where most values of a target lie.
type column struct {
	median  float64
	typical float64 // the median distance from that, of the values that differ from it
}

// describeColumn reports false if the values are too few, or too few of them differ, for any to be
// far. So the rare value of a column that is otherwise constant is data.
func describeColumn(values []float64) (c column, ok bool) {
	const mostSampled = 1 << 12
	var sample []float64
	for _, v := range random.Spread(values, mostSampled) {
		if kernel.IsFinite(v) {
			sample = append(sample, v)
		}
	}
	if len(sample) < leastRest {
		return c, false
	}
	slices.Sort(sample)
	c.median = sample[len(sample)/2]
	sample = slices.DeleteFunc(sample, func(v float64) bool { return v == c.median })
	for i, v := range sample {
		sample[i] = math.Abs(v - c.median)
	}
	if len(sample) < leastRest-1 {
		return c, false
	}
	slices.Sort(sample)
	c.typical = sample[(len(sample)-1)/2]
	return c, true
}

// A tail has the values on one side of a median that could be far, going outwards.
type tail struct {
	values []float64
	inner  float64 // the value before them
}

func (c column) tail(values []float64, direction float64) tail {
	t := tail{inner: c.median}
	for _, v := range values {
		switch distance := direction * (v - c.median); {
		case !kernel.IsFinite(v):
		case distance > codeReach*c.typical:
			t.values = append(t.values, v)
		case direction*(v-t.inner) > 0:
			t.inner = v
		}
	}
	slices.Sort(t.values)
	if direction < 0 {
		slices.Reverse(t.values)
	}
	return t
}

// before returns the value that precedes the i-th.
func (t tail) before(i int) float64 {
	if i == 0 {
		return t.inner
	}
	return t.values[i-1]
}

// startsGap reports whether the i-th value lies so many times as far out as the one before.
func (t tail) startsGap(c column, i int, gap float64) bool {
	return math.Abs(t.values[i]-c.median) > gap*max(math.Abs(t.before(i)-c.median), c.typical)
}

// codes returns the far values that repeat and look like a code.
func (t tail) codes(c column) (codes []float64) {
	changesSign := false
	for i, v := range t.values {
		if i+1 == len(t.values) || v != t.values[i+1] || !t.startsGap(c, i, codeGap) {
			continue
		}
		// Other codes may lie beyond one that is the first of its sign, as −9999 does beyond −200.
		changesSign = changesSign || v*t.before(i) <= 0 && v*c.median <= 0 && v != 0 && t.areRepeatedFrom(c, i)
		if changesSign || isNines(v) {
			codes = append(codes, v)
		}
	}
	return codes
}

// areRepeatedFrom reports whether the values from the i-th on differ only across gaps.
func (t tail) areRepeatedFrom(c column, i int) bool {
	for i++; i < len(t.values); i++ {
		if t.values[i] != t.values[i-1] && !t.startsGap(c, i, codeGap) {
			return false
		}
	}
	return true
}

// strays returns the far values that too few others are near.
func (t tail) strays(c column) (strays []float64) {
	end := len(t.values)
	for i := end - 1; i >= 0; i-- {
		if !t.startsGap(c, i, strayGap) || math.Abs(t.values[i]-c.median) <= strayReach*c.typical {
			continue
		}
		if end-i <= mostStrays {
			strays = append(strays, t.values[i:end]...)
		}
		end = i
	}
	return strays
}

// isNines reports whether v has two or more digits and all are nines, as in −999 or 99.9. By custom
// that stands for "unknown".
func isNines(v float64) bool {
	digits := strings.Replace(strconv.FormatFloat(math.Abs(v), 'f', -1, 64), ".", "", 1)
	return len(digits) >= 2 && strings.Trim(digits, "9") == ""
}
