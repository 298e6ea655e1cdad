package backprop

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/backprop/backprop/internal/matmul"
	"github.com/backprop/backprop/internal/prepare"
)

// A Matrix is a dense, row-major matrix of float64. A nil or zero Matrix is
// empty. As with slices, a bad index or mismatched shapes panic, and any number
// of goroutines may read a Matrix while none writes to it.
//
// Arithmetic returns a new Matrix and leaves its operands as they are.
type Matrix struct {
	rows, cols int
	data       []float64
}

// NewMatrix returns a rows×cols matrix that adopts data, row after row, without
// copying it. Nil data gives zeros. It panics if data has another length.
func NewMatrix(rows, cols int, data []float64) *Matrix {
	if rows < 0 || cols < 0 || cols > 0 && rows > math.MaxInt/cols {
		panic(fmt.Sprintf("backprop: a matrix cannot be %d×%d", rows, cols))
	}
	if data == nil {
		data = make([]float64, rows*cols)
	}
	if len(data) != rows*cols {
		panic(fmt.Sprintf("backprop: a %d×%d matrix needs %d values, not %d", rows, cols, rows*cols, len(data)))
	}
	return &Matrix{rows, cols, data}
}

// FromRows copies rows into a new matrix. It returns [ErrShape] if there are no
// values or the rows differ in length.
func FromRows(rows [][]float64) (*Matrix, error) {
	if len(rows) == 0 || len(rows[0]) == 0 {
		return nil, errorf(ErrShape, "a matrix needs at least one row and one column")
	}
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return nil, errorf(ErrShape, "row %d has %d values, but row 0 has %d", i, len(row), len(rows[0]))
		}
	}
	return NewMatrix(len(rows), len(rows[0]), slices.Concat(rows...)), nil
}

// Rows returns the number of rows.
func (m *Matrix) Rows() int { return m.orEmpty().rows }

// Cols returns the number of columns.
func (m *Matrix) Cols() int { return m.orEmpty().cols }

// At returns the value in row i, column j.
func (m *Matrix) At(i, j int) float64 { return m.Row(i)[j] }

// Set stores v in row i, column j.
func (m *Matrix) Set(i, j int, v float64) { m.Row(i)[j] = v }

// Row returns row i as a view: writing to it changes the matrix.
func (m *Matrix) Row(i int) []float64 {
	if uint(i) >= uint(m.Rows()) {
		panic(rowError{i, m.Rows()})
	}
	end := (i + 1) * m.cols
	return m.data[end-m.cols : end : end]
}

// rowError is Row's panic. It is formatted late so that Row can be inlined.
type rowError struct{ row, rows int }

func (e rowError) Error() string {
	return fmt.Sprintf("backprop: row %d is out of range in a matrix of %d rows", e.row, e.rows)
}

// Clone returns a copy that shares nothing with m.
func (m *Matrix) Clone() *Matrix {
	return NewMatrix(m.Rows(), m.Cols(), slices.Clone(m.orEmpty().data))
}

// Transpose returns m with rows and columns exchanged.
func (m *Matrix) Transpose() *Matrix {
	const band = 16 // rows read together, so that writes fill whole cache lines
	t := NewMatrix(m.Cols(), m.Rows(), nil)
	for top := 0; top < t.cols; top += band {
		for j := range t.rows {
			for i := top; i < min(top+band, t.cols); i++ {
				t.data[j*t.cols+i] = m.data[i*m.cols+j]
			}
		}
	}
	return t
}

// Mul returns the matrix product m·b. It panics unless m has as many columns as b
// has rows. A large product is shared with the CPUs that are idle.
func (m *Matrix) Mul(b *Matrix) *Matrix {
	if m.Cols() != b.Rows() {
		panic(m.mismatch("Mul", b))
	}
	c := NewMatrix(m.Rows(), b.Cols(), nil)
	matmul.AddProduct(c.operand(), m.operand(), b.operand())
	return c
}

// Add returns m + b.
func (m *Matrix) Add(b *Matrix) *Matrix {
	return m.combine("Add", b, func(x, y float64) float64 { return x + y })
}

// Sub returns m − b.
func (m *Matrix) Sub(b *Matrix) *Matrix {
	return m.combine("Sub", b, func(x, y float64) float64 { return x - y })
}

// MulElem returns the element-wise product of m and b.
func (m *Matrix) MulElem(b *Matrix) *Matrix {
	return m.combine("MulElem", b, func(x, y float64) float64 { return x * y })
}

// Scale returns m with every value multiplied by factor.
func (m *Matrix) Scale(factor float64) *Matrix {
	return m.Apply(func(x float64) float64 { return x * factor })
}

// Apply returns m with every value x replaced by f(x).
func (m *Matrix) Apply(f func(x float64) float64) *Matrix {
	result := m.Clone()
	for i, x := range result.data {
		result.data[i] = f(x)
	}
	return result
}

// String returns the values in aligned columns, to six significant digits. Of a
// large matrix it shows the top left corner and the size.
func (m *Matrix) String() string {
	const mostRows, mostCols = 20, 12
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 0, ' ', tabwriter.AlignRight)
	for i := range min(m.Rows(), mostRows) {
		gap := ""
		for _, v := range m.Row(i)[:min(m.cols, mostCols)] {
			fmt.Fprintf(table, "%s%.6g\t", gap, v)
			gap = "  "
		}
		fmt.Fprintln(table)
	}
	table.Flush()
	if m.Rows() > mostRows || m.Cols() > mostCols {
		fmt.Fprintf(&text, "… %d×%d in all", m.rows, m.cols)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func (m *Matrix) combine(method string, b *Matrix, f func(x, y float64) float64) *Matrix {
	if m.Rows() != b.Rows() || m.Cols() != b.Cols() {
		panic(m.mismatch(method, b))
	}
	result := m.Clone()
	for i, y := range b.orEmpty().data {
		result.data[i] = f(result.data[i], y)
	}
	return result
}

func (m *Matrix) mismatch(method string, b *Matrix) string {
	return fmt.Sprintf("backprop: %s of a %d×%d and a %d×%d matrix", method, m.Rows(), m.Cols(), b.Rows(), b.Cols())
}

func (m *Matrix) orEmpty() Matrix {
	if m == nil {
		return Matrix{}
	}
	return *m
}

// checkFinite names the first value that is NaN or infinite.
func (m *Matrix) checkFinite(column string) error {
	for i := range m.Rows() {
		if err := checkFinite(column, m.Row(i)); err != nil {
			return inRow(err, i)
		}
	}
	return nil
}

func checkNotEmpty(what string, x *Matrix) error {
	if x.Rows() == 0 || x.Cols() == 0 {
		return errorf(ErrShape, "%s is empty; it needs at least one row and one column", what)
	}
	return nil
}

func (m *Matrix) operand() matmul.Matrix {
	return matmul.Matrix{Rows: m.Rows(), Cols: m.Cols(), Data: m.orEmpty().data}
}

func (m *Matrix) table() prepare.Table { return prepare.NewTable(m.orEmpty().data, m.Rows(), m.Cols()) }
