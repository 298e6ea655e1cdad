// Package holdout judges networks on rows that they did not learn from. It picks those rows,
// scores answers for them against the constant answer, and calibrates and blends the answers.
package holdout

import (
	"context"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/strata"
)

// A Task is a network and the rows that it is to learn.
type Task struct {
	Spec        engine.Spec
	Rows        *engine.Samples // the caller's, and then any rehearsal rows
	Validation  *engine.Samples // may be nil
	Groups      []int           // by the caller's row, or nil
	Codes       bool            // a row's targets together name one class
	Seed        uint64
	Rehearsed   []Rehearsed // for each rehearsal row
	WasNoBetter bool        // than a constant, on the rows that those stand for
}

// Rehearsed describes a row that stands in for those of earlier training.
type Rehearsed struct {
	Donor       int  // the caller's row from which it takes some cells
	IsUncovered bool // it lies where the caller's rows are scarce
}

// Own returns the caller's rows.
func (t *Task) Own() []int { return t.Rows.Rows[:len(t.Rows.Rows)-len(t.Rehearsed)] }

// UnitWeight returns the mean weight of the caller's rows, which a penalty is stated for.
func (t *Task) UnitWeight() float64 {
	return t.Rows.Use(engine.Spec{}, t.Own()).Weight / float64(len(t.Own()))
}

// A Rule says how much to hold out.
type Rule struct {
	Parts, MostFolds int // the rows are dealt into parts, and each fold holds one out
	MostRows         int // that one fold holds out
	EnoughRows       int // folds are added until so many are held out; a group counts as one
}

// A Fold is some rows to train on and others to score.
type Fold struct {
	Train []int // ascending
	Test  *engine.Samples

	// Uncovered is nil, or a sample of the rehearsal rows that lie where the caller's are scarce. The
	// rows of Test say nothing of what they lack, such as a class, so these are scored for that. They
	// weigh as much beside Test as they do in training.
	Uncovered       *engine.Samples
	uncoveredWeight float64
}

// The fewest held-out rows that say something about the rest. A number tells more than a class.
const leastClassRows, leastNumberRows = 20, 8

func (t *Task) leastRows() int {
	if t.givesProbabilities() {
		return leastClassRows
	}
	return leastNumberRows
}

func (t *Task) givesProbabilities() bool {
	return t.Spec.Output() == kernel.Sigmoid || t.Spec.Output() == kernel.Softmax
}

// HoldOut returns the rows to choose by: the validation rows if there are enough, and otherwise
// folds of the caller's. It returns nil if those would say nothing. Its error is that of ctx.
func (t *Task) HoldOut(ctx context.Context, b *Baseline, rule Rule) (*HoldOut, error) {
	// Blending costs in proportion to the held-out answers.
	const mostAnswers, leastRows = 1 << 19, 256
	rule.MostRows = min(rule.MostRows, max(mostAnswers/len(b.Sums), leastRows))
	if v := t.Validation; v != nil && len(v.Rows) >= t.leastRows() {
		h := t.Holding(b, v.Use(t.Spec, random.Spread(v.Rows, rule.MostRows)))
		h.Folds[0].Train, h.IsValidation = t.Rows.Rows, true
		return h, nil
	}

	grouped := *t
	sample := random.Spread(t.Own(), rule.Parts*rule.MostRows)
	parts, err := grouped.deal(ctx, sample, rule.Parts)
	if parts == nil && err == nil && t.Groups != nil { // held-out rows are still better than none
		grouped.Groups = nil
		parts, err = grouped.deal(ctx, sample, rule.Parts)
	}
	if parts == nil {
		return nil, err
	}
	var folds []Fold
	heldRows, heldGroups := 0, 0
	for _, part := range parts {
		fold, groups := grouped.fold(part)
		folds = append(folds, fold)
		heldRows += len(part)
		heldGroups += groups
		if heldGroups >= rule.EnoughRows || len(folds) >= rule.MostFolds || heldRows*len(b.Sums) >= mostAnswers/2 {
			break
		}
	}
	return grouped.newHoldOut(b, folds...), nil
}

// CanHoldOut reports whether held-out rows would say something. Its error is that of ctx.
func (t *Task) CanHoldOut(ctx context.Context) (bool, error) {
	h, err := t.HoldOut(ctx, t.Baseline(), Rule{Parts: 4, MostFolds: 1, MostRows: 1000})
	return h != nil, err
}

// groupOf returns the group of one of the caller's rows.
func (t *Task) groupOf(row int) int {
	if t.Groups == nil {
		return row
	}
	return t.Groups[row]
}

// fold holds out some rows, and counts their groups. It trains on no row of those groups, nor on a
// rehearsal row that has cells of one.
func (t *Task) fold(held []int) (f Fold, groups int) {
	isHeld := make(map[int]bool, len(held))
	for _, row := range held {
		isHeld[t.groupOf(row)] = true
	}
	f.Test = t.Rows.Use(t.Spec, held)
	own := t.Own()
	for _, row := range own {
		if !isHeld[t.groupOf(row)] {
			f.Train = append(f.Train, row)
		}
	}
	var uncovered []int
	for i, r := range t.Rehearsed {
		row := t.Rows.Rows[len(own)+i]
		if !isHeld[t.groupOf(r.Donor)] {
			f.Train = append(f.Train, row)
		}
		if r.IsUncovered {
			uncovered = append(uncovered, row)
		}
	}
	if uncovered != nil {
		const leastRows = 256
		f.Uncovered = t.Rows.Use(t.Spec, random.Spread(uncovered, max(len(held), leastRows)))
		ownWeight := t.UnitWeight() * float64(len(own))
		f.uncoveredWeight = t.Rows.Use(engine.Spec{}, uncovered).Weight * f.Test.Weight / ownWeight
	}
	return f, len(isHeld)
}

// deal divides some rows into at most k stratified parts. A group that alone has some class is in
// none, so that every fold learns that class. It returns nil if too few rows are left.
func (t *Task) deal(ctx context.Context, rows []int, k int) ([][]int, error) {
	targets := strata.Targets{Values: make([]float64, 0, len(rows)*t.Rows.Targets.Columns), Cols: t.Rows.Targets.Columns}
	buffer := make([]float64, targets.Cols)
	for _, row := range rows {
		targets.Values = append(targets.Values, t.Rows.Targets.Row(row, buffer)...)
		if t.Groups != nil {
			targets.Groups = append(targets.Groups, t.Groups[row])
		}
	}
	parts, err := targets.Folds(ctx, k, t.Seed)
	if len(parts) < 2 {
		return nil, err
	}
	isNeeded, spare := t.soleExamples(rows, targets), 0
	for i, part := range parts {
		for j, place := range part {
			part[j] = rows[place]
		}
		parts[i] = slices.DeleteFunc(part, func(row int) bool { return isNeeded[t.groupOf(row)] })
		spare += len(parts[i])
	}
	if spare < t.leastRows() || 2*spare < len(rows) || t.IsTruthTable() {
		return nil, nil
	}
	return slices.DeleteFunc(parts, func(part []int) bool { return len(part) == 0 }), nil
}

// soleExamples returns the groups that alone have some class. Flags are no classes, as any mix of
// them may be rare.
func (t *Task) soleExamples(rows []int, targets strata.Targets) map[int]bool {
	classOf, count := targets.Classes()
	owners := make([][]int, count) // by class, its first two groups
	isOn := func(v float64) bool { return v > 0.5 }
	for i, class := range classOf {
		row := targets.Values[i*targets.Cols:][:targets.Cols]
		first := slices.IndexFunc(row, isOn)
		if !t.Codes && first >= 0 && slices.ContainsFunc(row[first+1:], isOn) {
			return nil
		}
		if group := t.groupOf(rows[i]); len(owners[class]) < 2 && !slices.Contains(owners[class], group) {
			owners[class] = append(owners[class], group)
		}
	}
	sole := map[int]bool{}
	for _, groups := range owners {
		if len(groups) == 1 {
			sole[groups[0]] = true
		}
	}
	return sole
}

// IsTruthTable reports whether the caller's rows are every combination of two-valued inputs,
// once each. Then no other input is left to generalise to.
func (t *Task) IsTruthTable() bool {
	inputs, rows := &t.Rows.Inputs, t.Own()
	if inputs.Stride > 30 || len(rows) != 1<<inputs.Stride {
		return false
	}
	first, second := inputs.Stored(rows[0]), slices.Clone(inputs.Stored(rows[0]))
	seen := make([]bool, len(rows))
	for _, row := range rows {
		pattern := 0
		for j, v := range inputs.Stored(row) {
			if v == first[j] {
				continue
			}
			if second[j] != first[j] && second[j] != v {
				return false
			}
			second[j] = v
			pattern |= 1 << j
		}
		if seen[pattern] {
			return false
		}
		seen[pattern] = true
	}
	return true
}
