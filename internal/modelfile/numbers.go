package modelfile

import (
	"encoding/binary"
	"math"
	"slices"
)

// Fixed writes a value of fixed size.
func (b *Writer) Fixed(value any) {
	data, _ := binary.Append(nil, Order, value) // fails only for types of no fixed size
	b.Put(data)
}

// Fixed reads a value of fixed size.
func (b *Reader) Fixed(into any) {
	if data := make([]byte, binary.Size(into)); b.Fill(data) {
		binary.Decode(data, Order, into) // cannot fail: data has the size
	}
}

// FloatsPerPiece is how many numbers are converted at a time.
const floatsPerPiece = 1 << 9

func floatBytes(single bool) int {
	if single {
		return 4
	}
	return 8
}

// Floats writes values as float32 if single, else as float64.
func (b *Writer) Floats(values []float64, single bool) {
	var buffer [8 * floatsPerPiece]byte
	for piece := range slices.Chunk(values, floatsPerPiece) {
		if single {
			for i, v := range piece {
				Order.PutUint32(buffer[4*i:], math.Float32bits(float32(v)))
			}
		} else {
			for i, v := range piece {
				Order.PutUint64(buffer[8*i:], math.Float64bits(v))
			}
		}
		b.Put(buffer[:len(piece)*floatBytes(single)])
	}
}

// Floats reads count values.
func (b *Reader) Floats(count int, single bool) (values []float64) {
	var buffer [8 * floatsPerPiece]byte
	for len(values) < count {
		n := min(count-len(values), floatsPerPiece)
		values = extend(values, n, count)
		if !b.fillFloats(values[len(values)-n:], single, buffer[:]) {
			return nil
		}
	}
	return values
}

// extend appends n zeros to values that a file says will number count. It believes that only as far as the
// file has borne it out, so the slice grows in steps, of which the last ends at count.
func extend(values []float64, n, count int) []float64 {
	const growth = 8
	length := len(values) + n
	if length > cap(values) {
		size := count
		for size/growth >= length {
			size /= growth
		}
		values = append(make([]float64, 0, size), values...)
	}
	return values[:length]
}

// fillFloats reads values by way of a buffer that holds them all.
func (b *Reader) fillFloats(values []float64, single bool, buffer []byte) bool {
	if !b.Fill(buffer[:len(values)*floatBytes(single)]) {
		return false
	}
	if single {
		for i := range values {
			values[i] = float64(math.Float32frombits(Order.Uint32(buffer[4*i:])))
		}
		return true
	}
	for i := range values {
		values[i] = math.Float64frombits(Order.Uint64(buffer[8*i:]))
	}
	return true
}
