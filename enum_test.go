package backprop

import (
	"encoding"
	"fmt"
	"strings"
	"testing"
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
