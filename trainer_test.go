package backprop

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// noisyHalves returns two samples of noise, so that fitting one soon hurts the other.
func noisyHalves() (net *Network, train, validation Dataset) {
	r := seeded(44)
	return must(New(Config{Layers: []int{3, 12, 1}, Hidden: Tanh, Output: Linear})), randomData(r, 24, 3, 1), randomData(r, 24, 3, 1)
}

func TestReportTellsOfEveryEpoch(t *testing.T) {
	for _, optimizer := range everyOptimizer {
		net, train, validation := noisyHalves()
		var seen []Epoch
		report := must(net.Fit(t.Context(), train, FitOptions{Optimizer: optimizer, Epochs: 7, Validation: validation,
			Progress: func(e Epoch) bool { seen = append(seen, e); return true }}))
		wantStop(t, report, EpochsDone)
		if report.Epochs != 7 || len(seen) != 7 || !slices.Equal(report.History, seen) {
			t.Fatalf("Progress saw %v of\n%v", seen, report)
		}
		for i, e := range seen {
			if e.Number != i+1 || e.Of != 7 || e.Loss <= 0 {
				t.Errorf("epoch %d is %+v", i+1, e)
			}
		}
		held := oracleOf(net).objective(validation, 0)
		wantClose(t, optimizer, []float64{report.Loss, report.ValidationLoss, report.HeldOutLoss},
			[]float64{oracleOf(net).objective(train, 0), held, held}, 1e-12)
		if optimizer == nil { // the recipe chooses by them, and calibrates after the last epoch
			continue
		}
		wantClose(t, optimizer, []float64{seen[6].ValidationLoss}, []float64{held}, 1e-12)

		// Validation rows are never trained on.
		alone, _, _ := noisyHalves()
		must(alone.Fit(t.Context(), train, FitOptions{Optimizer: optimizer, Epochs: 7}))
		wantTwinNetworks(t, alone, net)
	}
}

func TestRecipeShowsTheDefaultsOfANamedOptimizer(t *testing.T) {
	for want, optimizer := range map[string]Optimizer{
		"SGD{Rate: 0.25, BatchSize: 200}":   SGD{},
		"Adam{Rate: 0.001, BatchSize: 200}": Adam{},
		"LBFGS{L2: 2}":                      LBFGS{L2: 2},
		"SGD{Rate: 0.1, Momentum: 0.5, L2: 1, BatchSize: 2, InOrder: true, Dropout: 0.25, Schedule: Cosine}": SGD{0.1, 0.5, 1, 2, true, 0.25, Cosine},
	} {
		net := must(New(Config{Layers: []int{2, 3, 1}}))
		noError(t, net.SetLearningRate(0.25))
		report := must(net.Fit(t.Context(), xorData, FitOptions{Optimizer: optimizer}))
		if report.Recipe != want || report.History[0].Of != 200 || !strings.HasPrefix(want, "LBFGS") && report.Epochs != 200 {
			t.Errorf("got %d epochs of %s, want 200 of %s", report.Epochs, report.Recipe, want)
		}
	}
}

func TestTargetLossEndsTheFit(t *testing.T) {
	for _, optimizer := range everyOptimizer {
		net := must(New(Config{Layers: []int{2, 8, 1}}))
		report := must(net.Fit(t.Context(), xorData, FitOptions{Optimizer: optimizer, Epochs: 5000, TargetLoss: 0.1, Restarts: math.MaxInt}))
		wantStop(t, report, TargetReached)
		if loss := must(net.Evaluate(xorData)).Loss; loss > 0.1 || loss < 0.001 {
			t.Errorf("%s ends at %v", report.Recipe, loss)
		}
	}
}

func TestProgressEndsTheFitAndKeepsIt(t *testing.T) {
	for _, optimizer := range everyOptimizer[:3] {
		net, train, _ := noisyHalves()
		planned := net.Clone()
		report := must(net.Fit(t.Context(), train, FitOptions{Optimizer: optimizer, Restarts: 5, Progress: func(e Epoch) bool { return e.Number < 4 }}))
		wantStop(t, report, Stopped)
		must(planned.Fit(t.Context(), train, FitOptions{Optimizer: optimizer, Epochs: 4}))
		wantTwinNetworks(t, net, planned)
	}

	// It is obeyed even if that start turns out to have diverged.
	net, train, _ := noisyHalves()
	calls := 0
	wantFitRefused(t, net, train, FitOptions{Optimizer: Adam{Rate: 1e9}, Restarts: 5, Progress: func(Epoch) bool { calls++; return false }}, ErrDiverged)
	if calls != 1 {
		t.Errorf("Progress was called %d times", calls)
	}
}

func TestPatienceRestoresTheBestEpoch(t *testing.T) {
	for _, optimizer := range everyOptimizer[:3] {
		for stop, opts := range map[StopReason]FitOptions{NoImprovement: {Patience: 5, Epochs: 5000}, EpochsDone: {Patience: 5000, Epochs: 60}} {
			net, train, validation := noisyHalves()
			planned := net.Clone()
			opts.Optimizer, opts.Validation = optimizer, validation
			report := must(net.Fit(t.Context(), train, opts))
			wantStop(t, report, stop)
			best := slices.MinFunc(report.History, func(a, b Epoch) int { return cmp.Compare(a.ValidationLoss, b.ValidationLoss) })
			if report.ValidationLoss != best.ValidationLoss || stop == NoImprovement && report.Epochs != best.Number+5 {
				t.Errorf("the best epoch is %+v in\n%v", best, report)
			}
			again := must(planned.Fit(t.Context(), train, FitOptions{Optimizer: optimizer, Epochs: best.Number}))
			wantTwinNetworks(t, net, planned)
			wantClose(t, "loss", []float64{report.Loss}, []float64{again.Loss}, 0)
		}
	}
}

// untilBudgetSuffices runs call with ever longer budgets, as the machine may be slow or busy.
func untilBudgetSuffices(t *testing.T, call func(time.Duration) error) {
	t.Helper()
	for budget := 5 * time.Millisecond; ; budget *= 2 {
		err := call(budget)
		if err == nil {
			return
		}
		if !errors.Is(err, ErrValue) || !strings.Contains(err.Error(), "TimeBudget") || budget > time.Minute {
			t.Fatal(err)
		}
	}
}

func TestTimeBudgetEndsEveryKindOfFit(t *testing.T) {
	for _, opts := range []FitOptions{
		{Optimizer: Adam{}, Epochs: math.MaxInt},
		{Optimizer: LBFGS{}, Restarts: math.MaxInt},
		{Optimizer: SGD{}, Epochs: 1, Restarts: math.MaxInt},
		{Restarts: math.MaxInt},
	} {
		net, train, _ := noisyHalves()
		opts.TimeBudget = 1
		wantFitRefused(t, net, train, opts, ErrValue, "TimeBudget of 1ns")
		var report Report
		untilBudgetSuffices(t, func(budget time.Duration) (err error) {
			opts.TimeBudget = budget
			report, err = net.Fit(t.Context(), train, opts)
			return err
		})
		wantStop(t, report, TimeUp)
		wantClose(t, "loss", []float64{must(net.Evaluate(train)).Loss}, []float64{report.Loss}, 1e-12)
	}
	net, train, _ := noisyHalves()
	untilBudgetSuffices(t, func(budget time.Duration) error {
		_, err := net.Fit(t.Context(), train, FitOptions{Optimizer: SGD{Rate: 1e200}, Restarts: math.MaxInt, TimeBudget: budget})
		if errors.Is(err, ErrDiverged) {
			return nil
		}
		return cmp.Or(err, errors.New("no divergence"))
	})
	wantStop(t, must(net.Fit(t.Context(), train, FitOptions{Optimizer: Adam{}, Restarts: 1, TimeBudget: math.MaxInt64})), EpochsDone)
}

func TestRestartsKeepTheBestStart(t *testing.T) {
	for _, validates := range []bool{false, true} {
		net, train, validation := noisyHalves()
		var ends []float64
		opts := FitOptions{Optimizer: LBFGS{}, Epochs: 3, Restarts: 9, Progress: func(e Epoch) bool {
			if e.Number == e.Of {
				ends = append(ends, cmp.Or(e.ValidationLoss, e.Loss))
			}
			return true
		}}
		judge := train
		if validates {
			opts.Validation, judge = validation, validation
		}
		report := must(net.Fit(t.Context(), train, opts))
		slices.Sort(ends)
		if len(slices.Compact(ends)) != 10 {
			t.Fatalf("the starts ended at %v, want ten different losses", ends)
		}
		wantClose(t, validates, []float64{must(net.Evaluate(judge)).Loss, cmp.Or(report.ValidationLoss, report.Loss)}, []float64{ends[0], ends[0]}, 1e-12)
	}

	// With a penalty it is the objective that never rises with further starts.
	last := math.Inf(1)
	for restarts := range 12 {
		net, train, _ := noisyHalves()
		must(net.Fit(t.Context(), train, FitOptions{Optimizer: LBFGS{L2: 3}, Epochs: 2, Restarts: restarts}))
		objective := oracleOf(net).objective(train, 3)
		if objective > last {
			t.Errorf("restart %d raised the objective from %v to %v", restarts, last, objective)
		}
		last = objective
	}
}

func TestRestartsOutliveAStartThatDiverges(t *testing.T) {
	net, train, _ := noisyHalves()
	noError(t, net.SetWeights(slices.Repeat([]float64{1e200}, len(net.Weights()))))
	wantFitRefused(t, net, train, FitOptions{Optimizer: LBFGS{}}, ErrDiverged)
	wantStop(t, must(net.Fit(t.Context(), train, FitOptions{Optimizer: LBFGS{}, Epochs: 3, Restarts: 1})), EpochsDone)
}

func TestBadValidationRowsAreNamed(t *testing.T) {
	for _, optimizer := range everyOptimizer {
		net, train, validation := noisyHalves()
		refused := func(validation Dataset, kind error, phrase string) {
			t.Helper()
			wantFitRefused(t, net, train, FitOptions{Optimizer: optimizer, Epochs: 2, Validation: validation}, kind, phrase, "FitOptions.Validation")
		}
		refused(Dataset{Inputs: validation.Inputs}, ErrShape, "Targets is empty")
		refused(xorData, ErrShape, "2 input columns")
		refused(Dataset{Inputs: validation.Inputs, Targets: validation.Targets.Scale(1e200)}, ErrDiverged, "huge values")
		validation.Inputs.Set(9, 2, math.NaN())
		refused(validation, ErrValue, "input 2 is NaN; it must be finite, unless its Column is Optional (in row 9)")
	}
}
