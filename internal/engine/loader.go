package engine

import (
	"math"
	"unsafe"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// A loader brings a caller's rows to the Load kernel. That gathers rows, applies offsets and
// scales and checks the range. A scale with other steps is applied in Go instead, into a
// staging area, as are columns in another order.
type loader struct {
	columns int
	table   kernel.Affine
	order   []int         // the rows that the kernel gathers; nil for one row
	scale   prepare.Scale // what staging applies
	staged  []float64
}

func newLoader(scale prepare.Scale, columns, rows int, lo, hi float64) loader {
	l := loader{columns: columns, order: make([]int, rows)}
	if !scale.IsAffine() {
		l.scale, l.staged, scale = scale.Fast(), make([]float64, rows*columns), prepare.Scale{}
	}
	l.table = scale.Forward(columns, lo, hi)
	return l
}

func (l *loader) stages() bool { return !l.scale.IsIdentity() }

// stage scales a row, or leaves a NaN for the kernel to find. dst may be the row itself.
func (l *loader) stage(dst, row []float64) {
	if l.stages() && l.scale.Apply(dst, row) != nil {
		dst[0] = math.NaN()
	}
}

// one returns the port for one row.
func (l *loader) one(row []float64) []float64 {
	if !l.stages() {
		return row
	}
	l.stage(l.staged, row)
	return l.staged
}

// gather points the loader at some rows of t, and returns the port.
func (l *loader) gather(t *prepare.Table, rows []int) []float64 {
	if !l.stages() && t.Arrange == nil {
		copy(l.order, rows)
		return t.Values
	}
	if l.staged == nil {
		l.staged = make([]float64, len(l.order)*l.columns)
	}
	for i, row := range rows {
		dst := l.staged[i*l.columns:][:l.columns]
		l.stage(dst, t.Row(row, dst))
		l.order[i] = i
	}
	return l.staged
}

// expect tells p which row of inputs will be its i-th next time. Memory is too slow for
// Load, so the first layer's tiles fetch long rows into the cache while they compute.
func (p *pass[T]) expect(inputs *prepare.Table, i, row int) { p.ahead[i] = address(inputs.Stored(row)) }

func address(values []float64) uintptr { return uintptr(unsafe.Pointer(&values[0])) }
