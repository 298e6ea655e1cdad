package backprop

import (
	"math"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// bytesAllocatedBy returns how much memory f asks for.
func bytesAllocatedBy(f func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestConfigDefaults(t *testing.T) {
	for _, c := range []struct{ given, want Config }{
		{Config{}, Config{Output: Sigmoid, Loss: CrossEntropy}},
		{Config{Output: Softmax}, Config{Output: Softmax, Loss: CrossEntropy}},
		{Config{Output: Linear}, Config{Output: Linear, Loss: SquaredError}},
		{Config{Output: Tanh, Loss: SplitError}, Config{Output: Tanh, Loss: SplitError}},
	} {
		c.given.Layers, c.given.PerLayer = []int{2, 3, 3, 2}, []Activation{0, LeakyReLU}
		got := must(New(c.given)).Config()
		if got.Output != c.want.Output || got.Loss != c.want.Loss || got.Slope != 0.01 || got.Hidden == 0 || got.LearningRate <= 0 ||
			!slices.Equal(got.PerLayer, []Activation{got.Hidden, LeakyReLU}) || got.InputScale != nil || c.given.PerLayer[0] != 0 {
			t.Errorf("%+v resolves to %+v", c.given, got)
		}
		if again := must(New(got)).Config(); !reflect.DeepEqual(again, got) {
			t.Errorf("%+v resolves again to %+v", got, again)
		}
	}
	coded := must(New(Config{Layers: []int{1, 3}, Codes: OneHot([]string{"10", "9", "-1"}, 1, 0)}))
	if got := coded.Config().Classes; !slices.Equal(got, []string{"-1", "9", "10"}) {
		t.Errorf("the classes of the codes are %q", got)
	}
}

func TestConfigRefusalsCostLittle(t *testing.T) {
	type codes = map[string][]float64
	three := must(NewNormalizer([]float64{0, 0, 0}, []float64{1, 1, 1}))
	manyCodes := codes{}
	for i := range maxCodeCells/maxWidth + 1 {
		manyCodes[strconv.Itoa(i)] = nil
	}
	for _, c := range []struct {
		cfg    Config
		kind   error
		phrase string
	}{
		{Config{Layers: []int{}}, ErrShape, "Layers has 0 entries"},
		{Config{Layers: []int{3}}, ErrShape, "Layers has 1 entries"},
		{Config{Layers: []int{3, 0, 1}}, ErrShape, "Layers[1] is 0"},
		{Config{Layers: []int{-3, 1}}, ErrShape, "Layers[0] is -3"},
		{Config{Layers: []int{math.MaxInt, math.MaxInt}}, ErrShape, "Layers[0]"},
		{Config{Layers: []int{1, maxWidth + 1}}, ErrShape, "Layers[1]"},
		{Config{Layers: slices.Repeat([]int{1}, maxLayers+1)}, ErrShape, "at most 1024"},
		{Config{Layers: slices.Repeat([]int{maxWidth, 1}, 4)}, ErrShape, "units in all"},
		{Config{Layers: []int{1 << 13, 1 << 13}}, ErrShape, "weights; the limit"},
		{Config{Layers: []int{maxWidth, maxWidth}}, ErrShape, "weights; the limit"},
		{Config{Layers: []int{1, maxWidth}, Codes: manyCodes}, ErrShape, "values in all"},
		{Config{Hidden: Softmax}, ErrValue, "Hidden"},
		{Config{Hidden: 77}, ErrValue, "Activation(77)"},
		{Config{PerLayer: []Activation{Softmax}}, ErrValue, "PerLayer"},
		{Config{PerLayer: []Activation{Tanh, Tanh}}, ErrShape, "PerLayer has 2"},
		{Config{Output: 77}, ErrValue, "Output"},
		{Config{Loss: 77}, ErrValue, "Loss(77)"},
		{Config{Layers: []int{2, 1}, Output: Softmax}, ErrValue, "use Sigmoid"},
		{Config{Output: Linear, Loss: CrossEntropy}, ErrValue, "use SquaredError"},
		{Config{Output: Tanh, Loss: CrossEntropy}, ErrValue, "not Tanh"},
		{Config{Slope: -0.1}, ErrValue, "Slope"},
		{Config{Slope: 1.5}, ErrValue, "Slope"},
		{Config{Slope: math.NaN()}, ErrValue, "Slope"},
		{Config{LearningRate: -1}, ErrValue, "LearningRate"},
		{Config{LearningRate: math.NaN()}, ErrValue, "LearningRate"},
		{Config{LearningRate: math.Inf(1)}, ErrValue, "LearningRate"},
		{Config{InputScale: three}, ErrShape, "InputScale has 3"},
		{Config{TargetScale: three}, ErrShape, "TargetScale has 3"},
		{Config{TargetScale: NewShares()}, ErrValue, "no inverse"},
		{Config{Shares: true, InputScale: &Normalizer{}}, ErrValue, "Shares"},
		{Config{Features: []string{"a"}}, ErrShape, "Features has 1"},
		{Config{Features: []string{"a\n", "a\n"}}, ErrValue, `"a\n" twice`},
		{Config{Features: []string{"a", "\xff"}}, ErrValue, "UTF-8"},
		{Config{Classes: []string{"a", strings.Repeat("b", maxNameBytes+1)}}, ErrValue, "the limit"},
		{Config{Classes: []string{"a", "b", "c"}}, ErrShape, "Classes has 3"},
		{Config{Layers: []int{2, 1}, Output: Linear, Classes: []string{"a", "b"}}, ErrShape, "Classes has 2"},
		{Config{Codes: codes{"a": {1, 0}}}, ErrShape, "two or more"},
		{Config{Codes: codes{"a": {1, 0}, "b": {1}}}, ErrShape, `"b" 1 values`},
		{Config{Codes: codes{"a": {1, 0}, "b": {0, 1}}, Classes: []string{"a", "c"}}, ErrShape, `"c"`},
		{Config{Codes: codes{"a": {1, 0}, "b": {1, 0}}}, ErrValue, "same code"},
		{Config{Codes: codes{"a": {1, 0}, "b": {0, 2}}}, ErrValue, `code of class "b"`},
		{Config{Codes: codes{"a": {math.NaN(), 0}, "b": {0, 1}}}, ErrValue, "NaN"},
	} {
		if c.cfg.Layers == nil {
			c.cfg.Layers = []int{2, 3, 2}
		}
		var err error
		cost := bytesAllocatedBy(func() { _, err = New(c.cfg) })
		if wantError(t, err, c.kind, c.phrase); cost > 1<<18 || len(err.Error()) > 300 {
			t.Errorf("%d bytes were spent on %q", cost, err)
		}
	}
}

func TestConfigsAtTheLimitsAreAccepted(t *testing.T) {
	for _, cfg := range []Config{
		{Layers: slices.Repeat([]int{1}, maxLayers)},
		{Layers: []int{maxWidth, 1}},
		{Layers: []int{1 << 13, 1 << 13}, NoBias: true},
		{Layers: []int{1, 1}, Slope: 1, Features: []string{strings.Repeat("a", maxNameBytes)}},
	} {
		noError(t, errorOf(cfg.resolve()))
	}
}
