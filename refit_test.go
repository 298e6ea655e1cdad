package backprop

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestAFewRowsOnlyRefineANetwork(t *testing.T) {
	skipLongFits(t)
	r := seeded(120)
	fitted, streamed, test := smallNetwork(Softmax, 3, 64, 3), smallNetwork(Softmax, 3, 64, 3), sectorRows(r, 1000)
	data := sectorRows(r, 1000)
	defaultFit(t, fitted, data)
	for row := range 3000 {
		noError(t, streamed.Train(data.Inputs.Row(row%1000), data.Targets.Row(row%1000)))
	}
	given := must(New(fitted.Config()))
	noError(t, given.SetWeights(fitted.Weights()))

	like := sectorRows(r, 200)
	oneClass := like.subset(slices.DeleteFunc(like.rowsInUse(), func(row int) bool { return like.Targets.At(row, 0) == 0 }))
	mistaken := normalRows(r, 10, 3, 3, func(x, y []float64) { y[(largest(x)+1)%3] = 1 })
	for origin, net := range map[string]*Network{"Fit": reloaded(t, fitted), "Train": streamed, "SetWeights": given} {
		before := must(net.Evaluate(test)).Accuracy
		for kind, rows := range map[string]Dataset{"1 row": like.subset([]int{0}), "40 rows": like.subset(like.rowsInUse()[:40]), "one class": oneClass, "wrong labels": mistaken} {
			net := net.Clone()
			report := defaultFit(t, net, rows)
			if after := must(net.Evaluate(test)).Accuracy; after < before-0.015 || !strings.Contains(report.Recipe, "refining") {
				t.Errorf("after %s, %s took the accuracy from %v to %v by %s", origin, kind, before, after, report.Recipe)
			}
			wantClose(t, "the reported loss", []float64{report.Loss}, []float64{must(net.Evaluate(rows)).Loss}, 1e-6)
		}
	}
}

func TestATypoAmongFewRowsRuinsNothing(t *testing.T) {
	r, net := seeded(121), smallNetwork(Linear, 3, 32, 1)
	defaultFit(t, net, bendRows(r, 300, 0.05))
	few := bendRows(r, 2, 0.05)
	few.Targets.Set(1, 0, 1e6)
	defaultFit(t, net, few)
	wantR2(t, "a typo", net, bendRows(r, 300, 0), 0.98)
}

func TestPlentyOfRowsRetrainANetwork(t *testing.T) {
	skipLongFits(t)
	r := seeded(122)
	inOtherUnits := func(d Dataset) Dataset {
		return Dataset{Inputs: d.Inputs.Apply(func(v float64) float64 { return 5000 + 300*v }), Targets: d.Targets.Scale(1e4)}
	}
	data, test := inOtherUnits(bendRows(r, 300, 0.05)), inOtherUnits(bendRows(r, 300, 0))
	for name, past := range map[string]func(*Network){
		"other units":    func(net *Network) { defaultFit(t, net, bendRows(r, 300, 0.05)) },
		"another task":   func(net *Network) { defaultFit(t, net, Dataset{Inputs: data.Inputs, Targets: data.Targets.Scale(-1)}) },
		"no signal":      func(net *Network) { defaultFit(t, net, randomData(seeded(1), 1000, 3, 1)) },
		"fewer rows":     func(net *Network) { defaultFit(t, net, data.subset([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})) },
		"one step":       func(net *Network) { noError(t, net.Train(data.Inputs.Row(0), data.Targets.Row(0))) },
		"random weights": func(net *Network) { noError(t, net.SetWeights(uniform(seeded(2), len(net.Weights()), -3, 3))) },
		"zero weights":   func(net *Network) { noError(t, net.SetWeights(make([]float64, len(net.Weights())))) },
	} {
		net := smallNetwork(Linear, 3, 32, 1)
		past(net)
		defaultFit(t, net, data)
		wantR2(t, name, net, test, 0.98)
	}
}

func TestRandomWeightsDoNotHoldBackFewRows(t *testing.T) {
	x := NewMatrix(6, 1, []float64{1, 2, 3, 4, 5, 6})
	squares, net := Dataset{Inputs: x, Targets: x.MulElem(x)}, smallNetwork(Linear, 1, 8, 1)
	noError(t, net.SetWeights(uniform(seeded(123), len(net.Weights()), -1, 1)))
	defaultFit(t, net, squares)
	wantR2(t, "six squares", net, squares, 0.999)
}

func TestNoSignalLeavesWeightsThatCanLearn(t *testing.T) {
	r, net := seeded(124), smallNetwork(Linear, 3, 32, 1)
	defaultFit(t, net, normalRows(r, 300, 3, 1, func(_, _ []float64) {}))
	data := bendRows(r, 300, 0.05)
	must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{Rate: 0.01, BatchSize: 16}, Epochs: 30}))
	wantR2(t, "a named optimiser", net, data, 0.95)
}

func TestChunksAddUp(t *testing.T) {
	skipLongFits(t)
	r := seeded(125)
	data, test := bendRows(r, 1200, 1), bendRows(r, 2000, 0)
	whole, chunked, first := smallNetwork(Linear, 3, 32, 1), smallNetwork(Linear, 3, 32, 1), math.NaN()
	defaultFit(t, whole, data)
	for rows := range slices.Chunk(data.rowsInUse(), 150) {
		if defaultFit(t, chunked, data.subset(rows)); rows[0] == 0 {
			first = must(chunked.Evaluate(test)).R2
		}
	}
	wantR2(t, "eight chunks", chunked, test, max(first+0.01, must(whole.Evaluate(test)).R2-0.02))
}
