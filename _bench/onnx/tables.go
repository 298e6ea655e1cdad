package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/backprop/backprop"
)

// columnKinds draw a cell of a synthetic column. With a reach above 1, numbers go past those
// of training, and categories may be new.
var columnKinds = []func(r *rand.Rand, reach float64) any{
	func(r *rand.Rand, reach float64) any { return 50 + 10*reach*r.NormFloat64() },
	func(r *rand.Rand, reach float64) any { return math.Exp(2 * reach * r.NormFloat64()) },
	func(r *rand.Rand, reach float64) any { return 1.7e9 + 1e5*reach*r.Float64() },
	func(r *rand.Rand, reach float64) any { return math.Round(1e9 * reach * (r.Float64() - 0.3)) }, // a time
	func(_ *rand.Rand, reach float64) any { return reach },                                         // constant in training
	func(r *rand.Rand, reach float64) any { return fmt.Sprintf("<é \"%d\">\n", r.IntN(int(3*reach))) },
	func(r *rand.Rand, reach float64) any { return fmt.Sprint("town ", r.IntN(int(40*reach))) },
}

const timeKind = 3 // its place in columnKinds

// exportingTables writes networks that were trained on tables with text and gaps. Python is
// given the text, and turns it into numbers as the manual says.
func exportingTables(dir string) (networks, error) {
	random := rand.New(rand.NewPCG(2, 1))
	written := map[string]*backprop.Network{}
	for i := range 200 {
		data, test := syntheticTable(random)
		cfg := backprop.Config{Layers: []int{len(data.Columns), 8, 1}, Output: backprop.Linear, Float32: i%2 == 0, NoBias: i%5 == 0, Classes: []string{"y"}}
		net, err := fitted(cfg, data)
		switch {
		case err != nil:
		case i%10 == 9 && len(data.Columns) > 2: // one or two may be constants
			net, err = learned(data, []backprop.Activation{0, backprop.Exp}[i/10%2])
		case i%3 == 0:
			net, err = withKnots(net, random)
		case i%3 == 1:
			net, err = streamed(cfg, data, random)
		}
		path := filepath.Join(dir, fmt.Sprint(i, ".onnx"))
		if err == nil {
			err = write(path, net, test)
		}
		if err != nil {
			return nil, err
		}
		written[path] = net
	}
	return func(path, _ string) (*backprop.Network, error) {
		file, err := os.ReadFile(path) // as the onnx package saved it again
		if err == nil {
			_, err = backprop.ReadONNX(bytes.NewReader(file))
		}
		return written[path], err
	}, nil
}

func fitted(cfg backprop.Config, data backprop.Dataset) (*backprop.Network, error) {
	net, err := backprop.New(cfg)
	if err != nil {
		return nil, err
	}
	_, err = net.Fit(context.Background(), data, backprop.FitOptions{Optimizer: backprop.Adam{}, Epochs: 2})
	return net, err
}

// learned returns a network from Learn whose answers are never negative.
func learned(data backprop.Dataset, output backprop.Activation) (*backprop.Network, error) {
	data.Targets = data.Targets.Apply(func(y float64) float64 { return max(y, 0) })
	net, _, err := backprop.Learn(context.Background(), backprop.Config{Output: output, Classes: []string{"y"}}, data, backprop.FitOptions{Epochs: 2})
	return net, err
}

// streamed returns a network that has only met Train, and lists few of the categories or none.
func streamed(cfg backprop.Config, data backprop.Dataset, r *rand.Rand) (*backprop.Network, error) {
	for _, column := range data.Columns {
		if len(column.Categories) > 0 {
			column.Hashed = []int{0, 1, 37}[r.IntN(3)]
			column.Categories = column.Categories[:1]
			if column.Hashed > 0 && r.IntN(2) == 0 {
				column.Categories = nil
			}
		}
		cfg.Columns = append(cfg.Columns, column)
	}
	net, err := backprop.New(cfg)
	for i := 0; err == nil && i < data.Inputs.Rows(); i++ {
		err = net.Train(data.Inputs.Row(i), data.Targets.Row(i))
	}
	return net, err
}

// syntheticTable returns a table of random columns to train on, and rows to ask about.
func syntheticTable(r *rand.Rand) (data backprop.Dataset, test [][]any) {
	const trainRows, testRows = 300, 30
	cells := make([][]any, trainRows+testRows)
	for range 1 + r.IntN(6) {
		kind := r.IntN(len(columnKinds))
		draw, column := columnKinds[kind], backprop.Column{Optional: r.IntN(3) == 0, Time: kind == timeKind}
		for i := range cells {
			cell := draw(r, float64(1+2*(i/trainRows)))
			if column.Optional && r.IntN(5) == 0 {
				cell = nil
			}
			if name, ok := cell.(string); ok && i < trainRows && !slices.Contains(column.Categories, name) {
				column.Categories = append(column.Categories, name)
			}
			cells[i] = append(cells[i], cell)
		}
		data.Columns = append(data.Columns, column)
	}
	data.Inputs = backprop.NewMatrix(trainRows, len(data.Columns), nil)
	for i := range trainRows {
		copy(data.Inputs.Row(i), rowOf(cells[i]))
	}
	data.Targets = backprop.NewMatrix(trainRows, 1, nil).Apply(func(float64) float64 { return r.NormFloat64() })
	return data, cells[trainRows:]
}

// withKnots returns a network like net, with random weights, knots in its numbers, and a difference of two.
func withKnots(net *backprop.Network, r *rand.Rand) (*backprop.Network, error) {
	cfg := net.Config()
	var form map[string]any
	text, err := json.Marshal(cfg.InputScale)
	if err := cmp.Or(err, json.Unmarshal(text, &form)); err != nil {
		return nil, err
	}
	knots := make([][]float64, cfg.Layers[0])
	var numbers []int
	for j := range knots {
		if knots[j] = []float64{}; len(cfg.Columns) == 0 || cfg.Columns[j].Categories == nil {
			knots[j] = []float64{-2, -r.Float64(), 0, r.Float64(), 3}
			numbers = append(numbers, j)
		}
	}
	form["Knots"] = knots
	if len(numbers) > 1 {
		difference := map[string]any{"A": numbers[0], "B": numbers[1], "Ratio": r.Float64(), "Knots": []float64{-100, -1, 0, 2, 1000}}
		form["Differences"] = []any{difference}
	}
	text, err = json.Marshal(form)
	if err := cmp.Or(err, json.Unmarshal(text, cfg.InputScale)); err != nil {
		return nil, err
	}
	if net, err = backprop.New(cfg); err != nil {
		return nil, err
	}
	weights := net.Weights()
	for i := range weights {
		weights[i] = r.Float64() - 0.5
	}
	return net, net.SetWeights(weights)
}
