package backprop

import (
	"errors"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

func TestHugeRatesDivergeAndChangeNothing(t *testing.T) {
	data, hiddens := randomData(seeded(35), 30, 3, 2), hiddenActivations
	if testing.Short() {
		hiddens = []Activation{ReLU}
	}
	for _, float32s := range []bool{false, true} {
		for _, hidden := range hiddens {
			for _, output := range outputActivations {
				for _, loss := range []Loss{0, SquaredError, SplitError} {
					cfg := Config{Layers: []int{3, 6, 2}, Hidden: hidden, Output: output, Loss: loss, Float32: float32s}
					net := must(New(cfg))
					for slices.Max(must(net.QueryBatch(data.Inputs)).data) == 0 { // a dead ReLU takes no step
						cfg.Seed++
						net = must(New(cfg))
					}
					before := net.Clone()
					for _, rate := range []float64{1e6, 1e30, 1e300} {
						for _, optimizer := range []Optimizer{SGD{Rate: rate}, SGD{Rate: rate, Momentum: 0.9, BatchSize: 4}, Adam{Rate: rate}} {
							for _, opts := range []FitOptions{{Epochs: 1}, {Epochs: 8, Restarts: 1, Validation: data}} {
								opts.Optimizer = optimizer
								if report, err := net.Fit(t.Context(), data, opts); !errors.Is(err, ErrDiverged) {
									t.Fatalf("%v, %+v: got error %v and loss %v", cfg, optimizer, err, report.Loss)
								}
							}
						}
					}
					wantTwinNetworks(t, net, before)
				}
			}
		}
	}
}

func TestOtherWaysToDiverge(t *testing.T) {
	data := randomData(seeded(36), 30, 3, 2)
	scaled := func(factor float64) Dataset { return Dataset{Inputs: data.Inputs.Scale(factor), Targets: data.Targets} }
	for name, c := range map[string]struct {
		float32s  bool
		data      Dataset
		optimizer Optimizer
	}{
		"a penalty that overshoots":       {false, data, SGD{Rate: 0.1, L2: 1e4}},
		"a loss that grows":               {false, scaled(1e4), SGD{Rate: 1e-7}},
		"a loss beyond float64":           {false, scaled(1e200), LBFGS{}},
		"a gradient's length beyond that": {false, scaled(1e100), LBFGS{}},
		"and beyond float32":              {true, scaled(1e12), LBFGS{}},
	} {
		t.Run(name, func(t *testing.T) {
			net := must(New(unscaled(Config{Layers: []int{3, 2}, Output: Linear, Float32: c.float32s})))
			wantFitRefused(t, net, c.data, FitOptions{Optimizer: c.optimizer, Epochs: 4}, ErrDiverged)
		})
	}
}

func TestLargeWeightsAndLossesMayBeSound(t *testing.T) {
	x := randomData(seeded(37), 30, 1, 1).Inputs
	line := func(bias, slope float64) *Matrix { return x.Apply(func(x float64) float64 { return bias + slope*x }) }
	classes := x.Apply(func(x float64) float64 { return float64(binaryClass(x)) })
	for name, c := range map[string]struct {
		output    Activation
		start     []float64
		data      Dataset
		optimizer Optimizer
	}{
		"huge targets":           {Linear, []float64{0, 1}, Dataset{Inputs: x, Targets: line(0, 1e6)}, SGD{Rate: 0.5}},
		"halfway to their mean":  {Linear, []float64{0, 1}, Dataset{Inputs: x, Targets: line(1e6, 1)}, SGD{Rate: 0.003}},
		"a loss that stays huge": {Linear, []float64{0, 1}, Dataset{Inputs: x.Scale(1e6), Targets: x}, Adam{}},
		"tiny inputs":            {Sigmoid, []float64{0, 1}, Dataset{Inputs: x.Scale(1e-3), Targets: x.Apply(func(x float64) float64 { return float64(binaryClass(x + 0.5)) })}, Adam{Rate: 3}},
		"a perfect step":         {Sigmoid, []float64{0, 1}, Dataset{Inputs: x, Targets: classes}, Adam{Rate: 200}},
		"a penalty under SGD":    {Linear, []float64{0, 1e3}, Dataset{Inputs: x, Targets: line(0, 1e3)}, SGD{Rate: 0.1, L2: 30}},
		"a penalty under L-BFGS": {Linear, []float64{0, 1e3}, Dataset{Inputs: x, Targets: line(0, 1e3)}, LBFGS{L2: 30}},
	} {
		net := must(New(Config{Layers: []int{1, 1}, Output: c.output}))
		noError(t, net.SetWeights(c.start))
		report, err := net.Fit(t.Context(), c.data, FitOptions{Optimizer: c.optimizer})
		if err != nil || max(report.Loss, kernel.LargestMagnitude(net.Weights())) < 100 {
			t.Errorf("%s: got error %v, loss %v and weights %v", name, err, report.Loss, net.Weights())
		}
	}
}
