package backprop

import (
	"io"
	"maps"
	"slices"

	"github.com/backprop/backprop/internal/modelfile"
	"github.com/backprop/backprop/internal/prepare"
)

// This file lays out the contents of a saved network, as docs/format.md describes.
// Files outlive programs: a change here needs a new fileVersion. What Query does not read
// goes in sections instead; see save_sections.go.

const fileVersion = 3

// maxSavedNameBytes limits all feature, class and category names of a file together.
const maxSavedNameBytes = modelfile.MaxAllNameBytes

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
	fileLosses      = []uint8{SquaredError: 1, CrossEntropy: 2, SplitError: 3, Poisson: 4}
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
	lists := [][]string{c.Features, c.Classes, c.notation()}
	for _, column := range c.Columns {
		lists = append(lists, column.Categories)
	}
	for _, list := range lists {
		for _, name := range list {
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
	cfg      Config
	history  history
	weights  []float64
	sections []modelfile.Section
}

func (m *model) saved() savedModel {
	return savedModel{cfg: m.cfg.withOwnScales(), history: m.history, weights: m.engine.Weights(), sections: m.sections()}
}

// write writes the whole file.
func (s *savedModel) write(w io.Writer) error {
	blocks := modelfile.NewWriter(w, fileVersion)
	s.encode(blocks)
	return blocks.Close()
}

func (s *savedModel) encode(w *modelfile.Writer) {
	encodeConfig(w, s.cfg)
	s.encodeEncoding(w)
	w.Fixed(uint32(len(s.cfg.Formats)))
	w.Names(s.cfg.notation())
	w.Runs(s.weights, s.cfg.Float32)
	w.Sections(s.sections)
}

// encodeConfig writes the part that every version has.
func encodeConfig(w *modelfile.Writer, c Config) {
	w.Fixed(fileHeaderOf(c))
	var data []byte
	for _, units := range c.Layers {
		data = modelfile.Order.AppendUint32(data, uint32(units))
	}
	for _, a := range c.PerLayer {
		data = append(data, fileActivations[a])
	}
	w.Put(data)
	w.Names(slices.Concat(c.Features, c.Classes))
	for _, scale := range []prepare.Scale{c.InputScale.orZero(), c.TargetScale.orZero()} {
		w.Floats(scale.Offsets, false)
		w.Floats(scale.Scales, false)
	}
	for _, class := range c.Classes {
		w.Floats(c.Codes[class], false)
	}
}

// A fileReader reads the parts of a Config from a file's contents.
type fileReader struct {
	*modelfile.Reader
	isNested bool // it reads a section of another file, which has no such sections itself
}

func decodeModel(file io.Reader, isNested bool) (m *model, err error) {
	r := fileReader{modelfile.NewReader(file, fileVersion), isNested}
	room := maxSavedNameBytes
	switch c := decodeConfig(r, &room); {
	case r.Err() != nil:
	case r.Version() == 1:
		m = r.model(c)
	case r.Version() == 2:
		m = r.decodeV2(c, &room)
	default:
		m = r.decodeV3(c, &room)
	}
	if err := r.Close(); err != nil {
		return nil, readError[modelfile.FormatError]("the network", err)
	}
	return m, nil
}

// model reads the weights, and returns the model or nil.
func (r fileReader) model(c Config) *model {
	if r.Err() != nil {
		return nil
	}
	read := r.Runs
	if r.Version() < 3 {
		read = r.Floats
	}
	weights := read(c.weightCount(), c.Float32)
	if r.Err() != nil {
		return nil
	}
	m, err := restoreModel(c, weights)
	r.refuseIf(err)
	return m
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
	c.Features = r.Names(int(h.Features), room)
	c.Classes = r.Names(int(h.Classes), room)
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

// An encodingHeader starts what follows the configuration: how a raw row is encoded, and where
// the settings came from.
type encodingHeader struct {
	HasColumns, HasTails, HasKnots         bool
	InputsKeepUnits, TargetsKeepUnits      bool
	Touched, LearnedInputs, LearnedTargets bool
	OwnRate, NotNegative                   bool
	Differences                            uint8
}

type differenceHeader struct {
	A, B  uint32
	Ratio float64
}

type columnHeader struct {
	Optional, Time     bool
	Categories, Hashed uint32
}

const inconsistentState = "its state of training is none that a network can be in"

func (s *savedModel) encodeEncoding(w *modelfile.Writer) {
	scale := s.cfg.InputScale.orZero()
	w.Fixed(encodingHeader{
		HasColumns:       len(s.cfg.Columns) > 0,
		HasTails:         scale.Tails != nil,
		HasKnots:         scale.Knots != nil,
		InputsKeepUnits:  scale.KeepsUnits,
		TargetsKeepUnits: s.cfg.TargetScale.orZero().KeepsUnits,
		Touched:          s.history.touched,
		LearnedInputs:    s.history.learned.inputs,
		LearnedTargets:   s.history.learned.targets,
		OwnRate:          s.history.ownRate,
		NotNegative:      s.cfg.TargetScale.orZero().NotNegative,
		Differences:      uint8(len(scale.Differences)),
	})
	for _, column := range s.cfg.Columns {
		w.Fixed(columnHeader{Optional: column.Optional, Time: column.Time, Categories: uint32(len(column.Categories)), Hashed: uint32(column.Hashed)})
		w.Names(column.Categories)
	}
	w.Fixed(scale.Tails)
	for _, knots := range scale.Knots {
		encodeKnots(w, knots)
	}
	for _, d := range scale.Differences {
		w.Fixed(differenceHeader{A: uint32(d.A), B: uint32(d.B), Ratio: d.Ratio})
		encodeKnots(w, d.Knots)
	}
}

func encodeKnots(w *modelfile.Writer, knots []float64) {
	w.Fixed(uint8(len(knots)))
	w.Floats(knots, false)
}

func (r fileReader) knots() []float64 {
	var count uint8
	r.Fixed(&count)
	return r.Floats(int(count), false)
}

// decodeV3 reads the rest of a file whose configuration has been read.
func (r fileReader) decodeV3(c Config, room *int) *model {
	var h encodingHeader
	r.Fixed(&h)
	if h.HasColumns {
		c.Columns = r.columns(c.inputs(), room, func() (column columnHeader) {
			r.Fixed(&column)
			return column
		})
	}
	r.curves(&c, h.HasTails, h.HasKnots, h.Differences)
	r.markScale(c.InputScale, h.InputsKeepUnits, false)
	r.markScale(c.TargetScale, h.TargetsKeepUnits, h.NotNegative)
	r.notation(&c, room)
	m := r.model(c)
	if m == nil {
		return nil
	}
	m.history = history{touched: h.Touched, ownRate: h.OwnRate, learned: learnedScales{h.LearnedInputs, h.LearnedTargets}}
	r.decodeSections(m)
	return m
}

// notation returns the Label, and then each key and value of the Formats, in the order of the keys.
func (c *Config) notation() []string {
	names := []string{c.Label}
	for _, key := range slices.Sorted(maps.Keys(c.Formats)) {
		names = append(names, key, c.Formats[key])
	}
	return names
}

func (r fileReader) notation(c *Config, room *int) {
	var formats uint32
	r.Fixed(&formats)
	if formats > maxUnits {
		r.Refuse("it claims more formats than a network can have")
		return
	}
	names := r.Names(1+2*int(formats), room)
	if r.Err() != nil {
		return
	}
	c.Label = names[0]
	for pair := range slices.Chunk(names[1:], 2) {
		c.Formats = withFormat(c.Formats, pair[0], pair[1])
	}
	if !slices.Equal(names, c.notation()) {
		r.Refuse("its formats are not in the order of their names")
	}
}

func (r fileReader) markScale(n *Normalizer, keepsUnits, notNegative bool) {
	switch {
	case !keepsUnits && !notNegative:
	case n == nil:
		r.Refuse("its header describes a scaling that it says is absent")
	default:
		n.steps.KeepsUnits, n.steps.NotNegative = keepsUnits, notNegative
		r.refuseIf(n.steps.Check())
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

// columns reads so many columns, each of which starts with what header reads.
func (r fileReader) columns(count int, room *int, header func() columnHeader) (columns []Column) {
	for width := int64(0); len(columns) < count && r.Err() == nil; {
		h := header()
		width += int64(h.Categories) + int64(h.Hashed)
		if width > maxUnits {
			r.Refuse("it claims more categories than a network can have")
		}
		columns = append(columns, Column{Categories: r.Names(int(h.Categories), room), Optional: h.Optional, Time: h.Time, Hashed: int(h.Hashed)})
	}
	return columns
}

// curves reads the tails, the knots and the differences of c's InputScale, and checks all of its encoding.
func (r fileReader) curves(c *Config, hasTails, hasKnots bool, differences uint8) {
	scale := c.InputScale.orZero()
	scale.Tails = readList[prepare.Tail](r, hasTails, c.inputs())
	for hasKnots && len(scale.Knots) < c.inputs() && r.Err() == nil {
		scale.Knots = append(scale.Knots, r.knots())
	}
	for range differences {
		var h differenceHeader
		r.Fixed(&h)
		scale.Differences = append(scale.Differences, prepare.Difference{A: int(h.A), B: int(h.B), Ratio: h.Ratio, Knots: r.knots()})
	}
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
}
