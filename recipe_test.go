package backprop

import (
	"math"
	"os"
	"strings"
	"testing"
)

func TestRecipeSuitsTheData(t *testing.T) {
	// Synthetic rows with two inputs.
	rowsOf := func(rows int, target func(x, y, noise float64) float64) Dataset {
		r := seeded(31)
		d := randomData(r, rows, 2, 1)
		for i := range rows {
			d.Targets.Set(i, 0, target(d.Inputs.At(i, 0), d.Inputs.At(i, 1), r.NormFloat64()))
		}
		return d
	}
	for name, c := range map[string]struct {
		target    func(x, y, noise float64) float64
		optimizer string
		leastR2   float64 // on new rows
	}{
		"clean": {func(x, y, _ float64) float64 { return math.Sin(3*x) * y }, "LBFGS", 0.98},
		"noisy": {func(x, _, noise float64) float64 { return x + noise }, "Adam", 0.15},
	} {
		train, test := rowsOf(1100, c.target).holdOut(seeded(32).Perm(1100)[:1000])
		net := must(New(Config{Layers: []int{2, 40, 1}, Output: Linear}))
		report := must(net.Fit(t.Context(), train, FitOptions{}))
		if r2 := must(net.Evaluate(test)).R2; r2 < c.leastR2 || !strings.HasPrefix(report.Recipe, c.optimizer) {
			t.Errorf("%s data: R² is %.3f by %s", name, r2, report.Recipe)
		}
	}
}

func TestRecipeOnRealData(t *testing.T) {
	if testing.Short() {
		t.Skip("some two hundred fits")
	}
	score := func(name string, cfg Config) Metrics {
		file := must(os.Open("testdata/" + name))
		defer file.Close()
		return must(must(ReadCSV(file, CSVOptions{})).CrossValidate(t.Context(), cfg, FitOptions{}, 5))
	}
	if m := score("iris.csv", Config{Layers: []int{4, 100, 3}, Output: Softmax}); m.Accuracy < 0.94 {
		t.Errorf("iris: accuracy %.3f", m.Accuracy)
	}
	if m := score("mcycle.csv", Config{Layers: []int{1, 100, 1}, Output: Linear}); m.R2 < 0.65 {
		t.Errorf("mcycle: R² %.3f", m.R2)
	}
}
