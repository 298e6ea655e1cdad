// Package radix sorts numbers in linear time. A sort by comparison is several times as slow, since
// it spends its time on branches that no CPU can predict.
package radix

import (
	"math"
	"sort"
)

const (
	few       = 24 // values are sorted by insertion
	digitBits = 8
	digits    = 1 << digitBits
)

// Sort sorts values, none of which is NaN, in ascending order. Unless carried is nil, it moves the
// elements of that in the same way. Equal values keep their order. There may be up to 2³¹ − 1.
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

// A ruler gives each value of a range a place of two digits.
type ruler struct{ least, placesPerUnit float64 }

func (r ruler) place(v float64) uint16 { return uint16(int((v - r.least) * r.placesPerUnit)) }

// spread sorts t by each value's place in their range, and then does so again for each run of
// more than a few that share a place.
func (t table) spread(spare table) {
	least, most := t.values[0], t.values[0]
	for _, v := range t.values {
		if v < least {
			least = v
		}
		if v > most {
			most = v
		}
	}
	if least == most {
		return
	}
	r := ruler{least, (digits*digits - 1) / (most - least)}
	if r.placesPerUnit == 0 || math.IsInf(r.placesPerUnit, 0) { // The range is too wide or too narrow to divide.
		sort.Stable(t)
		return
	}
	var low, high [digits]int32
	for _, v := range t.values {
		place := r.place(v)
		low[uint8(place)]++
		high[place>>digitBits]++
	}
	t.deal(spare, &low, r)
	spare.deal(t, &high, ruler{least, r.placesPerUnit / digits}) // Dividing by a power of two is exact.

	for from := 0; from+few < len(t.values); from++ {
		place := r.place(t.values[from])
		if r.place(t.values[from+few]) != place {
			continue
		}
		to := from + few
		for to < len(t.values) && r.place(t.values[to]) == place {
			to++
		}
		t.part(from, to).spread(spare.part(from, to))
		from = to - 1
	}
}

// deal copies t to dst in the order of each place's low digit, given how often each occurs.
func (t table) deal(dst table, counts *[digits]int32, r ruler) {
	start := int32(0)
	for digit, count := range counts {
		counts[digit] = start
		start += count
	}
	if len(t.carried) > 0 {
		starts := *counts
		r.move(dst.carried, t.carried, t.values, &starts)
	}
	r.move(dst.values, t.values, t.values, counts)
}

// move copies each element of src to the next place of the digit that its value has.
func (r ruler) move(dst, src, values []float64, next *[digits]int32) {
	for i, v := range values[:len(src)] {
		digit := uint8(r.place(v))
		dst[next[digit]] = src[i]
		next[digit]++
	}
}

// insert is an insertion sort, for values that are at most a few places from their own.
func (t table) insert() {
	values := t.values
	for i := 1; i < len(values); i++ {
		for at := i; at > 0 && values[at] < values[at-1]; at-- {
			t.Swap(at, at-1)
		}
	}
}

// Len, Less and Swap implement [sort.Interface].
func (t table) Len() int           { return len(t.values) }
func (t table) Less(i, j int) bool { return t.values[i] < t.values[j] }

func (t table) Swap(i, j int) {
	t.values[i], t.values[j] = t.values[j], t.values[i]
	if len(t.carried) > 0 {
		t.carried[i], t.carried[j] = t.carried[j], t.carried[i]
	}
}
