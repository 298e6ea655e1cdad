package backprop

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/modelfile"
	"github.com/backprop/backprop/internal/prepare"
)

// This file lays out the contents of a saved network, as docs/format.md describes.
// Files outlive programs: a change here needs a new fileVersion.

const fileVersion = 2

// maxSavedNameBytes limits all feature, class and category names of a file together.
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
	for _, column := range append(slices.Clone(c.Columns), Column{Categories: c.Features}, Column{Categories: c.Classes}) {
		for _, name := range column.Categories {
			total += int64(len(name))
		}
	}
	if total > maxSavedNameBytes {
		return errorf(ErrValue, "Config.Features, Classes and Columns take %d bytes, and a file holds at most %d; use shorter names", total, maxSavedNameBytes)
	}
	return nil
}

// A savedModel is what a file holds. Its weights are the engine's, with no scale folded in.
type savedModel struct {
	cfg     Config
	state   stateHeader
	online  engine.Online
	weights []float64
}

func (m *model) saved() savedModel {
	online, scale := m.engine.Online().Clone(), m.cfg.InputScale.orZero()
	return savedModel{m.cfg, stateHeader{
		HasColumns: len(m.cfg.Columns) > 0, HasTails: scale.Tails != nil, HasKnots: scale.Knots != nil, HasSeen: online.Seen != nil,
		Touched: m.touched, LearnedInputs: m.learned.inputs, LearnedTargets: m.learned.targets,
		Inputs: runningHeaderOf(online.Inputs), Targets: runningHeaderOf(online.Targets),
		Rows: m.experience.rows, Penalty: m.experience.penalty, Clock: online.Clock,
	}, online, m.engine.Weights()}
}

func (s *savedModel) encode(w *modelfile.Writer) {
	encodeConfig(w, s.cfg)
	s.encodeState(w)
	w.Floats(s.weights, s.cfg.Float32)
}

func putFixed(w *modelfile.Writer, value any) {
	data, _ := binary.Append(nil, modelfile.Order, value) // fails only for types of no fixed size
	w.Put(data)
}

func putNames(w *modelfile.Writer, names []string) {
	var data []byte
	for _, name := range names {
		data = append(modelfile.Order.AppendUint16(data[:0], uint16(len(name))), name...)
		w.Put(data)
	}
}

// encodeConfig writes the part that every version has.
func encodeConfig(w *modelfile.Writer, c Config) {
	putFixed(w, fileHeaderOf(c))
	var data []byte
	for _, units := range c.Layers {
		data = modelfile.Order.AppendUint32(data, uint32(units))
	}
	for _, a := range c.PerLayer {
		data = append(data, fileActivations[a])
	}
	w.Put(data)
	putNames(w, slices.Concat(c.Features, c.Classes))
	for _, scale := range []prepare.Scale{c.InputScale.orZero(), c.TargetScale.orZero()} {
		w.Floats(scale.Offsets, false)
		w.Floats(scale.Scales, false)
	}
	for _, class := range c.Classes {
		w.Floats(c.Codes[class], false)
	}
}

// A fileReader reads the parts of a Config from a file's contents.
type fileReader struct{ *modelfile.Reader }

func decodeModel(file io.Reader) (m *model, err error) {
	r := fileReader{modelfile.NewReader(file, fileVersion)}
	room := maxSavedNameBytes
	s := savedModel{cfg: decodeConfig(r, &room)}
	if r.Err() == nil && r.Version() >= 2 {
		s.decodeState(r, &room)
	}
	if r.Err() == nil {
		if s.weights = r.Floats(s.cfg.weightCount(), s.cfg.Float32); r.Close() == nil {
			m, err = restoreModel(s.cfg, s.weights)
			r.refuseIf(err)
		}
	}
	if r.Err() == nil && r.Version() >= 2 {
		h := s.state
		m.touched, m.learned = h.Touched, learnedScales{h.LearnedInputs, h.LearnedTargets}
		m.experience.rows, m.experience.penalty = h.Rows, h.Penalty
		m.engine.SetOnline(s.online)
	}
	return m, readError[modelfile.FormatError]("the network", r.Err())
}

// decodeConfig reads what encodeConfig writes. It checks each size before it uses it, and
// leaves the other checks to Config.resolve.
func decodeConfig(r fileReader, room *int) Config {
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
	c.Features = r.names(int(h.Features), room)
	c.Classes = r.names(int(h.Classes), room)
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

// A stateHeader starts what version 2 adds: the encoding, and what training keeps.
type stateHeader struct {
	HasColumns, HasTails, HasKnots, HasSeen bool
	Touched, LearnedInputs, LearnedTargets  bool
	Inputs, Targets                         runningHeader
	Rows, Penalty                           float64
	Clock                                   engine.Clock
}

type runningHeader struct{ Present, Centred, Dormant bool }

type columnHeader struct {
	Optional   bool
	Categories uint32
}

func runningHeaderOf(r *prepare.Running) runningHeader {
	if r == nil {
		return runningHeader{}
	}
	return runningHeader{true, r.Centred, r.Dormant}
}

func (s *savedModel) encodeState(w *modelfile.Writer) {
	putFixed(w, s.state)
	for _, column := range s.cfg.Columns {
		putFixed(w, columnHeader{column.Optional, uint32(len(column.Categories))})
		putNames(w, column.Categories)
	}
	scale := s.cfg.InputScale.orZero()
	putFixed(w, scale.Tails)
	for _, knots := range scale.Knots {
		w.Put([]byte{uint8(len(knots))})
		w.Floats(knots, false)
	}
	putFixed(w, s.online.Seen)
	for _, running := range []*prepare.Running{s.online.Inputs, s.online.Targets} {
		if running != nil {
			putFixed(w, running.Columns)
		}
	}
}

// readList reads so many values of fixed size if present, and believes the count only as far
// as the file bears it out.
func readList[V any](r fileReader, present bool, count int) (list []V) {
	const piece = 256
	for present && len(list) < count && r.Err() == nil {
		some := make([]V, min(piece, count-len(list)))
		r.Fixed(some)
		list = append(list, some...)
	}
	return list
}

func (s *savedModel) decodeState(r fileReader, room *int) {
	h, c := &s.state, &s.cfg
	r.Fixed(h)
	for width := 0; h.HasColumns && len(c.Columns) < c.inputs() && r.Err() == nil; {
		var column columnHeader
		r.Fixed(&column)
		if width += int(min(column.Categories, maxUnits+1)); width > maxUnits {
			r.Refuse("it claims more categories than a network can have")
		}
		c.Columns = append(c.Columns, Column{r.names(int(column.Categories), room), column.Optional})
	}
	scale := c.InputScale.orZero()
	scale.Tails = readList[prepare.Tail](r, h.HasTails, c.inputs())
	for h.HasKnots && len(scale.Knots) < c.inputs() && r.Err() == nil {
		var count [1]byte
		r.Fill(count[:])
		scale.Knots = append(scale.Knots, r.Floats(int(count[0]), false))
	}
	s.online = engine.Online{Clock: h.Clock, Seen: readList[prepare.Range](r, h.HasSeen, c.inputs()),
		Inputs: r.running(h.Inputs, c.inputs()), Targets: r.running(h.Targets, c.outputs())}
	if r.Err() != nil {
		return
	}
	r.refuseIf(scale.Check())
	if c.InputScale != nil {
		c.InputScale = &Normalizer{scale}
	}
	if r.Err() == nil {
		r.refuseIf(c.checkEncoding())
	}
	if !s.isConsistent() {
		r.Refuse("its state of training is none that a network can be in")
	}
}

func (r fileReader) running(h runningHeader, columns int) *prepare.Running {
	if !h.Present {
		return nil
	}
	return &prepare.Running{Columns: readList[prepare.RunningColumn](r, true, columns), Centred: h.Centred, Dormant: h.Dormant}
}

func (s *savedModel) isConsistent() bool {
	h := &s.state
	runs := func(r *prepare.Running, scale *Normalizer) bool {
		return r == nil || r.IsSound() && scale == nil && h.Touched && h.HasSeen && h.Clock.Steps > 0
	}
	return runs(s.online.Inputs, s.cfg.InputScale) && runs(s.online.Targets, s.cfg.TargetScale) && s.online.IsSound() &&
		checkNonNegative("", h.Rows) == nil && checkNonNegative("", h.Penalty) == nil
}
