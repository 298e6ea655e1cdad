package backprop

import (
	"cmp"
	"math"
	"slices"
)

// Split divides the rows at random into a training set and a test set that holds
// the given share of them, such as 0.2. Each class is divided in that proportion,
// and numeric targets are spread evenly over their range. The same seed gives the
// same split. Both parts are copies, with the rows in their old order.
//
// Neither part is empty, and every class keeps a row in train. Data too small for
// that gives [ErrShape].
func (d Dataset) Split(share float64, seed uint64) (train, test Dataset, err error) {
	if err := d.checkWithValues(); err != nil {
		return train, test, err
	}
	if !(share > 0 && share < 1) {
		return train, test, errorf(ErrValue, "the test share is %v; it must be above 0 and below 1", share)
	}
	s := d.stratify(seed)
	shareOf := func(rows int) int { return int(math.Round(share * float64(rows))) }
	used := d.Inputs.rows - len(s.unused)
	spare, pick := used-1, s.pickEvenly
	if s.classes {
		spare, pick = used-len(s.groups), s.pickByClass
	}
	if spare == 0 {
		return train, test, errorf(ErrShape, "none of the %d rows can be spared for testing; a split needs two rows, of one class if there are classes", used)
	}
	testRows := append(pick(min(max(shareOf(used), 1), spare), used), s.unused[:shareOf(len(s.unused))]...)
	inTest := make([]bool, d.Inputs.rows)
	for _, i := range testRows {
		inTest[i] = true
	}
	return d.subset(rowsWhere(inTest, false)), d.subset(rowsWhere(inTest, true)), nil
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

// Balanced returns a copy of d with RowWeights that make every class count
// equally, so that a rare class is not ignored. The total weight stays as it was,
// and so do the proportions within a class. Numeric targets give [ErrValue].
func (d Dataset) Balanced() (Dataset, error) {
	if err := d.checkWithValues(); err != nil {
		return Dataset{}, err
	}
	classOf, count := d.rowClasses()
	if count == 0 {
		return Dataset{}, errorf(ErrValue, "only classes can be balanced, and these targets are numbers; give each class a column, as CSVOptions.Label does")
	}
	classWeights, present := make([]float64, count), 0
	for i, class := range classOf {
		if classWeights[class] == 0 && d.weight(i) > 0 {
			present++
		}
		classWeights[class] += d.weight(i)
	}
	each := d.totalWeight() / float64(present)
	balanced := d.subset(rowsWhere(make([]bool, len(classOf)), false))
	balanced.RowWeights = make([]float64, len(classOf))
	for i, class := range classOf {
		if w := d.weight(i); w > 0 {
			balanced.RowWeights[i] = w / classWeights[class] * each
		}
	}
	return balanced, nil
}

// checkWithValues is check, and also refuses NaN and Inf.
func (d Dataset) checkWithValues() error {
	if err := d.check(); err != nil {
		return err
	}
	return cmp.Or(d.Inputs.checkFinite("input"), d.Targets.checkFinite("target"))
}

// rowsWhere returns the indexes of the flags that have the given value.
func rowsWhere(flags []bool, value bool) []int {
	var rows []int
	for i, flag := range flags {
		if flag == value {
			rows = append(rows, i)
		}
	}
	return rows
}

// folds deals the rows of d, which has passed check, into k ≥ 1 stratified folds
// of ascending row indexes. The folds' sizes are within one of each other, and so
// are their counts of each class, among the rows that have weight. Folds are
// empty only if k exceeds the number of rows.
func (d Dataset) folds(k int, seed uint64) [][]int {
	s := d.stratify(seed)
	foldOf := make([]int, d.Targets.rows)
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

// subset returns a copy of the given rows, with their weights and the names.
func (d Dataset) subset(rows []int) Dataset {
	part := Dataset{
		Inputs:   NewMatrix(len(rows), d.Inputs.cols, nil),
		Targets:  NewMatrix(len(rows), d.Targets.cols, nil),
		Features: slices.Clone(d.Features),
		Classes:  slices.Clone(d.Classes),
	}
	if len(d.RowWeights) != 0 {
		part.RowWeights = make([]float64, len(rows))
	}
	for to, from := range rows {
		copy(part.Inputs.Row(to), d.Inputs.Row(from))
		copy(part.Targets.Row(to), d.Targets.Row(from))
		if part.RowWeights != nil {
			part.RowWeights[to] = d.RowWeights[from]
		}
	}
	return part
}
