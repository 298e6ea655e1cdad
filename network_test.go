package backprop

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

func TestQueriesMatchOracle(t *testing.T) {
	r := seeded(1)
	for trial := range 200 {
		cfg := randomConfig(r, []int{6, 30, 90}[trial%3])
		if trial == 0 {
			cfg.Layers, cfg.PerLayer = []int{2100, 9, 1100, 3}, nil // sums too long for one op
		}
		x := randomData(r, 1+r.IntN(20), cfg.inputs(), 1).Inputs
		cfg.InputScale = must(NewNormalizer(uniform(r, cfg.inputs(), -1, 1), uniform(r, cfg.inputs(), 1, 2)))
		if cfg.Output != LogSoftmax {
			cfg.TargetScale = must(NewNormalizer(uniform(r, cfg.outputs(), -1, 1), uniform(r, cfg.outputs(), 1, 2)))
		}
		if trial%5 == 1 {
			cfg.InputScale = must(cfg.InputScale.Clipped(-0.5, 0.5))
		}
		net := must(New(cfg))
		o, batch := oracleOf(net), must(net.QueryBatch(x))
		for i := range x.Rows() {
			want := o.query(x.Row(i))
			wantClose(t, cfg, must(net.Query(x.Row(i))), want, roundingOf(cfg))
			wantClose(t, cfg, batch.Row(i), want, roundingOf(cfg))
		}
	}
}

func TestLargeBatchMatchesQueries(t *testing.T) {
	for _, float32s := range []bool{false, true} {
		cfg := Config{Layers: []int{30, 70, 5}, Output: Softmax, Float32: float32s}
		net, x := must(New(cfg)), randomData(seeded(2), 1501, 30, 1).Inputs
		batch := must(net.QueryBatch(x))
		for i := range x.Rows() {
			wantClose(t, i, batch.Row(i), must(net.Query(x.Row(i))), roundingOf(cfg))
		}
		x.Set(1234, 7, math.NaN())
		_, err := net.QueryBatch(x)
		wantError(t, err, ErrValue, "input 7", "row 1234")
	}
}

func TestTrainFollowsCentralDifferences(t *testing.T) {
	r := seeded(3)
	for _, hidden := range hiddenActivations {
		for _, output := range outputActivations {
			for _, loss := range []Loss{SquaredError, CrossEntropy} {
				if loss == CrossEntropy && !output.givesProbabilities() {
					continue
				}
				cfg := unscaled(Config{Layers: []int{3, 13, 6, 5}, Hidden: hidden, Output: output, Loss: loss, LearningRate: 1, Slope: 0.1, Seed: r.Uint64()})
				net, row := must(New(cfg)), randomData(r, 1, 3, 5)
				for output == ReLU && slices.Max(must(net.Query(row.Inputs.data))) == 0 { // no gradient to check
					row = randomData(r, 1, 3, 5)
				}
				before := net.Weights()
				want := oracleOf(net).gradient(row, 0)
				if kernel.LargestMagnitude(want) < 1e-4 {
					t.Fatalf("%v: the gradient is all but zero", cfg)
				}
				noError(t, net.Train(row.Inputs.Row(0), row.Targets.Row(0)))
				kernel.Combine(before, before, net.Weights(), 1, -1)
				wantClose(t, cfg, before, want, 1e-7)
			}
		}
	}
}

func TestOnlineReference(t *testing.T) {
	var ref struct {
		Layers          []int
		Rate            float64
		Epochs          int
		Inputs, Targets [][]float64
		Before          []float64   `json:"weights_before"`
		After           []float64   `json:"weights_after"`
		Outputs         [][]float64 `json:"outputs_after"`
	}
	readReference(t, "online.json", &ref)
	trained := must(New(Config{Layers: ref.Layers, Hidden: Sigmoid, Loss: SplitError, NoBias: true, LearningRate: ref.Rate}))
	noError(t, trained.SetWeights(ref.Before))
	fitted := trained.Clone()
	for range ref.Epochs {
		for i, input := range ref.Inputs {
			noError(t, trained.Train(input, ref.Targets[i]))
		}
	}
	data := Dataset{Inputs: must(FromRows(ref.Inputs)), Targets: must(FromRows(ref.Targets))}
	must(fitted.Fit(t.Context(), data, FitOptions{Optimizer: SGD{BatchSize: 1, InOrder: true}, Epochs: ref.Epochs}))
	for _, net := range []*Network{trained, fitted} {
		wantClose(t, "weights", net.Weights(), ref.After, 1e-12)
		for i, want := range ref.Outputs {
			wantClose(t, "outputs", must(net.Query(ref.Inputs[i])), want, 1e-12)
		}
	}
}

var xorData = Dataset{
	Inputs:  NewMatrix(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1}),
	Targets: NewMatrix(4, 1, []float64{0, 1, 1, 0}),
}

// xorSuccesses counts the seeds from which teach makes a 2-4-1 network answer XOR.
func xorSuccesses(teach func(*Network)) (successes int) {
	for seed := range uint64(100) {
		net := must(New(Config{Layers: []int{2, 4, 1}, Seed: seed}))
		teach(net)
		if errs := must(net.QueryBatch(xorData.Inputs)).Sub(xorData.Targets).Apply(math.Abs); slices.Max(errs.data) < 0.1 {
			successes++
		}
	}
	return successes
}

func TestTrainLearnsXOR(t *testing.T) {
	if testing.Short() {
		t.Skip("two million steps")
	}
	successes := xorSuccesses(func(net *Network) {
		for i := range 4 * 5000 {
			if err := net.Train(xorData.Inputs.Row(i%4), xorData.Targets.Row(i%4)); err != nil {
				t.Fatal(err)
			}
		}
	})
	if t.Log(successes, "of 100 seeds"); successes < 95 {
		t.Error("want at least 95")
	}
}

func TestOneRowCallsDoNotAllocate(t *testing.T) {
	for _, cfg := range []Config{
		{Layers: []int{3, 40, 2}},
		{Layers: []int{3, 40, 2}, Float32: true, Output: Softmax, Loss: SquaredError, Shares: true},
	} {
		net := must(New(cfg))
		allocations := testing.AllocsPerRun(100, func() {
			var dst [2]float64
			if net.QueryInto(dst[:], []float64{1, 2, 3}) != nil || net.Train([]float64{1, 2, 3}, []float64{0, 1}) != nil {
				t.Fatal("a call failed")
			}
		})
		if allocations != 0 {
			t.Errorf("%v allocations for %v", allocations, cfg)
		}
	}
}

func TestBadRowsChangeNothing(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	good := []float64{1, 2, 3, 4, 5}
	for _, c := range []struct {
		cfg           Config
		input, target []float64
		kind          error
		phrase        string
	}{
		{Config{}, good[:4], []float64{1, 0}, ErrShape, "input has 4 values"},
		{Config{}, good, []float64{1}, ErrShape, "target has 1 values"},
		{Config{}, []float64{1, nan, 3, 4, 5}, []float64{1, 0}, ErrValue, "input 1 is NaN"},
		{Config{Features: []string{"a", "b", "c", "d", "e\n"}}, []float64{1, 2, 3, 4, -inf}, []float64{1, 0}, ErrValue, `input 4 ("e\n") is -Inf`},
		{Config{InputScale: must(new(Normalizer).Clipped(0, 1))}, []float64{inf, 2, 3, 4, 5}, []float64{1, 0}, ErrValue, "input 0 is +Inf"},
		{Config{Shares: true}, []float64{1, -2, 3, 4, 5}, []float64{1, 0}, ErrValue, "not negative"},
		{Config{Shares: true}, make([]float64, 5), []float64{1, 0}, ErrValue, "total is 0"},
		{unscaled(Config{Float32: true}), []float64{1, 2, 1e39, 4, 5}, []float64{1, 0}, ErrValue, "beyond float32"},
		{Config{}, good, []float64{1, nan}, ErrValue, "target 1 is NaN"},
		{Config{}, good, []float64{1.5, 0}, ErrValue, "Sigmoid output stays within [0, 1]"},
		{Config{Output: Softmax}, good, []float64{-1, 0}, ErrValue, "target 0 is -1"},
		{Config{Output: Tanh}, good, []float64{0, -2}, ErrValue, "[-1, 1]"},
		{Config{Output: ReLU}, good, []float64{0, -2}, ErrValue, "[0, +Inf]"},
		{unscaled(Config{Output: Linear, Hidden: Linear}), []float64{1e200, 2, 3, 4, 5}, []float64{0, 0}, ErrDiverged, "overflow"},
		{Config{Output: Linear, Float32: true, LearningRate: 1e38}, good, []float64{1e9, 0}, ErrDiverged, "learning rate"},
	} {
		t.Run(c.phrase, func(t *testing.T) {
			c.cfg.Layers = []int{5, 9, 2}
			net := must(New(c.cfg))
			before, config := net.Weights(), fmt.Sprint(net.Config().InputScale)
			wantError(t, net.Train(c.input, c.target), c.kind, c.phrase)
			if !slices.Equal(net.Weights(), before) || fmt.Sprint(net.Config().InputScale) != config {
				t.Error("the network changed")
			}
			if c.cfg.checkInput(c.input) != nil {
				dst := []float64{7, 7}
				wantError(t, net.QueryInto(dst, c.input), c.kind, c.phrase)
				wantClose(t, "dst", dst, []float64{7, 7}, 0)
			}
			// The failure must not linger in any scratch.
			wantClose(t, "answer", must(net.Query(good)), must(must(New(c.cfg)).Query(good)), 0)
		})
	}
}

func TestHugeFiniteInputs(t *testing.T) {
	r := seeded(4)
	for range 300 {
		cfg := randomConfig(r, 12)
		net, input := must(New(cfg)), uniform(r, cfg.inputs(), -1, 1)
		size := cfg.largestValue() / math.Pow(10, float64(r.IntN(20)))
		kernel.Combine(input, input, input, size, 0)
		if outputs, err := net.Query(input); err != nil {
			wantError(t, err, ErrValue, "overflows")
		} else {
			noError(t, checkFinite("output", outputs))
		}
		if err := net.Train(input, make([]float64, cfg.outputs())); err != nil {
			wantError(t, err, ErrDiverged)
		}
		noError(t, checkFinite("weight", net.Weights()))
	}

	// A unit that is saturated learns nothing, so that step is safe.
	net := must(New(Config{Layers: []int{1, 2, 1}, Hidden: Tanh, Float32: true}))
	noError(t, net.Train([]float64{1e25}, []float64{1}))
}

func TestSoftmaxOfExtremeSums(t *testing.T) {
	for _, float32s := range []bool{false, true} {
		net := must(New(Config{Layers: []int{1, 3}, Output: Softmax, Float32: float32s}))
		noError(t, net.SetWeights([]float64{0, 1, 0, 1, 0, 2}))
		wantClose(t, "all low", must(net.Query([]float64{-5000})), []float64{0.5, 0.5, 0}, 0)
		wantClose(t, "all high", must(net.Query([]float64{5000})), []float64{0, 0, 1}, 0)
	}
}

func TestWeightsAndConfigRebuildTheNetwork(t *testing.T) {
	r := seeded(5)
	for range 30 {
		cfg := randomConfig(r, 20)
		cfg.InputScale, cfg.TargetScale = nil, nil
		net, data := must(New(cfg)), randomData(r, 9, cfg.inputs(), cfg.outputs())
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 2}))
		twin := must(New(net.Config()))
		noError(t, twin.SetWeights(net.Weights()))
		for _, other := range []*Network{twin, net.Clone()} {
			wantClose(t, cfg, must(other.QueryBatch(data.Inputs)).data, must(net.QueryBatch(data.Inputs)).data, 0)
		}
	}
}

func TestNothingIsShared(t *testing.T) {
	cfg := Config{Layers: []int{2, 3, 2}, Features: []string{"a", "b"}, Codes: OneHot([]string{"x", "y"}, 1, 0)}
	net := must(New(cfg))
	want := fmt.Sprint(net.Config(), net.Weights())
	for _, c := range []Config{cfg, net.Config()} {
		c.Layers[1], c.Features[0], c.Codes["x"][0] = 99, "changed", 0.5
	}
	net.Weights()[0] = 99
	noError(t, net.Clone().Train([]float64{1, 2}, []float64{1, 0}))
	if got := fmt.Sprint(net.Config(), net.Weights()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	first := must(net.Query([]float64{1, 2}))
	kept := slices.Clone(first)
	must(net.Query([]float64{3, 4}))
	wantClose(t, "the first answer", first, kept, 0)
}

func TestSetters(t *testing.T) {
	net := must(New(Config{Layers: []int{1, 1}, Output: Linear, Float32: true}))
	wantError(t, net.SetWeights([]float64{1}), ErrShape, "has 2")
	wantError(t, net.SetWeights([]float64{1, 1e39}), ErrValue, "weight 1")
	wantError(t, net.SetLearningRate(0), ErrValue)
	noError(t, net.SetWeights([]float64{1, 2}))
	noError(t, net.SetLearningRate(0.25))
	noError(t, net.Train([]float64{2}, []float64{4})) // answers 5
	wantClose(t, "weights", net.Weights(), []float64{0.75, 1.5}, 0)
	wantError(t, net.QueryInto(nil, []float64{1}), ErrShape, "dst has 0")
}

func TestZeroNetworkAndNilMatrix(t *testing.T) {
	second := func(_ any, err error) error { return err }
	var zero Network
	for _, err := range []error{
		zero.Train(nil, nil), zero.QueryInto(nil, nil), zero.SetWeights(nil), zero.SetLearningRate(1),
		second(zero.Query(nil)), second(zero.QueryBatch(nil)), second(zero.Classify(nil)),
		second(zero.Evaluate(xorData)), second(zero.Fit(t.Context(), xorData, FitOptions{})), second(zero.Clone().Query(nil)),
	} {
		wantError(t, err, ErrValue, "make one with New")
	}
	if zero.Weights() != nil || zero.Config().Layers != nil {
		t.Error("a zero Network has weights or layers")
	}
	net := must(New(Config{Layers: []int{2, 1}}))
	for _, err := range []error{
		second(net.QueryBatch(nil)), second(net.QueryBatch(NewMatrix(3, 5, nil))), second(net.QueryBatch(NewMatrix(1, 5, nil))),
		second(net.Evaluate(Dataset{})), second(net.Fit(t.Context(), Dataset{Inputs: xorData.Inputs}, FitOptions{})),
	} {
		wantError(t, err, ErrShape)
	}
}

func TestOverflowLeavesNoTraceInScratch(t *testing.T) {
	for _, float32s := range []bool{false, true} {
		cfg := Config{Layers: []int{2, 3, 3, 1}, PerLayer: []Activation{Linear, Tanh}, Float32: float32s}
		net := must(New(cfg))
		noError(t, net.SetWeights(slices.Repeat([]float64{1}, cfg.weightCount())))
		twin := net.Clone()
		wantError(t, net.Train([]float64{cfg.largestValue(), cfg.largestValue()}, []float64{1}), ErrDiverged)
		noError(t, net.Train([]float64{0.1, -1}, []float64{0}))
		noError(t, twin.Train([]float64{0.1, -1}, []float64{0}))
		wantClose(t, "weights", net.Weights(), twin.Weights(), 0)
	}
}
