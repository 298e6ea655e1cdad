// Package radix sorts numbers in linear time. A sort by comparison is several times as slow, since
// it spends its time on branches that no CPU can predict.
package radix

import (
	"math"
	"math/bits"
)

const (
	few      = 24 // values are sorted by insertion
	mostBits = 12 // of a digit, so that its counts stay in the nearest cache
)

// Sort sorts values, none of which is NaN, in ascending order. Unless carried is nil, it moves the
// elements of that in the same way. Equal values keep their order, except that −0 comes before 0.
func Sort(values, carried []float64) {
	s := sorter{keys: make([]uint64, len(values)), spare: make([]uint64, len(values)), carried: carried}
	for i, v := range values {
		s.keys[i] = keyOf(v)
	}
	s.spread(0, len(values))
	s.insert()
	for i, key := range s.keys {
		values[i] = valueOf(key)
	}
}

// keyOf returns an integer that rises with v. It flips the sign bit, and for a negative v all others too.
func keyOf(v float64) uint64 {
	raw := math.Float64bits(v)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

func valueOf(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63))
}

type sorter struct {
	keys, spare []uint64
	carried     []float64
	ends        []int // a stack, with the ends of the buckets of each spread under way
}

// spread deals a run of keys into about as many buckets, by their leading digit within the run's own
// range. It does so again for each bucket that has more than a few. Every level narrows the range by a digit.
func (s *sorter) spread(from, to int) {
	keys := s.keys[from:to]
	if len(keys) <= few {
		return
	}
	least, most := keys[0], keys[0]
	for _, key := range keys {
		least, most = min(least, key), max(most, key)
	}
	if least == most {
		return
	}
	digitBits := min(bits.Len(uint(len(keys)))+1, mostBits)
	shift := max(0, bits.Len64(most-least)-digitBits) & 63

	base := len(s.ends)
	s.ends = append(s.ends, make([]int, (most-least)>>shift+1)...)
	next := s.ends[base:]
	for _, key := range keys {
		next[(key-least)>>shift]++
	}
	start, fullest := 0, 0
	for digit, count := range next {
		next[digit] = start
		start += count
		fullest = max(fullest, count)
	}
	spare := s.spare[from:to]
	if s.carried != nil {
		s.carry(from, to, least, shift, next)
	}
	for _, key := range keys {
		place := &next[(key-least)>>shift]
		spare[*place] = key
		*place++
	}
	copy(keys, spare)

	start = 0
	for digit := 0; fullest > few && digit < len(next); digit++ {
		if next[digit]-start > few {
			s.spread(from+start, from+next[digit])
		}
		start = next[digit]
	}
	s.ends = s.ends[:base]
}

// carry moves the carried values of a run to where spread is about to move its keys. It leaves starts as it was.
func (s *sorter) carry(from, to int, least uint64, shift int, starts []int) {
	carried, spare := s.carried[from:to], s.spare[from:to]
	for i, key := range s.keys[from:to] {
		place := &starts[(key-least)>>shift]
		spare[*place] = math.Float64bits(carried[i])
		*place++
	}
	copy(starts[1:], starts) // Each has moved on to the start of the next bucket.
	starts[0] = 0
	for i, raw := range spare {
		carried[i] = math.Float64frombits(raw)
	}
}

// insert is an insertion sort, for keys that are at most a few places from their own.
func (s *sorter) insert() {
	keys := s.keys
	for i := 1; i < len(keys); i++ {
		key, at := keys[i], i
		for ; at > 0 && keys[at-1] > key; at-- {
			keys[at] = keys[at-1]
			if s.carried != nil {
				s.carried[at], s.carried[at-1] = s.carried[at-1], s.carried[at]
			}
		}
		keys[at] = key
	}
}
