package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/backprop/backprop"
)

// A tableShape describes a synthetic table. With no classes, its target is a number.
type tableShape struct{ rows, columns, classes int }

var tableShapes = []tableShape{{300, 5, 0}, {5000, 24, 3}, {2000, 300, 0}, {100000, 12, 2}}

// A learned is a network that Learn made, with its table in each form that calls take.
type learned struct {
	subject
	text   []byte
	record map[string]string
	file   []byte
	onnx   []byte
}

// newLearned makes a table in which one column in four is a category, one in four has gaps, and
// one in four is skewed.
func newLearned(shape tableShape) learned {
	random := rand.New(rand.NewPCG(3, 4))
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	names := make([]string, shape.columns+1)
	for j := range names {
		names[j] = fmt.Sprint("x", j)
	}
	check(writer.Write(names))
	cells := make([]string, len(names))
	for range shape.rows {
		sum := 0.3 * random.NormFloat64()
		for j := range shape.columns {
			x := random.NormFloat64()
			sum += math.Sin(x+float64(j)) / float64(1+j)
			switch {
			case j%4 == 1:
				cells[j] = fmt.Sprint("level ", int(x*float64(min(j, 20))))
			case j%4 == 2 && random.IntN(10) == 0:
				cells[j] = ""
			case j%4 == 3:
				cells[j] = strconv.FormatFloat(math.Exp(x), 'f', 4, 64)
			default:
				cells[j] = strconv.FormatFloat(x, 'f', 4, 64)
			}
		}
		cells[shape.columns] = strconv.FormatFloat(sum, 'f', 4, 64)
		if shape.classes > 0 {
			cells[shape.columns] = fmt.Sprint("class ", int(math.Abs(2*sum))%shape.classes)
		}
		check(writer.Write(cells))
	}
	writer.Flush()

	l := learned{text: text.Bytes(), record: map[string]string{}}
	for j, cell := range cells[:shape.columns] {
		l.record[names[j]] = cell
	}
	l.data = must(backprop.ReadCSV(bytes.NewReader(l.text), backprop.CSVOptions{}))
	l.net = l.learn()
	l.file = must(l.net.MarshalBinary())
	var onnx bytes.Buffer
	check(l.net.WriteONNX(&onnx))
	l.onnx = onnx.Bytes()
	return l
}

func (l learned) learn() *backprop.Network {
	net, _, err := backprop.Learn(context.Background(), backprop.Config{}, l.data, backprop.FitOptions{})
	check(err)
	return net
}

// A timedCall returns what to time, or nil if it does not apply.
type timedCall struct {
	name string
	of   func(l learned) func()
}

// onRows returns a call that cycles over the first rows.
func onRows(name string, call func(net *backprop.Network, input []float64) error) timedCall {
	return timedCall{name, func(l learned) func() {
		if call(l.net, l.data.Inputs.Row(0)) != nil {
			return nil
		}
		i := 0
		return func() {
			i = (i + 1) % 16
			check(call(l.net, l.data.Inputs.Row(i)))
		}
	}}
}

func whole(name string, call func(l learned)) timedCall {
	return timedCall{name, func(l learned) func() { return func() { call(l) } }}
}

func errorOf[V any](_ V, err error) error { return err }

var rowCalls = []timedCall{
	whole("Row", func(l learned) { must(l.net.Row(l.record)) }),
	{"QueryInto", learned.queryInto},
	onRows("Classify", func(net *backprop.Network, input []float64) error { return errorOf(net.Classify(input)) }),
	onRows("Outside", func(net *backprop.Network, input []float64) error { return errorOf(net.Outside(input)) }),
	onRows("Interval", func(net *backprop.Network, input []float64) error {
		_, _, err := net.Interval(input, 0.9)
		return err
	}),
	onRows("Explain", func(net *backprop.Network, input []float64) error {
		_, _, err := net.Explain(input, 0)
		return err
	}),
	{"Train", func(l learned) func() {
		train := l.train()
		for range 16 { // The first step on a category that a column does not list copies the weights.
			train()
		}
		return train
	}},
}

var tableCalls = []timedCall{
	whole("ReadCSV", func(l learned) { must(backprop.ReadCSV(bytes.NewReader(l.text), backprop.CSVOptions{})) }),
	whole("Network.ReadCSV", func(l learned) { must(l.net.ReadCSV(bytes.NewReader(l.text), backprop.CSVOptions{})) }),
	whole("Split", func(l learned) {
		_, _, err := l.data.Split(0.2, 1)
		check(err)
	}),
	whole("Correlations", func(l learned) { must(l.data.Correlations()) }),
	{"QueryBatch", learned.queryBatch},
	whole("Evaluate", func(l learned) { must(l.net.Evaluate(l.data)) }),
	whole("Importance", func(l learned) { must(l.net.Importance(l.data)) }),
	whole("Learn", func(l learned) { l.learn() }),
	{"Fit again, on a tenth", func(l learned) func() {
		_, tenth, err := l.data.Split(0.1, 1)
		check(err)
		for i := range tenth.Inputs.Rows() { // These must not pass for the rows that it has learned.
			tenth.Inputs.Set(i, 0, tenth.Inputs.At(i, 0)+0.01)
		}
		return subject{l.net, tenth}.fit(backprop.FitOptions{})
	}},
	whole("Clone", func(l learned) { l.net.Clone() }),
	whole("Save", func(l learned) { check(l.net.Save(io.Discard)) }),
	whole("Load", func(l learned) { must(backprop.Load(bytes.NewReader(l.file))) }),
	whole("Summary", func(l learned) { l.net.Summary() }),
	whole("WriteGo", func(l learned) { check(l.net.WriteGo(io.Discard, "model", "Answer")) }),
	whole("WriteONNX", func(l learned) { check(l.net.WriteONNX(io.Discard)) }),
	whole("ReadONNX", func(l learned) { must(backprop.ReadONNX(bytes.NewReader(l.onnx))) }),
}

// calls times each call of a service on networks from Learn.
func calls() {
	var tables []learned
	var names []string
	for _, shape := range tableShapes {
		tables = append(tables, newLearned(shape))
		names = append(names, fmt.Sprintf("%d × %d", shape.rows, shape.columns))
	}
	for _, part := range []struct {
		title string
		unit  time.Duration
		calls []timedCall
	}{
		{"µs for one row", time.Microsecond, rowCalls},
		{"ms for the table or the network", time.Millisecond, tableCalls},
	} {
		header(append([]string{part.title}, names...)...)
		for _, call := range part.calls {
			times := make([]float64, len(tables))
			for i, table := range tables {
				times[i] = timeOf(call.of(table)) / float64(part.unit)
			}
			row(call.name, times...)
		}
		fmt.Println()
	}
}

// timeOf is fastest, with one round for a slow call. It returns NaN for no call.
func timeOf(call func()) float64 {
	if call == nil {
		return math.NaN()
	}
	once := fastest(1, call)[0]
	if once > float64(time.Second/4) {
		return once
	}
	return fastest(3, call)[0]
}
