package strata

import (
	"math/bits"
	"slices"

	"github.com/backprop/backprop/internal/span"
)

// This file divides rows that must stay with their group.

// groupIndexes numbers the group of each row from 0, and counts the groups.
func groupIndexes(groups []int) (indexOf []int, count int) {
	indexOf = make([]int, len(groups))
	indexes := map[int]int{}
	for row, group := range groups {
		index, seen := indexes[group]
		if !seen {
			index = len(indexes)
			indexes[group] = index
		}
		indexOf[row] = index
	}
	return indexOf, len(indexes)
}

// byGroup returns targets with a row for each group: the mean of its rows that are in use, with
// their number as its weight.
func (t Targets) byGroup(indexOf []int, count int) Targets {
	means := Targets{Values: make([]float64, count*t.Cols), Cols: t.Cols, Binary: t.Binary, Weights: make([]float64, count)}
	for row, group := range indexOf {
		if !t.isUsed(row) {
			continue
		}
		means.Weights[group]++
		mean := means.row(group)
		for j, v := range t.row(row) {
			mean[j] += (v - mean[j]) / means.Weights[group]
		}
	}
	return means
}

// dealGroups returns the part of each row, such that each part has about its quota of the rows.
// Large groups go first, so that small ones can even the parts out. Groups of like size go in
// the order of their targets, which spreads those too.
func (t Targets) dealGroups(quotas []float64, seed uint64) (partOf []int) {
	indexOf, count := groupIndexes(t.Groups)
	groups := t.byGroup(indexOf, count)
	s := groups.stratify(seed)
	order := slices.Concat(slices.Concat(s.runs...), s.unused)
	magnitude := func(group int) int { return bits.Len(uint(groups.Weights[group])) }
	slices.SortStableFunc(order, func(a, b int) int { return magnitude(b) - magnitude(a) })

	partOfGroup, filled := make([]int, count), make([]float64, len(quotas))
	for _, group := range order {
		size, best := groups.Weights[group], 0
		fullness := func(part int) float64 { return (filled[part] + size/2) / quotas[part] }
		for part := range quotas {
			if fullness(part) < fullness(best) {
				best = part
			}
		}
		partOfGroup[group] = best
		filled[best] += size
	}
	for row, group := range indexOf {
		indexOf[row] = partOfGroup[group]
	}
	return indexOf
}

// splitGroups is Split for rows that have groups.
func (t Targets) splitGroups(share float64, seed uint64) []bool {
	classOf, count := t.Classes()
	if count == 0 {
		classOf, count = make([]int, t.rows()), 1
	}
	partOf := t.dealGroups([]float64{1 - share, share}, seed)
	indexOf, groups := groupIndexes(t.Groups)
	members := make([][]int, groups)
	inTraining := make([]int, count) // rows, by class
	for row, group := range indexOf {
		if t.isUsed(row) {
			members[group] = append(members[group], row)
			inTraining[classOf[row]]++
		}
	}

	// A group moves to the test rows only if each of its classes keeps a row.
	isTested := make([]bool, groups)
	move := func(group int) bool {
		isTested[group] = len(members[group]) > 0
		for _, row := range members[group] {
			inTraining[classOf[row]]--
			isTested[group] = isTested[group] && inTraining[classOf[row]] > 0
		}
		for i := 0; !isTested[group] && i < len(members[group]); i++ {
			inTraining[classOf[members[group][i]]]++
		}
		return isTested[group]
	}
	for group, rows := range members {
		if len(rows) > 0 && partOf[rows[0]] == 1 {
			move(group)
		}
	}
	if !slices.Contains(isTested, true) {
		bySize := newRandom(seed).Perm(groups)
		slices.SortStableFunc(bySize, func(a, b int) int { return len(members[a]) - len(members[b]) })
		if !slices.ContainsFunc(bySize, move) {
			return nil
		}
	}
	inTest := make([]bool, t.rows())
	for row, group := range indexOf {
		inTest[row] = isTested[group]
	}
	return inTest
}

// Join returns groups for so many rows in which each of some is also with its original. groups may be
// nil. If copies would chain most of the rows into one, which no fold could hold, it returns groups
// as they are.
func Join(groups []int, count int, rows, originals []int) []int {
	if groups == nil {
		own := span.Indexes(count)
		for i, row := range rows {
			own[row] = originals[i]
		}
		return own
	}
	joined, count := groupIndexes(groups)
	parents := span.Indexes(count) // a forest of disjoint sets
	root := func(group int) int {
		for parents[group] != group {
			parents[group] = parents[parents[group]]
			group = parents[group]
		}
		return group
	}
	for i, row := range rows {
		parents[root(joined[row])] = root(joined[originals[i]])
	}
	sizes := make([]int, count)
	for row, group := range joined {
		joined[row] = root(group)
		sizes[joined[row]]++
	}
	if 2*slices.Max(sizes) > len(joined) {
		return groups
	}
	return joined
}
