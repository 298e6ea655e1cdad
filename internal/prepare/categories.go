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
	const fewCategories, leastRows, mostKept = 12, 3, 1 << 14
	e := NewEncoder(Scale{}, columns, d.Columns)
	counts, err := e.Count(ctx, d)
	if err != nil {
		return nil, err
	}
	chosen := make([][]int, d.Columns)
	for _, f := range e.withCategories {
		count := counts[f.FirstSlot:f.OtherSlot]
		var places []int
		for place, n := range count {
			if n > 0 {
				places = append(places, place)
			}
		}
		if len(count) > fewCategories {
			places = slices.DeleteFunc(places, func(place int) bool { return count[place] < leastRows })
		}
		if len(places) > mostKept {
			slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(count[b], count[a]) })
			places = places[:mostKept]
			slices.Sort(places)
		}
		chosen[f.column] = places
	}
	return chosen, nil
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
