package strata

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/span"
)

// Split marks about the given share of the rows for testing. It marks at least one,
// and leaves one of each class; it returns nil if that cannot be done.
func (t Targets) Split(share float64, seed uint64) []bool {
	if t.Groups != nil {
		return t.splitGroups(share, seed)
	}
	s := t.stratify(seed)
	shareOf := func(rows int) int { return int(math.Round(share * float64(rows))) }
	used := t.rows() - len(s.unused)
	spare, pick := used-1, s.pickEvenly
	if s.classes {
		spare, pick = used-len(s.runs), s.pickByClass
	}
	if spare == 0 {
		return nil
	}
	testRows := append(pick(min(max(shareOf(used), 1), spare), used), s.unused[:shareOf(len(s.unused))]...)
	inTest := make([]bool, t.rows())
	for _, i := range testRows {
		inTest[i] = true
	}
	return inTest
}

// pickEvenly cuts the total rows into count runs, and draws a row from each.
func (s strata) pickEvenly(count, total int) []int {
	rows := slices.Concat(s.runs...)
	edge := func(run int) int { return int(int64(run) * int64(total) / int64(count)) }
	picks := make([]int, count)
	for run := range picks {
		picks[run] = rows[edge(run)+s.random.IntN(edge(run+1)-edge(run))]
	}
	return picks
}

// pickByClass draws count of the total rows, and leaves one in each class. The
// classes' quotas are rounded by the method of largest remainders.
func (s strata) pickByClass(count, total int) []int {
	type class struct {
		rows []int   // not yet picked
		owed float64 // the rest of its quota
	}
	picks, classes := make([]int, 0, count), make([]class, len(s.runs))
	for c, rows := range s.runs {
		quota := float64(count) * float64(len(rows)) / float64(total)
		whole := min(int(quota), len(rows)-1)
		picks, classes[c] = append(picks, rows[:whole]...), class{rows[whole:], quota - float64(whole)}
	}
	slices.SortStableFunc(classes, func(a, b class) int { return cmp.Compare(b.owed, a.owed) })
	for len(picks) < count {
		classes = slices.DeleteFunc(classes, func(c class) bool { return len(c.rows) == 1 })
		for c := range classes[:min(len(classes), count-len(picks))] {
			picks, classes[c].rows = append(picks, classes[c].rows[0]), classes[c].rows[1:]
		}
	}
	return picks
}

// Folds deals the rows that have weight into k ≥ 1 stratified folds of ascending row indexes, and
// leaves out any fold that stays empty. Without groups, the folds' sizes are within one of each
// other for each block of rows, and so are their counts of each class. Its error is that of ctx.
func (t Targets) Folds(ctx context.Context, k int, seed uint64) ([][]int, error) {
	const rowsPerBlock = 1 << 15 // dealing a block at a time is faster, and lets ctx end it
	var foldOf []int
	if t.Groups != nil {
		foldOf = t.dealGroups(slices.Repeat([]float64{1}, k), seed)
	}
	for block := range span.Of(len(foldOf), t.rows()).Pieces(rowsPerBlock) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		part := Targets{Values: t.Values[block.From*t.Cols : block.To*t.Cols], Cols: t.Cols, Binary: t.Binary}
		if len(t.Weights) > 0 {
			part.Weights = t.Weights[block.From:block.To]
		}
		foldOf = append(foldOf, part.dealRows(k, seed+uint64(block.From))...)
	}
	folds := make([][]int, k)
	for row, fold := range foldOf {
		if t.isUsed(row) {
			folds[fold] = append(folds[fold], row)
		}
	}
	return slices.DeleteFunc(folds, func(fold []int) bool { return fold == nil }), nil
}

// dealRows returns the fold of each row that has weight.
func (t Targets) dealRows(k int, seed uint64) (foldOf []int) {
	s := t.stratify(seed)
	foldOf = make([]int, t.rows())
	turns, dealt := s.random.Perm(k), 0
	for _, run := range s.runs {
		// Changing the turns in mid-round or mid-run would unbalance the folds.
		if dealt%k == 0 {
			s.random.Shuffle(k, func(a, b int) { turns[a], turns[b] = turns[b], turns[a] })
		}
		for _, i := range run {
			foldOf[i] = turns[dealt%k]
			dealt++
		}
	}
	return foldOf
}
