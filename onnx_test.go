package backprop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/backprop/backprop/internal/onnx"
)

// randomONNXNetwork returns a network with any scaling and with awkward names.
func randomONNXNetwork(r *rand.Rand, widest int) *Network {
	cfg := randomConfig(r, widest)
	scaling := func(cols int, shares bool) *Normalizer {
		n := &Normalizer{}
		if r.IntN(3) > 0 {
			n = must(NewNormalizer(uniform(r, cols, -2, 2), uniform(r, cols, -3, 3)))
		}
		if n.steps.Shares = shares; r.IntN(3) == 0 {
			n = must(n.Clipped(0, 0.7))
		}
		return n
	}
	names := func(count int) (list []string) {
		for i := range count {
			list = append(list, fmt.Sprintf("\"é%d\"\n</svg>\x00\\", i))
		}
		return list
	}
	cfg.InputScale, cfg.Features, cfg.Classes = scaling(cfg.inputs(), r.IntN(3) == 0), names(cfg.inputs()), names(cfg.outputs())
	if cfg.outputs() > 1 && r.IntN(4) == 0 {
		cfg.Codes = OneHot(cfg.Classes, 0.9, 0.1)
	} else if cfg.Output != LogSoftmax {
		cfg.TargetScale = scaling(cfg.outputs(), false)
	}
	cfg.LearningRate = r.Float64()
	return must(New(cfg))
}

func TestONNXExportThenImportKeepsEverything(t *testing.T) {
	// Hidden and PerLayer have several ways to say one thing.
	spelledOut := func(c Config) Config {
		all := make([]Activation, c.depth())
		for i := range all {
			all[i] = c.activation(i)
		}
		c.Hidden, c.PerLayer = 0, all
		return c
	}
	for seed := range uint64(400) {
		r := seeded(seed)
		net := []func(*rand.Rand, int) *Network{randomONNXNetwork, encodedNetwork}[seed%2](r, 12)
		again, err := readONNXBytes(onnxBytesOf(net))
		noError(t, err)
		if got, want := spelledOut(again.Config()), spelledOut(net.Config()); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
		}
		wantClose(t, seed, again.Weights(), net.Weights(), 0)
		input := uniform(r, net.Config().Layers[0], 0, 2)
		if seed%2 == 1 {
			input, _ = encodedRow(r, net.Config(), 5, "")
		}
		wantClose(t, seed, must(again.Query(input)), must(net.Query(input)), 0)
	}
}

func TestFittedTableComesBackFromONNX(t *testing.T) {
	text := "town,area,age,price\n"
	for i, area := range uniform(seeded(1), 60, 0, 8) {
		text += fmt.Sprintf("%s,%v,%s,%v\n", []string{"Oslo", "Köln", ""}[i%3], math.Exp(area), []string{"", "3", "40", "7"}[i%4], area+float64(i%3))
	}
	data := must(ReadCSV(strings.NewReader(text), CSVOptions{}))
	net := must(New(Config{Layers: []int{3, 4, 1}, Output: Linear}))
	must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 3}))
	again := must(readONNXBytes(onnxBytesOf(net)))
	wantTwinNetworks(t, again, net)
	wantClose(t, "answers", must(again.QueryBatch(data.Inputs)).data, must(net.QueryBatch(data.Inputs)).data, 0)
}

// The reader takes such a graph only if the writer would write it again. So this file, with
// tails, knots, gaps and categories, must never be written again.
func TestEarlierExportWithAnEncoderIsStillRead(t *testing.T) {
	net, err := readONNXBytes(must(os.ReadFile("testdata/encoded.onnx")))
	noError(t, err)
	for _, c := range []struct {
		row  []float64
		want float64 // from ONNX Runtime
	}{
		{[]float64{Category("Köln"), 80, 4}, 0.6266237888230778},
		{[]float64{Category("Rome"), 900, math.NaN()}, 0.300488707237242},
		{[]float64{math.NaN(), -50, 40}, 0.42077010732695647},
	} {
		wantClose(t, c.row, must(net.Query(c.row)), []float64{c.want}, 1e-12)
	}
}

func TestWriteONNXTakesSharesBeforeAFit(t *testing.T) {
	net := must(New(Config{Layers: []int{2, 3, 1}, Shares: true}))
	input := []float64{300, 100}
	wantClose(t, "shares", must(must(readONNXBytes(onnxBytesOf(net))).Query(input)), must(net.Query(input)), 0)
}

func TestWriteONNXErrors(t *testing.T) {
	wantWriteErrors(t, must(New(Config{Layers: []int{1, 1}})).WriteONNX)
	wantError(t, new(Network).WriteONNX(io.Discard), ErrValue)
}

func onnxTestFile(name string) []byte {
	return must(os.ReadFile(filepath.Join("testdata", "onnx", name)))
}

func TestReadONNXAgreesWithONNXRuntime(t *testing.T) {
	var files map[string]struct {
		Inputs, Outputs [][]float64
		Classes         []string
		Float32         bool
		Output          string // of a graph with several heads
	}
	readReference(t, "onnx/answers.json", &files)
	if paths := must(filepath.Glob("testdata/onnx/*.onnx")); len(paths) != len(files) {
		t.Fatalf("%d files have %d answers", len(paths), len(files))
	}
	for name, want := range files {
		t.Run(name, func(t *testing.T) {
			net, err := readONNXBytes(onnxTestFile(name))
			if want.Output != "" {
				wantError(t, err, ErrFormat, "ReadONNXOutput", strconv.Quote(want.Output))
				wantError(t, errorOf(ReadONNXOutput(bytes.NewReader(onnxTestFile(name)), "")), ErrValue, strconv.Quote(want.Output))
				net, err = ReadONNXOutput(bytes.NewReader(onnxTestFile(name)), want.Output)
			}
			noError(t, err)
			cfg := net.Config()
			if !slices.Equal(cfg.Classes, want.Classes) || cfg.Float32 != want.Float32 {
				t.Fatalf("Classes are %q and Float32 is %v", cfg.Classes, cfg.Float32)
			}
			for i, input := range want.Inputs {
				outputs := want.Outputs[i]
				if len(want.Classes) > 0 {
					if got := must(net.Classify(input)).Name; got != want.Classes[largest(outputs)] {
						t.Errorf("row %d is classed as %q", i, got)
					}
				}
				if len(want.Classes) == 2 {
					outputs = outputs[1:]
				}
				wantClose(t, i, must(net.Query(input)), outputs, 1e-5)
			}
		})
	}
}

func TestReadONNXGivesAnOrdinaryNetwork(t *testing.T) {
	iris := must(ReadCSV(bytes.NewReader(must(os.ReadFile("testdata/iris.csv"))), CSVOptions{}))
	for _, name := range []string{"sklearn_multiclass.onnx", "torch_scaled.onnx", "torch_squeezed.onnx"} {
		net := must(readONNXBytes(onnxTestFile(name)))
		before, data := net.Config(), iris
		if len(before.Classes) == 0 {
			data = randomData(seeded(1), 40, before.inputs(), before.outputs())
		}
		loss := must(net.Evaluate(data)).Loss
		must(net.Fit(context.Background(), data, FitOptions{Optimizer: LBFGS{}, Epochs: 10}))
		if after := must(net.Evaluate(data)).Loss; !(after < loss) {
			t.Errorf("%s: the loss went from %v to %v", name, loss, after)
		}
		if after := net.Config(); !reflect.DeepEqual(after.InputScale, before.InputScale) || !reflect.DeepEqual(after.TargetScale, before.TargetScale) {
			t.Errorf("%s: Fit changed the scaling", name)
		}
		var file bytes.Buffer
		noError(t, net.Save(&file))
		wantClose(t, name, must(must(Load(&file)).Query(data.Inputs.Row(0))), must(net.Query(data.Inputs.Row(0))), 0)
	}
}

func readONNXBytes(file []byte) (*Network, error) { return ReadONNX(bytes.NewReader(file)) }

func onnxBytesOf(net *Network) []byte {
	var file bytes.Buffer
	if err := net.WriteONNX(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func TestReadONNXOfPartOfAFile(t *testing.T) {
	file := onnxBytesOf(must(New(Config{Layers: []int{2, 2}, Classes: []string{"a", "b"}})))
	broken := errors.New("broken")
	for size := range len(file) {
		_, err := readONNXBytes(file[:size])
		wantError(t, err, ErrFormat)
		_, err = ReadONNX(io.MultiReader(bytes.NewReader(file[:size]), iotest.ErrReader(broken)))
		if wantError(t, err, broken); errors.Is(err, ErrFormat) {
			t.Fatalf("a failed read gives %v", err)
		}
	}
	_, err := ReadONNX(iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(file))))
	noError(t, err)
}

// wantONNXSoundOrRefused checks that a file is refused in one line of plain text, or
// gives a network that survives an export.
func wantONNXSoundOrRefused(t *testing.T, file []byte) {
	t.Helper()
	net, err := readONNXBytes(file)
	if err != nil {
		if wantError(t, err, ErrFormat); strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' }) {
			t.Fatalf("the error %q holds a control character", err)
		}
		return
	}
	again, err := readONNXBytes(onnxBytesOf(net))
	noError(t, err)
	input, _ := encodedRow(seeded(1), net.Config(), 1, "")
	want, _ := net.Query(input) // nil if it overflows
	got, _ := again.Query(input)
	wantClose(t, "after an export", got, want, 0)
}

func FuzzReadONNX(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/onnx/*.onnx")) {
		f.Add(onnxTestFile(filepath.Base(path)))
	}
	for seed := range uint64(12) {
		f.Add(onnxBytesOf(randomONNXNetwork(seeded(seed), 3)))
		f.Add(onnxBytesOf(encodedNetwork(seeded(seed), 3)))
	}
	f.Fuzz(func(t *testing.T, file []byte) { wantONNXSoundOrRefused(t, file) })
}

func TestReadONNXRefusesWhatIsNoNetwork(t *testing.T) {
	square := func(depth int, notes string) []byte {
		return must(onnx.Encode(&onnx.Model{
			Layers: slices.Repeat([]int{2}, depth+1), Activations: make([]string, depth), Weights: make([]float64, 6*depth), Notes: []byte(notes),
		}))
	}
	for phrase, file := range map[string][]byte{
		"metadata":              square(1, "{"),
		"1 names for 2":         square(1, `{"features": ["a"]}`),
		"names must differ":     square(1, `{"classes": ["a", "a"]}`),
		"targetClip":            square(1, `{"targetClip": [1, 0]}`),
		"editing or optimising": square(1, `{"inputScale": {}}`),
		"3 entries for 2":       square(1, `{"inputScale": {}, "columns": [{}, {}, {}]}`),
		"at most 1024":          square(maxLayers, "{}"),
		"not an ONNX file":      []byte("sepal,petal\n1,2\n"),
	} {
		_, err := readONNXBytes(file)
		if wantError(t, err, ErrFormat, phrase); errors.Is(err, ErrValue) || errors.Is(err, ErrShape) {
			t.Errorf("%v is of two kinds", err)
		}
	}
}
