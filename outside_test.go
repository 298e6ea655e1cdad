package backprop

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestOutsideNamesWhatTrainingNeverSaw(t *testing.T) {
	data := Dataset{Inputs: must(FromRows([][]float64{{1, Category("a"), 5}, {3, Category("b"), math.NaN()}, {2, Category("a"), 7}})), Targets: NewMatrix(3, 1, nil),
		Columns: []Column{{Optional: true}, {Categories: []string{"a", "b"}}, {Optional: true}}}
	fitted, trained := fitQuickly(t, data), must(New(Config{Layers: []int{3, 1}, Columns: data.Columns}))
	trainOn(t, trained, data)
	for _, net := range []*Network{reloaded(t, fitted), fitted, trained} {
		outside := func(row ...float64) string { return fmt.Sprint(must(net.Outside(row))) }
		got := outside(1, Category("b"), math.NaN()) + outside(3.01, Category("z"), 7) + outside(math.NaN(), Category("a"), 4.9)
		noError(t, net.Train([]float64{4, Category("a"), 6}, []float64{0}))
		if got += outside(3.5, Category("a"), 6); got != "[][0 1][0 2][]" {
			t.Errorf("got %s", got)
		}
		wantError(t, errorOf(net.Outside([]float64{1, 2, 3})), ErrValue, "Category")
		wantError(t, errorOf(net.Outside(nil)), ErrShape)
	}
	given := must(New(fitted.Config()))
	noError(t, given.SetWeights(fitted.Weights()))
	wantError(t, errorOf(given.Outside(data.Inputs.Row(0))), ErrValue, "does not know")
}

func TestAGapWhereTrainingHadNoneIsTheTypicalValue(t *testing.T) {
	data := Dataset{Inputs: NewMatrix(4, 1, []float64{10, 20, 30, 40}), Targets: NewMatrix(4, 1, nil), Features: []string{"x"}}
	for _, scale := range []*Normalizer{nil, must(NewMinMax(data.Inputs, 0, 1))} {
		cfg := Config{Layers: []int{1, 1}, InputScale: scale, Features: data.Features}
		fitted, trained := must(New(cfg)), must(New(cfg))
		wantError(t, errorOf(fitted.Row(map[string]any{"x": nil})), ErrValue, `"x"`, "no typical")
		must(fitted.Fit(t.Context(), data, quickAdam))
		trainOn(t, trained, data)
		for _, net := range []*Network{fitted, trained} {
			wantClose(t, scale, must(net.Row(map[string]any{"x": nil})), []float64{25}, 1e-12)
		}
	}
}

func TestOutsideKnowsTheCategoriesThatRowsHad(t *testing.T) {
	net := must(New(Config{Layers: []int{2, 1}, Columns: []Column{{Categories: []string{"a", "b"}}, {Hashed: 100}}}))
	noError(t, net.Train([]float64{Category("a"), Category("x")}, []float64{1}))
	noError(t, net.Train([]float64{Category("c"), Category("x")}, []float64{1}))
	got := ""
	for _, row := range [][2]string{{"a", "x"}, {"b", "y"}, {"c", "x"}, {"d", "x"}} {
		got += fmt.Sprint(must(reloaded(t, net).Outside([]float64{Category(row[0]), Category(row[1])})))
	}
	if got != "[][0 1][][0]" {
		t.Errorf("got %s", got)
	}
}

// The columns have typical values of 5 and 0 exactly, which real rows have too.
func TestOutsideReportsAGapThatWasFilled(t *testing.T) {
	var records []map[string]any
	for i := range 330 {
		records = append(records, map[string]any{"a": 4 + i%3, "b": i%5 - 2, "shop": []string{"p", "q"}[i%2], "y": i % 3})
	}
	d := must(FromRecords(records, "y"))
	net := must(New(Config{Layers: []int{3, 4, 1}, Output: Linear}))
	must(net.Fit(t.Context(), d, FitOptions{Optimizer: LBFGS{}, Epochs: 20}))
	for _, net := range []*Network{net, reloaded(t, net)} {
		typical := must(net.Row(map[string]any{"a": 5, "b": 0, "shop": "p"}))
		filled := must(net.Row(map[string]any{"a": nil, "b": nil, "shop": nil}))
		fromFile := must(net.ReadCSV(strings.NewReader("a,b,shop\nNA,,?\n"), CSVOptions{})).Inputs.Row(0)
		wantClose(t, "the typical values", filled[:2], typical[:2], 1e-9)
		if got := fmt.Sprint(must(net.Outside(typical)), must(net.Outside(filled)), must(net.Outside(fromFile))); got != "[] [0 1 2] [0 1 2]" {
			t.Errorf("got %s", got)
		}
	}
}

func TestScoresFillTheGapsThatADataSetDeclares(t *testing.T) {
	train := must(ReadCSV(strings.NewReader("a,shop,y\n"+strings.Repeat("1,p,2\n2,q,5\n3,p,4\n5,q,8\n6,p,7\n7,q,10\n", 3)), CSVOptions{}))
	const file = "shop,a,y\np,1,2\nq,,6\n,3,4\n"
	test := must(ReadCSV(strings.NewReader(file), CSVOptions{}))
	net := must(New(Config{Layers: []int{2, 4, 1}, Output: Linear}))
	must(net.Fit(t.Context(), train, FitOptions{Validation: test}))
	got, want := must(net.Evaluate(test)), must(net.Evaluate(must(net.ReadCSV(strings.NewReader(file), CSVOptions{}))))
	if got.Rows != 3 || got.RMSE != want.RMSE || len(must(net.Importance(test))) != 2 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	test.Columns[1].Optional = false
	if _, err := net.Evaluate(test); !errors.Is(err, ErrValue) {
		t.Errorf("a NaN that nothing declares gave %v", err)
	}
}
