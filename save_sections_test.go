package backprop

import (
	"bytes"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/modelfile"
)

// withSections returns the file of net, with the sections that change makes of its own.
func withSections(net *Network, change func([]modelfile.Section) []modelfile.Section) []byte {
	saved := net.model.saved()
	saved.sections = change(saved.sections)
	var file bytes.Buffer
	w := modelfile.NewWriter(&file, fileVersion)
	saved.encode(w)
	w.Close()
	return file.Bytes()
}

func TestLoadSkipsUnknownSectionsAndDoesWithoutMissingOnes(t *testing.T) {
	r, net := seeded(110), shopNetwork(Column{Categories: []string{"s0"}})
	trainOn(t, net, salesRows(r, 1000, 4))
	later := modelfile.Section{Name: "from a later release", Data: make([]byte, 3*blockBytes)}

	more := must(Load(bytes.NewReader(withSections(net, func(s []modelfile.Section) []modelfile.Section { return slices.Insert(s, 1, later) }))))
	if !bytes.Equal(must(more.MarshalBinary()), must(net.MarshalBinary())) {
		t.Error("an unknown section changed the network")
	}

	bare := must(Load(bytes.NewReader(withSections(net, func([]modelfile.Section) []modelfile.Section { return []modelfile.Section{later} }))))
	wantTwinNetworks(t, bare, net)
	trainOn(t, bare, salesRows(r, 3000, 5))
	wantR2(t, "trained on", bare, salesRows(r, 200, 5), 0.95)
}

func TestADamagedSectionIsRefusedOrHarmless(t *testing.T) {
	r := seeded(111)
	data := withColumns(r, slopeRows(r, 6))
	net := must(New(Config{Layers: []int{3, 2, 1}, Output: Linear, Columns: data.Columns}))
	trainOn(t, net, data)
	for i, whole := range net.model.sections() {
		with := func(data []byte) []byte {
			return withSections(net, func(s []modelfile.Section) []modelfile.Section {
				s[i].Data = data
				return s
			})
		}
		wantError(t, loadError(with(append(slices.Clone(whole.Data), 0))), ErrFormat)
		for at := range whole.Data {
			wantError(t, loadError(with(whole.Data[:at])), ErrFormat)
			for _, value := range []byte{0, 1, 0x7f, 0xff} {
				damaged := slices.Clone(whole.Data)
				damaged[at] = value
				loaded, err := Load(bytes.NewReader(with(damaged)))
				if err != nil {
					wantError(t, err, ErrFormat)
					continue
				}
				wantTrainingKeepsItSound(t, loaded)
			}
		}
	}
}
