package backprop

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// everyOptimizer holds one of each kind, and nil for the recipe.
var everyOptimizer = []Optimizer{SGD{Rate: 0.05, Momentum: 0.9, BatchSize: 8}, Adam{Rate: 0.02, BatchSize: 8}, LBFGS{L2: 0.01}, nil}

func wantStop(t *testing.T, report Report, want StopReason) {
	t.Helper()
	if report.Stop != want {
		t.Fatalf("the fit ended by %v after %d epochs, want %v", report.Stop, report.Epochs, want)
	}
}

// wantFitRefused fails unless Fit returns the error and leaves the network as it was.
func wantFitRefused(t *testing.T, net *Network, data Dataset, opts FitOptions, kind error, phrases ...string) {
	t.Helper()
	before := net.Clone()
	wantError(t, errorOf(net.Fit(t.Context(), data, opts)), kind, phrases...)
	wantTwinNetworks(t, net, before)
}

// wantNoNewGoroutines returns a check for later. A goroutine that has reported its end
// still counts for a moment, so the check waits.
func wantNoNewGoroutines(t *testing.T) func() {
	before := runtime.NumGoroutine()
	return func() {
		t.Helper()
		for tries := 0; runtime.NumGoroutine() > before; tries++ {
			if time.Sleep(time.Millisecond); tries == 5000 {
				t.Fatalf("%d goroutines run, where %d did", runtime.NumGoroutine(), before)
			}
		}
	}
}

func copyOfData(d Dataset) Dataset {
	return d.subset(rowsWhere(make([]bool, d.Inputs.rows), false))
}

func TestDefaultsLearnXOR(t *testing.T) {
	if testing.Short() {
		t.Skip("a hundred fits")
	}
	successes := xorSuccesses(func(net *Network) { must(net.Fit(t.Context(), xorData, FitOptions{})) })
	if t.Log(successes, "of 100 seeds"); successes < 98 {
		t.Error("want at least 98")
	}
}

func TestDefaultsLearnSquares(t *testing.T) {
	x := NewMatrix(12, 1, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
	for _, units := range []int{4, 10, 100} {
		for seed := range uint64(3) {
			if testing.Short() && seed > 0 {
				break
			}
			net := must(New(Config{Layers: []int{1, units, 1}, Output: Linear, Seed: seed}))
			report := must(net.Fit(t.Context(), Dataset{Inputs: x, Targets: x.MulElem(x)}, FitOptions{}))
			wantClose(t, fmt.Sprint(units, " units, ", report.Recipe), must(net.Query([]float64{6})), []float64{36}, 2.0/36)
		}
	}
}

func TestDefaultsLearnParity(t *testing.T) {
	for inputs := 3; inputs <= 6 && !(testing.Short() && inputs > 4); inputs++ {
		data := Dataset{Inputs: NewMatrix(1<<inputs, inputs, nil), Targets: NewMatrix(1<<inputs, 1, nil)}
		for row := range 1 << inputs {
			for j := range inputs {
				data.Inputs.Set(row, j, float64(row>>j&1))
			}
			data.Targets.Set(row, 0, float64(bits.OnesCount(uint(row))%2))
		}
		net := must(New(Config{Layers: []int{inputs, 3 * inputs, 1}}))
		must(net.Fit(t.Context(), data, FitOptions{}))
		wantClose(t, inputs, []float64{must(net.Evaluate(data)).Accuracy}, []float64{1}, 0)
	}
}

func TestDefaultsUseAFirstOrderMethodForSplitError(t *testing.T) {
	net := must(New(Config{Layers: []int{2, 8, 1}, Hidden: Sigmoid, Loss: SplitError}))
	or := Dataset{Inputs: xorData.Inputs, Targets: NewMatrix(4, 1, []float64{0, 1, 1, 1})}
	report := must(net.Fit(t.Context(), or, FitOptions{}))
	if strings.HasPrefix(report.Recipe, "LBFGS") || must(net.Evaluate(or)).Accuracy != 1 {
		t.Errorf("%s ends at a loss of %v", report.Recipe, report.Loss)
	}
}

func TestFitRefusesBadOptions(t *testing.T) {
	nan := math.NaN()
	net := must(New(Config{Layers: []int{2, 3, 1}}))
	for phrase, opts := range map[string]FitOptions{
		"FitOptions.Epochs":     {Epochs: -1},
		"FitOptions.TargetLoss": {TargetLoss: nan},
		"FitOptions.Patience":   {Patience: -1},
		"needs Validation":      {Patience: 3},
		"FitOptions.Restarts":   {Restarts: -1},
		"FitOptions.TimeBudget": {TimeBudget: -time.Second},
		"FitOptions.Workers":    {Workers: -1},
		"nil *backprop.Adam":    {Optimizer: (*Adam)(nil)},
		"SGD.Rate":              {Optimizer: SGD{Rate: -1}},
		"SGD.Momentum":          {Optimizer: SGD{Momentum: 1}},
		"SGD.BatchSize":         {Optimizer: SGD{BatchSize: -1}},
		"SGD.Dropout":           {Optimizer: SGD{Dropout: nan}},
		"Adam.Rate":             {Optimizer: Adam{Rate: math.Inf(1)}},
		"Adam.Dropout":          {Optimizer: Adam{Dropout: 1}},
		"Adam.L2":               {Optimizer: Adam{L2: nan}},
		"LBFGS.L2":              {Optimizer: LBFGS{L2: -1}},
		"Schedule's factor":     {Optimizer: Adam{Schedule: func(done float64) float64 { return 0.5 - done }}},
	} {
		wantFitRefused(t, net, xorData, opts, ErrValue, phrase)
	}
	wantFitRefused(t, must(New(Config{Layers: []int{2, 1}, Loss: SplitError})), xorData, FitOptions{Optimizer: LBFGS{}}, ErrValue, "SplitError")
}

// A fuse is a context that ends after it has been asked so many times.
type fuse struct {
	context.Context
	burn func()
}

func newFuse(parent context.Context, asks int) (*fuse, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	var mu sync.Mutex
	return &fuse{ctx, func() {
		mu.Lock()
		defer mu.Unlock()
		if asks--; asks < 0 {
			cancel()
		}
	}}, cancel
}

func (f *fuse) Err() error            { f.burn(); return f.Context.Err() }
func (f *fuse) Done() <-chan struct{} { f.burn(); return f.Context.Done() }

// cancelAtEveryStage runs call under ever longer fuses, until it succeeds. After each
// failure it runs check.
func cancelAtEveryStage(t *testing.T, call func(context.Context) error, check func()) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	noLeak := wantNoNewGoroutines(t)
	for asks := 0; ; asks += 1 + asks/2 {
		ctx, cancel := newFuse(t.Context(), asks)
		err := call(ctx)
		cancel()
		if noLeak(); err == nil && asks > 0 {
			return
		}
		wantError(t, err, context.Canceled)
		check()
	}
}

func TestCancellingFitChangesNothing(t *testing.T) {
	data := randomData(seeded(38), 200, 20, 2)
	data.Classes = []string{"a", "b"}
	for _, optimizer := range everyOptimizer {
		net := must(New(Config{Layers: []int{20, 40, 2}, Output: Linear}))
		before := net.Clone()
		cancelAtEveryStage(t, func(ctx context.Context) error {
			return errorOf(net.Fit(ctx, data, FitOptions{Optimizer: optimizer, Epochs: 2, Restarts: 1, Validation: data}))
		}, func() { wantTwinNetworks(t, net, before) })
	}

	// Cancelling outranks every reason to keep the result.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts := FitOptions{Epochs: 1, TargetLoss: 1e9, Progress: func(Epoch) bool { cancel(); return false }}
	wantError(t, errorOf(must(New(Config{Layers: []int{2, 1}})).Fit(ctx, xorData, opts)), context.Canceled)
}

func TestProgressSeesTheOldNetworkAndCannotChangeIt(t *testing.T) {
	net, row := must(New(Config{Layers: []int{2, 3, 1}})), []float64{1, 0}
	before, calls := net.Clone(), 0
	must(net.Fit(t.Context(), xorData, FitOptions{Optimizer: Adam{}, Epochs: 3, Progress: func(Epoch) bool {
		calls++
		wantClose(t, "the answer", must(net.Query(row)), must(before.Query(row)), 0)
		wantTwinNetworks(t, reloaded(t, net), before)
		must(net.Evaluate(xorData))
		must(net.Clone().Fit(t.Context(), xorData, FitOptions{Optimizer: Adam{}, Epochs: 1}))
		for _, err := range []error{
			net.Train(row, row[:1]), net.SetWeights(before.Weights()), net.SetLearningRate(1),
			errorOf(net.Fit(t.Context(), xorData, FitOptions{})), net.UnmarshalBinary(must(before.MarshalBinary())),
		} {
			wantError(t, err, ErrBusy)
		}
		return true
	}}))
	if calls != 3 || slices.Equal(must(net.Query(row)), must(before.Query(row))) {
		t.Errorf("after %d calls the fit is not in force", calls)
	}
	noError(t, net.Train(row, row[:1]))
}

func TestPanickingCallbacksLeaveTheNetworkUsable(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	defer wantNoNewGoroutines(t)()
	net, data := must(New(Config{Layers: []int{50, 100, 2}})), randomData(seeded(39), 400, 50, 2)
	before := net.Clone()
	for _, opts := range []FitOptions{
		{Optimizer: LBFGS{}, Progress: func(Epoch) bool { panic("mine") }},
		{Optimizer: Adam{Schedule: func(float64) float64 { panic("mine") }}},
	} {
		wantPanic(t, "mine", func() { net.Fit(t.Context(), data, opts) })
		wantTwinNetworks(t, net, before)
	}
	must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 1}))
}

func TestFitsShareADataSetAndRepeat(t *testing.T) {
	r := seeded(40)
	data := randomData(r, 30, 2, 2)
	data.RowWeights, data.Features, data.Classes = uniform(r, 30, 0, 2), []string{"b", "a"}, []string{"y", "x"}
	original := copyOfData(data)
	for _, optimizer := range everyOptimizer {
		var nets [3]*Network
		var reports [3]Report
		var fits sync.WaitGroup
		for i := range nets {
			nets[i] = must(New(Config{Layers: []int{2, 4, 2}, Output: Linear, Features: []string{"a", "b"}}))
			fits.Go(func() {
				reports[i] = must(nets[i].Fit(t.Context(), data, FitOptions{Optimizer: optimizer, Epochs: 5, Restarts: 1, Validation: data, Workers: i}))
			})
		}
		fits.Wait()
		for i, net := range nets {
			if wantTwinNetworks(t, net, nets[0]); !reflect.DeepEqual(reports[i], reports[0]) {
				t.Errorf("got %v and %v", reports[i], reports[0])
			}
		}
		if !reflect.DeepEqual(data, original) {
			t.Fatalf("%v changed the data", optimizer)
		}
		data.Classes[0] = "changed"
		if got := nets[0].Config().Classes; !slices.Equal(got, original.Classes) {
			t.Fatalf("the network kept the caller's names: %q", got)
		}
		data.Classes[0] = original.Classes[0]
	}
}

func TestLaterFitsGoOnFromTheWeights(t *testing.T) {
	data := randomData(seeded(41), 20, 3, 2)
	fit := func(net *Network, optimizer Optimizer, epochs int) {
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: optimizer, Epochs: epochs}))
	}
	cfg, plain := Config{Layers: []int{3, 5, 2}, Output: Linear}, SGD{BatchSize: 3, InOrder: true}
	once, twice := must(New(cfg)), must(New(cfg))
	fit(once, plain, 6)
	fit(twice, plain, 2)
	fit(twice, plain, 4)
	wantTwinNetworks(t, twice, once)

	for _, optimizer := range everyOptimizer {
		loaded := reloaded(t, once)
		for _, net := range []*Network{once, loaded} {
			noError(t, net.Train(data.Inputs.Row(0), data.Targets.Row(0)))
			fit(net, optimizer, 3)
		}
		wantTwinNetworks(t, loaded, once)
	}
}

func TestFitOfDegenerateData(t *testing.T) {
	x := randomData(seeded(42), 24, 2, 1).Inputs
	repeated := func(rows int, values ...float64) *Matrix {
		return NewMatrix(rows, len(values), slices.Repeat(values, rows))
	}
	for name, c := range map[string]struct {
		output Activation
		data   Dataset
	}{
		"one row of numbers": {Linear, Dataset{Inputs: repeated(1, 5, -300), Targets: repeated(1, 1234.5)}},
		"one row of a class": {Softmax, Dataset{Inputs: repeated(1, 5, -300), Targets: repeated(1, 0, 1, 0)}},
		"one class":          {Softmax, Dataset{Inputs: x, Targets: repeated(24, 0, 1)}},
		"one of two classes": {Sigmoid, Dataset{Inputs: x, Targets: repeated(24, 0), Classes: []string{"no", "yes"}}},
		"constant targets":   {Linear, Dataset{Inputs: x, Targets: repeated(24, -7e5, 0)}},
		"equal rows":         {Linear, Dataset{Inputs: repeated(24, 3, 4), Targets: repeated(24, 5)}},
	} {
		for _, optimizer := range everyOptimizer {
			net := must(New(Config{Layers: []int{2, 4, c.data.Targets.Cols()}, Output: c.output}))
			report := must(net.Fit(t.Context(), c.data, FitOptions{Optimizer: optimizer}))
			if rmse := must(net.Evaluate(c.data)).RMSE; rmse > 0.1 {
				t.Errorf("%s: %s leaves an RMSE of %v", name, report.Recipe, rmse)
			}
			must(net.Query([]float64{1e6, -1e6}))
		}
	}
}

func TestMemoryDoesNotGrowWithTheRows(t *testing.T) {
	const few, many, index = 2000, 22000, 2 * bits.UintSize / 8 // the rows in use, and their order
	const slack = 6 * (many - few)                              // for scratch, which a pool may drop
	cost := func(rows int, cfg Config) (fit, query int64) {
		data := randomData(seeded(43), rows, 4, 2)
		data.Features, cfg.Layers = []string{"d", "c", "b", "a"}, []int{4, 8, 2}
		net := must(New(cfg))
		fit = bytesAllocatedBy(func() { must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 2, Workers: 1})) })
		query = bytesAllocatedBy(func() { must(net.QueryBatch(data.Inputs)) })
		return fit - int64(rows*index), query - int64(rows*2*8)
	}
	for _, cfg := range []Config{{Output: Softmax}, {Output: Linear, Float32: true, Features: []string{"a", "b", "c", "d"}}} {
		func() {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
			fitFew, queryFew := cost(few, cfg)
			fitMany, queryMany := cost(many, cfg)
			if fitMany > fitFew+slack || queryMany > queryFew+slack {
				t.Errorf("Fit grows from %d to %d bytes, and QueryBatch from %d to %d", fitFew, fitMany, queryFew, queryMany)
			}
		}()
	}
}

func TestAnAmpleBudgetChangesNoBit(t *testing.T) {
	data := bendRows(seeded(130), 60, 0.5)
	free, timed := smallNetwork(Linear, 3, 32, 1), smallNetwork(Linear, 3, 32, 1)
	defaultFit(t, free, data)
	must(timed.Fit(t.Context(), data, FitOptions{TimeBudget: 100 * time.Hour}))
	wantTwinNetworks(t, timed, free)
}

func TestWorkersShareTheEncodingOfWideRows(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	data := randomData(seeded(44), 200, 300, 2)
	for i := range data.Inputs.Rows() {
		data.Inputs.Set(i, i, 1e4) // in a tail, so every batch needs the encoder
	}
	var weights [2][]float64
	for i := range weights {
		net := must(New(Config{Layers: []int{300, 128, 2}, Output: Linear}))
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{BatchSize: 64}, Epochs: 2, Workers: 1 + 2*i}))
		weights[i] = net.Weights()
	}
	if !slices.Equal(weights[0], weights[1]) {
		t.Error("three workers end at other weights than one")
	}
}
