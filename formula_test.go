package backprop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func formulaNetworks() []*Network {
	r := seeded(1)
	nets := []*Network{
		everyFieldNetwork(false), everyFieldNetwork(true),
		must(New(Config{Layers: []int{2, 1}, Classes: trickyNames[3:5]})),
		must(New(Config{Layers: []int{2, 3, 1}, Hidden: LeakyReLU, Slope: 1e-7, Output: Linear, Shares: true})),
	}
	for range 60 {
		nets = append(nets, must(New(dressedConfig(r, 12))))
	}
	return append(nets, networksOfEveryActivation()...)
}

func formulaSource(t *testing.T, net *Network, name string) []byte {
	t.Helper()
	var source bytes.Buffer
	noError(t, net.WriteGo(&source, "main", name))
	return source.Bytes()
}

func TestFormulaIsFormattedAndNamesStayText(t *testing.T) {
	for _, net := range formulaNetworks() {
		source := formulaSource(t, net, "温度")
		if tidy := must(format.Source(source)); !bytes.Equal(tidy, source) {
			t.Fatalf("gofmt changes\n%s\nto\n%s", source, tidy)
		}
		file := must(parser.ParseFile(token.NewFileSet(), "", source, 0))
		var code bytes.Buffer
		noError(t, format.Node(&code, token.NewFileSet(), file))
		if len(file.Imports) != 1 || file.Imports[0].Path.Value != `"math"` || strings.Contains(code.String(), "panic") {
			t.Fatalf("more than the formula in:\n%s", source)
		}
		cfg := net.Config()
		for _, name := range slices.Concat(cfg.Features, cfg.Classes) {
			if !bytes.Contains(source, fmt.Appendf(nil, " %q\n", name)) {
				t.Fatalf("no %q in:\n%s", name, source)
			}
		}
	}
}

func TestCompiledFormulaAgreesWithQuery(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("runs the go tool")
	}
	r, nets, folder := seeded(2), formulaNetworks(), t.TempDir()
	write := func(name string, text []byte) { noError(t, os.WriteFile(filepath.Join(folder, name), text, 0o666)) }
	awkward := []string{"input", "output", "ok", "finite", "x0", "w", "sum", "Predict", "predict"}
	type call struct {
		net   *Network
		input []float64
	}
	var calls []call
	var main bytes.Buffer
	for i, net := range nets {
		name := fmt.Sprint("F", i)
		if i < len(awkward) {
			name = awkward[i]
		}
		write(fmt.Sprint("f", i, ".go"), formulaSource(t, net, name))
		inputs := net.Config().Layers[0]
		rows := [][]float64{uniform(r, inputs, 0, 1), uniform(r, inputs, 0, 3), uniform(r, inputs, -1, 1), make([]float64, inputs), uniform(r, inputs, 0, 1)}
		rows[4][0] = []float64{math.NaN(), math.Inf(1)}[i%2]
		for _, row := range rows {
			calls = append(calls, call{net, row})
			fmt.Fprintf(&main, "\tshow(%s([%d]float64{%s}))\n", name, inputs, strings.ReplaceAll(strings.Trim(fmt.Sprint(row), "[]"), " ", ", "))
		}
	}
	write("go.mod", []byte("module formula\n\ngo 1.18\n"))
	write("main.go", fmt.Appendf(nil, `package main
import ("encoding/json"; "math"; "os")
var NaN, Inf = math.NaN(), math.Inf(1)
func show(y any, ok bool) {
	if !ok { y = nil }
	json.NewEncoder(os.Stdout).Encode(y)
}
func main() {
%s}`, main.Bytes()))
	var printed []byte
	for _, verb := range []string{"vet", "run"} {
		tool := exec.Command("go", verb, ".")
		tool.Dir, tool.Env = folder, append(os.Environ(), "GOOS=", "GOARCH=", "GOFLAGS=", "GOWORK=off")
		var complaints strings.Builder
		var err error
		tool.Stderr = &complaints
		if printed, err = tool.Output(); err != nil {
			t.Fatalf("go %s: %v\n%s", verb, err, &complaints)
		}
	}
	answers := json.NewDecoder(bytes.NewReader(printed))
	for _, c := range calls {
		var got []float64
		noError(t, answers.Decode(&got))
		want, _ := c.net.Query(c.input) // nil where the formula must refuse too
		wantClose(t, c.input, got, want, roundingOf(c.net.Config()))
	}
}

func TestWriteGoRefusesBadNames(t *testing.T) {
	net := must(New(Config{Layers: []int{1, 1}}))
	var source bytes.Buffer
	bad := []string{"", "_", "func", "1st", "a-b", "a.b", "a\nb", "f() {}; func g", "\xff"}
	for _, name := range bad {
		wantError(t, net.WriteGo(&source, name, "F"), ErrValue, "package")
	}
	for _, name := range slices.Concat(bad, types.Universe.Names(), []string{"init", "main", "math"}) {
		wantError(t, net.WriteGo(&source, "main", name), ErrValue, "function")
	}
	wantError(t, new(Network).WriteGo(&source, "model", "F"), ErrValue, "empty")
	if source.Len() > 0 {
		t.Errorf("wrote %q", &source)
	}
}

func TestWriteGoPassesOnTheWritersError(t *testing.T) {
	net := must(New(Config{Layers: []int{100, 100}}))
	wantWriteErrors(t, func(w io.Writer) error { return net.WriteGo(w, "model", "F") })
}
