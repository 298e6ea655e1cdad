package tabulate

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
)

// readWords returns the reading of a column of categories or classes, or else records its problem.
func (b *builder) readWords(c *Column, t *tally) *reading {
	isGap := make([]bool, len(t.texts))
	for i, text := range t.texts {
		switch {
		case len(text.text) > celltext.MaxNameBytes:
			b.refuse(c, text.firstRow, BadName, "%.40q has %d bytes; the limit for a category or class is %d",
				text.text, len(text.text), celltext.MaxNameBytes)
			return nil
		case !utf8.ValidString(text.text):
			b.refuse(c, text.firstRow, BadName, "%.40q is not UTF-8", text.text)
			return nil
		}
		isGap[i] = celltext.IsMissing(text.text) && !(c.isTarget && slices.Contains(b.Classes, text.text))
	}
	for row, place := range t.places {
		if isGap[int(place)] {
			t.places[row] = math.NaN()
		}
	}
	return &reading{column: c, kind: celltext.Words, cells: t.places, tally: t}
}

// nameCategories turns each place in a reading's tally into the number of its category.
func (b *builder) nameCategories(r *reading) {
	if r.tally == nil || b.problems != nil {
		return
	}
	texts := r.tally.texts
	numbers := make([]float64, len(texts))
	for i, common := range r.tally.commonSpellings() {
		name := celltext.CategoryName(texts[common].text)
		numbers[i] = category.Number(name)
		if int(common) == i && !celltext.IsMissing(texts[i].text) {
			r.categories = append(r.categories, strings.Clone(name)) // The text would keep its whole block in memory.
		}
	}
	category.Sort(r.categories)
	r.categories = slices.Compact(r.categories)
	for row, place := range r.cells {
		if !math.IsNaN(place) {
			r.cells[row] = numbers[int(place)]
		}
	}
}

// commonSpellings returns, for each text, the index of the one that it joins. The
// spellings of a name join the most common if all others are rare. If two are common,
// as the genotypes AA and Aa are, then the difference means something.
func (t *tally) commonSpellings() []int32 {
	// A name gathers the texts that fold alike. Gaps all have the empty one.
	type name struct {
		best, spellings int32 // its most common text, and how many it has
		isParted        bool
	}
	nameOf, names, keys := make([]int32, len(t.texts)), make([]name, 0, len(t.texts)), newIndex()
	for i, text := range t.texts {
		key := ""
		if !celltext.IsMissing(text.text) {
			key = celltext.Fold(text.text)
		}
		nameOf[i] = int32(keys.number(key))
		if int(nameOf[i]) == len(names) {
			names = append(names, name{best: int32(i)})
		}
		n := &names[nameOf[i]]
		n.spellings++
		if text.rows > t.texts[n.best].rows {
			n.best = int32(i)
		}
	}
	for i, text := range t.texts {
		n := &names[nameOf[i]]
		bestRows := t.texts[n.best].rows
		isPair := n.spellings == 2 && bestRows == 1 // Neither is common.
		if int(n.best) != i && !isPair && !isStray(text.rows, bestRows) {
			n.isParted = true
		}
	}
	common := make([]int32, len(t.texts))
	for i := range common {
		common[i] = names[nameOf[i]].best
		if names[nameOf[i]].isParted {
			common[i] = int32(i)
		}
	}
	return common
}

// isStray reports whether a spelling is rare beside another. A few rows are too few
// to learn from, so they need a smaller margin.
func isStray(rows, otherRows int) bool {
	return rows <= otherRows/8 || rows <= 10 && rows <= otherRows/3 || rows == 1 && otherRows > 1
}

// groups numbers the groups that a column names. Spellings of one name are one group, since parting
// them would let a customer be on both sides of a split.
func (c *Column) groups() []int {
	t, keys := c.tally(), newIndex()
	byPlace := make([]int, len(t.texts))
	for place, text := range t.texts {
		byPlace[place] = keys.number(celltext.Fold(celltext.CategoryName(text.text)))
	}
	groups := make([]int, len(t.places))
	for row, place := range t.places {
		groups[row] = byPlace[int(place)]
	}
	return groups
}
