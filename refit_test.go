package backprop

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestAFewRowsOnlyRefineANetwork(t *testing.T) {
	skipLongFits(t)
	r := seeded(120)
	fitted, streamed, test := smallNetwork(Softmax, 3, 64, 3), smallNetwork(Softmax, 3, 64, 3), sectorRows(r, 1000)
	data := sectorRows(r, 1000)
	defaultFit(t, fitted, data)
	for row := range 3000 {
		noError(t, streamed.Train(data.Inputs.Row(row%1000), data.Targets.Row(row%1000)))
	}
	given := must(New(fitted.Config()))
	noError(t, given.SetWeights(fitted.Weights()))

	like := sectorRows(r, 200)
	oneClass := like.subset(slices.DeleteFunc(like.rowsInUse(), func(row int) bool { return like.Targets.At(row, 0) == 0 }))
	mistaken := normalRows(r, 10, 3, 3, func(x, y []float64) { y[(largest(x)+1)%3] = 1 })
	for origin, net := range map[string]*Network{"Fit": reloaded(t, fitted), "Train": streamed, "SetWeights": given} {
		before := must(net.Evaluate(test)).Accuracy
		for kind, rows := range map[string]Dataset{"1 row": like.subset([]int{0}), "40 rows": like.subset(like.rowsInUse()[:40]), "one class": oneClass, "wrong labels": mistaken} {
			net := net.Clone()
			report := defaultFit(t, net, rows)
			if after := must(net.Evaluate(test)).Accuracy; after < before-0.015 || !strings.Contains(report.Recipe, "refining") {
				t.Errorf("after %s, %s took the accuracy from %v to %v by %s", origin, kind, before, after, report.Recipe)
			}
			wantClose(t, "the reported loss", []float64{report.Loss}, []float64{must(net.Evaluate(rows)).Loss}, 1e-6)
		}
	}
}

func TestATypoAmongFewRowsRuinsNothing(t *testing.T) {
	r, net := seeded(121), smallNetwork(Linear, 3, 32, 1)
	defaultFit(t, net, bendRows(r, 300, 0.05))
	few := bendRows(r, 2, 0.05)
	few.Targets.Set(1, 0, 1e6)
	for _, rows := range [][]int{{0, 1}, {1}} {
		report := defaultFit(t, net, few.subset(rows))
		if !slices.Equal(report.SetAside, []int{len(rows) - 1}) {
			t.Errorf("of %d rows, %v were set aside", len(rows), report.SetAside)
		}
		wantR2(t, "a typo", net, bendRows(r, 300, 0), 0.98)
	}
}

func TestPlentyOfRowsRetrainANetwork(t *testing.T) {
	skipLongFits(t)
	r := seeded(122)
	inOtherUnits := func(d Dataset) Dataset {
		return Dataset{Inputs: d.Inputs.Apply(func(v float64) float64 { return 5000 + 300*v }), Targets: d.Targets.Scale(1e4)}
	}
	data, test := inOtherUnits(bendRows(r, 300, 0.05)), inOtherUnits(bendRows(r, 300, 0))
	for name, past := range map[string]func(*Network){
		"other units":    func(net *Network) { defaultFit(t, net, bendRows(r, 300, 0.05)) },
		"another task":   func(net *Network) { defaultFit(t, net, Dataset{Inputs: data.Inputs, Targets: data.Targets.Scale(-1)}) },
		"no signal":      func(net *Network) { defaultFit(t, net, randomData(seeded(1), 1000, 3, 1)) },
		"fewer rows":     func(net *Network) { defaultFit(t, net, data.subset([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})) },
		"one step":       func(net *Network) { noError(t, net.Train(data.Inputs.Row(0), data.Targets.Row(0))) },
		"random weights": func(net *Network) { noError(t, net.SetWeights(uniform(seeded(2), len(net.Weights()), -3, 3))) },
		"zero weights":   func(net *Network) { noError(t, net.SetWeights(make([]float64, len(net.Weights())))) },
	} {
		net := smallNetwork(Linear, 3, 32, 1)
		past(net)
		defaultFit(t, net, data)
		wantR2(t, name, net, test, 0.98)
	}
}

func TestRandomWeightsDoNotHoldBackFewRows(t *testing.T) {
	x := NewMatrix(6, 1, []float64{1, 2, 3, 4, 5, 6})
	squares, net := Dataset{Inputs: x, Targets: x.MulElem(x)}, smallNetwork(Linear, 1, 8, 1)
	noError(t, net.SetWeights(uniform(seeded(123), len(net.Weights()), -1, 1)))
	defaultFit(t, net, squares)
	wantR2(t, "six squares", net, squares, 0.999)
}

func TestNoSignalLeavesWeightsThatCanLearn(t *testing.T) {
	r, net := seeded(124), smallNetwork(Linear, 3, 32, 1)
	defaultFit(t, net, normalRows(r, 300, 3, 1, func(_, _ []float64) {}))
	data := bendRows(r, 300, 0.05)
	must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{Rate: 0.01, BatchSize: 16}, Epochs: 30}))
	wantR2(t, "a named optimiser", net, data, 0.95)
}

func TestChunksAddUp(t *testing.T) {
	skipLongFits(t)
	r := seeded(125)
	data, test := bendRows(r, 1200, 1), bendRows(r, 2000, 0)
	whole, chunked, first := smallNetwork(Linear, 3, 32, 1), smallNetwork(Linear, 3, 32, 1), math.NaN()
	defaultFit(t, whole, data)
	for rows := range slices.Chunk(data.rowsInUse(), 150) {
		if defaultFit(t, chunked, data.subset(rows)); rows[0] == 0 {
			first = must(chunked.Evaluate(test)).R2
		}
	}
	wantR2(t, "eight chunks", chunked, test, max(first+0.01, must(whole.Evaluate(test)).R2-0.02))
}

func TestPlentyOfRowsOverruleFarMore(t *testing.T) {
	skipLongFits(t)
	r, net := seeded(126), smallNetwork(Linear, 3, 32, 1)
	steeper := func(rows int) Dataset {
		d := bendRows(r, rows, 0.1)
		for i := range rows {
			d.Targets.Set(i, 0, d.Targets.At(i, 0)+d.Inputs.At(i, 0))
		}
		return d
	}
	defaultFit(t, net, bendRows(r, 4000, 0.1))
	defaultFit(t, net, steeper(400))
	wantR2(t, "after a change", net, steeper(500), 0.98)
}

func TestRowsThatComeAgainCountOnce(t *testing.T) {
	skipLongFits(t)
	data := bendRows(seeded(127), 400, 1)
	first := func(rows int) Dataset { return data.subset(data.rowsInUse()[:rows]) }
	fitted, fresh := smallNetwork(Linear, 3, 32, 1), smallNetwork(Linear, 3, 32, 1)
	learned, _ := mustLearn(t, Config{}, first(200), briefly)
	defaultFit(t, fitted, first(200))
	learned = reloaded(t, learned)
	for _, rows := range []int{200, 300, 400} {
		defaultFit(t, fitted, first(rows))
		must(learned.Fit(t.Context(), first(rows), briefly))
	}
	defaultFit(t, fresh, data)
	wantTwinNetworks(t, fitted, fresh)
	fresh, _ = mustLearn(t, Config{}, data, briefly)
	wantTwinNetworks(t, learned, fresh)
}

func TestChunksThatAreSortedAddUp(t *testing.T) {
	skipLongFits(t)
	r := seeded(128)
	inChunks := func(net *Network, d Dataset, chunks int, key func(row int) float64) *Network {
		order := d.rowsInUse()
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
		for rows := range slices.Chunk(order, len(order)/chunks) {
			defaultFit(t, net, d.subset(rows))
		}
		return net
	}
	bends, sectors := bendRows(r, 600, 0.1), sectorRows(r, 600)
	byInput := inChunks(smallNetwork(Linear, 3, 32, 1), bends, 12, func(row int) float64 { return bends.Inputs.At(row, 1) })
	wantR2(t, "sorted by an input", byInput, bendRows(r, 500, 0), 0.95)
	byClass := inChunks(smallNetwork(Softmax, 3, 32, 3), sectors, 4, func(row int) float64 { return float64(largest(sectors.Targets.Row(row))) })
	if m := must(byClass.Evaluate(sectorRows(r, 500))); m.Accuracy < 0.75 {
		t.Errorf("sorted by class:\n%v", m)
	}
}

type storeSale struct {
	Store string
	X, Y  float64
}

func storeRows(r *rand.Rand, rows, first, stores int) Dataset {
	sales := make([]storeSale, rows)
	for i := range sales {
		k, x := first+r.IntN(stores), r.NormFloat64()
		sales[i] = storeSale{fmt.Sprint("s", k), x, 3*math.Sin(2.3*float64(k)) + x + 0.1*r.NormFloat64()}
	}
	return must(FromRecords(sales, "Y"))
}

func TestANewStoreCostsTheOthersNothing(t *testing.T) {
	skipLongFits(t)
	r := seeded(129)
	data := storeRows(r, 800, 0, 5)
	fitted, streamed := smallNetwork(Linear, 2, 32, 1), must(New(Config{Layers: []int{2, 32, 1}, Output: Linear, Columns: []Column{{Hashed: 50}, {}}}))
	learned, _ := mustLearn(t, Config{}, data, FitOptions{Epochs: 20})
	defaultFit(t, fitted, data)
	trainOn(t, streamed, storeRows(r, 3000, 0, 5))
	for origin, net := range map[string]*Network{"Fit": fitted, "Learn": learned, "Train": streamed} {
		for _, rows := range []int{30, 400} {
			net := net.Clone()
			must(net.Fit(t.Context(), storeRows(r, rows, 5, 1), FitOptions{Epochs: 20}))
			wantR2(t, fmt.Sprint("the old stores, after ", origin, " and ", rows), net, storeRows(r, 300, 0, 5), 0.95)
			wantR2(t, fmt.Sprint("the new store, after ", origin, " and ", rows), net, storeRows(r, 300, 5, 1), 0.8)
		}
	}
}

func TestASecondFitSaysWhenItIsNoBetterThanAConstant(t *testing.T) {
	r := seeded(130)
	noise := func(rows int) Dataset {
		return normalRows(r, rows, 3, 1, func(_, y []float64) { y[0] = r.NormFloat64() })
	}
	signal := func(rows int) Dataset { return bendRows(r, rows, 1) }
	for want, draw := range map[bool]func(int) Dataset{true: noise, false: signal} {
		net := smallNetwork(Linear, 3, 32, 1)
		for _, rows := range []int{300, 3, 30, 200} {
			net = reloaded(t, net)
			if report := defaultFit(t, net, draw(rows)); report.NoBetterThanConstant != want {
				t.Errorf("after %d more rows, the report is\n%v", rows, report)
			}
		}
	}
}

func TestNoFitSavesANameThatFewRowsHad(t *testing.T) {
	r := seeded(131)
	people := func(count, copies int) Dataset {
		var sales []storeSale
		for range count {
			x := r.NormFloat64()
			sales = append(sales, slices.Repeat([]storeSale{{fmt.Sprint(r.Int(), "@example.com"), x, x}}, copies)...)
		}
		return must(FromRecords(sales, "Y"))
	}
	for _, opts := range []FitOptions{{Epochs: 3}, {Optimizer: Adam{}, Epochs: 3}} {
		net := smallNetwork(Linear, 2, 8, 1)
		for _, data := range []Dataset{people(5, 1), people(40, 5), people(10, 2)} {
			must(net.Fit(t.Context(), data, opts))
			if bytes.Contains(must(net.MarshalBinary()), []byte("@example")) {
				t.Errorf("after %d rows, the columns are %v", data.Inputs.rows, net.Config().Columns)
			}
		}
	}
}

func TestNamesThatAreNotSavedAreStillLearned(t *testing.T) {
	type switches struct {
		A, B string
		Lit  bool
	}
	rows := []switches{{"up", "up", false}, {"up", "down", true}, {"down", "up", true}, {"down", "down", false}}
	data := must(FromRecords(rows, "Lit"))
	for _, optimizer := range []Optimizer{nil, LBFGS{}} {
		net := must(New(Config{Layers: []int{2, 8, 1}}))
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: optimizer}))
		net = reloaded(t, net)
		for _, row := range rows {
			if got := must(net.Query(must(net.Row(row))))[0]; got > 0.9 != row.Lit || got < 0.1 == row.Lit {
				t.Errorf("%v answers %v with %v", optimizer, row, got)
			}
		}
	}
}

func TestAChangeAlongAClockIsLearned(t *testing.T) {
	skipLongFits(t)
	r, net := seeded(132), smallNetwork(Linear, 3, 32, 1)
	during := func(rows int, from, to, sign float64) Dataset {
		return normalRows(r, rows, 3, 1, func(x, y []float64) {
			x[2] = 1.7e9 + 1e6*(from+(to-from)*r.Float64())
			y[0] = sign * (x[0] + math.Abs(x[1]) - 1)
		})
	}
	defaultFit(t, net, during(3600, 0, 9, 1))
	if report := defaultFit(t, net, during(400, 9, 10, -1)); strings.Contains(report.Recipe, "refining") {
		t.Errorf("the report is\n%v", report)
	}
	wantR2(t, "before", net, during(300, 0, 8, 1), 0.9)
	wantR2(t, "after", net, during(300, 9.5, 10, -1), 0.9)
}

// Any network, after any training, takes any rows again with a finite result that survives a file.
func TestEveryKindOfNetworkCanBeFittedAgain(t *testing.T) {
	skipLongFits(t)
	r := seeded(133)
	for trial := range 60 {
		cfg := randomConfig(r, 6)
		rows := func() int { return []int{1, 2, 9, 30, 150}[r.IntN(5)] }
		all := withColumns(r, randomData(r, 300, cfg.inputs(), cfg.outputs()))
		all.RowWeights = uniform(r, 300, 0.1, 3)
		for row := 0; trial%3 == 0 && row < 300; row++ {
			all.Groups = append(all.Groups, r.IntN(1+trial))
		}
		draw := func() Dataset { return all.subset(r.Perm(300)[:rows()]) }
		cfg.Columns = all.Columns
		net := must(New(cfg))
		if learned, _, err := Learn(t.Context(), cfg, draw(), FitOptions{Epochs: 1}); trial%2 == 0 && err == nil {
			net = learned
		}
		for range 4 {
			opts, data := FitOptions{Epochs: 2}, draw()
			switch r.IntN(5) {
			case 0:
				trainOn(t, net, draw())
			case 1:
				noError(t, net.SetWeights(net.Weights()))
			case 2:
				opts.Validation = draw()
			}
			report, err := net.Fit(t.Context(), data, opts)
			if err != nil || !isFinite(report.Loss+report.HeldOutLoss) {
				t.Fatalf("trial %d, %d rows: %v\n%v", trial, data.Inputs.rows, err, report)
			}
			must(net.QueryBatch(all.Inputs))
			net = reloaded(t, net)
		}
	}
}

func TestAFitThatFoundNothingLeavesUnitsThatTrainCanUse(t *testing.T) {
	r := seeded(134)
	for name, data := range map[string]Dataset{
		"one row":   bendRows(r, 1, 0),
		"no signal": normalRows(r, 2000, 3, 1, func(_, y []float64) { y[0] = r.NormFloat64() }),
	} {
		net := smallNetwork(Linear, 3, 32, 1)
		defaultFit(t, net, data)
		trainOn(t, net, bendRows(r, 8000, 0.05))
		wantR2(t, name, net, bendRows(r, 300, 0), 0.95)
	}
}

func TestScalesFollowAClockThroughSmallFits(t *testing.T) {
	skipLongFits(t)
	r, net := seeded(135), smallNetwork(Linear, 2, 32, 1)
	during := func(rows int, from, to float64) Dataset {
		return normalRows(r, rows, 2, 1, func(x, y []float64) { x[1], y[0] = from+(to-from)*r.Float64(), x[0] })
	}
	defaultFit(t, net, during(200, 0, 1))
	for week := 1.0; week < 30; week++ {
		defaultFit(t, net, during(15, week, week+1))
	}
	if offset := net.Config().InputScale.Offsets()[1]; offset < 3 {
		t.Errorf("the clock's scale is still centred on %v", offset)
	}
	wantR2(t, "the last week", net, during(200, 29, 30), 0.98)
}

func TestASecondFitGivesTheSameBitsAtAnyNumberOfWorkers(t *testing.T) {
	skipLongFits(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	r := seeded(136)
	learned, _ := mustLearn(t, Config{}, sectorRows(r, 301), briefly)
	fitted := smallNetwork(Softmax, 3, 300, 3)
	must(fitted.Fit(t.Context(), sectorRows(r, 301), briefly))
	for _, net := range []*Network{learned, fitted} {
		for _, rows := range []int{33, 205} {
			data, one, three := sectorRows(r, rows), net.Clone(), net.Clone()
			must(one.Fit(t.Context(), data, FitOptions{Epochs: 2, Workers: 1}))
			must(three.Fit(t.Context(), data, FitOptions{Epochs: 2, Workers: 3}))
			wantTwinNetworks(t, three, one)
		}
	}
}
