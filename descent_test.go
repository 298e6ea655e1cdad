package backprop

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

// stepTaken returns the gradient that a step of SGD on all of data follows.
func stepTaken(t *testing.T, net *Network, data Dataset, l2 float64) []float64 {
	step, fitted := net.Weights(), net.Clone()
	const rate = 1.0 / 64
	must(fitted.Fit(t.Context(), data, FitOptions{Optimizer: SGD{Rate: rate, L2: l2, BatchSize: data.Inputs.Rows()}, Epochs: 1}))
	kernel.Combine(step, step, fitted.Weights(), 1/rate, -1/rate)
	return step
}

func TestBatchStepFollowsCentralDifferences(t *testing.T) {
	r := seeded(10)
	for range 40 {
		cfg := randomConfig(r, 9)
		if cfg.Float32, cfg.NoBias = false, false; cfg.Loss == SplitError {
			cfg.Loss = 0
		}
		net, data := must(New(cfg)), randomData(r, 1+r.IntN(9), cfg.inputs(), cfg.outputs())
		data.RowWeights = uniform(r, data.Inputs.Rows(), 0, 3)
		wantClose(t, cfg, stepTaken(t, net, data, 0.3), oracleOf(net).gradient(data, 0.3), 1e-7)
	}
}

// The paths for one row, for a mini-batch and for a large batch share few kernels.
func TestBatchStepIsTheMeanOfRowSteps(t *testing.T) {
	r := seeded(11)
	for trial := range 60 {
		cfg, rows := randomConfig(r, 70), 1+r.IntN(30)
		switch trial {
		case 0, 1:
			cfg.Layers, cfg.PerLayer, rows = []int{300, 1100, 20, 2}, nil, 5
		case 2, 3, 4:
			rows = 401
		}
		cfg.LearningRate = 1
		net, data := must(New(cfg)), randomData(r, rows, cfg.inputs(), cfg.outputs())
		want, start := net.Weights(), net.Weights()
		row := net.Clone()
		for i := range rows {
			noError(t, row.SetWeights(start))
			noError(t, row.Train(data.Inputs.Row(i), data.Targets.Row(i)))
			kernel.Combine(want, want, row.Weights(), float64(i)/float64(i+1), 1/float64(i+1))
		}
		kernel.Combine(want, start, want, 1, -1)
		wantClose(t, cfg, stepTaken(t, net, data, 0), want, 10*roundingOf(cfg))
	}
}

func TestOptimizersFollowTheirFormulas(t *testing.T) {
	const rate, momentum, l2, steps = 0.05, 0.8, 0.5, 5
	cfg := unscaled(Config{Layers: []int{3, 4, 2}, Hidden: Tanh})
	for _, rows := range []int{7, 300} {
		data := randomData(seeded(12), rows, 3, 2)
		for _, optimizer := range []Optimizer{
			SGD{Rate: rate, Momentum: momentum, L2: l2, BatchSize: rows, Schedule: Cosine},
			&Adam{Rate: rate, L2: l2, BatchSize: rows, Schedule: Cosine},
		} {
			net := must(New(cfg))
			o := oracleOf(net)
			first, second := make([]float64, len(o.weights)), make([]float64, len(o.weights))
			for step := 1.0; step <= steps; step++ {
				rate := rate * Cosine((step-1)/steps)
				for i, g := range o.gradient(data, l2) {
					if _, isSGD := optimizer.(SGD); isSGD {
						first[i] = momentum*first[i] + rate*g
						o.weights[i] -= rate*g + momentum*first[i]
					} else {
						first[i], second[i] = 0.9*first[i]+0.1*g, 0.999*second[i]+0.001*g*g
						o.weights[i] -= rate * first[i] / (1 - math.Pow(0.9, step)) / (math.Sqrt(second[i]/(1-math.Pow(0.999, step))) + 1e-8)
					}
				}
			}
			report := must(net.Fit(t.Context(), data, FitOptions{Optimizer: optimizer, Epochs: steps}))
			wantClose(t, optimizer, net.Weights(), o.weights, 1e-6)
			wantClose(t, "loss", []float64{report.Loss}, []float64{oracleOf(net).objective(data, 0)}, 1e-12)
		}
	}
}

func TestWorkersDoNotAffectTheBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	data := randomData(seeded(13), 333, 130, 3)
	for _, float32s := range []bool{false, true} {
		for _, optimizer := range []Optimizer{Adam{BatchSize: 62, Dropout: 0.2}, SGD{BatchSize: 300, Dropout: 0.2}, LBFGS{L2: 1}} {
			var want []float64
			for _, workers := range []int{1, 2, 5} {
				net := must(New(Config{Layers: []int{130, 170, 100, 3}, Output: Softmax, Float32: float32s}))
				report := must(net.Fit(t.Context(), data, FitOptions{Optimizer: optimizer, Epochs: 1, Workers: workers}))
				got := append(net.Weights(), report.Loss, report.History[0].Loss)
				if workers == 1 {
					want = got
				}
				wantClose(t, optimizer, got, want, 0)
			}
		}
	}
}

func TestDropoutKeepsTheMeanGradient(t *testing.T) {
	// With linear units and a huge target the gradient is linear in the masks.
	cfg := unscaled(Config{Layers: []int{1, 6, 1}, Hidden: Linear, Output: Linear})
	const rows = 20000
	data := Dataset{Inputs: NewMatrix(rows, 1, slices.Repeat([]float64{1}, rows)), Targets: NewMatrix(rows, 1, slices.Repeat([]float64{1e3}, rows))}
	weightsAfter := func(dropout float64, batchSize int) []float64 {
		net := must(New(cfg))
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: SGD{Rate: 1e-4 * float64(batchSize) / rows, Dropout: dropout, BatchSize: batchSize}, Epochs: 1}))
		return net.Weights()
	}
	for _, batchSize := range []int{1, 50, rows} {
		plain, dropped := weightsAfter(0, batchSize), weightsAfter(0.3, batchSize)
		wantClose(t, batchSize, dropped, plain, 2e-3)
		if slices.Equal(dropped, plain) {
			t.Errorf("dropout did nothing in batches of %d", batchSize)
		}
	}
}
