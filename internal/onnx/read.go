package onnx

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/backprop/backprop/internal/prepare"
)

// Options say what the caller can make a network of.
type Options struct {
	Activations []string          // the operators that may follow a layer
	CheckLayers func([]int) error // sees Model.Layers before any weights are allocated
	Output      *string           // if not nil, the one output to read; others may then be anything

	// Encoder returns the Model.Encoder for so many columns that the notes describe, if any.
	Encoder func(notes []byte, columns int) (*prepare.Encoder, error)
}

// An OutputError says that the graph lacks Options.Output.
type OutputError string

func (e OutputError) Error() string { return string(e) }

// Read reads a file. Its error is a FormatError or an OutputError, or that of r or of a function of the options.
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
	var notes []byte
	for _, entry := range file.children(modelMetadata, maxItems) {
		if entry.text(entryKey) == notesKey {
			notes = entry.bytes(entryValue)
		}
	}
	encoder, err := options.Encoder(notes, g.columns)
	if err == nil && encoder != nil {
		err = g.readEncodedLayer(encoder)
	}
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
	m.Layers[0], m.Encoder, m.Labels, m.Notes = g.columns, encoder, labels, notes
	return m, nil
}

// answer returns the step that gives the graph's scores, and their labels if any.
func (g *graph) answer() (last *step, labels []string, err error) {
	names, err := g.chosenOutputs()
	if err != nil {
		return nil, nil, err
	}
	var scored, flagged, doubled bool
	for _, name := range names {
		d, err := g.decision(name)
		switch {
		case err != nil && len(names) > 1:
			return nil, nil, formatErrorf("%v (of the outputs %s, ReadONNXOutput may read another)", err, quoteNames(names))
		case err != nil:
			return nil, nil, err
		case last != nil && d.of != last:
			return nil, nil, cmp.Or(d.of.node, last.node).refuse("it leads to a second output, so the graph branches; choose one of the outputs %s with ReadONNXOutput", quoteNames(names))
		case labels != nil && d.labels != nil && !slices.Equal(labels, d.labels):
			return nil, nil, g.makers[name].refuse("its labels differ from those of another output")
		case d.labels != nil:
			labels = d.labels
		}
		last, scored = d.of, scored || d.kind == kindScores || d.kind == kindPair || d.kind == kindScoreMap
		flagged, doubled = flagged || d.kind == kindFlags, doubled || d.doubled
	}
	switch {
	case last == nil:
		return nil, nil, formatErrorf("the ONNX graph has no output")
	case !scored:
		return nil, nil, g.makers[names[0]].refuse("the graph gives only the winning class; export the scores too")
	case doubled && !flagged: // nothing then shows that only half of the columns are meant
		return nil, nil, g.makers[names[0]].refuse("%v", errBranches)
	}
	return last, labels, nil
}

// chosenOutputs returns the outputs that make up the answer. Those of a classifier go
// together, since one may hold the labels of another's scores.
func (g *graph) chosenOutputs() ([]string, error) {
	if g.Output == nil {
		return g.outputs, nil
	}
	if !slices.Contains(g.outputs, *g.Output) {
		return nil, OutputError(fmt.Sprintf("the ONNX graph has no output %.40q; choose one of %s", *g.Output, quoteNames(g.outputs)))
	}
	chosen, err := g.decision(*g.Output)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(g.outputs), func(name string) bool {
		d, err := g.decision(name)
		return err != nil || d.of != chosen.of
	}), nil
}

// decision returns an output, which must be scores or a decision on them.
func (g *graph) decision(name string) (decision, error) {
	v, err := g.value(name, nil)
	switch v := v.(type) {
	case rows:
		return decision{of: v.step, kind: kindScores}, nil
	case decision:
		return v, nil
	}
	return decision{}, cmp.Or(err, g.makers[name].refuse("a network gives no such output"))
}
