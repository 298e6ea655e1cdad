package celltext

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/backprop/backprop/internal/category"
)

// A Tally counts the different texts of a column. The zero Tally is empty.
type Tally struct {
	Texts  []Text // in the order of their first cells
	places map[string]int32
}

// A Text is one of the texts of a column.
type Text struct {
	Text  string
	First Place
	Rows  int
}

// Add counts a cell, and returns its index in Texts.
func (t *Tally) Add(cell string, at Place) int {
	place, seen := t.places[cell]
	if !seen {
		if t.places == nil {
			t.places = map[string]int32{}
		}
		cell = strings.Clone(cell) // or it would keep its whole line in memory
		place = int32(len(t.Texts))
		t.places[cell], t.Texts = place, append(t.Texts, Text{Text: cell, First: at})
	}
	t.Texts[place].Rows++
	return int(place)
}

// Has reports whether a cell with this text was added.
func (t *Tally) Has(cell string) bool {
	_, seen := t.places[cell]
	return seen
}

// Kind returns what the column holds. It is Words only if words fill more rows than
// all other kinds do and are not just a few remarks, such as "unknown", among many
// different numbers.
func (t *Tally) Kind() Kind {
	// So many texts of each end are enough, and spare the patterns the rest.
	const enough = 1000
	var rows, texts [Words + 1]int
	for i, text := range t.Texts {
		if i < enough || i >= len(t.Texts)-enough {
			kind := KindOf(text.Text)
			rows[kind], texts[kind] = rows[kind]+text.Rows, texts[kind]+1
		}
	}
	others := func(counts [Words + 1]int) int { return counts[Numbers] + counts[Booleans] + counts[Dates] }
	switch {
	case others(rows) == 0 && slices.ContainsFunc(t.Texts, func(text Text) bool { return !IsMissingNumber(text.Text) }),
		rows[Words] > others(rows) && others(texts) <= 2*texts[Words]:
		return Words
	case others(rows) == 0:
		return Unknown
	case rows[Dates] > max(rows[Numbers], rows[Booleans]):
		return Dates
	case rows[Booleans] >= rows[Numbers]:
		return Booleans
	}
	return Numbers
}

// Cells returns the cell for each of Texts, with NaN for gaps. They are categories if
// the column holds words or is said to be categorical.
func (t *Tally) Cells(style *Style, categorical bool) (cells []float64, column Column, err *Error) {
	if categorical || t.Kind() == Words {
		cells, column.Categories, err = t.categories()
	} else {
		cells, err = t.numbers(style)
	}
	column.Optional = slices.ContainsFunc(cells, math.IsNaN)
	return cells, column, err
}

func (t *Tally) numbers(style *Style) (cells []float64, err *Error) {
	for _, text := range t.Texts {
		style.Learn(text.Text)
	}
	cells, kind := make([]float64, len(t.Texts)), t.Kind()
	for i, text := range t.Texts {
		if cells[i], err = style.Read(text.Text, kind, text.First); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func (t *Tally) categories() (cells []float64, categories []string, err *Error) {
	common := t.commonSpellings()
	cells = make([]float64, len(t.Texts))
	for i, text := range t.Texts {
		if IsMissing(text.Text) {
			cells[i] = math.NaN()
			continue
		}
		if err := text.checkName(); err != nil {
			return nil, nil, err
		}
		name := categoryName(t.Texts[common[i]].Text)
		if cells[i] = category.Number(name); int(common[i]) == i {
			categories = append(categories, name)
		}
	}
	category.Sort(categories)
	return cells, slices.Compact(categories), nil
}

// commonSpellings returns, for each of Texts, the index of the one that it joins. The
// spellings of a name join the most common if all others are rare. If two are common,
// as the genotypes AA and Aa are, then the difference means something.
func (t *Tally) commonSpellings() []int32 {
	// Until the last loop, common holds the first text of each group.
	common, firsts := make([]int32, len(t.Texts)), make(map[string]int32, len(t.Texts))
	best := make([]int32, len(t.Texts)) // by first text
	for i, text := range t.Texts {
		common[i], best[i] = int32(i), int32(i)
		if IsMissing(text.Text) {
			continue
		}
		key := fold(text.Text)
		first, seen := firsts[key]
		if !seen {
			firsts[key] = int32(i)
		} else if common[i] = first; text.Rows > t.Texts[best[first]].Rows {
			best[first] = int32(i)
		}
	}
	spellings, apart := make([]int32, len(t.Texts)), make([]bool, len(t.Texts))
	for _, first := range common {
		spellings[first]++
	}
	for i, first := range common {
		b := best[first]
		isPair := spellings[first] == 2 && t.Texts[b].Rows == 1 // neither is common
		if int(b) != i && !isPair && !isStray(t.Texts[i].Rows, t.Texts[b].Rows) {
			apart[first] = true
		}
	}
	for i, first := range common {
		if common[i] = best[first]; apart[first] {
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

func (t Text) checkName() *Error {
	switch {
	case len(t.Text) > MaxNameBytes:
		return refuse(t.First, BadName, t.Text, "has %d bytes; the limit for a category or class is %d", len(t.Text), MaxNameBytes)
	case !utf8.ValidString(t.Text):
		return refuse(t.First, BadName, t.Text, "is not UTF-8")
	}
	return nil
}
