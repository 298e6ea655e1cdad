package rehearse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
	"github.com/backprop/backprop/internal/testrows"
)

// pastOf returns a network that adds its two inputs, and has the profile of some rows.
func pastOf(t *testing.T, rows *engine.Samples, columns ...prepare.Column) Past {
	spec := testrows.Spec(kernel.Identity, 1)
	spec.Columns = columns
	return pastOfSpec(t, rows, spec)
}

func pastOfSpec(t *testing.T, rows *engine.Samples, spec engine.Spec) Past {
	net := engine.New(spec)
	net.SetWeights(append([]float64{0}, slices.Repeat([]float64{1}, len(net.Weights())-1)...))
	p := profile.New(net.Frame().Inputs, 0)
	stats, _ := prepare.DescribeWithGaps(t.Context(), rows.InputData(), spec.Columns, false)
	if err := p.AddRows(t.Context(), net.Frame().Inputs, profile.Rows{Inputs: rows.InputData(), InputStats: stats}); err != nil {
		t.Fatal(err)
	}
	return Past{Net: net, Profile: p}
}

// pairs returns rows whose second input follows the first, which lies about a centre.
func pairs(seed uint64, rows int, centre float64) *engine.Samples {
	return testrows.Synthetic(seed, rows, 1, func(_ *rand.Rand, _ int, x, _ []float64) { x[0], x[1] = centre+x[0], x[0]+x[1]/10 })
}

func mustDraw(t *testing.T, p Past, news *engine.Samples) *Rehearsal {
	r, err := p.Draw(t.Context(), parallel.New(1), news, 1000, false, 1)
	if r == nil {
		t.Fatal(err)
	}
	return r
}

func meanOf(s *engine.Samples, f func(x []float64) float64) (mean float64) {
	for _, row := range s.Rows {
		mean += f(s.Inputs.Stored(row)) / float64(len(s.Rows))
	}
	return mean
}

func TestDrawnRowsHaveTheOldColumnsAndTheNewRowsLinks(t *testing.T) {
	news := pairs(2, 300, 50)
	r := mustDraw(t, pastOf(t, pairs(1, 1000, 0)), news)
	mean := meanOf(r.Samples, func(x []float64) float64 { return x[0] })
	square := meanOf(r.Samples, func(x []float64) float64 { return x[0] * x[0] })
	link := meanOf(r.Samples, func(x []float64) float64 { return x[0] * x[1] })
	if math.Abs(mean) > 0.1 || math.Abs(square-1) > 0.15 || link < 0.1 {
		t.Errorf("the mean is %v, the mean square %v, and the covariance %v", mean, square, link)
	}
	all, rehearsed := r.Beside(news)
	for _, row := range all.Rows[300:] {
		if x := all.Inputs.Stored(row); math.Abs(x[0]+x[1]-all.Targets.Stored(row)[0]) > 1e-9 {
			t.Fatalf("%v has the target %v", x, all.Targets.Stored(row))
		}
	}
	if weight := kernel.Sum(all.RowWeights); len(rehearsed) != 8000 || math.Abs(weight-1300) > 1e-6 {
		t.Errorf("%d rows are rehearsed, and all weigh %v", len(rehearsed), weight)
	}
}

func TestDrawnRowsKeepTheDifferencesSmall(t *testing.T) {
	spec := testrows.Spec(kernel.Identity, 1)
	spec.InputScale.Differences = []prepare.Difference{{A: 1, B: 0, Ratio: 1, Knots: []float64{-50, -0.1, 0, 0.1, 50}}}
	r := mustDraw(t, pastOfSpec(t, pairs(1, 1000, 0), spec), pairs(2, 300, 0))
	if size := meanOf(r.Samples, func(x []float64) float64 { return math.Abs(x[1] - x[0]) }); size < 0.05 || size > 0.1 {
		t.Errorf("the inputs differ by %v", size)
	}
}

func TestDrawnRowsHaveTheOldCategoriesGapsAndRareFlags(t *testing.T) {
	names := []float64{category.Number("a"), category.Number("b"), category.Number("unlisted"), math.NaN()}
	past := pastOf(t, testrows.Synthetic(1, 1000, 1, func(_ *rand.Rand, row int, x, _ []float64) {
		x[0], x[1] = names[row%4], float64(row/999)
	}), prepare.Column{Categories: names[:2], Hashed: 7, Optional: true}, prepare.Column{})
	r := mustDraw(t, past, testrows.Synthetic(2, 50, 1, func(_ *rand.Rand, _ int, x, _ []float64) { x[0], x[1] = names[0], 0 }))
	f := &past.Net.Frame().Inputs.Fields[0]
	for _, name := range names {
		share := meanOf(r.Samples, func(x []float64) float64 { return 1 - min(math.Abs(float64(levelOf(f, x[0])-levelOf(f, name))), 1) })
		if math.Abs(share-0.25) > 0.03 {
			t.Errorf("%v has a share of %v", name, share)
		}
	}
	if share := meanOf(r.Samples, func(x []float64) float64 { return x[1] }); share == 0 || share > 0.01 {
		t.Errorf("the flag is set in a share of %v", share)
	}
}

func TestNewRowsCoverOnlyWhereTheyLie(t *testing.T) {
	past := pastOf(t, pairs(1, 1000, 0))
	upper := testrows.Synthetic(2, 400, 1, func(_ *rand.Rand, _ int, x, _ []float64) { x[0] = math.Abs(x[0]) })
	if r := mustDraw(t, past, pairs(2, 400, 0)); r.Uncovered() != nil || len(r.Familiar) < 390 {
		t.Errorf("of like rows, %d are familiar", len(r.Familiar))
	}
	if r := mustDraw(t, past, pairs(2, 400, 50)); r.Uncovered().Worth != 1000 || r.Familiar != nil {
		t.Errorf("of far rows, %d are familiar", len(r.Familiar))
	}
	rest := mustDraw(t, past, upper).Uncovered()
	if mean := meanOf(rest.Samples, func(x []float64) float64 { return x[0] }); mean > -0.7 || rest.Worth < 350 || rest.Worth > 550 {
		t.Errorf("the upper half leaves rows about %v that are worth %v", mean, rest.Worth)
	}
}

func TestRowsAtHandAreWorthNoRehearsal(t *testing.T) {
	var names []float64
	for name := range 60 {
		names = append(names, category.WithRemainder(name, 60))
	}
	for kind, c := range map[string]struct {
		cell    func(r *rand.Rand) float64
		columns []prepare.Column
	}{
		"measurements":  {func(r *rand.Rand) float64 { return r.NormFloat64() }, nil},
		"whole numbers": {func(r *rand.Rand) float64 { return float64(r.IntN(400)) }, nil},
		"categories":    {func(r *rand.Rand) float64 { return names[r.IntN(60)] }, []prepare.Column{{Categories: names}, {Categories: names}}},
	} {
		for seed := range uint64(10) {
			all := testrows.Synthetic(seed, 1000, 1, func(r *rand.Rand, _ int, x, _ []float64) { x[0], x[1] = c.cell(r), c.cell(r) })
			part := func(from, to int) *engine.Samples { return all.Use(engine.Spec{}, all.Rows[from:to]) }
			earlier := testrows.Synthetic(seed, 500, 1, func(r *rand.Rand, _ int, x, _ []float64) { x[0], x[1] = c.cell(r), c.cell(r) })
			past := pastOf(t, earlier, c.columns...)
			for _, w := range []struct {
				from, to    int
				least, most Worth
			}{{0, 500, 0, 0}, {0, 600, 0, 0}, {250, 750, 150, 500}, {500, 1000, 350, 500}, {990, 1000, 450, 500}} {
				if got, _ := past.Worth(t.Context(), part(w.from, w.to)); got < w.least || got > w.most {
					t.Errorf("%s, seed %d: beside rows %d to %d, the first 500 are worth %v", kind, seed, w.from, w.to, got)
				}
			}
		}
	}
}

func TestOnlyMostInputsShowOtherUnits(t *testing.T) {
	past := pastOf(t, pairs(1, 500, 0))
	for factors, want := range map[[2]float64]bool{{1, 1}: false, {12, 12}: false, {1000, 1}: false, {1000, 1000}: true, {1e-3, 1e-3}: true} {
		news := testrows.Synthetic(2, 300, 1, func(_ *rand.Rand, _ int, x, _ []float64) { x[0], x[1] = factors[0]*x[0], factors[1]*x[1] })
		if got := past.IsInOtherUnits(news); got != want {
			t.Errorf("the factors %v give %v", factors, got)
		}
	}
}

func TestAClassThatSeveralCellsMarkIsRehearsed(t *testing.T) {
	past := pastOf(t, pairs(1, 1000, 0))
	past.Net = engine.New(testrows.Spec(kernel.Softmax, 2))
	past.Net.SetWeights([]float64{0, 0, 0, -34, 10, 10}) // the second class needs both inputs high
	r := mustDraw(t, past, testrows.Synthetic(2, 100, 2, func(_ *rand.Rand, _ int, _, y []float64) { y[0] = 1 }))
	if means, _ := r.MeanTarget(prepare.Scale{}); means[1] < 0.1 {
		t.Errorf("it has a share of %v", means[1])
	}
}
