package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// The least LeakyReLU is ReLU to within rounding, but the engine skips none of its values.
func TestSkippingZerosChangesNoResult(t *testing.T) {
	r, pool := rand.New(rand.NewPCG(3, 3)), parallel.New(3)
	defer pool.Stop()
	trials := 30
	if testing.Short() {
		trials = 6
	}
	for trial := range trials {
		layers := []int{1 + r.IntN(130), 17 + r.IntN(280), 17 + r.IntN(120), 1 + r.IntN(40)}
		rows, dropout, lift := 1+r.IntN(70), 0.3*float64(trial%2), 0.05*float64(trial%3) // a lift makes units active
		table := func(columns int) prepare.Table {
			values := make([]float64, rows*columns)
			for i := range values {
				values[i] = max(0, r.Float64()-0.5)
			}
			return prepare.NewTable(values, rows, columns)
		}
		all := Samples{Inputs: table(layers[0]), Targets: table(layers[3])}
		var results [2][]float64
		for i, f := range []kernel.Function{kernel.ReLU, kernel.LeakyReLU} {
			spec := Spec{Layers: layers, Functions: []kernel.Function{f, f, f}, Loss: SquaredError, NoBias: trial%5 == 0, TargetHi: 1}
			e, data := newEngine[float64](spec), all.Use(spec, slices.Sorted(slices.Values(r.Perm(rows))))
			e.Randomize(uint64(trial))
			weights := e.Weights()
			for j := range weights {
				weights[j] += lift / 8
			}
			e.SetWeights(weights)

			gradient, velocity := kernel.Aligned[float64](len(e.params)), kernel.Aligned[float64](len(e.params))
			_, err := e.NewObjective(t.Context(), pool, true, dropout).Batch(data, data.Rows, 5, gradient)
			_, stepErr := e.NewStepper(pool, everyStep(rows+trial%4, dropout, func(plan *kernel.Program[float64], part span.Range, gradient []float64) {
				plan.StepSGD(e.params[part.From:part.To], gradient, velocity[part.From:], []float64{kernel.StepRate: 1e-3, kernel.StepScalars: 0})
			})).Step(data, data.Rows, nil, 6)
			var scratch Scratch
			answer := make([]float64, layers[3])
			stepped := scratch.Step(e, all.Inputs.Stored(0), all.Targets.Stored(0), &Rule{Rate: 1e-3})
			answers, _ := e.QueryBatch(all.Inputs)
			if err != nil || stepErr != nil || !stepped || answers == nil || !scratch.Query(e, answer, all.Inputs.Stored(0)) {
				t.Fatal("a call failed:", err, stepErr)
			}
			results[i] = slices.Concat(gradient, e.params, answers, answer)
		}
		for i, want := range results[1] {
			if got := results[0][i]; !(math.Abs(got-want) <= 1e-12*max(1, math.Abs(want))) {
				t.Fatalf("%v on %d rows: value %d is %v, want %v", layers, rows, i, got, want)
			}
		}
	}
}

// A step on a row with zeros changes only the other inputs' weights, by the plain rule.
func TestAStepSkipsZeroInputs(t *testing.T) {
	const inputs, units = 600, 50
	r := rand.New(rand.NewPCG(4, 3))
	e := newEngine[float64](Spec{Layers: []int{inputs, units}, Functions: []kernel.Function{kernel.Identity}, Loss: SquaredError, TargetHi: 1})
	e.Randomize(1)
	input, before := make([]float64, inputs), e.Weights()
	for i := range input {
		input[i] = max(0, r.Float64()-0.7)
	}
	if !new(Scratch).Step(e, input, make([]float64, units), &Rule{Rate: 0.01}) {
		t.Fatal("the step failed")
	}
	passed, after := append([]float64{1}, input...), e.Weights()
	for at, got := range after {
		unit := before[at/len(passed)*len(passed):]
		if want := before[at] - 0.01*kernel.Dot(passed, unit)*passed[at%len(passed)]; math.Abs(got-want) > 1e-14 {
			t.Fatalf("weight %d is %v, want %v", at, got, want)
		}
	}
}

// Whatever changes the weights, queries must skip only blocks that are still zero.
func TestZeroBlocksOfWeightsAreFollowed(t *testing.T) {
	const units, rows = 64, 20
	r := rand.New(rand.NewPCG(5, 3))
	spec := Spec{Layers: []int{2, units, units}, Functions: []kernel.Function{kernel.ReLU, kernel.Identity}, Loss: SquaredError, NoBias: true, TargetHi: 1}
	inputs := prepare.NewTable(slices.Repeat([]float64{0.5, -0.7}, rows), rows, 2)
	setBlocks := func(e *Engine[float64]) {
		weights, shift := e.Weights(), 32*r.IntN(2)
		for i := range weights {
			if weights[i] = r.NormFloat64(); i >= 2*units && (i/units-2+shift)%units/32 != i%units/32 {
				weights[i] = 0
			}
		}
		e.SetWeights(weights)
	}
	for range 60 {
		e, scratch := newEngine[float64](spec), new(Scratch)
		for range 5 {
			switch r.IntN(6) {
			case 0:
				e, scratch = e.CloneAs(spec).(*Engine[float64]), new(Scratch)
			case 1:
				other := newEngine[float64](spec)
				setBlocks(other)
				e.CopyFrom(other)
			case 2:
				scratch.Step(e, inputs.Stored(0), make([]float64, units), &Rule{Rate: 1e-3})
			case 3:
				params := e.Params()
				setBlocks(e)
				for i := range params[e.layers[1].at(0, 1):e.layers[1].at(1, 0)] {
					params[e.layers[1].at(0, 1)+i]++
				}
			default:
				setBlocks(e)
			}
			weights, hidden, one := e.Weights(), make([]float64, units), make([]float64, units)
			for j := range hidden {
				hidden[j] = max(0, kernel.Dot(inputs.Stored(0), weights[2*j:]))
			}
			many, _ := e.QueryBatch(inputs)
			scratch.Query(e, one, inputs.Stored(0))
			for j := range units {
				if want := kernel.Dot(hidden, weights[(2+j)*units:]); !(math.Abs(one[j]-want)+math.Abs(many[j]-want) < 1e-12) {
					t.Fatalf("output %d is %v and %v, want %v", j, one[j], many[j], want)
				}
			}
		}
	}
}

// Two networks side by side must each learn as they would with no weights between them.
func TestTrainingKeepsNetworksApart(t *testing.T) {
	testNetworksApart(t, 64, 32, 40)
	testNetworksApart(t, 176, 128, 20) // Even groups of these panels would straddle the two.
}

// testNetworksApart gives the first network some of the units.
func testNetworksApart(t *testing.T, units, first, rows int) {
	r, pool := rand.New(rand.NewPCG(6, 3)), parallel.New(1)
	all := Samples{Inputs: prepare.NewTable(make([]float64, 2*rows), rows, 2), Targets: prepare.NewTable(make([]float64, rows), rows, 1)}
	for i := range all.Inputs.Values {
		all.Inputs.Values[i] = r.NormFloat64()
	}
	isBetween := func(weight int) bool {
		unit, source := (weight-3*units)/(1+units), (weight-3*units)%(1+units)
		return weight >= 3*units && unit < units && source > 0 && (unit < first) != (source-1 < first)
	}
	for name, step := range map[string]func(e *Engine[float64], data *Samples){
		"a row": func(e *Engine[float64], data *Samples) {
			var scratch Scratch
			before := e.Weights()
			for row := range 2 { // The first step must leave nothing behind in the scratch.
				e.SetWeights(before)
				scratch.Step(e, data.Inputs.Stored(row), data.Targets.Stored(row), &Rule{Rate: 0.01, IsOwnRate: true})
			}
		},
		"a batch": func(e *Engine[float64], data *Samples) {
			params := e.Params()
			e.NewStepper(pool, everyStep(rows, 0, func(plan *kernel.Program[float64], part span.Range, gradient []float64) {
				plan.Combine(params[part.From:part.To], params[part.From:], gradient, []float64{1, -1})
			})).Step(data, data.Rows, nil, 0)
		},
		"all rows": func(e *Engine[float64], data *Samples) {
			params := e.Params()
			gradient := kernel.Aligned[float64](len(params))
			e.NewObjective(t.Context(), pool, true, 0).MeanLoss(data, gradient)
			kernel.Combine(params, params, gradient, 1, -1)
		},
	} {
		for _, f := range []kernel.Function{kernel.ReLU, kernel.Tanh} {
			var after [2][]float64
			for i, keepsZeros := range []bool{false, true} {
				spec := Spec{Layers: []int{2, units, units, 1}, Functions: []kernel.Function{f, f, kernel.Identity}, Loss: SquaredError, TargetHi: 1, KeepsZeros: keepsZeros}
				e := newEngine[float64](spec)
				e.Randomize(1)
				e.Adjust(func(weights []float64) {
					for j := range weights {
						if isBetween(j) {
							weights[j] = 0
						}
					}
				})
				step(e, all.Use(spec, span.Indexes(rows)))
				after[i] = e.Weights()
			}
			joined := 0
			for j, want := range after[0] {
				if isBetween(j) && want != 0 {
					want = 0
					joined++
				}
				if got := after[1][j]; !(math.Abs(got-want) <= 1e-12*math.Abs(want)) {
					t.Fatalf("%s, function %d: weight %d is %v, want %v", name, f, j, got, want)
				}
			}
			if joined == 0 {
				t.Errorf("%s, function %d: an ordinary network did not learn its zero weights", name, f)
			}
		}
	}
}

func TestInputDropoutLeavesOutItsShare(t *testing.T) {
	const inputs, rate = 1000, 0.25
	spec := Spec{Layers: []int{inputs, 1}, Functions: []kernel.Function{kernel.Identity}, Loss: SquaredError, NoBias: true, TargetHi: 1}
	ones := slices.Repeat([]float64{1}, inputs)
	all := Samples{Inputs: prepare.NewTable(ones, 1, inputs), Targets: prepare.NewTable(ones[:1], 1, 1)}
	e := newEngine[float64](spec)
	how := everyStep(1, 0, func(plan *kernel.Program[float64], part span.Range, gradient []float64) {
		plan.Combine(e.params[part.From:part.To], e.params[part.From:], gradient, []float64{1, -1})
	})
	how.InputDropout = rate
	if _, err := e.NewStepper(parallel.New(1), how).Step(all.Use(spec, []int{0}), []int{0}, nil, 1); err != nil {
		t.Fatal(err)
	}
	kept := slices.DeleteFunc(e.Weights(), func(w float64) bool { return w == 0 })
	if len(kept) < 700 || len(kept) > 800 || slices.Min(kept) != 1/(1-rate) {
		t.Errorf("%d inputs were kept, and have the weight %v", len(kept), slices.Min(kept))
	}
}
