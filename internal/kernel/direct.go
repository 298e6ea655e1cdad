package backprop

import (
	"slices"
	"unsafe"
)

// A shortcut runs ops that the vector kernels can do in one call, for ports of fixed
// lengths. It saves the layers of calls above run, which cost as much as a tiny network.
// For the same reason Train and QueryInto try the gate's first seat themselves.
// The zero shortcut declines everything.
type shortcut struct {
	lengths     [2]int
	first, last unsafe.Pointer
	kernels     *kernelSet
}

func newShortcut[T float](ops []op[T], in, out int) shortcut {
	last := len(ops) - 1
	if !useVectors || slices.IndexFunc(ops, func(o op[T]) bool { return o.kind == opGo }) != last {
		return shortcut{}
	}
	return shortcut{[2]int{in, out}, unsafe.Pointer(&ops[0]), unsafe.Pointer(&ops[last]), kernelsOf[T]()}
}

// fits reports whether s can be taken with these ports.
func (s *shortcut) fits(in, out []float64) bool {
	return len(in) == s.lengths[inputPort] && len(out) == s.lengths[outputPort] && s.first != nil
}

// take reports whether every op succeeded.
func (s *shortcut) take(in, out *float64) bool {
	return runVectors(s.first, s.kernels, in, out) == s.last
}
