package prepare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/category"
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
		for j := range columns {
			NewEncoder(s, nil, columns).Fill(table, j, -1e9, 1e9)
		}
		load.Load(kernel.Block{Rows: 1, Columns: columns}, want, kernel.InputPort, nil, table)
		if err := s.Apply(got, row); err != nil || !load.Run(row, nil) || !slices.Equal(got, want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
	}
}

func TestDescribeWeighsRowsAndKeepsDigits(t *testing.T) {
	x := NewTable([]float64{1e9 + 1, 7, 1e9 + 4, 7, -5, 8}, 3, 2)
	got, err := Describe(x, []float64{2, 1, 0}, Scale{})
	want := []Stats{{1e9 + 1, 1e9 + 4, 1e9 + 2, math.Sqrt(2), 0}, {7, 7, 7, 0, 0}}
	if err != nil || !slices.Equal(got, want) || got[0].IsConstant() || !got[1].IsConstant() {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func TestTailsAreSmoothMonotonicAndInvertible(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for range 200 {
		tail := Tail{-3 * r.Float64(), 3 * r.Float64(), 0.1 + r.Float64()}
		last := math.Inf(-1)
		for z := -50.0; z < 50; z += r.Float64() {
			v := tail.apply(z)
			if v <= last || math.Abs(tail.invert(v)-z) > 1e-9 {
				t.Fatalf("%v takes %v to %v, after %v", tail, z, v, last)
			}
			last = v
		}
		if slope := (tail.apply(tail.Hi+1e-6) - tail.Hi) / 1e-6; math.Abs(slope-1) > 1e-4 {
			t.Fatalf("%v has the slope %v past its knee", tail, slope)
		}
	}
}

// The kernel takes values in this range on trust.
func TestLinearRangeHoldsOnlyLinearValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 1))
	size := func() float64 { return r.NormFloat64() * math.Pow(10, float64(r.IntN(40)-20)) }
	for range 5000 {
		s := Scale{Offsets: []float64{size()}, Scales: []float64{size()}}.Fast()
		hi := []float64{1, 3.5, math.MaxFloat32, math.MaxFloat64}[r.IntN(4)]
		from, to := s.LinearRange(0, -hi, hi)
		if offset := s.Offsets[0]; !(from <= offset && offset <= to && math.Abs(s.Value(0, from)) <= hi && math.Abs(s.Value(0, to)) <= hi) {
			t.Fatalf("%+v within ±%v: from %v to %v", s, hi, from, to)
		}
	}
}

func TestEveryCategoryFindsItsSlot(t *testing.T) {
	for _, count := range []int{1, 2, 7, 5000} {
		column := Column{Optional: true}
		for i := range count {
			column.Categories = append(column.Categories, category.Number(fmt.Sprint(i)))
		}
		f := NewEncoder(Scale{}, []Column{{Optional: true}, column}, 2).Fields[1]
		for i, number := range append(column.Categories, category.Number("new")) {
			if got := f.Slot(number); got != 1+i || f.OtherSlot != 1+count {
				t.Fatalf("category %d of %d has slot %d", i, count, got)
			}
		}
	}
}
