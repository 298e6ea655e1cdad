package modelfile

import "math"

// This file stores numbers of which long stretches are zero, as the weights of networks that were set side by
// side are. A run is a byte that counts zeros, a byte that counts the values after them, and those values.
// So a file of n bytes stands for at most 128·n numbers.

const longestRun = math.MaxUint8

// Runs writes values as [Writer.Floats] does, but leaves out the zeros.
func (b *Writer) Runs(values []float64, single bool) {
	for len(values) > 0 {
		zeros := countWhile(values, true)
		others := countWhile(values[zeros:], false)
		b.Put([]byte{uint8(zeros), uint8(others)})
		b.Floats(values[zeros:][:others], single)
		values = values[zeros+others:]
	}
}

// countWhile counts the first values that are zero, or that are not. A negative zero keeps its sign, and so is
// no zero here.
func countWhile(values []float64, zero bool) (count int) {
	for count < min(len(values), longestRun) && (math.Float64bits(values[count]) == 0) == zero {
		count++
	}
	return count
}

// Runs reads count values that [Writer.Runs] wrote.
func (b *Reader) Runs(count int, single bool) (values []float64) {
	var buffer [8 * floatsPerPiece]byte
	for len(values) < count {
		if !b.Fill(buffer[:2]) {
			return nil
		}
		zeros, others := int(buffer[0]), int(buffer[1])
		if zeros+others == 0 || zeros+others > count-len(values) {
			b.Refuse("a run of its weights is empty, or goes past their end")
			return nil
		}
		values = extend(values, zeros+others, count)
		if !b.fillFloats(values[len(values)-others:], single, buffer[:]) {
			return nil
		}
	}
	return values
}
