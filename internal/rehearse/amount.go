package rehearse

import "math"

// This file weighs some new rows against the worth of the earlier ones.

const (
	// A fit from random weights must learn the earlier rows all over again. That does not pay for
	// under one new row to so many earlier ones, nor for a handful.
	earlierPerNew, handful = 8, 20

	// New rows are plenty at the least of a share of the earlier ones, a multiple of their root, and
	// a number.
	plentyShare, plentyRoots, plentyRows = 0.5, 5, 2000

	// A fit from random weights gets so many rehearsal rows for each earlier row, until they are
	// ample. One that keeps the weights needs only enough to hold them in place.
	rowsPerEarlier, ampleRows = 8, 8000
	rowsPerNew, leastRows     = 4, 1000
)

// A Worth is how many earlier rows count in a fit.
type Worth float64

// AreFew reports whether so many new rows should only refine the weights.
func (w Worth) AreFew(rows int) bool {
	return float64(rows) < min(float64(w), max(float64(w)/earlierPerNew, handful))
}

// ArePlenty reports whether so many new rows may overrule the earlier ones. Fewer may be a biased
// pick, such as the network's mistakes.
func (w Worth) ArePlenty(rows int) bool {
	return float64(rows) >= min(plentyShare*float64(w), plentyRoots*math.Sqrt(float64(w)), plentyRows)
}

// count returns how many rows to rehearse beside so many new ones.
func (w Worth) count(rows int, keepsWeights bool) int {
	count := max(min(rowsPerEarlier*float64(w), ampleRows), min(float64(w), earlierPerNew*float64(rows)))
	if keepsWeights {
		count = min(count, max(rowsPerNew*float64(rows), leastRows))
	}
	return int(math.Ceil(count))
}
