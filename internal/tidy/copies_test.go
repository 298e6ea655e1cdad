package tidy

import (
	"math/rand/v2"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/testrows"
)

func TestCopiesAreToldFromChance(t *testing.T) {
	for name, c := range map[string]struct {
		fill     func(r *rand.Rand, row int, x, y []float64)
		distinct int
	}{
		"copies": {func(_ *rand.Rand, row int, x, y []float64) {
			x[0], x[1], y[0] = float64(row%50)/7, float64(row%50), float64(row%2)
		}, 50},
		"coarse inputs": {func(r *rand.Rand, _ int, x, y []float64) {
			x[0], x[1] = float64(r.IntN(6)), float64(r.IntN(6))
			y[0] = x[0] / 6
		}, 200},
		"other targets": {func(r *rand.Rand, row int, x, y []float64) {
			x[0], x[1], y[0] = float64(row%50)/7, 0, float64(r.IntN(2))
		}, 200},
	} {
		merged, err := MergeCopies(t.Context(), testrows.Synthetic(2, 200, 1, c.fill))
		if err != nil || len(merged.Rows) != c.distinct || c.distinct < 200 && kernel.Sum(merged.RowWeights) != 200 {
			t.Errorf("%s: %d rows weigh %v: %v", name, len(merged.Rows), kernel.Sum(merged.RowWeights), err)
		}
	}
}
