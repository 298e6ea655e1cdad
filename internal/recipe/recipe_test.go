package recipe

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/testrows"
)

func newTask(spec engine.Spec, rows int, fill func(r *rand.Rand, row int, x, y []float64)) Task {
	s := testrows.Synthetic(1, rows, 1, fill)
	return Task{Spec: spec, Rows: s.Use(spec, s.Rows)}
}

// slope returns a task whose target is the first input times a slope, and the network that has it so.
func slope(by float64, rows int) (Task, engine.Network) {
	spec := testrows.Spec(kernel.Identity, 1)
	net := engine.New(spec)
	net.SetWeights([]float64{0, by, 0})
	return newTask(spec, rows, func(r *rand.Rand, _ int, x, y []float64) { y[0] = by*x[0] + 0.3*r.NormFloat64() }), net
}

func TestBigDataIsSearchedOnASample(t *testing.T) {
	task, _ := slope(1, 50000)
	task.Spec = testrows.Spec(kernel.Identity, 10000, 1)
	b, _ := task.newBench(t.Context(), parallel.New(1), holdOutRule)
	if len(b.Folds) != 1 || b.HeldRows < holdOutRule.EnoughRows || len(b.trained[0].Rows) > 10000 {
		t.Errorf("%d folds hold out %d rows, and train on %d", len(b.Folds), b.HeldRows, len(b.trained[0].Rows))
	}
}

func TestCalibrationUndoesOverconfidence(t *testing.T) {
	task := newTask(testrows.Spec(kernel.Sigmoid, 1), 8000, func(r *rand.Rand, _ int, x, y []float64) { y[0] = testrows.Chance(r, x[0]-1) })
	net := engine.New(task.Spec)
	net.SetWeights([]float64{-2, 2, 0})
	b, _ := task.newBench(t.Context(), parallel.New(1), holdOutRule)
	answers, _ := b.AskAll(t.Context(), b.pool, net)
	r := b.recipeOf(b.judge(t.Context(), candidates[usualCandidate], answers))
	r.Calibrate(t.Context(), b.pool, net)
	if w := net.Weights(); math.Hypot(w[0]+1, w[1]-1) > 0.15 {
		t.Errorf("the weights are %v, want −1 and 1", w)
	}
}

func TestOnlyRowsThatContradictANetworkOverruleIt(t *testing.T) {
	_, net := slope(1, 1)
	for by, want := range map[float64]bool{1: false, 1.02: false, 1.5: true, -1: true, 0: false} {
		task, _ := slope(by, 400)
		if got, err := Overrules(t.Context(), parallel.New(1), task, net); got != want {
			t.Errorf("rows of slope %v overrule one of 1: %v, %v", by, got, err)
		}
	}
}

func TestRandomWeightsHaveNoTrainedPattern(t *testing.T) {
	for seed := range uint64(200) {
		net := engine.New(testrows.Spec(kernel.Identity, 4+int(seed)/2, 9, 2))
		net.Randomize(seed)
		if hasTrainedPattern(net) {
			t.Errorf("those of seed %d do", seed)
		}
	}
}

func TestGivenWeightsShowTheirWorthByTheirAnswers(t *testing.T) {
	task, right := slope(2, 30)
	_, wrong := slope(-2, 1)
	for net, want := range map[engine.Network]bool{right: true, wrong: false} {
		if got, err := SeemsTrained(t.Context(), parallel.New(1), task, net); got != want {
			t.Errorf("the weights %v seem trained: %v, %v", net.Weights(), got, err)
		}
	}
}
