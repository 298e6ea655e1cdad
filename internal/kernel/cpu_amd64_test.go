//go:build !purego && gc

package kernel

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The choice is made as a process starts, so each setting gets a process.
func TestGODEBUGTurnsOffTheVectorKernels(t *testing.T) {
	const child = "BACKPROP_TEST_CHILD"
	if os.Getenv(child) != "" {
		fmt.Println("levels:", useVectors, useWide)
		return
	}
	const portable, narrow, wide = 0, 1, 2
	for godebug, most := range map[string]int{
		"":                                wide,
		"cpu.avx2=off":                    portable,
		"cpu.fma=off":                     portable,
		"gctrace=0,,cpu.avx=off":          portable,
		"cpu.all=off":                     portable,
		"cpu.all=off,cpu.avx2=on":         portable,
		"cpu.avx2=on,cpu.avx2=off":        portable,
		"cpu.avx2=off,cpu.avx2=1,cpu.all": portable,
		"cpu.avx2=off,cpu.avx2=on":        wide,
		"cpu.fma=off,cpu.all=on":          wide,
		"cpu.bmi2=off":                    wide,
		"cpu.avx512f=off":                 narrow,
		"cpu.avx512dq=off":                narrow,
		"cpu.AVX2=off,cpu.fma=OFF, cpu.avx=off,avx2=off": wide,
		"cpu.all=off,cpu.avx=on,cpu.avx2=on,cpu.fma=on":  narrow,
	} {
		command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), child+"=1", "GODEBUG="+godebug)
		output, err := command.Output()
		want := fmt.Sprintln("levels:", most >= narrow && hasAVX2AndFMA(), most == wide && hasAVX2AndFMA() && hasAVX512())
		if err != nil || !strings.Contains(string(output), want) {
			t.Errorf("GODEBUG=%s gives %q, %v", godebug, output, err)
		}
	}
}
