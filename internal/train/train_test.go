package train

import (
	"math"
	"testing"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
)

func TestLongHistoriesAreThinnedEvenly(t *testing.T) {
	var result Result
	for number := 1; number <= 140000; number++ {
		result.record(Epoch{Number: number})
		h := result.History
		if len(h) > 1<<14 || len(h) < min(number, 1<<13) || h[0].Number != 1 || h[len(h)-1].Number != number || result.Epochs != number {
			t.Fatalf("after epoch %d there are %d entries, from %d to %d", number, len(h), h[0].Number, h[len(h)-1].Number)
		}
		if near := number % (1 << 14); number < 3 || near > 20 && near < 1<<14-20 {
			continue
		}
		spacing := h[1].Number - h[0].Number
		for i := 1; i < len(h); i++ {
			if gap := h[i].Number - h[i-1].Number; gap < 1 || gap > spacing || gap < spacing && i < len(h)-1 {
				t.Fatalf("after epoch %d, entry %d has a gap of %d, want %d", number, i, gap, spacing)
			}
		}
	}
}

func TestFitSolvesALineWithEveryMethod(t *testing.T) {
	spec := engine.Spec{Layers: []int{1, 1}, Functions: []kernel.Function{kernel.Identity}, Loss: engine.SquaredError, TargetLo: -9, TargetHi: 9}
	all := engine.Samples{Inputs: prepare.NewTable([]float64{-1, 0, 1}, 3, 1), Targets: prepare.NewTable([]float64{-1, 1, 3}, 3, 1)}
	for _, method := range []optimize.Method{optimize.MethodSGD, optimize.MethodAdam, optimize.MethodLBFGS} {
		net := engine.New(spec)
		plan := Plan{Method: method, Rate: 0.1, Momentum: 0.5, BatchSize: 3, Train: all.Use(spec, []int{0, 1, 2}), Epochs: 999, TargetLoss: 1e-8}
		result, err := Fit(t.Context(), parallel.New(1), net, plan)
		if w := net.Weights(); err != nil || result.Stop != TargetReached || math.Hypot(w[0]-1, w[1]-2) > 1e-3 {
			t.Errorf("%v ends at %v after %d epochs: %v", method, w, result.Epochs, err)
		}
	}
}
