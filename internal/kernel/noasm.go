//go:build !(amd64 || arm64) || purego || !gc

package kernel

import "unsafe"

const useVectors, useWide, wideDoublesRate = false, false, false

func (o *op[T]) bind() {}

func runVectors(first unsafe.Pointer, _, _ *float64) unsafe.Pointer { return first }
