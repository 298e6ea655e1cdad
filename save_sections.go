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
	experienceSection = "experience"
	profileSection    = "profile"
)

const maxSections, maxSectionBytes = 255, 1 << 30

type section struct {
	name string
	data []byte
}

func (m *model) sections() []section {
	data, _ := binary.Append(nil, modelfile.Order, m.experience) // it is of fixed size
	sections := []section{{experienceSection, data}}
	if m.profile != nil {
		sections = append(sections, section{profileSection, m.profile.AppendTo(nil)})
	}
	return sections
}

func encodeSections(w *modelfile.Writer, sections []section) {
	putFixed(w, uint8(len(sections)))
	for _, s := range sections {
		putNames(w, []string{s.name})
		putFixed(w, uint32(len(s.data)))
		w.Put(s.data)
	}
}

// decodeSections gives m what the sections hold.
func (r fileReader) decodeSections(m *model) {
	var count uint8
	r.Fixed(&count)
	nameRoom, room := maxSections*maxNameBytes, uint32(maxSectionBytes)
	for range count {
		names := r.names(1, &nameRoom)
		var length uint32
		r.Fixed(&length)
		if length > room {
			r.Refuse("its sections pass the limit of %d bytes in all", maxSectionBytes)
		}
		if r.Err() != nil {
			return
		}
		room -= length
		switch names[0] {
		case experienceSection:
			r.decodeExperience(m, r.Bytes(int(length)))
		case profileSection:
			r.decodeProfile(m, r.Bytes(int(length)))
		default:
			r.Skip(int(length))
		}
	}
}

func (r fileReader) decodeExperience(m *model, data []byte) {
	n, err := binary.Decode(data, modelfile.Order, &m.experience)
	if err != nil || n < len(data) || !m.experience.isSound() {
		r.Refuse(inconsistentState)
	}
}

func (e experience) isSound() bool {
	return checkNonNegative("", e.Rows) == nil && checkNonNegative("", e.Penalty) == nil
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
