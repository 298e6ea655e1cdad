package recipe

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
)

// synthetic returns a task of two standard normal inputs, which fill may change as it sets the targets.
func synthetic(seed uint64, rows, outputs int, output kernel.Function, fill func(r *rand.Rand, row int, x, y []float64)) Task {
	spec := engine.Spec{Layers: []int{2, 32, outputs}, Functions: []kernel.Function{kernel.ReLU, output}, Loss: engine.CrossEntropy, TargetHi: 1}
	if output == kernel.Identity {
		spec.Loss, spec.TargetLo, spec.TargetHi = engine.SquaredError, -math.MaxFloat64, math.MaxFloat64
	}
	r := rand.New(rand.NewPCG(seed, 1))
	s := engine.Samples{Inputs: prepare.NewTable(make([]float64, 2*rows), rows, 2), Targets: prepare.NewTable(make([]float64, outputs*rows), rows, outputs)}
	for row := range rows {
		x := s.Inputs.Stored(row)
		x[0], x[1] = r.NormFloat64(), r.NormFloat64()
		fill(r, row, x, s.Targets.Stored(row))
		s.Rows = append(s.Rows, row)
	}
	return Task{Spec: spec, Rows: s.Use(spec, s.Rows), Seed: seed}
}

func TestWildRowsAreFoundAmongAnyNumber(t *testing.T) {
	for _, rows := range []int{30, 3000, 70000} {
		task := synthetic(1, rows, 2, kernel.Identity, func(r *rand.Rand, _ int, x, y []float64) { y[0], y[1] = x[0], math.Exp(r.NormFloat64()) })
		if wild := WildRows(task.Spec, task.Rows); wild != nil {
			t.Errorf("of %d rows, %v in a long tail are wild", rows, wild)
		}
		task.Rows.Targets.Stored(11)[0], task.Rows.Targets.Stored(rows - 2)[1] = -999, 1e7
		if wild := WildRows(task.Spec, task.Rows); !slices.Equal(wild, []int{11, rows - 2}) {
			t.Errorf("of %d rows, %v are wild", rows, wild)
		}
	}
}

func TestCopiesAreToldFromChance(t *testing.T) {
	for name, c := range map[string]struct {
		fill     func(r *rand.Rand, row int, x, y []float64)
		distinct int
	}{
		"copies": {func(_ *rand.Rand, row int, x, y []float64) {
			x[0], x[1], y[0] = float64(row%50)/7, float64(row%50), float64(row%2)
		}, 50},
		"coarse inputs": {func(r *rand.Rand, _ int, x, y []float64) {
			x[0], x[1] = float64(r.IntN(6)), float64(r.IntN(6))
			y[0] = x[0] / 6
		}, 200},
		"other targets": {func(r *rand.Rand, row int, x, y []float64) {
			x[0], x[1], y[0] = float64(row%50)/7, 0, float64(r.IntN(2))
		}, 200},
	} {
		task := synthetic(2, 200, 1, kernel.Sigmoid, c.fill)
		if clean, _, err := Clean(t.Context(), task.Spec, task.Rows); err != nil || len(clean.Rows) != c.distinct || clean.Weight != 200 {
			t.Errorf("%s: %d rows weigh %v: %v", name, len(clean.Rows), clean.Weight, err)
		}
	}
}

func TestFoldsTrainOnEveryClass(t *testing.T) {
	for seed := range uint64(20) {
		task := synthetic(seed, 40+int(seed), 8, kernel.Softmax, func(r *rand.Rand, row int, _, y []float64) { y[max(7-row*row/5, r.IntN(2))] = 1 })
		_, all := task.classes(task.targets(task.Rows.Rows))
		for _, fold := range task.Folds(task.Rows.Rows, 4) {
			_, trained := task.classes(task.targets(fold.Train))
			if len(trained) != len(all) || !slices.Equal(slices.Sorted(slices.Values(slices.Concat(fold.Train, fold.Test))), task.Rows.Rows) {
				t.Errorf("%v trains on %d of %d classes", fold, len(trained), len(all))
			}
		}
	}
}

func TestBigDataIsSearchedOnASample(t *testing.T) {
	task := synthetic(3, 50000, 1, kernel.Identity, func(_ *rand.Rand, _ int, x, y []float64) { y[0] = x[0] })
	task.Spec.Layers[1] = 10000
	if h := task.HoldOut(); len(h.Folds) != 1 || len(h.Rows) < enoughRows || len(h.Folds[0].Train) > 10000 {
		t.Errorf("%d folds hold out %d rows, and train on %d", len(h.Folds), len(h.Rows), len(h.Folds[0].Train))
	}
}

func TestOneRowDecidesNoComparison(t *testing.T) {
	task := synthetic(4, 100, 1, kernel.Identity, func(_ *rand.Rand, _ int, x, y []float64) { y[0] = x[0] })
	rough, near := make([]float64, 100), slices.Clone(task.Rows.Targets.Values)
	near[5] = 1e6
	if !task.Score(task.Rows.Rows, near).Beats(task.Score(task.Rows.Rows, rough), 2) {
		t.Error("one far answer outweighs 99 exact ones")
	}
}

func TestCalibrationUndoesOverconfidence(t *testing.T) {
	sigmoid := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	task := synthetic(5, 4000, 1, kernel.Sigmoid, func(r *rand.Rand, _ int, x, y []float64) { y[0] = math.Floor(r.Float64() + sigmoid(x[0])) })
	task.Spec.Layers, task.Spec.Functions = []int{2, 1}, task.Spec.Functions[1:]
	net := engine.New(task.Spec)
	net.SetWeights([]float64{0, 2, 0})
	answers, err := task.answers(t.Context(), parallel.New(1), net, task.Rows.Rows)
	r := Recipe{calibration: task.calibrate(task.Rows.Rows, answers)}
	if r.Calibrate(net, task.Spec); err != nil || math.Hypot(net.Weights()[0], net.Weights()[1]-1) > 0.15 {
		t.Errorf("the weights are %v: %v", net.Weights(), err)
	}
}

func TestATrialThatLearnedNoiseIsHandicapped(t *testing.T) {
	task := synthetic(6, 4000, 1, kernel.Sigmoid, func(r *rand.Rand, _ int, x, y []float64) { y[0] = math.Floor(r.Float64() + 1/(1+math.Exp(-x[0]))) })
	task.Spec.Layers, task.Spec.Functions = []int{2, 1}, task.Spec.Functions[1:]
	for _, weightOfNoise := range []float64{0, 3} {
		net := engine.New(task.Spec)
		net.SetWeights([]float64{0, 1, weightOfNoise})
		answers, err := task.answers(t.Context(), parallel.New(1), net, task.Rows.Rows)
		if got := task.calibrate(task.Rows.Rows, answers).handicap(); err != nil || (got > 1.02) != (weightOfNoise > 0) {
			t.Errorf("with a weight of %v on noise, the handicap is %v: %v", weightOfNoise, got, err)
		}
	}
}

func TestRandomWeightsDoNotLookTrained(t *testing.T) {
	for seed := range uint64(200) {
		spec := engine.Spec{Layers: []int{3, 4 + int(seed)/2, 9, 2}, Functions: []kernel.Function{kernel.ReLU, kernel.ReLU, kernel.Identity}}
		net := engine.New(spec)
		if net.Randomize(seed); looksTrained(spec, net.Weights()) {
			t.Errorf("those of seed %d do", seed)
		}
	}
}
