package prepare

import (
	"slices"
	"strconv"
	"testing"

	"github.com/backprop/backprop/internal/category"
)

// chooseFor returns the choice for a column that has each of so many names in so many rows, of which
// so many differ.
func chooseFor(t *testing.T, names, rows, different, known int) (Choice, Field) {
	columns := []Column{{}, {}}
	var d Data
	for name := range names {
		number := category.Number("name " + strconv.Itoa(name))
		columns[0].Categories = append(columns[0].Categories, number)
		for row := range rows {
			d.Values = append(d.Values, number, float64(row%different))
			d.Rows = append(d.Rows, len(d.Rows))
		}
	}
	d.Table = NewTable(d.Values, len(d.Rows), 2)
	targets := NewTable(make([]float64, len(d.Rows)), len(d.Rows), 1)
	choices, err := ChooseCategories(t.Context(), d, targets, columns, []int{known, 0})
	if err != nil {
		t.Fatal(err)
	}
	return choices[0], Field{Column: columns[0]}
}

func TestANameNeedsThreeDifferentRows(t *testing.T) {
	for _, c := range []struct {
		names, rows, different, known int
		listed                        int
		isHashed                      bool
	}{
		{names: 5, rows: 3, different: 3, listed: 5},
		{names: 50, rows: 3, different: 3, known: 10, listed: 40},
		{names: 5, rows: 2, different: 2, isHashed: true},
		{names: 5, rows: 2, different: 2, known: 5},
		{names: 50, rows: 2, different: 2},
		{names: 50, rows: 20, different: 2, isHashed: true},
	} {
		choice, f := chooseFor(t, c.names, c.rows, c.different, c.known)
		if len(choice.Listed) != c.listed || (choice.Hashed > 0) != c.isHashed {
			t.Errorf("%+v gives %+v", c, choice)
		}
		var slots []int
		for i := 0; choice.Hashed > 0 && i < c.names; i++ {
			slots = append(slots, hashedSlot(f.Categories[i], choice.Hashed))
		}
		if slices.Sort(slots); len(slices.Compact(slices.Clone(slots))) < len(slots) {
			t.Errorf("%+v: some names share one of %d slots", c, choice.Hashed)
		}
	}
}
