package onnx

import (
	"cmp"
	"slices"

	"github.com/backprop/backprop/internal/prepare"
)

var errEdited = formatErrorf("the nodes that prepare the inputs are not those that the metadata %q describes; read the file as WriteONNX wrote it, before any editing or optimising", notesKey)

// readEncodedLayer checks that the graph starts with what encodedLayer writes for e, and
// makes the chain start there, with a row of dense inputs and slots.
func (g *graph) readEncodedLayer(e *prepare.Encoder) error {
	raw, ok := g.values[inputName].(rows)
	maker := g.makers[sumsName]
	if !ok || maker == nil || len(raw.dims) != 2 || !raw.elem.isReal() || g.opset < writtenOpset {
		return errEdited
	}
	layer, units, noBias := g.encodedWeights(e)
	if units == 0 {
		return errEdited
	}
	b := newBuilder(raw.elem)
	b.encodedLayer(e, layer.reals, units, noBias, layer.elem)
	if !g.holds(wireMessage{b.graph, new(error)}) {
		return errEdited
	}

	d, sources := &denseLayer{elem: layer.elem, byUnit: true, gain: 1}, e.Dense+e.Slots
	var biases []float64
	for unit := range slices.Chunk(layer.reals, len(layer.reals)/units) {
		biases, d.weights = append(biases, unit[0]), append(d.weights, unit[len(unit)-sources:]...)
	}
	if !noBias {
		d.bias = func(unit int) float64 { return biases[unit] }
	}
	sums := rows{step: &step{width: sources}, elem: layer.elem, dims: []int64{raw.dims[0], int64(units)}}.then(maker, d)
	sums.step.width = units
	g.values[sumsName] = sums
	delete(g.values, inputName) // no other path may lead to it
	return nil
}

// encodedWeights puts the first layer's weights back in the order of Model.Weights. It
// gives no units if their sizes do not suit e.
func (g *graph) encodedWeights(e *prepare.Encoder) (layer tensor, units int, noBias bool) {
	named := func(name string) tensor {
		if g.constants[name].data == nil {
			return tensor{}
		}
		t, _ := decodeTensor(g.constants[name]) // holds refuses a damaged one
		return t
	}
	l, matrix, table, biases := layoutOf(e), named(gemmWeightsName), named(tableName), named(biasesName)
	units = (len(matrix.reals) + len(table.reals)) / (e.Dense + e.Slots)
	noBias = biases.reals == nil
	if len(matrix.reals) != units*len(l.gemmSources) || len(table.reals) != units*len(l.tableSources) || !noBias && len(biases.reals) != units {
		return tensor{}, 0, false
	}
	if layer.elem = matrix.elem; len(matrix.reals) == 0 {
		layer.elem = table.elem
	}
	sources := make([]float64, e.Dense+e.Slots)
	for unit := range units {
		for i, source := range l.gemmSources {
			sources[source] = matrix.reals[unit*len(l.gemmSources)+i]
		}
		for row, source := range l.tableSources {
			sources[source] = table.reals[row*units+unit]
		}
		if !noBias {
			layer.reals = append(layer.reals, biases.reals[unit])
		}
		layer.reals = append(layer.reals, sources...)
	}
	return layer, units, noBias
}

// holds reports whether g has every node and constant of another graph. It compares their
// meanings, since other programs save the same fields in another order.
func (g *graph) holds(other wireMessage) bool {
	for _, m := range other.children(graphConstant, maxItems) {
		found := g.constants[m.text(tensorName)]
		if found.data == nil {
			return false
		}
		got, err := decodeTensor(found)
		want, wantErr := decodeTensor(m)
		sameReal := func(a, b float64) bool { return cmp.Compare(a, b) == 0 } // NaN included
		if err != nil || wantErr != nil || got.elem != want.elem || !slices.Equal(got.dims, want.dims) || !slices.Equal(got.integers, want.integers) || !slices.EqualFunc(got.reals, want.reals, sameReal) {
			return false
		}
	}
	sameAttribute := func(a, b wireMessage) bool { // those written are all integers
		return a.text(attrName) == b.text(attrName) && a.integer(attrKind) == b.integer(attrKind) && a.integer(attrInt) == b.integer(attrInt)
	}
	for _, m := range other.children(graphNode, maxItems) {
		want := parseNode(m, nil)
		got := g.makers[want.outputs[0]]
		if got == nil || got.op != want.op || got.domain != "" || !slices.Equal(got.inputs, want.inputs) || !slices.Equal(got.outputs, want.outputs) || !slices.EqualFunc(got.unread, want.unread, sameAttribute) {
			return false
		}
	}
	return true
}
