package backprop

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/backprop/backprop/internal/modelfile"
	"github.com/backprop/backprop/internal/prepare"
)

// This file lays out the contents of a saved network, as docs/format.md describes.
// Files outlive programs: a change here needs a new fileVersion.

const fileVersion = 1

// maxSavedNameBytes limits all feature and class names of a file together.
const maxSavedNameBytes = 1 << 26

// A fileHeader is the part of fixed size. Its fields are written in order, unpadded.
type fileHeader struct {
	Float32, NoBias, Shares, HasCodes   bool
	Hidden, Output, Loss                uint8  // from fileActivations and fileLosses
	Layers, PerLayer, Features, Classes uint32 // lengths of the lists that follow
	Slope, LearningRate                 float64
	Seed                                uint64
	InputScale, TargetScale             scaleHeader
}

type scaleHeader struct {
	Present, Shares, Clips bool
	Columns                uint32
	Lo, Hi                 float64
}

// The numbers that files use, indexed by value. Zero is not one: a file never leaves a
// choice to a default.
var (
	fileActivations = activationColumn(func(a *activationInfo) uint8 { return a.fileNumber })
	fileLosses      = []uint8{SquaredError: 1, CrossEntropy: 2, SplitError: 3}
)

func fromFileNumber[E ~uint8](r fileReader, numbers []uint8, number uint8) (v E) {
	i := slices.Index(numbers, number)
	if i <= 0 {
		r.Refuse("it uses the unknown %T number %d", v, number)
		return v
	}
	return E(i)
}

func fileHeaderOf(c Config) fileHeader {
	return fileHeader{
		Float32: c.Float32, NoBias: c.NoBias, Shares: c.Shares, HasCodes: len(c.Codes) > 0,
		Hidden: fileActivations[c.Hidden], Output: fileActivations[c.Output], Loss: fileLosses[c.Loss],
		Layers: uint32(len(c.Layers)), PerLayer: uint32(len(c.PerLayer)), Features: uint32(len(c.Features)), Classes: uint32(len(c.Classes)),
		Slope: c.Slope, LearningRate: c.LearningRate, Seed: c.Seed,
		InputScale: scaleHeaderOf(c.InputScale), TargetScale: scaleHeaderOf(c.TargetScale),
	}
}

func scaleHeaderOf(n *Normalizer) scaleHeader {
	if n == nil {
		return scaleHeader{}
	}
	return scaleHeader{Present: true, Shares: n.steps.Shares, Clips: n.steps.Clips, Columns: uint32(len(n.steps.Scales)), Lo: n.steps.Lo, Hi: n.steps.Hi}
}

// checkSavable refuses what New accepts but Load would not.
func checkSavable(c Config) error {
	total := int64(0)
	for _, name := range slices.Concat(c.Features, c.Classes) {
		total += int64(len(name))
	}
	if total > maxSavedNameBytes {
		return errorf(ErrValue, "Config.Features and Classes take %d bytes, and a file holds at most %d; use shorter names", total, maxSavedNameBytes)
	}
	return nil
}

func encodeNetwork(w *modelfile.Writer, c Config, weights []float64) {
	data, _ := binary.Append(nil, modelfile.Order, fileHeaderOf(c)) // fails only for types of no fixed size
	for _, units := range c.Layers {
		data = modelfile.Order.AppendUint32(data, uint32(units))
	}
	for _, a := range c.PerLayer {
		data = append(data, fileActivations[a])
	}
	w.Put(data)
	for _, name := range slices.Concat(c.Features, c.Classes) {
		data = append(modelfile.Order.AppendUint16(data[:0], uint16(len(name))), name...)
		w.Put(data)
	}
	for _, scale := range []prepare.Scale{c.InputScale.orZero(), c.TargetScale.orZero()} {
		w.Floats(scale.Offsets, false)
		w.Floats(scale.Scales, false)
	}
	for _, class := range c.Classes {
		w.Floats(c.Codes[class], false)
	}
	w.Floats(weights, c.Float32)
}

// A fileReader reads the parts of a Config from a file's contents.
type fileReader struct{ *modelfile.Reader }

func decodeModel(file io.Reader) (m *model, err error) {
	r := fileReader{modelfile.NewReader(file, fileVersion)}
	if cfg := decodeConfig(r); r.Err() == nil {
		if weights := r.Floats(cfg.weightCount(), cfg.Float32); r.Close() == nil {
			m, err = restoreModel(cfg, weights)
			r.refuseIf(err)
		}
	}
	return m, readError[modelfile.FormatError]("the network", r.Err())
}

// decodeConfig reads all but the weights. It checks each size before it uses it, and
// leaves the other checks to Config.resolve.
func decodeConfig(r fileReader) Config {
	var h fileHeader
	r.Fixed(&h)
	if h.Layers > maxLayers || h.PerLayer > maxLayers || h.Classes > maxCodeCells || max(h.Features, h.InputScale.Columns, h.TargetScale.Columns) > maxWidth {
		r.Refuse("its header claims more layers, names or columns than a network can have")
	}
	if h.Slope == 0 || h.LearningRate == 0 {
		r.Refuse("its header lacks the slope or the learning rate")
	}
	if r.Err() != nil {
		return Config{}
	}
	c := Config{
		Float32: h.Float32, NoBias: h.NoBias, Shares: h.Shares,
		Hidden: fromFileNumber[Activation](r, fileActivations, h.Hidden), Output: fromFileNumber[Activation](r, fileActivations, h.Output), Loss: fromFileNumber[Loss](r, fileLosses, h.Loss),
		Slope: h.Slope, LearningRate: h.LearningRate, Seed: h.Seed,
	}
	layers, perLayer := make([]uint32, h.Layers), make([]uint8, h.PerLayer)
	r.Fixed(layers)
	r.Fill(perLayer)
	for _, units := range layers {
		c.Layers = append(c.Layers, int(units))
	}
	for _, number := range perLayer {
		c.PerLayer = append(c.PerLayer, fromFileNumber[Activation](r, fileActivations, number))
	}
	r.refuseIf(checkLayers(c.Layers, c.NoBias))
	room := maxSavedNameBytes
	c.Features = r.names(int(h.Features), &room)
	c.Classes = r.names(int(h.Classes), &room)
	c.InputScale = r.normalizer(h.InputScale)
	c.TargetScale = r.normalizer(h.TargetScale)
	if h.HasCodes && r.Err() == nil {
		c.Codes = r.codes(c.Classes, c.outputs())
	}
	return c
}

// refuseIf makes an ErrFormat of an error about what the file describes.
func (r fileReader) refuseIf(err error) {
	if err != nil {
		r.Refuse("it describes no valid network: %s", causeOf(err))
	}
}

// names reads count names, and takes their lengths from room.
func (r fileReader) names(count int, room *int) (names []string) {
	var buffer [maxNameBytes]byte
	for len(names) < count && r.Fill(buffer[:2]) {
		length := int(modelfile.Order.Uint16(buffer[:]))
		if *room -= length; length > maxNameBytes || *room < 0 {
			r.Refuse("its names pass the limit of %d bytes each or %d in all", maxNameBytes, maxSavedNameBytes)
		} else if r.Fill(buffer[:length]) {
			names = append(names, string(buffer[:length]))
		}
	}
	return names
}

func (r fileReader) normalizer(h scaleHeader) *Normalizer {
	if !h.Present {
		if h != (scaleHeader{}) {
			r.Refuse("its header describes a scaling that it says is absent")
		}
		return nil
	}
	form := normalizerForm{Shares: h.Shares}
	form.Offsets = r.Floats(int(h.Columns), false)
	form.Scales = r.Floats(int(h.Columns), false)
	if h.Clips {
		form.Clip = []float64{h.Lo, h.Hi}
	}
	n, err := form.normalizer()
	r.refuseIf(err)
	return n
}

func (r fileReader) codes(classes []string, outputs int) map[string][]float64 {
	if len(classes) < 2 || len(classes) > maxCodeCells/outputs {
		r.Refuse("it claims %d codes of %d values; there must be two or more, and at most %d values in all", len(classes), outputs, maxCodeCells)
	}
	values := r.Floats(len(classes)*outputs, false)
	if r.Err() != nil {
		return nil
	}
	codes := make(map[string][]float64, len(classes))
	for i, class := range classes {
		codes[class] = values[i*outputs:][:outputs]
	}
	return codes
}
