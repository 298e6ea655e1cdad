package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/radix"
)

// A sample is some values of one column in ascending order, without its gaps.
type sample struct {
	values  []float64
	weights []float64 // nil: all 1
}

// newSample sorts the values that are not NaN. It keeps and changes neither slice.
func newSample(values, weights []float64) sample {
	if weights == nil {
		sorted := make([]float64, 0, len(values))
		for _, v := range values {
			if !math.IsNaN(v) {
				sorted = append(sorted, v)
			}
		}
		radix.Sort(sorted, nil)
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
	rest := p * s.total()
	for i, w := range s.weights {
		if rest -= w; rest <= 0 {
			return s.values[i]
		}
	}
	return s.most()
}

func (s sample) median() float64 { return s.quantile(0.5) }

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

// moments returns the mean and the deviation.
func (s sample) moments() (mean, deviation float64) {
	lo, hi := s.least(), s.most()
	if !(lo < hi) {
		return lo, 0
	}
	var total, sum, squares float64 // in units of the range, so that no square overflows
	for i, v := range s.values {
		u, w := (v-lo)/(hi-lo), s.weight(i)
		total, sum, squares = total+w, sum+w*u, squares+w*u*u
	}
	sum /= total
	return lo + sum*(hi-lo), math.Sqrt(max(squares/total-sum*sum, 0)) * (hi - lo)
}

// total returns the weight of all the values.
func (s sample) total() float64 {
	if s.weights == nil {
		return float64(len(s.values))
	}
	return kernel.Sum(s.weights)
}

// fillQuantiles cuts the weight of s into a part for each of dst, and writes the value at the
// middle of each.
func (s sample) fillQuantiles(dst []float64) {
	part := s.total() / float64(len(dst))
	at, reached := 0, s.weight(0)
	for i := range dst {
		middle := (float64(i) + 0.5) * part
		if s.weights == nil {
			at = int(math.Ceil(middle)) - 1
		}
		for s.weights != nil && reached < middle && at+1 < len(s.values) {
			at++
			reached += s.weights[at]
		}
		dst[i] = s.values[at]
	}
}
