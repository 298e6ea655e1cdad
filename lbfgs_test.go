package backprop

import (
	"math"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

func TestOptimaOfNnet(t *testing.T) {
	var cases []struct {
		Name                     string
		Layers                   []int
		Output                   Activation
		Loss                     Loss
		L2                       float64
		Inputs, Targets, Outputs [][]float64
		Weights                  []float64
	}
	if readReference(t, "nnet.json", &cases); len(cases) != 4 {
		t.Fatalf("got %d cases, want 4", len(cases))
	}
	for _, c := range cases {
		data, want := Dataset{Inputs: must(FromRows(c.Inputs)), Targets: must(FromRows(c.Targets))}, slices.Concat(c.Outputs...)
		for float32s, tolerance := range map[bool]float64{false: 1e-5, true: 1e-2} {
			cfg := Config{Layers: c.Layers, Hidden: Sigmoid, Output: c.Output, Loss: c.Loss, Float32: float32s}
			net := must(New(cfg))
			noError(t, net.SetWeights(c.Weights))
			for i, input := range c.Inputs {
				wantClose(t, c.Name, must(net.Query(input)), c.Outputs[i], roundingOf(cfg))
			}
			for seed := range uint64(5) {
				nudged := uniform(seeded(seed), len(c.Weights), -0.02, 0.02)
				kernel.Combine(nudged, nudged, c.Weights, 1, 1)
				noError(t, net.SetWeights(nudged))
				report := must(net.Fit(t.Context(), data, FitOptions{Optimizer: LBFGS{L2: c.L2}, Epochs: 2000}))
				wantStop(t, report, Converged)
				wantClose(t, c.Name, must(net.QueryBatch(data.Inputs)).data, want, tolerance/5)
				if !float32s {
					// What is left is nnet's own distance from the optimum.
					wantClose(t, c.Name, net.Weights(), c.Weights, 1e-3)
					if ours, theirs := oracleOf(net).objective(data, c.L2), (oracle{net.Config(), c.Weights}).objective(data, c.L2); ours > theirs+1e-14 {
						t.Errorf("%s: the objective is %v, above nnet's %v", c.Name, ours, theirs)
					}
				}
			}
		}
	}
}

func TestEntropyFit(t *testing.T) {
	var ref struct {
		Layers           []int
		Weights, Targets []float64
		Input            []float64   `json:"published_input"`
		Output           float64     `json:"published_output"`
		Inputs           [][]float64 `json:"constructed_inputs"`
	}
	readReference(t, "entropy.json", &ref)
	cfg := unscaled(Config{Layers: ref.Layers, Hidden: Sigmoid})
	published := must(New(cfg))
	noError(t, published.SetWeights(ref.Weights))
	wantClose(t, "the published answer", must(published.Query(ref.Input)), []float64{ref.Output}, 1e-9)

	if testing.Short() {
		return
	}
	data := Dataset{Inputs: must(FromRows(ref.Inputs)), Targets: NewMatrix(len(ref.Targets), 1, ref.Targets)}
	for cfg.Seed = range 3 {
		net := must(New(cfg))
		report := must(net.Fit(t.Context(), data, FitOptions{Optimizer: LBFGS{}, Epochs: 200, Restarts: 50}))
		if worst := kernel.LargestMagnitude(must(net.QueryBatch(data.Inputs)).Sub(data.Targets).data); worst >= 0.016 || report.Epochs > 200 {
			t.Errorf("seed %d leaves a residual of %v after %d iterations", cfg.Seed, worst, report.Epochs)
		}
	}
}

func TestLBFGSOnlyGoesDownhill(t *testing.T) {
	r := seeded(33)
	for range 60 {
		cfg := randomConfig(r, 9) // kinks and float32 included
		if cfg.Loss == SplitError {
			cfg.Loss = 0
		}
		net, data := must(New(cfg)), randomData(r, 1+r.IntN(40), cfg.inputs(), cfg.outputs())
		last := must(net.Evaluate(data)).Loss
		report := must(net.Fit(t.Context(), data, FitOptions{Optimizer: LBFGS{}, Epochs: 40}))
		for _, e := range report.History {
			if e.Loss > last+roundingOf(cfg) {
				t.Fatalf("%v: the loss rose from %v to %v", cfg, last, e.Loss)
			}
			last = e.Loss
		}
		wantClose(t, cfg, []float64{report.Loss}, []float64{last}, roundingOf(cfg))
	}
}

func TestLBFGSOnHardGround(t *testing.T) {
	x := randomData(seeded(34), 40, 1, 1).Inputs
	for _, float32s := range []bool{false, true} {
		for name, c := range map[string]struct {
			cfg    Config
			target func(x float64) float64
			loss   float64
		}{
			"kinks":     {Config{Layers: []int{1, 12, 1}, Hidden: ReLU, Output: Linear}, math.Abs, 1e-4},
			"separable": {Config{Layers: []int{1, 1}}, func(x float64) float64 { return float64(binaryClass(x)) }, 1e-5},
			"deep":      {Config{Layers: []int{1, 8, 8, 1}, Hidden: ReLU}, func(x float64) float64 { return float64(binaryClass(x)) }, 1e-5},
		} {
			c.cfg.Float32 = float32s
			net := must(New(c.cfg))
			report, err := net.Fit(t.Context(), Dataset{Inputs: x, Targets: x.Apply(c.target)}, FitOptions{Optimizer: LBFGS{}, Epochs: 1000})
			if err != nil || report.Loss > c.loss || checkFinite("weight", net.Weights()) != nil {
				t.Errorf("%s, float32 %v: loss %v after %d iterations, error %v", name, float32s, report.Loss, report.Epochs, err)
			}
		}
	}
}

func TestLBFGSStaysAtAnExactOptimum(t *testing.T) {
	x := NewMatrix(3, 1, []float64{0, 1, 2})
	for _, float32s := range []bool{false, true} {
		net := must(New(Config{Layers: []int{1, 1}, Output: Linear, Float32: float32s}))
		noError(t, net.SetWeights([]float64{0, 2}))
		report := must(net.Fit(t.Context(), Dataset{Inputs: x, Targets: x.Scale(2)}, FitOptions{Optimizer: LBFGS{}}))
		wantStop(t, report, Converged)
		wantClose(t, "weights, loss and epochs", append(net.Weights(), report.Loss, float64(report.Epochs)), []float64{0, 2, 0, 0}, 0)
	}
}
