package prepare

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/random"
)

const (
	// leastRows is how many rows a category needs for weights of its own, and how many different
	// ones for its name to be kept. A model must not give away a name that only one person had.
	leastRows = 3

	// In a column of so few categories, as in a truth table, even a rare one needs weights.
	fewCategories = 12

	mostListed = 1 << 14

	// Categories that need weights but cannot be named get hashed slots, if they hold so much of
	// the rows. A category that is new then takes the slot of one of them once in slotsPerName.
	leastHashedShare, slotsPerName, mostHashed = 0.1, 16, 1 << 14
)

// A Choice says which categories of a column get weights.
type Choice struct {
	Listed []int // the places in the column's list of the new ones that keep their name, ascending
	Hashed int   // the slots that the others need, or 0 if one will do
}

// A categoryCount tells how many rows have a category, and whether enough of them differ.
type categoryCount struct {
	rows, different int
	hashes          [leastRows]uint64 // of the first that differ
}

func (c *categoryCount) add(hash func() uint64) {
	c.rows++
	if c.different == leastRows {
		return
	}
	if h := hash(); !slices.Contains(c.hashes[:c.different], h) {
		c.hashes[c.different] = h
		c.different++
	}
}

// ChooseCategories returns a Choice for each column. The first so many categories of each are known,
// and stay listed. Rows count here, not their weights. The error is that of ctx.
func ChooseCategories(ctx context.Context, d Data, targets Table, columns []Column, known []int) ([]Choice, error) {
	e := NewEncoder(Scale{}, columns, d.Columns)
	counts, buffer := make([]categoryCount, e.Slots), make([]float64, d.Columns)
	for i := 0; e.withCategories != nil && i < len(d.Rows); i++ {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		row, rowHash := d.Row(d.Rows[i], buffer), uint64(0)
		hash := func() uint64 {
			if rowHash == 0 {
				rowHash = random.Mix(random.Hash(row)) + random.Hash(targets.Stored(d.Rows[i]))
			}
			return rowHash
		}
		for _, f := range e.withCategories {
			if x := row[f.column]; !math.IsNaN(x) {
				counts[f.Slot(x)].add(hash)
			}
		}
	}
	choices := make([]Choice, d.Columns)
	for _, f := range e.withCategories {
		choices[f.column] = choose(f.Categories, counts[f.FirstSlot:f.OtherSlot], known[f.column], len(d.Rows))
	}
	return choices, nil
}

func choose(categories []float64, counts []categoryCount, known, rows int) (c Choice) {
	var unnamed []float64
	unnamedRows := 0
	for place, count := range counts {
		switch {
		case place < known:
		case count.different == leastRows:
			c.Listed = append(c.Listed, place)
		case count.rows >= leastRows || count.rows > 0 && len(counts) <= fewCategories:
			unnamed = append(unnamed, categories[place])
			unnamedRows += count.rows
		}
	}
	if len(c.Listed) > mostListed {
		slices.SortStableFunc(c.Listed, func(a, b int) int { return cmp.Compare(counts[b].rows, counts[a].rows) })
		c.Listed = c.Listed[:mostListed]
		slices.Sort(c.Listed)
	}
	if len(unnamed) > 1 && float64(unnamedRows) >= leastHashedShare*float64(rows) {
		c.Hashed = separatingSlots(unnamed)
	}
	return c
}

// separatingSlots returns a number of hashed slots in which as few of some categories as it can
// find share one.
func separatingSlots(categories []float64) (best int) {
	const mostTries = 1 << 10
	first, fewest := min(slotsPerName*len(categories), mostHashed), len(categories)
	takenAt := make([]int, first+mostTries) // the last number of slots at which each was taken
	for slots := first; slots < len(takenAt) && fewest > 0; slots++ {
		shared := 0
		for _, number := range categories {
			slot := hashedSlot(number, slots)
			if takenAt[slot] == slots {
				shared++
			}
			takenAt[slot] = slots
		}
		if shared < fewest {
			best, fewest = slots, shared
		}
	}
	return best
}

// Count returns how many of the rows have each slot's categories. Its error is that of ctx.
func (e *Encoder) Count(ctx context.Context, d Data) ([]int, error) {
	counts, buffer := make([]int, e.Slots), make([]float64, d.Columns)
	for i := 0; e.withCategories != nil && i < len(d.Rows); i++ {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		row := d.Row(d.Rows[i], buffer)
		for _, f := range e.withCategories {
			if x := row[f.column]; !math.IsNaN(x) {
				counts[f.Slot(x)]++
			}
		}
	}
	return counts, nil
}
