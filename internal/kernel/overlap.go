package kernel

import "unsafe"

// Overlap reports whether a and b share a value.
func Overlap(a, b []float64) bool {
	// Unsigned, the distance is small only from the slice that starts first.
	distance := uintptr(unsafe.Pointer(unsafe.SliceData(b))) - uintptr(unsafe.Pointer(unsafe.SliceData(a)))
	return distance < 8*uintptr(len(a)) && len(b) > 0 || -distance < 8*uintptr(len(b)) && len(a) > 0
}
