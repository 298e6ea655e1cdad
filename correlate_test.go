package backprop

import (
	"math"
	"math/rand/v2"
	"testing"
)

func checkCorrelations(t *testing.T, d Dataset, want *Matrix) {
	t.Helper()
	got, err := d.Correlations()
	if err != nil {
		t.Fatal(err)
	}
	for _, difference := range got.Sub(want).data {
		if !(math.Abs(difference) < 1e-12) {
			t.Fatalf("got\n%v\nwant\n%v", got, want)
		}
	}
}

func TestCorrelationsAtAnyScale(t *testing.T) {
	want := NewMatrix(4, 4, []float64{1, 0.8, -1, 0, 0.8, 1, -0.8, 0, -1, -0.8, 1, 0, 0, 0, 0, 1})
	for _, scale := range []float64{1, 0x1p-700, 0x1p700} {
		d := Dataset{Inputs: NewMatrix(5, 4, nil), Targets: NewMatrix(5, 1, nil)}
		for i, y := range []float64{2, 1, 4, 3, 5} {
			copy(d.Inputs.Row(i), []float64{(1e9 + float64(i)) * scale, y * scale, -float64(i), 0.1})
		}
		checkCorrelations(t, d, want)
	}
}

func TestCorrelationsCountAWeightAsRepeats(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	d := drawRows(r, dataShapes[0].draw, 23, 5, 0)
	var repeated []int
	weights := make([]float64, 23)
	for i := range weights {
		for range r.IntN(4) {
			repeated = append(repeated, i)
			weights[i]++
		}
	}
	want, err := d.subset(repeated).Correlations()
	if err != nil {
		t.Fatal(err)
	}
	d.RowWeights = weights
	checkCorrelations(t, d, want)
}
