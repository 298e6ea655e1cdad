package category

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// Sort sorts names in place: by value if all are numbers, else as text.
func Sort(names []string) {
	slices.Sort(names)
	values := make(map[string]float64, len(names))
	for _, name := range names {
		v, err := strconv.ParseFloat(name, 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return
		}
		values[name] = v
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
}
