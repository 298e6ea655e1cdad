package backprop

import (
	"math"
	"testing"
)

func TestActivationsHaveFullPrecision(t *testing.T) {
	t.Run("float32", testActivationKernels[float32])
	t.Run("float64", testActivationKernels[float64])
}

func testActivationKernels[T float](t *testing.T) {
	r, epsilon := seeded(22), float64(byPrecision[T](0x1p-23, 0x1p-52))
	largest := float64(byPrecision[T](math.MaxFloat32, math.MaxFloat64))
	inputs := []T{0, T(math.NaN()), T(math.Inf(1)), T(math.Inf(-1)), T(largest), T(-largest), 800, -800}
	for _, size := range []float64{1e-20, 1e-4, 0.3, 2, 20, 100, 720} {
		for _, v := range uniform(r, 1024, -size, size) {
			inputs = append(inputs, T(v))
		}
	}
	for kind, exact := range map[opKind]func(float64) float64{
		opSigmoid: func(z float64) float64 { return 1 / (1 + math.Exp(-z)) },
		opTanh:    math.Tanh,
		opExp:     math.Exp,
		opLeaky:   func(z float64) float64 { return max(z, z/2) },
	} {
		outputs := make([]T, len(inputs))
		run([]op[T]{{kind: kind, m: 1, n: len(inputs), a: inputs, c: outputs, s: []T{0.5}}, {kind: opGo}}, nil, nil)
		for i, z := range inputs {
			got, want := float64(outputs[i]), exact(float64(z))
			same := got == want || math.IsNaN(got) && math.IsNaN(want)
			if !same && !(kind == opExp && z > 0) && !(math.Abs(got-want) <= 4*epsilon*math.Abs(want)+4/largest) {
				t.Fatalf("kernel %d of %v is %v, want %v", kind, z, got, want)
			}
		}
	}
}

// Assembly cannot be preempted, so the work between returns to Go must be bounded.
func TestProgramsReturnToGo(t *testing.T) {
	cfg := must(Config{Layers: []int{5000, 700, 10}, Float32: true}.resolve())
	r := newRowRunner(newEngine[float32](cfg))
	r.writeTrain()
	for _, plan := range []program[float32]{r.query, r.train} {
		work := 0
		for _, o := range plan.ops {
			if work += max(o.m, 1) * o.n * max(o.k, 1) / lanes[float32](); o.kind == opGo {
				work = 0
			}
			if work > workPerCall {
				t.Fatalf("%d multiply-adds in one call", work)
			}
		}
	}
}
