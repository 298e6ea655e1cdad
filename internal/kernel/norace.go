//go:build !race

package kernel

import "unsafe"

// RaceEnabled says that the race detector is built in.
const RaceEnabled = false

func reportAccesses(unsafe.Pointer, *kernelSet, *float64, *float64) {}
