package backprop

import (
	"math"
	"math/bits"
	"sync"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

func mustExplain(t *testing.T, net *Network, input []float64, output int) (float64, []float64) {
	t.Helper()
	base, effects, err := net.Explain(input, output)
	noError(t, err)
	return base, effects
}

// This asks the engine, as Explain would hide a wrong sum in the largest effect.
func TestEffectsAddUpForEveryKindOfNetwork(t *testing.T) {
	for seed := range uint64(300) {
		r := seeded(seed)
		net := encodedNetwork(r, []int{3, 12, 150}[seed%3])
		cfg := net.Config()
		var references []float64
		mean := make([]float64, cfg.outputs())
		count := []int{1, 5, 24}[r.IntN(3)]
		for range count {
			row, _ := encodedRow(r, cfg, 1, "")
			references = append(references, row...)
			kernel.Combine(mean, mean, must(net.Query(row)), 1, 1/float64(count))
		}
		for range 2 {
			input, _ := encodedRow(r, cfg, 1, "")
			output, effects := r.IntN(cfg.outputs()), make([]float64, cfg.inputs())
			answer := must(net.Query(input))[output]
			base, ok := net.model.engine.Explain(effects, input, references, output)
			size := max(1, math.Abs(base), kernel.LargestMagnitude(effects))
			wantClose(t, seed, []float64{base / size, (base + kernel.Sum(effects)) / size}, []float64{mean[output] / size, answer / size}, max(1e-7, 100*roundingOf(cfg)))
			if !ok {
				t.Fatalf("seed %d: no explanation", seed)
			}
		}
	}
}

func TestEffectsOfALinearNetworkAreItsTerms(t *testing.T) {
	net := must(New(Config{Layers: []int{3, 1}, Output: Linear, InputScale: must(NewNormalizer([]float64{10, 0, 0}, []float64{2, 1, 1}))}))
	noError(t, net.SetWeights([]float64{7, 3, -1, 5}))
	base, effects := mustExplain(t, net, []float64{14, 2, 0}, 0)
	wantClose(t, "base and effects", append(effects, base), []float64{6, -2, 0, 7}, 1e-12)
}

// shapleyValues returns the exact ones of a row, beside the rows of a background.
func shapleyValues(net *Network, row []float64, background *Matrix) []float64 {
	n := len(row)
	values, worth := make([]float64, n), make([]float64, 1<<n)
	for known := range worth {
		rows := background.Clone()
		for i := range rows.data {
			if known>>(i%n)&1 == 1 {
				rows.data[i] = row[i%n]
			}
		}
		worth[known] = kernel.Sum(must(net.QueryBatch(rows)).data) / float64(rows.rows)
	}
	for known := range worth {
		k := float64(bits.OnesCount(uint(known)))
		for j := range n {
			if known>>j&1 == 0 {
				values[j] += math.Gamma(k+1) * math.Gamma(float64(n)-k) / math.Gamma(float64(n)+1) * (worth[known|1<<j] - worth[known])
			}
		}
	}
	return values
}

func TestTheLargestEffectIsShapleys(t *testing.T) {
	skipLearningIfShort(t)
	data := randomData(seeded(1), 500, 6, 1)
	for i := range data.Inputs.rows {
		x := data.Inputs.Row(i)
		data.Targets.Set(i, 0, math.Exp(x[0]-0.8*x[1]+x[2]*x[2]+0.5*x[3]*(1+x[4])))
	}
	net := must(New(Config{Layers: []int{6, 16, 1}, Output: Exp}))
	must(net.Fit(t.Context(), data, FitOptions{}))
	top := func(effects []float64) int {
		return largest(NewMatrix(1, 6, effects).Apply(math.Abs).data)
	}
	agreed := 0
	for i := range 100 {
		_, effects := mustExplain(t, net, data.Inputs.Row(i), 0)
		if top(effects) == top(shapleyValues(net, data.Inputs.Row(i), data.Inputs)) {
			agreed++
		}
	}
	if agreed < 90 {
		t.Errorf("the largest effects agree in %d rows of 100", agreed)
	}
}

func TestExplainKnowsCategoriesGapsAndLaterRows(t *testing.T) {
	skipLearningIfShort(t)
	net, _ := mustLearn(t, Config{}, shopRows(1, 1500, 3, shopSales), briefly)
	net = reloaded(t, net)
	row := []float64{1e4, math.NaN(), Category("town 2"), 0.9}
	base, effects := mustExplain(t, net, row, 0)
	wantClose(t, "the sum", []float64{base + kernel.Sum(effects)}, must(net.Query(row)), 1e-12)
	for j, want := range []float64{-620, -900, 1000, 0} { // each term less its mean
		if math.Abs(effects[j]-want) > 170 {
			t.Errorf("effect %d is %v, want about %v", j, effects[j], want)
		}
	}

	// The town becomes the usual one, and so no longer a reason.
	for range 20000 {
		noError(t, net.Train(row, []float64{base + kernel.Sum(effects)}))
	}
	if _, effects := mustExplain(t, net, row, 0); math.Abs(effects[2]) > 300 {
		t.Errorf("the usual town has the effect %v", effects[2])
	}
}

func TestExplainAndActivationsRefuseWhatQueryDoes(t *testing.T) {
	net := must(New(Config{Layers: []int{2, 3, 2}, Shares: true}))
	for _, input := range [][]float64{nil, {1, math.NaN()}, {0, 0}} {
		_, _, err := net.Explain(input, 0)
		want := errorOf(net.Query(input)).Error()
		if err == nil || err.Error() != want || errorOf(net.Activations(input)).Error() != want {
			t.Errorf("%v gives %v, want %s", input, err, want)
		}
	}
	for _, output := range []int{-1, 2} {
		_, _, err := net.Explain([]float64{1, 2}, output)
		wantError(t, err, ErrShape, "2 outputs")
	}
	mustExplain(t, net, []float64{1, 2}, 1)
	_, _, err := new(Network).Explain(nil, 0)
	wantError(t, err, ErrValue, "empty")
}

func TestActivationsAreTheHiddenLayers(t *testing.T) {
	r := seeded(2)
	for range 60 {
		cfg := randomConfig(r, 70)
		net, input := must(New(cfg)), uniform(r, cfg.inputs(), -1, 1)
		got, want := must(net.Activations(input)), oracleOf(net).levels(input)[1:cfg.depth()]
		if len(got) != len(want) {
			t.Fatalf("got %d layers, want %d", len(got), len(want))
		}
		for i := range want {
			wantClose(t, cfg, got[i], want[i], roundingOf(cfg))
		}
	}
}

func TestReasonsAndRangesFlowBesideTrain(t *testing.T) {
	net := must(LoadFile("testdata/v3_amounts.model"))
	row := []float64{1.75e9, 0.5}
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for range 100 {
				base, effects, err := net.Explain(row, 0)
				lo, hi, rangeErr := net.Interval(row, 0.9)
				if err != nil || rangeErr != nil || !(base+kernel.Sum(effects) > 0 && lo[0] < hi[0]) {
					t.Errorf("got %v + %v in %v to %v: %v, %v", base, effects, lo, hi, err, rangeErr)
					return
				}
			}
		})
	}
	for i := range 300 {
		noError(t, net.Train([]float64{1.8e9 + 3600*float64(i), 0.1}, []float64{1}))
	}
	readers.Wait()
}
