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

// A specimen is one kernel of a set.
type specimen struct {
	set     *kernelSet
	kind    opKind
	vectors int
}

func (k specimen) isWide() bool { return k.set == &wide32 || k.set == &wide64 }

func (k specimen) String() string {
	return fmt.Sprintf("kernel %d of %d vectors (wide: %v)", k.kind, k.vectors, k.isWide())
}

// specimens returns the kernels of a set.
func specimens(set *kernelSet) (all []specimen) {
	for kind := range opGo {
		for vectors, code := range set.table[kind] {
			if code != 0 {
				all = append(all, specimen{set, kind, vectors})
			}
		}
	}
	return all
}

// eachSet runs a test on each set of kernels that this CPU has.
func eachSet(t *testing.T, single, double func(*testing.T, *kernelSet)) {
	if !useVectors {
		t.Skip("this CPU has no vector kernels")
	}
	t.Run("narrow32", func(t *testing.T) { single(t, &narrow32) })
	t.Run("narrow64", func(t *testing.T) { double(t, &narrow64) })
	if useWide {
		t.Run("wide32", func(t *testing.T) { single(t, &wide32) })
		t.Run("wide64", func(t *testing.T) { double(t, &wide64) })
	}
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	eachSet(t, testKernels[float32], testKernels[float64])
}

func testKernels[T Float](t *testing.T, set *kernelSet) {
	r := seeded(20)
	for _, k := range specimens(set) {
		for size := 1; size < 100; size++ {
			vector, vectorRows := sampleOp[T](k, size, r)
			twin, twinRows := cloneOp(vector, vectorRows)
			what := fmt.Sprintf("%v, size %d", k, size)
			if !vectorSucceeds(set, vector, vectorRows) || !twin.runPortable(twinRows[0], twinRows[1]) {
				t.Fatalf("%s failed", what)
			}
			// Whole operands are compared, so a write beyond the result shows too.
			tolerance := float64(ByPrecision[T](2e-5, 1e-13))
			for i, got := range vector.operands() {
				if want := twin.operands()[i]; !slices.Equal(got, want) {
					wantClose(t, what, widen(got), widen(want), tolerance)
				}
			}
			wantClose(t, what, vectorRows[OutputPort], twinRows[OutputPort], tolerance)
			if !slices.Equal(vector.masks, twin.masks) {
				t.Fatalf("%s: the masks are %x, want %x", what, vector.masks, twin.masks)
			}
		}
	}
}

func (o *op[T]) operands() [][]T { return [][]T{o.a, o.b, o.c, o.d, o.s} }

// cloneOp copies all that an op may write.
func cloneOp[T Float](o op[T], rows ports) (op[T], ports) {
	for _, operand := range []*[]T{&o.a, &o.b, &o.c, &o.d, &o.s} {
		*operand = slices.Clone(*operand)
	}
	o.masks = slices.Clone(o.masks)
	return o, ports{rows[InputPort], slices.Clone(rows[OutputPort])}
}

type ports [2][]float64

// vectorSucceeds runs o with the kernel that a set has for it, whatever bind would choose.
func vectorSucceeds[T Float](set *kernelSet, o op[T], rows ports) bool {
	var p Program[T]
	p.add(o, 0)
	p.ops[0].entry = entry{set.table[o.kind][o.vectors], set.constants}
	direct := p.Direct(0, 0)
	return direct.Run(unsafe.SliceData(rows[0]), unsafe.SliceData(rows[1]))
}

// sampleOp returns an op for a kernel, with size as its longest loop, on random operands
// that go on beyond what it may touch.
func sampleOp[T Float](k specimen, size int, r *rand.Rand) (op[T], ports) {
	random := func(n int, lo, hi float64) []T {
		values := make([]T, n+40)
		state := r.Uint32() // A draw from r for each value would take most of an emulator's time.
		for i := range values {
			state = 1664525*state + 1013904223
			values[i] = T(lo + (hi-lo)*0x1p-32*float64(state))
		}
		return values
	}
	kind, vector := k.kind, Lanes[T]()
	if k.isWide() {
		vector *= 2
	}
	o := op[T]{kind: kind, vectors: k.vectors, m: 1 + r.IntN(3), then: Function(r.IntN(2)) * ReLU, s: random(2*StepScalars, 0.1, 0.9)}
	var rows ports
	var a, b, c, d int // the operands' lengths
	switch {
	case kind <= opNonzero:
		shapeProduct(&o, size, r)
		if kind == opNonzero && k.isWide() { // The last vector of 32 bytes must be the second half of a wide one.
			o.k += span.RoundUp(o.k, vector) - span.RoundUp(o.k, Lanes[T]())
		}
		drawMasks(&o, r)
		e := o.extent()
		a, b, c, d = e.a, e.b, e.c, e.d
	case kind == opDots:
		o.panels, o.k, o.bRow, o.m = 1+r.IntN(3), o.m*vector, o.m*vector+r.IntN(3), span.RoundUp(size, 4)
		o.n, o.bPanel = o.panels*o.k, (o.m+1)*o.bRow
		o.live = [][]uint64{nil, nil, {0}, {1 << 63}}[r.IntN(4)]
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
	case opMatch:
		clear(o.b)
		for j := size; j < o.n; j++ {
			o.b[j] = -1
			for i := range o.m {
				o.a[i*o.cRow+j] = 0
			}
		}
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

// shapeProduct gives an op its sizes, and strides that leave gaps wherever its kernel allows them.
func shapeProduct[T Float](o *op[T], size int, r *rand.Rand) {
	o.n, o.k = o.vectors*Lanes[T](), size
	width := o.panelWidth()
	o.aRow, o.aCol = 1+r.IntN(9), 1
	o.bRow, o.cRow, o.dRow = width+r.IntN(3), width+r.IntN(3), r.IntN(2)*width
	switch o.kind {
	case opRow:
		o.bRow, o.then = width, Function(r.IntN(int(ReLU)+1))
	case opOuter:
		o.m, o.cRow = size, width
	case opGather, opScatter:
		o.height = 1 + r.IntN(9)
		for range o.m * size {
			o.order = append(o.order, r.IntN(o.height))
		}
		o.bRow, o.cRow = width, o.n+r.IntN(3)
		if o.kind == opScatter {
			o.bRow, o.cRow = o.cRow, o.bRow
		}
	case opSparse, opSparseOuter, opNonzero:
		o.k += size / 50 * size
		o.aRow += o.k
	default:
		o.m, o.aCol = o.m*int(o.kind-opTile1+1), 1+r.IntN(3)
		if r.IntN(2) == 0 {
			o.ahead, o.aheadStep = make([]uintptr, o.m+GroupPanels), r.IntN(9) // A prefetch does not fault.
		}
	}
	o.bPanel = max(o.k, o.height)*o.bRow + r.IntN(3)
	o.cPanel = max(o.m, o.height)*o.cRow + r.IntN(3)
	o.dPanel = o.m*width + r.IntN(3)
	if o.kind == opSparseOuter {
		o.cPanel = o.k*width + r.IntN(3)
	}
}

// drawMasks marks random terms.
func drawMasks[T Float](o *op[T], r *rand.Rand) {
	o.lastMask, o.words = 1<<(o.k%MaskTerms)-1, span.CeilDiv(o.k, MaskTerms)
	for range o.words {
		o.live = append(o.live, r.Uint64()|r.Uint64())
	}
	for range o.m {
		for terms := range span.First(o.k).Pieces(MaskTerms) {
			o.masks = append(o.masks, r.Uint64()*uint64(r.IntN(4))&(1<<terms.Len()-1))
		}
	}
}

func TestKernelsFailLikeTheirTwins(t *testing.T) {
	eachSet(t, testFailures[float32], testFailures[float64])
}

func testFailures[T Float](t *testing.T, set *kernelSet) {
	for _, kind := range []opKind{opLoad, opStore, opBound} {
		for size := 1; size < 20 && set.table[kind][0] != 0; size++ {
			for at := range size {
				for _, bad := range []float64{math.NaN(), math.Inf(1), 1e20, -1e20} {
					if kind == opStore && IsFinite(bad) {
						continue
					}
					o, rows := sampleOp[T](specimen{set, kind, 0}, size, seeded(uint64(at)))
					o.a[at] = T(bad)
					if kind == opLoad {
						rows[InputPort][at] = bad
					}
					if vectorSucceeds(set, o, rows) || o.runPortable(rows[0], rows[1]) {
						t.Fatalf("kernel %d let %v through at %d of %d", kind, bad, at, size)
					}
				}
			}
		}
	}
}

func TestBoundFailsAtEachOfItsLimits(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testBound[float32](t, &narrow32) })
	t.Run("float64", func(t *testing.T) { testBound[float64](t, &narrow64) })
}

func testBound[T Float](t *testing.T, set *kernelSet) {
	for size := 1; size < 40; size++ {
		o, rows := sampleOp[T](specimen{set, opBound, 0}, size, seeded(uint64(size)))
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
				if want := factor > 1; o.runPortable(nil, nil) != want || useVectors && vectorSucceeds(set, o, rows) != want {
					t.Fatalf("at size %d, limit %d does not hold at %v times the value", size, limit, factor)
				}
			}
		}
	}
}

// An op whose operands end at its extent must leave what follows them alone, and must not
// read it: there, NaN would spread to the result.
func TestKernelsStayWithinTheirExtents(t *testing.T) {
	eachSet(t, testExtents[float32], testExtents[float64])
}

func testExtents[T Float](t *testing.T, set *kernelSet) {
	const sentinel = 12345
	for _, k := range specimens(set) {
		for size := 1; size < 100; size++ {
			sample, sampleRows := sampleOp[T](k, size, seeded(uint64(size)))
			for _, beyond := range []T{sentinel, T(math.NaN())} {
				o, rows := cloneOp(sample, sampleRows)
				e := o.extent()
				operands, ends := o.operands(), []int{e.a, e.b, e.c, e.d, e.s}
				for i, values := range operands {
					for j := ends[i]; j < len(values); j++ {
						values[j] = beyond
					}
				}
				o.a, o.b, o.c, o.d, o.s = o.a[:e.a], o.b[:e.b], o.c[:e.c], o.d[:e.d], o.s[:e.s]
				ok := vectorSucceeds(set, o, rows)
				for i, values := range operands {
					ok = ok && IsFinite(LargestMagnitude(values[:ends[i]]))
					ok = ok && (beyond != sentinel || !slices.ContainsFunc(values[ends[i]:], func(v T) bool { return v != sentinel }))
				}
				if !ok {
					t.Fatalf("%v goes beyond %+v at size %d", k, e, size)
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
