package profile

import (
	"math"
	"sort"

	"github.com/backprop/backprop/internal/kernel"
)

// A Bulk is where most of a column lies: its mean and deviation, but for wild values. The Spread
// of a constant is 0.
type Bulk struct{ Centre, Spread float64 }

const (
	// A value counts not at all beyond so many typical distances from the median, which is 18
	// deviations of a normal column, and in full up to half of that.
	bulkReach = 16

	// Among a handful of values, some lie far from the others by chance. So the reach doubles at
	// this many values, and grows steeply below.
	fewValues = 10

	// A flag that is seldom set has a tiny deviation, and dividing by that would blow it up. So
	// the spread is enough to take a typical distance to at most this.
	rareSize = 3

	// A long tail widens the spread, and so brings more of itself within reach of a further pass.
	// An input is learned better without that, but a target needs its tail to keep its mean.
	inputPasses, targetPasses = 1, 4
	leastGrowth               = 1.1 // of the reach, that is worth a further pass
)

// findBulk describes some values in ascending order, of which up to a quarter may be wild.
func findBulk(sorted []float64, passes int) Bulk {
	median := sample{values: sorted}.median()
	typical := typicalDistance(sorted, median)
	few := fewValues / float64(len(sorted))
	b, reach := Bulk{Centre: median}, bulkReach*typical*(1+few*few*few)
	for pass := 0; pass < passes && kernel.IsFinite(reach+1/reach); pass++ {
		b = weigh(sorted, median, reach)
		b.Spread = max(b.Spread, typical/rareSize)
		if bulkReach*b.Spread < leastGrowth*reach {
			break
		}
		reach = bulkReach * b.Spread
	}
	return b
}

// weigh returns the mean and the deviation of the values within reach of the median. Their
// weights fall gradually, so that there is no edge for a value to fall over.
func weigh(values []float64, median, reach float64) Bulk {
	var total, sum, squares float64 // in units of the reach, so that no square overflows
	perReach := 1 / reach
	for _, v := range values {
		u, weight := (v-median)*perReach, 1.0
		if size := math.Abs(u); size > 0.5 {
			if size >= 1 {
				continue
			}
			weight = 2 * (1 - size)
		}
		total += weight
		sum += weight * u
		squares += weight * u * u
	}
	mean := sum / total
	return Bulk{Centre: median + mean*reach, Spread: math.Sqrt(max(squares/total-mean*mean, 0)) * reach}
}

// typicalDistance returns how far from the median three quarters of the values lie. In a column
// that is mostly one value that would be 0, so it also reaches half of the values that differ.
func typicalDistance(sorted []float64, median float64) float64 {
	if isConstant(sorted) {
		return 0
	}
	n, rounding := len(sorted), doubleRounding*math.Abs(median)+tiniest
	same := countBelow(sorted, math.Nextafter(median+rounding, math.Inf(1))) - countBelow(sorted, median-rounding)
	if same == n {
		return 0
	}

	// The nearest values are a run. The best run is one of the two whose ends balance best.
	count := max(3*n/4, (n+same+1)/2)
	reach := func(first int) float64 { return max(median-sorted[first], sorted[first+count-1]-median) }
	first := sort.Search(n-count, func(i int) bool { return sorted[i+count-1]-median >= median-sorted[i] })
	return min(reach(first), reach(max(first-1, 0)))
}

// countBelow returns how many of some values in ascending order are less than x. It has no branch
// that a CPU could not foresee, and counts the last few, as a search would wait on each.
func countBelow(sorted []float64, x float64) (count int) {
	const few = 16
	isBelow := func(v float64) (one int) {
		if v < x {
			one = 1
		}
		return one
	}
	n := len(sorted)
	for ; n > few; n /= 2 {
		count += (n - n/2) & -isBelow(sorted[count+n/2])
	}
	for _, v := range sorted[count:][:n] {
		count += isBelow(v)
	}
	return count
}

// Differences below these shares of a value may be rounding, in float64 or float32.
const doubleRounding, singleRounding, tiniest = 0x1p-46, 0x1p-22, 1e-290

// mayBeRounding reports whether values from lo to hi could all stand for one number. Whole
// steps are taken as real, since timestamps differ by less than float32 can hold.
func mayBeRounding(lo, hi float64) bool {
	size := max(math.Abs(lo), math.Abs(hi))
	return hi-lo <= doubleRounding*size+tiniest || hi-lo <= singleRounding*size && hi-lo < 1
}

// isConstant reports whether some values in ascending order differ at most by rounding, which
// makes only a few of them.
func isConstant(sorted []float64) bool {
	const few = 4
	if !mayBeRounding(sorted[0], sorted[len(sorted)-1]) {
		return false
	}
	distinct := 1
	for i := 1; i < len(sorted) && distinct <= few; i++ {
		if sorted[i] != sorted[i-1] {
			distinct++
		}
	}
	return distinct <= few
}

// bulk describes column j. isSampled is false if the column varies too seldom for its sample to
// show that, and only its range does.
func (t *Table) bulk(j int) (b Bulk, isSampled bool) {
	values, seen := t.Columns[j].Values, t.Ranges[j]
	if len(values) == 0 {
		return Bulk{}, false
	}
	b = findBulk(values, t.passes)
	isSampled = b.Spread > 0
	if !isSampled && !mayBeRounding(seen.Min, seen.Max) {
		b.Spread = max(seen.Max/rareSize-b.Centre/rareSize, b.Centre/rareSize-seen.Min/rareSize)
	}
	if !t.IsCentred {
		b = Bulk{Spread: min(math.Hypot(b.Centre, b.Spread), math.MaxFloat64)}
	}
	if b.Spread < tiniest {
		b.Spread = 0
	}
	return b, isSampled
}
