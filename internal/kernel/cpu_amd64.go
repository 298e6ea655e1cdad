//go:build !purego && gc

package kernel

import (
	"os"
	"strings"
)

// The kernels are chosen as the process starts. These are variables so that tests can compare the levels.
var (
	useVectors = hasAVX2AndFMA() && !turnsOff(os.Getenv("GODEBUG"), "avx", "avx2", "fma")
	useWide    = useVectors && hasAVX512() && !turnsOff(os.Getenv("GODEBUG"), "avx512f", "avx512dq")

	// Zen 4 takes a wide multiply-add in two halves.
	wideDoublesRate = useWide && cpuFamily() != familyOfZen4

	wide32 = kernelSet{wideTable32(), constants32(2 * vectorBytes)}
	wide64 = kernelSet{wideTable64(), constants64(2 * vectorBytes)}
)

func wideTable32() *kernelTable
func wideTable64() *kernelTable
func cpuid(leaf, subleaf uint32) (eax, ebx, ecx, edx uint32)
func xgetbv() uint32

// hasAVX2AndFMA reports whether the CPU has them and the system saves their registers.
// XGETBV faults unless OSXSAVE is set, so it comes last.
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

// hasAVX512 reports whether a CPU that hasAVX2AndFMA also has the F and DQ sets of AVX-512, and
// the system saves their registers.
func hasAVX512() bool {
	const fAndDQ = 1<<16 | 1<<17 // leaf 7, EBX
	_, extended, _, _ := cpuid(7, 0)
	return extended&fAndDQ == fAndDQ && savesAVX512()
}

const familyOfZen4 = 0x19

// cpuFamily returns the family as the manuals display it.
func cpuFamily() uint32 {
	signature, _, _, _ := cpuid(1, 0)
	family := signature >> 8 & 0xf
	if family == 0xf {
		family += signature >> 20 & 0xff
	}
	return family
}

// turnsOff reports whether a value of GODEBUG turns off any of the CPU's features. As in
// the runtime, the last setting that names a feature or "all" wins, and only the values
// "on" and "off" count.
func turnsOff(godebug string, features ...string) bool {
	for _, feature := range features {
		off := false
		for setting := range strings.SplitSeq(godebug, ",") {
			key, value, _ := strings.Cut(setting, "=")
			if (key == "cpu."+feature || key == "cpu.all") && (value == "on" || value == "off") {
				off = value == "off"
			}
		}
		if off {
			return true
		}
	}
	return false
}
