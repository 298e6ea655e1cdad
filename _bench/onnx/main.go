// Command onnx checks ReadONNX against fresh exports from scikit-learn and PyTorch,
// and WriteONNX against onnx.checker and ONNX Runtime. It fails on any mismatch.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/backprop/backprop"
	"github.com/backprop/backprop/_bench/internal/harness"
)

// A record is what Python and Go tell each other about NAME.onnx, in NAME.json.
type record struct {
	Inputs  [][]any                // numbers, text for a category, or null for a gap
	Answers map[string][][]float64 // by who gave them
	Classes []string
	Output  string // if not empty, the head to read
	Refusal string // if not empty, ReadONNX must fail with this phrase
}

// networks gives the network to compare with the record of a file.
type networks func(path, output string) (*backprop.Network, error)

// A part is one script and the files that it makes or runs.
type part struct {
	name, script string
	prepare      func(dir string) (networks, error)
}

var parts = []part{
	{"scikit-learn", "export_sklearn.py", importing},
	{"PyTorch", "export_torch.py", importing},
	{"WriteONNX", "run_exports.py", exporting},
	{"WriteONNX, fitted to tables", "run_exports.py", exportingTables},
}

func main() {
	log.SetFlags(0)
	pattern := flag.String("run", "", "regular expression that selects among scikit-learn, PyTorch and WriteONNX")
	flag.Parse()
	selected, err := regexp.Compile(*pattern)
	if err := cmp.Or(err, harness.CheckDirectory()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Files from | Matched | Refused, as they must be | Worst error, float | Worst error, double |\n|---|---|---|---|---|")
	for _, p := range parts {
		if selected.MatchString(p.name) {
			err = errors.Join(err, p.run())
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func importing(string) (networks, error) {
	return func(path, output string) (*backprop.Network, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if output != "" {
			return backprop.ReadONNXOutput(file, output)
		}
		return backprop.ReadONNX(file)
	}, nil
}

func (p part) run() error {
	dir, err := os.MkdirTemp("", "onnx")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	network, err := p.prepare(dir)
	if err != nil {
		return err
	}
	python := flag.Lookup("python").Value.String() // the harness defines it
	if text, err := exec.Command(python, filepath.Join("onnx", p.script), dir).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", python, p.script, err, text)
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*.onnx"))
	if len(paths) == 0 {
		return errors.Join(err, fmt.Errorf("%s left no files", p.script))
	}
	var t tally
	for _, path := range paths {
		if fault := t.check(path, network); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", filepath.Base(path), fault))
		}
	}
	fmt.Printf("| %s | %d | %d | %.1e | %.1e |\n", p.name, t.matched, t.refused, t.worstFloat, t.worstDouble)
	return err
}

type tally struct {
	matched, refused        int
	worstFloat, worstDouble float64
}

func recordPath(path string) string { return strings.TrimSuffix(path, ".onnx") + ".json" }

func (t *tally) check(path string, network networks) error {
	var want record
	text, err := os.ReadFile(recordPath(path))
	if err := cmp.Or(err, json.Unmarshal(text, &want)); err != nil {
		return err
	}
	net, err := network(path, want.Output)
	switch {
	case want.Refusal != "" && errors.Is(err, backprop.ErrFormat) && strings.Contains(err.Error(), want.Refusal):
		t.refused++
		return nil
	case want.Refusal != "":
		return fmt.Errorf("got the error %v, want one about %s", err, want.Refusal)
	case err != nil:
		return err
	case len(want.Answers) == 0:
		return errors.New("no answers were recorded")
	case !slices.Equal(net.Config().Classes, want.Classes):
		return fmt.Errorf("the classes are %q, want %q", net.Config().Classes, want.Classes)
	}
	worst := &t.worstDouble
	if net.Config().Float32 {
		worst = &t.worstFloat
	}
	for source, answers := range want.Answers {
		miss, err := largestError(net, want.Inputs, answers)
		if *worst = max(*worst, miss); err != nil || !(miss <= 1e-5) {
			return errors.Join(err, fmt.Errorf("differs from %s by %.1e", source, miss))
		}
	}
	t.matched++
	return nil
}

func rowOf(cells []any) (row []float64) {
	for _, cell := range cells {
		switch cell := cell.(type) {
		case float64:
			row = append(row, cell)
		case string:
			row = append(row, backprop.Category(cell))
		default:
			row = append(row, math.NaN())
		}
	}
	return row
}

// largestError returns how far Query is from the answers, relative above 1.
func largestError(net *backprop.Network, inputs [][]any, answers [][]float64) (miss float64, err error) {
	for i, input := range inputs {
		got, err := net.Query(rowOf(input))
		if err != nil {
			return 0, err
		}
		if len(got) == 1 && len(answers[i]) == 2 { // scikit-learn gives both classes
			got = []float64{1 - got[0], got[0]}
		}
		if len(got) != len(answers[i]) {
			return 0, fmt.Errorf("got %d outputs, want %d", len(got), len(answers[i]))
		}
		for j, want := range answers[i] {
			miss = max(miss, math.Abs(got[j]-want)/max(1, math.Abs(want)))
		}
	}
	return miss, nil
}
