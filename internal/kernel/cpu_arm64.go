//go:build !purego && gc

package kernel

// Every arm64 CPU that Go supports has NEON. This is a variable so that tests can
// compare the two sets of kernels.
var useVectors = true

// NEON has one width of register.
const useWide, wideDoublesRate = false, false

var wide32, wide64 kernelSet
