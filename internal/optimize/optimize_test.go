package optimize

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

func TestLBFGSSolvesRosenbrock(t *testing.T) {
	point := []float64{-1.2, 1, 0, 0}
	o, err := NewLBFGS(point, func(gradient []float64) (float64, error) {
		x, valley := point[0], point[1]-point[0]*point[0]
		gradient[0], gradient[1] = -2*(1-x)-400*x*valley, 200*valley
		return (1-x)*(1-x) + 100*valley*valley, nil
	}, Penalty[float64]{}, 10)
	for steps, converged := 0, false; !converged; steps++ {
		if err != nil || steps == 100 {
			t.Fatalf("at %v after %d steps: %v", point, steps, err)
		}
		_, converged, err = o.Step()
	}
	if math.Hypot(point[0]-1, point[1]-1) > 1e-8 {
		t.Errorf("converged at %v", point)
	}
}

// Subnormal numbers would slow every later step.
func TestStateStaysClearOfSubnormals(t *testing.T) {
	for _, method := range []Method{MethodSGD, MethodAdam} {
		for _, decay := range []float64{0, 1} {
			point, gradient := slices.Repeat([]float32{0.5}, 8), slices.Repeat([]float32{1}, 8)
			d := NewDescent(method, point, 0.9, NewPenalty[float32](decay))
			var update kernel.Program[float32]
			d.Update(&update, span.First(len(point)), gradient)
			for step := range 10000 {
				d.Begin(0.01)
				update.Run(nil, nil)
				clear(gradient) // from now on the state only decays
				for _, v := range []float32{point[0], d.first[0]} {
					if size := math.Abs(float64(v)); size > 0 && size < 0x1p-126 && step > 9000 {
						t.Fatalf("%v holds %v after %d steps", method, v, step)
					}
				}
			}
		}
	}
}

// With the loss ½Σ(x − 1)², the optimum is (1 + decay·factor·anchor)/(1 + decay·factor).
func TestOptimisersAgreeOnEveryPenalty(t *testing.T) {
	const n = 16
	free, heavy := &Group[float64]{Parts: []span.Range{span.Of(8, n)}}, &Group[float64]{Parts: []span.Range{span.First(8)}}
	grouped := NewPenalty(1, free, heavy)
	free.SetFactor(0)
	heavy.SetFactor(3)
	for _, c := range []struct {
		penalty     Penalty[float64]
		first, last float64
	}{{NewPenalty[float64](1), 0.5, 0.5}, {grouped, 0.25, 1}, {NewAnchoredPenalty(1, slices.Repeat([]float64{5}, n)), 3, 3}} {
		for _, method := range []Method{MethodSGD, MethodAdam, MethodLBFGS} {
			point, gradient := make([]float64, n), make([]float64, n)
			f := func(gradient []float64) (loss float64, err error) {
				for i, x := range point {
					gradient[i], loss = x-1, loss+(x-1)*(x-1)/2
				}
				return loss, nil
			}
			if method == MethodLBFGS {
				o, _ := NewLBFGS(point, f, c.penalty, 10)
				for range 20 {
					o.Step()
				}
			} else {
				d := NewDescent(method, point, 0.5, c.penalty)
				var update kernel.Program[float64]
				d.Update(&update, span.First(8), gradient)
				d.Update(&update, span.Of(8, n), gradient[8:])
				for step := range 1000 {
					f(gradient)
					d.Begin(0.1 * (1 - float64(step)/1000))
					update.Run(nil, nil)
				}
			}
			if math.Hypot(point[0]-c.first, point[n-1]-c.last) > 1e-3 {
				t.Errorf("%v ends at %v, want %v to %v", method, point, c.first, c.last)
			}
		}
	}
}

func TestAFailedStepLeavesThePoint(t *testing.T) {
	point, calls, failure := []float64{3, 4, 0, 0}, 0, errors.New("no time")
	o, _ := NewLBFGS(point, func(gradient []float64) (float64, error) {
		if calls++; calls > 1 {
			return 0, failure
		}
		copy(gradient, point)
		return 12.5, nil
	}, Penalty[float64]{}, 10)
	if _, _, err := o.Step(); err != failure || point[0] != 3 || point[1] != 4 {
		t.Errorf("at %v: %v", point, err)
	}
}
