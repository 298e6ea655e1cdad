package backprop

import (
	"context"
	"math"
	"reflect"
	"slices"
	"testing"
)

// The plain way copies each fold's rows, so no scaling can leak from the others.
func TestCrossValidateMatchesSeparateFits(t *testing.T) {
	r := seeded(53)
	for _, output := range []Activation{Linear, Softmax} {
		data := randomData(r, 23, 2, 2)
		data.Inputs.Set(5, 0, 500)
		data.RowWeights = uniform(r, 23, 0.5, 2)
		original := copyOfData(data)
		cfg, opts := Config{Layers: []int{2, 4, 2}, Hidden: Tanh, Output: output, Seed: 9}, FitOptions{Optimizer: LBFGS{L2: 0.1}, Epochs: 6}
		for _, folds := range []int{2, 5, 23} {
			var loss, squares, hits float64
			for _, held := range must(data.folds(t.Context(), folds, cfg.Seed)) {
				rest := slices.DeleteFunc(data.rowsInUse(), func(row int) bool { return slices.Contains(held, row) })
				net, test := must(New(cfg)), data.subset(held)
				must(net.Fit(t.Context(), data.subset(rest), opts))
				m, share := must(net.Evaluate(test)), test.totalWeight()/data.totalWeight()
				loss, squares, hits = loss+share*m.Loss, squares+share*m.RMSE*m.RMSE, hits+share*m.Accuracy
			}
			m := must(data.CrossValidate(t.Context(), cfg, opts, folds))
			wantClose(t, folds, []float64{float64(m.Rows), m.Loss, m.RMSE, m.Accuracy}, []float64{23, loss, math.Sqrt(squares), hits}, 1e-9)
		}
		if !reflect.DeepEqual(data, original) {
			t.Error("the data changed")
		}
	}
}

func TestCrossValidateRefusals(t *testing.T) {
	cfg, opts := Config{Layers: []int{2, 1}}, FitOptions{Optimizer: Adam{}, Epochs: 2}
	wantError(t, errorOf(xorData.CrossValidate(t.Context(), cfg, opts, 1)), ErrValue, "1 folds")
	wantError(t, errorOf(xorData.CrossValidate(t.Context(), cfg, opts, 5)), ErrValue, "5 folds of 4 rows")
	wantError(t, errorOf(xorData.CrossValidate(t.Context(), Config{Layers: []int{1}}, opts, 2)), ErrShape, "Layers")
	wantError(t, errorOf(Dataset{}.CrossValidate(t.Context(), cfg, opts, 2)), ErrShape, "empty")
	wantError(t, errorOf(xorData.CrossValidate(t.Context(), cfg, FitOptions{Optimizer: Adam{Rate: math.MaxFloat64}}, 2)), ErrDiverged, "fold")
	cancelAtEveryStage(t, func(ctx context.Context) error { return errorOf(xorData.CrossValidate(ctx, cfg, opts, 2)) }, func() {})
}
