package backprop

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
)

// wantPanic fails unless f panics with a message that holds the phrase.
func wantPanic(t *testing.T, phrase string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := recover(); got == nil || !strings.Contains(fmt.Sprint(got), phrase) {
			t.Errorf("got panic %v, want one with %q", got, phrase)
		}
	}()
	f()
}

func wantMatrix(t *testing.T, what any, got *Matrix, rows, cols int, values ...float64) {
	t.Helper()
	if got.Rows() != rows || got.Cols() != cols {
		t.Fatalf("%v: got %d×%d, want %d×%d", what, got.Rows(), got.Cols(), rows, cols)
	}
	wantClose(t, what, got.data, values, 1e-12)
}

func TestMatrixArithmetic(t *testing.T) {
	a, b := NewMatrix(2, 3, []float64{1, 2, 3, 4, 5, 6}), must(FromRows([][]float64{{6, 5, 4}, {3, 2, 1}}))
	wantMatrix(t, "Add", a.Add(b), 2, 3, 7, 7, 7, 7, 7, 7)
	wantMatrix(t, "Sub", a.Sub(b), 2, 3, -5, -3, -1, 1, 3, 5)
	wantMatrix(t, "MulElem", a.MulElem(b), 2, 3, 6, 10, 12, 12, 10, 6)
	wantMatrix(t, "Scale", a.Scale(-2), 2, 3, -2, -4, -6, -8, -10, -12)
	wantMatrix(t, "Apply", a.Apply(func(x float64) float64 { return x * x }), 2, 3, 1, 4, 9, 16, 25, 36)
	wantMatrix(t, "Transpose", a.Transpose(), 3, 2, 1, 4, 2, 5, 3, 6)
	wantMatrix(t, "Mul", a.Mul(b.Transpose()), 2, 2, 28, 10, 73, 28)
	wantMatrix(t, "the left operand", a, 2, 3, 1, 2, 3, 4, 5, 6)
	wantMatrix(t, "the right operand", b, 2, 3, 6, 5, 4, 3, 2, 1)
	wantMatrix(t, "zeros", NewMatrix(1, 2, nil), 1, 2, 0, 0)
}

func TestMatrixSharesOnlyWhereItSaysSo(t *testing.T) {
	data := []float64{1, 2, 3, 4}
	adopted, copied := NewMatrix(2, 2, data), must(FromRows([][]float64{data}))
	clone := adopted.Clone()
	adopted.Set(0, 1, 20)
	adopted.Row(1)[1] = 40
	_ = append(adopted.Row(0), 99) // must not reach the next row
	wantClose(t, "the adopted slice", data, []float64{1, 20, 3, 40}, 0)
	wantMatrix(t, "FromRows", copied, 1, 4, 1, 2, 3, 4)
	wantMatrix(t, "Clone", clone, 2, 2, 1, 2, 3, 4)
}

func TestMulAndTransposeMatchPlainLoops(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	r := seeded(30)
	sizes := [][3]int{{1, 1, 1}, {1, 700, 1}, {241, 3, 13}, {7, 257, 65}, {253, 131, 71}, {2, 513, 131}}
	for range 200 {
		sizes = append(sizes, [3]int{1 + r.IntN(27), 1 + r.IntN(27), 1 + r.IntN(27)})
	}
	for _, size := range sizes {
		rows, terms, cols := size[0], size[1], size[2]
		a, b := randomData(r, rows, terms, 1).Inputs, randomData(r, terms, cols, 1).Inputs
		product, transposed := make([]float64, rows*cols), make([]float64, terms*rows)
		for i := range rows {
			for k := range terms {
				transposed[k*rows+i] = a.At(i, k)
				for j, v := range b.Row(k) {
					product[i*cols+j] += a.At(i, k) * v
				}
			}
		}
		wantMatrix(t, size, a.Mul(b), rows, cols, product...)
		wantMatrix(t, size, a.Transpose(), terms, rows, transposed...)
	}
}

func TestMulKeepsNaNToItsRowAndColumn(t *testing.T) {
	r := seeded(31)
	a, b := randomData(r, 13, 5, 1).Inputs, randomData(r, 5, 19, 1).Inputs
	a.Set(4, 2, math.NaN())
	b.Set(1, 7, math.NaN())
	for at, v := range a.Mul(b).data {
		if i, j := at/19, at%19; math.IsNaN(v) != (i == 4 || j == 7) {
			t.Fatalf("row %d, column %d is %v", i, j, v)
		}
	}
}

func TestEmptyMatrices(t *testing.T) {
	for _, m := range []*Matrix{nil, {}, NewMatrix(0, 0, nil)} {
		for i, got := range []*Matrix{m.Clone(), m.Transpose(), m.Add(m), m.Sub(nil), m.MulElem(m), m.Scale(2), m.Apply(math.Exp), m.Mul(m)} {
			wantMatrix(t, i, got, 0, 0)
		}
		if m.String() != "" {
			t.Errorf("an empty matrix prints as %q", m)
		}
		wantPanic(t, "row 0 is out of range", func() { m.At(0, 0) })
	}
	wantMatrix(t, "no terms", NewMatrix(2, 0, nil).Mul(NewMatrix(0, 1, nil)), 2, 1, 0, 0)
	wantMatrix(t, "no rows", NewMatrix(0, 3, nil).Transpose(), 3, 0)
	for _, rows := range [][][]float64{nil, {{}}, {{1}, {2, 3}}, {{1}, nil}} {
		_, err := FromRows(rows)
		wantError(t, err, ErrShape, "row")
	}
}

func TestMatrixMisusePanics(t *testing.T) {
	m := NewMatrix(2, 3, nil)
	for phrase, misuse := range map[string]func(){
		"cannot be -1×2":           func() { NewMatrix(-1, 2, nil) },
		"cannot be":                func() { NewMatrix(math.MaxInt/2+1, 4, nil) },
		"needs 4 values, not 3":    func() { NewMatrix(2, 2, make([]float64, 3)) },
		"row 2 is out of range":    func() { m.Row(2) },
		"row -1 is out of range":   func() { m.Set(-1, 0, 1) },
		"index out of range":       func() { m.At(0, 3) },
		"runtime error":            func() { m.Set(1, -1, 1) },
		"Mul of a 2×3 and a 2×3":   func() { m.Mul(m) },
		"Add of a 2×3 and a 3×2":   func() { m.Add(m.Transpose()) },
		"Sub of a 2×3 and a 0×0":   func() { m.Sub(nil) },
		"MulElem of a 2×3 and a 2": func() { m.MulElem(NewMatrix(2, 2, nil)) },
	} {
		wantPanic(t, phrase, misuse)
	}
}

func TestMatrixString(t *testing.T) {
	if got, want := NewMatrix(2, 2, []float64{1, -2.5, 100, 1.0 / 3}).String(), "  1      -2.5\n100  0.333333"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := NewMatrix(500, 400, nil).String(); len(got) > 2000 || !strings.HasSuffix(got, "500×400 in all") {
		t.Errorf("a large matrix prints as\n%s", got)
	}
}
