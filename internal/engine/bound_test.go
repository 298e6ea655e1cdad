package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// linearNetwork returns a network of one output that has no bound. Its inputs' scale changes
// nothing, but may count as learned.
func linearNetwork(r *rand.Rand, isLearned bool) *Engine[float64] {
	const inputs = 3
	spec := Spec{Layers: []int{inputs, 1 + r.IntN(40), 1}, Loss: SquaredError, TargetLo: -1e300, TargetHi: 1e300,
		Functions: []kernel.Function{kernel.ReLU, kernel.Identity}}
	spec.InputScale = prepare.Scale{Offsets: make([]float64, inputs), Scales: slices.Repeat([]float64{1}, inputs)}
	if isLearned {
		spec.InputScale.Tails = slices.Repeat([]prepare.Tail{{Lo: -1e9, Hi: 1e9}}, inputs)
	}
	e := newEngine[float64](spec)
	e.Randomize(r.Uint64())
	return e
}

func randomRow(r *rand.Rand) (input, target []float64) {
	size := math.Exp(r.NormFloat64())
	return []float64{size * r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}, []float64{math.Exp(2*r.NormFloat64()) - 1}
}

// stepped returns a copy of e after one step.
func stepped(t *testing.T, e *Engine[float64], input, target []float64, rule Rule) *Engine[float64] {
	c := e.CloneAs(e.spec).(*Engine[float64])
	if !new(Scratch).Step(c, input, target, &rule) {
		t.Fatalf("the step on %v and %v is refused", input, target)
	}
	return c
}

func answerOf(e Network, input []float64) float64 {
	var answer [1]float64
	new(Scratch).Query(e, answer[:], input)
	return answer[0]
}

func TestAStepMovesItsOwnAnswerLittleAndNotPastTheTarget(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 3))
	for range 1000 {
		e := linearNetwork(r, true)
		input, target := randomRow(r)
		before := answerOf(e, input)
		move := answerOf(stepped(t, e, input, target, Rule{Rate: math.Pow(10, 1-4*r.Float64())}), input) - before

		// The bound holds to first order.
		const slack = 1.3
		part, most := move/(target[0]-before), numberLimits.move*max(1, math.Abs(before)/fullPull)
		if part < 0 || part > slack || math.Abs(move) > slack*most {
			t.Fatalf("towards %v, the answer moves from %v by %v", target, before, move)
		}
	}
}

func TestTheBoundHasNoJump(t *testing.T) {
	r := rand.New(rand.NewPCG(12, 3))
	for trial := range 6 {
		e, rule := linearNetwork(r, trial%2 == 0), Rule{Rate: 0.03, IsOwnRate: trial%3 == 0, TargetsFollow: trial%4 == 0}
		input, last := []float64{1, -1, 2}, 0.0
		before := answerOf(e, input)
		for residual := 0.3; residual < 300; residual *= 1.004 {
			move := answerOf(stepped(t, e, input, []float64{before + residual}, rule), input) - before
			if last > 0 && math.Abs(move-last) > 0.1 {
				t.Fatalf("%+v: at the residual %v, the move goes from %v to %v", rule, residual, last, move)
			}
			last = move
		}
		if rule.TargetsFollow == (last > 1e-3) {
			t.Errorf("%+v: a far target moves the answer by %v", rule, last)
		}
	}
}

func TestTheQuickTestPassesOnlyStepsThatNeedNoShortening(t *testing.T) {
	r, passed := rand.New(rand.NewPCG(13, 3)), 0
	const trials = 1000
	for range trials {
		runner := newRowRunner(linearNetwork(r, true))
		runner.writeStep()
		runner.setRule(&Rule{Rate: math.Pow(10, -3*r.Float64())})
		runner.findDeltas(randomRow(r))
		if !runner.bound.Run(nil, nil) {
			continue
		}
		passed++
		before := slices.Clone(runner.factors)
		if !runner.shorten() || !slices.Equal(runner.factors, before) {
			t.Fatal("the quick test passed a step that is too long")
		}
	}
	if passed < trials/4 {
		t.Errorf("only %d steps passed", passed)
	}
}

func TestTryStepIsStepOnTheRowsThatItExpects(t *testing.T) {
	r := rand.New(rand.NewPCG(14, 3))
	e, rule := linearNetwork(r, true), Rule{Rate: 0.03}
	ranges := slices.Repeat([]kernel.Range{{Min: -2, Max: 2}}, 3)
	var s Scratch
	s.Step(e, make([]float64, 3), []float64{0}, &rule)
	s.Expect(ranges, nil)
	if !s.directStep.Fits(make([]float64, 3), []float64{0}) {
		t.Skip("this CPU has no vector kernels")
	}
	for range 500 {
		input, target := randomRow(r)
		want, isExpected := slices.Clone(e.params), kernel.LargestMagnitude(input) <= 2
		if isExpected {
			want = stepped(t, e, input, target, rule).params
		}
		if s.TryStep(input, target) != isExpected || !slices.Equal(e.params, want) {
			t.Fatalf("TryStep differs on %v and %v", input, target)
		}
	}
}
