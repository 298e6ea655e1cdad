package onnx

import (
	"cmp"
	"io"
	"slices"
)

// Options say what the caller can make a network of.
type Options struct {
	Activations []string          // the operators that may follow a layer
	CheckLayers func([]int) error // sees Model.Layers before any weights are allocated
}

// Read reads a file. Its error is a FormatError, or that of r or of CheckLayers.
func Read(r io.Reader, options Options) (*Model, error) {
	file, err := readWire(r)
	if err != nil {
		return nil, err
	}
	m, err := decodeModel(file, options)
	if err := cmp.Or(*file.err, err); err != nil { // damage explains whatever followed it
		return nil, err
	}
	return m, nil
}

func decodeModel(file wireMessage, options Options) (*Model, error) {
	g, err := parseGraph(file, options)
	if err != nil {
		return nil, err
	}
	last, labels, err := g.answer()
	if err != nil {
		return nil, err
	}
	m, err := fold(last, options.CheckLayers)
	if err != nil {
		return nil, err
	}
	m.Labels = labels
	for _, entry := range file.children(modelMetadata, maxItems) {
		if entry.text(entryKey) == notesKey {
			m.Notes = entry.bytes(entryValue)
		}
	}
	return m, nil
}

// answer returns the step that gives the graph's scores, and their labels if any.
// Every output must be those scores or a decision on them.
func (g *graph) answer() (last *step, labels []string, err error) {
	scored := false
	for _, name := range g.outputs {
		carried, err := g.value(name, nil)
		if err != nil {
			return nil, nil, err
		}
		var v decision
		switch carried := carried.(type) {
		case rows:
			v = decision{of: carried.step, kind: kindScores}
		case decision:
			v = carried
		default:
			return nil, nil, g.makers[name].refuse("a network gives no such output")
		}
		switch {
		case last != nil && v.of != last:
			return nil, nil, cmp.Or(v.of.node, last.node).refuse("it leads to a second output, so the graph branches; export one output")
		case labels != nil && v.labels != nil && !slices.Equal(labels, v.labels):
			return nil, nil, g.makers[name].refuse("its labels differ from those of another output")
		case v.labels != nil:
			labels = v.labels
		}
		last, scored = v.of, scored || v.kind == kindScores || v.kind == kindPair || v.kind == kindScoreMap
	}
	switch {
	case last == nil:
		return nil, nil, formatErrorf("the ONNX graph has no output")
	case !scored:
		return nil, nil, g.makers[g.outputs[0]].refuse("the graph gives only the winning class; export the scores too")
	}
	return last, labels, nil
}
