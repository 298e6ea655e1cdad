package train

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/testrows"
)

// newTestDescent returns a descent of 100 steps on ten rows whose inputs and targets are zero.
func newTestDescent(t *testing.T, s Settings) *Descent[float64] {
	net := engine.New(testrows.Spec(kernel.Identity, 1)).(*engine.Engine[float64])
	net.SetWeights([]float64{0, 1, 1})
	rows := testrows.Synthetic(1, 10, 1, func(_ *rand.Rand, _ int, x, _ []float64) { clear(x) })
	s.Method, s.Rate, s.BatchSize = optimize.MethodSGD, 0.1, 4
	return NewDescent(t.Context(), parallel.New(1), net, rows, s, 100, rand.New(rand.NewPCG(1, 1)))
}

func TestADescentThatIsLateSkipsSteps(t *testing.T) {
	var positions []float64
	d := newTestDescent(t, Settings{Schedule: func(done float64) float64 {
		positions = append(positions, done)
		return 1
	}})
	for _, aim := range []struct {
		share      float64
		end        time.Time
		steps      int
		hasSkipped bool
	}{{0.2, time.Now().Add(time.Hour), 20, false}, {0.9, time.Now(), 0, true}, {1, time.Time{}, 10, true}} {
		d.Aim(aim.share, aim.end)
		if _, steps, err := d.Run(t.Context(), math.MaxInt, time.Time{}); steps != aim.steps || d.HasSkipped() != aim.hasSkipped {
			t.Errorf("it took %d steps to reach %v: %v", steps, aim.share, err)
		}
	}
	if positions[19] != 0.19 || positions[20] != 0.9 {
		t.Errorf("the schedule was asked about %v", positions)
	}
}

func TestDecayShrinksWeightsThatHaveNoGradient(t *testing.T) {
	d := newTestDescent(t, Settings{Decay: 0.1})
	_, _, err := d.Run(t.Context(), math.MaxInt, time.Time{})
	if got := d.net.Weights()[1]; err != nil || math.Abs(got*math.E-1) > 0.03 {
		t.Errorf("the weight is %v, want 1/e: %v", got, err)
	}
}

func TestWholeBatchesLeaveOutAShortOne(t *testing.T) {
	for isWhole, want := range map[bool]int{false: 2, true: 4} {
		d := newTestDescent(t, Settings{WholeBatches: isWhole})
		d.nextBatch()
		d.nextBatch()
		if got := len(d.nextBatch()); got != want || d.StepsPerPass(10) != 4-want/2 {
			t.Errorf("with WholeBatches %v, the third has %d rows, and a pass %d steps", isWhole, got, d.StepsPerPass(10))
		}
	}
}

func TestManySlotsStepSeldomAndLearnAsWell(t *testing.T) {
	const categories, rows, steps = 2000, 8000, 1500
	effect := func(k int) float64 { return math.Sin(2.3 * float64(k)) }
	spec := testrows.Spec(kernel.Identity, 1)
	spec.Columns = make([]prepare.Column, 2)
	for k := range categories {
		spec.Columns[0].Categories = append(spec.Columns[0].Categories, category.Number(strconv.Itoa(k)))
	}
	data := testrows.Synthetic(1, rows, 1, func(_ *rand.Rand, row int, x, y []float64) {
		x[0], y[0] = spec.Columns[0].Categories[row%categories], x[1]+effect(row%categories)
	})
	net := engine.New(spec).(*engine.Engine[float64])

	// With four rows to a category, this penalty takes each weight to half of its effect.
	s := Settings{Method: optimize.MethodAdam, Rate: 0.02, Momentum: AdamMomentum, Schedule: Cosine, BatchSize: 64, L2: 4}
	d := NewDescent(t.Context(), parallel.New(1), net, data, s, steps, rand.New(rand.NewPCG(1, 1)))
	if _, _, err := d.Run(t.Context(), steps, time.Time{}); err != nil || d.slots.Steps() > steps/10 {
		t.Fatalf("the slots took %d steps: %v", d.slots.Steps(), err)
	}
	for k, got := range net.Weights()[2:][:categories] {
		if math.Abs(got-effect(k)/2) > 0.05 {
			t.Fatalf("category %d has the weight %.3f, want %.3f", k, got, effect(k)/2)
		}
	}
}
