package backprop

import "slices"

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
