package backprop

import (
	"bytes"
	"encoding"
	"fmt"
	"math"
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
	testEnum(t, map[Activation]string{Sigmoid: "Sigmoid", Tanh: "Tanh", ReLU: "ReLU", LeakyReLU: "LeakyReLU", Linear: "Linear", Softmax: "Softmax"})
	testEnum(t, map[Loss]string{SquaredError: "SquaredError", CrossEntropy: "CrossEntropy", SplitError: "SplitError"})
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
			if lo, hi := a.reach(); !(lo < hi) || math.Min(outputs[0], outputs[1]) < lo || math.Max(outputs[0], outputs[1]) > hi {
				t.Fatalf("%v gives %v, outside [%v, %v]", a, outputs, lo, hi)
			}
		}
		if _, err := New(Config{Layers: []int{1, 2, 1}, Hidden: a}); info.wholeLayer {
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
