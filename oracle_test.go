package backprop

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

// An oracle is a network written as plainly as possible, to check the engine by.
type oracle struct {
	cfg     Config
	weights []float64
}

func oracleOf(net *Network) oracle { return oracle{net.Config(), net.Weights()} }

// levels returns the scaled input and then each layer's outputs; for LogSoftmax, the probabilities.
func (o oracle) levels(input []float64) [][]float64 {
	x, _ := o.cfg.InputScale.Transform(input)
	levels, w := [][]float64{x}, o.weights
	for layer, units := range o.cfg.Layers[1:] {
		y := make([]float64, units)
		for j := range y {
			if !o.cfg.NoBias {
				y[j], w = w[0], w[1:]
			}
			for _, v := range x {
				y[j], w = y[j]+w[0]*v, w[1:]
			}
		}
		top := slices.Max(y)
		for j, z := range y {
			y[j] = [...]float64{
				Sigmoid: 1 / (1 + math.Exp(-z)), Tanh: math.Tanh(z), ReLU: max(z, 0),
				LeakyReLU: max(z, o.cfg.Slope*z), Linear: z, Softmax: math.Exp(z - top), LogSoftmax: math.Exp(z - top),
				ELU: max(z, math.Exp(min(z, 0))-1), SiLU: z / (1 + math.Exp(-z)), Exp: math.Exp(z), GELU: z * (1 + math.Erf(z/math.Sqrt2)) / 2,
			}[o.cfg.activation(layer)]
		}
		if total := kernel.Sum(y); o.cfg.activation(layer).isSoftmax() {
			for j := range y {
				y[j] /= total
			}
		}
		levels, x = append(levels, y), y
	}
	return levels
}

func (o oracle) query(input []float64) []float64 {
	y, _ := o.cfg.TargetScale.Inverse(o.levels(input)[o.cfg.depth()])
	if o.cfg.Output == LogSoftmax {
		for j := range y {
			y[j] = math.Log(y[j])
		}
	}
	return y
}

func (o oracle) loss(input, target []float64) (loss float64) {
	targets, _ := o.cfg.TargetScale.Transform(target)
	divergence := func(t, y float64) float64 {
		if t == 0 {
			return 0
		}
		return t * math.Log(t/y)
	}
	for j, y := range o.levels(input)[o.cfg.depth()] {
		switch t := targets[j]; {
		case o.cfg.Loss == Poisson:
			loss += y - t + divergence(t, y)
		case o.cfg.Loss != CrossEntropy:
			loss += (y - t) * (y - t) / 2
		case o.cfg.Output.isSoftmax():
			loss += divergence(t, y*kernel.Sum(targets))
		default:
			loss += divergence(t, y) + divergence(1-t, 1-y)
		}
	}
	return loss
}

// objective is Σ rowWeight·loss + ½·l2·Σw², over the total row weight.
func (o oracle) objective(d Dataset, l2 float64) float64 {
	total := l2 / 2 * kernel.Dot(o.weights, o.weights)
	for i := range d.Inputs.Rows() {
		total += d.weight(i) * o.loss(d.Inputs.Row(i), d.Targets.Row(i))
	}
	return total / d.totalWeight()
}

// gradient is that of the objective, by central differences.
func (o oracle) gradient(d Dataset, l2 float64) []float64 {
	const h = 1e-6
	gradient := make([]float64, len(o.weights))
	for i, w := range o.weights {
		o.weights[i] = w + h
		above := o.objective(d, l2)
		o.weights[i] = w - h
		gradient[i] = (above - o.objective(d, l2)) / (2 * h)
		o.weights[i] = w
	}
	return gradient
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func uniform(r *rand.Rand, n int, lo, hi float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = lo + (hi-lo)*r.Float64()
	}
	return values
}

// randomData returns rows that any output can reach.
func randomData(r *rand.Rand, rows, inputs, outputs int) Dataset {
	return Dataset{
		Inputs:  NewMatrix(rows, inputs, uniform(r, rows*inputs, -1, 1)),
		Targets: NewMatrix(rows, outputs, uniform(r, rows*outputs, 0, 1)),
	}
}

// unscaled returns cfg with no scaling.
func unscaled(cfg Config) Config {
	cfg.InputScale, cfg.TargetScale = &Normalizer{}, &Normalizer{}
	return cfg
}

// must returns v, and panics on an error.
func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError fails unless err is of the kind and holds every phrase.
func wantError(t testing.TB, err, kind error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("error %q lacks %q", err, phrase)
		}
	}
}

// wantClose fails unless the values agree to within tolerance, relative above 1.
func wantClose(t testing.TB, what any, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%v: got %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Fatalf("%v: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

// roundingOf returns a tolerance that suits a network's precision.
func roundingOf(cfg Config) float64 {
	if cfg.Float32 {
		return 2e-5
	}
	return 1e-12
}

func readReference(t testing.TB, name string, into any) {
	t.Helper()
	noError(t, json.Unmarshal(must(os.ReadFile(filepath.Join("testdata", name))), into))
}

var (
	hiddenActivations = []Activation{Sigmoid, Tanh, ReLU, LeakyReLU, Linear, ELU, SiLU, GELU}
	outputActivations = []Activation{Sigmoid, Tanh, ReLU, LeakyReLU, Linear, Softmax, ELU, SiLU, GELU, LogSoftmax, Exp}
)

// randomConfig returns a valid configuration with layers up to so wide.
func randomConfig(r *rand.Rand, widest int) Config {
	cfg := unscaled(Config{Output: outputActivations[r.IntN(len(outputActivations))], NoBias: r.IntN(4) == 0, Float32: r.IntN(2) == 0, Slope: 0.2, Seed: r.Uint64()})
	for range 2 + r.IntN(3) {
		cfg.Layers = append(cfg.Layers, 1+r.IntN(widest))
	}
	for range cfg.depth() - 1 {
		cfg.PerLayer = append(cfg.PerLayer, hiddenActivations[r.IntN(len(hiddenActivations))])
	}
	if cfg.Output.isSoftmax() {
		cfg.Layers[cfg.depth()]++
	}
	cfg.Loss = []Loss{0, SquaredError, SplitError}[r.IntN(3)]
	return cfg
}
