package main

import (
	"os"
	"slices"
	"strings"
)

// isWide says that backprop uses its AVX-512 kernels, for which the targets are higher.
var isWide = hasFlag("avx512dq") && !slices.Contains(strings.Split(os.Getenv("GODEBUG"), ","), "cpu.avx512f=off")

func hasFlag(flag string) bool {
	info, _ := os.ReadFile("/proc/cpuinfo")
	return slices.Contains(strings.Fields(string(info)), flag)
}

// byLevel returns the target for this CPU.
func byLevel(avx2, avx512 float64) float64 {
	if isWide {
		return avx512
	}
	return avx2
}
