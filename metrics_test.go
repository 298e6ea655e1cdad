package backprop

import (
	"math"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/engine"
)

func TestClassMetricsByHand(t *testing.T) {
	data := Dataset{
		Inputs:     NewMatrix(5, 3, logits(0.8, 0.1, 0.1, 0.2, 0.6, 0.1, 0.1, 0.4, 0.2, 0.9, 0.1, 0.3, 0.1, 0.1, 0.9)),
		Targets:    NewMatrix(5, 3, []float64{1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1}),
		RowWeights: []float64{3, 1, 2, 4, 0},
		Classes:    []string{"a", "b", "c"},
	}
	m := must(echoNetwork(Config{}, 3).Evaluate(data))
	if m.Rows != 4 || !slices.Equal(m.Classes, data.Classes) {
		t.Errorf("got %d rows of %q", m.Rows, m.Classes)
	}
	loss := -(3*math.Log(0.8*0.9*0.9) + math.Log(0.2*0.4*0.9) + 2*math.Log(0.9*0.4*0.8) + 4*math.Log(0.1*0.9*0.3)) / 10
	rmse := math.Sqrt((3*0.06 + 1.01 + 2*0.41 + 4*1.31) / 30)
	wantClose(t, "loss, RMSE, accuracy and all bits", []float64{m.Loss, m.RMSE, m.Accuracy, m.AllBits}, []float64{loss, rmse, 0.5, 0.3}, 1e-12)
	wantClose(t, "confusion", slices.Concat(m.Confusion...), []float64{3, 1, 0, 0, 2, 0, 4, 0, 0}, 0)
	wantClose(t, "precision", m.Precision, []float64{3.0 / 7, 2.0 / 3, 0}, 1e-15)
	wantClose(t, "recall", m.Recall, []float64{0.75, 1, 0}, 1e-15)
}

func TestTwoClassesScoreAlikeInEveryForm(t *testing.T) {
	inputs, names := NewMatrix(4, 1, logits(0.2, 0.5, 0.7, 0.9)), []string{"no", "yes"}
	halving := must(NewNormalizer([]float64{-0.5}, []float64{2})) // targets of 0.25 and 0.75
	for _, cfg := range []Config{{Classes: names}, {Classes: names, TargetScale: halving}} {
		for _, data := range []Dataset{
			{Targets: NewMatrix(4, 1, []float64{0, 1, 1, 1})},
			{Targets: NewMatrix(4, 1, []float64{1, 0, 0, 0}), Classes: []string{"yes", "no"}},
			{Targets: NewMatrix(4, 2, []float64{0, 1, 1, 0, 1, 0, 1, 0}), Classes: []string{"yes", "no"}},
		} {
			data.Inputs = inputs
			m := must(echoNetwork(cfg, 1).Evaluate(data))
			wantClose(t, data, append(slices.Concat(m.Confusion...), m.Accuracy), []float64{1, 0, 1, 2, 0.75}, 0)
			if !slices.Equal(m.Classes, names) {
				t.Errorf("the classes are %q", m.Classes)
			}
		}
	}
}

func TestRegressionMetricsByHand(t *testing.T) {
	// The answers are ten times the inputs. The last two targets are constant.
	net := echoNetwork(Config{Output: Linear, TargetScale: must(NewNormalizer(make([]float64, 3), []float64{10, 10, 10}))}, 3)
	m := must(net.Evaluate(Dataset{
		Inputs:  NewMatrix(3, 3, []float64{1, 5, 5, 2, 5, 5, 4, 5, 7}),
		Targets: NewMatrix(3, 3, []float64{10, 50, 50, 20, 50, 50, 30, 50, 50}),
	}))
	wantClose(t, "loss, RMSE and R²", []float64{m.Loss, m.RMSE, m.R2}, []float64{2.5 / 3, math.Sqrt(500.0 / 9), (0.5 + 1 + 0) / 3}, 1e-12)
	if m.Accuracy != 0 || m.AllBits != 0 || m.Classes != nil || m.Confusion != nil || m.Precision != nil {
		t.Errorf("numbers are scored as classes: %#v", m)
	}
	huge := Dataset{Inputs: NewMatrix(1, 3, nil), Targets: NewMatrix(1, 3, []float64{1e200, 0, 0})}
	wantError(t, errorOf(net.Evaluate(huge)), ErrValue, "too large")
}

func TestEvaluateMatchesOracle(t *testing.T) {
	r := seeded(52)
	for trial := range 100 {
		cfg, rows := randomConfig(r, 10), 1+r.IntN(30)
		if trial == 0 {
			cfg.Layers, cfg.PerLayer, cfg.Output, rows = []int{2, 4100}, nil, Softmax, 70 // more than one batch
		}
		net, data := must(New(cfg)), randomData(r, rows, cfg.inputs(), cfg.outputs())
		data.RowWeights = uniform(r, rows, 0, 2)
		o, squares := oracleOf(net), 0.0
		for i, weight := range data.RowWeights {
			squares += weight * engine.SquaredDistance(o.levels(data.Inputs.Row(i))[cfg.depth()], data.Targets.Row(i))
		}
		m := must(net.Evaluate(data))
		wantClose(t, cfg, []float64{m.Loss, m.RMSE}, []float64{o.objective(data, 0), math.Sqrt(squares / data.totalWeight() / float64(cfg.outputs()))}, 10*roundingOf(cfg))
		if trial == 0 && (m.Confusion != nil || len(m.Recall) != 4100) {
			t.Errorf("4,100 classes have %d rows of confusion and %d recalls", len(m.Confusion), len(m.Recall))
		}
	}
}
