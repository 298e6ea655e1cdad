package backprop

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

func TestRowWeightsEqualRepeatedRows(t *testing.T) {
	r := seeded(45)
	for _, output := range []Activation{Sigmoid, Softmax, Linear} {
		weighted := randomData(r, 12, 3, 2)
		var rows []int
		for row := range 12 {
			rows = append(rows, slices.Repeat([]int{row}, row%4)...)
		}
		repeated := weighted.subset(rows)
		weighted.RowWeights = slices.Repeat([]float64{0, 1, 2, 3}, 3)
		weighted.Inputs.Set(4, 1, 1e9) // left out of the scaling too
		for _, optimizer := range []Optimizer{SGD{L2: 0.5, Momentum: 0.5}, Adam{Rate: 0.05, L2: 0.5}, LBFGS{L2: 0.5}} {
			outcome := func(data Dataset) []float64 {
				net := must(New(Config{Layers: []int{3, 5, 2}, Output: output}))
				report := must(net.Fit(t.Context(), data, FitOptions{Optimizer: optimizer, Epochs: 8, Validation: data}))
				cfg, m := net.Config(), must(net.Evaluate(data))
				return slices.Concat(net.Weights(), cfg.InputScale.Offsets(), cfg.InputScale.Scales(), cfg.TargetScale.Offsets(), cfg.TargetScale.Scales(),
					[]float64{report.Loss, report.ValidationLoss, m.Loss, m.RMSE, m.R2, m.MAE, m.Accuracy, m.AllBits}, m.Precision, m.Recall, slices.Concat(m.Confusion...))
			}
			wantClose(t, fmt.Sprint(output, optimizer), outcome(weighted), outcome(repeated), 1e-9)
		}
	}
}

func TestAnAlmostWeightlessRowSpoilsNoScale(t *testing.T) {
	data := Dataset{Inputs: NewMatrix(3, 1, []float64{1, 2, 3}), Targets: NewMatrix(3, 1, []float64{0, 5, 5}), RowWeights: []float64{1e-20, 1, 1}}
	net := must(New(Config{Layers: []int{1, 1}, Output: Linear}))
	must(net.Fit(t.Context(), data, FitOptions{Optimizer: LBFGS{}}))
	wantClose(t, "the answer", must(net.Query([]float64{3})), []float64{5}, 1e-9)
}

func TestOnlyTheFirstFitLearnsScalesThatWereNotGiven(t *testing.T) {
	data := Dataset{Inputs: NewMatrix(2, 1, []float64{10, 14}), Targets: NewMatrix(2, 1, []float64{0.25, 0.75})}
	other := Dataset{Inputs: data.Inputs.Scale(2), Targets: data.Targets.Scale(0.5)}
	opts := FitOptions{Optimizer: Adam{}, Epochs: 1}
	given := must(NewNormalizer([]float64{1}, []float64{7}))
	const learned = "[12] [2] [0.5] [0.25]"
	for name, c := range map[string]struct {
		cfg   Config
		first func(*Network)
		want  string
	}{
		"untouched":   {Config{Output: Linear}, func(*Network) {}, learned},
		"not Linear":  {Config{}, func(*Network) {}, "[12] [2] [] []"},
		"given":       {Config{Output: Linear, InputScale: given}, func(*Network) {}, "[1] [7] [0.5] [0.25]"},
		"turned off":  {unscaled(Config{Output: Linear}), func(*Network) {}, "[] [] [] []"},
		"trained":     {Config{Output: Linear}, func(n *Network) { n.Train([]float64{12}, []float64{0.5}) }, "[12] [1.633] [0.5] [0.25]"},
		"has weights": {Config{Output: Linear}, func(n *Network) { n.SetWeights(n.Weights()) }, "[] [] [] []"},
		"fitted":      {Config{Output: Linear}, func(n *Network) { n.Fit(t.Context(), other, opts) }, "[24] [4] [0.25] [0.125]"},
		"only read":   {Config{Output: Linear}, func(n *Network) { n.Query([]float64{1}); n.Evaluate(other); n.SetLearningRate(1) }, learned},
		"failed calls": {Config{Output: Linear}, func(n *Network) {
			n.Train([]float64{math.NaN()}, []float64{1})
			n.SetWeights(nil)
			n.Fit(t.Context(), other, FitOptions{Optimizer: SGD{Rate: 1e200}})
		}, learned},
	} {
		c.cfg.Layers = []int{1, 1}
		net := must(New(c.cfg))
		c.first(net)
		for _, net := range []*Network{net.Clone(), reloaded(t, net), net} {
			must(net.Fit(t.Context(), data, opts))
			cfg := net.Config()
			if got := fmt.Sprintf("%.4g %.4g %.4g %.4g", cfg.InputScale.Offsets(), cfg.InputScale.Scales(), cfg.TargetScale.Offsets(), cfg.TargetScale.Scales()); got != c.want {
				t.Errorf("%s: the scaling is %s, want %s", name, got, c.want)
			}
			wantClose(t, name, must(net.Query([]float64{3})), oracleOf(net).query([]float64{3}), 1e-12)
		}
	}
}

func TestFitIsTheSameInAnyUnits(t *testing.T) {
	data := randomData(seeded(46), 40, 2, 1)
	for _, float32s := range []bool{false, true} {
		var want []float64
		for _, unit := range []struct{ offset, size float64 }{{0, 1}, {1.7e9, 60}, {1.7e18, 1e10}, {0, 1e-250}, {-1e290, 1e289}} {
			convert := func(v float64) float64 { return unit.offset + unit.size*v }
			raw := Dataset{Inputs: data.Inputs.Apply(convert), Targets: data.Targets.Apply(convert)}
			net := must(New(Config{Layers: []int{2, 6, 1}, Hidden: Tanh, Output: Linear, Float32: float32s}))
			must(net.Fit(t.Context(), raw, FitOptions{Optimizer: Adam{Rate: 0.01}, Epochs: 30}))
			noError(t, net.Train(raw.Inputs.Row(0), raw.Targets.Row(0)))
			got := append(must(net.QueryBatch(raw.Inputs)).data, must(net.Query(raw.Inputs.Row(1)))...)
			for i, v := range got {
				got[i] = (v - unit.offset) / unit.size
			}
			m := must(net.Evaluate(raw))
			if got = append(got, m.Loss, m.R2, m.RMSE/unit.size); want == nil {
				want = got
			}
			wantClose(t, unit, got, want, 1e-4)
		}
	}
}

func TestLearnedSharesIgnoreTheRowsTotal(t *testing.T) {
	data := randomData(seeded(47), 20, 3, 1)
	data.Inputs = data.Inputs.Apply(math.Abs)
	net := must(New(Config{Layers: []int{3, 4, 1}, Shares: true}))
	opts := FitOptions{Optimizer: Adam{}, Epochs: 2}
	bad := copyOfData(data)
	clear(bad.Inputs.Row(6))
	wantFitRefused(t, net, bad, opts, ErrValue, "total is 0", "row 6")
	must(net.Fit(t.Context(), data, opts))
	got, want := net.Config().InputScale, must(NewShares().Standardized(data.Inputs))
	wantClose(t, "the scale", slices.Concat(got.Offsets(), got.Scales()), slices.Concat(want.Offsets(), want.Scales()), 1e-14)
	wantClose(t, "answers", must(net.QueryBatch(data.Inputs.Scale(1000))).data, must(net.QueryBatch(data.Inputs)).data, 1e-12)
}

func TestBadValuesAreNamedByRowAndColumn(t *testing.T) {
	r := seeded(48)
	for trial := range 300 {
		cfg := Config{Layers: []int{3, 4, 2}, Output: outputActivations[r.IntN(len(outputActivations))], Float32: r.IntN(2) == 0}
		if r.IntN(2) == 0 {
			cfg = unscaled(cfg)
		}
		data := randomData(r, 25, 3, 2)
		data.Features, data.Classes = []string{"a", "b", "c"}, []string{"x", "y"}
		if r.IntN(2) == 0 {
			cfg.Features, cfg.Classes = []string{"c", "a", "b"}, []string{"y", "x"}
		}
		row, bad := []int{0, 11, 24}[r.IntN(3)], []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[r.IntN(3)]
		if r.IntN(2) == 0 {
			data.RowWeights = slices.Repeat([]float64{1}, 25)
			data.RowWeights[row] = 0
		}
		matrix, names := data.Inputs, data.Features
		if r.IntN(2) == 0 {
			matrix, names = data.Targets, data.Classes
		}
		column := r.IntN(len(names))
		matrix.Set(row, column, bad)
		phrases := []string{fmt.Sprintf("(%q) is %v", names[column], bad), fmt.Sprintf("(in row %d)", row)}

		net, opts := must(New(cfg)), FitOptions{Optimizer: everyOptimizer[trial%4], Epochs: 2, TimeBudget: time.Duration(r.IntN(2)) << 60}
		wantFitRefused(t, net, data, opts, ErrValue, phrases...)
		wantError(t, errorOf(net.Evaluate(data)), ErrValue, phrases...)
		wantError(t, errorOf(data.CrossValidate(t.Context(), cfg, opts, 3)), ErrValue, phrases...)
	}
}

func TestValuesOutOfReachAreRefused(t *testing.T) {
	for _, optimizer := range everyOptimizer {
		refused := func(cfg Config, input, target float64, phrases ...string) {
			t.Helper()
			data := randomData(seeded(49), 25, 2, 2)
			data.Inputs.Set(3, 0, -input)
			data.Inputs.Set(7, 0, input)
			data.Targets.Set(7, 1, target)
			cfg.Layers = []int{2, 3, 2}
			wantFitRefused(t, must(New(cfg)), data, FitOptions{Optimizer: optimizer, Epochs: 2}, ErrValue, phrases...)
		}
		refused(Config{}, 1, 36, "target 1 is 36", "Linear", "row 7")
		refused(Config{Output: Softmax}, 1, -0.5, "target 1 is -0.5", "row 7")
		refused(Config{TargetScale: must(NewNormalizer([]float64{0, 0}, []float64{2, 2}))}, 1, 3, "1.5 when scaled", "row 7")
		refused(unscaled(Config{Float32: true}), 1e39, 1, "beyond float32", "row 3")
		refused(Config{}, 1e308, 1, "column 0", "too wide")
	}
}

func TestMalformedDataSetsAreRefused(t *testing.T) {
	net := must(New(Config{Layers: []int{2, 1}}))
	for _, c := range []struct {
		spoil  func(*Dataset)
		kind   error
		phrase string
	}{
		{func(d *Dataset) { d.Inputs = NewMatrix(0, 2, nil) }, ErrShape, "Inputs is empty"},
		{func(d *Dataset) { d.Targets = NewMatrix(3, 1, nil) }, ErrShape, "Targets has 3"},
		{func(d *Dataset) { d.Inputs = NewMatrix(4, 3, nil) }, ErrShape, "3 input columns"},
		{func(d *Dataset) { d.Targets = NewMatrix(4, 3, nil) }, ErrShape, "3 target columns"},
		{func(d *Dataset) { d.RowWeights = []float64{1} }, ErrShape, "1 RowWeights"},
		{func(d *Dataset) { d.Features = []string{"a"} }, ErrShape, "1 Features"},
		{func(d *Dataset) { d.Classes = []string{"a", "b", "c"} }, ErrShape, "3 Classes"},
		{func(d *Dataset) { d.Features = []string{"a", "a"} }, ErrValue, "twice"},
		{func(d *Dataset) { d.RowWeights = []float64{1, -1, 1, 1} }, ErrValue, "row 1"},
		{func(d *Dataset) { d.RowWeights = []float64{1, 1, math.NaN(), 1} }, ErrValue, "row 2"},
		{func(d *Dataset) { d.RowWeights = make([]float64, 4) }, ErrValue, "sum to 0"},
		{func(d *Dataset) { d.RowWeights = []float64{1e308, 1e308, 0, 0} }, ErrValue, "sum to +Inf"},
	} {
		data := xorData
		c.spoil(&data)
		wantFitRefused(t, net, data, FitOptions{}, c.kind, c.phrase)
		wantError(t, errorOf(net.Evaluate(data)), c.kind, c.phrase)
	}
}
