package backprop

import (
	"bytes"
	"encoding/binary"

	"github.com/backprop/backprop/internal/conformal"
	"github.com/backprop/backprop/internal/modelfile"
	"github.com/backprop/backprop/internal/profile"
)

// A file ends with named sections, which hold what Query does not read. A reader skips those that
// it does not know, and does without those that are missing. So a change of method needs no new
// format version: a section that changes its layout or its meaning takes a new name.

// The names of the sections.
const (
	originSection  = "origin"
	profileSection = "profile"
	errorsSection  = "errors"
)

func (m *model) sections() []modelfile.Section {
	data, _ := binary.Append(nil, modelfile.Order, m.origin) // it is of fixed size
	sections := []modelfile.Section{{Name: originSection, Data: data}}
	if m.profile != nil {
		sections = append(sections, modelfile.Section{Name: profileSection, Data: m.profile.AppendTo(nil)})
	}
	if m.errors != nil {
		sections = append(sections, modelfile.Section{Name: errorsSection, Data: m.errors.encode()})
	}
	return sections
}

// encode returns the bands, and then any spread as a saved network of its own.
func (e *errorModel) encode() []byte {
	data, _ := binary.Append(nil, modelfile.Order, e.bands) // they are of fixed size
	if e.spread == nil {
		return data
	}
	buffer, saved := bytes.NewBuffer(data), e.spread.saved()
	_ = saved.write(buffer) // a buffer takes everything
	return buffer.Bytes()
}

// decodeSections gives m what the sections hold.
func (r fileReader) decodeSections(m *model) {
	r.Sections(map[string]func([]byte){
		originSection:  func(data []byte) { r.decodeOrigin(m, data) },
		profileSection: func(data []byte) { r.decodeProfile(m, data) },
		errorsSection:  func(data []byte) { r.decodeErrors(m, data) },
	})
}

func (r fileReader) decodeOrigin(m *model, data []byte) {
	n, err := binary.Decode(data, modelfile.Order, &m.origin)
	if err != nil || n < len(data) || (m.origin.HasOpenLayers || m.origin.HasOpenOutput) && !m.origin.Learns ||
		m.origin.HasOpenOutput && !m.cfg.scalesTargets() || m.origin.Learns && m.cfg.checkLearnable() != nil {
		r.Refuse(inconsistentState)
	}
	if m.origin.HasOpenLayers {
		m.engine = m.engine.CloneAs(m.spec())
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

func (r fileReader) decodeErrors(m *model, data []byte) {
	size := m.cfg.outputs() * binary.Size(conformal.Band{})
	if r.isNested || len(data) < size || m.cfg.TargetScale == nil {
		r.Refuse(damagedErrors)
		return
	}
	e := &errorModel{bands: make([]conformal.Band, m.cfg.outputs())}
	_, err := binary.Decode(data, modelfile.Order, e.bands)
	if len(data) > size && err == nil {
		e.spread, err = decodeModel(bytes.NewReader(data[size:]), true)
	}
	if err != nil || !e.areBandsSound() ||
		e.spread != nil && (e.spread.cfg.inputs() != m.cfg.inputs() || e.spread.cfg.outputs() != m.cfg.outputs()) {
		r.Refuse(damagedErrors)
	}
	m.errors = e
}

const damagedErrors = "its intervals are none that Learn can make"
