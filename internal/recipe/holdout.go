package recipe

import (
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/strata"
)

// A Fold is some rows to train on and others to score, both ascending.
type Fold struct{ Train, Test []int }

// The fewest held-out rows that say something about the rest. A number tells more than a class.
const leastClassRows, leastNumberRows = 20, 8

// Folds deals some of a task's rows, ascending, into k stratified folds. The only example of
// a class is in every fold's Train. It returns nil if held-out rows would say nothing.
func (t *Task) Folds(rows []int, k int) []Fold {
	targets := t.targets(rows)
	onlyExample, spare := make([]bool, len(rows)), len(rows)
	if classOf, counts := t.classes(targets); counts != nil {
		for i, class := range classOf {
			if onlyExample[i] = counts[class] == 1; onlyExample[i] {
				spare--
			}
		}
	}
	least := leastNumberRows
	if t.givesProbabilities() {
		least = leastClassRows
	}
	if spare < least || 2*spare < len(rows) || isTruthTable(t.Rows) {
		return nil
	}
	folds := make([]Fold, k)
	for f, held := range targets.Folds(k, t.Seed) {
		for i, row := range rows {
			if _, found := slices.BinarySearch(held, i); found && !onlyExample[i] {
				folds[f].Test = append(folds[f].Test, row)
			} else {
				folds[f].Train = append(folds[f].Train, row)
			}
		}
	}
	return slices.DeleteFunc(folds, func(f Fold) bool { return len(f.Test) == 0 })
}

func (t *Task) givesProbabilities() bool {
	return t.Spec.Output() == kernel.Sigmoid || t.Spec.Output() == kernel.Softmax
}

// targets returns a copy of the targets of some rows.
func (t *Task) targets(rows []int) strata.Targets {
	values, buffer := make([]float64, 0, len(rows)*t.outputs()), make([]float64, t.outputs())
	for _, row := range rows {
		values = append(values, t.Rows.Targets.Row(row, buffer)...)
	}
	return strata.Targets{Values: values, Cols: t.outputs()}
}

// classes returns the class of each row and the rows of each class. It returns nil for
// numbers, and for flags, of which any mix may be rare.
func (t *Task) classes(targets strata.Targets) (classOf, counts []int) {
	classOf, count := targets.Classes()
	if count == 0 {
		return nil, nil
	}
	counts = make([]int, count)
	for i, class := range classOf {
		counts[class]++
		row := targets.Values[i*targets.Cols:][:targets.Cols]
		isOn := func(v float64) bool { return v > 0.5 }
		if first := slices.IndexFunc(row, isOn); !t.Codes && first >= 0 && slices.ContainsFunc(row[first+1:], isOn) {
			return nil, nil
		}
	}
	return classOf, counts
}

// isTruthTable reports whether the rows are every combination of two-valued inputs,
// once each. Then no other input is left to generalise to.
func isTruthTable(s *engine.Samples) bool {
	inputs := &s.Inputs
	if inputs.Stride > 30 || len(s.Rows) != 1<<inputs.Stride {
		return false
	}
	// Two rows that differ from the first in the same columns would leave a pattern out.
	first, seen := inputs.Stored(s.Rows[0]), make([]bool, len(s.Rows))
	for _, row := range s.Rows {
		pattern := 0
		for j, v := range inputs.Stored(row) {
			if v != first[j] {
				pattern |= 1 << j
			}
		}
		if seen[pattern] {
			return false
		}
		seen[pattern] = true
	}
	return true
}

// enoughRows is how many held-out rows tell close fits apart.
const enoughRows = 600

// A HoldOut is enough folds to compare fits by.
type HoldOut struct {
	Folds []Fold
	Rows  []int // the Test rows of one fold after another
}

// HoldOut returns quarters of the rows, or of a sample if a fit to all would take long. It
// returns nil if held-out rows would say nothing.
func (t *Task) HoldOut() *HoldOut {
	const quarters, enoughOfOtherClasses = 4, 100
	const leastSample, mostSample, sampleWork = 8000, 40000, 1e8 // work is rows × weights
	rows := random.Spread(t.Rows.Rows, int(min(max(sampleWork/t.weights(), leastSample), mostSample)))
	// Where one class prevails, it is the rows of the others that tell fits apart.
	wanted := enoughRows
	if _, counts := t.classes(t.targets(rows)); len(counts) > 1 {
		wanted = max(wanted, enoughOfOtherClasses*len(rows)/(len(rows)-slices.Max(counts)))
	}
	h := &HoldOut{}
	for _, fold := range t.Folds(rows, quarters) {
		if h.Folds, h.Rows = append(h.Folds, fold), append(h.Rows, fold.Test...); len(h.Rows) >= wanted {
			break
		}
	}
	if h.Folds == nil {
		return nil
	}
	return h
}
