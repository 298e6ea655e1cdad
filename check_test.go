package backprop

import "testing"

func TestAnAnswerThatOverflowsIsAnError(t *testing.T) {
	for _, float32s := range []bool{false, true} {
		cfg := Config{Layers: []int{1, 1, 2}, Hidden: ReLU, Output: Linear, NoBias: true, Float32: float32s}
		net, large := must(New(cfg)), cfg.largestValue()/4
		noError(t, net.SetWeights([]float64{8, 1, -1}))
		inputs, dst := NewMatrix(3, 1, []float64{1, 2, large}), make([]float64, 2)
		wantError(t, net.QueryInto(dst, inputs.Row(2)), ErrValue, "overflows")
		noError(t, checkFinite("output", dst))
		wantError(t, errorOf(net.Classify(inputs.Row(2))), ErrValue, "overflows")
		wantError(t, errorOf(net.QueryBatch(inputs)), ErrValue, "overflows", "row 2")
		wantError(t, errorOf(net.Evaluate(Dataset{Inputs: inputs, Targets: NewMatrix(3, 2, nil)})), ErrValue, "overflows", "row 2")
	}
}
