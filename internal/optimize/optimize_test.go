package optimize

import (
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
