package backprop

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// dataShapes draws the value in row i, column j of a synthetic data set.
var dataShapes = []struct {
	name string
	draw func(r *rand.Rand, i, j int) float64
}{
	{"uniform", func(r *rand.Rand, _, _ int) float64 { return r.Float64() }},
	{"normal", func(r *rand.Rand, _, _ int) float64 { return r.NormFloat64() }},
	{"clustered", func(r *rand.Rand, i, j int) float64 { return math.Sin(float64(i%20*(j+7))) + 0.02*r.NormFloat64() }},
	{"binary", func(r *rand.Rand, _, _ int) float64 { return float64(r.IntN(2)) }},
	{"lattice", func(r *rand.Rand, _, _ int) float64 { return float64(r.IntN(11)) / 10 }},
	{"skewed", func(r *rand.Rand, _, _ int) float64 { return math.Exp(2 * r.NormFloat64()) }},
	{"heavy", func(r *rand.Rand, _, _ int) float64 { return 1 / (1 - r.Float64()) }},
	{"sparse", func(r *rand.Rand, _, _ int) float64 { return float64(r.IntN(50)/49) * r.Float64() }},
	{"trend", func(r *rand.Rand, i, _ int) float64 { return float64(i) + r.Float64() }},
}

// drawRows returns rows of one numeric target if classes is 0.
func drawRows(r *rand.Rand, draw func(*rand.Rand, int, int) float64, rows, cols, classes int) Dataset {
	d := Dataset{Inputs: NewMatrix(rows, cols, nil), Targets: NewMatrix(rows, max(classes, 1), nil)}
	for i := range rows {
		for j := range cols {
			d.Inputs.Set(i, j, draw(r, i, j))
		}
		if classes == 0 {
			d.Targets.Set(i, 0, 2+r.Float64())
		} else {
			d.Targets.Set(i, r.IntN(classes), 1)
		}
	}
	return d
}

// compactByDefinition compares each row with every kept one.
func compactByDefinition(d Dataset, tolerance float64, classes bool) []int {
	nearIn := func(m *Matrix, tolerance float64) func(a, b int) bool {
		reach, columns := make([]float64, m.cols), m.Transpose()
		for j := range reach {
			reach[j] = tolerance * (slices.Max(columns.Row(j)) - slices.Min(columns.Row(j)))
		}
		return func(a, b int) bool {
			for j := range reach {
				if math.Abs(m.At(a, j)-m.At(b, j)) > reach[j] {
					return false
				}
			}
			return true
		}
	}
	nearInputs, nearTargets := nearIn(d.Inputs, tolerance), nearIn(d.Targets, tolerance)
	if classes {
		nearTargets = nearIn(d.Targets, 0)
	}
	var kept []int
	for i := range d.Inputs.rows {
		if !slices.ContainsFunc(kept, func(k int) bool { return nearInputs(i, k) && nearTargets(i, k) }) {
			kept = append(kept, i)
		}
	}
	return kept
}

func TestCompactMatchesItsDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, shape := range dataShapes {
		for _, tolerance := range []float64{0, 1e-4, 0.01, 0.1, 0.3, 0.6, 1} {
			rows, cols, classes := 1+r.IntN(400), []int{1, 2, 3, 7, 30}[r.IntN(5)], r.IntN(4)
			d := drawRows(r, shape.draw, rows, cols, classes)
			want := compactByDefinition(d, tolerance, classes > 0)
			if got, err := d.Compact(tolerance); err != nil || !reflect.DeepEqual(got, d.subset(want)) {
				t.Errorf("%s, %d×%d, tolerance %v: kept %d rows, want %d; %v", shape.name, rows, cols, tolerance, got.Inputs.Rows(), len(want), err)
			}
		}
	}
}

func TestCompactCarriesWeightsAndNames(t *testing.T) {
	d := Dataset{
		Inputs:     NewMatrix(5, 1, []float64{0, 0, math.Copysign(0, -1), 0, 5}),
		Targets:    NewMatrix(5, 1, []float64{1, 1, 1, 0, 0}),
		RowWeights: []float64{0, 2, 3, 4, 5},
		Features:   []string{"x"}, Classes: []string{"no", "yes"},
	}
	if got, err := d.Compact(0); err != nil || !reflect.DeepEqual(got, d.subset([]int{0, 1, 3, 4})) {
		t.Errorf("got %v, %v", got, err)
	}
}

func BenchmarkCompact(b *testing.B) {
	for _, shape := range dataShapes {
		for _, cols := range []int{7, 200} {
			for _, tolerance := range []float64{0.02} {
				b.Run(fmt.Sprintf("%s/%d/%v", shape.name, cols, tolerance), func(b *testing.B) {
					d := drawRows(rand.New(rand.NewPCG(1, 2)), shape.draw, 100_000, cols, 2)
					for b.Loop() {
						compact, err := d.Compact(tolerance)
						if err != nil {
							b.Fatal(err)
						}
						b.ReportMetric(float64(compact.Inputs.rows), "kept")
					}
				})
			}
		}
	}
}
