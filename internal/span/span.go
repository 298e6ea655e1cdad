// Package span cuts ranges of rows, columns or panels into pieces.
package span

import "iter"

// A Range is the indexes from From up to, but not including, To.
type Range struct{ From, To int }

// Of returns the range [from, to).
func Of(from, to int) Range { return Range{from, to} }

// First returns the range [0, n).
func First(n int) Range { return Range{0, n} }

// Len returns the number of indexes.
func (r Range) Len() int { return r.To - r.From }

// Indexes returns 0 to n−1, in a new slice.
func Indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Pieces yields r in consecutive pieces of at most the given size.
func (r Range) Pieces(size int) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		for from := r.From; from < r.To && yield(Range{from, min(from+size, r.To)}); from += size {
		}
	}
}

// Part returns the i-th of n nearly equal parts of r.
func (r Range) Part(i, n int) Range {
	at := func(i int) int { return r.From + int(int64(r.Len())*int64(i)/int64(n)) }
	return Range{at(i), at(i + 1)}
}

// CeilDiv returns n/unit, rounded up.
func CeilDiv(n, unit int) int { return (n + unit - 1) / unit }

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }

// Even yields the fewest parts of r that are at most size long, as nearly equal as can be.
func (r Range) Even(size int) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		parts := CeilDiv(r.Len(), size)
		for i := 0; i < parts && yield(r.Part(i, parts)); i++ {
		}
	}
}
