package dedupe

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// The sieve compares one point with a block of others at once. Each column is cut
// into bins, and each bin has a bit for every point of the block that is within
// reach of it. Only points whose bits survive in all of a point's bins can be near
// it, and those few are then compared in full.
const sieveRows = 1024

// A blockSet has a bit for each point of a block.
type blockSet [sieveRows / 64]uint64

type sieve struct {
	*index
	bins  []sieveBin // column after column
	binOf [][]int32  // each point's bins, those that rule out most first
	table []blockSet // by bin
}

type sieveBin struct {
	min, max    float64
	points      int
	first, last int   // the bins within reach
	rank        uint8 // grows with the share of points in those
}

// thinBySieve drops those of rows that are near a kept earlier one.
func (c *index) thinBySieve(rows []int) {
	isDropped := func(i int) bool { return c.dropped[i] }
	rows = slices.DeleteFunc(rows, isDropped)
	s := newSieve(c, rows)
	for len(rows) > 0 {
		block := rows[:min(sieveRows, len(rows))]
		s.fill(block)
		var kept blockSet
		for place, i := range rows {
			if s.findNear(i, block, &kept) {
				c.dropped[i] = true
			} else if place < len(block) {
				kept[place/64] |= 1 << (place % 64)
			}
		}
		rows = slices.DeleteFunc(rows[len(block):], isDropped)
	}
}

func newSieve(c *index, rows []int) *sieve {
	s := &sieve{index: c, binOf: make([][]int32, c.Count)}
	for _, i := range rows {
		s.binOf[i] = make([]int32, len(c.Reach))
	}
	for j := range len(c.Reach) {
		s.addColumn(j, rows)
	}
	s.table = make([]blockSet, len(s.bins)+1)
	unsorted := make([]int32, len(c.Reach))
	for _, i := range rows { // a counting sort by rank
		var starts [math.MaxUint8 + 2]int32
		copy(unsorted, s.binOf[i])
		for _, b := range unsorted {
			starts[int(s.bins[b].rank)+1]++
		}
		for rank := range math.MaxUint8 {
			starts[rank+1] += starts[rank]
		}
		for _, b := range unsorted {
			start := &starts[s.bins[b].rank]
			s.binOf[i][*start] = b
			*start++
		}
	}
	return s
}

// addColumn cuts column j into bins. It joins fine cells so that no bin has a
// large share of the points or of the occupied cells: crowds and thin tails both
// get bins of their own.
func (s *sieve) addColumn(j int, rows []int) {
	const shares = 128
	cells, cellOf := s.occupiedCells(j, rows)
	order := make([]int, len(cells))
	for n := range order {
		order[n] = n
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(cells[a].min, cells[b].min) })
	start, binOfCell, joined := len(s.bins), make([]int32, len(cells)), 0
	for _, n := range order {
		cell := cells[n]
		if last := len(s.bins) - 1; last >= start && joined < len(cells)/shares && s.bins[last].points+cell.points <= len(rows)/shares {
			s.bins[last].max = cell.max
			s.bins[last].points += cell.points
			joined++
		} else {
			s.bins, joined = append(s.bins, cell), 1
		}
		binOfCell[n] = int32(len(s.bins) - 1)
	}
	for place, i := range rows {
		s.binOf[i][j] = binOfCell[cellOf[place]]
	}
	for b := start; b < len(s.bins); b++ {
		bin, within := &s.bins[b], 0
		for other := start; other < len(s.bins); other++ {
			if o := s.bins[other]; bin.min-o.max <= s.Reach[j] && o.min-bin.max <= s.Reach[j] {
				if within == 0 {
					bin.first = other
				}
				bin.last, within = other, within+o.points
			}
		}
		bin.rank = uint8(math.MaxUint8 * float64(within) / float64(len(rows)))
	}
}

// occupiedCells sorts the values of column j into cells much finer than its reach.
func (s *sieve) occupiedCells(j int, rows []int) (cells []sieveBin, cellOf []int32) {
	origin := s.at(rows[0], j)
	width := max(s.Reach[j]/32, s.Span[j]*0x1p-60, math.SmallestNonzeroFloat64)
	places := map[int64]int32{}
	cellOf = make([]int32, len(rows))
	for place, i := range rows {
		v := s.at(i, j)
		key := int64(math.Floor((v - origin) / width))
		n, seen := places[key]
		if !seen {
			n = int32(len(cells))
			places[key], cells = n, append(cells, sieveBin{min: v, max: v})
		}
		cell := &cells[n]
		cell.min, cell.max, cell.points = min(cell.min, v), max(cell.max, v), cell.points+1
		cellOf[place] = n
	}
	return cells, cellOf
}

// fill sets the table for a block. A point is within reach of a run of bins, so it
// flips its bit at both ends, and a running XOR fills in the run.
func (s *sieve) fill(block []int) {
	clear(s.table)
	for place, i := range block {
		word, bit := place/64, uint64(1)<<(place%64)
		for _, b := range s.binOf[i] {
			s.table[s.bins[b].first][word] ^= bit
			s.table[s.bins[b].last+1][word] ^= bit
		}
	}
	for b := 1; b < len(s.table); b++ {
		for word := range s.table[b] {
			s.table[b][word] ^= s.table[b-1][word]
		}
	}
}

// findNear reports whether a kept point of the block is near point i.
func (s *sieve) findNear(i int, block []int, kept *blockSet) bool {
	for at := 0; at < len(kept); at += 8 {
		for word, candidates := range s.sift(s.binOf[i], kept, at) {
			for ; candidates != 0; candidates &= candidates - 1 {
				if s.agreement(i, block[(at+word)*64+bits.TrailingZeros64(candidates)]) == len(s.Reach) {
					return true
				}
			}
		}
	}
	return false
}

// sift returns eight words of kept, as many as fit in registers, less the points
// that are out of reach of any of the bins.
func (s *sieve) sift(bins []int32, kept *blockSet, at int) [8]uint64 {
	w, table := (*[8]uint64)(kept[at:]), s.table
	a, b, c, d, e, f, g, h := w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
	for _, bin := range bins {
		w = (*[8]uint64)(table[bin][at:])
		a, b, c, d, e, f, g, h = a&w[0], b&w[1], c&w[2], d&w[3], e&w[4], f&w[5], g&w[6], h&w[7]
		if a|b|c|d|e|f|g|h == 0 {
			break
		}
	}
	return [8]uint64{a, b, c, d, e, f, g, h}
}
