package backprop

import (
	"bytes"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/render"
)

// testEnum checks a type whose values from 1 on have the given names.
func testEnum[E ~uint8, P interface {
	*E
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}](t *testing.T, names map[E]string) {
	for value := range E(len(names) + 1) {
		text := string(must(P(&value).MarshalText()))
		if value > 0 && text != names[value] || fmt.Sprint(value) != text {
			t.Errorf("%v marshals as %q, want %q", value, text, names[value])
		}
		for _, spelling := range []string{text, strings.ToLower(text), strings.ToUpper(text)} {
			got := E(99)
			if noError(t, P(&got).UnmarshalText([]byte(spelling))); got != value {
				t.Errorf("%q gives %v", spelling, got)
			}
		}
	}
	unknown := E(len(names) + 1)
	digits := fmt.Sprintf("(%d)", len(names)+1)
	wantError(t, errorOf(P(&unknown).MarshalText()), ErrValue, digits)
	wantError(t, P(&unknown).UnmarshalText([]byte("no\npe")), ErrValue, `"no\npe"`, names[1])
	if !strings.HasSuffix(fmt.Sprint(unknown), digits) {
		t.Errorf("got %v, want the unknown value %s", unknown, digits)
	}
}

func TestEnumsPrintAndMarshal(t *testing.T) {
	testEnum(t, map[Activation]string{Sigmoid: "Sigmoid", Tanh: "Tanh", ReLU: "ReLU", LeakyReLU: "LeakyReLU", Linear: "Linear", Softmax: "Softmax",
		ELU: "ELU", SiLU: "SiLU", GELU: "GELU", LogSoftmax: "LogSoftmax", Exp: "Exp"})
	testEnum(t, map[Loss]string{SquaredError: "SquaredError", CrossEntropy: "CrossEntropy", SplitError: "SplitError", Poisson: "Poisson"})
	testEnum(t, map[StopReason]string{EpochsDone: "EpochsDone", TargetReached: "TargetReached", Converged: "Converged",
		NoImprovement: "NoImprovement", TimeUp: "TimeUp", Stopped: "Stopped"})
}

// Each row of the table must be complete. TestCompiledFormulaAgreesWithQuery runs its
// Go code.
func TestEveryActivationIsSavedDescribedAndExported(t *testing.T) {
	for i, net := range networksOfEveryActivation() {
		a := net.Config().Output
		info := a.info()
		wantTwinNetworks(t, reloaded(t, net), net)
		wantTidyText(t, net.Summary(), 40, render.LineWidth, info.name+"(z) = "+withSlope(info.formula, 0.25))
		if source := formulaSource(t, net, "F"); info.formula == "" || info.goCode == "" || !bytes.Contains(source, []byte(withSlope(info.goCode, 0.25))) {
			t.Errorf("%v lacks a formula:\n%s", a, source)
		}
		imported := must(readONNXBytes(onnxBytesOf(net)))
		if got := imported.Config().Output; got != a {
			t.Errorf("%v comes back from ONNX as %v", a, got)
		}
		for _, x := range uniform(seeded(uint64(i)), 50, -9, 9) {
			outputs := must(net.Query([]float64{x}))
			wantClose(t, a, must(imported.Query([]float64{x})), outputs, 0)
			a.likeTargets(outputs)
			if lo, hi := a.reach(); !(lo < hi) || math.Min(outputs[0], outputs[1]) < lo || math.Max(outputs[0], outputs[1]) > hi {
				t.Fatalf("%v gives %v, outside [%v, %v]", a, outputs, lo, hi)
			}
		}
		if _, err := New(Config{Layers: []int{1, 2, 1}, Hidden: a}); info.outputOnly {
			wantError(t, err, ErrValue, "hidden layers take Sigmoid, Tanh, ReLU")
		} else {
			noError(t, err)
		}
	}
}

// networksOfEveryActivation has each activation as the output, in both precisions.
func networksOfEveryActivation() (nets []*Network) {
	for a := Activation(1); activations.has(a); a++ {
		for _, single := range []bool{false, true} {
			nets = append(nets, must(New(unscaled(Config{Layers: []int{1, 2}, Output: a, Slope: 0.25, Float32: single}))))
		}
	}
	return nets
}

func TestLogSoftmaxDiffersFromSoftmaxOnlyInQueries(t *testing.T) {
	data := benchData([]int{3, 5}, 40)
	for _, loss := range []Loss{0, SquaredError, SplitError} {
		var nets []*Network
		for _, output := range []Activation{Softmax, LogSoftmax} {
			net := must(New(Config{Layers: []int{3, 6, 5}, Hidden: GELU, Output: output, Loss: loss}))
			must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 3}))
			noError(t, net.Train(data.Inputs.Row(0), data.Targets.Row(0)))
			nets = append(nets, net)
		}
		plain, logs, row := nets[0], nets[1], data.Inputs.Row(1)
		wantClose(t, "the weights", logs.Weights(), plain.Weights(), 0)
		got, want := must(logs.Classify(row)), must(plain.Classify(row))
		wantClose(t, "Classify", []float64{float64(got.Class), got.Probability, must(logs.Query(row))[got.Class]},
			[]float64{float64(want.Class), want.Probability, math.Log(want.Probability)}, 1e-14)
		a, b := must(logs.Evaluate(data)), must(plain.Evaluate(data))
		wantClose(t, "Evaluate", []float64{a.Loss, a.RMSE, a.AllBits}, []float64{b.Loss, b.RMSE, b.AllBits}, 1e-14)
		if a.Confusion == nil || !reflect.DeepEqual(a.Confusion, b.Confusion) {
			t.Errorf("the confusion is %v, want %v", a.Confusion, b.Confusion)
		}
		wantError(t, logs.Train(row, must(logs.Query(row))), ErrValue, "target 0", "probabilities, not their logarithms")
	}

	net := must(New(Config{Layers: []int{1, 2}, Output: LogSoftmax}))
	noError(t, net.SetWeights([]float64{0, 1, 0, 2}))
	wantClose(t, "below the least probability", must(net.Query([]float64{5000})), []float64{-5000, 0}, 0)
	wantError(t, errorOf(New(Config{Layers: []int{2, 1}, Output: LogSoftmax})), ErrValue, "LogSoftmax over one unit")
	wantError(t, errorOf(New(Config{Layers: []int{3, 5}, Output: LogSoftmax, TargetScale: must(NewMinMax(data.Targets, 0.1, 0.9))})), ErrValue, "TargetScale")
}
