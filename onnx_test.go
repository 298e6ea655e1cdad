package backprop

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"
)

// randomONNXNetwork returns a network with any scaling and with awkward names.
func randomONNXNetwork(r *rand.Rand, widest int) *Network {
	cfg := randomConfig(r, widest)
	scaling := func(cols int, shares bool) *Normalizer {
		n := &Normalizer{}
		if r.IntN(3) > 0 {
			n = must(NewNormalizer(uniform(r, cols, -2, 2), uniform(r, cols, -3, 3)))
		}
		if n.shares = shares; r.IntN(3) == 0 {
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
	} else {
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
		net := randomONNXNetwork(r, 12)
		again, err := readONNXBytes(onnxBytesOf(net))
		noError(t, err)
		if got, want := spelledOut(again.Config()), spelledOut(net.Config()); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
		}
		wantClose(t, seed, again.Weights(), net.Weights(), 0)
		input := uniform(r, net.Config().Layers[0], 0, 2)
		wantClose(t, seed, must(again.Query(input)), must(net.Query(input)), 0)
	}
}

func TestWriteONNXTakesSharesBeforeAFit(t *testing.T) {
	net := must(New(Config{Layers: []int{2, 3, 1}, Shares: true}))
	input := []float64{300, 100}
	wantClose(t, "shares", must(must(readONNXBytes(onnxBytesOf(net))).Query(input)), must(net.Query(input)), 0)
}

func TestWriteONNXChoosesItsInputType(t *testing.T) {
	scale := func(offset, scale float64) *Normalizer {
		return must(NewNormalizer([]float64{offset}, []float64{scale}))
	}
	for i, c := range []struct {
		cfg  Config
		want onnxType
	}{
		{Config{}, onnxDouble},
		{Config{Float32: true}, onnxFloat},
		{Config{Float32: true, InputScale: scale(180, 6), TargetScale: scale(-20, -5)}, onnxFloat},
		{Config{Float32: true, InputScale: scale(1.7e9, 3600)}, onnxDouble},
		{Config{Float32: true, TargetScale: scale(1.7e9, 3600)}, onnxDouble},
		{Config{Float32: true, InputScale: scale(0, 1e60)}, onnxDouble},
		{Config{Float32: true, InputScale: scale(0, 1e-60)}, onnxDouble},
	} {
		c.cfg.Layers = []int{1, 1}
		file := must(readWire(bytes.NewReader(onnxBytesOf(must(New(c.cfg))))))
		g := must(parseONNXGraph(file))
		for _, port := range []string{"input", "output"} {
			if rows := must(g.value(port, nil)).(onnxRows); rows.elem != c.want || rows.dims[0] != onnxFreeBatch {
				t.Errorf("case %d: the %s is %v of the shape %v, want %v and a free batch", i, port, rows.elem, rows.dims, c.want)
			}
		}
	}
}

func TestWriteONNXErrors(t *testing.T) {
	wantWriteErrors(t, must(New(Config{Layers: []int{1, 1}})).WriteONNX)
	wantError(t, new(Network).WriteONNX(io.Discard), ErrValue)
}
