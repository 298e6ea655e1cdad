package engine

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// The root package checks answers and gradients against an oracle. These tests check what
// only shows from inside.

func sampleNetwork(r *rand.Rand, rows int) (*Engine[float64], *Samples) {
	spec := Spec{Layers: []int{1 + r.IntN(70), 1 + r.IntN(40), 1 + r.IntN(14)}, Loss: SquaredError, Leak: 0.1, TargetHi: 1,
		Functions: []kernel.Function{kernel.Function(r.IntN(int(kernel.Softmax))), kernel.Sigmoid}}
	e := newEngine[float64](spec)
	e.Randomize(r.Uint64())
	table := func(columns int) prepare.Table {
		values := make([]float64, rows*columns)
		for i := range values {
			values[i] = r.Float64()
		}
		return prepare.NewTable(values, rows, columns)
	}
	all := Samples{Inputs: table(spec.inputs()), Targets: table(spec.outputs())}
	return e, all.Use(spec, slices.Sorted(slices.Values(r.Perm(rows))))
}

func TestEveryDriverTakesTheSameStepAndKeepsThePaddingZero(t *testing.T) {
	r, pool := rand.New(rand.NewPCG(1, 3)), parallel.New(1)
	for range 60 {
		e, data := sampleNetwork(r, 1)
		want := kernel.Aligned[float64](len(e.params))
		if _, err := e.NewObjective(t.Context(), pool, true, 0).MeanLoss(data, want); err != nil {
			t.Fatal(err)
		}
		kernel.Combine(want, e.params, want, 1, -1)

		byRow, byBatch := e.CloneAs(e.spec).(*Engine[float64]), e.CloneAs(e.spec).(*Engine[float64])
		scalars, velocity := []float64{kernel.StepRate: 1, kernel.StepScalars: 0}, kernel.Aligned[float64](len(want))
		_, err := byBatch.NewStepper(pool, everyStep(5, 0, func(plan *kernel.Program[float64], part span.Range, gradient []float64) {
			plan.StepSGD(byBatch.params[part.From:part.To], gradient, velocity[part.From:], scalars)
		})).Step(data, data.Rows, nil, 0)
		if !new(Scratch).Step(byRow, data.Inputs.Stored(0), data.Targets.Stored(0), &Rule{Rate: 1, IsOwnRate: true}) || err != nil {
			t.Fatal("a step failed:", err)
		}
		for _, got := range []*Engine[float64]{byRow, byBatch} {
			for i, w := range got.params {
				if math.Abs(w-want[i]) > 1e-12 {
					t.Fatalf("%v: param %d is %v, want %v", e.spec.Layers, i, w, want[i])
				}
			}
			if got.SetWeights(make([]float64, got.weightCount())); kernel.LargestMagnitude(got.params) != 0 {
				t.Fatalf("%v: the padding is not zero", e.spec.Layers)
			}
		}
	}
}

func TestABadRowIsReported(t *testing.T) {
	e, data := sampleNetwork(rand.New(rand.NewPCG(2, 3)), 300)
	data.Inputs.Stored(217)[0] = math.NaN()
	if answers, row := e.QueryBatch(data.Inputs); answers != nil || row != 217 {
		t.Errorf("QueryBatch blames row %d", row)
	}
	if _, err := e.MeanLoss(t.Context(), parallel.New(1), data); !errors.Is(err, RowError{data}) {
		t.Errorf("MeanLoss returns %v", err)
	}
}

// everyStep describes steps that each update all the weights.
func everyStep(batchSize int, dropout float64, update Update[float64]) Stepping[float64] {
	always := func() bool { return true }
	return Stepping[float64]{BatchSize: batchSize, Dropout: dropout, Update: update, UpdateSlots: update, SlotsAreDue: always}
}
