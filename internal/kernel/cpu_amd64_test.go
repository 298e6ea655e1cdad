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
		fmt.Println("vectors:", useVectors)
		return
	}
	for godebug, want := range map[string]bool{
		"":                                true,
		"cpu.avx2=off":                    false,
		"cpu.fma=off":                     false,
		"gctrace=0,,cpu.avx=off":          false,
		"cpu.all=off":                     false,
		"cpu.all=off,cpu.avx2=on":         false,
		"cpu.avx2=on,cpu.avx2=off":        false,
		"cpu.avx2=off,cpu.avx2=1,cpu.all": false,
		"cpu.avx2=off,cpu.avx2=on":        true,
		"cpu.fma=off,cpu.all=on":          true,
		"cpu.avx512f=off,cpu.bmi2=off":    true,
		"cpu.AVX2=off,cpu.fma=OFF, cpu.avx=off,avx2=off": true,
		"cpu.all=off,cpu.avx=on,cpu.avx2=on,cpu.fma=on":  true,
	} {
		command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), child+"=1", "GODEBUG="+godebug)
		output, err := command.Output()
		if err != nil || !strings.Contains(string(output), fmt.Sprint("vectors: ", want && hasAVX2AndFMA())) {
			t.Errorf("GODEBUG=%s gives %q, %v", godebug, output, err)
		}
	}
}
