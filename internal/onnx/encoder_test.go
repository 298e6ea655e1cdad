package onnx

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/prepare"
)

// randomEncodedModel returns one linear layer behind an encoder with any kinds of column.
func randomEncodedModel(r *rand.Rand) *Model {
	count := 1 + r.IntN(5)
	columns := make([]prepare.Column, count)
	s := prepare.Scale{Offsets: uniform(r, count, -1, 1), Scales: uniform(r, count, 0.5, 2), Clips: r.IntN(2) == 0, Lo: -2, Hi: 3}
	if r.IntN(3) > 0 {
		s.Tails = make([]prepare.Tail, count)
	}
	if r.IntN(2) == 0 {
		s.Knots = make([][]float64, count)
	}
	for j := range columns {
		columns[j].Optional = r.IntN(2) == 0
		for k := range r.IntN(2) * (1 + r.IntN(20)) {
			columns[j].Categories = append(columns[j].Categories, category.Number(fmt.Sprint(k)))
		}
		if s.Tails != nil {
			s.Tails[j] = prepare.Tail{Lo: -r.Float64(), Hi: r.Float64(), Width: float64(r.IntN(3)) / 2}
		}
		if s.Knots != nil && r.IntN(3) > 0 {
			s.Knots[j] = slices.Sorted(slices.Values(uniform(r, 2+r.IntN(5), -2, 2)))
		}
	}
	for range min(count-1, r.IntN(3)) {
		pair, knots := r.Perm(count), slices.Sorted(slices.Values(uniform(r, 2+r.IntN(5), -2, 2)))
		if columns[pair[0]].IsCategorical() || columns[pair[1]].IsCategorical() {
			continue
		}
		s.Differences = append(s.Differences, prepare.Difference{A: pair[0], B: pair[1], Ratio: r.NormFloat64(), Knots: knots})
	}
	e, units := prepare.NewEncoder(s, columns, count), 1+r.IntN(3)
	m := &Model{Layers: []int{count, units}, Activations: []string{Linear}, NoBias: r.IntN(3) == 0, Encoder: e, Notes: []byte("{}")}
	perUnit := e.Dense + e.Slots
	if !m.NoBias {
		perUnit++
	}
	m.Weights = uniform(r, units*perUnit, -1, 1)
	return m
}

func readEncoded(file []byte, e *prepare.Encoder) (*Model, error) {
	options := testOptions
	options.Encoder = func([]byte, int) (*prepare.Encoder, error) { return e, nil }
	return Read(bytes.NewReader(file), options)
}

func TestEncodedModelComesBack(t *testing.T) {
	for seed := range uint64(80) {
		m := randomEncodedModel(seeded(seed))
		if got, err := readEncoded(must(Encode(m)), m.Encoder); err != nil || !reflect.DeepEqual(got, m) {
			t.Fatalf("seed %d: got %+v, want %+v: %v", seed, got, m, err)
		}
	}
}

func TestGraphMustBeWhatTheNotesDescribe(t *testing.T) {
	r := seeded(1)
	for range 40 {
		m := randomEncodedModel(r)
		file := must(Encode(m))
		_, err := readEncoded(bytes.ReplaceAll(file, []byte("Where"), []byte("Other")), m.Encoder)
		if bytes.Contains(file, []byte("Where")) {
			wantRefusal(t, err, "editing or optimising")
		}
		for _, f := range m.Encoder.Fields {
			if f.Categories != nil {
				f.Categories[0]++
			}
		}
		for j := range m.Encoder.Scale.Offsets {
			m.Encoder.Scale.Offsets[j]++
		}
		_, err = readEncoded(file, m.Encoder)
		wantRefusal(t, err, "editing or optimising")
		_, err = readBytes(file) // as if the notes were lost
		if m.Encoder.Slots > 0 {
			wantRefusal(t, err, "node")
		}
	}
}

// The reader never works out what these nodes do, so this test runs them.
func TestEncodedGraphAgreesWithTheEncoder(t *testing.T) {
	for seed := range uint64(80) {
		r := seeded(seed)
		m := randomEncodedModel(r)
		e, body := m.Encoder, must(readWire(bytes.NewReader(must(Encode(m))))).child(modelGraph)
		for range 8 {
			row := uniform(r, len(e.Fields), -6, 6)
			for j, f := range e.Fields {
				if f.Categories != nil {
					row[j] = category.Number(fmt.Sprint(r.IntN(len(f.Categories) + 2)))
				}
				if f.Optional && r.IntN(4) == 0 {
					row[j] = math.NaN()
				}
			}
			encoded := prepare.Encoded[float64]{Dense: make([]float64, e.Dense+e.Slots), Slots: make([]int, e.Lookups), Amounts: make([]float64, e.Lookups)}
			if !prepare.NewScratch[float64](e, -1e9, 1e9).Encode(&encoded, row) {
				t.Fatalf("%v is refused", row)
			}
			for i, slot := range encoded.Slots {
				encoded.Dense[e.Dense+slot] += encoded.Amounts[i]
			}
			got, want := runOneRow(body, row), answerOf(m, encoded.Dense)
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-11 }) {
				t.Fatalf("seed %d: %v gives %v, want %v", seed, row, got, want)
			}
		}
	}
}

// runOneRow runs the nodes that encodedLayer writes, by their definitions in the standard.
// With one row, each edge is a vector, or a constant matrix; true is 1.
func runOneRow(body wireMessage, row []float64) []float64 {
	values := map[string][]float64{inputName: row}
	for _, m := range body.children(graphConstant, maxItems) {
		values[m.text(tensorName)] = must(decodeTensor(m)).asReals(elemDouble).reals
	}
	units := int(body.child(graphOutput).child(valueType).child(typeTensor).child(typeShape).children(shapeDim, 2)[1].integer(dimSize))
	for _, m := range body.children(graphNode, maxItems) {
		n := parseNode(m, nil)
		var in [][]float64
		var out []float64
		size := 0
		for _, name := range n.inputs {
			in, size = append(in, values[name]), max(size, len(values[name]))
		}
		switch n.op {
		case "Concat":
			out = slices.Concat(in...)
		case "Gather":
			width := 1
			if n.inputs[0] == tableName {
				width = units
			}
			for _, i := range in[1] {
				out = append(out, in[0][int(i)*width:][:width]...)
			}
		case "Gemm":
			out = make([]float64, units)
			for i, w := range in[1] {
				out[i/len(in[0])] += w * in[0][i%len(in[0])]
			}
		case "ReduceSum":
			out = make([]float64, units)
			for i, v := range in[0] {
				out[i%units] += v
			}
		default:
			for i := range size {
				x := [3]float64{2: math.Inf(1)}
				for k, operand := range in {
					x[k] = operand[i%len(operand)]
				}
				out = append(out, elementwise(n.op, x[0], x[1], x[2]))
			}
		}
		values[n.outputs[0]] = out
	}
	return values[outputName]
}

func elementwise(op string, a, b, c float64) float64 {
	choose := func(condition bool, yes, no float64) float64 {
		if condition {
			return yes
		}
		return no
	}
	result, known := map[string]float64{
		"Identity": a, "Add": a + b, "Sub": a - b, "Mul": a * b, "Div": a / b, "Min": min(a, b), "Max": max(a, b), "Clip": min(max(a, b), c),
		"Abs": math.Abs(a), "Log": math.Log(a), "Sign": float64(cmp.Compare(a, 0)), "Where": choose(a == 1, b, c),
		"IsNaN": choose(math.IsNaN(a), 1, 0), "Less": choose(a < b, 1, 0), "Equal": choose(a == b, 1, 0),
	}[op]
	if !known {
		panic("no definition of " + op)
	}
	return result
}
