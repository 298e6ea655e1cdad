package backprop

import (
	"context"
	"slices"

	"github.com/backprop/backprop/internal/conformal"
	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/learn"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
)

// Interval returns, for each output, a range around the answer that holds the target with a chance of
// level, such as 0.8. It is wider for rows like those on which training erred more. Where no answer can be
// negative, nor is lo.
//
// [Learn] calibrates the ranges on rows that it holds out. So the chance is that of a new row from the same
// source, and holds only roughly for each kind of row. A level above n/(n+1), for n such rows, is
// extrapolated. The ranges are saved with the network. A default [Network.Fit] renews them, and
// [Network.Train] keeps them as they are.
//
// It returns [ErrValue], with the reason, for a network that has none: one that is not from Learn, that
// gives probabilities, that had too few rows, or whose weights are from SetWeights or a named optimiser.
func (n *Network) Interval(input []float64, level float64) (lo, hi []float64, err error) {
	s := n.rlock()
	defer n.runlock(s)
	m := s.model
	if err := m.checkLength(input); err != nil {
		return nil, nil, err
	}
	if m.errors == nil {
		return nil, nil, errorf(ErrValue, "the network has no intervals: %s", m.whyNoIntervals())
	}
	if !(level > 0 && level < 1) {
		return nil, nil, errorf(ErrValue, "the level is %v; it must lie between 0 and 1, as 0.8 does", level)
	}
	outputs := m.cfg.outputs()
	both := make([]float64, 2*outputs)
	answers, spreads := both[:outputs:outputs], both[outputs:]
	if err := m.queryInto(s.scratch, answers, input); err != nil {
		return nil, nil, err
	}
	if s.spreadOf != m.errors.spread {
		s.spreadOf, s.spreadScratch = m.errors.spread, engine.Scratch{}
	}
	m.errors.findSpreads(&s.spreadScratch, spreads, input)
	lo, hi = answers, spreads
	for k, answer := range answers {
		band := &m.errors.bands[k]
		reach := band.Score(level) * band.Unit(answer, spreads[k])
		lo[k], hi[k] = answer-reach, answer+reach
		if !isFinite(hi[k] - lo[k]) {
			return nil, nil, errOverflow
		}
		if answer >= 0 && (m.cfg.Output == Exp || m.cfg.TargetScale.steps.NotNegative) {
			lo[k] = max(lo[k], 0)
		}
	}
	return lo, hi, nil
}

func (m *model) whyNoIntervals() string {
	switch {
	case m.cfg.Output.givesProbabilities():
		return "its answers are probabilities, which say themselves how sure it is"
	case !m.origin.Learns:
		return "they come from rows that Learn holds out, so make it with Learn"
	case m.origin.IsGiven:
		return "they did not suit the weights that it was given; use Learn again"
	}
	return "its last fit held no rows out, as there were too few or it named an optimiser; use Learn with more rows"
}

// An errorModel says how far a model's answers may be off. It never changes, so copies of a model share it.
type errorModel struct {
	bands  []conformal.Band // by output
	spread *model           // takes the same inputs, and gives each output's spread; nil if all are 1
}

// findSpreads writes the spreads of a row. They are 1, the mean, for a row that the spread cannot take,
// such as one with a gap that only a later fit has allowed.
func (e *errorModel) findSpreads(s *engine.Scratch, dst, input []float64) {
	if e.spread != nil && s.Query(e.spread.engine, dst, input) {
		return
	}
	for k := range dst {
		dst[k] = 1
	}
}

// newErrorModel returns the error model of a lesson that has not yet adopted its network, or nil if
// its errors overflow.
func (l *lesson) newErrorModel(found *learn.Errors) *errorModel {
	e, scale := new(errorModel), &l.cfg.TargetScale.steps
	for k, rows := range found.HeldOut {
		for i := range rows {
			r := &rows[i]
			r.Target, r.Answer = scale.Raw(k, r.Target), max(scale.Raw(k, r.Answer), scale.Least())
		}
		e.bands = append(e.bands, conformal.Calibrate(rows, l.cfg.Output == Exp))
	}
	if !e.areBandsSound() {
		return nil
	}
	if found.Spread == nil || !slices.ContainsFunc(e.bands, func(b conformal.Band) bool { return b.Power > 0 }) {
		return e
	}
	spread, err := newModel(Config{
		Layers:      slices.Concat(l.cfg.Layers[:1], found.Spread.Units),
		Hidden:      ReLU,
		Output:      Exp,
		Float32:     l.cfg.Float32 || l.learned.inputs,
		Columns:     l.cfg.Columns,
		InputScale:  l.cfg.InputScale,
		TargetScale: &Normalizer{},
	})
	if err != nil || spread.adopt(*found.Spread, l.columns) != nil {
		return nil
	}
	e.spread = spread
	return e
}

func (e *errorModel) areBandsSound() bool {
	return !slices.ContainsFunc(e.bands, func(b conformal.Band) bool { return !b.IsSound() })
}

// renewErrors adds a lesson's rows to the error model of the network whose weights it keeps. That has not
// learned them yet, so they are as good as held out. Its error is that of ctx.
func (l *lesson) renewErrors(ctx context.Context, pool *parallel.Pool, from *model) error {
	const mostRows = 10000
	rows := l.own.Use(engine.Spec{}, random.Spread(l.own.Rows, mostRows))
	answers, err := l.engine.Answers(ctx, pool, rows)
	if err != nil { // the fit names a bad row
		return ctx.Err()
	}
	outputs := l.cfg.outputs()
	byOutput := make([][]conformal.Row, outputs)
	input, targets, spreads := make([]float64, l.cfg.inputs()), make([]float64, outputs), make([]float64, outputs)
	var scratch engine.Scratch
	for i, row := range rows.Rows {
		from.errors.findSpreads(&scratch, spreads, rows.Inputs.Row(row, input))
		for k, target := range rows.Targets.Row(row, targets) {
			r := conformal.Row{Target: target, Answer: answers[i*outputs+k], Spread: spreads[k], Weight: rows.RowWeight(row)}
			byOutput[k] = append(byOutput[k], r)
		}
	}
	renewed := &errorModel{bands: slices.Clone(from.errors.bands), spread: from.errors.spread}
	for k := range renewed.bands {
		renewed.bands[k].Add(byOutput[k])
	}
	l.errors = from.errors
	if renewed.areBandsSound() {
		l.errors = renewed
	}
	return nil
}
