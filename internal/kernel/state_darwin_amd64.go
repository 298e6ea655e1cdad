//go:build !purego && gc

package kernel

import "syscall"

// savesAVX512 asks macOS, which sets the bits of XCR0 for a thread only at its first AVX-512 instruction.
// Before macOS 12.2 a signal could lose the mask registers, but Go needs macOS 13.
func savesAVX512() bool {
	supported, err := syscall.SysctlUint32("hw.optional.avx512f")
	return err == nil && supported != 0
}
