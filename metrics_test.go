package backprop

import (
	"context"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/parallel"

	"github.com/backprop/backprop/internal/engine"
)

func TestClassMetricsByHand(t *testing.T) {
	data := Dataset{
		Inputs:     NewMatrix(5, 3, logits(0.8, 0.1, 0.1, 0.2, 0.6, 0.1, 0.1, 0.4, 0.2, 0.9, 0.1, 0.3, 0.1, 0.1, 0.9)),
		Targets:    NewMatrix(5, 3, []float64{1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1}),
		RowWeights: []float64{3, 1, 2, 4, 0},
		Classes:    []string{"a", "b", "c"},
	}
	m := must(echoNetwork(Config{}, 3).Evaluate(data))
	if m.Rows != 4 || !slices.Equal(m.Classes, data.Classes) {
		t.Errorf("got %d rows of %q", m.Rows, m.Classes)
	}
	loss := -(3*math.Log(0.8*0.9*0.9) + math.Log(0.2*0.4*0.9) + 2*math.Log(0.9*0.4*0.8) + 4*math.Log(0.1*0.9*0.3)) / 10
	rmse := math.Sqrt((3*0.06 + 1.01 + 2*0.41 + 4*1.31) / 30)
	wantClose(t, "loss, RMSE, accuracy and all bits", []float64{m.Loss, m.RMSE, m.Accuracy, m.AllBits}, []float64{loss, rmse, 0.5, 0.3}, 1e-12)
	wantClose(t, "confusion", slices.Concat(m.Confusion...), []float64{3, 1, 0, 0, 2, 0, 4, 0, 0}, 0)
	wantClose(t, "precision", m.Precision, []float64{3.0 / 7, 2.0 / 3, 0}, 1e-15)
	wantClose(t, "recall", m.Recall, []float64{0.75, 1, 0}, 1e-15)
}

func TestTwoClassesScoreAlikeInEveryForm(t *testing.T) {
	inputs, names := NewMatrix(4, 1, logits(0.2, 0.5, 0.7, 0.9)), []string{"no", "yes"}
	halving := must(NewNormalizer([]float64{-0.5}, []float64{2})) // targets of 0.25 and 0.75
	for _, cfg := range []Config{{Classes: names}, {Classes: names, TargetScale: halving}} {
		for _, data := range []Dataset{
			{Targets: NewMatrix(4, 1, []float64{0, 1, 1, 1})},
			{Targets: NewMatrix(4, 1, []float64{1, 0, 0, 0}), Classes: []string{"yes", "no"}},
			{Targets: NewMatrix(4, 2, []float64{0, 1, 1, 0, 1, 0, 1, 0}), Classes: []string{"yes", "no"}},
		} {
			data.Inputs = inputs
			m := must(echoNetwork(cfg, 1).Evaluate(data))
			wantClose(t, data, append(slices.Concat(m.Confusion...), m.Accuracy), []float64{1, 0, 1, 2, 0.75}, 0)
			if !slices.Equal(m.Classes, names) {
				t.Errorf("the classes are %q", m.Classes)
			}
		}
	}
}

func TestRegressionMetricsByHand(t *testing.T) {
	// The answers are ten times the inputs. The last two targets are constant.
	net := echoNetwork(Config{Output: Linear, TargetScale: must(NewNormalizer(make([]float64, 3), []float64{10, 10, 10}))}, 3)
	m := must(net.Evaluate(Dataset{
		Inputs:  NewMatrix(3, 3, []float64{1, 5, 5, 2, 5, 5, 4, 5, 7}),
		Targets: NewMatrix(3, 3, []float64{10, 50, 50, 20, 50, 50, 30, 50, 50}),
	}))
	wantClose(t, "loss, RMSE and R²", []float64{m.Loss, m.RMSE, m.R2}, []float64{2.5 / 3, math.Sqrt(500.0 / 9), (0.5 + 1 + 0) / 3}, 1e-12)
	if m.Accuracy != 0 || m.AllBits != 0 || m.Classes != nil || m.Confusion != nil || m.Precision != nil {
		t.Errorf("numbers are scored as classes: %#v", m)
	}
	huge := Dataset{Inputs: NewMatrix(1, 3, nil), Targets: NewMatrix(1, 3, []float64{1e200, 0, 0})}
	wantError(t, errorOf(net.Evaluate(huge)), ErrValue, "too large")
}

func TestEvaluateMatchesOracle(t *testing.T) {
	r := seeded(52)
	for trial := range 100 {
		cfg, rows := randomConfig(r, 10), 1+r.IntN(30)
		if trial == 0 {
			cfg.Layers, cfg.PerLayer, cfg.Output, rows = []int{2, 4100}, nil, Softmax, 70 // more than one batch
		}
		net, data := must(New(cfg)), randomData(r, rows, cfg.inputs(), cfg.outputs())
		data.RowWeights = uniform(r, rows, 0, 2)
		o, squares := oracleOf(net), 0.0
		for i, weight := range data.RowWeights {
			squares += weight * engine.SquaredDistance(o.levels(data.Inputs.Row(i))[cfg.depth()], data.Targets.Row(i))
		}
		m := must(net.Evaluate(data))
		wantClose(t, cfg, []float64{m.Loss, m.RMSE}, []float64{o.objective(data, 0), math.Sqrt(squares / data.totalWeight() / float64(cfg.outputs()))}, 10*roundingOf(cfg))
		if trial == 0 && (m.Confusion != nil || len(m.Recall) != 4100) {
			t.Errorf("4,100 classes have %d rows of confusion and %d recalls", len(m.Confusion), len(m.Recall))
		}
	}
}

// tiedData returns the sums for an echoNetwork, with few distinct values, and one-hot
// classes or flags.
func tiedData(outputs int, flags bool) Dataset {
	const rows = 300
	d := Dataset{Inputs: NewMatrix(rows, outputs, nil), Targets: NewMatrix(rows, outputs, nil)}
	for i := range rows {
		d.RowWeights = append(d.RowWeights, float64((i*i+i/3)%5)/2)
		for j := range outputs {
			hash := (i*i*31 + i*17 + j*(i+5)*7) % 101
			if flags && hash%4 == 0 || !flags && (i*i+i/2)%outputs == j {
				d.Targets.Set(i, j, 1)
			}
			d.Inputs.Set(i, j, (float64(hash%7-4)+3*d.Targets.At(i, j))/2)
		}
	}
	return d
}

// The figures are scikit-learn 1.9.1's roc_auc_score, average_precision_score,
// mean_absolute_error and accuracy_score, with their defaults.
func TestMetricsEqualScikitLearn(t *testing.T) {
	for _, c := range []struct {
		outputs         int
		flags, weighted bool
		want            [4]float64
	}{
		{1, true, false, [4]float64{0.7397047397047397, 0.5199917918528807, 0.4086116931176475, 0.6166666666666667}},
		{1, true, true, [4]float64{0.7077529957964741, 0.526586188980262, 0.4209182867097878, 0.585}},
		{2, false, false, [4]float64{0.8450222222222221, 0.8405319449373286, 0.35569930724221777, 0.8366666666666667}},
		{2, false, true, [4]float64{0.8491777777777778, 0.8479346824137792, 0.3585260464317449, 0.8316666666666667}},
		{2, true, false, [4]float64{0.7938099820787929, 0.6221908477492889, 0.39117331587234894, 0.4666666666666667}},
		{2, true, true, [4]float64{0.781133526660851, 0.6294649316819134, 0.3946571661557231, 0.43666666666666665}},
		{5, false, false, [4]float64{0.8123811728395062, 0.6101031954526057, 0.37709124842216213, 0.6333333333333333}},
		{5, false, true, [4]float64{0.8055659745225533, 0.5962228202898543, 0.3783151017813216, 0.6183333333333333}},
		{4, true, false, [4]float64{0.8132202805391391, 0.6776740358507931, 0.37835960427854093, 0.22666666666666666}},
		{4, true, true, [4]float64{0.8034900831240429, 0.6742726640614924, 0.3802374098370691, 0.23166666666666666}},
	} {
		data := tiedData(c.outputs, c.flags)
		if !c.weighted {
			data.RowWeights = nil
		}
		m := must(echoNetwork(Config{}, c.outputs).Evaluate(data))
		wantClose(t, c, []float64{m.AUC, m.AveragePrecision, m.MAE, m.Accuracy}, c.want[:], 1e-12)
	}
	m := must(echoNetwork(Config{}, 4).Evaluate(tiedData(4, true)))
	wantClose(t, "precision", m.Precision, []float64{0.2697095435684647, 0.5676855895196506, 0.4748858447488584, 0.6010928961748634}, 1e-12)
	wantClose(t, "recall", m.Recall, []float64{0.47101449275362317, 0.7471264367816092, 0.6341463414634146, 0.6179775280898876}, 1e-12)
}

func TestFlagsAreToldFromClasses(t *testing.T) {
	inputs := NewMatrix(2, 3, logits(0.9, 0.8, 0.1, 0.2, 0.3, 0.4))
	for name, c := range map[string]struct {
		targets, weights []float64
		flags, ranked    bool
		accuracy         float64
	}{
		"one-hot":         {[]float64{1, 0, 0, 0, 0, 1}, nil, false, true, 1},
		"smoothed":        {[]float64{0.9, 0.1, 0.1, 0.1, 0.1, 0.9}, nil, false, true, 1},
		"shares":          {[]float64{0.4, 0.3, 0.3, 0.333, 0.333, 0.3335}, nil, false, false, 1},
		"two on":          {[]float64{1, 1, 0, 0, 0, 1}, nil, true, true, 0.5},
		"none on":         {[]float64{1, 0, 0, 0, 0, 0}, nil, true, true, 0.5},
		"a row left out":  {[]float64{1, 0, 0, 0, 0, 0}, []float64{1, 0}, false, false, 1},
		"all flags right": {[]float64{1, 1, 0, 0, 0, 0}, nil, true, true, 1},
	} {
		m := must(echoNetwork(Config{}, 3).Evaluate(Dataset{Inputs: inputs, Targets: NewMatrix(2, 3, c.targets), RowWeights: c.weights}))
		text := m.String()
		if (m.Confusion == nil) != c.flags || (m.AUC == 1) != c.ranked || m.Accuracy != c.accuracy ||
			strings.Contains(text, "Flag") != c.flags || strings.Contains(text, "AUC") != c.ranked || strings.Contains(text, "RMSE") == c.ranked {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestTwoClassesRankAlikeInEveryForm(t *testing.T) {
	sums, second := []float64{-1, 2, 0.5, -0.5, 1, 0}, []float64{0, 1, 0, 1, 0, 0}
	want := must(echoNetwork(Config{}, 1).Evaluate(Dataset{Inputs: NewMatrix(6, 1, sums), Targets: NewMatrix(6, 1, second)}))
	wantClose(t, "by hand", []float64{want.AUC, want.AveragePrecision}, []float64{5.0 / 8, (1 + 2.0/5) / 2}, 1e-15)
	data := Dataset{Inputs: NewMatrix(6, 2, nil), Targets: NewMatrix(6, 1, second), Classes: []string{"no", "yes"}}
	for i, z := range sums {
		data.Inputs.Set(i, 1, z)
	}
	for _, cfg := range []Config{{Output: Softmax}, {Output: LogSoftmax}, {Codes: OneHot(data.Classes, 0.9, 0.1)}} {
		got := must(echoNetwork(cfg, 2).Evaluate(data))
		wantClose(t, cfg, []float64{got.AUC, got.AveragePrecision}, []float64{want.AUC, want.AveragePrecision}, 1e-15)
	}
}

func allocatedBy(call func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestEvaluateNeedsNoMemoryForRowsTimesClasses(t *testing.T) {
	if testing.Short() {
		t.Skip("millions of answers")
	}
	for _, classes := range []int{100, 200} {
		net := must(New(Config{Layers: []int{2, classes}, Output: Softmax, Float32: true}))
		few, many := benchData([]int{2, classes}, 6000), benchData([]int{2, classes}, 24000)
		less, more := allocatedBy(func() { must(net.Evaluate(few)) }), allocatedBy(func() { must(net.Evaluate(many)) })
		if more > less+100*18000 {
			t.Errorf("%d classes: %d bytes for 6,000 rows, and %d for 24,000", classes, less, more)
		}
	}
}

func TestScoringHasTheSameBitsOnAnyWorkersAndCanBeCancelled(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	layers := []int{30, 60, 40}
	net, data := must(New(Config{Layers: layers, Output: Softmax})), benchData(layers, 1500)
	want := must(net.Evaluate(data))
	for workers := 1; workers <= 4; workers++ {
		var score scorecard
		pool := parallel.New(workers)
		defer pool.Stop()
		noError(t, score.add(t.Context(), pool, net.model, data))
		if got := must(score.metrics(pool)); !reflect.DeepEqual(got, want) {
			t.Errorf("%d workers give\n%v\nwant\n%v", workers, got, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, new(scorecard).add(ctx, parallel.New(1), net.model, data), context.Canceled)
}

func TestMetricsGiveTheRareClassWhereverItSorts(t *testing.T) {
	// By their chance of fraud, the two frauds come first and third.
	data := Dataset{Inputs: NewMatrix(6, 1, []float64{6, 5, 4, 3, 2, 1})}
	for _, c := range []struct {
		classes []string
		targets []float64
		weight  float64
	}{
		{[]string{"fraud", "legit"}, []float64{0, 1, 0, 1, 1, 1}, -1},
		{[]string{"clean", "fraud"}, []float64{1, 0, 1, 0, 0, 0}, 1},
	} {
		net := must(New(Config{Layers: []int{1, 1}, Classes: c.classes}))
		noError(t, net.SetWeights([]float64{0, c.weight}))
		data.Targets = NewMatrix(6, 1, c.targets)
		m := must(net.Evaluate(data))
		wantClose(t, c.classes, []float64{m.RareAveragePrecision}, []float64{(1 + 2.0/3) / 2}, 1e-12)
		if !strings.Contains(m.String(), "0.8333, with fraud as positive") {
			t.Errorf("got\n%v", m)
		}
	}
}
