package kernel

import (
	"slices"
	"unsafe"
)

// A Direct runs a program that the vector kernels can do in one call, for ports of fixed
// lengths. It saves the layers of generic calls above Run, which cost as much as a tiny
// network. The zero Direct fits nothing.
type Direct struct {
	lengths     [2]int
	first, last unsafe.Pointer
	isSingle    bool
}

// Direct returns the Direct for a finished program, or zero if it has none.
func (p *Program[T]) Direct(in, out int) Direct {
	if !useVectors || slices.IndexFunc(p.ops, func(o op[T]) bool { return o.kind == opGo }) != p.Len() {
		return Direct{}
	}
	return Direct{[2]int{in, out}, unsafe.Pointer(&p.ops[0]), unsafe.Pointer(&p.ops[p.Len()]), isSingle[T]()}
}

// Fits reports whether d can run on these ports.
func (d *Direct) Fits(in, out []float64) bool {
	return len(in) == d.lengths[InputPort] && len(out) == d.lengths[OutputPort] && d.first != nil
}

// Run takes the first values of ports that fit, and reports whether every op succeeded.
func (d *Direct) Run(in, out *float64) bool { return d.Reach(in, out) == Mark(d.last) }

// Reach is Run that tells how far it got.
func (d *Direct) Reach(in, out *float64) Mark {
	if RaceEnabled {
		d.report(in, out)
	}
	return Mark(runVectors(d.first, in, out))
}

// report is reportOps for the program of d.
func (d *Direct) report(in, out *float64) {
	if d.isSingle {
		reportOps((*op[float32])(d.first), in, out)
	} else {
		reportOps((*op[float64])(d.first), in, out)
	}
}

// A Mark is the op of a program that failed, or the program's end.
type Mark unsafe.Pointer

// Mark returns the place of op i in a finished program. Its Len gives the end.
func (p *Program[T]) Mark(i int) Mark { return Mark(&p.ops[i]) }
