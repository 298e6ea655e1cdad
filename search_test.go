package backprop

import (
	"context"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
)

// waveData needs a few hidden units.
func waveData(seed uint64, rows int) Dataset {
	x := randomData(seeded(seed), rows, 1, 1).Inputs
	return Dataset{Inputs: x, Targets: x.Apply(func(x float64) float64 { return math.Sin(5 * x) })}
}

func TestSearchChoosesTheSmallestGoodSize(t *testing.T) {
	cfg, data := Config{Layers: []int{1, 1}, Hidden: Tanh, Output: Linear}, waveData(54, 60)
	for _, validation := range []Dataset{{}, waveData(55, 30)} {
		fit := FitOptions{Optimizer: LBFGS{L2: 1e-4}, TargetLoss: 2e-4, Validation: validation}
		search := must(SearchHidden(t.Context(), cfg, data, SearchOptions{Sizes: []int{12, 1, 6, 12}, Fit: fit}))
		if len(search.Trials) != 3 || search.Units != 6 || search.Recipe != "LBFGS{L2: 0.0001}" {
			t.Fatalf("%s gave\n%v", search.Recipe, search)
		}
		for i, trial := range search.Trials {
			sized := cfg
			sized.Layers = []int{1, []int{1, 6, 12}[i], 1}
			net := must(New(sized))
			report := must(net.Fit(t.Context(), data, fit))
			want := Trial{Units: sized.Layers[1], Loss: report.Loss, Epochs: report.Epochs, ReachedGoal: i > 0, Time: trial.Time}
			if validation.Inputs != nil {
				want.Validation = must(net.Evaluate(validation))
			} else {
				want.Validation = must(data.CrossValidate(t.Context(), sized, fit, 5))
			}
			if !reflect.DeepEqual(trial, want) {
				t.Errorf("got %+v, want %+v", trial, want)
			}
			if trial.Units == search.Units {
				wantTwinNetworks(t, search.Network, net)
			}
		}
		lines := strings.Split(strings.TrimSpace(search.String()), "\n")
		if last := lines[len(lines)-3:]; !strings.Contains(lines[0], "RMSE") || strings.Contains(last[0], "met") ||
			!strings.Contains(last[1], "met") || !strings.HasSuffix(last[1], "chosen") || strings.Contains(last[2], "chosen") {
			t.Errorf("the table is\n%v", search)
		}
	}
}

func TestSearchRepeatsAtAnyNumberOfWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for _, data := range []Dataset{xorData, randomData(seeded(56), 30, 2, 1)} {
		var want Search
		for _, workers := range []int{1, 2, 4} {
			got := must(SearchHidden(t.Context(), Config{Layers: []int{2, 99, 1}}, data, SearchOptions{Fit: FitOptions{Epochs: 4, Workers: workers}}))
			for i := range got.Trials {
				got.Trials[i].Time = 0
			}
			if workers == 1 {
				want = got
			}
			if wantTwinNetworks(t, got.Network, want.Network); !reflect.DeepEqual(got.Trials, want.Trials) || got.Recipe != want.Recipe {
				t.Errorf("%d workers give\n%v\nwant\n%v", workers, got, want)
			}
		}
		if len(want.Trials) != 10 || want.Trials[0].Units != 3 || want.Trials[9].Units != 12 || !strings.Contains(want.String(), "accuracy") {
			t.Errorf("the default sizes give\n%v", want)
		}
	}
}

func TestSearchRefusals(t *testing.T) {
	cfg, data := Config{Layers: []int{1, 1}, Output: Linear}, waveData(57, 20)
	search := func(cfg Config, data Dataset, opts SearchOptions) error {
		return errorOf(SearchHidden(t.Context(), cfg, data, opts))
	}
	wantError(t, search(Config{}, data, SearchOptions{}), ErrShape, "0 entries")
	wantError(t, search(Config{Layers: []int{1, 2, 2, 1}}, data, SearchOptions{}), ErrShape, "4 entries")
	wantError(t, search(cfg, data, SearchOptions{Sizes: []int{3, 0}}), ErrShape, "is 0")
	wantError(t, search(cfg, xorData, SearchOptions{}), ErrShape, "2 input columns")
	wantError(t, search(cfg, data, SearchOptions{Fit: FitOptions{Workers: -1}}), ErrValue, "Workers")
	wantError(t, search(cfg, data, SearchOptions{Fit: FitOptions{Progress: func(Epoch) bool { return true }}}), ErrValue, "Progress")
	wantError(t, search(cfg, data, SearchOptions{Sizes: []int{4}, Fit: FitOptions{Optimizer: SGD{Rate: 1e9}}}), ErrDiverged, "4 hidden units")
	cancelAtEveryStage(t, func(ctx context.Context) error {
		return errorOf(SearchHidden(ctx, cfg, data, SearchOptions{Sizes: []int{2, 3, 4}, Fit: FitOptions{Epochs: 2}}))
	}, func() {})
}

func TestAllFitsShareTheTimeBudget(t *testing.T) {
	cfg, data := Config{Layers: []int{1, 1}, Output: Linear}, waveData(58, 40)
	for _, call := range []func(FitOptions) error{
		func(opts FitOptions) error { return errorOf(data.CrossValidate(t.Context(), cfg, opts, 5)) },
		func(opts FitOptions) error {
			return errorOf(SearchHidden(t.Context(), cfg, data, SearchOptions{Sizes: []int{2, 3}, Fit: opts}))
		},
	} {
		wantError(t, call(FitOptions{TimeBudget: 1}), ErrValue, "TimeBudget of 1ns")
		untilBudgetSuffices(t, func(budget time.Duration) error {
			return call(FitOptions{Optimizer: Adam{}, Epochs: math.MaxInt, TimeBudget: budget})
		})
	}
}
