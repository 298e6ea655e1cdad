package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/backprop/backprop"
)

var (
	hiddenActivations = []backprop.Activation{backprop.Sigmoid, backprop.Tanh, backprop.ReLU, backprop.LeakyReLU, backprop.Linear, backprop.ELU, backprop.SiLU, backprop.GELU}
	outputActivations = append([]backprop.Activation{backprop.Softmax, backprop.LogSoftmax, backprop.Exp}, hiddenActivations...)
)

// A scaling makes a normaliser for synthetic rows whose values start at base.
type scaling struct {
	name string
	base float64
	make func(*backprop.Matrix) (*backprop.Normalizer, error)
}

var scalings = []scaling{
	{"none", 0, func(*backprop.Matrix) (*backprop.Normalizer, error) { return nil, nil }},
	{"standard", 5, backprop.NewStandard},
	{"timestamps", 1.7e9, backprop.NewStandard},
	{"minmax", -3, func(x *backprop.Matrix) (*backprop.Normalizer, error) { return backprop.NewMinMax(x, -1, 1) }},
	{"shared", 0, func(x *backprop.Matrix) (*backprop.Normalizer, error) { return backprop.NewSharedMinMax(x, 0.01, 1) }},
	{"shares", 0, func(*backprop.Matrix) (*backprop.Normalizer, error) { return backprop.NewShares(), nil }},
	{"clipped", 0, func(*backprop.Matrix) (*backprop.Normalizer, error) { return new(backprop.Normalizer).Clipped(1, 2) }},
	{"all", 0, func(x *backprop.Matrix) (*backprop.Normalizer, error) {
		n, err := backprop.NewShares().Standardized(x)
		if err != nil {
			return nil, err
		}
		return n.Clipped(-1, 0.7)
	}},
}

// exporting writes a network for every pair of activations, scaling and precision.
func exporting(dir string) (networks, error) {
	random := rand.New(rand.NewPCG(1, 1))
	written := map[string]*backprop.Network{}
	for _, hidden := range hiddenActivations {
		for _, output := range outputActivations {
			for _, s := range scalings {
				for _, single := range []bool{false, true} {
					path := filepath.Join(dir, fmt.Sprintf("%v_%v_%s_float32=%v.onnx", hidden, output, s.name, single))
					net, err := export(path, backprop.Config{Hidden: hidden, Output: output, Float32: single}, s, random)
					if err != nil {
						return nil, err
					}
					written[path] = net
				}
			}
		}
	}
	return func(path, _ string) (*backprop.Network, error) { return written[path], nil }, nil
}

// export completes cfg at random, and writes the network and some rows for it.
func export(path string, cfg backprop.Config, s scaling, random *rand.Rand) (net *backprop.Network, err error) {
	rows := func(cols int, base float64) *backprop.Matrix {
		return backprop.NewMatrix(9, cols, nil).Apply(func(float64) float64 { return base + 3*random.Float64() })
	}
	for range 3 + random.IntN(2) {
		cfg.Layers = append(cfg.Layers, 2+random.IntN(20))
	}
	cfg.Slope, cfg.NoBias, cfg.Seed = 0.3*random.Float64(), random.IntN(4) == 0, random.Uint64()
	outputs := cfg.Layers[len(cfg.Layers)-1]
	for j := range outputs {
		cfg.Classes = append(cfg.Classes, fmt.Sprintf("<é \"%d\">\n", j))
	}
	x := rows(cfg.Layers[0], s.base)
	if cfg.InputScale, err = s.make(x); err != nil {
		return nil, err
	}
	if random.IntN(2) == 0 && cfg.Output != backprop.LogSoftmax { // which takes no TargetScale
		if cfg.TargetScale, err = backprop.NewStandard(rows(outputs, s.base)); err != nil {
			return nil, err
		}
	}
	if net, err = backprop.New(cfg); err != nil {
		return nil, err
	}
	inputs := make([][]any, x.Rows())
	for i := range inputs {
		for _, v := range x.Row(i) {
			inputs[i] = append(inputs[i], v)
		}
	}
	return net, write(path, net, inputs)
}

// write writes a network, and the rows to ask it about.
func write(path string, net *backprop.Network, inputs [][]any) error {
	var file bytes.Buffer
	text, err := json.Marshal(record{Inputs: inputs})
	return cmp.Or(err, net.WriteONNX(&file), os.WriteFile(path, file.Bytes(), 0o666), os.WriteFile(recordPath(path), text, 0o666))
}
