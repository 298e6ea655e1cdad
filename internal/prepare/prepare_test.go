package prepare

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

func TestFastScaleHasTheKernelsBits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for columns := 1; columns < 20; columns++ {
		var s Scale
		var row []float64
		for range columns {
			s.Offsets, s.Scales, row = append(s.Offsets, r.NormFloat64()), append(s.Scales, r.ExpFloat64()), append(row, r.NormFloat64())
		}
		s = s.Fast()
		got, want := make([]float64, columns), make([]float64, columns)
		var load kernel.Program[float64]
		table := kernel.NewAffine(columns)
		NewEncoder(s, nil, columns).Fill(table, -1e9, 1e9)
		load.Load(kernel.Block{Rows: 1, Columns: columns}, want, kernel.InputPort, nil, table)
		if err := s.Apply(got, row); err != nil || !load.Run(row, nil) || !slices.Equal(got, want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
	}
}

func TestDescribeWeighsRowsAndKeepsDigits(t *testing.T) {
	x := NewTable([]float64{1e9 + 1, 7, 1e9 + 4, 7, -5, 8}, 3, 2)
	got, err := Describe(x, []float64{2, 1, 0}, Scale{})
	want := []Stats{{1e9 + 1, 1e9 + 4, 1e9 + 2, math.Sqrt(2), false}, {7, 7, 7, 0, false}}
	if err != nil || !slices.Equal(got, want) || got[0].IsConstant() || !got[1].IsConstant() {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
