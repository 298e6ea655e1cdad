package tabulate

import (
	"math"
	"slices"
)

// A tally counts the different texts of a column.
type tally struct {
	texts  []text    // in the order of their first cells
	places []float64 // by row, an index in texts; a reading takes this memory for its cells
}

type text struct {
	text           string
	firstRow, rows int
}

func (c *Column) tally() *tally {
	t := &tally{places: make([]float64, c.Len())}
	different := newIndex()
	for row, cell := range c.Texts() {
		t.places[row] = float64(different.number(cell))
	}
	t.texts = make([]text, len(different.texts))
	for row, place := range slices.Backward(t.places) {
		counted := &t.texts[int(place)]
		counted.text, counted.firstRow = different.texts[int(place)], row
		counted.rows++
	}
	return t
}

// recount returns the tally of the rows that are left, and changes their places to suit it. A place of
// NaN is a gap, and is not counted.
func (t *tally) recount(places []float64) *tally {
	left := &tally{places: places}
	newPlaces := make([]int, len(t.texts)) // Each is one more than the place, so that 0 means none.
	for row, place := range places {
		if math.IsNaN(place) {
			continue
		}
		old := int(place)
		if newPlaces[old] == 0 {
			left.texts = append(left.texts, text{text: t.texts[old].text, firstRow: row})
			newPlaces[old] = len(left.texts)
		}
		left.texts[newPlaces[old]-1].rows++
		places[row] = float64(newPlaces[old] - 1)
	}
	return left
}
