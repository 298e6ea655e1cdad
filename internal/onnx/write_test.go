package onnx

import (
	"bytes"
	"testing"

	"github.com/backprop/backprop/internal/prepare"
)

func TestEncodeChoosesItsInputType(t *testing.T) {
	scale := func(offset, scale float64) prepare.Scale {
		return prepare.Scale{Offsets: []float64{offset}, Scales: []float64{scale}}
	}
	for i, c := range []struct {
		model Model
		want  elemType
	}{
		{Model{}, elemDouble},
		{Model{Float32: true}, elemFloat},
		{Model{Float32: true, Input: scale(180, 6), Target: scale(-20, -5)}, elemFloat},
		{Model{Float32: true, Input: scale(1.7e9, 3600)}, elemDouble},
		{Model{Float32: true, Target: scale(1.7e9, 3600)}, elemDouble},
		{Model{Float32: true, Input: scale(0, 1e60)}, elemDouble},
		{Model{Float32: true, Input: scale(0, 1e-60)}, elemDouble},
	} {
		m := &c.model
		m.Layers, m.Activations, m.Weights = []int{1, 1}, []string{sigmoid}, []float64{1, 2}
		g := must(parseGraph(must(readWire(bytes.NewReader(must(Encode(m))))), testOptions))
		for _, port := range []string{"input", "output"} {
			if x := must(g.value(port, nil)).(rows); x.elem != c.want || x.dims[0] != freeBatch {
				t.Errorf("case %d: the %s is %v of the shape %v, want %v and a free batch", i, port, x.elem, x.dims, c.want)
			}
		}
	}
}
