package profile

import (
	"math"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/span"
)

func TestOrdersHoldEachStratumAndAreUntied(t *testing.T) {
	const middle, squares = (StrataCount - 1) / 2.0, StrataCount * (StrataCount*StrataCount - 1) / 12.0
	for j := range 2 * untiedColumns {
		order := orderOf(j)
		if !slices.Equal(slices.Sorted(slices.Values(order)), span.Indexes(StrataCount)) {
			t.Fatalf("column %d has the order %v", j, order)
		}
		for other := 0; other < j && j < 8; other++ {
			correlation := 0.0
			for row, stratum := range orderOf(other) {
				correlation += (float64(stratum) - middle) * (float64(order[row]) - middle) / squares
			}
			if math.Abs(correlation) > 0.15 {
				t.Errorf("columns %d and %d have the correlation %v", other, j, correlation)
			}
		}
	}
}
