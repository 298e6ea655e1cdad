package backprop

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// reordered returns d with its named columns in the given orders.
func reordered(d Dataset, features, classes []int) Dataset {
	pick := func(m *Matrix, names []string, order []int) (*Matrix, []string) {
		picked, pickedNames := NewMatrix(m.Rows(), len(order), nil), make([]string, len(order))
		for to, from := range order {
			pickedNames[to] = names[from]
			for i := range m.Rows() {
				picked.Set(i, to, m.At(i, from))
			}
		}
		return picked, pickedNames
	}
	d.Inputs, d.Features = pick(d.Inputs, d.Features, features)
	d.Targets, d.Classes = pick(d.Targets, d.Classes, classes)
	return d
}

func TestColumnOrderDoesNotMatter(t *testing.T) {
	r := seeded(50)
	for trial := range 36 {
		data := randomData(r, 21, 5, 3)
		data.Features, data.Classes = strings.Fields("a b c d e"), strings.Fields("x y z")
		cfg := Config{Layers: []int{5, 4, 3}, Output: []Activation{Sigmoid, Softmax, Linear}[trial%3], Features: data.Features, Classes: data.Classes}
		shuffled := func() Dataset { return reordered(data, r.Perm(5), r.Perm(3)) }
		outcome := func(train, validation, test Dataset) []float64 {
			net := must(New(cfg))
			report := must(net.Fit(t.Context(), train, FitOptions{Optimizer: everyOptimizer[trial/3%3], Epochs: 3, Validation: validation}))
			m := must(reloaded(t, net).Evaluate(test))
			return slices.Concat(must(net.QueryBatch(data.Inputs)).data, []float64{report.ValidationLoss, m.Loss, m.RMSE, m.Accuracy}, m.Recall)
		}
		want := outcome(data, data, data)
		wantClose(t, cfg, outcome(shuffled(), shuffled(), shuffled()), want, 0)
		cfg.Features, cfg.Classes = nil, nil // the training rows name the columns
		wantClose(t, cfg, outcome(data, shuffled(), shuffled()), want, 0)
	}
}

// Each case gives two rows of targets, and what the network should make of them.
func TestTargetsAreMatched(t *testing.T) {
	codes := map[string][]float64{"a": {0, 1}, "b": {1, 0}, "c": {1, 1}}
	binary, three, coded := Config{Layers: []int{1, 1}}, Config{Layers: []int{1, 3}}, Config{Layers: []int{1, 2}, Codes: codes}
	softmax, linear := Config{Layers: []int{1, 3}, Output: Softmax}, Config{Layers: []int{1, 2}, Output: Linear}
	type row = []float64
	for name, c := range map[string]struct {
		cfg           Config
		network, data string // their classes
		targets, want row
		kind          error
		phrase        string
	}{
		"one column":                  {cfg: binary, network: "no yes", data: "no yes", targets: row{0, 1}, want: row{0, 1}},
		"one column, swapped":         {cfg: binary, network: "no yes", data: "yes no", targets: row{0, 0.75}, want: row{1, 0.25}},
		"two columns":                 {cfg: binary, network: "no yes", data: "no yes", targets: row{1, 0, 0, 1}, want: row{0, 1}},
		"two columns, swapped":        {cfg: binary, network: "no yes", data: "yes no", targets: row{1, 0, 0, 1}, want: row{1, 0}},
		"two columns, unnamed data":   {cfg: binary, network: "no yes", targets: row{1, 0, 0, 1}, want: row{0, 1}},
		"two columns, unnamed net":    {cfg: binary, data: "yes no", targets: row{1, 0, 0, 1}, want: row{0, 1}},
		"two columns, no names":       {cfg: binary, targets: row{0.99, 0.01, 0, 1}, want: row{0.01, 1}},
		"only the positive class":     {cfg: binary, network: "no yes", data: "yes", targets: row{1, 1}, want: row{1, 1}},
		"only the negative class":     {cfg: binary, network: "no yes", data: "no", targets: row{1, 1}, want: row{0, 0}},
		"one named number":            {cfg: binary, network: "p", data: "p", targets: row{0.2, 0.7}, want: row{0.2, 0.7}},
		"two flags for one output":    {cfg: binary, targets: row{1, 0, 1, 1}, kind: ErrValue, phrase: "row 1"},
		"NaN in the unread column":    {cfg: binary, targets: row{1, 0, math.NaN(), 1}, kind: ErrValue, phrase: "row 1"},
		"a third class":               {cfg: binary, network: "no yes", data: "no maybe", targets: row{0, 1}, kind: ErrShape, phrase: `"maybe"`},
		"another number":              {cfg: binary, network: "p", data: "q", targets: row{0, 1}, kind: ErrShape, phrase: `"q"`},
		"a lacking class":             {cfg: softmax, network: "a b c", data: "c a", targets: row{1, 0, 0.25, 0.75}, want: row{0, 0, 1, 0.75, 0, 0.25}},
		"a lacking Sigmoid class":     {cfg: three, network: "a b c", data: "b", targets: row{1, 1}, want: row{0, 1, 0, 0, 1, 0}},
		"a lacking flag":              {cfg: three, network: "a b c", data: "a b", targets: row{1, 1, 0, 0}, kind: ErrShape, phrase: `"c"`},
		"an unknown class":            {cfg: softmax, network: "a b c", data: "a <d>", targets: row{1, 0, 0, 1}, kind: ErrShape, phrase: `"<d>"`},
		"one column for Softmax":      {cfg: softmax, network: "a b c", data: "c a", targets: row{0, 1}, want: row{0, 0, 1, 1, 0, 0}},
		"the same, unnamed net":       {cfg: Config{Layers: []int{1, 2}, Output: Softmax}, data: "a b", targets: row{0, 1}, want: row{1, 0, 0, 1}},
		"too few unnamed columns":     {cfg: softmax, network: "a b c", targets: row{1, 0, 0, 1}, kind: ErrShape, phrase: "2 target columns"},
		"numbers":                     {cfg: linear, network: "x y", data: "y x", targets: row{1, 2, 3, 4}, want: row{2, 1, 4, 3}},
		"unnamed numbers":             {cfg: linear, network: "x y", targets: row{1, 2, 3, 4}, want: row{1, 2, 3, 4}},
		"a lacking number":            {cfg: linear, network: "x y", data: "y", targets: row{1, 2}, kind: ErrShape, phrase: `"x"`},
		"codes":                       {cfg: coded, data: "c a", targets: row{1, 0, 0.01, 0.99}, want: row{1, 1, 0, 1}},
		"codes of one column":         {cfg: coded, data: "c b", targets: row{0, 1}, want: row{1, 1, 1, 0}},
		"codes by position":           {cfg: coded, network: "c b a", targets: row{1, 0, 0, 0, 0, 1}, want: row{1, 1, 0, 1}},
		"the codes themselves":        {cfg: coded, targets: row{1, 1, 1, 0}, want: row{1, 1, 1, 0}},
		"a class without a code":      {cfg: coded, data: "a d", targets: row{1, 0, 0, 1}, kind: ErrShape, phrase: `"d"`},
		"a row of two classes":        {cfg: coded, data: "a b", targets: row{1, 0, 1, 1}, kind: ErrValue, phrase: "row 1"},
		"a row of no class":           {cfg: coded, data: "a b", targets: row{0, 0, 0, 1}, kind: ErrValue, phrase: "row 0"},
		"a third class in one column": {cfg: coded, data: "a b", targets: row{1, 2}, kind: ErrValue, phrase: "row 1"},
		"NaN among classes":           {cfg: coded, data: "a b", targets: row{1, math.NaN(), 0, 1}, kind: ErrValue, phrase: "target 1 is NaN"},
	} {
		t.Run(name, func(t *testing.T) {
			c.cfg.Classes = strings.Fields(c.network)
			net, opts := must(New(c.cfg)), FitOptions{Optimizer: SGD{}, Epochs: 2}
			data := Dataset{Inputs: NewMatrix(2, 1, row{-1, 2}), Targets: NewMatrix(2, len(c.targets)/2, c.targets), Classes: strings.Fields(c.data)}
			if c.kind != nil {
				wantFitRefused(t, net, data, opts, c.kind, c.phrase)
				wantError(t, errorOf(net.Evaluate(data)), c.kind, c.phrase)
				return
			}
			plain, twin := Dataset{Inputs: data.Inputs, Targets: NewMatrix(2, len(c.want)/2, c.want)}, net.Clone()
			wantClose(t, "loss", row{must(net.Evaluate(data)).Loss}, row{oracleOf(net).objective(plain, 0)}, 1e-12)
			must(net.Fit(t.Context(), data, opts))
			must(twin.Fit(t.Context(), plain, opts))
			wantClose(t, "weights", net.Weights(), twin.Weights(), 0)
		})
	}
}

func TestFeaturesAreMatched(t *testing.T) {
	net := must(New(Config{Layers: []int{10, 1}, Output: Linear}))
	data, opts := randomData(seeded(51), 4, 10, 1), FitOptions{Optimizer: Adam{}, Epochs: 1}
	data.Features, data.Classes = strings.Fields("a b c d e f g h i j"), []string{"price"}
	must(net.Evaluate(data))
	if cfg := net.Config(); cfg.Features != nil || cfg.Classes != nil {
		t.Errorf("Evaluate gave the network the names %q and %q", cfg.Features, cfg.Classes)
	}
	must(net.Fit(t.Context(), data, opts))
	must(net.Fit(t.Context(), Dataset{Inputs: data.Inputs, Targets: data.Targets}, opts))
	if cfg := net.Config(); !slices.Equal(cfg.Features, data.Features) || !slices.Equal(cfg.Classes, data.Classes) {
		t.Errorf("the network has the names %q and %q", cfg.Features, cfg.Classes)
	}
	wantFitRefused(t, net, reordered(data, []int{0, 1, 2, 3, 4, 5, 6, 7, 9}, []int{0}), opts, ErrShape, `the network has the feature "i"`)
	respelt := reordered(data, []int{1, 0, 2, 3, 4, 5, 6, 7, 8, 9}, []int{0})
	respelt.Features[0], respelt.Classes = "B_", []string{"Price"}
	if got, want := must(net.Evaluate(respelt)), must(net.Evaluate(data)); got.RMSE != want.RMSE {
		t.Errorf("names in another spelling give the error %v, not %v", got.RMSE, want.RMSE)
	}
	data.Features[3] = "d\nx"
	wantFitRefused(t, net, data, opts, ErrShape, `the data has the feature "d\nx"`, "and 2 more")
}
