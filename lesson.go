package backprop

import (
	"context"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
	"github.com/backprop/backprop/internal/rehearse"
	"github.com/backprop/backprop/internal/tidy"
	"github.com/backprop/backprop/internal/train"
)

// This file readies a model and its rows for a fit.

// A lesson is a copy of a model, with the names, encoding and scales that some data gives it, and
// the rows that it is to learn.
type lesson struct {
	*model
	outset
	own        *engine.Samples  // the caller's rows
	all        *engine.Samples  // those, and then any rehearsal rows
	validation *engine.Samples  // may be nil
	choosing   *engine.Samples  // the same, without wild targets
	grown      []bool           // by column: the fit chose its Hashed
	columns    []prepare.Column // those of the configuration, with the cycles that are idle
	groups     []int            // of the caller's rows, or nil
	rehearsed  []holdout.Rehearsed
	setAside   []int
}

// An outset says what a fit keeps of earlier training. With the zero value it is a first fit.
type outset struct {
	keepsWeights bool // the model answers as it did, as far as its new encoding and scales allow
	rehearsal    *rehearse.Rehearsal
}

func (c fitCall) newLesson(ctx context.Context, from *model, data Dataset, start outset) (*lesson, error) {
	l := &lesson{model: from.forFit(start), outset: start, groups: data.groups()}
	cfg := &l.cfg
	known := cfg.Columns
	if err := l.takeRows(data, !from.touched); err != nil {
		return nil, err
	}
	if c.Optimizer == nil {
		if err := l.tidy(ctx); err != nil {
			return nil, err
		}
	}
	if err := l.chooseCategories(ctx, known); err != nil {
		return nil, err
	}
	encoder := cfg.encoder()
	l.startProfile(from, encoder)
	if err := l.learnScales(ctx, encoder); err != nil {
		return nil, cfg.explainLearning(ctx, l.own, err)
	}
	*cfg = cfg.settled()
	l.startEngine(from)
	l.idleCycles()
	l.useRows()
	if !c.hasValidation() {
		return l, ctx.Err()
	}
	return l, l.addValidation(ctx, c.Validation)
}

// useRows readies the rows for the loss and the scale of the targets.
func (l *lesson) useRows() {
	spec := l.cfg.spec()
	l.own = l.own.Use(spec, l.own.Rows)
	if l.rehearsal == nil {
		l.all = l.own
	} else {
		l.all = l.all.Use(spec, l.all.Rows)
	}
	if l.validation != nil {
		l.validation = l.validation.Use(spec, l.validation.Rows)
	}
}

// takeRows gives l the names and the columns of some data, and lines its rows up.
func (l *lesson) takeRows(data Dataset, isUntouched bool) (err error) {
	l.cfg.adoptNames(data)
	l.cfg.adoptNotation(data)
	if err := l.cfg.adoptColumns(data, isUntouched); err != nil {
		return err
	}
	l.own, err = l.cfg.lineUp(data)
	return err
}

func (l *lesson) addValidation(ctx context.Context, data Dataset) (err error) {
	l.validation, err = l.samples(&l.cfg, data)
	if err != nil {
		return inValidation(err)
	}
	wild, err := l.wildRows(ctx, l.validation, tidy.Earlier{})
	l.choosing = tidy.Without(l.validation, wild)
	return err
}

// forFit returns a model with no engine and no profile, and what an outset keeps of the rest of m.
func (m *model) forFit(start outset) *model {
	next := &model{cfg: m.cfg.clone(), history: m.history}
	cfg := &next.cfg
	next.touched, next.errors = true, nil
	next.origin.IsGiven = start.keepsWeights && m.hasGivenWeights()
	if !start.keepsWeights {
		cfg.forgetScales(m.learned)
		if m.origin.HasOpenOutput {
			cfg.Output, cfg.Loss = Linear, SquaredError
		}
		if m.origin.HasOpenLayers {
			cfg.Layers = cfg.plainLayers(cfg.inputs(), cfg.outputs())
		}
	}
	if start == (outset{}) {
		cfg.forgetRoom(m.profile)
	}
	next.learned = m.learned.orOpen(cfg)
	return next
}

// tidy merges copies of a row, adds any rehearsal rows, and sets aside the caller's rows whose target
// cannot be real. Beside the rehearsal rows, even one row alone can be seen to be so.
func (l *lesson) tidy(ctx context.Context) (err error) {
	given := l.own
	l.own, err = tidy.MergeCopies(ctx, given)
	if err != nil {
		return err
	}
	l.all = l.own
	var earlier tidy.Earlier
	if l.rehearsal != nil {
		l.all, l.rehearsed = l.rehearsal.Beside(l.own)
		earlier = tidy.Earlier{Rehearsed: len(l.rehearsed), Samples: l.rehearsal.TargetSamples}
	}
	wild, err := l.wildRows(ctx, l.all, earlier)
	if err != nil || len(wild) == 0 {
		return err
	}
	buffer := make([]float64, l.cfg.inputs())
	for _, row := range wild { // nothing else will read them
		if err := checkCells(given.Inputs.Row(row, buffer), l.cfg.Columns, l.cfg.Features); err != nil {
			return inRow(err, row)
		}
	}
	l.own, l.all, l.setAside = tidy.Without(l.own, wild), tidy.Without(l.all, wild), wild
	if len(l.own.Rows) == 0 {
		return allWild(wild)
	}
	return nil
}

// allWild lists the rows of a second fit that leaves none to learn from.
type allWild []int

func (allWild) Error() string { return "every row has a wild target" }

// wildRows returns the rows whose target cannot be real. Only an output with no bound has such.
func (l *lesson) wildRows(ctx context.Context, rows *engine.Samples, earlier tidy.Earlier) ([]int, error) {
	if !l.cfg.scalesTargets() {
		return nil, nil
	}
	return tidy.WildRows(ctx, rows, l.cfg.encodedColumns(), earlier)
}

// startProfile gives l what it keeps of the profile of the model that it is from.
func (l *lesson) startProfile(from *model, encoder *prepare.Encoder) {
	l.profile = profile.New(encoder, l.cfg.profiledTargets())
	if l.outset != (outset{}) && from.profile != nil {
		from.profile.CloneInto(l.profile).Recode(from.engine.Frame().Inputs, encoder)
	}
	if l.rehearsal != nil {
		l.profile.Discount(float64(l.rehearsal.Worth))
	}
	for j, isGrown := range l.grown {
		if isGrown {
			l.profile.Inputs.Columns[j].Grows = true
		}
	}
}

func (l *lesson) startEngine(from *model) {
	cfg := &l.cfg
	l.engine = engine.New(l.model.spec())
	if !l.keepsWeights {
		l.engine.Randomize(cfg.Seed)
		return
	}
	l.engine.SetWeights(prepare.Carry(from.engine.Weights(), cfg.Layers, cfg.NoBias, from.engine.Frame(), l.engine.Frame(), false))
	if l.rehearsal != nil { // small fits may follow one another for years, and the rows drift
		l.profile.Review(l.engine, l.engine.Frame())
	}
}

// idleCycles keeps the fit from the cycles that its times cannot teach, where nothing has yet been learned
// of them.
func (l *lesson) idleCycles() {
	l.columns = l.cfg.encodedColumns()
	e := l.engine.Frame().Inputs
	if e.Cycles == nil {
		return
	}
	first := train.Layers(l.engine.Spec(), l.engine.Weights())[0]
	for _, c := range e.Cycles {
		isIdle := !l.profile.Shows(c)
		for unit := range first.Units {
			slots := first.Unit(unit)[first.PerUnit-e.Slots:]
			isIdle = isIdle && kernel.LargestMagnitude(slots[c.Slots.From:c.Slots.To]) == 0
		}
		l.columns[c.Column].Idle[c.Kind] = isIdle
	}
	l.engine = l.engine.CloneAs(l.spec())
}

// spec describes the network as the fit trains it.
func (l *lesson) spec() engine.Spec {
	spec := l.model.spec()
	spec.Columns = l.columns
	return spec
}

// result returns the model that the fit has trained, which later rows may teach any cycle.
func (l *lesson) result() *model {
	if l.engine.Frame().Inputs.Cycles != nil {
		l.engine = l.engine.CloneAs(l.model.spec())
	}
	return l.model
}

// task describes l to the packages that choose how to learn it.
func (l *lesson) task() holdout.Task {
	cfg := &l.cfg
	return holdout.Task{
		Spec:        l.spec(),
		Rows:        l.all,
		Validation:  l.choosing,
		Groups:      l.groups,
		Rehearsed:   l.rehearsed,
		WasNoBetter: l.rehearsal != nil && l.origin.IsNoBetter,
		Codes:       len(cfg.Codes) > 0,
		Seed:        cfg.Seed,
	}
}
