package csvtable

import "slices"

// A chunkList grows without copying, so that it never needs twice its memory
// until it is drained.
type chunkList[T any] struct {
	chunks [][]T
	size   int
}

func (l *chunkList[T]) add(values ...T) {
	last := len(l.chunks) - 1
	if last < 0 || cap(l.chunks[last])-len(l.chunks[last]) < len(values) {
		const smallest, biggest = 1 << 8, 1 << 17
		rows := max(min(max(l.size/4, smallest), biggest)/len(values), 1)
		l.chunks, last = append(l.chunks, make([]T, 0, rows*len(values))), last+1
	}
	l.chunks[last] = append(l.chunks[last], values...)
	l.size += len(values)
}

// drain returns all values in one slice, and lets go of the chunks.
func (l *chunkList[T]) drain() []T {
	all := slices.Concat(l.chunks...)
	*l = chunkList[T]{}
	return all
}
