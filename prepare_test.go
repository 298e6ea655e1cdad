package backprop

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// withColumns turns about half of the inputs into categories, and gives about half gaps.
func withColumns(r *rand.Rand, d Dataset) Dataset {
	d.Inputs, d.Columns = d.Inputs.Clone(), make([]Column, d.Inputs.cols)
	for j := range d.Columns {
		column := &d.Columns[j]
		if column.Optional = r.IntN(2) == 0; r.IntN(2) == 0 {
			column.Categories = trickyNameList(1 + r.IntN(9))
			column.Hashed = r.IntN(2) * r.IntN(6)
		}
		names := trickyNameList(len(column.Categories) + column.Hashed)
		for i := range d.Inputs.rows {
			if column.isCategorical() {
				d.Inputs.Set(i, j, Category(names[r.IntN(len(names))]))
			}
			if column.Optional && r.IntN(4) == 0 {
				d.Inputs.Set(i, j, math.NaN())
			}
		}
	}
	return d
}

// spelledOut returns the plain network that has an input for each of net's first weights, and
// the rows for it. It encodes as Weights says, without the library's encoder.
func spelledOut(net *Network, d Dataset) (*Network, Dataset) {
	cfg := net.Config()
	scale := cfg.InputScale.orZero()
	var rows [][]float64
	for i := range d.Inputs.rows {
		var dense, slots []float64
		for j, x := range d.Inputs.Row(i) {
			column, isGap := columnAt(cfg.Columns, j), math.IsNaN(x)
			var own []float64
			if column.isCategorical() {
				others := max(column.Hashed, 1)
				own = make([]float64, len(column.Categories)+others)
				place := slices.IndexFunc(column.Categories, func(name string) bool { return Category(name) == x })
				if !isGap && place < 0 {
					place = len(column.Categories) + int(math.Mod(x, float64(others)))
				}
				if !isGap {
					own[place] = 1
				}
			} else {
				z := 0.0
				if !isGap {
					z = scale.Value(j, x)
				}
				dense = append(dense, z)
				if scale.Knots != nil {
					own = hats(scale.Knots[j], z, isGap)
				}
			}
			if column.Optional {
				own = append(own, map[bool]float64{true: 1}[isGap])
			}
			slots = append(slots, own...)
		}
		for _, difference := range scale.Differences {
			z := d.Inputs.At(i, difference.A) - difference.Ratio*d.Inputs.At(i, difference.B)
			slots = append(slots, hats(difference.Knots, z, math.IsNaN(z))...)
		}
		rows = append(rows, append(dense, slots...))
	}
	cfg.Layers[0], cfg.Columns, cfg.InputScale, cfg.Features = len(rows[0]), nil, nil, nil
	plain := must(New(cfg))
	if err := plain.SetWeights(net.Weights()); err != nil {
		panic(err)
	}
	return plain, Dataset{Inputs: must(FromRows(rows)), Targets: d.Targets}
}

// hats returns the amount of each knot for a number.
func hats(knots []float64, z float64, isGap bool) []float64 {
	amounts := make([]float64, len(knots))
	for k := 0; k < len(knots) && !isGap; k++ {
		hat := 1.0
		if k > 0 {
			hat = min(hat, (z-knots[k-1])/(knots[k]-knots[k-1]))
		}
		if k < len(knots)-1 {
			hat = min(hat, (knots[k+1]-z)/(knots[k+1]-knots[k]))
		}
		amounts[k] = max(hat, 0)
	}
	return amounts
}

func TestLookUpsEqualOneHotInputs(t *testing.T) {
	r := seeded(80)
	for trial := range 120 {
		cfg := randomConfig(r, []int{3, 12, 70}[trial%3])
		data := withColumns(r, randomData(r, []int{1, 5, 30, 330}[trial%4], cfg.inputs(), cfg.outputs()))
		cfg.Columns = data.Columns
		cfg.LearningRate = 0.005 // the bound on a step tells dense inputs from look-ups
		cfg.InputScale = must(NewNormalizer(uniform(r, cfg.inputs(), -1, 1), uniform(r, cfg.inputs(), 1, 2)))
		for range cfg.inputs() {
			cfg.InputScale.steps.Knots = append(cfg.InputScale.steps.Knots, [][]float64{nil, {-1, 1}, {-0.5, -0.1, 0, 0.3, 0.4}}[r.IntN(3)])
		}
		cfg.InputScale.steps.Differences = randomDifferences(r, cfg)
		net := must(New(cfg))
		noError(t, net.SetWeights(uniform(r, cfg.weightCount(), -0.3, 0.3)))
		net = reloaded(t, net)
		plain, spelled := spelledOut(net, data)
		tolerance := 10 * roundingOf(cfg)
		wantClose(t, cfg, must(net.QueryBatch(data.Inputs)).data, must(plain.QueryBatch(spelled.Inputs)).data, tolerance)
		wantClose(t, cfg, must(net.Query(data.Inputs.Row(0))), must(plain.Query(spelled.Inputs.Row(0))), tolerance)
		wantClose(t, cfg, stepTaken(t, net, data, 0.1), stepTaken(t, plain, spelled, 0.1), 64*tolerance)
		noError(t, net.Train(data.Inputs.Row(0), data.Targets.Row(0)))
		noError(t, plain.Train(spelled.Inputs.Row(0), data.Targets.Row(0)))
		wantClose(t, cfg, net.Weights(), plain.Weights(), tolerance)
	}
}

func TestConfigAndWeightsCarryAllThatFitLearns(t *testing.T) {
	r := seeded(81)
	for range 40 {
		cfg := randomConfig(r, 9)
		cfg.InputScale, cfg.TargetScale = nil, nil
		data := randomData(r, 60, cfg.inputs(), cfg.outputs())
		data.Inputs = data.Inputs.Apply(func(x float64) float64 { return math.Exp(5 * x * x * x) })
		data = withColumns(r, data)
		net := must(New(cfg))
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 2}))
		want := must(net.QueryBatch(data.Inputs)).data
		for _, cfg := range viaEncodings(t, net.Config()) {
			twin := must(New(cfg))
			noError(t, twin.SetWeights(net.Weights()))
			wantClose(t, cfg, must(twin.QueryBatch(data.Inputs)).data, want, 0)
		}
		wantClose(t, cfg, must(reloaded(t, net).QueryBatch(data.Inputs)).data, want, 0)
	}
}

var quickAdam = FitOptions{Optimizer: Adam{Rate: 0.02, BatchSize: 16, L2: 0.1, Schedule: Cosine}, Epochs: 20}

func fitQuickly(t testing.TB, data Dataset) *Network {
	t.Helper()
	net := must(New(Config{Layers: []int{data.Inputs.cols, 32, 1}, Output: Linear}))
	must(net.Fit(t.Context(), data, quickAdam))
	return net
}

func TestOddCellsDoNotFlattenAColumn(t *testing.T) {
	r := seeded(82)
	for _, c := range []struct {
		rows, spoiled int
		wild          float64
	}{{60, 1, 100}, {600, 1, 9999}, {600, 3, 1e30}, {600, 60, -999}, {3000, 1, 1e6}} {
		train := slopeRows(r, c.rows)
		for row := range c.spoiled {
			train.Inputs.Set(7*row, 0, c.wild)
		}
		net := fitQuickly(t, train)
		wantR2(t, c, net, slopeRows(r, 300), 0.9)
		if answer := must(net.Query([]float64{0, 1e12, 0}))[0]; math.Abs(answer) > 30 {
			t.Errorf("%v: a wild query gives %v", c, answer)
		}
	}
}

func TestLongTailsAreScaledAsTheTargetNeeds(t *testing.T) {
	r := seeded(83)
	for _, sigma := range []float64{1.2, 2, 3} {
		for name, target := range map[string]func(z float64) float64{
			"its logarithm": func(z float64) float64 { return z },
			"its value":     func(z float64) float64 { return math.Exp(sigma * z) },
		} {
			amounts := func(rows int) Dataset {
				return normalRows(r, rows, 2, 1, func(x, y []float64) {
					z := min(x[0], 2.7)
					x[0], y[0] = 30*math.Exp(sigma*z), target(z)+x[1]/10
				})
			}
			wantR2(t, fmt.Sprint(name, ", σ = ", sigma), fitQuickly(t, amounts(800)), amounts(800), 0.97)
		}
	}
}

func TestAConstantColumnHasNoEffectUntilItVaries(t *testing.T) {
	r := seeded(84)
	with := func(values ...float64) Dataset {
		return normalRows(r, 300, 2, 1, func(x, y []float64) { x[1] = values[r.IntN(len(values))]; y[0] = x[0] + x[1] - values[0] })
	}
	tenth := 0.1
	for _, values := range [][]float64{{1000}, {0}, {0.3, float64(float32(0.3))}, {0.3, tenth + 0.2}} {
		net := fitQuickly(t, with(values...))
		wantClose(t, values, must(net.Query([]float64{1, 1e9})), must(net.Query([]float64{1, values[0]})), 0)
		varied := with(values[0], values[0]+2)
		must(net.Fit(t.Context(), varied, quickAdam))
		wantR2(t, values, net, varied, 0.97)
	}
	seconds := with(1.7e9, 1.7e9+2) // float32 cannot tell these apart, but they differ
	wantR2(t, "timestamps", fitQuickly(t, seconds), seconds, 0.97)
}

// townRows has a number that is the level of the row's town. A gap in its second input adds 3.
func townRows(r *rand.Rand, rows int, levels map[string]float64) Dataset {
	towns := slices.Sorted(maps.Keys(levels))
	d := normalRows(r, rows, 2, 1, func(x, y []float64) {
		town := towns[r.IntN(len(towns))]
		if x[0], y[0] = Category(town), levels[town]; r.IntN(5) == 0 {
			x[1], y[0] = math.NaN(), y[0]+3
		}
	})
	d.Features, d.Columns = []string{"town", "age"}, []Column{{Categories: towns}, {Optional: true}}
	return d
}

func TestCategoriesAndGapsAreLearned(t *testing.T) {
	r := seeded(85)
	net := fitQuickly(t, townRows(r, 400, map[string]float64{"a": 10, "b": 12, "c": 17}))
	answer := func(town string, age float64) []float64 { return must(net.Query([]float64{Category(town), age})) }
	wantClose(t, "known", slices.Concat(answer("a", 0), answer("c", 0), answer("b", math.NaN())), []float64{10, 17, 15}, 0.02)
	wantClose(t, "new", answer("d", 0), []float64{13}, 0.08)
	wantError(t, errorOf(net.Query([]float64{1, 0})), ErrValue, `"town"`, "Category")
	wantError(t, errorOf(net.Query([]float64{math.NaN(), 0})), ErrValue, `"town"`, "Optional")
	wantError(t, errorOf(net.Query([]float64{Category("a"), math.Inf(1)})), ErrValue, `"age"`)

	// A later fit takes new towns in, whatever the order of its columns.
	more := townRows(r, 400, map[string]float64{"a": 10, "c": 17, "d": 8})
	for i := range more.Inputs.rows {
		slices.Reverse(more.Inputs.Row(i))
	}
	slices.Reverse(more.Features)
	slices.Reverse(more.Columns)
	before := answer("d", 0)
	must(net.Fit(t.Context(), more, FitOptions{Optimizer: SGD{Rate: 1e-12}, Epochs: 1}))
	wantClose(t, "taken in", answer("d", 0), before, 1e-9)
	must(net.Fit(t.Context(), more, quickAdam))
	wantClose(t, "learned", answer("d", 0), []float64{8}, 0.02)
	if got := net.Config().Columns[0].Categories; !slices.Equal(got, []string{"a", "b", "c", "d"}) {
		t.Errorf("the categories are %q", got)
	}
}

func TestRareNamesNeverReachTheModel(t *testing.T) {
	const rows = 3000
	data := slopeRows(seeded(86), rows)
	data.Columns = []Column{{}, {}, {Categories: []string{"common name"}}}
	for row := range rows {
		name := "common name"
		if row%10 > 0 {
			name = fmt.Sprint("person ", row/2)
		}
		if data.Inputs.Set(row, 2, Category(name)); !slices.Contains(data.Columns[2].Categories[max(len(data.Columns[2].Categories)-1, 1):], name) && row%10 > 0 {
			data.Columns[2].Categories = append(data.Columns[2].Categories, name)
		}
	}
	net := must(New(Config{Layers: []int{3, 4, 1}, Output: Linear}))
	for range 2 {
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 1}))
		noError(t, net.Train(data.Inputs.Row(1), data.Targets.Row(1)))
		file := must(net.MarshalBinary())
		if bytes.Contains(file, []byte("person")) || !bytes.Contains(file, []byte("common name")) {
			t.Fatalf("the file has the columns %.100q", fmt.Sprint(net.Config().Columns))
		}
		for row := range rows {
			if bytes.Contains(file, binary.LittleEndian.AppendUint64(nil, math.Float64bits(data.Inputs.At(row, 2)))) {
				t.Fatalf("the file holds the number of row %d's name", row)
			}
		}
	}
}

func TestColumnsThatDisagreeAreRefused(t *testing.T) {
	r := seeded(87)
	towns := townRows(r, 40, map[string]float64{"a": 1, "b": 2, "c": 0, "north": 4})
	numbers := normalRows(r, 40, 2, 1, func(x, y []float64) { y[0] = x[0] })
	numeric, categorical := fitQuickly(t, numbers), fitQuickly(t, towns)
	wantFitRefused(t, numeric, towns, quickAdam, ErrShape, "town", "categories")
	wantError(t, errorOf(numeric.Evaluate(towns)), ErrShape, "town", "categories")
	wantFitRefused(t, categorical, numbers, quickAdam, ErrValue, "town", "row 0")
	wantFitRefused(t, must(New(Config{Layers: []int{2, 1}, Shares: true, Output: Linear})), towns, quickAdam, ErrValue, "town", "share")
	towns.Columns[0].Categories = nil
	wantFitRefused(t, must(New(Config{Layers: []int{2, 1}, Output: Linear})), towns, quickAdam, ErrValue, "town", "Dataset.Columns")
	wantError(t, errorOf(New(Config{Layers: []int{1, 1 << 20, 1}, Columns: []Column{{Categories: trickyNameList(99)}}})), ErrShape, "fewer categories")
}

func TestDeclaredCategoriesStayThroughAFit(t *testing.T) {
	r, names := seeded(88), trickyNameList(20)
	sales := func(rows, open int) Dataset {
		return normalRows(r, rows, 2, 1, func(x, y []float64) {
			k := r.IntN(open)
			x[0], y[0] = Category(names[k]), 3*math.Sin(2.3*float64(k))+x[1]
		})
	}
	net := must(New(Config{Layers: []int{2, 32, 1}, Output: Linear, Columns: []Column{{Categories: names}, {}}}))
	must(net.Fit(t.Context(), sales(200, 6), quickAdam))
	trainOn(t, net, sales(3000, 20))
	wantR2(t, "all shops", net, sales(300, 20), 0.97)
	if got := net.Config().Columns[0]; !slices.Equal(got.Categories, names) || got.Hashed != 0 {
		t.Errorf("the column is %+v", got)
	}
}

func TestFitAndLearnUseHashedRows(t *testing.T) {
	r, levels := seeded(89), map[string]float64{"a": 10, "b": 12, "c": 17}
	data, cfg := townRows(r, 300, levels), Config{Layers: []int{2, 32, 1}, Output: Linear}
	data.Columns[0] = Column{Hashed: 50}
	learned, _, err := Learn(t.Context(), cfg, data, FitOptions{Epochs: 20})
	noError(t, err)
	for _, net := range []*Network{fitQuickly(t, data), learned} {
		wantR2(t, "the towns", net, townRows(r, 100, levels), 0.95)
		if got := net.Config().Columns[0]; got.Categories != nil || got.Hashed != 50 {
			t.Errorf("the column is %+v", got)
		}
	}
}
