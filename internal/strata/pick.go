package strata

import (
	"cmp"
	"math"
	"slices"
)

// Split marks about the given share of the rows for testing. It marks at least one,
// and leaves one of each class; it returns nil if that cannot be done.
func (t Targets) Split(share float64, seed uint64) []bool {
	s := t.stratify(seed)
	shareOf := func(rows int) int { return int(math.Round(share * float64(rows))) }
	used := t.rows() - len(s.unused)
	spare, pick := used-1, s.pickEvenly
	if s.classes {
		spare, pick = used-len(s.groups), s.pickByClass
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
	rows := slices.Concat(s.groups...)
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
	picks, classes := make([]int, 0, count), make([]class, len(s.groups))
	for c, rows := range s.groups {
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

// Folds deals the rows into k ≥ 1 stratified folds
// of ascending row indexes. The folds' sizes are within one of each other, and so
// are their counts of each class, among the rows that have weight. Folds are
// empty only if k exceeds the number of rows.
func (t Targets) Folds(k int, seed uint64) [][]int {
	s := t.stratify(seed)
	foldOf := make([]int, t.rows())
	turns, dealt := s.random.Perm(k), 0
	for _, group := range append(s.groups, s.unused) {
		// Changing the turns in mid-round or mid-group would unbalance the folds.
		if dealt%k == 0 {
			s.random.Shuffle(k, func(a, b int) { turns[a], turns[b] = turns[b], turns[a] })
		}
		for _, i := range group {
			foldOf[i] = turns[dealt%k]
			dealt++
		}
	}
	folds := make([][]int, k)
	for i, fold := range foldOf {
		folds[fold] = append(folds[fold], i)
	}
	return folds
}
