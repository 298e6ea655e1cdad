package backprop

import (
	"bytes"
	"math"
	"testing"
)

// unevenRows has noise that grows with the second input, times a size.
func unevenRows(seed uint64, rows int, size float64) Dataset {
	r := seeded(seed)
	d := Dataset{Inputs: NewMatrix(rows, 2, uniform(r, 2*rows, -1, 1)), Targets: NewMatrix(rows, 1, nil)}
	for i := range rows {
		x := d.Inputs.Row(i)
		d.Targets.Set(i, 0, 30*x[0]+size*math.Exp(x[1])*r.NormFloat64())
	}
	return d
}

// coverOf returns the share of the targets within their intervals, and the mean width of those.
func coverOf(t *testing.T, net *Network, d Dataset, level float64) (cover, width float64) {
	t.Helper()
	for i := range d.Inputs.rows {
		lo, hi, err := net.Interval(d.Inputs.Row(i), level)
		noError(t, err)
		if y := d.Targets.At(i, 0); lo[0] <= y && y <= hi[0] {
			cover++
		}
		width += hi[0] - lo[0]
	}
	return cover / float64(d.Inputs.rows), width / float64(d.Inputs.rows)
}

func wantCover(t *testing.T, what string, net *Network, d Dataset, level, slack float64) {
	t.Helper()
	if cover, _ := coverOf(t, net, d, level); math.Abs(cover-level) > slack {
		t.Errorf("%s: the intervals at %v cover %v", what, level, cover)
	}
}

func TestIntervalsCoverAndWidenWithTheNoise(t *testing.T) {
	skipLearningIfShort(t)
	net, _ := mustLearn(t, Config{}, unevenRows(1, 2000, 3), briefly)
	test := unevenRows(2, 3000, 3)
	for _, level := range []float64{0.5, 0.8, 0.95} {
		wantCover(t, "new rows", net, test, level, 0.05)
	}
	widthAt := func(net *Network, x, level float64) float64 {
		_, width := coverOf(t, net, Dataset{Inputs: NewMatrix(1, 2, []float64{0, x}), Targets: NewMatrix(1, 1, nil)}, level)
		return width
	}
	if calm, noisy := widthAt(net, -0.8, 0.8), widthAt(net, 0.8, 0.8); noisy < 2.5*calm {
		t.Errorf("the widths are %v and %v, where the noise differs fivefold", calm, noisy)
	}
	if near, far := widthAt(net, 0, 0.999), widthAt(net, 0, 0.999999); !(far > near) {
		t.Errorf("beyond the held-out rows, the widths are %v and %v", near, far)
	}
	for _, twin := range []*Network{reloaded(t, net), net.Clone()} {
		wantClose(t, "a copy's width", []float64{widthAt(twin, 0.3, 0.9)}, []float64{widthAt(net, 0.3, 0.9)}, 0)
	}
	noError(t, net.Train(test.Inputs.Row(0), test.Targets.Row(0)))
	wantCover(t, "after Train", net, test, 0.8, 0.05)
}

func TestASecondFitRenewsTheIntervals(t *testing.T) {
	skipLearningIfShort(t)
	first, _ := mustLearn(t, Config{}, unevenRows(3, 600, 1), briefly)
	test := unevenRows(4, 2000, 4)
	net := first.Clone()
	must(net.Fit(t.Context(), unevenRows(5, 1500, 4), briefly))
	wantCover(t, "after plenty of noisier rows", net, test, 0.8, 0.05)

	// So few rows keep the weights.
	net = first.Clone()
	before, _ := coverOf(t, net, test, 0.95)
	must(net.Fit(t.Context(), unevenRows(6, 60, 4), briefly))
	if after, _ := coverOf(t, net, test, 0.95); after < before+0.1 {
		t.Errorf("a few noisier rows took the cover from %v to %v", before, after)
	}
}

func TestAStoppedLearnHasIntervals(t *testing.T) {
	skipLearningIfShort(t)
	for _, last := range []int{3, 30, 70} {
		net, _ := mustLearn(t, Config{}, unevenRows(7, 600, 3), FitOptions{Epochs: 6, Progress: func(e Epoch) bool { return e.Number < last }})
		wantCover(t, "stopped", net, unevenRows(8, 2000, 3), 0.8, 0.08)
	}
}

func TestIntervalSaysWhyThereIsNone(t *testing.T) {
	skipLearningIfShort(t)
	data, row := unevenRows(9, 100, 1), []float64{0, 0}
	errorFrom := func(net *Network, input []float64, level float64) error {
		_, _, err := net.Interval(input, level)
		return err
	}
	net, _ := mustLearn(t, Config{}, data, briefly)
	for _, level := range []float64{0, 1, 80, math.NaN()} {
		wantError(t, errorFrom(net, row, level), ErrValue, "between 0 and 1")
	}
	wantError(t, errorFrom(net, row[:1], 0.8), ErrShape, "2 inputs")
	wantError(t, errorFrom(net, []float64{0, math.NaN()}, 0.8), ErrValue, "input 1")
	wantError(t, errorFrom(new(Network), row, 0.8), ErrValue, "empty")
	wantError(t, errorFrom(must(New(Config{Layers: []int{2, 1}})), row, 0.8), ErrValue, "probabilities")
	wantError(t, errorFrom(fitQuickly(t, data), row, 0.8), ErrValue, "make it with Learn")

	few, _ := mustLearn(t, Config{}, unevenRows(9, 4, 1), briefly)
	wantError(t, errorFrom(few, row, 0.8), ErrValue, "too few")
	named := net.Clone()
	must(named.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 1}))
	wantError(t, errorFrom(named, row, 0.8), ErrValue, "named an optimiser")
	noError(t, net.SetWeights(net.Weights()))
	wantError(t, errorFrom(net, row, 0.8), ErrValue, "was given")
}

func TestLoadRefusesDamagedIntervals(t *testing.T) {
	for name, damage := range map[string]func(e *errorModel){
		"unsorted scores": func(e *errorModel) { e.bands[0].Scores[9] = -1 },
		"no power":        func(e *errorModel) { e.bands[0].Power = math.NaN() },
		"no bands":        func(e *errorModel) { e.bands, e.spread = nil, nil },
		"other inputs":    func(e *errorModel) { e.spread = must(newModel(Config{Layers: []int{5, 1}})) },
		"nested":          func(e *errorModel) { e.spread = must(LoadFile("testdata/v3_amounts.model")).model },
	} {
		net := must(LoadFile("testdata/v3_amounts.model"))
		damage(net.model.errors)
		var file bytes.Buffer
		noError(t, net.Save(&file))
		t.Run(name, func(t *testing.T) { wantError(t, errorOf(Load(&file)), ErrFormat, "intervals") })
	}
}
