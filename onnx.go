package backprop

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/backprop/backprop/internal/onnx"
	"github.com/backprop/backprop/internal/prepare"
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
// For a graph with several heads the error lists them, for [ReadONNXOutput].
func ReadONNX(r io.Reader) (*Network, error) { return readONNX(r, nil) }

// ReadONNXOutput is [ReadONNX] for one head of a graph that has several, such as a
// policy with a value head. It reads only the layers that lead to the named output. If
// the graph has no such output it returns [ErrValue], and lists those that it has.
func ReadONNXOutput(r io.Reader, output string) (*Network, error) { return readONNX(r, &output) }

func readONNX(r io.Reader, output *string) (*Network, error) {
	var notes onnxNotes
	file, err := onnx.Read(r, onnx.Options{
		Encoder:     notes.read,
		Activations: slices.DeleteFunc(slices.Clone(onnxOps), func(op string) bool { return op == onnx.Linear }),
		CheckLayers: func(layers []int) error { return noValidONNX(checkLayers(layers, true)) },
		Output:      output,
	})
	if _, absent := err.(onnx.OutputError); absent {
		return nil, errorf(ErrValue, "%v", err)
	} else if err != nil {
		return nil, readError[onnx.FormatError]("ONNX", err)
	}
	m, err := fromONNX(file, notes)
	if err != nil {
		return nil, errorf(ErrFormat, "%v", err)
	}
	return &Network{model: m}, nil
}

// WriteONNX writes the network, with its scaling, as an ONNX model of opset 13. The
// input, named "input", has a raw row for each of any number of samples; "output"
// has the answers of [Network.Query]. The metadata entry "backprop" holds the names
// and the training settings as JSON, and [ReadONNX] gives the same network back.
//
// Input and output are double, or float for a Float32 network. The exception is a
// Float32 network with a column that float would blur, such as timestamps: if an
// offset of its scaling is over 256 times the scale, both are double.
//
// A row is what Query takes: NaN for a gap, and for a category the number that [Category]
// gives, which docs/interop.md shows in Python. Categories, times and knots make both double too.
//
// A runtime does not check rows as Query does, so a bad one gets NaN or a wrong answer.
func (n *Network) WriteONNX(w io.Writer) error {
	cfg, weights, err := n.snapshot()
	if err != nil {
		return err
	}
	model, err := toONNX(cfg.settled(), weights)
	if err != nil {
		return errorf(ErrValue, "encoding the metadata: %v", err)
	}
	file, err := onnx.Encode(model)
	if err != nil {
		return errorf(ErrShape, "%v", err)
	}
	if _, err := bytes.NewReader(file).WriteTo(w); err != nil {
		return fmt.Errorf("backprop: writing ONNX: %w", err)
	}
	return nil
}

var onnxOps = activationColumn(func(a *activationInfo) string { return a.onnxOp })

// onnxNotes are the parts of a Config that a graph cannot hold. They go in the
// file's metadata, as JSON.
type onnxNotes struct {
	Features     []string             `json:"features,omitempty"`
	Classes      []string             `json:"classes,omitempty"`
	Label        string               `json:"label,omitempty"`
	Formats      map[string]string    `json:"formats,omitempty"`
	Codes        map[string][]float64 `json:"codes,omitempty"`
	Loss         Loss                 `json:"loss"`
	LearningRate float64              `json:"learningRate"`
	Slope        float64              `json:"slope"` // the graph's may be rounded to float32
	Seed         uint64               `json:"seed,string"`
	TargetClip   []float64            `json:"targetClip,omitempty"` // only training applies it

	TargetKeepsUnits bool `json:"targetKeepsUnits,omitempty"`

	// These are present if the inputs need more than shares, offsets, scales and clipping.
	InputScale *Normalizer `json:"inputScale,omitempty"`
	Columns    []Column    `json:"columns,omitempty"`
}

// read fills the notes from their text, and returns the encoder that they describe, if any.
func (notes *onnxNotes) read(text []byte, inputs int) (*prepare.Encoder, error) {
	if len(text) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(text, notes); err != nil {
		return nil, badONNXNotes(err)
	}
	if notes.InputScale == nil {
		notes.Columns = nil // nothing checks them against the graph
		return nil, nil
	}
	c, err := Config{Layers: []int{inputs, 1}, InputScale: notes.InputScale, Columns: notes.Columns}.resolve()
	if err != nil {
		return nil, badONNXNotes(err)
	}
	return c.encoder(), nil
}

func badONNXNotes(err error) error {
	return onnx.FormatError(fmt.Sprintf(`the metadata "backprop": %.200q`, causeOf(err)))
}

func toONNX(c Config, weights []float64) (m *onnx.Model, err error) {
	m = &onnx.Model{Layers: c.Layers, Slope: c.Slope, NoBias: c.NoBias, Float32: c.Float32, Weights: weights}
	for layer := range c.depth() {
		m.Activations = append(m.Activations, onnxOps[c.activation(layer)])
	}
	notes := onnxNotes{Features: c.Features, Classes: c.Classes, Codes: c.Codes, Loss: c.Loss, LearningRate: c.LearningRate, Slope: c.Slope, Seed: c.Seed}
	notes.Label, notes.Formats = c.Label, c.Formats
	if in := c.InputScale.steps; in.Tails != nil || in.HasKnots() || len(c.Columns) > 0 {
		m.Encoder, notes.InputScale, notes.Columns = c.encoder(), c.InputScale, c.Columns
	} else {
		m.Input = in
	}
	target := c.TargetScale.steps
	notes.TargetKeepsUnits = target.KeepsUnits
	m.Target = prepare.Scale{Offsets: target.Offsets, Scales: target.Scales, NotNegative: target.NotNegative}
	if target.Clips {
		notes.TargetClip = []float64{target.Lo, target.Hi}
	}
	m.Notes, err = json.Marshal(notes)
	return m, err
}

func fromONNX(m *onnx.Model, notes onnxNotes) (*model, error) {
	c := Config{
		Layers: m.Layers, Slope: m.Slope, NoBias: m.NoBias, Float32: m.Float32,
		InputScale: cmp.Or(notes.InputScale, &Normalizer{steps: m.Input}), Columns: notes.Columns,
		Features: notes.Features, Classes: notes.Classes, Codes: notes.Codes, Loss: notes.Loss, LearningRate: notes.LearningRate, Seed: notes.Seed,
		Label: notes.Label, Formats: notes.Formats,
	}
	if m.Labels != nil {
		c.Classes = m.Labels
	}
	if c.Slope == 0 || c.Float32 && float32(c.Slope) == float32(notes.Slope) {
		c.Slope = notes.Slope
	}
	var all []Activation
	for _, op := range m.Activations {
		all = append(all, Activation(1+slices.Index(onnxOps[1:], op))) // the default has no operator either
	}
	hidden := all[:len(all)-1]
	if c.Output = all[len(hidden)]; len(hidden) > 0 {
		c.Hidden = hidden[0]
	}
	if slices.ContainsFunc(hidden, func(a Activation) bool { return a != c.Hidden }) {
		c.PerLayer = hidden
	}
	var err error
	if c.TargetScale, err = (normalizerForm{Offsets: m.Target.Offsets, Scales: m.Target.Scales, Clip: notes.TargetClip}).normalizer(); err != nil {
		return nil, badONNXNotes(fmt.Errorf("targetClip is %v", notes.TargetClip))
	}
	c.TargetScale.steps.NotNegative = m.Target.NotNegative
	c.TargetScale.steps.KeepsUnits = notes.TargetKeepsUnits && m.Target.Scales != nil && !m.Target.NotNegative
	restored, err := restoreModel(c, m.Weights)
	return restored, noValidONNX(err)
}

// noValidONNX blames the file for any error about the network that it describes.
func noValidONNX(err error) error {
	if err == nil {
		return nil
	}
	return onnx.FormatError(fmt.Sprintf("the ONNX file describes no valid network: %.300s", causeOf(err)))
}
