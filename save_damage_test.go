package backprop

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/backprop/backprop/internal/modelfile"
)

func loadError(file []byte) error {
	_, err := Load(bytes.NewReader(file))
	return err
}

// framedFile gives contents the signature and the checksums that Load wants.
func framedFile(contents []byte) []byte {
	var file bytes.Buffer
	w := modelfile.NewWriter(&file, fileVersion)
	w.Put(contents)
	w.Close()
	return file.Bytes()
}

// The framing, as docs/format.md gives it.
const (
	signatureBytes, wordBytes, blockBytes = 8, 4, 1 << 16
	firstBlockAt                          = signatureBytes + wordBytes
)

// savedContents returns the contents of a network that fits in one block.
func savedContents(net *Network) []byte {
	file := must(net.MarshalBinary())
	return file[firstBlockAt+wordBytes : len(file)-wordBytes]
}

func wantDamageFound(t *testing.T, file []byte, at int) {
	t.Helper()
	wantError(t, loadError(file[:at]), ErrFormat, "cut short")
	for bit := range 8 {
		file[at] ^= 1 << bit
		wantError(t, loadError(file), ErrFormat)
		file[at] ^= 1 << bit
	}
}

func TestEveryTruncationAndFlippedBitIsRefused(t *testing.T) {
	for _, single := range []bool{false, true} {
		file := must(everyFieldNetwork(single).MarshalBinary())
		for at := range file {
			wantDamageFound(t, file, at)
		}
		for _, tail := range [][]byte{{0}, {'\n'}, file} {
			wantError(t, loadError(slices.Concat(file, tail)), ErrFormat, "more follow")
		}
	}
}

func TestLoadSaysWhatAFileIs(t *testing.T) {
	file := must(everyFieldNetwork(false).MarshalBinary())
	wantError(t, loadError([]byte("a,b\n")), ErrFormat, "Save did not write it")
	wantError(t, loadError(bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n"))), ErrFormat, "treated as text")
	file[signatureBytes] = fileVersion + 1
	wantError(t, loadError(file), ErrFormat, fmt.Sprint("version ", fileVersion+1), "newer", "upgrade")
}

func TestWellFramedNonsenseIsRefused(t *testing.T) {
	good := savedContents(everyFieldNetwork(false))
	for phrase, spoil := range map[string]func(*fileHeader){
		"unknown backprop.Activation number 0": func(h *fileHeader) { h.Hidden = 0 },
		"unknown backprop.Loss number 9":       func(h *fileHeader) { h.Loss = 9 },
		"hidden layers take":                   func(h *fileHeader) { h.Hidden = 6 },
		"lacks the slope":                      func(h *fileHeader) { h.Slope = 0 },
		"LearningRate is NaN":                  func(h *fileHeader) { h.LearningRate = math.NaN() },
		"says is absent":                       func(h *fileHeader) { h.InputScale.Present = false },
		"lo below hi":                          func(h *fileHeader) { h.InputScale.Lo = 5 },
		"no inverse":                           func(h *fileHeader) { h.TargetScale.Shares = true },
		"claims more layers":                   func(h *fileHeader) { h.Layers = math.MaxUint32 },
		"names or columns":                     func(h *fileHeader) { h.TargetScale.Columns = math.MaxUint32 },
		"has 0 entries":                        func(h *fileHeader) { h.Layers, h.PerLayer = 0, 0 },
		"goes past their end":                  func(h *fileHeader) { h.NoBias = true },
	} {
		contents, h := slices.Clone(good), fileHeaderOf(everyFieldNetwork(false).Config())
		spoil(&h)
		must(binary.Encode(contents, modelfile.Order, h))
		err := loadError(framedFile(contents))
		if wantError(t, err, ErrFormat, phrase); errors.Is(err, ErrValue) || errors.Is(err, ErrShape) {
			t.Errorf("%v is of two kinds", err)
		}
	}
	longName := slices.Clone(good)
	modelfile.Order.PutUint16(longName[bytes.Index(good, []byte("H₂"))-2:], maxNameBytes+1)
	wantError(t, loadError(framedFile(longName)), ErrFormat, "names pass the limit")
	for at := range good {
		wantError(t, loadError(framedFile(good[:at])), ErrFormat, "less than its header")
	}
	bytesOf := func(v float64) []byte { return modelfile.Order.AppendUint64(nil, math.Float64bits(v)) }
	weight := everyFieldNetwork(false).Weights()[0]
	wantError(t, loadError(framedFile(bytes.Replace(good, bytesOf(weight), bytesOf(math.Inf(1)), 1))), ErrFormat, "+Inf")
}

// An endlessReader repeats one byte, and counts them.
type endlessReader struct {
	value byte
	count int
}

func (e *endlessReader) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.value
	}
	e.count += len(p)
	return len(p), nil
}

func TestFalseSizesAndEndlessReadersCostLittle(t *testing.T) {
	claim := func(layers []int, change func(*fileHeader)) []byte {
		h := fileHeaderOf(must(Config{Layers: []int{1, 1}}.resolve()))
		change(&h)
		contents := must(binary.Append(nil, modelfile.Order, h))
		for _, units := range layers {
			contents = modelfile.Order.AppendUint32(contents, uint32(units))
		}
		return framedFile(append(contents, make([]byte, blockBytes)...))
	}
	huge := claim([]int{8000, 8000}, func(*fileHeader) {})
	for i, file := range [][]byte{
		nil, huge, huge[:firstBlockAt], huge[:firstBlockAt+blockBytes+2*wordBytes],
		claim([]int{maxWidth, maxWidth}, func(*fileHeader) {}),
		claim([]int{-1, 1}, func(*fileHeader) {}),
		claim([]int{maxWidth, 1}, func(h *fileHeader) { h.Features = maxWidth }),
		claim([]int{1, 1}, func(h *fileHeader) { h.Classes, h.HasCodes = maxCodeCells, true }),
		claim([]int{1, maxWidth}, func(h *fileHeader) { h.Classes, h.HasCodes = 4, true }),
		claim([]int{1, maxWidth}, func(h *fileHeader) { h.Classes, h.HasCodes = 5000, true }),
		claim([]int{maxWidth, 1}, func(h *fileHeader) { h.InputScale = scaleHeader{Present: true, Columns: maxWidth} }),
	} {
		for _, value := range []byte{0, 1, 255} {
			var before, after runtime.MemStats
			endless := &endlessReader{value: value}
			runtime.ReadMemStats(&before)
			_, err := Load(io.MultiReader(bytes.NewReader(file), endless))
			runtime.ReadMemStats(&after)
			wantError(t, err, ErrFormat)
			if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 || endless.count > 2*blockBytes {
				t.Errorf("file %d: allocated %d bytes, and read %d past its end", i, used, endless.count)
			}
		}
	}
}

func TestLoadPassesOnTheReadersError(t *testing.T) {
	net := everyFieldNetwork(true)
	file := must(net.MarshalBinary())
	for _, cause := range []error{errors.New("unplugged"), io.ErrUnexpectedEOF} {
		for at := range len(file) + 1 {
			_, err := Load(io.MultiReader(bytes.NewReader(file[:at]), iotest.ErrReader(cause)))
			if wantError(t, err, cause); errors.Is(err, ErrFormat) {
				t.Fatalf("%v blames the file", err)
			}
		}
	}
	for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		wantTwinNetworks(t, must(Load(wrap(bytes.NewReader(file)))), net)
	}
}

// A crampedWriter takes so many bytes and then returns err, which may wrongly be nil.
type crampedWriter struct {
	room int
	err  error
}

func (c *crampedWriter) Write(p []byte) (int, error) {
	n := min(len(p), c.room)
	if c.room -= n; n < len(p) {
		return n, c.err
	}
	return n, nil
}

// wantWriteErrors checks that write reports a writer that fails at any stage.
func wantWriteErrors(t *testing.T, write func(io.Writer) error) {
	t.Helper()
	var whole bytes.Buffer
	noError(t, write(&whole))
	full := errors.New("disk full")
	for _, room := range []int{0, 5, whole.Len() / 2, whole.Len() - 1} {
		wantError(t, write(&crampedWriter{room, full}), full)
		wantError(t, write(&crampedWriter{room, nil}), io.ErrShortWrite)
	}
}

func TestSavePassesOnTheWritersError(t *testing.T) {
	wantWriteErrors(t, must(New(Config{Layers: []int{200, 200}})).Save)
}

// wantSoundOrRefused checks a decoder's result: ErrFormat, or a network that works.
func wantSoundOrRefused(t *testing.T, net *Network, err error) {
	if err != nil {
		wantError(t, err, ErrFormat)
		return
	}
	wantTwinNetworks(t, reloaded(t, net), net)
	outputs, err := net.Query(slices.Repeat([]float64{1}, net.Config().Layers[0]))
	if err != nil {
		wantError(t, err, ErrValue)
	}
	noError(t, checkFinite("output", outputs))
}

func FuzzLoad(f *testing.F) {
	r := seeded(5)
	for _, net := range []*Network{everyFieldNetwork(false), everyFieldNetwork(true), must(New(dressedConfig(r, 2))), must(New(Config{Layers: []int{1, 1}})),
		must(LoadFile("testdata/v2_fitted.model")), must(LoadFile("testdata/v2_trained.model")), must(LoadFile("testdata/v3_streamed.model"))} {
		f.Add(must(net.MarshalBinary()))
		f.Add(savedContents(net))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, framedFile(data)} { // the second gets past the checksum
			net, err := Load(bytes.NewReader(file))
			if wantSoundOrRefused(t, net, err); err == nil {
				wantTrainingKeepsItSound(t, net)
			}
		}
	})
}

// wantTrainingKeepsItSound checks that whatever state a file gave, steps leave one that loads.
func wantTrainingKeepsItSound(t *testing.T, net *Network) {
	cfg := net.Config()
	for step := range 3 {
		input := slices.Repeat([]float64{0.5 + float64(step)}, cfg.inputs())
		for j, column := range cfg.Columns {
			if column.isCategorical() {
				input[j] = Category(column.example())
			}
		}
		_, _ = net.Outside(input) // either may be refused
		_ = net.Train(input, slices.Repeat([]float64{0.4 * float64(step)}, cfg.outputs()))
	}
	reloaded(t, net)
}
