//go:build !(amd64 || arm64) || purego || !gc

package backprop

const useVectors = false

func runVectors[T float]([]op[T], *ports) int { return 0 }
