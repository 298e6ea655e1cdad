package backprop

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

func TestRecipeSuitsTheData(t *testing.T) {
	// Synthetic rows with two inputs.
	rowsOf := func(rows int, target func(x, y, noise float64) float64) Dataset {
		r := seeded(31)
		d := randomData(r, rows, 2, 1)
		for i := range rows {
			d.Targets.Set(i, 0, target(d.Inputs.At(i, 0), d.Inputs.At(i, 1), r.NormFloat64()))
		}
		return d
	}
	for name, c := range map[string]struct {
		target    func(x, y, noise float64) float64
		optimizer string
		leastR2   float64 // on new rows
	}{
		"clean": {func(x, y, _ float64) float64 { return math.Sin(3*x) * y }, "LBFGS", 0.98},
		"noisy": {func(x, _, noise float64) float64 { return x + noise }, "Adam", 0.15},
	} {
		train, test := rowsOf(1100, c.target).holdOut(seeded(32).Perm(1100)[:1000])
		net := must(New(Config{Layers: []int{2, 40, 1}, Output: Linear}))
		report := must(net.Fit(t.Context(), train, FitOptions{}))
		if r2 := must(net.Evaluate(test)).R2; r2 < c.leastR2 || !strings.HasPrefix(report.Recipe, c.optimizer) {
			t.Errorf("%s data: R² is %.3f by %s", name, r2, report.Recipe)
		}
	}
}

func TestRecipeOnRealData(t *testing.T) {
	if testing.Short() {
		t.Skip("some two hundred fits")
	}
	score := func(name string, cfg Config) Metrics {
		file := must(os.Open("testdata/" + name))
		defer file.Close()
		return must(must(ReadCSV(file, CSVOptions{})).CrossValidate(t.Context(), cfg, FitOptions{}, 5))
	}
	if m := score("iris.csv", Config{Layers: []int{4, 100, 3}, Output: Softmax}); m.Accuracy < 0.94 {
		t.Errorf("iris: accuracy %.3f", m.Accuracy)
	}
	if m := score("mcycle.csv", Config{Layers: []int{1, 100, 1}, Output: Linear}); m.R2 < 0.65 {
		t.Errorf("mcycle: R² %.3f", m.R2)
	}
}

func bendRows(r *rand.Rand, rows int, noise float64) Dataset {
	return normalRows(r, rows, 3, 1, func(x, y []float64) { y[0] = x[0] + math.Abs(x[1]) - x[2]/2 + noise*r.NormFloat64() })
}

func sectorRows(r *rand.Rand, rows int) Dataset {
	return normalRows(r, rows, 3, 3, func(x, y []float64) { y[largest(x)] = 1 })
}

func smallNetwork(output Activation, layers ...int) *Network {
	return must(New(Config{Layers: layers, Output: output, Float32: true}))
}

func defaultFit(t *testing.T, net *Network, data Dataset) Report {
	t.Helper()
	report, err := net.Fit(t.Context(), data, FitOptions{})
	noError(t, err)
	return report
}

func skipLongFits(t *testing.T) {
	if testing.Short() {
		t.Skip("many default fits")
	}
}

func TestWildTargetsAreSetAside(t *testing.T) {
	r := seeded(101)
	data, net := bendRows(r, 300, 0.05), smallNetwork(Linear, 3, 32, 1)
	data.Targets.Set(7, 0, -9999)
	data.Targets.Set(200, 0, 1e6)
	report := defaultFit(t, net, data)
	if wantR2(t, "two typos", net, bendRows(r, 300, 0), 0.98); !slices.Equal(report.SetAside, []int{7, 200}) ||
		!strings.Contains(report.String(), "rows 7, 200, for wild targets") || report.Loss > 0.01 {
		t.Errorf("the report is\n%v", report)
	}
	if named := must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 1})); named.SetAside != nil || named.Loss < 1e6 {
		t.Errorf("a named optimiser left rows out:\n%v", named)
	}
	data.Inputs.Set(7, 1, math.NaN())
	wantFitRefused(t, net, data, FitOptions{}, ErrValue, "row 7")
}

func TestFarTargetsThatAreRealAreLearned(t *testing.T) {
	row := 0
	data := normalRows(seeded(91), 1200, 3, 1, func(x, y []float64) {
		row++
		x[2], y[0] = 0, 4+x[0]
		switch {
		case row%11 == 0:
			x[2], y[0] = 1, 999 // the price of a plan
		case row%100 == 0:
			y[0] = 500 // an order that nothing foretells
		case row%30 == 0:
			y[0] = -9999
		}
	})
	net := smallNetwork(Linear, 3, 32, 1)
	report := defaultFit(t, net, data)
	if len(report.SetAside) != 33 || data.Targets.At(report.SetAside[0], 0) != -9999 {
		t.Errorf("the rows %v were set aside", report.SetAside)
	}
	wantClose(t, "the price", must(net.Query([]float64{0, 0, 1})), []float64{999}, 0.03)
	usual := normalRows(seeded(92), 1000, 3, 1, func(x, _ []float64) { x[2] = 0 })
	wantClose(t, "the mean order", []float64{kernel.Sum(must(net.QueryBatch(usual.Inputs)).data) / 1000}, []float64{9.1}, 0.15)
}

func TestHeldOutLossForetellsTheLossOnNewRows(t *testing.T) {
	r, net := seeded(93), smallNetwork(Linear, 3, 32, 1)
	for range 2 { // the second has rehearsal rows, which are free of noise
		report := defaultFit(t, net, bendRows(r, 400, 1))
		ratio := report.HeldOutLoss / must(net.Evaluate(bendRows(r, 3000, 1))).Loss
		if ratio < 0.85 || ratio > 1.25 || !strings.Contains(report.String(), "Held out") {
			t.Errorf("it is %.2f of that loss in\n%v", ratio, report)
		}
	}
	for _, report := range []Report{
		defaultFit(t, smallNetwork(Sigmoid, 2, 4, 1), xorData),
		must(net.Fit(t.Context(), bendRows(r, 100, 1), FitOptions{Optimizer: Adam{}, Epochs: 1})),
	} {
		if report.HeldOutLoss != 0 {
			t.Errorf("no rows were held out in\n%v", report)
		}
	}
}

func TestASkewedTargetKeepsItsMean(t *testing.T) {
	r := seeded(102)
	data, net := normalRows(r, 1500, 2, 1, func(x, y []float64) { y[0] = math.Exp(x[0]/2 + 1.2*r.NormFloat64()) }), smallNetwork(Linear, 2, 32, 1)
	defaultFit(t, net, data)
	wantClose(t, "the mean's ratio", []float64{kernel.Sum(must(net.QueryBatch(data.Inputs)).data) / kernel.Sum(data.Targets.data)}, []float64{1}, 0.04)
}

func TestCopiesOfARowAreItsWeight(t *testing.T) {
	data := bendRows(seeded(103), 80, 1)
	copied := data.subset(slices.Repeat(data.rowsInUse(), 5))
	cfg := Config{Layers: []int{3, 32, 1}, Output: Linear, Float32: true, InputScale: &Normalizer{}, TargetScale: &Normalizer{}}
	once, fivefold := must(New(cfg)), must(New(cfg))
	defaultFit(t, once, data)
	defaultFit(t, fivefold, copied)
	wantClose(t, "answers", must(fivefold.QueryBatch(data.Inputs)).data, must(once.QueryBatch(data.Inputs)).data, 0.02)

	// A close fit to noise would score well on copies of its own rows.
	copied.Targets = randomData(seeded(104), 80, 1, 1).subset(slices.Repeat(data.rowsInUse(), 5)).Targets
	if m := must(copied.CrossValidate(t.Context(), cfg, FitOptions{Optimizer: LBFGS{}, Epochs: 80}, 3)); m.R2 > 0 || m.Rows != 400 {
		t.Errorf("R² is %v on %d rows", m.R2, m.Rows)
	}
}

func TestRowsThatRepeatByChanceAreEvidence(t *testing.T) {
	r := seeded(105)
	prices := uniform(r, 24, 0, 10)
	data := normalRows(r, 480, 24, 1, func(x, y []float64) {
		kind := r.IntN(24)
		clear(x)
		x[kind], y[0] = 1, prices[kind]
	})
	net := smallNetwork(Linear, 24, 32, 1)
	defaultFit(t, net, data)
	wantR2(t, "a table of prices", net, data, 0.99)
}

func TestTheOnlyExampleOfAClassIsLearned(t *testing.T) {
	class := 0
	data := normalRows(seeded(106), 24, 10, 24, func(_, y []float64) { y[class], class = 1, class+1 })
	net := smallNetwork(Softmax, 10, 32, 24)
	if report := defaultFit(t, net, data); must(net.Evaluate(data)).Accuracy != 1 {
		t.Errorf("the report is\n%v", report)
	}
}

func TestWideNoisyDataBeatsAConstant(t *testing.T) {
	skipLongFits(t)
	r := seeded(107)
	draw := func() Dataset {
		return normalRows(r, 1500, 120, 1, func(x, y []float64) { y[0] = float64(binaryClass(x[0] + x[1] - 2 + 1.5*r.NormFloat64())) })
	}
	net := smallNetwork(Sigmoid, 120, 32, 1)
	report := defaultFit(t, net, draw())
	if loss := must(net.Evaluate(draw())).Loss; loss > 0.9*report.ConstantLoss || report.NoBetterThanConstant {
		t.Errorf("the loss on new rows is %v after\n%v", loss, report)
	}
}

func TestDeepNetworksLearn(t *testing.T) {
	skipLongFits(t)
	r := seeded(108)
	for hidden, depth := range map[Activation]int{ReLU: 20, Tanh: 12, Sigmoid: 6} {
		layers := slices.Concat([]int{3}, slices.Repeat([]int{32}, depth), []int{1})
		net := must(New(Config{Layers: layers, Hidden: hidden, Output: Linear, Float32: true}))
		defaultFit(t, net, bendRows(seeded(109), 300, 0.05))
		wantR2(t, hidden, net, bendRows(r, 300, 0), 0.9)
	}
}

func TestReportComparesWithAConstant(t *testing.T) {
	r := seeded(110)
	noise := normalRows(r, 200, 3, 1, func(_, y []float64) { y[0] = float64(r.IntN(4) / 3) })
	p := kernel.Sum(noise.Targets.data) / 200
	for _, opts := range []FitOptions{{}, {Optimizer: LBFGS{}, Validation: Dataset{Inputs: noise.Inputs.Scale(-1), Targets: noise.Targets}}} {
		report := must(smallNetwork(Sigmoid, 3, 32, 1).Fit(t.Context(), noise, opts))
		wantClose(t, "the constant's loss", []float64{report.ConstantLoss}, []float64{-p*math.Log(p) - (1-p)*math.Log(1-p)}, 1e-12)
		if !report.NoBetterThanConstant || !strings.Contains(report.String(), "no better than a constant") {
			t.Errorf("on noise:\n%v", report)
		}
	}
	report := defaultFit(t, smallNetwork(Linear, 3, 32, 1), bendRows(r, 100, 0.5))
	if wantClose(t, "half the variance", []float64{report.ConstantLoss}, []float64{0.5}, 1e-9); report.NoBetterThanConstant || strings.Contains(report.String(), "no better") {
		t.Errorf("on a signal:\n%v", report)
	}
}

func TestAFirstFitOnOneClassKeepsItsName(t *testing.T) {
	r, net := seeded(111), smallNetwork(Sigmoid, 2, 8, 1)
	one := normalRows(r, 30, 2, 1, func(_, y []float64) { y[0] = 1 })
	one.Classes = []string{"ham"}
	if report := defaultFit(t, net, one); !report.NoBetterThanConstant || must(net.Classify([]float64{0, 0})).Name != "ham" {
		t.Errorf("the answer is %v after\n%v", must(net.Classify([]float64{0, 0})), report)
	}
	both := normalRows(r, 60, 2, 2, func(x, y []float64) { y[largest(x)] = 1 })
	both.Classes = []string{"ham", "spam"}
	net = reloaded(t, net)
	defaultFit(t, net, both)
	if a, b := must(net.Classify([]float64{1, -1})), must(net.Classify([]float64{-1, 1})); a.Name != "ham" || b.Name != "spam" {
		t.Errorf("the answers are %v and %v", a, b)
	}
}
