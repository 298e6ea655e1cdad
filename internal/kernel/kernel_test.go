package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/span"
)

func TestActivationsHaveFullPrecision(t *testing.T) {
	t.Run("float32", testActivationKernels[float32])
	t.Run("float64", testActivationKernels[float64])
}

func testActivationKernels[T Float](t *testing.T) {
	r, epsilon := seeded(22), float64(ByPrecision[T](0x1p-23, 0x1p-52))
	largest := float64(ByPrecision[T](math.MaxFloat32, math.MaxFloat64))
	inputs := []T{0, T(math.NaN()), T(math.Inf(1)), T(math.Inf(-1)), T(largest), T(-largest), 800, -800}
	inputs = append(inputs, inputs...) // so that they fill wide vectors
	for _, size := range []float64{1e-20, 1e-4, 0.3, 2, 20, 100, 720} {
		for _, v := range uniform(r, 1024, -size, size) {
			inputs = append(inputs, T(v))
		}
	}
	sigmoid := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	density := func(z float64) float64 { return math.Exp(-z*z/2) * normalPeak }
	normal := func(z float64) float64 { // corrected for the rounding of x, which erfc magnifies
		x := -z / math.Sqrt2
		lost := math.FMA(x, math.Sqrt2, z) + x*(math.Sqrt2-0x1.6a09e667f3bcdp0)
		return math.Erfc(x)/2 + lost*density(z)
	}
	for kind, c := range map[opKind]struct {
		exact              func(float64) float64
		relative, absolute float64
	}{
		opSigmoid:   {sigmoid, 4 * epsilon, 4 / largest},
		opTanh:      {math.Tanh, 4 * epsilon, 4 / largest},
		opExp:       {math.Exp, 4 * epsilon, 4 / largest},
		opLeaky:     {func(z float64) float64 { return max(z, z/2) }, 0, 0},
		opELU:       {func(z float64) float64 { return max(z, math.Expm1(min(z, 0))) }, 4 * epsilon, 0},
		opSiLU:      {func(z float64) float64 { return z * sigmoid(z) }, 4 * epsilon, 4000 / largest},
		opGELU:      {func(z float64) float64 { z = max(z, -50); return z * normal(min(z, 50)) }, 8 * epsilon, 4 / largest},
		opSiLUSlope: {func(z float64) float64 { return sigmoid(z) * (1 + z*sigmoid(-z)) }, 20 * epsilon, epsilon},
		opGELUSlope: {func(z float64) float64 { z = min(max(z, -50), 50); return normal(z) + z*density(z) }, 4 * epsilon, epsilon},
	} {
		o := op[T]{kind: kind, m: 1, n: len(inputs), a: inputs, b: inputs, c: make([]T, len(inputs)), s: []T{0.5}}
		if kind >= opSigmoidSlope {
			o.a = slices.Repeat([]T{1}, len(inputs))
		}
		var p Program[T]
		p.add(o, 0)
		p.Run(nil, nil)
		for i, z := range inputs {
			got, want := float64(o.c[i]), c.exact(float64(z))
			same := got == want || math.IsNaN(got) && math.IsNaN(want)
			overflows := kind == opExp && want > largest/2 && math.IsInf(got, 1)
			if !same && !overflows && !(math.Abs(got-want) <= c.relative*math.Abs(want)+c.absolute) {
				t.Fatalf("kernel %d of %v is %v, want %v", kind, z, got, want)
			}
		}
	}

	// Equal sums give the logarithm of their number.
	for n := 1; n < 3000; n += 1 + n/9 {
		sums, padding := make([]T, n+Lanes[T]()), slices.Repeat([]T{T(math.Inf(-1))}, n+Lanes[T]())
		clear(padding[:n])
		var p Program[T]
		p.LogSoftmax(Block{Rows: 1, Columns: n}, sums, padding)
		p.Run(nil, nil)
		wantClose(t, "LogSoftmax", []float64{float64(sums[n-1])}, []float64{-math.Log(float64(n))}, 2*epsilon)
	}
}

// Assembly cannot be preempted, so the work between returns to Go must be bounded.
func TestProgramsReturnToGo(t *testing.T) {
	const terms, width = 50000, 16
	var p Program[float32]
	big := make([]float32, (terms+width)*width)
	x := Product[float32]{Rows: 1, Columns: width, Terms: terms, A: big, ACol: 1, B: big, BRow: width, C: big, D: big}
	for range 3 {
		p.MultiplyRow(x)
		p.Multiply(x, width)
		p.Activate(Tanh, 0, Block{Rows: 2, Columns: terms, Stride: terms}, big, big)
		p.MultiplyVector(big, Panels[float32]{Data: big, Rows: terms, Columns: width, Width: width}, big)
		p.StepAdam(big, big, big, big, big)
	}
	work := 0
	for _, o := range p.ops {
		if o.kind == opDots {
			o.k = 1 // the width of a panel, which n includes
		}
		if work += max(o.m, 1) * o.n * max(o.k, 1) / Lanes[float32](); o.kind == opGo {
			work = 0
		}
		if work > workPerCall {
			t.Fatalf("%d multiply-adds in one call", work)
		}
	}
}

func TestProductsMatchTheirDefinition(t *testing.T) {
	r := seeded(23)
	for _, terms := range []int{1, 7, termsPerOp + 3} {
		for rows := 1; rows < 15; rows++ {
			width := (1 + r.IntN(3)) * Lanes[float64]()
			a, b, d := uniform(r, rows*terms, -1, 1), uniform(r, terms*width, -1, 1), uniform(r, width, -1, 1)
			want := make([]float64, rows*width)
			for at := range want {
				sum := d[at%width]
				for p := range terms {
					sum += a[at/width*terms+p] * b[p*width+at%width]
				}
				want[at] = max(sum, 0)
			}
			x := Product[float64]{Rows: rows, Columns: width, Terms: terms, Then: ReLU,
				A: a, ARow: terms, ACol: 1, B: b, BRow: width, C: make([]float64, len(want)), CRow: width, D: d}
			var p Program[float64]
			if rows == 1 {
				p.MultiplyRow(x)
			} else {
				p.Multiply(x, width)
			}
			p.Run(nil, nil)
			wantClose(t, "the product", x.C, want, 1e-12)
		}
	}
}

func TestAShortOperandIsRefused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("an op that rounds 5 columns up to a vector took 5 values")
		}
	}()
	new(Program[float32]).Activate(Tanh, 0, Block{Rows: 1, Columns: 5}, make([]float32, 5), make([]float32, 8))
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func uniform(r *rand.Rand, n int, lo, hi float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = lo + (hi-lo)*r.Float64()
	}
	return values
}

// wantClose fails unless the values agree to within tolerance, relative above 1.
func wantClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func TestSparseProductsEqualDenseOnes(t *testing.T) {
	t.Run("float32", testSparseProducts[float32])
	t.Run("float64", testSparseProducts[float64])
}

func testSparseProducts[T Float](t *testing.T) {
	r, width := seeded(24), 2*Lanes[T]()
	random := func(n int, density float64) []T {
		values := make([]T, n)
		for i := range values {
			if r.Float64() < density {
				values[i] = T(r.NormFloat64())
			}
		}
		return values
	}
	for trial := range 40 {
		rows, terms, panels := []int{1, 5, 90}[trial%3], 1+r.IntN([]int{termsPerOp, 200, 70}[trial%3]), LeastSparsePanels+r.IntN(4)
		a := Block{Rows: rows, Columns: terms, Stride: span.RoundUp(terms, width)}
		x := Product[T]{Rows: rows, Columns: panels * width, Terms: terms, Then: ReLU, A: random(rows*a.Stride, r.Float64()), ARow: a.Stride, ACol: 1,
			B: random(panels*terms*width, 1), BRow: width, BPanel: terms * width, D: random(panels*width, 1), DPanel: width,
			C: make([]T, rows*panels*width), CRow: panels * width, CPanel: width}
		if trial%4 == 0 {
			x.A[r.IntN(terms)] = T([]float64{math.NaN(), math.Inf(1)}[trial/4%2])
		}
		var p Program[T]
		masks, want := NewMasks(rows, terms), make([]T, len(x.C))
		p.FindNonzero(masks, a, x.A)
		p.MultiplySparse(x, masks, Masks{})
		for i := range panels {
			one := x
			one.Columns, one.B, one.C, one.D = width, x.B[i*x.BPanel:], want[i*width:], x.D[i*width:]
			p.Multiply(one, width)
		}
		p.Run(nil, nil)
		if !slices.EqualFunc(x.C, want, func(a, b T) bool { return a == b || a != a && b != b }) {
			t.Fatalf("%d×%d×%d: the products differ", rows, terms, x.Columns)
		}
	}
}

func TestIfSparseFollowsTheValues(t *testing.T) {
	b, values, masks := Block{Rows: 40, Columns: 100, Stride: 104}, make([]float32, 40*104), NewMasks(40, 100)
	var p Program[float32]
	var sparse bool
	p.FindNonzero(masks, b, values)
	p.IfSparse(masks, b, 1, func(p *Program[float32]) { p.Call(func() { sparse = false }) }, func(p *Program[float32]) { p.Call(func() { sparse = true }) })
	for _, every := range []int{2, 1, 7} {
		clear(values)
		for i := 0; i < len(values); i += every {
			values[i] = -1
		}
		want := every > 2 || every == 2 && !wideDoublesRate
		if p.Run(nil, nil); sparse != want {
			t.Errorf("with one value in %d, sparse is %v", every, sparse)
		}
	}
}

// Each value must be dropped at the given rate, whatever its neighbours and the last key did.
func TestDropoutIsIndependent(t *testing.T) {
	b := Block{Rows: 400, Columns: 128, Stride: 128}
	const n = 400 * 128
	ones, kept := slices.Repeat([]float32{1}, n), make([]float32, n)
	for _, rate := range []float64{1e-12, 0.1, 0.5, 0.9} {
		d := Dropout{Rate: rate}
		var p Program[float32]
		p.Drop(&d, 0, b, kept, ones)
		p.Run(nil, nil)
		before := slices.Clone(kept)
		d.Key = seeded(25).Uint32()
		p.Run(nil, nil)
		noise := 4 / (1 - rate) / math.Sqrt(n)
		wantClose(t, "the mean", []float64{Sum(widen(kept)) / n}, []float64{1}, noise)
		for lag, other := range map[int][]float32{0: before, 1: kept, 2: kept, 8: kept, b.Stride: kept} {
			wantClose(t, "a mean product", []float64{Dot(widen(kept[lag:]), widen(other)) / float64(n-lag)}, []float64{1}, noise)
		}
	}
}

func widen[T Float](values []T) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

func TestCurvesHaveFullPrecision(t *testing.T) {
	r, row := seeded(26), []float64{math.NaN(), math.Inf(1), math.Inf(-1), 5e307, -5e307}
	for len(row) < valuesPerOp+7 {
		row = append(row, r.NormFloat64()*math.Pow(10, float64(r.IntN(3)*r.IntN(2)*r.IntN(150))))
	}
	curves, got := NewCurves(len(row)), make([]float64, len(row))
	for _, c := range []Curve{
		{0.5, 3, -1, 2, 0.25, -10, 10},
		{0, 1, 0, 0, 1, math.Inf(-1), math.Inf(1)},
		{0, 9, -1, 2, 1e-3, -10, 10},
		{1, 2, -math.MaxFloat64, math.MaxFloat64, 1, -1, 1},
	} {
		for j := range row {
			curves.Set(j, c)
		}
		curves.Apply(got, row)
		for j, x := range row {
			z := (x - c.Offset) * c.Factor
			want, tolerance := min(max(Bend(z, c.LowKnee, c.HighKnee, c.Width), c.Lo), c.Hi), 1e-15
			if z >= c.LowKnee && z <= c.HighKnee {
				tolerance = 0
			}
			if IsFinite(x) == math.IsNaN(got[j]) || IsFinite(x) && math.Abs(got[j]-want) > tolerance*max(1, math.Abs(want)) {
				t.Fatalf("%+v takes %v to %v, want %v", c, x, got[j], want)
			}
		}
	}
}

func TestProductsByDotsMatchTheTiles(t *testing.T) {
	r, width := seeded(27), Lanes[float64]()
	for trial := range 60 {
		rows, columns, terms, stride := 1+r.IntN(20), 1+trial%2, 1+r.IntN(100), 104
		x := Product[float64]{Rows: rows, Columns: columns, Terms: terms, Then: ReLU, A: uniform(r, 20*stride, -1, 1), ARow: stride, ACol: 1,
			B: make([]float64, stride*width), BRow: width, C: make([]float64, rows*width), CRow: width, D: make([]float64, width)}
		copy(x.D, uniform(r, columns, -1, 1))
		for p := range terms {
			copy(x.B[p*width:], uniform(r, columns, -1, 1))
		}
		var p Program[float64]
		p.MultiplyByDots(x)
		got := x.C
		x.C = make([]float64, len(got))
		p.Multiply(x, width)
		p.Run(nil, nil)
		wantClose(t, "the product", got, x.C, 1e-14)
	}
}
