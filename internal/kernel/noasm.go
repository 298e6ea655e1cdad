//go:build !(amd64 || arm64) || purego || !gc

package kernel

import "unsafe"

const useVectors = false

type kernelSet struct{}

func kernelsOf[T Float]() *kernelSet { return nil }

func runVectors(first unsafe.Pointer, _ *kernelSet, _, _ *float64) unsafe.Pointer { return first }
