package prepare

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAPieceIndexAgreesWithASearch(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 4))
	lists := [][]float64{{-1e308, 0, 1, 1e308}, {0, 1e-308, 2e-308}}
	for range 200 {
		knots := []float64{r.NormFloat64()}
		for range 1 + r.IntN(MostKnots-1) {
			knots = append(knots, knots[len(knots)-1]+math.Pow(10, -9*r.Float64()))
		}
		lists = append(lists, knots)
	}
	for _, knots := range lists {
		index, last := newPieceIndex(knots), len(knots)-1
		for i, knot := range knots {
			for _, v := range []float64{knot, math.Nextafter(knot, math.Inf(1)), math.Nextafter(knot, math.Inf(-1)), knot/2 + knots[min(i+1, last)]/2} {
				above, _ := slices.BinarySearch(knots, v)
				want := min(max(above, 1), last) - 1
				if k, share := index.find(v); k != want || share != min(max((v-knots[k])/(knots[k+1]-knots[k]), 0), 1) {
					t.Fatalf("%v is %v into piece %d, want piece %d", v, share, k, want)
				}
			}
		}
	}
}

func TestEncodeScalesAsApplyDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 4))
	for trial := range 300 {
		n := 1 + r.IntN(40)
		s := Scale{Shares: trial%5 == 0, Offsets: make([]float64, n), Scales: make([]float64, n), Tails: make([]Tail, n)}
		s.Clips, s.Lo, s.Hi = trial%2 == 0, -2, Bound
		columns, row := make([]Column, n), make([]float64, n)
		for j := range n {
			s.SetColumn(j, ColumnScale{r.NormFloat64(), 0.1 + r.Float64(), Tail{-3 * r.Float64(), r.Float64(), float64(r.IntN(3))}})
			row[j], columns[j].Optional = math.Exp(3*r.NormFloat64()), !s.Shares && r.IntN(4) == 0
		}
		scratch, want := NewScratch[float64](NewEncoder(s, columns, n), -1e9, 1e9), make([]float64, n)
		got := Encoded[float64]{make([]float64, n), make([]int, n), make([]float64, n)}
		if err := s.Apply(want, row); err != nil || !scratch.Encode(&got, row) {
			t.Fatal("a sound row is refused:", err)
		}
		for j, v := range got.Dense {
			if math.Abs(v-want[j]) > 1e-14*max(1, math.Abs(v)) {
				t.Fatalf("column %d of %d is %v, want %v", j, n, v, want[j])
			}
		}
		j := r.IntN(n)
		for _, bad := range []float64{math.Inf(1), math.Inf(-1), math.NaN()} {
			row[j] = bad
			if isGap := math.IsNaN(bad) && columns[j].Optional; scratch.Encode(&got, row) != isGap || isGap && got.Dense[j] != 0 {
				t.Fatalf("%v in a column like %+v is misread", bad, columns[j])
			}
		}
	}
}
