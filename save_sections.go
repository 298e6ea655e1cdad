package backprop

import (
	"encoding/binary"

	"github.com/backprop/backprop/internal/modelfile"
	"github.com/backprop/backprop/internal/profile"
)

// A file ends with named sections, which hold what only training reads. A reader skips those that
// it does not know, and does without those that are missing. So a change of method needs no new
// format version: a section that changes its layout or its meaning takes a new name.

// The names of the sections.
const (
	originSection  = "origin"
	profileSection = "profile"
)

func (m *model) sections() []modelfile.Section {
	data, _ := binary.Append(nil, modelfile.Order, m.origin) // it is of fixed size
	sections := []modelfile.Section{{Name: originSection, Data: data}}
	if m.profile != nil {
		sections = append(sections, modelfile.Section{Name: profileSection, Data: m.profile.AppendTo(nil)})
	}
	return sections
}

// decodeSections gives m what the sections hold.
func (r fileReader) decodeSections(m *model) {
	r.Sections(map[string]func([]byte){
		originSection:  func(data []byte) { r.decodeOrigin(m, data) },
		profileSection: func(data []byte) { r.decodeProfile(m, data) },
	})
}

func (r fileReader) decodeOrigin(m *model, data []byte) {
	n, err := binary.Decode(data, modelfile.Order, &m.origin)
	if err != nil || n < len(data) || m.origin.HasOpenLayers && !m.origin.Learns || m.origin.Learns && m.cfg.checkLearnable() != nil {
		r.Refuse(inconsistentState)
	}
}

func (r fileReader) decodeProfile(m *model, data []byte) {
	if !m.touched {
		r.Refuse(inconsistentState)
	}
	if r.Err() != nil {
		return
	}
	var err error
	m.profile, err = profile.Decode(data, m.engine.Frame(), m.cfg.profiledTargets())
	if err != nil {
		r.Refuse("%v", err)
	}
}
