package recipe

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
	"github.com/backprop/backprop/internal/train"
)

// A setUp returns the network and the plan by which a trial learns the Train rows of a fold.
type setUp func(spec engine.Spec, trial, fold int) (engine.Network, train.Plan)

// runTrials runs so many trials on each fold, and returns their answers for the held-out rows. Those
// of a trial that fails are NaN; where the data is to blame, the last fit says so. It returns
// nil if the deadline came first.
func (t *Task) runTrials(ctx context.Context, pool *parallel.Pool, h *HoldOut, trials int, start setUp) ([][]float64, error) {
	// Float32 is precise enough to rank the trials, and faster.
	spec := t.Spec
	spec.Float32, spec.TargetLo, spec.TargetHi = true, max(spec.TargetLo, -math.MaxFloat32), min(spec.TargetHi, math.MaxFloat32)
	ctx, cancel := train.WithDeadline(ctx, t.Deadline)
	defer cancel()
	parts := make([][]float64, trials*len(h.Folds))
	pool.Run(pool.Size(), len(parts), func(_, i int) {
		if ctx.Err() != nil {
			return
		}
		fold, solo := i%len(h.Folds), parallel.New(1)
		net, plan := start(spec, i/len(h.Folds), fold)
		// The ranking is clear well before the end.
		plan.Epochs, plan.Seed = span.CeilDiv(plan.Epochs, 4), t.Seed
		err := train.Run(ctx, solo, net, plan)
		if err == nil {
			parts[i], err = t.answers(ctx, solo, net, h.Folds[fold].Test)
		}
		if err != nil {
			parts[i] = slices.Repeat([]float64{math.NaN()}, len(h.Folds[fold].Test)*t.outputs())
		}
	})
	if late, err := train.Interruption(ctx); late || err != nil {
		return nil, err
	}
	var answers [][]float64
	for folds := range slices.Chunk(parts, len(h.Folds)) {
		answers = append(answers, slices.Concat(folds...))
	}
	return answers, nil
}

// answers returns what a network answers for some rows, in the units of the targets.
func (t *Task) answers(ctx context.Context, pool *parallel.Pool, net engine.Network, rows []int) ([]float64, error) {
	all := make([]float64, 0, len(rows)*t.outputs())
	_, err := net.Score(ctx, pool, t.Rows.Use(t.Spec, rows), func(_ []int, answers []float64) { all = append(all, answers...) })
	return all, err
}

// A Score holds the loss of each of some rows, times its share of their weight.
type Score []float64

// Mean returns the weighted mean loss, or +Inf for a fit that failed.
func (s Score) Mean() float64 {
	if total := kernel.Sum(s); !math.IsNaN(total) {
		return total
	}
	return math.Inf(1)
}

// Beats reports whether s is lower than other, on the same rows, by more than so many
// standard errors.
func (s Score) Beats(other Score, errors float64) bool {
	const rounding = 1e-9
	gain := other.Mean() - s.Mean()
	if !kernel.IsFinite(gain) {
		return gain > 0
	}
	variance := 0.0
	for i := range s {
		deviation := other[i] - s[i] - gain/float64(len(s))
		variance += deviation * deviation
	}
	return gain > errors*math.Sqrt(variance)+rounding
}

// Score judges raw answers for some rows, by the log loss where that is the network's and
// otherwise by the squared error. No single row counts for so much that it decides a comparison.
func (t *Task) Score(rows []int, answers []float64) Score {
	n, weight := t.outputs(), 0.0
	score, target, answer := make(Score, len(rows)), make([]float64, n), make([]float64, n)
	// So many rows cannot tell a chance from one that is smaller still.
	floor := 1 / float64(max(len(rows), 100)) / float64(n+1)
	surprise := func(t, y float64) float64 {
		if t <= 0 {
			return 0
		}
		return t * math.Log(max(t, floor)/max(y, floor))
	}
	for i, row := range rows {
		weight += t.Rows.RowWeight(row)
		if t.Spec.TargetScale.Apply(target, t.Rows.Targets.Row(row, target)) != nil || t.Spec.TargetScale.Apply(answer, answers[i*n:][:n]) != nil {
			score[i] = math.NaN()
			continue
		}
		if t.Spec.Loss != engine.CrossEntropy {
			score[i] = engine.SquaredDistance(target, answer) / 2
			continue
		}
		mass := kernel.Sum(target)
		for j, y := range answer {
			if t.Spec.Output() == kernel.Softmax {
				score[i] += surprise(target[j], y*mass)
			} else {
				score[i] += surprise(target[j], y) + surprise(1-target[j], 1-y)
			}
		}
	}
	most := math.Inf(1)
	if !t.givesProbabilities() && len(rows) >= leastNumberRows {
		most = slices.Sorted(slices.Values(score))[len(rows)-2-len(rows)/300]
	}
	for i, row := range rows {
		score[i] = min(score[i], most) * (t.Rows.RowWeight(row) / weight)
	}
	return score
}

// ConstantScore judges the mean target of all the task's rows as the answer for some.
func (t *Task) ConstantScore(rows []int) Score {
	return t.Score(rows, slices.Repeat(t.meanTarget(), len(rows)))
}

func (t *Task) meanTarget() []float64 {
	const mostRows = 1 << 16
	rows, weight := random.Spread(t.Rows.Rows, mostRows), 0.0
	mean, buffer := make([]float64, t.outputs()), make([]float64, t.outputs())
	for _, row := range rows {
		weight += t.Rows.RowWeight(row)
		share := t.Rows.RowWeight(row) / weight
		for j, v := range t.Rows.Targets.Row(row, buffer) {
			mean[j] += share * (v - mean[j])
		}
	}
	return mean
}

// Compare judges a score against that of the best constant answer.
func Compare(s, constant Score) Verdict {
	if s.Beats(constant, 1) {
		return Better
	}
	return NoBetter
}
