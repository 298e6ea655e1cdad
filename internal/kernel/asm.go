//go:build (amd64 || arm64) && !purego && gc

package kernel

import (
	"unsafe"

	"github.com/backprop/backprop/internal/span"
)

// asmOp gives the assembly its field offsets, which both precisions share.
//
//lint:ignore U1000 used by the assembly
type asmOp op[float32]

// asmCall lays out the arguments and the result of runVectors.
//
//lint:ignore U1000 used by the assembly
type asmCall struct {
	first   unsafe.Pointer
	ports   [2]*float64
	stopped unsafe.Pointer
}

// runVectors carries out ops from first on. It returns the op that it stopped at: an opGo, or one
// that failed. It checks no bounds.
//
//go:noescape
func runVectors(first unsafe.Pointer, in, out *float64) (stopped unsafe.Pointer)

// A kernelTable holds the addresses of kernels, by an op's kind and vectors. Zero stands for none.
type kernelTable [opGo + 1][tableColumns]uintptr

const tableColumns = 2*MostSparsePanels + 1

func kernelTable32() *kernelTable
func kernelTable64() *kernelTable

// A kernelSet is the vector kernels of one precision and one width of register.
type kernelSet struct {
	table     *kernelTable
	constants unsafe.Pointer
}

var (
	narrow32 = kernelSet{kernelTable32(), constants32(vectorBytes)}
	narrow64 = kernelSet{kernelTable64(), constants64(vectorBytes)}
)

// bind chooses the kernel of o.
func (o *op[T]) bind() {
	set, wide := &narrow64, &wide64
	if isSingle[T]() {
		set, wide = &narrow32, &wide32
	}
	if useWide && wide.table[o.kind][o.vectors] != 0 && o.suitsWide() {
		set = wide
	}
	o.entry = entry{set.table[o.kind][o.vectors], set.constants}
}

// suitsWide reports whether the wide kernel of o, if there is one, stays within its extent and is worth
// running. Wide instructions slow some CPUs' clocks and take longer to finish, so a small network
// is better off with none.
func (o *op[T]) suitsWide() bool {
	const leastVectors = 2 * GroupPanels
	vectors := span.CeilDiv(o.n, Lanes[T]())
	switch {
	case o.vectors > 0: // the table has only the products that gain
		return true
	case o.kind == opLoad || o.kind == opStore:
		return o.n >= leastVectors*Lanes[float64]()
	case o.kind == opNonzero:
		vectors = span.CeilDiv(o.k, Lanes[T]())
	}
	return vectors >= leastVectors && vectors%2 == 0
}
