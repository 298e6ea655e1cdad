package backprop

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The kernels are chosen as a process starts. So one process trains and saves models at
// one level, and another at the other level checks its answers against those of the first.
func TestAModelAnswersAlikeWithAndWithoutAVX2(t *testing.T) {
	const roleVariable, folderVariable = "BACKPROP_TEST_ROLE", "BACKPROP_TEST_FOLDER"
	role, folder := os.Getenv(roleVariable), os.Getenv(folderVariable)
	if role == "" {
		for _, levels := range [][2]string{{"on", "off"}, {"off", "on"}} {
			folder := t.TempDir()
			for i, role := range []string{"save", "load"} {
				command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
				command.Env = append(os.Environ(), roleVariable+"="+role, folderVariable+"="+folder, "GODEBUG=cpu.avx2="+levels[i])
				if output, err := command.CombinedOutput(); err != nil {
					t.Fatalf("%s with AVX2 %s: %v\n%s", role, levels[i], err, output)
				}
			}
		}
		return
	}
	r := seeded(61)
	for trial := range 24 {
		cfg := randomConfig(r, []int{9, 150}[trial%2])
		data, path := randomData(r, 14, cfg.inputs(), cfg.outputs()), filepath.Join(folder, fmt.Sprint(trial))
		answers := func(net *Network) []float64 {
			return append(must(net.QueryBatch(data.Inputs)).data, must(net.Query(data.Inputs.Row(0)))...)
		}
		if role == "save" {
			net := must(New(cfg))
			must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 2}))
			noError(t, os.WriteFile(path+".model", must(net.MarshalBinary()), 0o600))
			noError(t, os.WriteFile(path+".json", must(json.Marshal(answers(net))), 0o600))
			continue
		}
		var net Network
		var want []float64
		noError(t, net.UnmarshalBinary(must(os.ReadFile(path+".model"))))
		noError(t, json.Unmarshal(must(os.ReadFile(path+".json")), &want))
		wantClose(t, cfg, answers(&net), want, roundingOf(cfg))
	}
}
