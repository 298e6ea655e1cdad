package backprop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/backprop/backprop/internal/onnx"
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
	file, err := onnx.Read(r, onnx.Options{
		Activations: slices.DeleteFunc(slices.Clone(onnxOps), func(op string) bool { return op == onnx.Linear }),
		CheckLayers: func(layers []int) error { return noValidONNX(checkLayers(layers, true)) },
		Output:      output,
	})
	if _, absent := err.(onnx.OutputError); absent {
		return nil, errorf(ErrValue, "%v", err)
	} else if err != nil {
		return nil, readError[onnx.FormatError]("ONNX", err)
	}
	m, err := fromONNX(file)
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
// A runtime does not check rows as Query does, so it may answer a bad one with NaN.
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
	Codes        map[string][]float64 `json:"codes,omitempty"`
	Loss         Loss                 `json:"loss"`
	LearningRate float64              `json:"learningRate"`
	Slope        float64              `json:"slope"` // the graph's may be rounded to float32
	Seed         uint64               `json:"seed,string"`
	TargetClip   *[2]float64          `json:"targetClip,omitempty"` // only training applies it
}

func toONNX(c Config, weights []float64) (m *onnx.Model, err error) {
	m = &onnx.Model{
		Layers: c.Layers, Slope: c.Slope, NoBias: c.NoBias, Float32: c.Float32, Weights: weights,
		Input: c.InputScale.toONNX(), Target: c.TargetScale.toONNX(),
	}
	for layer := range c.depth() {
		m.Activations = append(m.Activations, onnxOps[c.activation(layer)])
	}
	m.Notes, err = json.Marshal(onnxNotes{c.Features, c.Classes, c.Codes, c.Loss, c.LearningRate, c.Slope, c.Seed, m.Target.Clip})
	m.Target.Clip = nil
	return m, err
}

func fromONNX(m *onnx.Model) (*model, error) {
	badNotes := func(err error) error { return fmt.Errorf(`the metadata "backprop": %.200q`, err) }
	var notes onnxNotes
	if len(m.Notes) > 0 {
		if err := json.Unmarshal(m.Notes, &notes); err != nil {
			return nil, badNotes(err)
		}
	}
	c := Config{
		Layers: m.Layers, Slope: m.Slope, NoBias: m.NoBias, Float32: m.Float32,
		Features: notes.Features, Classes: notes.Classes, Codes: notes.Codes, Loss: notes.Loss, LearningRate: notes.LearningRate, Seed: notes.Seed,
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
	if c.InputScale, err = normalizerFromONNX(m.Input); err != nil {
		return nil, noValidONNX(err)
	}
	m.Target.Clip = notes.TargetClip
	if c.TargetScale, err = normalizerFromONNX(m.Target); err != nil {
		return nil, badNotes(fmt.Errorf("targetClip is %v", notes.TargetClip))
	}
	restored, err := restoreModel(c, m.Weights)
	return restored, noValidONNX(err)
}

func (n *Normalizer) toONNX() onnx.Scaling {
	s := onnx.Scaling{Shares: n.steps.Shares, Offsets: n.steps.Offsets, Scales: n.steps.Scales}
	if n.steps.Clips {
		s.Clip = &[2]float64{n.steps.Lo, n.steps.Hi}
	}
	return s
}

func normalizerFromONNX(s onnx.Scaling) (*Normalizer, error) {
	form := normalizerForm{Shares: s.Shares, Offsets: s.Offsets, Scales: s.Scales}
	if s.Clip != nil {
		form.Clip = s.Clip[:]
	}
	return form.normalizer()
}

// noValidONNX blames the file for any error about the network that it describes.
func noValidONNX(err error) error {
	if err == nil {
		return nil
	}
	return onnx.FormatError(fmt.Sprintf("the ONNX file describes no valid network: %.300s", causeOf(err)))
}
