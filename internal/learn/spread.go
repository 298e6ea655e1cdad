package learn

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/conformal"
	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/train"
)

// This file finds how large the errors of numeric answers are, and where. In each fold a small network
// learns the size of the errors on the rows that were trained on. The held-out rows are thus new to both.

// Errors describes those of numeric answers.
type Errors struct {
	// Spread has Exp outputs in proportion to the errors expected, which under Exp are relative to the
	// answers. It is nil if the call was stopped, and every row's spread is then 1.
	Spread *Model

	HeldOut [][]conformal.Row // by output, in the units of the targets
}

// A jury is a blend of candidates that have a network for each fold.
type jury struct {
	byFold [][]*member
	blend  holdout.Blend
}

// findErrors returns those of the last jury.
func (l *learner) findErrors() *Errors {
	var e Errors
	answers := l.held.Outputs(l.askFolds(l.jury.byFold), l.jury.blend)
	spreads := slices.Repeat([]float64{1}, len(answers))
	if stop := l.result.Stop; stop != train.TimeUp && stop != train.Stopped {
		if model, learned := l.learnSpread(); model != nil {
			e.Spread, spreads = model, learned
		}
	}
	outputs := len(l.baseline.Sums)
	e.HeldOut = make([][]conformal.Row, outputs)
	l.held.EachHeldOut(func(i int, targets []float64, share float64) {
		for k, target := range targets {
			row := conformal.Row{Target: target, Answer: answers[i*outputs+k], Spread: spreads[i*outputs+k], Weight: share}
			e.HeldOut[k] = append(e.HeldOut[k], row)
		}
	})
	return &e
}

// learnSpread returns the first fold's network, and the outputs of all for the rows that they score. It
// returns nil if they did not finish.
func (l *learner) learnSpread() (*Model, []float64) {
	s := *l
	s.Limits, s.Rehearsed, s.result, s.hurried = train.Limits{Deadline: l.Deadline}, nil, Result{}, false
	s.Spec.Functions, s.Spec.Loss = []kernel.Function{kernel.ReLU, kernel.Exp}, engine.Poisson
	s.Hidden = []int{spreadWidth}
	s.baseline = &holdout.Baseline{Output: kernel.Exp, Sums: make([]float64, len(l.baseline.Sums)), Deviation: 1}
	s.held = l.held.Under(s.baseline)

	var members []*member
	for fold := range l.held.Folds {
		s.Rows = l.errorSizes(fold)
		members = append(members, s.newMember(&spreadRecipe, s.Rows.Rows, findings{s.screen(s.Rows.Rows)}, spreadWidth))
	}
	if !s.runAside(members) {
		return nil, nil
	}
	alone := s.baseline.Even(1)
	model := newEnsemble(members[:1], alone).merge(l.columns, len(s.Spec.Functions))
	return &model, s.held.Outputs(s.askFolds(oneCandidate(members)), alone)
}

// errorSizes returns some of the caller's rows that a fold trains on. Their targets are the sizes of the
// jury's errors, in units of their mean.
func (l *learner) errorSizes(fold int) *engine.Samples {
	own, trained := l.Own(), l.held.Folds[fold].Train
	count, _ := slices.BinarySearch(trained, own[len(own)-1]+1)
	rows := l.Rows.Use(l.Spec, random.Spread(trained[:count], asideRows))
	h := l.Holding(l.baseline, rows)
	answers := h.Outputs(l.ask(l.jury.byFold[fold], h, 0), l.jury.blend)

	outputs := rows.Targets.Columns
	sizes := prepare.NewTable(make([]float64, rows.Targets.Rows*outputs), rows.Targets.Rows, outputs)
	for k := range outputs {
		mean := 0.0
		for i, row := range rows.Rows {
			answer := answers[i*outputs+k]
			if l.Zeros != nil {
				answer = max(answer, l.Zeros[k])
			}
			size := math.Abs(rows.Targets.Stored(row)[k] - answer)
			if l.baseline.Output == kernel.Exp {
				size /= answer + conformal.RelativeFloor*math.Exp(l.baseline.Sums[k])
			}
			sizes.Stored(row)[k] = size
			mean += size * rows.RowWeight(row) / rows.Weight
		}
		for _, row := range rows.Rows {
			sizes.Stored(row)[k] /= max(mean, math.SmallestNonzeroFloat32)
		}
	}
	rows.Targets = sizes
	return rows
}
