package gocode

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/prepare"
)

// The root's tests run the code against Query. Here, every mix of steps must compile.
func TestEveryMixOfStepsIsFormattedAndCompiles(t *testing.T) {
	fileSet := token.NewFileSet()
	checker := types.Config{Importer: fakeMath{}}
	for mix := range 1 << 7 {
		has := func(bit int) bool { return mix>>bit&1 == 1 }
		scale := prepare.Scale{Shares: has(0), Clips: has(1), Lo: -1, Hi: 1e-7}
		if has(2) || has(3) {
			scale.Offsets, scale.Scales = []float64{-1, 0}, []float64{2, 1e30}
		}
		if has(2) {
			scale.Tails = []prepare.Tail{{Lo: -1, Hi: 2, Width: 0.5}, {}}
		}
		if has(3) {
			scale.Knots = [][]float64{{-1, 0.5, 2}, nil}
		}
		columns, names := []prepare.Column{{Optional: has(4)}, {}}, [][]string{{"\"}\n", "`"}, {"\xff", "*/"}}
		for j := range columns {
			if has(5 + j) {
				columns[j].Categories = []float64{category.Number(names[j][0]), category.Number(names[j][1])}
			}
		}
		e := prepare.NewEncoder(scale, columns, 2)
		f := Function{Package: "p", Name: "lookup", Doc: []string{"A.", "", "\tb"}, Inputs: e, Categories: names, NoBias: mix%3 == 0, Float32: mix%5 < 2}
		perUnit := e.Dense + e.Slots
		if !f.NoBias {
			perUnit++
		}
		f.Layers = []Layer{{Units: 2, Weights: make([]float64, 2*perUnit), Activation: "Softmax", Code: "math.Exp(z-top) / sum", WholeLayer: true}}

		var source bytes.Buffer
		err := Write(&source, f)
		tidy, _ := format.Source(source.Bytes())
		if err != nil || !bytes.Equal(tidy, source.Bytes()) {
			t.Fatalf("gofmt changes\n%s\nto\n%s\n%v", &source, tidy, err)
		}
		parsed, _ := parser.ParseFile(fileSet, "", tidy, 0)
		if _, err := checker.Check("p", fileSet, []*ast.File{parsed}, nil); err != nil {
			t.Fatalf("%v in\n%s", err, tidy)
		}
	}
}

// fakeMath declares what the code uses of math, so that the test needs no Go installation.
type fakeMath struct{}

func (fakeMath) Import(path string) (*types.Package, error) {
	fileSet := token.NewFileSet()
	parsed, err := parser.ParseFile(fileSet, "", `package math
		const MaxFloat64 = 1e308
		var Abs, Exp, Log func(float64) float64
		var Min, Max, Copysign func(a, b float64) float64
		var IsNaN func(float64) bool`, 0)
	if err != nil {
		return nil, err
	}
	return new(types.Config).Check(path, fileSet, []*ast.File{parsed}, nil)
}
