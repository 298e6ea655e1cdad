//go:build !purego && gc

package kernel

import (
	"flag"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/span"
)

var mustBeWide = flag.Bool("avx512", false, "fail, and do not skip, unless the wide kernels run")

func needWide(t *testing.T) {
	if !useWide && *mustBeWide {
		t.Fatal("the wide kernels are not in use")
	}
	if !useWide {
		t.Skip("the wide kernels are not in use")
	}
}

// Each lane gets the same arithmetic at both widths, so a model does not depend on which a CPU has.
func TestWideProgramsGiveTheBitsOfNarrowOnes(t *testing.T) {
	needWide(t)
	t.Run("wide32", func(t *testing.T) { testWideBits[float32](t, &wide32) })
	t.Run("wide64", func(t *testing.T) { testWideBits[float64](t, &wide64) })
}

func testWideBits[T Float](t *testing.T, set *kernelSet) {
	defer func() { useWide = true }()
	ran := map[uintptr]bool{}
	for seed := range uint64(24) {
		var results [2][]float64
		for i, isWide := range []bool{false, true} {
			useWide = isWide
			var p Program[T]
			results[i] = runEveryWideKind(t, &p, seed)
			for _, o := range p.ops {
				ran[o.code] = true
			}
		}
		if !slices.Equal(results[0], results[1]) {
			t.Fatalf("with seed %d, the wide kernels give other bits", seed)
		}
	}
	for _, k := range specimens(set) {
		if !ran[set.table[k.kind][k.vectors]] {
			t.Errorf("%v was never chosen", k)
		}
	}
}

// runEveryWideKind has each method of p that may choose a wide kernel write to memory of its own,
// and returns all that. The seeds below 24 give each shape of tile.
func runEveryWideKind[T Float](t *testing.T, p *Program[T], seed uint64) (results []float64) {
	r, width := seeded(seed), 2*Lanes[T]()
	rows, panels, terms := 1+int(seed%6), 2+int(seed/6), 50+r.IntN(30)
	if panels > GroupPanels {
		panels += int(seed % 2)
	}
	columns, group := panels*width, min(panels, GroupPanels)*width
	random := func(n int) []T {
		values := make([]T, n)
		for i := range values {
			values[i] = T(max(0, r.Float64()-0.3))
		}
		return values
	}
	var written [][]T
	output := func(n int) []T {
		written = append(written, random(n))
		return written[len(written)-1]
	}

	a := Block{Rows: rows, Columns: terms, Stride: span.RoundUp(terms, width)}
	x := Product[T]{Rows: rows, Columns: group, Terms: terms, Then: ReLU, A: random(rows * a.Stride), ARow: a.Stride, ACol: 1,
		B: random(terms * columns), BRow: width, BPanel: terms * width, D: random(columns), DPanel: width, CRow: columns, CPanel: width}
	matrix := func(values []T, columns int) Panels[T] {
		return Panels[T]{Data: values, Rows: terms, Columns: columns, Width: width, Stride: terms * width}
	}
	lookups := Lookups[T]{Rows: rows, Terms: 3, Height: terms, Slots: r.Perm(terms), Amounts: random(terms)}
	x.C = output(rows * columns)
	p.Multiply(x, width)
	p.AddOuter(matrix(output(terms*group), group), x.A, x.D)
	p.Gather(output(rows*group), group, lookups, matrix(x.B, group), x.B)
	p.Scatter(matrix(output(terms*group), group), lookups, x.B, group)
	one := x
	one.Rows, one.C, one.Then = 1, output(group), Function(seed%4)
	p.MultiplyRow(one)
	if panels >= LeastSparsePanels {
		masks := NewMasks(rows, terms)
		x.Columns, x.C = columns, output(rows*columns)
		p.FindNonzero(masks, a, x.A)
		p.MultiplySparse(x, masks, Masks{})
		p.AddSparseOuter(matrix(output(terms*columns), columns), x.A, x.D, masks, Masks{})
	}

	b, n := Block{Rows: rows, Columns: columns, Stride: columns}, rows*columns
	sums, errs, scalars := make([]T, n), random(n), []T{0.1, 0.2, 0.9, 0.99, 1e-8}
	for i := range sums {
		sums[i] = T(3 * r.NormFloat64())
	}
	for f := Sigmoid; f <= Exp; f++ {
		values := output(n)
		p.Activate(f, 0.1, b, values, sums)
		if f != Exp {
			p.Slope(f, 0.1, b, output(n), errs, values, sums)
		}
	}
	p.Drop(&Dropout{Key: r.Uint32(), Rate: 0.3}, r.IntN(100), b, output(n), sums)
	p.Combine(output(n), sums, errs, scalars)
	p.StepSGD(output(n), sums, output(n), scalars)
	p.StepAdam(output(n), sums, output(n), output(n), scalars)
	p.add(op[T]{kind: opFlush, n: n, c: output(n)}, 0)
	p.add(op[T]{kind: opMoments, n: n, a: sums, c: output(MomentRows * n), cRow: n, s: scalars}, 0)

	b.Columns -= r.IntN(width)
	table, loaded := NewAffine(b.Columns), output(n)
	for j := range b.Columns {
		table.Set(j, r.Float64(), r.Float64(), -1, 1)
	}
	p.Load(b, loaded, InputPort, r.Perm(rows), table)
	p.Store(b, loaded, table)

	results = make([]float64, n)
	if !p.Run(uniform(r, n, -1, 1), results) {
		t.Fatalf("with seed %d, the program failed", seed)
	}
	return append(results, widen(slices.Concat(written...))...)
}

// A small network must run no wide instruction, which would slow the clock of some CPUs for nothing.
func TestShortRowsKeepTheNarrowKernels(t *testing.T) {
	defer func(was bool) { useWide = was }(useWide)
	useWide = true // Nothing runs.
	const columns = 3 * 16
	var p Program[float32]
	values := make([]float32, columns*columns)
	p.Load(Block{Rows: 1, Columns: 31}, values, InputPort, nil, NewAffine(31))
	p.MultiplyRow(Product[float32]{Rows: 1, Columns: columns, Terms: 5, A: values, B: values, BRow: 16, C: values, D: values})
	p.Activate(Tanh, 0, Block{Rows: 1, Columns: columns}, values, values)
	p.AddOuter(Panels[float32]{Data: values, Rows: 5, Columns: columns, Width: 16}, values, values)
	p.Activate(Tanh, 0, Block{Rows: 1, Columns: 9 * 8}, values, values) // A wide kernel would go beyond these.
	for _, o := range p.ops {
		if o.constants != narrow32.constants {
			t.Errorf("kernel %d is wide", o.kind)
		}
	}
}
