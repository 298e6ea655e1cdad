package backprop

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

// trickyNames must stay text wherever they are written.
var trickyNames = []string{"", "a b", `say "hi"`, "two\nlines", "*/ } func init() { panic(1) } //", "<b>&amp;</b>", "温度", "\x1b[2J\t\x00", "\u202eevil\ufeff", "`%d`\\", "e\u0301"}

func trickyNameList(n int) []string {
	names := slices.Clone(trickyNames[:min(n, len(trickyNames))])
	for len(names) < n {
		names = append(names, fmt.Sprint("name", len(names)))
	}
	return names
}

// dressedConfig is randomConfig with any mix of scaling, names and codes. It takes
// inputs that are above zero.
func dressedConfig(r *rand.Rand, widest int) Config {
	cfg := randomConfig(r, widest)
	scale := func(columns int, shares bool) *Normalizer {
		n := new(Normalizer)
		if r.IntN(5) == 0 {
			return nil
		}
		if r.IntN(4) > 0 {
			n = must(NewNormalizer(uniform(r, columns, -1, 1), uniform(r, columns, 0.5, 2)))
			n.steps.Scales[0] *= float64(1 - 2*r.IntN(2))
		}
		if n.steps.Shares = shares; r.IntN(3) == 0 {
			n = must(n.Clipped(-0.25, 0.75))
		}
		return n
	}
	cfg.Shares = r.IntN(4) == 0
	cfg.InputScale, cfg.TargetScale = scale(cfg.inputs(), cfg.Shares), scale(cfg.outputs(), false)
	if cfg.Output == LogSoftmax {
		cfg.TargetScale = nil
	}
	if r.IntN(2) == 0 {
		cfg.Features, cfg.Classes = trickyNameList(cfg.inputs()), trickyNameList(cfg.outputs())
	}
	if cfg.outputs() > 1 && r.IntN(4) == 0 {
		cfg.TargetScale, cfg.Codes = nil, OneHot(trickyNameList(cfg.outputs()), 0.9, 0.1)
	}
	return cfg
}

// everyFieldNetwork sets each field of Config to something other than its default.
func everyFieldNetwork(single bool) *Network {
	in := must(must(NewNormalizer([]float64{0.25, 0.5, 0.125}, []float64{0.5, -0.25, 0.1})).Clipped(-1.5, 2))
	in.steps.Shares = true
	net := must(New(Config{
		Layers: []int{3, 4, 3, 3, 3, 3, 2}, Hidden: Linear, PerLayer: []Activation{LeakyReLU, Tanh, ReLU, Sigmoid, Linear}, Slope: 0.3,
		Output: Softmax, Loss: SplitError, LearningRate: 0.0625, NoBias: single, Float32: single, Seed: 1<<63 + 5,
		InputScale: in, TargetScale: must(must(NewNormalizer([]float64{-1, 10}, []float64{2, 30})).Clipped(0, 1)), Shares: true,
		Features: []string{"H₂", "", "two\nlines"}, Classes: []string{"z", `"a"`, "温度"},
		Codes: map[string][]float64{"z": {1, 10}, `"a"`: {-1, 40}, "温度": {0, 25}},
	}))
	weights := net.Weights()
	for i := range weights {
		weights[i] = float64((i*37)%23-9) / 7
	}
	if err := net.SetWeights(weights); err != nil {
		panic(err)
	}
	return net
}

func reloaded(t testing.TB, net *Network) *Network {
	t.Helper()
	loaded, err := Load(bytes.NewReader(must(net.MarshalBinary())))
	noError(t, err)
	return loaded
}

func wantTwinNetworks(t testing.TB, got, want *Network) {
	t.Helper()
	if !reflect.DeepEqual(got.Config(), want.Config()) {
		t.Fatalf("got config %+v, want %+v", got.Config(), want.Config())
	}
	sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
	if !slices.EqualFunc(got.Weights(), want.Weights(), sameBits) {
		t.Fatal("the weights differ")
	}
}

func TestLoadedNetworkAnswersAndTrainsTheSame(t *testing.T) {
	r := seeded(1)
	for range 200 {
		cfg := dressedConfig(r, 20)
		net := must(New(cfg))
		loaded := reloaded(t, net)
		for range 3 {
			wantTwinNetworks(t, loaded, net)
			if !bytes.Equal(must(loaded.MarshalBinary()), must(net.MarshalBinary())) {
				t.Fatalf("%+v: the saved bytes differ", cfg)
			}
			input := uniform(r, cfg.inputs(), 0.1, 1)
			wantClose(t, cfg, must(loaded.Query(input)), must(net.Query(input)), 0)
			target := must(cfg.TargetScale.Inverse(uniform(r, cfg.outputs(), 0.1, 0.7)))
			noError(t, net.Train(input, target))
			noError(t, loaded.Train(input, target))
			loaded = reloaded(t, loaded)
		}
	}
}

func TestFitAfterLoadLearnsScalingOnlyIfItWouldHave(t *testing.T) {
	data := randomData(seeded(2), 30, 3, 2)
	for _, touched := range []bool{false, true} {
		net := must(New(Config{Layers: []int{3, 5, 2}, Output: Linear, Seed: 7}))
		if touched {
			noError(t, net.SetWeights(net.Weights()))
		}
		for range 2 {
			loaded := reloaded(t, net)
			for _, n := range []*Network{net, loaded} {
				must(n.Fit(context.Background(), data, FitOptions{Optimizer: Adam{}, Epochs: 5}))
			}
			wantTwinNetworks(t, loaded, net)
			if learned := loaded.Config().InputScale.Scales() != nil; learned == touched {
				t.Fatalf("touched: %v, but learned a scaling: %v", touched, learned)
			}
		}
	}
}

func TestEveryFieldIsSaved(t *testing.T) {
	net := everyFieldNetwork(true)
	cfg := reloaded(t, net).Config()
	for _, v := range []reflect.Value{reflect.ValueOf(cfg), reflect.ValueOf(*cfg.InputScale)} {
		for i := range v.NumField() {
			// The golden files of later versions have these.
			if v.Field(i).IsZero() && !slices.Contains([]string{"Columns", "Label", "Formats"}, v.Type().Field(i).Name) {
				t.Errorf("%v.%s is zero: save it under a new fileVersion, and set it in everyFieldNetwork", v.Type(), v.Type().Field(i).Name)
			}
		}
	}
	wantTwinNetworks(t, reloaded(t, net), net)
	if len(fileActivations) != len(activations.names) || len(fileLosses) != len(losses.names) {
		t.Error("an activation or a loss has no number in files")
	}
}

func TestExtremeNetworksAreSaved(t *testing.T) {
	for _, cfg := range []Config{
		{Layers: slices.Repeat([]int{1}, maxLayers), PerLayer: make([]Activation, maxLayers-2)},
		{Layers: []int{1, 1}, Features: []string{strings.Repeat("é", maxNameBytes/2)}, Classes: []string{"no", "yes"}},
		{Layers: []int{1, 1}, Codes: map[string][]float64{"a": {0}, "b": {0.5}, "c": {1}}},
		{Layers: []int{1, 1}, Slope: math.SmallestNonzeroFloat64, LearningRate: math.MaxFloat64, Seed: math.MaxUint64},
		{Layers: []int{20000, 2}, Features: trickyNameList(20000), Float32: true},
	} {
		net := must(New(cfg))
		weights := net.Weights()
		copy(weights, []float64{math.Copysign(0, -1), -cfg.largestValue(), math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64})
		noError(t, net.SetWeights(weights))
		wantTwinNetworks(t, reloaded(t, net), net)
	}
}

func TestSaveRefusesBeforeWriting(t *testing.T) {
	var file bytes.Buffer
	wantError(t, new(Network).Save(&file), ErrValue, "empty")
	r, text := seeded(3), make([]byte, maxSavedNameBytes/maxNameBytes+maxNameBytes)
	for i := range text {
		text[i] = byte('a' + r.IntN(26))
	}
	var names []string
	for all := string(text); len(all) >= maxNameBytes; all = all[1:] {
		names = append(names, all[:maxNameBytes])
	}
	wantError(t, must(New(Config{Layers: []int{len(names), 1}, Features: names})).Save(&file), ErrValue, "shorter names")
	if file.Len() > 0 {
		t.Errorf("wrote %d bytes", file.Len())
	}
}

// viaEncodings returns v as it comes back from encoding/json and from encoding/gob.
func viaEncodings[V any](t *testing.T, v V) []V {
	t.Helper()
	var fromJSON, fromGob V
	var stream bytes.Buffer
	noError(t, json.Unmarshal(must(json.Marshal(v)), &fromJSON))
	noError(t, gob.NewEncoder(&stream).Encode(v))
	noError(t, gob.NewDecoder(&stream).Decode(&fromGob))
	return []V{fromJSON, fromGob}
}

func TestNetworkSurvivesJSONAndGob(t *testing.T) {
	type holder struct{ Net, None *Network }
	net := everyFieldNetwork(false)
	for _, got := range viaEncodings(t, holder{Net: net}) {
		if wantTwinNetworks(t, got.Net, net); got.None != nil {
			t.Error("a nil network came back as something")
		}
	}
}

func TestFailedUnmarshalChangesNothing(t *testing.T) {
	net := must(New(Config{Layers: []int{2, 2}}))
	before := net.Clone()
	for _, text := range []string{``, `{}`, `""`, `[]`, `7`, `"not base64"`, `"AAAA"`} {
		wantError(t, net.UnmarshalJSON([]byte(text)), ErrFormat)
	}
	noError(t, net.UnmarshalJSON([]byte("null")))
	wantTwinNetworks(t, net, before)
	must(net.Fit(context.Background(), randomData(seeded(4), 8, 2, 2), FitOptions{Optimizer: SGD{}, Progress: func(Epoch) bool {
		wantError(t, net.UnmarshalBinary(must(before.MarshalBinary())), ErrBusy)
		wantTwinNetworks(t, reloaded(t, net), before)
		return false
	}}))
}

func TestUnmarshalAndSaveWhileInUse(t *testing.T) {
	twins := []*Network{everyFieldNetwork(false), everyFieldNetwork(true)}
	input, net := []float64{1, 2, 3}, twins[0].Clone()
	var users sync.WaitGroup
	for user := range 4 {
		users.Go(func() {
			for i := range 50 {
				if err := net.UnmarshalBinary(must(twins[(user+i)%2].MarshalBinary())); err != nil {
					t.Error(err)
				}
				answer, saved := must(net.Query(input)), must(net.MarshalBinary())
				if !slices.ContainsFunc(twins, func(n *Network) bool { return slices.Equal(answer, must(n.Query(input))) }) ||
					!slices.ContainsFunc(twins, func(n *Network) bool { return bytes.Equal(saved, must(n.MarshalBinary())) }) {
					t.Error("saw a mix of two networks")
				}
			}
		})
	}
	users.Wait()
}

func BenchmarkSaveAndLoad(b *testing.B) {
	for _, cfg := range []Config{
		{Layers: []int{4, 4, 9}},
		{Layers: []int{784, 128, 10}, Float32: true},
		{Layers: []int{2048, 2048, 2048, 10}, Float32: true},
		{Layers: []int{2048, 2048, 2048, 10}},
	} {
		net := must(New(cfg))
		file := bytes.NewBuffer(must(net.MarshalBinary()))
		name := fmt.Sprint(cfg.Layers, "/float", cfg.floatBits())
		b.Run("Save/"+name, func(b *testing.B) {
			b.SetBytes(int64(file.Len()))
			for b.Loop() {
				file.Reset()
				noError(b, net.Save(file))
			}
		})
		b.Run("Load/"+name, func(b *testing.B) {
			b.SetBytes(int64(file.Len()))
			for b.Loop() {
				must(Load(bytes.NewReader(file.Bytes())))
			}
		})
	}
}
