package profile

import (
	"slices"

	"github.com/backprop/backprop/internal/kernel"
)

// sortNumbers is slices.Sort for values that are not NaN, and several times as fast on a few
// hundred. A sort by comparison spends its time on branches that no CPU can foresee. So this first
// sorts by each value's place in the range, a byte at a time, which leaves few to compare.
func sortNumbers(values []float64) {
	const few, places = 48, 1 << 16
	if len(values) <= few {
		slices.Sort(values)
		return
	}
	least, most := values[0], values[0]
	for _, v := range values {
		if v < least {
			least = v
		}
		if v > most {
			most = v
		}
	}
	perUnit := (places - 1) / (most - least)
	if !(perUnit > 0 && kernel.IsFinite(perUnit)) {
		slices.Sort(values)
		return
	}
	place := func(v float64) uint16 { return uint16(int((v - least) * perUnit)) }

	src, dst := values, make([]float64, len(values))
	for shift := 0; shift < 16; shift += 8 {
		var next [256]int32
		for _, v := range src {
			next[uint8(place(v)>>shift)]++
		}
		start := int32(0)
		for digit, count := range next {
			next[digit] = start
			start += count
		}
		for _, v := range src {
			digit := uint8(place(v) >> shift)
			dst[next[digit]] = v
			next[digit]++
		}
		src, dst = dst, src
	}

	start := 0
	for end := 1; end <= len(values); end++ {
		if end == len(values) || place(values[end]) != place(values[start]) {
			if end-start > 1 {
				slices.Sort(values[start:end])
			}
			start = end
		}
	}
}
