package holdout

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
)

func TestScoresAreTheLossesOfTheEngine(t *testing.T) {
	for _, output := range []kernel.Function{kernel.Identity, kernel.Sigmoid, kernel.Softmax} {
		task := newTask(6, 50, 3, output, func(r *rand.Rand, _ int, _, y []float64) {
			y[0] = r.Float64()
			y[1+r.IntN(2)] = 1 - y[0]
		})
		task.Rows.RowWeights = slices.Repeat([]float64{1, 3}, 25)
		task.Rows = task.Rows.Use(task.Spec, task.Rows.Rows)
		net := engine.New(task.Spec)
		net.Randomize(1)
		h := task.Holding(task.Baseline(), task.Rows)
		answers, _ := h.AskAll(t.Context(), parallel.New(1), net)
		want, _ := net.MeanLoss(t.Context(), parallel.New(1), task.Rows)
		if got := h.ScoreAlone(answers).Mean(); math.Abs(got-want) > 1e-9 {
			t.Errorf("output %v: the loss is %v, want %v", output, got, want)
		}
	}
}

func TestOneRowDecidesNoComparison(t *testing.T) {
	task := lineTask(4, 100)
	h := task.Holding(task.Baseline(), task.Rows)
	near := Answers(slices.Clone(task.Rows.Targets.Values))
	near[5] = 1e6
	if !h.Beats(h.ScoreAlone(near), h.ScoreConstant(), 2) {
		t.Error("one far answer outweighs 99 exact ones")
	}
}

func TestLuckOnAFewGroupsBeatsNoConstant(t *testing.T) {
	const groups, rows = 8, 800
	task := newTask(7, rows, 1, kernel.Sigmoid, func(_ *rand.Rand, row int, _, y []float64) { y[0] = float64(row % 2) })
	for isGrouped, want := range map[bool]bool{false: false, true: true} {
		task.Groups = nil
		for row := 0; isGrouped && row < rows; row++ {
			task.Groups = append(task.Groups, row%groups)
		}
		h := mustHoldOut(t, task, Rule{Parts: 4, MostFolds: 4, MostRows: rows, EnoughRows: rows})
		var answers Answers // right about five groups of eight
		for _, fold := range h.Folds {
			for _, row := range fold.Test.Rows {
				answers = append(answers, math.Copysign(0.4, (float64(row%2)-0.5)*(4.5-float64(row%groups))))
			}
		}
		if got := h.Judge(h.ScoreAlone(answers)).IsNoBetter; got != want {
			t.Errorf("with groups %v, IsNoBetter is %v", isGrouped, got)
		}
	}
}
