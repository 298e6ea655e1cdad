package backprop

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// salesRows has a number that depends on which of so many shops a row is from.
func salesRows(r *rand.Rand, rows, shops int) Dataset {
	return normalRows(r, rows, 2, 1, func(x, y []float64) {
		k := r.IntN(shops)
		x[0], y[0] = Category(fmt.Sprint("s", k)), 3*math.Sin(2.3*float64(k))+x[1]
	})
}

func shopNetwork(shop Column) *Network {
	return must(New(Config{Layers: []int{2, 32, 1}, Output: Linear, Columns: []Column{shop, {}}, Features: []string{"shop", "x"}}))
}

func TestTrainLearnsNamesThatItHasNeverMet(t *testing.T) {
	first := []string{"s0"}
	for _, c := range []struct {
		column        Column
		shops, hashed int
	}{
		{Column{Hashed: 3000}, 200, 3000},
		{Column{Categories: first}, 1, 0},
		{Column{Categories: first}, 20, 1024},
		{Column{Categories: first}, 200, 4096},
	} {
		r, net := seeded(100), shopNetwork(c.column)
		trainOn(t, net, salesRows(r, 8000, c.shops))
		wantR2(t, c, net, salesRows(r, 500, c.shops), 0.9)
		if got := net.Config().Columns[0].Hashed; got != c.hashed {
			t.Errorf("%v: Hashed is %d", c, got)
		}
	}
}

// A fit leaves a low rate, at which a name would take tens of thousands of rows.
func TestANewNameIsLearnedFromFewRows(t *testing.T) {
	r := seeded(101)
	data := salesRows(r, 200, 2)
	data.Columns = []Column{{Categories: []string{"s0", "s1"}}, {}}
	net, _, err := Learn(t.Context(), Config{}, data, FitOptions{Epochs: 20})
	noError(t, err)
	net = reloaded(t, net)
	trainOn(t, net, salesRows(r, 600, 4))
	wantR2(t, "four shops", net, salesRows(r, 300, 4), 0.9)
}

func TestMakingRoomChangesNoAnswer(t *testing.T) {
	r, net := seeded(102), shopNetwork(Column{Categories: []string{"s0", "s1"}, Optional: true})
	test := salesRows(r, 200, 500)
	test.Inputs.Set(0, 0, math.NaN())
	for _, hashed := range []int{1024, 2048, 4096} {
		for {
			row := salesRows(r, 1, 500)
			if roomy := net.model.readyFor(row.Inputs.Row(0), nil); roomy.cfg.Columns[0].Hashed == hashed && net.model.touched {
				wantClose(t, hashed, must(roomy.queryBatch(test.Inputs)).data, must(net.QueryBatch(test.Inputs)).data, 1e-12)
				break
			}
			if !net.model.touched {
				row = salesRows(r, 50, 2)
			}
			trainOn(t, net, row)
		}
	}
}

func TestRoomHasALimit(t *testing.T) {
	const units = 1 << 13
	net := must(New(Config{Layers: []int{2, units, 1}, Float32: true, Columns: []Column{{Categories: []string{"a"}}, {Hashed: 1}}}))
	for row := range 100 {
		name := Category(fmt.Sprint(row))
		noError(t, net.Train([]float64{name, name}, []float64{1}))
	}
	if got := net.Config().Columns; got[0].Hashed != 256 || got[1].Hashed != 1 {
		t.Errorf("the columns are %+v", got)
	}
	for _, hashed := range []int{-1, maxUnits + 1} {
		wantError(t, errorOf(New(Config{Layers: []int{1, 1}, Columns: []Column{{Hashed: hashed}}})), ErrShape, "Hashed")
	}
}

func TestCopiesMakeRoomAsTheOriginalDoes(t *testing.T) {
	r, net := seeded(103), shopNetwork(Column{Categories: []string{"s0"}})
	for range 4 {
		data, copies := salesRows(r, 60, 300), []*Network{net.Clone(), reloaded(t, net)}
		trainOn(t, net, data)
		for _, other := range copies {
			trainOn(t, other, data)
			if !bytes.Equal(must(other.MarshalBinary()), must(net.MarshalBinary())) {
				t.Fatal("a copy differs")
			}
		}
	}
	before := must(net.MarshalBinary())
	for row := range 300 { // enough new names to ask for more room
		wantError(t, net.Train([]float64{Category(fmt.Sprint(row)), math.NaN()}, []float64{0}), ErrValue, `"x"`)
	}
	if !bytes.Equal(must(net.MarshalBinary()), before) {
		t.Error("a refused row changed the network")
	}
}

func TestAFitListsTheNamesThatTrainHasLearned(t *testing.T) {
	r, net := seeded(104), shopNetwork(Column{Categories: []string{"s0"}})
	trainOn(t, net, salesRows(r, 2000, 5))
	data := salesRows(r, 100, 3)
	data.Columns = []Column{{Categories: []string{"s0", "s1", "s2"}}, {}}
	must(net.Fit(t.Context(), data, FitOptions{Optimizer: SGD{Rate: 1e-9}, Epochs: 1}))
	wantR2(t, "five shops", net, salesRows(r, 200, 5), 0.97)
}

func TestRecordsAndFilesGiveNamesToAHashedColumn(t *testing.T) {
	net := shopNetwork(Column{Hashed: 10})
	wantClose(t, "text", must(net.Row(map[string]any{"shop": "north", "x": 1})), []float64{Category("north"), 1}, 0)
	wantClose(t, "a code", must(net.Row(map[string]any{"shop": 17, "x": 1})), []float64{Category("17"), 1}, 0)
	data := must(net.ReadCSV(strings.NewReader("shop,x,y\n17,1,2.5\nnorth,2,3.5\n"), CSVOptions{}))
	wantClose(t, "a file", data.Inputs.data, []float64{Category("17"), 1, Category("north"), 2}, 0)
	wantError(t, errorOf(net.Query([]float64{17, 1})), ErrValue, `"shop"`, "Category")
	if text := net.Summary(); !strings.Contains(text, "modulo 10 is 9") {
		t.Errorf("the summary does not explain the slots:\n%s", text)
	}
}

func TestTrainRefusesACategoryAmongNumbers(t *testing.T) {
	r := seeded(105)
	for _, cfg := range []Config{{}, unscaled(Config{LearningRate: 0.01})} {
		for _, rows := range []int{0, 1, 500} {
			cfg.Layers, cfg.Output, cfg.Features = []int{3, 4, 1}, Linear, []string{"a", "city", "c"}
			net := must(New(cfg))
			trainOn(t, net, slopeRows(r, rows))
			before := net.Clone()
			wantError(t, net.Train([]float64{0, Category("Oslo"), 0}, []float64{1}), ErrValue, `"city"`, "Hashed")
			wantTwinNetworks(t, net, before)
		}
	}

	// Numbers that grow into that range are still numbers.
	net := must(New(Config{Layers: []int{1, 1}}))
	for x := 1e15; x < 1e16; x *= 1.1 {
		noError(t, net.Train([]float64{x}, []float64{1}))
	}
}
