package backprop

import "testing"

func TestFarTargetsAreSetAsideOnlyIfNothingExplainsThem(t *testing.T) {
	const rows = 1200
	for name, c := range map[string]struct {
		spoil    func(row int, x, y []float64)
		setAside int
	}{
		"a code in one row of thirty": {func(row int, x, y []float64) {
			if row%30 == 0 {
				y[0] = -9999
			}
		}, 40},
		"a glitch of some minutes": {func(row int, x, y []float64) {
			if x[2] = float64(row); row/4 == 100 {
				y[0] = 5000
			}
		}, 4},
		"rows in the wrong unit": {func(row int, x, y []float64) {
			if row%300 == 0 {
				x[1], y[0] = 454*(2+x[1]*x[1]), 454*(3+y[0]*y[0])
			}
		}, 4},
		"a rare flag that pays": {func(row int, x, y []float64) {
			if x[2] = 0; row%200 == 0 {
				x[2], y[0] = 1, y[0]+100
			}
		}, 0},
	} {
		row := -1
		data := normalRows(seeded(91), rows, 3, 1, func(x, y []float64) { row++; y[0] = x[0]; c.spoil(row, x, y) })
		net := must(New(Config{Layers: []int{3, 32, 1}, Output: Linear}))
		if got := must(net.Fit(t.Context(), data, FitOptions{})).SetAside; len(got) != c.setAside {
			t.Errorf("%s: rows %v were set aside, want %d", name, got, c.setAside)
		}
		wantClose(t, name, must(net.Query(data.Inputs.Row(1))), data.Targets.Row(1), 0.3)
		if c.setAside == 0 {
			wantClose(t, name, must(net.Query(data.Inputs.Row(0))), data.Targets.Row(0), 0.1)
		}
	}
}
