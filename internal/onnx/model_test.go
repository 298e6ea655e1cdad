package onnx

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/prepare"
)

var testOptions = Options{
	Activations: slices.Sorted(maps.Keys(testActivations)),
	Encoder:     func([]byte, int) (*prepare.Encoder, error) { return nil, nil },
	CheckLayers: func(layers []int) error {
		if len(layers) > 100 || slices.Max(layers) > 1000 {
			return FormatError("too many layers or units")
		}
		return nil
	},
}

// testActivations are the plain definitions, at the sum z of a layer whose sums are all.
var testActivations = map[string]func(z, slope float64, all []float64) float64{
	sigmoid:    func(z, _ float64, _ []float64) float64 { return logistic(z) },
	"Tanh":     func(z, _ float64, _ []float64) float64 { return math.Tanh(z) },
	exp:        func(z, _ float64, _ []float64) float64 { return math.Exp(z) },
	relu:       func(z, _ float64, _ []float64) float64 { return max(z, 0) },
	leakyRelu:  func(z, slope float64, _ []float64) float64 { return max(z, slope*z) },
	elu:        func(z, _ float64, _ []float64) float64 { return max(z, 0) + math.Expm1(min(z, 0)) },
	swish:      func(z, _ float64, _ []float64) float64 { return z * logistic(z) },
	gelu:       func(z, _ float64, _ []float64) float64 { return z * (1 + math.Erf(z/math.Sqrt2)) / 2 },
	logSoftmax: func(z, _ float64, all []float64) float64 { return z - math.Log(sum(all, math.Exp)) },
	softmax:    func(z, _ float64, all []float64) float64 { return math.Exp(z) / sum(all, math.Exp) },
}

func logistic(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

func sum(values []float64, f func(float64) float64) (total float64) {
	for _, v := range values {
		total += f(v)
	}
	return total
}

// answerOf works out what the documentation of Model says that it gives.
func answerOf(m *Model, raw []float64) []float64 {
	x, weights := slices.Clone(raw), m.Weights
	for j := range x {
		if m.Input.Shares {
			x[j] /= sum(raw, math.Abs)
		}
		if m.Input.Scales != nil {
			x[j] = (x[j] - m.Input.Offsets[j]) / m.Input.Scales[j]
		}
		if m.Input.Clips {
			x[j] = min(max(x[j], m.Input.Lo), m.Input.Hi)
		}
	}
	for layer, op := range m.Activations {
		if !m.NoBias {
			x = slices.Insert(x, 0, 1)
		}
		sums := make([]float64, m.Layers[layer+1])
		for unit := range sums {
			for _, source := range x {
				sums[unit], weights = sums[unit]+weights[0]*source, weights[1:]
			}
		}
		if x = slices.Clone(sums); op != Linear {
			for unit, z := range sums {
				x[unit] = testActivations[op](z, m.Slope, sums)
			}
		}
	}
	for j, scale := range m.Target.Scales {
		x[j] = x[j]*scale + m.Target.Offsets[j]
	}
	return x
}

func readBytes(file []byte) (*Model, error) { return Read(bytes.NewReader(file), testOptions) }

// wantAnswer fails unless the file answers so, to within a tolerance that is relative above 1.
func wantAnswer(t *testing.T, file []byte, input, want []float64, tolerance float64) {
	t.Helper()
	m, err := readBytes(file)
	if err != nil {
		t.Fatal(err)
	}
	got := answerOf(m, input)
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance*max(1, math.Abs(b)) }) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func wantRefusal(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bad, ok := err.(FormatError); !ok || !strings.Contains(string(bad), phrase) {
			t.Fatalf("got %v, want a FormatError with %q", err, phrase)
		}
	}
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func uniform(r *rand.Rand, n int, lo, hi float64) (values []float64) {
	for range n {
		values = append(values, lo+(hi-lo)*r.Float64())
	}
	return values
}
