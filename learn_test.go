package backprop

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/backprop/backprop/internal/kernel"
)

// shopRows returns a synthetic table in raw units: a price, a size with gaps, a town, and a
// column of noise. target makes a row's targets from its score, which has a step in it.
func shopRows(seed uint64, rows, towns int, target func(r *rand.Rand, score float64) []float64) Dataset {
	r := seeded(seed)
	d := Dataset{Features: []string{"price", "size", "town", "noise"}, Columns: []Column{{}, {Optional: true}, {}, {}}}
	for town := range towns {
		d.Columns[2].Categories = append(d.Columns[2].Categories, "town "+strconv.Itoa(town))
	}
	var inputs, targets []float64
	for range rows {
		price, size, town := r.NormFloat64(), r.NormFloat64(), r.IntN(towns)
		score := float64(town%3-1) + size/2
		if price > 0.5 {
			score += 2
		}
		if r.IntN(10) == 0 {
			score, size = score-size/2-1, math.NaN()
		}
		inputs = append(inputs, 1e4*math.Exp(price), 80+20*size, Category(d.Columns[2].Categories[town]), r.Float64())
		targets = append(targets, target(r, score)...)
	}
	d.Inputs, d.Targets = NewMatrix(rows, 4, inputs), NewMatrix(rows, len(targets)/rows, targets)
	return d
}

// shopSales has a deviation of about 1,400, of which 200 is noise.
func shopSales(r *rand.Rand, score float64) []float64 {
	return []float64{5e4 + 1e3*score + 200*r.NormFloat64()}
}

func shopFlag(r *rand.Rand, score float64) []float64 {
	if r.Float64() < 1/(1+math.Exp(-2*score)) {
		return []float64{1}
	}
	return []float64{0}
}

func shopClasses(count int) func(*rand.Rand, float64) []float64 {
	return func(r *rand.Rand, score float64) []float64 {
		targets := make([]float64, count)
		targets[min(max(int(score+float64(count)/2+0.2*r.NormFloat64()), 0), count-1)] = 1
		return targets
	}
}

// briefly keeps a test quick.
var briefly = FitOptions{Epochs: 6}

func skipLearningIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("each call trains dozens of networks")
	}
}

func mustLearn(t *testing.T, cfg Config, data Dataset, opts FitOptions) (*Network, Report) {
	t.Helper()
	net, report, err := Learn(t.Context(), cfg, data, opts)
	noError(t, err)
	return net, report
}

func wantRMSEBelow(t *testing.T, what string, net *Network, data Dataset, most float64) {
	t.Helper()
	if got := must(net.Evaluate(data)).RMSE; !(got < most) {
		t.Errorf("%s: the RMSE is %.4g, want less than %.4g", what, got, most)
	}
}

func TestLearnChoosesTheOutputAndReportsTruly(t *testing.T) {
	skipLearningIfShort(t)
	both := func(f func(*rand.Rand, float64) []float64) func(*rand.Rand, float64) []float64 {
		return func(r *rand.Rand, score float64) []float64 { return append(f(r, score), f(r, 1-score)...) }
	}
	for name, c := range map[string]struct {
		target func(*rand.Rand, float64) []float64
		output Activation
	}{
		"a number": {shopSales, Linear}, "two numbers": {both(shopSales), Linear}, "a flag": {shopFlag, Sigmoid},
		"two flags": {both(shopFlag), Sigmoid}, "two classes": {shopClasses(2), Softmax}, "five classes": {shopClasses(5), Softmax},
	} {
		data, test := shopRows(1, 240, 5, c.target), shopRows(2, 200, 5, c.target)
		before := copyOfData(data)
		net, report := mustLearn(t, Config{}, data, FitOptions{Epochs: 10, Validation: test})
		if cfg := net.Config(); cfg.Output != c.output || !cfg.Float32 {
			t.Errorf("%s: the output is %v, and Float32 is %v", name, cfg.Output, cfg.Float32)
		}
		if report.NoBetterThanConstant || report.ValidationLoss > 0.75*report.ConstantLoss {
			t.Errorf("%s: learned little:\n%v", name, report)
		}
		// The last round scored the members one by one, so the merged network equals their blend.
		wantClose(t, name, []float64{report.Loss, report.ValidationLoss, report.History[len(report.History)-1].ValidationLoss},
			[]float64{must(net.Evaluate(data)).Loss, must(net.Evaluate(test)).Loss, report.ValidationLoss}, 1e-4)
		sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
		if !slices.EqualFunc(data.Inputs.data, before.Inputs.data, sameBits) || !slices.Equal(data.Targets.data, before.Targets.data) {
			t.Errorf("%s: the data changed", name)
		}
	}
}

func TestLearnKeepsWhatConfigFixes(t *testing.T) {
	skipLearningIfShort(t)
	data, classes := shopRows(3, 120, 4, shopSales), shopRows(3, 120, 4, shopClasses(3))
	classes.Classes = []string{"low", "middle", "high"}
	learned, _ := mustLearn(t, Config{}, data, briefly)
	for i, c := range []struct {
		cfg  Config
		data Dataset
		opts FitOptions
	}{
		{Config{Layers: []int{4, 20, 1}}, data, briefly},
		{Config{Layers: []int{4, 1}}, data, FitOptions{Epochs: 60}},
		{Config{Hidden: SiLU, LearningRate: 0.003, Seed: 7}, data, briefly},
		{Config{PerLayer: []Activation{Tanh, LeakyReLU, ELU}, Slope: 0.2}, data, briefly},
		{Config{InputScale: learned.Config().InputScale, TargetScale: &Normalizer{}}, data, briefly},
		{Config{}, data, FitOptions{Epochs: 6, Restarts: 1}},
		{Config{Output: LogSoftmax, Classes: []string{"high", "none", "middle", "low"}}, classes, briefly},
		{Config{Output: Sigmoid}, classes, briefly},
		{Config{Codes: map[string][]float64{"low": {0, 0}, "middle": {0, 1}, "high": {1, 1}}}, classes, briefly},
	} {
		net, report := mustLearn(t, c.cfg, c.data, c.opts)
		got, want := reflect.ValueOf(net.Config()), reflect.ValueOf(c.cfg)
		for f := range want.NumField() {
			if !want.Field(f).IsZero() && !reflect.DeepEqual(got.Field(f).Interface(), want.Field(f).Interface()) {
				t.Errorf("case %d: %s is %v, want %v", i, want.Type().Field(f).Name, got.Field(f), want.Field(f))
			}
		}
		if !(report.Loss < 0.9*report.ConstantLoss) || !strings.HasPrefix(report.Recipe, "Learn") {
			t.Errorf("case %d learned little:\n%v", i, report)
		}
	}
}

func TestLearnTakesShares(t *testing.T) {
	skipLearningIfShort(t)
	data := randomData(seeded(26), 150, 3, 1)
	for i := range data.Inputs.rows {
		row := data.Inputs.Row(i)
		amount := func(j int) float64 { return math.Exp(row[j] + 5*data.Targets.At(i, 0)) }
		row[0], row[1], row[2] = amount(0), amount(1), amount(2)
		data.Targets.Set(i, 0, row[0]/(row[0]+row[1]+row[2]))
	}
	net, _ := mustLearn(t, Config{Shares: true}, data, FitOptions{Epochs: 30})
	wantRMSEBelow(t, "shares", net, data, 0.03)
	wantClose(t, "a larger total", must(net.Query([]float64{100, 200, 300})), must(net.Query([]float64{1, 2, 3})), 1e-5)
}

func TestLearnedNetworkIsOrdinary(t *testing.T) {
	skipLearningIfShort(t)
	data, more, test := shopRows(4, 300, 5, shopSales), shopRows(5, 50, 5, shopSales), shopRows(6, 200, 5, shopSales)
	net, _ := mustLearn(t, Config{}, data, FitOptions{Epochs: 15})
	wantTwinNetworks(t, reloaded(t, net), net)
	copied, exported := must(New(net.Config())), new(bytes.Buffer)
	noError(t, copied.SetWeights(net.Weights()))
	noError(t, net.WriteONNX(exported))
	want := must(net.QueryBatch(test.Inputs)).data
	wantClose(t, "a copy", must(copied.QueryBatch(test.Inputs)).data, want, 0)
	wantClose(t, "from ONNX", must(must(ReadONNX(exported)).QueryBatch(test.Inputs)).data, want, 1e-5)

	first := must(net.Evaluate(test)).RMSE
	trained := net.Clone()
	for i := range more.Inputs.rows {
		noError(t, trained.Train(more.Inputs.Row(i), more.Targets.Row(i)))
	}
	wantRMSEBelow(t, "after Train", trained, test, 1.1*first)
	must(net.Fit(t.Context(), more, briefly))
	wantRMSEBelow(t, "after Fit", net, test, 1.1*first)
}

// payments returns synthetic rows in which the target says that less was paid than billed. Some lack the payment.
func payments(seed uint64, rows int) Dataset {
	r := seeded(seed)
	d := Dataset{Inputs: NewMatrix(rows, 3, nil), Targets: NewMatrix(rows, 1, nil), Columns: []Column{{}, {}, {Optional: true}}}
	for i := range rows {
		billed, excess := 1000*math.Exp(2*r.NormFloat64()), 0.02*r.NormFloat64()
		copy(d.Inputs.Row(i), []float64{r.NormFloat64(), billed, billed * (1 + excess)})
		if i%10 == 0 {
			d.Inputs.Set(i, 2, math.NaN())
		}
		if excess < 0 || i%10 == 0 {
			d.Targets.Set(i, 0, 1)
		}
	}
	return d
}

func TestLearnSeesASmallDifferenceAndKeepsIt(t *testing.T) {
	skipLearningIfShort(t)
	test := payments(2, 300)
	wantRight := func(when string, net *Network) {
		if got := must(net.Evaluate(test)).Accuracy; got < 0.9 {
			t.Errorf("%s, the accuracy is %v", when, got)
		}
	}
	net, report := mustLearn(t, Config{}, payments(1, 400), FitOptions{Epochs: 15, Validation: test})
	wantRight("after Learn", net)
	wantClose(t, "merged", []float64{report.ValidationLoss}, []float64{report.History[len(report.History)-1].ValidationLoss}, 1e-3)
	wantTwinNetworks(t, reloaded(t, net), net)
	again, _ := mustLearn(t, Config{InputScale: net.Config().InputScale}, payments(3, 400), FitOptions{Epochs: 15})
	wantRight("with the scale given", again)
	if base, effects := mustExplain(t, net, []float64{0, 1000, 970}, 0); math.Abs(base-0.55) > 0.2 || effects[1]+effects[2] < 0.25 {
		t.Errorf("the base is %v, and the effects are %v", base, effects)
	}
	for _, rows := range []int{30, 400} {
		must(net.Fit(t.Context(), payments(uint64(rows), rows), FitOptions{Epochs: 15}))
		wantRight("after a fit of "+strconv.Itoa(rows)+" rows", net)
	}
}

func TestAnEnsembleStaysAsSmallAsItsMembers(t *testing.T) {
	skipLearningIfShort(t)
	net, _ := mustLearn(t, Config{}, shopRows(4, 600, 5, shopFlag), briefly)
	if size, dense := len(must(net.MarshalBinary())), 4*len(net.Weights()); size > dense/2 {
		t.Errorf("the file has %d bytes, for weights of %d", size, dense)
	}
	used := func() int {
		cfg := net.Config()
		return len(slices.DeleteFunc(cfg.splitWeights(net.Weights())[1], func(w float64) bool { return w == 0 }))
	}
	before, more := used(), shopRows(5, 40, 5, shopFlag)
	net = reloaded(t, net)
	for i := range more.Inputs.rows {
		noError(t, net.Train(more.Inputs.Row(i), more.Targets.Row(i)))
	}
	must(net.Fit(t.Context(), more, briefly))
	if after := used(); after > before*2 {
		t.Errorf("training takes the second layer from %d to %d weights", before, after)
	}
}

func TestEffortBuysACloserFitAndRepeats(t *testing.T) {
	skipLearningIfShort(t)
	data, test := shopRows(4, 60, 3, shopSales), shopRows(5, 200, 3, shopSales)
	with := func(effort float64, epochs int) *Network {
		net, _ := mustLearn(t, Config{}, data, FitOptions{Effort: effort, Epochs: epochs})
		return net
	}
	wantRMSEBelow(t, "with more effort", with(0.3, 0), test, must(with(0.01, 0).Evaluate(test)).RMSE)
	wantTwinNetworks(t, with(1, 2), with(0, 2))
	if usual, large := with(0, 2), with(4, 2); large.Config().Layers[1] <= usual.Config().Layers[1] {
		t.Errorf("the layers go from %v to %v", usual.Config().Layers, large.Config().Layers)
	}
	for _, effort := range []float64{-1, 101, math.NaN()} {
		_, _, err := Learn(t.Context(), Config{}, data, FitOptions{Effort: effort})
		wantError(t, err, ErrValue, "Effort", "from 0 to 100")
	}
}

func TestLearnFindsAStepDespiteWildCells(t *testing.T) {
	skipLearningIfShort(t)
	data, test := shopRows(7, 400, 5, shopSales), shopRows(8, 300, 5, shopSales)
	data.Inputs.Set(3, 0, 1e15)
	data.Inputs.Set(4, 1, -1e9)
	data.Targets.Set(5, 0, 5e9)
	net, report := mustLearn(t, Config{}, data, FitOptions{Epochs: 20})
	if wantRMSEBelow(t, "wild", net, test, 420); !slices.Equal(report.SetAside, []int{5}) {
		t.Errorf("set aside rows %v, want row 5", report.SetAside)
	}
}

func TestLearnLooksUpManyCategories(t *testing.T) {
	skipLearningIfShort(t)
	data, test := shopRows(9, 900, 150, shopSales), shopRows(10, 300, 150, shopSales)
	data.Columns[2].Optional, test.Columns[2].Optional = true, true
	data.Inputs.Set(0, 2, math.NaN())
	test.Inputs.Set(0, 2, math.NaN())
	net, report := mustLearn(t, Config{}, data, FitOptions{Epochs: 6, Validation: test})
	wantRMSEBelow(t, "150 towns", net, test, 750) // the towns alone vary by 820
	wantClose(t, "merged", []float64{report.ValidationLoss}, []float64{report.History[len(report.History)-1].ValidationLoss}, 1e-4)
}

func TestLearnAnswersANewCategoryAsAnAverageOne(t *testing.T) {
	skipLearningIfShort(t)
	net, _ := mustLearn(t, Config{}, shopRows(11, 240, 3, shopSales), FitOptions{Epochs: 15})
	ask := func(town string) float64 { return must(net.Query([]float64{1e4, 80, Category(town), 0.5}))[0] }
	if got, middle := ask("elsewhere"), ask("town 1"); math.Abs(got-middle) > 400 {
		t.Errorf("a new town gives %.0f, and the middle one %.0f", got, middle)
	}
}

func TestLearnFollowsRowWeights(t *testing.T) {
	skipLearningIfShort(t)
	data := shopRows(12, 300, 3, shopSales)
	data.RowWeights = slices.Repeat([]float64{1, 1e-3, 0}, 100)
	for i, w := range data.RowWeights {
		if w < 1 {
			data.Targets.Set(i, 0, data.Targets.At(i, 0)+4000)
		}
	}
	net, _ := mustLearn(t, Config{}, data, FitOptions{Epochs: 20})
	wantRMSEBelow(t, "weighted", net, shopRows(13, 200, 3, shopSales), 800)
}

func TestLearnIsCalibratedOnARareClass(t *testing.T) {
	skipLearningIfShort(t)
	rare := func(r *rand.Rand, score float64) []float64 { return shopFlag(r, score/2-1.5) }
	net, _ := mustLearn(t, Config{}, shopRows(14, 1500, 5, rare), FitOptions{})
	test := shopRows(15, 6000, 5, rare)
	var said, seen, rows [3]float64
	for i, p := range must(net.QueryBatch(test.Inputs)).data {
		bin, _ := slices.BinarySearch([]float64{0.05, 0.2}, p)
		said[bin], seen[bin], rows[bin] = said[bin]+p, seen[bin]+test.Targets.At(i, 0), rows[bin]+1
	}
	for bin, n := range rows {
		if math.Abs(said[bin]-seen[bin]) > 0.01*n+0.2*seen[bin] {
			t.Errorf("of %v rows, it expects %.0f in the class, and there are %v", n, said[bin], seen[bin])
		}
	}
}

func TestLearnSaysWhenThereIsNothingToLearn(t *testing.T) {
	skipLearningIfShort(t)
	data, test := randomData(seeded(16), 200, 30, 1), randomData(seeded(17), 500, 30, 1)
	net, report := mustLearn(t, Config{}, data, FitOptions{Epochs: 10})
	if wantRMSEBelow(t, "noise", net, test, 1.05/math.Sqrt(12)); !report.NoBetterThanConstant {
		t.Errorf("the report claims to have learned:\n%v", report)
	}
}

func TestLearnCopesWithDegenerateTables(t *testing.T) {
	skipLearningIfShort(t)
	net, _ := mustLearn(t, Config{}, xorData, FitOptions{})
	if got := must(net.Evaluate(xorData)).Accuracy; got != 1 {
		t.Errorf("the accuracy on XOR is %v", got)
	}
	for _, rows := range []int{1, 2, 9, 25} {
		level, blind := shopRows(18, rows, 2, func(*rand.Rand, float64) []float64 { return []float64{7} }), shopRows(18, rows, 2, shopSales)
		net, _ := mustLearn(t, Config{}, level, FitOptions{})
		wantRMSEBelow(t, "a constant target", net, level, 0.05)
		blind.Inputs, blind.Columns = NewMatrix(rows, 4, nil), nil
		net, _, err := Learn(t.Context(), Config{}, blind, briefly)
		if rows >= leastTellingRows {
			wantError(t, err, ErrValue, "no input can be used")
			continue
		}
		noError(t, err)
		wantRMSEBelow(t, "constant inputs", net, blind, 2000)
	}
}

func TestLearnGivesTheSameBitsAtAnyNumberOfWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	data, cfg := shopRows(19, 600, 5, shopClasses(3)), Config{}
	if testing.Short() {
		data, cfg = shopRows(19, 100, 5, shopClasses(3)), Config{Layers: []int{4, 8, 3}}
	}
	for _, lastRound := range []int{0, 30} {
		run := func(seed uint64, workers int) (*Network, Report) {
			cfg.Seed = seed
			return mustLearn(t, cfg, data, FitOptions{Epochs: 5, Workers: workers, Progress: func(e Epoch) bool { return e.Number != lastRound }})
		}
		one, oneReport := run(1, 1)
		three, threeReport := run(1, 3)
		if wantTwinNetworks(t, three, one); !reflect.DeepEqual(oneReport, threeReport) {
			t.Error("the reports differ")
		}
		if other, _ := run(2, 1); slices.Equal(other.Weights(), one.Weights()) {
			t.Error("the seed has no effect")
		}
	}
}

func TestLearnStopsWhenToldAndKeepsItsBest(t *testing.T) {
	skipLearningIfShort(t)
	data, test := shopRows(20, 200, 3, shopSales), shopRows(21, 200, 3, shopSales)
	for _, last := range []int{4, 12, 40, 61, 95, 101} {
		var seen []Epoch
		net, report := mustLearn(t, Config{}, data, FitOptions{Epochs: 12, Progress: func(e Epoch) bool {
			if seen = append(seen, e); e.Number != len(seen) || e.Of != 100 || !(e.Loss > 0) {
				t.Fatalf("call %d of Progress has %+v", len(seen), e)
			}
			return e.Number < last
		}})
		if report.Epochs != min(last, 100) || (report.Stop == Stopped) != (last <= 100) || !slices.Equal(seen, report.History) {
			t.Errorf("stopped at %d, the report is\n%v", last, report)
		}
		wantRMSEBelow(t, "stopped at "+strconv.Itoa(last), net, test, 1000)
	}

	_, report := mustLearn(t, Config{}, data, FitOptions{Epochs: 12, TargetLoss: 0.2})
	if wantStop(t, report, TargetReached); report.Loss > 0.2 {
		t.Errorf("the loss is %v", report.Loss)
	}
	for i := range test.Targets.data {
		test.Targets.data[i] = 1e5 - test.Targets.data[i] // so that learning does harm
	}
	_, report = mustLearn(t, Config{}, data, FitOptions{Epochs: 12, Validation: test, Patience: 3})
	wantStop(t, report, NoImprovement)
	for _, e := range report.History[60:] {
		if report.ValidationLoss > 1.0001*e.ValidationLoss {
			t.Errorf("kept a validation loss of %v, and round %d had %v", report.ValidationLoss, e.Number, e.ValidationLoss)
		}
	}
}

func TestLearnHeedsItsTimeBudget(t *testing.T) {
	data := shopRows(22, 40, 3, shopSales)
	unhurried, _ := mustLearn(t, Config{}, data, briefly)
	ample, report := mustLearn(t, Config{}, data, FitOptions{Epochs: briefly.Epochs, TimeBudget: time.Hour})
	wantStop(t, report, EpochsDone)
	wantTwinNetworks(t, ample, unhurried)
	_, _, err := Learn(t.Context(), Config{}, data, FitOptions{TimeBudget: time.Nanosecond})
	wantError(t, err, ErrValue, "TimeBudget")
}

func TestLearnCanBeCancelled(t *testing.T) {
	data := shopRows(23, 30, 3, shopSales)
	cancelAtEveryStage(t, func(ctx context.Context) error {
		net, _, err := Learn(ctx, Config{Layers: []int{4, 8, 1}}, data, FitOptions{Epochs: 2, Validation: data})
		if (net == nil) == (err == nil) {
			t.Errorf("got the network %p with the error %v", net, err)
		}
		return err
	}, func() {})
}

func TestLearnRefusesBadInput(t *testing.T) {
	refused := func(cfg Config, data Dataset, opts FitOptions, kind error, phrases ...string) {
		t.Helper()
		_, _, err := Learn(t.Context(), cfg, data, opts)
		wantError(t, err, kind, phrases...)
	}
	good := shopRows(24, 60, 3, shopFlag)
	spoiled := func(m func(Dataset) *Matrix, column int, v float64) Dataset {
		d := copyOfData(good)
		m(d).Set(17, column, v)
		return d
	}
	inputs, targets := func(d Dataset) *Matrix { return d.Inputs }, func(d Dataset) *Matrix { return d.Targets }
	refused(Config{}, Dataset{}, briefly, ErrShape, "Dataset.Inputs")
	refused(Config{Layers: []int{4}}, good, briefly, ErrShape, "Config.Layers")
	refused(Config{Layers: []int{3, 1}}, good, briefly, ErrShape)
	refused(Config{NoBias: true}, good, briefly, ErrValue, "NoBias", "New and Fit")
	refused(Config{Loss: SquaredError}, good, briefly, ErrValue, "Sigmoid", "SquaredError", "New and Fit")
	refused(Config{}, good, FitOptions{Optimizer: Adam{}}, ErrValue, "Optimizer", "New and Fit")
	refused(Config{}, good, FitOptions{Patience: 2}, ErrValue, "Patience")
	refused(Config{}, spoiled(inputs, 0, math.NaN()), briefly, ErrValue, "price", "row 17")
	refused(Config{}, spoiled(inputs, 2, 3), briefly, ErrValue, "town", "row 17")
	refused(Config{}, spoiled(targets, 0, math.NaN()), briefly, ErrValue, "row 17")
	refused(Config{Output: Sigmoid}, spoiled(targets, 0, 2), briefly, ErrValue, "row 17")
	refused(Config{}, good, FitOptions{Validation: spoiled(inputs, 3, math.Inf(1))}, ErrValue, "noise", "row 17", "Validation")
}

func TestCrossValidateWithNoLayersScoresLearn(t *testing.T) {
	skipLearningIfShort(t)
	metrics := must(shopRows(25, 240, 3, shopSales).CrossValidate(t.Context(), Config{}, FitOptions{Epochs: 12}, 2))
	if !(metrics.RMSE > 200 && metrics.RMSE < 800) {
		t.Errorf("the RMSE is %v", metrics.RMSE)
	}
}

// amountRows has targets that follow from two normal inputs and noise.
func amountRows(seed uint64, rows int, target func(a, b, noise float64) float64) Dataset {
	r := seeded(seed)
	d := Dataset{Inputs: NewMatrix(rows, 2, nil), Targets: NewMatrix(rows, 1, nil)}
	for i := range rows {
		a, b := r.NormFloat64(), r.NormFloat64()
		copy(d.Inputs.Row(i), []float64{a, b})
		d.Targets.Set(i, 0, target(a, b, r.NormFloat64()))
	}
	return d
}

func price(a, b, noise float64) float64 { return 1e4 * math.Exp(1.4*a-b+0.3*noise) }

func TestLearnMultipliesPricesAndKeepsTheirTotal(t *testing.T) {
	skipLearningIfShort(t)
	for seed := range uint64(3) {
		data := amountRows(seed, 1500, price)
		net, report := mustLearn(t, Config{}, data, FitOptions{Epochs: 15})
		answers := must(net.QueryBatch(data.Inputs)).data
		wantClose(t, "the total", []float64{kernel.Sum(answers) / kernel.Sum(data.Targets.data)}, []float64{1}, 0.002)
		wantClose(t, "the loss", []float64{report.Loss}, []float64{must(net.Evaluate(data)).Loss}, 1e-5)
		cheap := must(net.Query([]float64{-1, 1}))[0] / price(-1, 1, 0)
		if cfg := net.Config(); cfg.Output != Exp || cfg.Loss != Poisson || math.Abs(math.Log(cheap)) > 0.25 {
			t.Errorf("seed %d: a %v output gives %v of a cheap price", seed, cfg.Output, cheap)
		}

		// Refunds call for another output.
		refunds := amountRows(9, 30, func(a, _, _ float64) float64 { return 1e4 * a })
		must(net.Fit(t.Context(), refunds, briefly))
		if cfg := net.Config(); cfg.Output != Linear || cfg.TargetScale.steps.NotNegative {
			t.Errorf("after negative targets the output is %v, with the scale %+v", cfg.Output, cfg.TargetScale)
		}
	}
}

func TestLearnStopsAtZeroUntilATargetIsNegative(t *testing.T) {
	skipLearningIfShort(t)
	data := amountRows(1, 800, func(a, b, noise float64) float64 { return max(0, 2.5+a+0.01*noise) })
	far := []float64{-6, 0}
	answerOf := func(net *Network) float64 { return must(net.Query(far))[0] }
	net, _ := mustLearn(t, Config{Layers: []int{2, 1}, InputScale: &Normalizer{}}, data, briefly)
	lo, _, err := net.Interval(far, 0.9)
	if noError(t, err); net.Config().Output != Linear || lo[0] != 0 || !strings.Contains(net.Summary(), "max(o·scale + offset, 0)") {
		t.Fatalf("the interval starts at %v for\n%s", lo, net.Summary())
	}
	copied := must(New(viaEncodings(t, net.Config())[0]))
	noError(t, copied.SetWeights(net.Weights()))
	for i, twin := range []*Network{net, reloaded(t, net), must(readONNXBytes(onnxBytesOf(net))), copied} {
		noError(t, twin.Train(data.Inputs.Row(0), data.Targets.Row(0)))
		if got := answerOf(twin); got != 0 {
			t.Errorf("copy %d answers %v", i, got)
		}
	}

	wantError(t, net.Train([]float64{0, math.NaN()}, []float64{-1}), ErrValue)
	stepped, refitted := net.Clone(), net.Clone()
	noError(t, stepped.Train([]float64{-3, 0}, []float64{-0.5}))
	must(refitted.Fit(t.Context(), amountRows(2, 30, func(a, _, _ float64) float64 { return min(2.5+a, 2.4*a) }), briefly))
	chosen, _ := mustLearn(t, Config{Layers: []int{2, 1}, InputScale: &Normalizer{}, Output: Linear}, data, briefly)
	if answerOf(net) != 0 || answerOf(stepped) >= 0 || answerOf(refitted) >= 0 || answerOf(chosen) >= 0 {
		t.Errorf("the answers are %v, %v, %v and %v", answerOf(net), answerOf(stepped), answerOf(refitted), answerOf(chosen))
	}
}

func TestExpLearnsAmountsInEveryWay(t *testing.T) {
	skipLearningIfShort(t)
	data, test := amountRows(1, 2000, price), amountRows(2, 500, func(a, b, _ float64) float64 { return price(a, b, 0.15) })
	cfg := Config{Layers: []int{2, 32, 1}, Output: Exp}
	fitted, streamed := must(New(cfg)), must(New(cfg))
	must(fitted.Fit(t.Context(), data, FitOptions{}))
	for i := range 30000 {
		noError(t, streamed.Train(data.Inputs.Row(i%2000), data.Targets.Row(i%2000)))
	}
	copied := must(New(streamed.Config()))
	noError(t, copied.SetWeights(streamed.Weights()))
	wantClose(t, "a copy", must(copied.Query([]float64{1, 1})), must(streamed.Query([]float64{1, 1})), 1e-9)
	for name, net := range map[string]*Network{"Fit": fitted, "Train": streamed} {
		miss := 0.0
		for i, answer := range must(net.QueryBatch(test.Inputs)).data {
			miss += math.Abs(math.Log(answer/test.Targets.data[i])) / 500
		}
		if miss > 0.2 {
			t.Errorf("%s is off by a factor of %v", name, math.Exp(miss))
		}
	}
	wantError(t, streamed.Train([]float64{0, 0}, []float64{-5}), ErrValue, "Exp output stays within")
	wantError(t, errorOf(New(Config{Layers: []int{1, 1}, Output: Linear, Loss: Poisson})), ErrValue, "needs an Exp output")
}

func TestOneRefundAmongTheRowsToScoreIsNoError(t *testing.T) {
	skipLearningIfShort(t)
	data, validation := amountRows(1, 600, price), amountRows(2, 200, price)
	validation.Targets.data[0] = -100
	mustLearn(t, Config{}, data, FitOptions{Epochs: 6, Validation: validation})
	data.Targets.data[0] = -100
	must(data.CrossValidate(t.Context(), Config{}, briefly, 2))
}
