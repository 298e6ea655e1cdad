package modelfile

// The limits on one name, and on the feature, class and category names of a file together.
const MaxNameBytes, MaxAllNameBytes = 1 << 12, 1 << 26

// Names writes each name after its length.
func (b *Writer) Names(names []string) {
	var data []byte
	for _, name := range names {
		data = append(Order.AppendUint16(data[:0], uint16(len(name))), name...)
		b.Put(data)
	}
}

// Names reads count names, and takes their lengths from room.
func (b *Reader) Names(count int, room *int) (names []string) {
	var buffer [MaxNameBytes]byte
	for len(names) < count && b.Fill(buffer[:2]) {
		length := int(Order.Uint16(buffer[:]))
		if *room -= length; length > MaxNameBytes || *room < 0 {
			b.Refuse("its names pass the limit of %d bytes each or %d in all", MaxNameBytes, MaxAllNameBytes)
		} else if b.Fill(buffer[:length]) {
			names = append(names, string(buffer[:length]))
		}
	}
	return names
}
