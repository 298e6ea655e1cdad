package backprop

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
)

// This file lays out the contents of a saved network, as docs/format.md describes.
// Files outlive programs: a change here needs a new fileVersion.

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

func fromFileNumber[E ~uint8](r *blockReader, numbers []uint8, number uint8) (v E) {
	i := slices.Index(numbers, number)
	if i <= 0 {
		r.refuse("it uses the unknown %T number %d", v, number)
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
	return scaleHeader{Present: true, Shares: n.shares, Clips: n.clips, Columns: uint32(len(n.scales)), Lo: n.lo, Hi: n.hi}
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

func encodeNetwork(w *blockWriter, c Config, weights []float64) {
	data, _ := binary.Append(nil, fileOrder, fileHeaderOf(c)) // fails only for types of no fixed size
	for _, units := range c.Layers {
		data = fileOrder.AppendUint32(data, uint32(units))
	}
	for _, a := range c.PerLayer {
		data = append(data, fileActivations[a])
	}
	w.write(data)
	for _, name := range slices.Concat(c.Features, c.Classes) {
		data = append(fileOrder.AppendUint16(data[:0], uint16(len(name))), name...)
		w.write(data)
	}
	for _, scale := range []Normalizer{c.InputScale.orZero(), c.TargetScale.orZero()} {
		w.floats(scale.offsets, false)
		w.floats(scale.scales, false)
	}
	for _, class := range c.Classes {
		w.floats(c.Codes[class], false)
	}
	w.floats(weights, c.Float32)
}

func decodeModel(file io.Reader) (*model, error) {
	r := newBlockReader(file)
	cfg := decodeConfig(r)
	if r.err != nil {
		return nil, r.err
	}
	weights := r.floats(cfg.weightCount(), cfg.Float32)
	if err := r.close(); err != nil {
		return nil, err
	}
	m, err := restoreModel(cfg, weights)
	r.refuseIf(err)
	return m, r.err
}

// decodeConfig reads all but the weights. It checks each size before it uses it, and
// leaves the other checks to Config.resolve.
func decodeConfig(r *blockReader) Config {
	var h fileHeader
	r.fixed(&h)
	if h.Layers > maxLayers || h.PerLayer > maxLayers || h.Classes > maxCodeCells || max(h.Features, h.InputScale.Columns, h.TargetScale.Columns) > maxWidth {
		r.refuse("its header claims more layers, names or columns than a network can have")
	}
	if h.Slope == 0 || h.LearningRate == 0 {
		r.refuse("its header lacks the slope or the learning rate")
	}
	if r.err != nil {
		return Config{}
	}
	c := Config{
		Float32: h.Float32, NoBias: h.NoBias, Shares: h.Shares,
		Hidden: fromFileNumber[Activation](r, fileActivations, h.Hidden), Output: fromFileNumber[Activation](r, fileActivations, h.Output), Loss: fromFileNumber[Loss](r, fileLosses, h.Loss),
		Slope: h.Slope, LearningRate: h.LearningRate, Seed: h.Seed,
	}
	layers, perLayer := make([]uint32, h.Layers), make([]uint8, h.PerLayer)
	r.fixed(layers)
	r.read(perLayer)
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
	if h.HasCodes && r.err == nil {
		c.Codes = r.codes(c.Classes, c.outputs())
	}
	return c
}

// refuseIf makes an ErrFormat of an error about what the file describes.
func (b *blockReader) refuseIf(err error) {
	if err != nil {
		b.refuse("it describes no valid network: %s", causeOf(err))
	}
}

// fixed reads a value of fixed size.
func (b *blockReader) fixed(into any) {
	if data := make([]byte, binary.Size(into)); b.read(data) {
		binary.Decode(data, fileOrder, into) // cannot fail: data has the size
	}
}

// names reads count names, and takes their lengths from room.
func (b *blockReader) names(count int, room *int) (names []string) {
	var buffer [maxNameBytes]byte
	for len(names) < count && b.read(buffer[:2]) {
		length := int(fileOrder.Uint16(buffer[:]))
		if *room -= length; length > maxNameBytes || *room < 0 {
			b.refuse("its names pass the limit of %d bytes each or %d in all", maxNameBytes, maxSavedNameBytes)
		} else if b.read(buffer[:length]) {
			names = append(names, string(buffer[:length]))
		}
	}
	return names
}

func (b *blockReader) normalizer(h scaleHeader) *Normalizer {
	if !h.Present {
		if h != (scaleHeader{}) {
			b.refuse("its header describes a scaling that it says is absent")
		}
		return nil
	}
	form := normalizerForm{Shares: h.Shares}
	form.Offsets = b.floats(int(h.Columns), false)
	form.Scales = b.floats(int(h.Columns), false)
	if h.Clips {
		form.Clip = []float64{h.Lo, h.Hi}
	}
	n, err := form.normalizer()
	b.refuseIf(err)
	return n
}

func (b *blockReader) codes(classes []string, outputs int) map[string][]float64 {
	if len(classes) < 2 || len(classes) > maxCodeCells/outputs {
		b.refuse("it claims %d codes of %d values; there must be two or more, and at most %d values in all", len(classes), outputs, maxCodeCells)
	}
	values := b.floats(len(classes)*outputs, false)
	if b.err != nil {
		return nil
	}
	codes := make(map[string][]float64, len(classes))
	for i, class := range classes {
		codes[class] = values[i*outputs:][:outputs]
	}
	return codes
}

// floatsPerPiece is how many numbers are converted at a time.
const floatsPerPiece = 1 << 9

func floatBytes(single bool) int {
	if single {
		return 4
	}
	return 8
}

// floats writes values as float32 if single, else as float64.
func (b *blockWriter) floats(values []float64, single bool) {
	var buffer [8 * floatsPerPiece]byte
	for piece := range slices.Chunk(values, floatsPerPiece) {
		if single {
			for i, v := range piece {
				fileOrder.PutUint32(buffer[4*i:], math.Float32bits(float32(v)))
			}
		} else {
			for i, v := range piece {
				fileOrder.PutUint64(buffer[8*i:], math.Float64bits(v))
			}
		}
		b.write(buffer[:len(piece)*floatBytes(single)])
	}
}

// floats reads count values. It believes count only as far as the file has borne it
// out, so the slice grows in steps, of which the last ends at count.
func (b *blockReader) floats(count int, single bool) (values []float64) {
	const growth = 8
	var buffer [8 * floatsPerPiece]byte
	for len(values) < count {
		have, n := len(values), min(count-len(values), floatsPerPiece)
		if !b.read(buffer[:n*floatBytes(single)]) {
			return nil
		}
		if have+n > cap(values) {
			size := count
			for size/growth >= have+n {
				size /= growth
			}
			values = append(make([]float64, 0, size), values...)
		}
		values = values[:have+n]
		if piece := values[have:]; single {
			for i := range piece {
				piece[i] = float64(math.Float32frombits(fileOrder.Uint32(buffer[4*i:])))
			}
		} else {
			for i := range piece {
				piece[i] = math.Float64frombits(fileOrder.Uint64(buffer[8*i:]))
			}
		}
	}
	return values
}
