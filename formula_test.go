package backprop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/gocode"
	"github.com/backprop/backprop/internal/prepare"
)

// encodedNetwork returns a network with any mix of tails, knots, differences, times, categories and gaps.
func encodedNetwork(r *rand.Rand, widest int) *Network {
	cfg := randomConfig(r, widest)
	inputs := cfg.inputs()
	form := normalizerForm{Offsets: uniform(r, inputs, -1, 1), Scales: uniform(r, inputs, 0.5, 2), Clip: []float64{-1.5, 2}[:2*r.IntN(2)]}
	hasTails, hasKnots, hasColumns := r.IntN(4) > 0, r.IntN(2) == 0, r.IntN(4) > 0
	for j := range inputs {
		column, knots := Column{Optional: r.IntN(2) == 0}, []float64{}
		if r.IntN(3) == 0 {
			column.Hashed = r.IntN(3) * r.IntN(5)
			column.Categories = trickyNameList(max(r.IntN(12)-3, 1-column.Hashed, 0))
			if len(column.Categories) == 0 {
				column.Categories = nil // as files give it back
			}
		} else if r.IntN(2) == 0 {
			knots = slices.Sorted(slices.Values(uniform(r, 2+r.IntN(4), -1, 1)))
		}
		column.Time = !column.isCategorical() && r.IntN(3) == 0
		if hasTails {
			form.Tails = append(form.Tails, []float64{-r.Float64(), r.Float64(), float64(r.IntN(3))})
		}
		if hasKnots {
			form.Knots = append(form.Knots, knots)
		}
		if hasColumns {
			cfg.Columns = append(cfg.Columns, column)
		}
		if hasColumns && column.Time {
			form.Scales[j] *= timeUnit
		}
	}
	form.Differences = randomDifferences(r, cfg)
	if cfg.Output == Linear {
		cfg.TargetScale = must(NewNormalizer(uniform(r, cfg.outputs(), -1, 1), uniform(r, cfg.outputs(), 1, 2)))
		cfg.TargetScale.steps.NotNegative = true
	}
	if cfg.InputScale = must(form.normalizer()); r.IntN(2) == 0 {
		cfg.Features = trickyNameList(inputs)
	}
	net := must(New(cfg))
	if err := net.SetWeights(uniform(r, len(net.Weights()), -0.5, 0.5)); err != nil { // slots start at zero
		panic(err)
	}
	return net
}

// randomDifferences returns up to three differences between the columns of numbers.
func randomDifferences(r *rand.Rand, cfg Config) (differences []prepare.Difference) {
	for range min(cfg.inputs()-1, r.IntN(2)*r.IntN(4)) {
		pair, knots := r.Perm(cfg.inputs()), slices.Sorted(slices.Values(uniform(r, 2+r.IntN(4), -1, 1)))
		if columnAt(cfg.Columns, pair[0]).isCategorical() || columnAt(cfg.Columns, pair[1]).isCategorical() {
			continue
		}
		differences = append(differences, prepare.Difference{A: pair[0], B: pair[1], Ratio: r.NormFloat64(), Knots: knots})
	}
	return differences
}

// timeUnit is the size of the times in encodedRow, which lie on both sides of 1970.
const timeUnit = 1e9

// encodedRow returns a row that suits cfg: numbers within ±size, gaps, and known and new
// categories. It also returns the row as Go source, which has the categories as text.
func encodedRow(r *rand.Rand, cfg Config, size float64, function string) (row []float64, source []string) {
	row = uniform(r, cfg.inputs(), -size, size)
	for j := range row {
		column := columnAt(cfg.Columns, j)
		if column.Optional && r.IntN(3) == 0 {
			row[j] = math.NaN()
		} else if column.Time {
			row[j] *= timeUnit
		} else if column.isCategorical() {
			names := trickyNameList(len(column.Categories) + 2)
			name := names[r.IntN(len(names))]
			row[j], source = Category(name), append(source, fmt.Sprintf("%s(%q)", gocode.CategoryFunction(function), name))
			continue
		}
		source = append(source, fmt.Sprint(row[j]))
	}
	return row, source
}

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
	for range 40 {
		nets = append(nets, encodedNetwork(r, 6))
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
		var texts []string
		ast.Inspect(file, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING && literal != file.Imports[0].Path {
				texts, literal.Value = append(texts, must(strconv.Unquote(literal.Value))), `""`
			}
			return true
		})
		var code bytes.Buffer
		noError(t, format.Node(&code, token.NewFileSet(), file))
		if len(file.Imports) != 1 || file.Imports[0].Path.Value != `"math"` || strings.Contains(code.String(), "panic") {
			t.Fatalf("more than the formula in:\n%s", source)
		}
		cfg := net.Config()
		var categories []string
		for _, column := range cfg.Columns {
			categories = append(categories, column.Categories...)
		}
		if !slices.Equal(texts, categories) {
			t.Fatalf("the strings are %q, want %q", texts, categories)
		}
		for _, name := range slices.Concat(cfg.Features, cfg.Classes) {
			if !bytes.Contains(source, fmt.Appendf(nil, " %q", name)) {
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
		for _, size := range []float64{1, 2, 5, 20} {
			row, source := encodedRow(r, net.Config(), size, name)
			calls = append(calls, call{net, row})
			fmt.Fprintf(&main, "\tshow(%s([%d]float64{%s}))\n", name, inputs, strings.Join(source, ", "))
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
