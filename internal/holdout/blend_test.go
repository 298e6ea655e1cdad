package holdout

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

// rightAndNoisy returns rows, and two candidates: one that is right but twice too sure, and noise.
func rightAndNoisy(output kernel.Function) (*HoldOut, []Answers) {
	b, candidates := &Baseline{Output: output, Sums: []float64{0, 0}, Deviation: 1}, make([]Answers, 2)
	task := newTask(3, 3000, 2, output, func(r *rand.Rand, _ int, x, y []float64) {
		candidates[0] = append(candidates[0], 4*x[0], 4*x[1])
		candidates[1] = append(candidates[1], 3*r.NormFloat64(), 3*r.NormFloat64())
		y[0], y[1] = 2*x[0], 2*x[1]
		b.loss(y, []float64{0, 0}) // turns those sums into outputs
	})
	return task.Holding(b, task.Rows), candidates
}

func TestBlendCalibratesAndIgnoresNoise(t *testing.T) {
	for _, output := range []kernel.Function{kernel.Identity, kernel.Sigmoid, kernel.Softmax} {
		h, candidates := rightAndNoisy(output)
		b, _ := h.Blend(t.Context(), candidates, 4)
		if w := b.Weights; math.Abs(w[0]-0.5) > 0.02 || w[1] < 0 || w[1] > 0.02 {
			t.Errorf("output %v: the weights are %v, want 0.5 and 0", output, w)
		}
		if w := h.Calibrate(t.Context(), candidates[1]).Weights; w[0] > 0.03 {
			t.Errorf("output %v: noise alone has the weight %v", output, w)
		}
	}
}

func TestBlendRefinesNoFurtherOnceItsContextEnds(t *testing.T) {
	h, candidates := rightAndNoisy(kernel.Softmax)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if b, _ := h.Blend(ctx, candidates, 0); !slices.Equal(b.Weights, []float64{0.5, 0.5}) || !slices.Equal(b.Offsets, h.Sums) {
		t.Errorf("the blend is %v, want an even one", b)
	}
}

func TestOffsetsRestoreTheMeanProbability(t *testing.T) {
	task := newTask(1, 4000, 1, kernel.Sigmoid, func(_ *rand.Rand, row int, _, y []float64) { y[0] = float64(row % 4 / 3) })
	h := task.Holding(task.Baseline(), task.Rows)
	offsets := h.fitOffsets(t.Context(), []Answers{slices.Repeat(Answers{-1}, 4000)}, []float64{0.5})
	if got := offsets[0] - h.Sums[0]; math.Abs(got-0.5) > 0.02 {
		t.Errorf("the offset moved by %v, want 0.5", got)
	}
}

func TestApportion(t *testing.T) {
	for _, c := range []struct {
		weights []float64
		want    []int
	}{{[]float64{0.5, 0.3, 0.2, 0}, []int{2, 1, 1, 0}}, {[]float64{0.02, 0.9}, []int{0, 4}}, {[]float64{0, 0}, []int{4, 0}}} {
		if got := apportion(c.weights, 4); !slices.Equal(got, c.want) {
			t.Errorf("%v gets %v, want %v", c.weights, got, c.want)
		}
	}
}
