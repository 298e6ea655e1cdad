package backprop

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
)

// importanceByEvaluate swaps each column in a copy of the data, and scores that.
func importanceByEvaluate(net *Network, data Dataset) (rises []float64) {
	_, samples, _ := net.model.samplesToScore(data)
	rows := slices.Repeat(samples.Rows, (4095+len(samples.Rows))/len(samples.Rows))
	donors, before := drawDonors(samples, len(rows)), must(net.Evaluate(data)).Loss
	for j := range data.Inputs.cols {
		swapped := must(data.Subset(rows))
		for i, donor := range donors {
			swapped.Inputs.Set(i, j, data.Inputs.At(donor, j))
		}
		rises = append(rises, must(net.Evaluate(swapped)).Loss-before)
	}
	return rises
}

func TestImportanceEqualsScoringSwappedColumns(t *testing.T) {
	r, names := seeded(4), []string{"a", "b", "c", "new"}
	for trial := range 30 {
		cfg := randomConfig(r, 9)
		if trial%5 == 0 {
			cfg.Layers, cfg.PerLayer = []int{3, 150, 2}, nil
		}
		data := randomData(r, 2+r.IntN(200), cfg.inputs(), cfg.outputs())
		data.RowWeights = uniform(r, data.Inputs.rows, 0, 2)
		switch trial % 3 {
		case 1:
			cfg.Shares, cfg.InputScale, data.Inputs = true, nil, data.Inputs.Apply(math.Abs)
		case 2:
			cfg.InputScale = must(NewNormalizer(make([]float64, cfg.inputs()), uniform(r, cfg.inputs(), 0.5, 2)))
			cfg.InputScale.steps.Knots = make([][]float64, cfg.inputs())
			for j := range cfg.inputs() {
				column := Column{Optional: r.IntN(2) == 0}
				switch r.IntN(3) {
				case 0:
					column.Categories = names[:3]
				case 1:
					cfg.InputScale.steps.Knots[j] = []float64{-0.5, 0, 0.2, 0.7}
				}
				for i := range data.Inputs.rows {
					if column.Optional && r.IntN(4) == 0 {
						data.Inputs.Set(i, j, math.NaN())
					} else if column.isCategorical() {
						data.Inputs.Set(i, j, Category(names[r.IntN(4)]))
					}
				}
				cfg.Columns = append(cfg.Columns, column)
			}
			data.Columns = cfg.Columns
			cfg.InputScale.steps.Differences = randomDifferences(r, cfg)
		}
		net := must(New(cfg))
		noError(t, net.SetWeights(uniform(r, len(net.Weights()), -1, 1)))
		wantClose(t, cfg, must(net.Importance(data)), importanceByEvaluate(net, data), 100*roundingOf(cfg))
	}
}

func TestImportanceRanksTheTrueInputsFirst(t *testing.T) {
	r, features := seeded(5), []string{"noise", "big", "constant", "kind", "gappy", "other noise"}
	draw := func(rows int) Dataset {
		d := randomData(r, rows, 6, 1)
		d.Features, d.Columns = features, []Column{3: {Categories: []string{"0", "1", "2"}}, 4: {Optional: true}, 5: {}}
		for i := range rows {
			x, kind := d.Inputs.Row(i), r.IntN(3)
			y := 4*x[1] + 2*float64(kind%2) + 0.1*r.NormFloat64()
			if x[1], x[2], x[3] = 1000*x[1], 7, Category(fmt.Sprint(kind)); r.IntN(2) == 0 {
				x[4], y = math.NaN(), y+1
			}
			d.Targets.Set(i, 0, y)
		}
		return d
	}
	net, test := must(New(Config{Layers: []int{6, 16, 1}, Output: Linear})), draw(300)
	must(net.Fit(t.Context(), draw(400), FitOptions{Optimizer: LBFGS{L2: 0.1}, Epochs: 60}))
	got := must(net.Importance(test))
	if !(got[1] > got[3] && got[3] > got[4] && got[4] > 20*max(math.Abs(got[0]), math.Abs(got[5])) && got[2] == 0) {
		t.Errorf("%q score %.3g", features, got)
	}

	// The order of the data's columns does not count, nor do the workers.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	reversed := copyOfData(test)
	slices.Reverse(reversed.Features)
	slices.Reverse(reversed.Columns)
	for i := range reversed.Inputs.rows {
		slices.Reverse(reversed.Inputs.Row(i))
	}
	wantClose(t, "reversed", must(net.Importance(reversed)), got, 0)

	reversed.Inputs.Set(17, 4, math.Inf(1))
	wantError(t, errorOf(net.Importance(reversed)), ErrValue, "row 17", `"big"`)
	wantError(t, errorOf(net.Importance(Dataset{Inputs: test.Inputs})), ErrShape, "Targets")
	wantError(t, errorOf(new(Network).Importance(test)), ErrValue, "empty")
}

func TestImportanceCountsRowsByWeight(t *testing.T) {
	// A swap costs ½ with the chance 2·0.9·0.1 that it joins the two kinds of row.
	values := NewMatrix(3, 1, []float64{0, 1000, 1})
	got := must(echoNetwork(Config{Output: Linear}, 1).Importance(Dataset{Inputs: values, Targets: values, RowWeights: []float64{9, 0, 1}}))
	wantClose(t, "the rise", got, []float64{0.09}, 0.01)
}

func TestImportanceOfSharesSkipsSwapsThatLeaveNoTotal(t *testing.T) {
	values := NewMatrix(2, 2, []float64{1, 0, 0, 1})
	got := must(echoNetwork(Config{Output: Linear, Shares: true}, 2).Importance(Dataset{Inputs: values, Targets: values}))
	wantClose(t, "the rises", got, []float64{0.25 / 4, 0.25 / 4}, 0.01) // a quarter of the swaps give equal shares
}
