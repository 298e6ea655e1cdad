// Package radix sorts numbers in linear time. A sort by comparison is several times as slow, since
// it spends its time on branches that no CPU can predict.
package radix

import (
	"math"
	"math/bits"
)

const (
	few       = 24 // values are sorted by insertion
	digitBits = 8
	digits    = 1 << digitBits
)

// Sort sorts values, none of which is NaN, in ascending order. Unless carried is nil, it moves the
// elements of that in the same way. Equal values keep their order.
func Sort(values, carried []float64) {
	all := table{values, carried}
	if len(values) > few {
		all.spread(table{make([]float64, len(values)), make([]float64, len(carried))})
	}
	all.insert()
}

// A table is values, and what is carried with them if that is not empty.
type table struct{ values, carried []float64 }

func (t table) part(from, to int) table {
	if len(t.carried) == 0 {
		return table{values: t.values[from:to]}
	}
	return table{t.values[from:to], t.carried[from:to]}
}

// Key returns an integer that rises with v, and is the same for both zeros. It is the bits of the magnitude, with
// the sign of v, counted from the middle of the range.
func Key(v float64) uint64 {
	raw := math.Float64bits(v)
	negative := uint64(int64(raw) >> 63)
	return (raw ^ (negative | 1<<63)) - negative
}

// spread sorts t by two digits: the leading bits of each key within their range. It does so again
// for each run of more than a few that share both. Each level narrows the range, so there are at most four.
func (t table) spread(spare table) {
	least, most := uint64(math.MaxUint64), uint64(0)
	for _, v := range t.values {
		least, most = min(least, Key(v)), max(most, Key(v))
	}
	if least == most {
		return
	}
	shift := max(0, bits.Len64(most-least)-2*digitBits)
	var low, high [digits]int
	for _, v := range t.values {
		place := (Key(v) - least) >> (shift & 63)
		low[uint8(place)]++
		high[uint8(place>>digitBits)]++
	}
	t.deal(spare, &low, least, shift)
	spare.deal(t, &high, least, shift+digitBits)

	placeOf := func(i int) uint64 { return (Key(t.values[i]) - least) >> (shift & 63) }
	for from := 0; from+few < len(t.values); from++ {
		place := placeOf(from)
		if placeOf(from+few) != place {
			continue
		}
		to := from + few
		for to < len(t.values) && placeOf(to) == place {
			to++
		}
		t.part(from, to).spread(spare.part(from, to))
		from = to - 1
	}
}

// deal copies t to dst in the order of one digit, given how often each occurs.
func (t table) deal(dst table, counts *[digits]int, least uint64, shift int) {
	start := 0
	for digit, count := range counts {
		counts[digit] = start
		start += count
	}
	for i, v := range t.values {
		next := &counts[uint8((Key(v)-least)>>(shift&63))]
		dst.values[*next] = v
		if i < len(t.carried) {
			dst.carried[*next] = t.carried[i]
		}
		*next++
	}
}

// insert is an insertion sort, for values that are at most a few places from their own.
func (t table) insert() {
	for i := 1; i < len(t.values); i++ {
		for at := i; at > 0 && t.values[at-1] > t.values[at]; at-- {
			t.values[at], t.values[at-1] = t.values[at-1], t.values[at]
			if len(t.carried) > 0 {
				t.carried[at], t.carried[at-1] = t.carried[at-1], t.carried[at]
			}
		}
	}
}
