package backprop

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// ReadONNX reads a plain stack of dense layers from an ONNX file, as scikit-learn
// (skl2onnx), PyTorch, Keras (tf2onnx) and [Network.WriteONNX] write them. The
// result is an ordinary network, in the precision of the file's weights.
//
// Leading scalers become its InputScale and trailing ones its TargetScale, and Fit
// keeps both. Batch normalisation is folded in. A classifier's labels become
// Classes, and scikit-learn's two probabilities become one Sigmoid output, that of
// the second class. An input of more than two dimensions becomes a flat row.
//
// Anything else, such as a branch, an unknown operator or attribute, or quantised or
// external weights, gives [ErrFormat] and names the node. So does a file over 1 GiB.
func ReadONNX(r io.Reader) (*Network, error) {
	file, err := readWire(r)
	if err != nil {
		return nil, err
	}
	m, err := importONNX(file)
	if err := cmp.Or(*file.err, err); err != nil { // damage explains whatever followed it
		return nil, err
	}
	return &Network{model: m}, nil
}

// importONNX works back from the graph's outputs to the chain of steps that a row
// goes through, and folds that chain into a model.
func importONNX(file wireMessage) (*model, error) {
	g, err := parseONNXGraph(file)
	if err != nil {
		return nil, err
	}
	last, labels, err := g.answer()
	if err != nil {
		return nil, err
	}
	cfg, weights, err := foldONNX(last)
	if err != nil {
		return nil, err
	}
	if err := applyONNXNotes(&cfg, file); err != nil {
		return nil, errorf(ErrFormat, "the metadata %q: %.200q", onnxNotesKey, err)
	}
	if labels != nil {
		cfg.Classes = labels
	}
	m, err := restoreModel(cfg, weights)
	if err != nil {
		return nil, noValidONNX(err)
	}
	return m, nil
}

// noValidONNX makes an ErrFormat of an error about what a file describes.
func noValidONNX(err error) error {
	return errorf(ErrFormat, "the ONNX file describes no valid network: %.300s", causeOf(err))
}

// answer returns the step that gives the graph's scores, and their labels if any.
// Every output must be those scores or a verdict on them.
func (g *onnxGraph) answer() (last *onnxStep, labels []string, err error) {
	scored := false
	for _, name := range g.outputs {
		value, err := g.value(name, nil)
		if err != nil {
			return nil, nil, err
		}
		var v onnxVerdict
		switch value := value.(type) {
		case onnxRows:
			v = onnxVerdict{of: value.step, kind: onnxScores}
		case onnxVerdict:
			v = value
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
		last, scored = v.of, scored || v.kind == onnxScores || v.kind == onnxPair || v.kind == onnxScoreMap
	}
	switch {
	case last == nil:
		return nil, nil, errorf(ErrFormat, "the ONNX graph has no output")
	case !scored:
		return nil, nil, g.makers[g.outputs[0]].refuse("the graph gives only the winning class; export the scores too")
	}
	return last, labels, nil
}

// applyONNXNotes adds to cfg what WriteONNX put in the metadata.
func applyONNXNotes(cfg *Config, file wireMessage) (err error) {
	var notes onnxNotes
	for _, entry := range file.children(onnxModelMetadata, maxONNXItems) {
		if entry.text(onnxEntryKey) == onnxNotesKey {
			if err := json.Unmarshal(entry.bytes(onnxEntryValue), &notes); err != nil {
				return err
			}
		}
	}
	cfg.Features, cfg.Classes, cfg.Codes = notes.Features, notes.Classes, notes.Codes
	cfg.Loss, cfg.LearningRate, cfg.Seed = notes.Loss, notes.LearningRate, notes.Seed
	if cfg.Slope == 0 || cfg.Float32 && float32(cfg.Slope) == float32(notes.Slope) {
		cfg.Slope = notes.Slope
	}
	if clip := notes.TargetClip; clip != nil {
		if cfg.TargetScale, err = cfg.TargetScale.Clipped(clip[0], clip[1]); err != nil {
			return fmt.Errorf("targetClip is %v", *clip)
		}
	}
	return nil
}
