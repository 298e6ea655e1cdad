package onnx

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// wantSoundOrRefused checks that a file is refused in one line of plain text, or gives a
// model that survives an export. It reports whether the file was read.
func wantSoundOrRefused(t *testing.T, file []byte) bool {
	t.Helper()
	m, err := readBytes(file)
	if err != nil {
		if wantRefusal(t, err, ""); strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' }) {
			t.Fatalf("the error %q holds a control character", err)
		}
		return false
	}
	again := must(Encode(m))
	if final := must(Encode(must(readBytes(again)))); len(final) != len(again) {
		t.Fatalf("an export of %d bytes comes back as one of %d", len(again), len(final))
	}
	return true
}

func FuzzRead(f *testing.F) {
	for _, file := range refusals() {
		if len(file) < 1000 {
			f.Add(file)
		}
	}
	for seed := range uint64(50) {
		f.Add(randomGraph(seeded(seed)))
	}
	f.Fuzz(func(t *testing.T, file []byte) { wantSoundOrRefused(t, file) })
}

// randomGraph wires known operators at random, which mutating bytes seldom does.
// In the nodes' forms, "." is the last value and "?" is any.
func randomGraph(r *rand.Rand) []byte {
	s := newSquare()
	s.nodes, s.opset = nil, []int64{11, 13, 17}[r.IntN(3)]
	s.dims = [][]int64{{0, 2}, {0, 2}, {2, 2}, {1, 2}, {2}, {0, 1, 2}, {0, 2, 1}, {0, 2, 2}, {0}}[r.IntN(9)]
	for _, name := range []string{"a", "b"} {
		values := make([]float64, r.IntN(4))
		for i := range values {
			values[i] = float64(r.IntN(4) - 1)
		}
		s.list(name, values...)
	}
	forms := []string{
		"MatMul . w", "MatMul . column", "Gemm . w ?", "Gemm . ?", "Add . ?", "Sub ? .", "Mul . ?", "Div . ?", "Max ? .",
		"Erf .", "Exp .", "Neg .", "Gelu .", "Elu .", "Swish .", "LogSoftmax . axis", "Mul ? .", "Tanh .", "Sigmoid .", "Softmax .", "Softmax . axis", "BatchNormalization . v mask v v", "Clip . ? ?", "ReduceSum . a",
		"Flatten . axis", "Reshape . a", "Reshape ? .", "Squeeze .", "Squeeze . b", "Unsqueeze . b", "Transpose ?", "Dropout . ?",
		"Shape .", "Gather . a", "Concat ? . axis", "ArgMax . axis", "ml:ArrayFeatureExtractor a .", "ml:ZipMap .", "ml:Scaler .",
	}
	names := []string{"_", "a", "w", "column", "v", "one", "half", "x"}
	for i := range 1 + r.IntN(5) {
		form := forms[r.IntN(len(forms))]
		if i < 2 && r.IntN(2) == 0 {
			form = forms[0]
		}
		var attributes []wireBuilder
		form, hasAxis := strings.CutSuffix(form, " axis")
		if hasAxis {
			attributes = append(attributes, intAttribute("axis", r.Int64N(5)-2))
		}
		form = strings.Replace(form, ".", names[len(names)-1], 1)
		for strings.Contains(form, "?") {
			form = strings.Replace(form, "?", names[r.IntN(len(names))], 1)
		}
		names = append(names, fmt.Sprint("n", i))
		s.add(names[len(names)-1]+" = "+form, attributes...)
	}
	return s.file(names[len(names)-1])
}

func TestReadOfRandomGraphs(t *testing.T) {
	r, count := seeded(1), 0
	for range 4000 {
		if wantSoundOrRefused(t, randomGraph(r)) {
			count++
		}
	}
	if count < 200 {
		t.Errorf("only %d graphs were read", count)
	}
}
