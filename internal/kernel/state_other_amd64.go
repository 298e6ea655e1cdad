//go:build !darwin && !purego && gc

package kernel

// savesAVX512 reports whether the system saves the mask registers, the upper halves of Z0 to Z15, and Z16 to Z31.
func savesAVX512() bool {
	const saved = 1<<5 | 1<<6 | 1<<7 // XCR0
	return xgetbv()&saved == saved
}
