package holdout

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/testrows"
)

var quarters = Rule{Parts: 4, MostFolds: 4, MostRows: 10000, EnoughRows: 600}

func newTask(seed uint64, rows, outputs int, output kernel.Function, fill func(r *rand.Rand, row int, x, y []float64)) *Task {
	return &Task{Spec: testrows.Spec(output, outputs), Rows: testrows.Synthetic(seed, rows, outputs, fill), Seed: seed}
}

func lineTask(seed uint64, rows int) *Task {
	return newTask(seed, rows, 1, kernel.Identity, func(_ *rand.Rand, _ int, x, y []float64) { y[0] = x[0] })
}

func mustHoldOut(t *testing.T, task *Task, rule Rule) *HoldOut {
	t.Helper()
	h, err := task.HoldOut(t.Context(), task.Baseline(), rule)
	if h == nil {
		t.Fatalf("no rows are held out: %v", err)
	}
	return h
}

func TestFoldsTrainOnEveryClass(t *testing.T) {
	for seed := range uint64(20) {
		task := newTask(seed, 40+int(seed), 8, kernel.Softmax, func(r *rand.Rand, row int, _, y []float64) { y[max(7-row*row/5, r.IntN(2))] = 1 })
		classesOf := func(rows []int) int {
			seen := map[int]bool{}
			for _, row := range rows {
				seen[slices.Index(task.Rows.Targets.Stored(row), 1)] = true
			}
			return len(seen)
		}
		for _, fold := range mustHoldOut(t, task, quarters).Folds {
			all := slices.Sorted(slices.Values(slices.Concat(fold.Train, fold.Test.Rows)))
			if classesOf(fold.Train) != classesOf(all) || !slices.Equal(all, task.Rows.Rows) {
				t.Errorf("%v has %d of %d classes", fold.Train, classesOf(fold.Train), classesOf(all))
			}
		}
	}
}

func TestNoFoldTrainsOnAGroupThatItHoldsOut(t *testing.T) {
	for seed := range uint64(20) {
		task, r := lineTask(seed, 2000), rand.New(rand.NewPCG(seed, 2))
		for range task.Rows.Rows {
			task.Groups = append(task.Groups, -r.IntN(5+30*int(seed)))
		}
		rule := quarters
		rule.MostRows = 100 // so that a sample holds only some rows of a group
		for _, fold := range mustHoldOut(t, task, rule).Folds {
			isHeld := map[int]bool{}
			for _, row := range fold.Test.Rows {
				isHeld[task.Groups[row]] = true
			}
			if len(fold.Train) < 1000 || slices.ContainsFunc(fold.Train, func(row int) bool { return isHeld[task.Groups[row]] }) {
				t.Fatalf("seed %d: a fold of %d rows has some of a held-out group", seed, len(fold.Train))
			}
		}
	}
}

func TestRowsOfOneGroupAreStillHeldOut(t *testing.T) {
	task := lineTask(1, 100)
	task.Groups = make([]int, 100)
	if h := mustHoldOut(t, task, quarters); h.HeldRows != 100 {
		t.Errorf("%d rows are held out", h.HeldRows)
	}
}

func TestOnlyRealRowsAreHeldOut(t *testing.T) {
	const own = 100
	task := lineTask(2, 3*own)
	for i := range 2 * own {
		task.Rehearsed = append(task.Rehearsed, Rehearsed{Donor: i % own, IsUncovered: i < own/2})
	}
	h := mustHoldOut(t, task, quarters)
	for _, fold := range h.Folds {
		if slices.Max(fold.Test.Rows) >= own || len(fold.Train) != 3*(own-len(fold.Test.Rows)) {
			t.Errorf("a fold holds out %v, and trains on %d rows", fold.Test.Rows, len(fold.Train))
		}
		if !slices.Equal(fold.Uncovered.Rows, task.Rows.Rows[own:][:own/2]) {
			t.Errorf("the rehearsal rows %v are scored", fold.Uncovered.Rows)
		}
	}
	// The held-out loss is that of the real rows alone.
	want, _ := task.Rows.Use(task.Spec, task.Own()).ConstantLoss(task.Spec)
	if got := h.Judge(h.ScoreConstant()).Loss; got < want || got > 1.05*want {
		t.Errorf("the constant answer's loss is %v, want just above %v", got, want)
	}
}

func TestEnoughValidationRowsReplaceTheFolds(t *testing.T) {
	task := lineTask(3, 100)
	for rows, want := range map[int]int{leastNumberRows - 1: 100, leastNumberRows: leastNumberRows} {
		task.Validation = lineTask(4, rows).Rows
		if h := mustHoldOut(t, task, quarters); h.HeldRows != want {
			t.Errorf("with %d validation rows, %d are held out", rows, h.HeldRows)
		}
	}
}

func TestManyClassesBoundTheHeldOutAnswers(t *testing.T) {
	const classes = 1100
	task := newTask(5, 3000, classes, kernel.Softmax, func(_ *rand.Rand, row int, _, y []float64) { y[row%20] = 1 })
	if h := mustHoldOut(t, task, Rule{Parts: 2, MostFolds: 2, MostRows: 10000, EnoughRows: 10000}); h.HeldRows*classes > 1<<20 {
		t.Errorf("%d rows are held out", h.HeldRows)
	}
}
