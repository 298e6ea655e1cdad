package onnx

import (
	"math"
	"reflect"
	"testing"
)

func TestSpelledOutActivations(t *testing.T) {
	of := func(op string) func(float64) float64 {
		return func(z float64) float64 { return testActivations[op](z, 0, nil) }
	}
	for nodes, want := range map[string]func(float64) float64{
		"y = Elu z":                  of(elu),
		"y = Gelu z":                 of(gelu),
		"y = Swish z":                of(swish),
		"p = Sigmoid z; y = Mul z p": of(swish),
		"b = Mul one z; p = Sigmoid b; m = Mul p z; y = Identity m":                        of(swish),
		"d = Div z root; e = Erf d; a = Add e one; m = Mul z a; y = Mul m half":            of(gelu),
		"d = Div z root; e = Erf d; a = Add e one; m = Mul half a; y = Mul z m":            of(gelu),
		"h = Mul half z; d = Mul z inverse; e = Erf d; a = Add one e; y = Mul h a":         of(gelu),
		"h = Mul half z; n = Neg z; d = Mul n inverse; e = Erfc d; y = Mul h e":            of(gelu),
		"n = Neg z; d = Div n root; e = Erf d; a = Sub one e; m = Mul a z; y = Mul m half": of(gelu),
		// These only look like the usual ones.
		"b = Mul z root; p = Sigmoid b; y = Mul z p":            func(z float64) float64 { return z * logistic(math.Sqrt2*z) },
		"e = Erf z; a = Add e one; y = Mul z a":                 func(z float64) float64 { return z * (1 + math.Erf(z)) },
		"d = Div z root; e = Erf d; a = Sub e one; y = Mul z a": func(z float64) float64 { return z * (math.Erf(z/math.Sqrt2) - 1) },
	} {
		t.Run(nodes, func(t *testing.T) {
			// In a layer of one unit, the bias too is a scaling by one number.
			s := newSketch(1).reals("w", []int64{1, 1}, 2).reals("one", nil, 1).reals("half", nil, 0.5).
				reals("root", nil, math.Sqrt2).reals("inverse", nil, float64(float32(1/math.Sqrt2)))
			file := s.addAll("s = MatMul x w; z = Add s half; " + nodes).file()
			for x := -3.0; x < 3; x += 0.4 {
				wantAnswer(t, file, []float64{x}, []float64{want(2*x + 0.5)}, 1e-14)
			}
		})
	}
}

func TestEveryActivationComesBackAsWritten(t *testing.T) {
	for op := range testActivations {
		for _, single := range []bool{false, true} {
			m := &Model{Layers: []int{1, 2}, Activations: []string{op}, Float32: single, Weights: []float64{1, 2, 3, 4}, Notes: []byte("{}")}
			if op == leakyRelu {
				m.Slope = 0.25
			}
			if got := must(readBytes(must(Encode(m)))); !reflect.DeepEqual(got, m) {
				t.Errorf("got %+v, want %+v", got, m)
			}
		}
	}
}
