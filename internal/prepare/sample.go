package prepare

import (
	"cmp"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
)

// A sample is some values of one column in ascending order, without its gaps.
type sample struct {
	values  []float64
	weights []float64 // nil: all 1
}

// newSample sorts the values that are not NaN. It keeps and changes neither slice.
func newSample(values, weights []float64) sample {
	if weights == nil {
		sorted := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
		slices.Sort(sorted)
		return sample{values: sorted}
	}
	type pair struct{ value, weight float64 }
	pairs := make([]pair, 0, len(values))
	for i, v := range values {
		if !math.IsNaN(v) {
			pairs = append(pairs, pair{v, weights[i]})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.value, b.value) })
	s := sample{make([]float64, len(pairs)), make([]float64, len(pairs))}
	for i, p := range pairs {
		s.values[i], s.weights[i] = p.value, p.weight
	}
	return s
}

func (s sample) weight(i int) float64 {
	if s.weights == nil {
		return 1
	}
	return s.weights[i]
}

func (s sample) least() float64 { return s.values[0] }
func (s sample) most() float64  { return s.values[len(s.values)-1] }

// quantile returns the first value by which the share p of the weight is reached.
func (s sample) quantile(p float64) float64 {
	if s.weights == nil {
		return s.values[max(int(math.Ceil(p*float64(len(s.values))))-1, 0)]
	}
	rest := p * kernel.Sum(s.weights)
	for i, w := range s.weights {
		if rest -= w; rest <= 0 {
			return s.values[i]
		}
	}
	return s.most()
}

// distances returns how far from centre the values lie, without those that are at it or
// differ from it only by rounding. It merges the two sides, so it needs no sort.
func (s sample) distances(centre float64) sample {
	d := sample{values: make([]float64, 0, len(s.values))}
	above, _ := slices.BinarySearch(s.values, centre)
	for below := above - 1; below >= 0 || above < len(s.values); {
		i := above
		if above == len(s.values) || below >= 0 && centre-s.values[below] < s.values[above]-centre {
			i, below = below, below-1
		} else {
			above++
		}
		if distance := math.Abs(s.values[i] - centre); distance > doubleRounding*math.Abs(centre)+tiniest {
			if d.values = append(d.values, distance); s.weights != nil {
				d.weights = append(d.weights, s.weights[i])
			}
		}
	}
	return d
}

// within returns the values from lo to hi.
func (s sample) within(lo, hi float64) sample {
	from, _ := slices.BinarySearch(s.values, lo)
	to, _ := slices.BinarySearch(s.values, math.Nextafter(hi, math.Inf(1)))
	if s.weights != nil {
		s.weights = s.weights[from:to]
	}
	return sample{s.values[from:to], s.weights}
}

// winsorized returns the mean and the deviation once values are clipped to [lo, hi].
func (s sample) winsorized(lo, hi float64) (mean, deviation float64) {
	lo, hi = max(lo, s.least()), min(hi, s.most())
	if !(lo < hi) {
		return lo, 0
	}
	var total, sum, squares float64 // in units of the range, so that no square overflows
	for i, v := range s.values {
		u, w := (min(max(v, lo), hi)-lo)/(hi-lo), s.weight(i)
		total, sum, squares = total+w, sum+w*u, squares+w*u*u
	}
	sum /= total
	return lo + sum*(hi-lo), math.Sqrt(max(squares/total-sum*sum, 0)) * (hi - lo)
}

// Differences below these shares of a value may be rounding, in float64 or float32.
const doubleRounding, singleRounding, tiniest = 0x1p-46, 0x1p-22, 1e-290

// mayBeRounding reports whether values from lo to hi could all stand for one number. Whole
// steps are taken as real, since timestamps differ by less than float32 can hold.
func mayBeRounding(lo, hi float64) bool {
	size := max(math.Abs(lo), math.Abs(hi))
	return hi-lo <= doubleRounding*size+tiniest || hi-lo <= singleRounding*size && hi-lo < 1
}

// isConstant reports whether the values differ at most by rounding, which makes only a few.
func (s sample) isConstant() bool {
	const few = 4
	return mayBeRounding(s.least(), s.most()) &&
		(len(slices.Compact(slices.Clone(s.values))) <= few || len(s.distances(s.least()).values) == 0)
}

// A bulk is where most of a column lies.
type bulk struct {
	median    float64
	distances sample  // from the median
	typical   float64 // the distance that three quarters are within, or 0 if there is none
}

// A column that is mostly one value has an interquartile range of zero. So the typical
// distance counts only the values that differ from the median.
func (s sample) bulk() bulk {
	b := bulk{median: s.quantile(0.5)}
	if b.distances = s.distances(b.median); len(b.distances.values) > 0 {
		b.typical = b.distances.quantile(0.75)
	}
	return b
}

// fences returns the range that leaves out the wild values: at most so many that are far
// from the bulk, with a wide gap before them. A long tail has no such gap.
func (b bulk) fences(most int) (lo, hi float64) {
	const gap, far, leastKept = 4, 8, 4
	d := b.distances.values
	for i := max(len(d)-most, leastKept); i < len(d); i++ {
		if d[i] > gap*d[i-1] && d[i] > far*b.typical {
			return b.median - 2*d[i-1], b.median + 2*d[i-1]
		}
	}
	return math.Inf(-1), math.Inf(1)
}

// mostWild returns how many of so many values may be wild. More make a group of their own.
func mostWild(values int) int { return 2 + values/200 }

// Fences returns the range outside which values are wild: a few that lie far from the rest,
// with a wide gap before them, or any number of such that are codes. The values must be finite
// and in ascending order.
func Fences(sorted []float64) (lo, hi float64) {
	b := sample{values: sorted}.bulk()
	lo, hi = b.fences(len(sorted))
	others := 0
	for _, v := range sorted {
		if (v < lo || v > hi) && !IsCode(v) {
			others++
		}
	}
	if others > mostWild(len(sorted)) {
		return b.fences(mostWild(len(sorted)))
	}
	return lo, hi
}

// IsCode reports whether v is three or more nines, such as −999, which by custom stands for
// "unknown".
func IsCode(v float64) bool {
	for code := 999.0; code <= math.Abs(v) && code < 1e15; code = 10*code + 9 {
		if code == math.Abs(v) {
			return true
		}
	}
	return false
}
