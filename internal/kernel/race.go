//go:build race

package kernel

import (
	"runtime"
	"unsafe"
)

// RaceEnabled says that the race detector is built in.
const RaceEnabled = true

// reportOps tells the race detector, which does not see into assembly, what the ops from
// o on touch of the ports and the weights. The rest is scratch, in which the workers of
// one step write interleaved columns that a range cannot describe.
func reportOps[T Float](o *op[T], in, out *float64) {
	ports := [...]*float64{InputPort: in, OutputPort: out}
	for ; o.kind != opGo; o = (*op[T])(unsafe.Add(unsafe.Pointer(o), unsafe.Sizeof(*o))) {
		switch e := o.extent(); {
		case o.kind == opLoad && ports[o.port] == nil:
		case o.kind == opLoad && o.order == nil:
			reportRead(unsafe.Slice(ports[o.port], o.n))
		case o.kind == opLoad:
			for _, row := range o.order[:o.m] {
				reportRead(unsafe.Slice(ports[o.port], (row+1)*o.n)[row*o.n:])
			}
		case o.kind == opCurve:
			reportRead(unsafe.Slice(ports[InputPort], o.n))
		case o.kind == opStore:
			reportWrite(unsafe.Slice(ports[OutputPort], o.m*o.n))
		case o.kind == opOuter, o.kind == opSparseOuter, o.kind == opScatter, o.kind == opSGD, o.kind == opAdam:
			reportWrite(o.c[:e.c])
		default:
			reportRead(o.b[:e.b])
		}
	}
}

// hidden returns the address of values by way of an integer. The detector keeps no pointer, but
// the compiler does not know that, and would move callers' slices to the heap.
func hidden[T Float](values []T) unsafe.Pointer {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(values)))
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

func reportRead[T Float](values []T) {
	runtime.RaceReadRange(hidden(values), len(values)*int(unsafe.Sizeof(T(0))))
}

func reportWrite[T Float](values []T) {
	runtime.RaceWriteRange(hidden(values), len(values)*int(unsafe.Sizeof(T(0))))
}
