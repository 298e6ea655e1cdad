//go:build (amd64 || arm64) && !purego && gc

package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/backprop/backprop/internal/span"
)

func TestKernelsMatchTheirTwins(t *testing.T) {
	if !useVectors {
		t.Skip("this CPU has no vector kernels")
	}
	t.Run("float32", testKernels[float32])
	t.Run("float64", testKernels[float64])
}

func testKernels[T Float](t *testing.T) {
	r := seeded(20)
	for kind := range kindsOf[T]() {
		for size := 1; size < 100; size++ {
			seed := r.Uint64()
			vector, vectorRows := sampleOp[T](kind, size, seeded(seed))
			twin, twinRows := sampleOp[T](kind, size, seeded(seed))
			if !vectorSucceeds(vector, vectorRows) || !twin.runPortable(twinRows[0], twinRows[1]) {
				t.Fatalf("kernel %d failed at size %d", kind, size)
			}
			// Whole operands are compared, so a write beyond the result shows too.
			what := fmt.Sprintf("kernel %d, size %d", kind, size)
			tolerance := float64(ByPrecision[T](2e-5, 1e-13))
			for i, got := range [][]T{vector.a, vector.b, vector.c, vector.d, vector.s} {
				wantClose(t, what, widen(got), widen([][]T{twin.a, twin.b, twin.c, twin.d, twin.s}[i]), tolerance)
			}
			wantClose(t, what, vectorRows[OutputPort], twinRows[OutputPort], tolerance)
			if !slices.Equal(vector.masks, twin.masks) {
				t.Fatalf("%s: the masks are %x, want %x", what, vector.masks, twin.masks)
			}
		}
	}
}

// kindsOf returns the number of kinds that have a vector kernel in a precision.
func kindsOf[T Float]() opKind {
	if isSingle[T]() {
		return opCurve
	}
	return opGo
}

type ports [2][]float64

func vectorSucceeds[T Float](o op[T], rows ports) bool {
	var p Program[T]
	p.add(o, 0)
	direct := p.Direct(0, 0)
	return direct.Run(unsafe.SliceData(rows[0]), unsafe.SliceData(rows[1]))
}

// sampleOp returns an op of a kind, with size as its longest loop, on random operands
// that go on beyond what it may touch.
func sampleOp[T Float](kind opKind, size int, r *rand.Rand) (op[T], ports) {
	random := func(n int, lo, hi float64) []T {
		values := make([]T, n+40)
		for i := range values {
			values[i] = T(lo + (hi-lo)*r.Float64())
		}
		return values
	}
	vector := Lanes[T]()
	o, rows := op[T]{kind: kind, m: 1 + r.IntN(3), then: Function(r.IntN(2)) * ReLU, s: random(StepScalars, 0.1, 0.9)}, ports{}
	var a, b, c, d int // the operands' lengths
	switch {
	case kind <= opTile4x3:
		rows, vectors := tileShape(kind)
		o.m, o.n = o.m*rows, vectors*vector
		o.k, o.aRow, o.aCol, o.bRow, o.cRow, o.dRow = size, 1+r.IntN(9), 1+r.IntN(3), o.n+r.IntN(3), o.n+r.IntN(3), r.IntN(2)*o.n
		a, b, c, d = o.m*o.aRow+o.k*o.aCol, o.k*o.bRow, o.m*o.cRow, o.m*o.n
	case kind <= opRow8:
		vectors := slices.Index(rowKinds[:], kind)
		o.n, o.k, o.bRow = vectors*vector, size, PanelWidth[T](vectors*vector)
		o.then = Function(r.IntN(int(ReLU) + 1))
		o.bPanel, o.dPanel = (size+1)*o.bRow, o.bRow+r.IntN(9)
		a, b, c, d = size, 4*o.bPanel, o.n, 4*o.dPanel
	case kind <= opOuter3:
		o.m, o.n = size, int(kind-opOuter1+1)*vector
		o.cRow, a, b, c = o.n, size, o.n, size*o.n
	case kind <= opScatter3:
		o.k, o.height = size, 1+r.IntN(9)
		for range o.m * size {
			o.order = append(o.order, r.IntN(o.height))
		}
		if kind <= opGather8 {
			o.n = slices.Index(gatherKinds[:], kind) * vector
			o.bRow, o.cRow = PanelWidth[T](o.n), o.n+r.IntN(3)
			o.bPanel, o.dPanel = (o.height+1)*o.bRow, o.bRow+r.IntN(9)
		} else {
			o.n = int(kind-opScatter1+1) * vector
			o.bRow, o.cRow = o.n+r.IntN(3), o.n
		}
		e := o.extent()
		a, b, c, d = e.a, e.b, e.c, e.d
	case kind <= opNonzero:
		width := 2 * vector
		o.k, o.n = size+size/50*size, (int(kind-opSparse3)%4+LeastSparsePanels)*width
		o.aRow, o.bRow, o.cRow, o.dRow = o.k+r.IntN(9), width+r.IntN(3), width+r.IntN(3), r.IntN(2)*width
		o.bPanel, o.cPanel, o.dPanel = o.k*o.bRow+r.IntN(3), max(o.m, o.k)*o.cRow, o.m*width
		a, b, c, d = o.m*o.aRow, 6*o.bPanel, 6*o.cPanel, 6*o.dPanel
		o.lastMask, o.words = 1<<(o.k%MaskTerms)-1, span.CeilDiv(o.k, MaskTerms)
		for range o.words {
			o.live = append(o.live, r.Uint64()|r.Uint64())
		}
		for range o.m {
			for terms := range span.First(o.k).Pieces(MaskTerms) {
				o.masks = append(o.masks, r.Uint64()*uint64(r.IntN(4))&(1<<terms.Len()-1))
			}
		}
	case kind == opDots:
		o.panels, o.k, o.bRow, o.m = 1+r.IntN(3), o.m*vector, o.m*vector+r.IntN(3), span.RoundUp(size, 4)
		o.n, o.bPanel = o.panels*o.k, (o.m+1)*o.bRow
		a, b, c, d = o.n, o.panels*o.bPanel, o.m, o.m
	case kind == opTranspose:
		o.panels, o.bRow, o.m = 1+r.IntN(3), o.m*vector, span.RoundUp(size, 4)
		o.n, o.bPanel, o.cRow = 4+4*r.IntN(o.bRow/4), (o.m+1)*o.bRow, o.m+r.IntN(3)
		b, c = o.panels*o.bPanel, o.panels*o.bRow*o.cRow
	case kind == opCurve:
		curves := NewCurves(size)
		for j := range size {
			v := uniform(r, curveFields, 0.1, 3)
			curves.Set(j, Curve{v[0], v[1], -2 * v[2], v[3], v[4], -3 * v[5], v[6]})
		}
		o.n, o.bRow, o.table = size, size, curves.table
		rows = ports{uniform(r, size, -3, 5), uniform(r, size+9, -2, 2)}
	case kind == opLoad || kind == opStore:
		o.n, o.port, o.cRow, o.order = size, Port(kind-opLoad), size+r.IntN(3), r.Perm(o.m)
		o.table = NewAffine(size)
		for j := range size {
			o.table.Set(j, 0, 1, -2-r.Float64(), 2+r.Float64())
		}
		for range r.IntN(2) * size {
			o.table.Set(r.IntN(size), float64(r.IntN(2))*r.Float64(), 1+float64(r.IntN(2))*r.Float64(), -9, 2)
		}
		for j := 0; kind == opStore && j < size; j++ {
			lo := math.Inf(-1)
			if r.IntN(2*size) == 0 {
				lo = 0
			}
			o.table.Set(j, o.table[j], o.table[size+j], lo, math.Inf(1))
		}
		rows = ports{uniform(r, o.m*size, -2, 2), uniform(r, o.m*size+9, -2, 2)}
		a, c = o.m*o.cRow, o.m*o.cRow
	default:
		o.n = span.RoundUp(size, vector)
		o.form, o.cRow = ResidualForm(r.IntN(3)), o.n+r.IntN(3)
		a = o.m * o.cRow
		b, c, d = a, MomentRows*a, a
	}
	o.a, o.b, o.c, o.d = random(a, -1, 1), random(b, -1, 1), random(c, -1, 1), random(d, 0, 1)
	switch kind {
	case opNonzero:
		for i := range o.a {
			o.a[i] *= T(r.IntN(2))
		}
	case opDrop:
		key := r.Uint32()
		o.key, o.position, o.threshold = &key, int(r.Int32()), int32(r.Uint32())
	case opLeakySlope:
		o.s[1] += o.s[0]
	case opExp:
		o.a = random(a, -9, 0)
	case opLogNormalize:
		o.c = random(c, -9, 0)
		for i := range o.m {
			o.c[i*o.cRow+r.IntN(o.n)] = 0
		}
	case opShift:
		clear(o.b)
	case opNormalize:
		o.c = random(c, 0.1, 1)
	case opBound:
		o.order = []int{o.n}
		for len(o.order) < 2*o.m {
			length := (1 + r.IntN(3)) * vector
			o.order = append(o.order, length)
			o.n += length
		}
		o.a = random(o.n, -1, 1)
		copy(o.s, []T{BoundExtra: 1, BoundSensitivity: 1e5, BoundMove: 1e5, BoundLast: 100})
	}
	return o, rows
}

func TestKernelsFailLikeTheirTwins(t *testing.T) {
	if !useVectors {
		t.Skip("this CPU has no vector kernels")
	}
	t.Run("float32", testFailures[float32])
	t.Run("float64", testFailures[float64])
}

func testFailures[T Float](t *testing.T) {
	for _, kind := range []opKind{opLoad, opStore, opBound} {
		for size := 1; size < 20; size++ {
			for at := range size {
				for _, bad := range []float64{math.NaN(), math.Inf(1), 1e20, -1e20} {
					if kind == opStore && IsFinite(bad) {
						continue
					}
					o, rows := sampleOp[T](kind, size, seeded(uint64(at)))
					o.a[at] = T(bad)
					if kind == opLoad {
						rows[InputPort][at] = bad
					}
					if vectorSucceeds(o, rows) || o.runPortable(rows[0], rows[1]) {
						t.Fatalf("kernel %d let %v through at %d of %d", kind, bad, at, size)
					}
				}
			}
		}
	}
}

func TestBoundFailsAtEachOfItsLimits(t *testing.T) {
	t.Run("float32", testBound[float32])
	t.Run("float64", testBound[float64])
}

func testBound[T Float](t *testing.T) {
	for size := 1; size < 40; size++ {
		o, rows := sampleOp[T](opBound, size, seeded(uint64(size)))
		var change, last T
		rest, extra := o.a, o.s[BoundExtra]
		for lengths := range slices.Chunk(o.order, 2) {
			inputs, deltas := rest[:lengths[0]], rest[lengths[0]:][:lengths[1]]
			last = Dot(deltas, deltas)
			change += (Dot(inputs, inputs) + extra) * last
			rest, extra = rest[len(inputs)+len(deltas):], 0
		}
		move := change / T(math.Sqrt(float64(last)))
		for limit, value := range map[int]T{BoundSensitivity: change / last, BoundMove: move, BoundLast: last} {
			for _, factor := range []T{0.999, 1.001} {
				o.s[limit] = factor * value
				if want := factor > 1; o.runPortable(nil, nil) != want || useVectors && vectorSucceeds(o, rows) != want {
					t.Fatalf("at size %d, limit %d does not hold at %v times the value", size, limit, factor)
				}
			}
		}
	}
}

// An op whose operands end at its extent must leave what follows them alone, and must not
// read it: there, NaN would spread to the result.
func TestKernelsStayWithinTheirExtents(t *testing.T) {
	if !useVectors {
		t.Skip("this CPU has no vector kernels")
	}
	t.Run("float32", testExtents[float32])
	t.Run("float64", testExtents[float64])
}

func testExtents[T Float](t *testing.T) {
	const sentinel = 12345
	for kind := range kindsOf[T]() {
		for size := 1; size < 40; size++ {
			for _, beyond := range []T{sentinel, T(math.NaN())} {
				o, rows := sampleOp[T](kind, size, seeded(uint64(size)))
				e := o.extent()
				operands, ends := [][]T{o.a, o.b, o.c, o.d, o.s}, []int{e.a, e.b, e.c, e.d, e.s}
				for i, values := range operands {
					for j := ends[i]; j < len(values); j++ {
						values[j] = beyond
					}
				}
				o.a, o.b, o.c, o.d, o.s = o.a[:e.a], o.b[:e.b], o.c[:e.c], o.d[:e.d], o.s[:e.s]
				ok := vectorSucceeds(o, rows)
				for i, values := range operands {
					ok = ok && IsFinite(LargestMagnitude(values[:ends[i]]))
					ok = ok && (beyond != sentinel || !slices.ContainsFunc(values[ends[i]:], func(v T) bool { return v != sentinel }))
				}
				if !ok {
					t.Fatalf("kernel %d goes beyond %+v at size %d", kind, e, size)
				}
			}
		}
	}
}

func TestProgramsRunWithVectorsOff(t *testing.T) {
	defer func(was bool) { useVectors = was }(useVectors)
	useVectors = false
	TestProductsMatchTheirDefinition(t)
	TestActivationsHaveFullPrecision(t)
	TestSparseProductsEqualDenseOnes(t)
	TestCurvesHaveFullPrecision(t)
}
