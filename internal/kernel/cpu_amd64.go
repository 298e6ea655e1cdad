//go:build !purego && gc

package kernel

var useVectors = hasAVX2AndFMA()

func cpuid(leaf, subleaf uint32) (eax, ebx, ecx, edx uint32)
func xgetbv() uint32

// hasAVX2AndFMA reports whether the CPU has them and the system saves their registers.
func hasAVX2AndFMA() bool {
	const (
		fmaOSXSaveAVX = 1<<12 | 1<<27 | 1<<28 // leaf 1, ECX
		avx2          = 1 << 5                // leaf 7, EBX
		xmmYMMSaved   = 1<<1 | 1<<2           // XCR0
	)
	if highestLeaf, _, _, _ := cpuid(0, 0); highestLeaf < 7 {
		return false
	}
	_, _, features, _ := cpuid(1, 0)
	_, extended, _, _ := cpuid(7, 0)
	return features&fmaOSXSaveAVX == fmaOSXSaveAVX && extended&avx2 != 0 && xgetbv()&xmmYMMSaved == xmmYMMSaved
}
