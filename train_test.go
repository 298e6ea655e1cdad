package backprop

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// normalRows returns synthetic rows of standard normal inputs, which fill may change as it
// sets the targets.
func normalRows(r *rand.Rand, rows, inputs, outputs int, fill func(x, y []float64)) Dataset {
	d := Dataset{Inputs: NewMatrix(rows, inputs, nil).Apply(func(float64) float64 { return r.NormFloat64() }), Targets: NewMatrix(rows, outputs, nil)}
	for i := range rows {
		fill(d.Inputs.Row(i), d.Targets.Row(i))
	}
	return d
}

// slopeRows has a number that follows three inputs.
func slopeRows(r *rand.Rand, rows int) Dataset {
	return normalRows(r, rows, 3, 1, func(x, y []float64) { y[0] = 2*x[0] - x[1] + math.Abs(x[2]) })
}

// inRawUnits turns slopeRows into grams, a tiny fraction and a timestamp, and a price.
func inRawUnits(d Dataset) Dataset {
	for i := range d.Inputs.rows {
		x, y := d.Inputs.Row(i), d.Targets.Row(i)
		x[0], x[1], x[2], y[0] = 4000+800*x[0], 2e-6+5e-7*x[1], 1.7e9+600*x[2], 45000+3000*y[0]
	}
	return d
}

func trainOn(t testing.TB, net *Network, d Dataset) {
	t.Helper()
	for i := range d.Inputs.rows {
		noError(t, net.Train(d.Inputs.Row(i), d.Targets.Row(i)))
	}
}

func wantR2(t testing.TB, what any, net *Network, test Dataset, least float64) {
	t.Helper()
	if r2 := must(net.Evaluate(test)).R2; !(r2 >= least) {
		t.Errorf("%v: R² is %.4f, want at least %v", what, r2, least)
	}
}

func TestTrainLearnsInRawUnits(t *testing.T) {
	r := seeded(60)
	given := inRawUnits(slopeRows(r, 200))
	for name, cfg := range map[string]Config{
		"defaults":         {},
		"float32":          {Float32: true},
		"a ReLU output":    {Output: ReLU},
		"too high a rate":  {LearningRate: 0.5},
		"only inputs set":  {InputScale: must(NewStandard(given.Inputs))},
		"only targets set": {TargetScale: must(NewStandard(given.Targets))},
	} {
		if cfg.Layers = []int{3, 32, 1}; cfg.Output == 0 {
			cfg.Output = Linear
		}
		net := must(New(cfg))
		trainOn(t, net, inRawUnits(slopeRows(seeded(2), 2500)))
		least := 0.95
		if cfg.Output == ReLU {
			least = 0.7 // its targets cannot be centred, so it learns more slowly
		}
		wantR2(t, name, net, inRawUnits(slopeRows(seeded(1), 300)), least)
	}
}

func TestTrainConvergesExactlyOnASteadyStream(t *testing.T) {
	for _, noBias := range []bool{false, true} {
		net, r, intercept := must(New(Config{Layers: []int{1, 1}, Output: Linear, NoBias: noBias})), seeded(61), 500.0
		if noBias {
			intercept = 0
		}
		trainOn(t, net, normalRows(r, 4000, 1, 1, func(x, y []float64) { x[0] = 100 + 20*x[0]; y[0] = intercept + 3*x[0] }))
		wantClose(t, noBias, must(net.Query([]float64{0})), []float64{intercept}, 1e-9)
		wantClose(t, noBias, net.Weights()[len(net.Weights())-1:], []float64{3}, 1e-9)
	}
}

// Each change takes its column far beyond where the first scale could serve.
func TestTrainFollowsDrift(t *testing.T) {
	const before, after = 2000, 24000
	for name, change := range map[string]func(x, y []float64){
		"a new sensor":        func(x, y []float64) { x[0] += 1000 },
		"a larger unit":       func(x, y []float64) { x[0] /= 1000 },
		"a smaller unit":      func(x, y []float64) { x[0] *= 1000 },
		"a target that jumps": func(x, y []float64) { y[0] += 1e4 },
		"a target in cents":   func(x, y []float64) { y[0] *= 100 },
		"a target that fades": func(x, y []float64) { y[0] /= 1e4 },
	} {
		for _, fitsFirst := range []bool{false, true} {
			r := seeded(62)
			changed := func(rows int) Dataset {
				d := slopeRows(r, rows)
				for i := range rows {
					change(d.Inputs.Row(i), d.Targets.Row(i))
				}
				return d
			}
			net := must(New(Config{Layers: []int{3, 32, 1}, Output: Linear}))
			if fitsFirst {
				net = fitQuickly(t, slopeRows(r, 300))
			}
			trainOn(t, net, slopeRows(r, before))
			trainOn(t, net, changed(after))
			wantR2(t, fmt.Sprint(name, ", after a fit: ", fitsFirst), net, changed(300), 0.95)
		}
	}
}

// A row's own step aside, no answer may jump when a scale moves.
func TestAnswersStaySteadyWhileTheScalesMove(t *testing.T) {
	r, net := seeded(73), must(New(Config{Layers: []int{2, 32, 1}, Output: Linear}))
	for row := range 40000 {
		input := []float64{1.7e9 + float64(row), r.NormFloat64()}
		target := []float64{float64(row)/1000 + input[1]}
		if miss := must(net.Query(input))[0] - target[0]; row > 10000 && math.Abs(miss) > 0.5 {
			t.Fatalf("row %d is off by %v", row, miss)
		}
		noError(t, net.Train(input, target))
	}
	if offset := net.Config().InputScale.steps.Offsets[0] - 1.7e9; offset < 15000 {
		t.Errorf("the scale has only followed to row %v", offset)
	}
}

func TestAClockThatTellsNothingDoesNoHarm(t *testing.T) {
	r, now := seeded(55), 1.7e9
	timed := func(rows int) Dataset {
		return normalRows(r, rows, 4, 1, func(x, y []float64) {
			now++
			x[3], y[0] = now, x[0]*x[1]+math.Abs(x[2])
		})
	}
	net := fitQuickly(t, timed(300))
	trainOn(t, net, timed(30000))
	wantR2(t, "the next rows", net, timed(300), 0.98)
}

// A sample of a long tail varies much, but that is no drift.
func TestASteadyLongTailKeepsItsLogarithm(t *testing.T) {
	r := seeded(54)
	amounts := func(rows int) Dataset {
		return normalRows(r, rows, 2, 1, func(x, y []float64) { x[0], y[0] = math.Exp(2*x[0]), x[0]+x[1] })
	}
	net := fitQuickly(t, amounts(1000))
	before := net.Config().InputScale.steps.Column(0)
	trainOn(t, net, amounts(100000))
	if after := net.Config().InputScale.steps.Column(0); after != before {
		t.Errorf("the scale goes from %v to %v", before, after)
	}

	// Cents in place of dollars are drift.
	inCents := func(d Dataset) Dataset {
		for i := range d.Inputs.rows {
			d.Inputs.Row(i)[0] *= 1e4
		}
		return d
	}
	trainOn(t, net, inCents(amounts(40000)))
	wantR2(t, "a new unit", net, inCents(amounts(300)), 0.95)
}

func TestKnotsMoveWithTheirScale(t *testing.T) {
	r := seeded(53)
	waves := func(rows int, from, width float64) Dataset {
		return normalRows(r, rows, 1, 1, func(x, y []float64) {
			x[0] = from + width*r.Float64()
			y[0] = math.Floor(x[0]) + math.Sin(3*x[0])
		})
	}
	net, _, err := Learn(t.Context(), Config{LearningRate: 1e-12}, waves(1000, 0, 6), FitOptions{Epochs: 30})
	noError(t, err)
	before, test := net.Config().InputScale.steps, waves(300, 4.5, 1.5)
	test.Targets = must(net.QueryBatch(test.Inputs))
	stream := waves(20000, 4.5, 1.5)
	for i := range stream.Inputs.rows {
		pinned := must(net.pin()) // so that every step is on a copy
		noError(t, net.Train(stream.Inputs.Row(i), stream.Targets.Row(i)))
		pinned.unpin()
	}
	if before.Knots == nil || net.Config().InputScale.steps.Offsets[0] < before.Offsets[0]+0.5 {
		t.Fatal("the scale has no knots or has not moved")
	}
	wantR2(t, "the earlier answers", net, test, 0.9999)
	wantR2(t, "those of a copy", reloaded(t, net), test, 0.9999)
}

func TestANarrowStreamLeavesTheRestOfAFit(t *testing.T) {
	r := seeded(74)
	net, narrow := fitQuickly(t, slopeRows(r, 1000)), slopeRows(r, 20000)
	for i := range narrow.Inputs.rows {
		x, y := narrow.Inputs.Row(i), narrow.Targets.Row(i)
		x[0], y[0] = 2+x[0]/2, y[0]+4-x[0]
	}
	trainOn(t, net, narrow)
	wantR2(t, "all rows", net, slopeRows(r, 300), 0.95)
}

func TestTrainLearnsWhatWasConstantInAFit(t *testing.T) {
	r := seeded(75)
	flagged := func(rows int, share float64) Dataset {
		return normalRows(r, rows, 2, 1, func(x, y []float64) {
			x[1] = float64(binaryClass(r.Float64() + share - 0.5))
			y[0] = 500 + 100*x[0] + 300*x[1]
		})
	}
	for _, rows := range []int{1, 2, 200} {
		net := fitQuickly(t, flagged(rows, 0))
		trainOn(t, net, flagged(3000, 0.3))
		wantR2(t, rows, net, flagged(300, 0.3), 0.97)
	}
}

func TestCodesInAStreamDoNoHarm(t *testing.T) {
	for _, share := range []float64{0.005, 0.03, 0.1} {
		for _, column := range []int{1, 3} {
			r, net := seeded(76), must(New(Config{Layers: []int{3, 32, 1}, Output: Linear}))
			d := slopeRows(r, 30000)
			for i := range d.Inputs.rows {
				row := slices.Concat(d.Inputs.Row(i), d.Targets.Row(i))
				if r.Float64() < share {
					row[column] = -9999
				}
				noError(t, net.Train(row[:3], row[3:]))
			}
			wantR2(t, fmt.Sprint(share, " in column ", column), net, slopeRows(r, 300), 0.99)
		}
	}
}

// A bound that starts at a threshold would fail just below it.
func TestOneRowAtAnyDistanceDoesLittle(t *testing.T) {
	r := seeded(77)
	streamed, test := must(New(Config{Layers: []int{3, 12, 1}, Output: Linear})), slopeRows(r, 200)
	for _, net := range []*Network{streamed, fitQuickly(t, slopeRows(r, 300))} {
		trainOn(t, net, slopeRows(r, 4000))
		for in := 0.5; in < 1e4; in *= 1.7 {
			for out := 2.0; out < 1e5; out *= 2.5 {
				twin := net.Clone()
				noError(t, twin.Train([]float64{in, -in, in}, []float64{-out}))
				wantR2(t, fmt.Sprint(in, out), twin, test, 0.87)
			}
		}
	}
}

func TestQueriesAreBoundedAfterTrain(t *testing.T) {
	net := must(New(Config{Layers: []int{3, 32, 1}, Output: Linear}))
	trainOn(t, net, slopeRows(seeded(78), 2000))
	for _, typo := range []float64{30, 5000, 1e300} {
		if answer := must(net.Query([]float64{typo, 0, 0}))[0]; answer < 5 || answer > 22 {
			t.Errorf("%v gives %v", typo, answer)
		}
	}
}

func TestTrainKeepsTheMeanOfASkewedTarget(t *testing.T) {
	r, net := seeded(79), must(New(Config{Layers: []int{1, 32, 1}, Output: Linear}))
	var answers, targets float64
	for range 60000 {
		input, target := []float64{r.NormFloat64()}, math.Exp(1.2*r.NormFloat64())
		answers += must(net.Query(input))[0]
		targets += target
		noError(t, net.Train(input, []float64{target}))
	}
	wantClose(t, "the mean answer over the mean target", []float64{answers / targets}, []float64{1}, 0.06)
}

func TestTrainLearnsFromRareFlags(t *testing.T) {
	r := seeded(63)
	flags := func(rows int) Dataset {
		return normalRows(r, rows, 3, 1, func(x, y []float64) {
			x[0], x[1] = 255*float64(binaryClass(x[0]-1.6)), 1e-4*float64(binaryClass(x[1]-1.6))
			y[0] = x[0]/50 - x[1]*5e4 + x[2]
		})
	}
	net := must(New(Config{Layers: []int{3, 32, 1}, Output: Linear}))
	trainOn(t, net, flags(5000))
	wantR2(t, "flags", net, flags(2000), 0.97)
}

func TestNoRowRuinsAStream(t *testing.T) {
	for _, at := range []int{0, 1, 2, 5, 12, 300, 1480} {
		for column := range 4 {
			for _, c := range []struct {
				wild float64
				rows int
			}{{1e7, 1}, {-999, 1}, {1e30, 1}, {9999, 15}} {
				if c.rows > 1 && at != 300 || testing.Short() && column%3 != 0 {
					continue
				}
				r := seeded(uint64(at))
				net, d := must(New(Config{Layers: []int{3, 32, 1}, Output: Linear})), slopeRows(r, 1500)
				for row := at; row < at+c.rows; row++ {
					if column < 3 {
						d.Inputs.Set(row, column, c.wild)
					} else {
						d.Targets.Set(row, 0, c.wild)
					}
				}
				trainOn(t, net, d)
				wantR2(t, fmt.Sprint(c, " at ", at, " in column ", column), net, slopeRows(r, 300), 0.93)
			}
		}
	}
}

func TestNoRowRuinsAFittedNetwork(t *testing.T) {
	r := seeded(64)
	train, test := slopeRows(r, 500), slopeRows(r, 300)
	for name, cfg := range map[string]Config{"learned": {}, "given": {InputScale: must(NewStandard(train.Inputs))}, "none": unscaled(Config{})} {
		cfg.Layers, cfg.Output = []int{3, 40, 1}, Linear
		fitted := must(New(cfg))
		must(fitted.Fit(t.Context(), train, FitOptions{Optimizer: Adam{Rate: 0.02, BatchSize: 16}, Epochs: 10}))
		for _, wild := range []float64{15, -454, 1e6, 1e100} {
			for _, row := range [][]float64{{wild, 0, 0, 1}, {0, 0, 0, wild}, {wild, wild, wild, wild}} {
				net := fitted.Clone()
				if err := net.Train(row[:3], row[3:]); err != nil {
					wantTwinNetworks(t, net, fitted)
				}
				wantR2(t, fmt.Sprint(name, row), net, test, 0.95)
			}
		}
	}
}

// A close fit can leave weights so large that a plain step at the default rate overshoots.
func TestTrainKeepsASteepFit(t *testing.T) {
	r := seeded(65)
	wave := func(rows int) Dataset {
		return normalRows(r, rows, 1, 1, func(x, y []float64) { x[0] = 20 * r.Float64(); y[0] = math.Sin(x[0]) })
	}
	net := must(New(Config{Layers: []int{1, 12, 1}, Output: Linear}))
	must(net.Fit(t.Context(), wave(100), FitOptions{Optimizer: LBFGS{}, Epochs: 400}))
	trainOn(t, net, wave(1000))
	wantR2(t, "the wave", net, wave(300), 0.9)
}

func TestGivenWeightsInLargeUnitsStillLearn(t *testing.T) {
	r := seeded(66)
	houses := func(rows int) Dataset {
		return normalRows(r, rows, 1, 1, func(x, y []float64) { x[0] = 1500 + 300*x[0]; y[0] = 200 * x[0] })
	}
	net := must(New(Config{Layers: []int{1, 1}, Output: Linear, LearningRate: 1e-7}))
	noError(t, net.SetWeights([]float64{0, 0}))
	trainOn(t, net, houses(300))
	wantR2(t, "prices", net, houses(100), 0.9999)
}

func TestTrainsScalesFoldIntoTheWeights(t *testing.T) {
	r := seeded(67)
	for range 150 {
		cfg := randomConfig(r, 12)
		cfg.InputScale, cfg.TargetScale, cfg.Float32, cfg.Shares = nil, nil, false, r.IntN(4) == 0
		data := randomData(r, 1+r.IntN(60), cfg.inputs(), cfg.outputs())
		data.Inputs = data.Inputs.Apply(func(x float64) float64 { return 500 + 100*x })
		if !cfg.Shares && r.IntN(2) == 0 {
			data = withColumns(r, data)
			cfg.Columns = data.Columns
		}
		net, twin := must(New(cfg)), must(New(cfg))
		trainOn(t, net, data)
		noError(t, twin.SetWeights(net.Weights()))
		want := must(net.QueryBatch(data.Inputs))
		wantClose(t, cfg, must(twin.QueryBatch(data.Inputs)).data, want.data, 1e-9)
		wantClose(t, cfg, must(net.Query(data.Inputs.Row(0))), want.Row(0), 1e-12)
	}
}

func TestEveryCopyOfAFloat32NetworkKeepsItsTimestamps(t *testing.T) {
	r := seeded(59)
	net, test := must(New(Config{Layers: []int{3, 32, 1}, Output: Linear, Float32: true})), inRawUnits(slopeRows(r, 100))
	trainOn(t, net, inRawUnits(slopeRows(r, 2000)))
	test.Inputs.Set(0, 1, 1) // a wild cell, whose bound the copies keep too
	copies := []*Network{must(readONNXBytes(onnxBytesOf(net)))}
	wantClose(t, "the weights from ONNX", copies[0].Weights(), net.Weights(), 0)
	for _, cfg := range viaEncodings(t, net.Config()) {
		twin := must(New(cfg))
		noError(t, twin.SetWeights(net.Weights()))
		copies = append(copies, twin)
	}
	for i, twin := range copies {
		wantClose(t, i, must(twin.QueryBatch(test.Inputs)).data, must(net.QueryBatch(test.Inputs)).data, 1e-6)
	}
}

// Config and Weights are all that an answer needs, also by hand.
func TestTheScaleThatTrainKeepsIsInRawUnits(t *testing.T) {
	net := must(New(Config{Layers: []int{3, 1}, Output: Linear}))
	trainOn(t, net, inRawUnits(slopeRows(seeded(58), 500)))
	cfg, weights := net.Config(), net.Weights()
	ordinary, wild := []float64{4100, 2e-6, 1.7e9}, []float64{1e6, 2e-6, 1.7e9}
	wantClose(t, "an ordinary row", must(cfg.InputScale.Transform(ordinary)), ordinary, 0)
	wantClose(t, "the inverse", must(cfg.InputScale.Inverse(must(cfg.InputScale.Transform(wild)))), wild, 1e-9)
	for _, row := range [][]float64{ordinary, wild} {
		tamed := must(cfg.InputScale.Transform(row))
		sum := weights[0] + weights[1]*tamed[0] + weights[2]*tamed[1] + weights[3]*tamed[2]
		wantClose(t, row, must(cfg.TargetScale.Inverse([]float64{sum})), must(net.Query(row)), 1e-9)
	}
	if cfg.InputScale.Offsets() != nil || cfg.TargetScale.Scales() != nil {
		t.Error("the scales show offsets or scales that the weights already hold")
	}

	// A new network of that Config learns scales of its own, and SetWeights drops Train's.
	fresh := must(New(cfg))
	trainOn(t, fresh, slopeRows(seeded(57), 500))
	wantR2(t, "other units", fresh, slopeRows(seeded(56), 100), 0.85)
	noError(t, net.SetWeights([]float64{1, 2, 0, 0}))
	wantClose(t, "given weights", must(net.Query(wild)), []float64{2e6 + 1}, 0)
}

func TestCopiesTrainOnAsTheOriginalDoes(t *testing.T) {
	r := seeded(68)
	for _, single := range []bool{false, true} {
		net := must(New(Config{Layers: []int{3, 8, 1}, Output: Linear, Float32: single}))
		for _, rows := range []int{0, 1, 3, 20, 700, 3000} {
			data, copies := inRawUnits(slopeRows(r, rows)), []*Network{net.Clone(), reloaded(t, net)}
			trainOn(t, net, data)
			for _, other := range copies {
				if trainOn(t, other, data); !bytes.Equal(must(other.MarshalBinary()), must(net.MarshalBinary())) {
					t.Fatalf("a copy differs after %d more rows", rows)
				}
			}
		}
	}
}

func TestARefusedRowLeavesNoStatistics(t *testing.T) {
	r := seeded(69)
	for _, rows := range []int{0, 1, 50} {
		net := must(New(Config{Layers: []int{3, 8, 1}, Output: ReLU}))
		trainOn(t, net, inRawUnits(slopeRows(r, rows)))
		before := must(net.MarshalBinary())
		for _, row := range [][]float64{{1, math.NaN(), 3, 4}, {1, 2, 3, math.Inf(1)}, {1, 2, 3, -4}} {
			wantError(t, net.Train(row[:3], row[3:]), ErrValue)
		}
		if !bytes.Equal(must(net.MarshalBinary()), before) {
			t.Errorf("after %d rows, a refusal changed the network", rows)
		}
	}
}

func TestFitGoesOnFromTrain(t *testing.T) {
	r := seeded(70)
	for _, c := range []struct {
		trained, fitted, epochs int
	}{{1, 400, 60}, {3, 400, 60}, {2500, 2600, 1}, {2500, 5, 1}} {
		net := must(New(Config{Layers: []int{3, 32, 1}, Output: Linear}))
		trainOn(t, net, inRawUnits(slopeRows(r, c.trained)))
		must(net.Fit(t.Context(), inRawUnits(slopeRows(r, c.fitted)), FitOptions{Optimizer: Adam{BatchSize: 16}, Epochs: c.epochs}))
		wantR2(t, c, net, inRawUnits(slopeRows(r, 300)), 0.95)
	}
}

func TestTrainClassIsTrainOnThatClassesTargets(t *testing.T) {
	for _, c := range []struct {
		cfg    Config
		class  string
		target []float64
	}{
		{Config{Layers: []int{2, 3}, Output: Softmax, Classes: []string{"a", "b", "c"}}, "b", []float64{0, 1, 0}},
		{Config{Layers: []int{2, 3}, Output: Softmax}, "2", []float64{0, 0, 1}},
		{Config{Layers: []int{2, 1}, Classes: []string{"no", "yes"}}, "yes", []float64{1}},
		{Config{Layers: []int{2, 2}, Codes: map[string][]float64{"both": {1, 1}, "none": {0, 0}}}, "both", []float64{1, 1}},
	} {
		net, twin := must(New(c.cfg)), must(New(c.cfg))
		for _, input := range [][]float64{{1, 2}, {4, 3}, {0, 9}} {
			noError(t, net.TrainClass(input, c.class))
			noError(t, twin.Train(input, c.target))
		}
		wantError(t, net.TrainClass([]float64{1, 2}, "zebra"), ErrShape, "zebra")
		wantError(t, net.TrainClass([]float64{1}, c.class), ErrShape, "input has 1")
		wantTwinNetworks(t, net, twin)
	}
	wantError(t, must(New(Config{Layers: []int{1, 1}, Output: Linear})).TrainClass([]float64{1}, "0"), ErrValue, "no classes")
	wantError(t, new(Network).TrainClass(nil, ""), ErrValue, "make one with New")
}

func TestTrainAllocatesNothingOnAnyPath(t *testing.T) {
	r := seeded(71)
	for _, data := range []Dataset{inRawUnits(slopeRows(r, 6001)), withColumns(r, slopeRows(r, 6001))} {
		net, row, dst := must(New(Config{Layers: []int{3, 8, 1}, Output: Linear, Columns: data.Columns})), 0, make([]float64, 1)
		data.Targets.Set(4000, 0, 1e9)
		noError(t, net.QueryInto(dst, data.Inputs.Row(0)))
		if n := testing.AllocsPerRun(1, func() {
			for range 3000 {
				if row++; net.Train(data.Inputs.Row(row), data.Targets.Row(row)) != nil || net.QueryInto(dst, data.Inputs.Row(row)) != nil {
					t.Fatal("a call failed")
				}
			}
		}); n != 0 || slices.Equal(dst, []float64{0}) {
			t.Errorf("%v allocations", n)
		}
	}
}

// Weights in raw units are far too steep for plain steps, also on the rows that look ordinary.
func TestCopiedWeightsSurviveMoreTraining(t *testing.T) {
	r, cfg := seeded(72), Config{Layers: []int{2, 32, 1}, Output: Linear}
	costs := func(rows int) Dataset {
		return normalRows(r, rows, 2, 1, func(x, y []float64) { y[0] = 1000 * max(x[0]+x[1]/2, 0) })
	}
	net, twin := must(New(cfg)), must(New(cfg))
	trainOn(t, net, costs(2000))
	noError(t, twin.SetWeights(net.Weights()))
	trainOn(t, twin, costs(2000))
	wantR2(t, "the twin", twin, costs(300), 0.9)
}

func TestAnOwnRateWithNoScalingGivesTheTextbookStepOnEveryRow(t *testing.T) {
	const theDefault = 0.025
	for _, rate := range []float64{theDefault, 3, 1000} {
		configured := must(New(Config{Layers: []int{2, 1}, Output: Linear, LearningRate: rate}))
		set := must(New(Config{Layers: []int{2, 1}, Output: Linear}))
		noError(t, set.SetLearningRate(rate))
		for _, net := range []*Network{reloaded(t, configured), configured.Clone(), configured, set} {
			noError(t, net.SetWeights([]float64{0, 0, 0}))
			noError(t, net.Train([]float64{900, -9}, []float64{50}))
			wantClose(t, rate, net.Weights(), []float64{50 * rate, 45000 * rate, -450 * rate}, 1e-15)
		}
	}
}

func TestAGivenScaleGivesTheTextbookStepOnOrdinaryRows(t *testing.T) {
	for _, c := range []struct {
		rate       float64
		row        []float64
		isTextbook bool
	}{
		{0, []float64{4, -6, 3}, true},
		{5, []float64{4, -6, 3}, true},
		{0, []float64{4, -60, 3}, false},
		{5, []float64{4, -60, 3}, false},
		{5, []float64{4, -6, 30}, false},
	} {
		halves := must(NewNormalizer([]float64{0, 0}, []float64{2, 2}))
		net := must(New(Config{Layers: []int{2, 1}, Output: Linear, LearningRate: c.rate, InputScale: halves}))
		noError(t, net.SetWeights([]float64{0, 0, 0}))
		noError(t, net.Train(c.row[:2], c.row[2:]))
		if isTextbook := net.Weights()[0] == net.Config().LearningRate*c.row[2]; isTextbook != c.isTextbook {
			t.Errorf("%+v: the bias is %v", c, net.Weights()[0])
		}
	}
}

// Whatever finite rows come, a network stays finite, and one that is saved loads.
func TestAnyStreamLeavesASoundNetwork(t *testing.T) {
	r := seeded(52)
	sizes := []float64{0, 1, 1, 1, 1e-310, 1e-30, 1e9, 1e37, 1e150, math.MaxFloat64}
	for range 200 {
		cfg := randomConfig(r, 4)
		cfg.InputScale, cfg.TargetScale, cfg.LearningRate = nil, nil, 0
		net := must(New(cfg))
		if r.IntN(2) == 0 {
			must(net.Fit(t.Context(), randomData(r, 1+r.IntN(20), cfg.inputs(), cfg.outputs()), FitOptions{Optimizer: Adam{}, Epochs: 1}))
		}
		for range 4 {
			in, out, lo := sizes[r.IntN(len(sizes))], sizes[r.IntN(len(sizes))], -float64(r.IntN(2))
			for range r.IntN(300) {
				input := NewMatrix(1, cfg.inputs(), uniform(r, cfg.inputs(), lo, 1)).Scale(in)
				target := NewMatrix(1, cfg.outputs(), uniform(r, cfg.outputs(), lo, 1)).Scale(out)
				_ = net.Train(input.data, target.data) // it may be refused
			}
			noError(t, checkFinite("weight", net.model.engine.Weights()))
			wantTwinNetworks(t, reloaded(t, net), net)
		}
	}
}
