package learn

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/train"
)

// This file chooses between a model in which the inputs add up and one in which they multiply.

const (
	clearErrors = 1.5  // standard errors, by which Exp must be the better
	leastAmount = 0.01 // that a Linear answer counts as, since Poisson's loss has no bound near zero
)

// SuitsExp reports whether held-out rows clearly prefer an Exp output for a problem that has Zeros. It
// reports false if they cannot be asked; Run then meets the cause.
func SuitsExp(ctx context.Context, pool *parallel.Pool, p Problem) bool {
	p.Limits = train.Limits{Deadline: train.ShareOf(p.Deadline, pilotTime)}
	p = p.inAmounts()
	linear := &learner{Problem: p, ctx: ctx, pool: pool, baseline: p.Baseline()}
	if linear.setUp() != nil {
		return false
	}
	exp := *linear
	exp.Spec.Functions = append(slices.Clone(p.Spec.Functions[:len(p.Spec.Functions)-1]), kernel.Exp)
	exp.Spec.Loss = engine.Poisson
	exp.baseline = exp.Baseline()
	exp.held = linear.held.Under(exp.baseline)

	var found []findings
	for _, fold := range linear.held.Folds {
		found = append(found, findings{linear.screen(fold.Train)})
	}
	added, multiplied := linear.probe(found), exp.probe(found)
	if added == nil || multiplied == nil {
		return false
	}
	for i := range added {
		added[i] = max(added[i], leastAmount)
	}
	beats := func(h *holdout.HoldOut, outputs, others []float64, errors float64) bool {
		return h.Beats(h.ScoreOutputs(outputs), h.ScoreOutputs(others), errors)
	}
	// The squared error is decided by the few largest targets, so it has only a veto.
	return beats(exp.held, multiplied, added, clearErrors) && !beats(linear.held, added, multiplied, 1)
}

// inAmounts returns p with targets whose zero is 0, and whose root mean square is 1.
func (p Problem) inAmounts() Problem {
	b := p.Baseline()
	shift := func(s *engine.Samples) *engine.Samples {
		shifted := *s
		shifted.Targets = prepare.NewTable(slices.Clone(s.Targets.Values), s.Targets.Rows, s.Targets.Columns)
		for _, row := range s.Rows {
			targets := shifted.Targets.Stored(row)
			for k, zero := range p.Zeros {
				targets[k] = (targets[k] - zero) / math.Hypot(b.Sums[k]-zero, b.Deviation)
			}
		}
		return &shifted
	}
	p.Rows = shift(p.Rows)
	if p.Validation != nil {
		p.Validation = shift(p.Validation)
	}
	return p
}

// probe trains a small network on each fold, and returns their calibrated outputs for the held-out
// rows. It returns nil if they did not finish.
func (l *learner) probe(found []findings) []float64 {
	var members []*member
	for i, fold := range l.held.Folds {
		members = append(members, l.newMember(&linkProbe, random.Spread(fold.Train, asideRows), found[i], pilotWidth))
	}
	if !l.runAside(members) {
		return nil
	}
	candidates := l.askFolds(oneCandidate(members))
	return l.held.Outputs(candidates, l.held.Calibrate(l.ctx, candidates[0]))
}
