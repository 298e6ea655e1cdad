package prepare

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// ChooseCategories returns, for each column, the places in its list of the categories that
// deserve a slot, in ascending order.
//
// A column of a few values keeps all that the rows hold. One of many, such as people's names,
// keeps those of three rows or more: rarer ones teach nothing, and a model should not give
// them away. Rows count here, not their weights.
func ChooseCategories(ctx context.Context, d Data, columns []Column) ([][]int, error) {
	const leastRows, mostKept = 3, 1 << 14
	e := NewEncoder(Scale{}, columns, d.Columns)
	var categorical []int
	for j, f := range e.Fields {
		if f.Dense < 0 {
			categorical = append(categorical, j)
		}
	}
	counts, buffer := make([]int, e.Slots), make([]float64, d.Columns)
	for i := 0; categorical != nil && i < len(d.Rows); i++ {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		row := d.Row(d.Rows[i], buffer)
		for _, j := range categorical {
			if !math.IsNaN(row[j]) {
				counts[e.Fields[j].Slot(row[j])]++
			}
		}
	}
	chosen := make([][]int, d.Columns)
	for _, j := range categorical {
		f := &e.Fields[j]
		count := counts[f.FirstSlot:f.OtherSlot]
		var places []int
		for place, n := range count {
			if n > 0 {
				places = append(places, place)
			}
		}
		if len(count) > FewCategories {
			places = slices.DeleteFunc(places, func(place int) bool { return count[place] < leastRows })
		}
		if len(places) > mostKept {
			slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(count[b], count[a]) })
			places = places[:mostKept]
			slices.Sort(places)
		}
		chosen[j] = places
	}
	return chosen, nil
}

// FewCategories is the most values of a column that keeps even its rarest.
const FewCategories = 12
