package backprop

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// echoNetwork returns a network whose weighted sums are its inputs.
func echoNetwork(cfg Config, outputs int) *Network {
	cfg.Layers, cfg.NoBias = []int{outputs, outputs}, true
	net, weights := must(New(cfg)), make([]float64, outputs*outputs)
	for j := range outputs {
		weights[j*outputs+j] = 1
	}
	if err := net.SetWeights(weights); err != nil {
		panic(err)
	}
	return net
}

// logits returns the sums for which Sigmoid gives the probabilities.
func logits(probabilities ...float64) (sums []float64) {
	for _, p := range probabilities {
		sums = append(sums, math.Log(p/(1-p)))
	}
	return sums
}

func TestClassify(t *testing.T) {
	abc, oneToThree := []string{"a", "b", "c"}, []float64{0, math.Log(3), 0}
	codes := map[string][]float64{"cold": {1, 0}, "wet": {0, 1}, "both": {1, 1}}
	for name, c := range map[string]struct {
		cfg   Config
		input []float64
		want  Prediction
	}{
		"Softmax":       {Config{Output: Softmax, Classes: abc}, oneToThree, Prediction{1, "b", 0.6}},
		"a tie":         {Config{Output: Softmax}, []float64{1, 1}, Prediction{0, "0", 0.5}},
		"Sigmoid":       {Config{}, logits(0.1, 0.2, 0.3), Prediction{2, "2", 0.3}},
		"Linear":        {Config{Output: Linear, Classes: abc}, oneToThree, Prediction{1, "b", 0}},
		"positive":      {Config{Classes: abc[:2]}, logits(0.7), Prediction{1, "b", 0.7}},
		"negative":      {Config{Classes: abc[:2]}, logits(0.2), Prediction{0, "a", 0.8}},
		"just a half":   {Config{}, logits(0.5), Prediction{0, "0", 0.5}},
		"two bits":      {Config{Codes: codes}, logits(0.9, 0.6), Prediction{0, "both", 0.54}},
		"no bit":        {Config{Codes: codes}, logits(0.1, 0.4), Prediction{2, "wet", 0.36}},
		"ordered codes": {Config{Codes: codes, Classes: []string{"cold", "both", "wet"}}, logits(0.9, 0.2), Prediction{0, "cold", 0.72}},
		"Softmax codes": {Config{Output: Softmax, Codes: OneHot([]string{"b", "c", "a"}, 0.99, 0.01)}, oneToThree, Prediction{2, "c", 0.6}},
	} {
		net := echoNetwork(c.cfg, len(c.input))
		for _, net := range []*Network{net, reloaded(t, net)} {
			if got := must(net.Classify(c.input)); got.Class != c.want.Class || got.Name != c.want.Name || math.Abs(got.Probability-c.want.Probability) > 1e-12 {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
		}
	}
	wantError(t, errorOf(echoNetwork(Config{Output: Linear}, 1).Classify([]float64{1})), ErrValue, "use Query")
	wantError(t, errorOf(echoNetwork(Config{}, 2).Classify([]float64{1})), ErrShape, "1 values")
	wantError(t, errorOf(echoNetwork(Config{}, 1).Classify([]float64{math.NaN()})), ErrValue, "NaN")
}

func TestFitTrainsTowardsTheCodes(t *testing.T) {
	classes := strings.Fields("low high mixed")
	identity := NewMatrix(3, 3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1})
	data := Dataset{Inputs: identity, Targets: identity, Classes: classes}
	oneHot := OneHot(classes, 0.99, 0.01)
	wantClose(t, "OneHot", oneHot["high"], []float64{0.01, 0.99, 0.01}, 0)
	for _, c := range []struct {
		output Activation
		codes  map[string][]float64
	}{
		{Sigmoid, oneHot},
		{Sigmoid, map[string][]float64{"low": {1, 0}, "high": {0, 1}, "mixed": {1, 1}}},
		{Linear, map[string][]float64{"low": {-50}, "high": {50}, "mixed": {10}}},
	} {
		fitted := must(New(Config{Layers: []int{3, len(c.codes["low"])}, Output: c.output, Codes: c.codes}))
		must(fitted.Fit(t.Context(), data, FitOptions{Optimizer: LBFGS{}}))
		for _, net := range []*Network{fitted, reloaded(t, fitted)} {
			for i, class := range classes {
				wantClose(t, class, must(net.Query(identity.Row(i))), c.codes[class], 1e-5)
				if got := must(net.Classify(identity.Row(i))); got.Name != class {
					t.Errorf("got %v, want %s", got, class)
				}
			}
			if m := must(net.Evaluate(data)); m.Accuracy != 1 || m.AllBits != 1 || !slices.Equal(m.Classes, []string{"high", "low", "mixed"}) {
				t.Errorf("the codes %v score\n%v", c.codes, m)
			}
		}
	}
}
