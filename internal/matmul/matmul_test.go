package matmul

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Small integers make every order of summing exact.
func TestAddProductMatchesItsDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(rows, cols int) Matrix {
		m := Matrix{rows, cols, make([]float64, rows*cols)}
		for i := range m.Data {
			m.Data[i] = float64(r.IntN(9) - 4)
		}
		return m
	}
	for _, size := range [][3]int{{1, 1, 1}, {3, 4, 5}, {13, 40, 7}, {1, 300, 12}, {250, 260, 9}, {9, 30, 70}} {
		a, b, c := random(size[0], size[1]), random(size[1], size[2]), random(size[0], size[2])
		want := slices.Clone(c.Data)
		for at := range want {
			for p, x := range a.row(at / c.Cols) {
				want[at] += x * b.row(p)[at%c.Cols]
			}
		}
		if AddProduct(c, a, b); !slices.Equal(c.Data, want) {
			t.Errorf("the product of size %v is wrong", size)
		}
	}
}
