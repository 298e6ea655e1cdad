package modelfile

// A Section is a part of the contents that a reader can skip.
type Section struct {
	Name string
	Data []byte
}

const maxSections, maxSectionBytes = 255, 1 << 30

// Sections writes a count, and then each section's name, length and data.
func (b *Writer) Sections(sections []Section) {
	b.Fixed(uint8(len(sections)))
	for _, s := range sections {
		b.Names([]string{s.Name})
		b.Fixed(uint32(len(s.Data)))
		b.Put(s.Data)
	}
}

// Sections hands the data of each section to the decoder of that name, and skips one that has none.
func (b *Reader) Sections(decoders map[string]func(data []byte)) {
	var count uint8
	b.Fixed(&count)
	nameRoom, room := maxSections*MaxNameBytes, uint32(maxSectionBytes)
	for range count {
		names := b.Names(1, &nameRoom)
		var length uint32
		b.Fixed(&length)
		if length > room {
			b.Refuse("its sections pass the limit of %d bytes in all", maxSectionBytes)
		}
		if b.err != nil {
			return
		}
		room -= length
		if decode := decoders[names[0]]; decode != nil {
			decode(b.Bytes(int(length)))
		} else {
			b.Skip(int(length))
		}
	}
}
