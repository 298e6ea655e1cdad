package backprop

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/random"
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

// The wide kernels add the same terms in the same order, so a model does not depend on them.
func TestTrainingGivesTheSameBitsWithAndWithoutAVX512(t *testing.T) {
	const childVariable = "BACKPROP_TEST_CHILD"
	if os.Getenv(childVariable) != "" {
		printHashesOfWideNetworks(t)
		return
	}
	var outputs [2]string
	for i, level := range []string{"on", "off"} {
		command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), childVariable+"=1", "GODEBUG=cpu.avx512f="+level)
		output, err := command.Output() // The runtime complains on stderr if the CPU lacks it.
		if err != nil {
			t.Fatalf("with AVX-512 %s: %v\n%s", level, err, output)
		}
		outputs[i] = string(output)
	}
	if outputs[0] != outputs[1] || !strings.Contains(outputs[0], "hash") {
		t.Errorf("with AVX-512:\n%s\nwithout:\n%s", outputs[0], outputs[1])
	}
}

// printHashesOfWideNetworks takes networks through each way to train and to answer.
func printHashesOfWideNetworks(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	r := seeded(62)
	for trial, hidden := range []Activation{ReLU, ReLU, Tanh, GELU} {
		layers := []int{64 + r.IntN(9), 128, 50 + r.IntN(70), 1 + r.IntN(50)}
		net := must(New(Config{Layers: layers, Hidden: hidden, Output: Sigmoid, Float32: trial%2 == 0}))
		data := randomData(r, 70, layers[0], layers[3])
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{BatchSize: 40, Dropout: 0.1 * float64(trial/2)}, Epochs: 1, Workers: 2}))
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: SGD{BatchSize: 1}, Epochs: 1}))
		noError(t, net.Train(data.Inputs.Row(0), data.Targets.Row(0)))
		results := slices.Concat(net.Weights(), must(net.QueryBatch(data.Inputs)).data, must(net.Query(data.Inputs.Row(1))))
		fmt.Printf("hash of %v: %x\n", layers, random.Hash(results))
	}
}
