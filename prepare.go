package backprop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
)

// This file decides what a fit learns about the raw columns. Package profile does the learning.

// startFit returns the copy of m that a fit to data trains, and the rows for it. The copy has
// the names, encoding and scales that the data gives it, and answers as m does as far as
// those allow. If anew, it has random weights and forgets whatever m learned.
func (m *model) startFit(ctx context.Context, data Dataset, anew bool) (*model, *engine.Samples, error) {
	start := &model{cfg: m.cfg.clone(), history: m.history}
	cfg, isNew := &start.cfg, anew || !m.touched
	if isNew {
		start.experience = experience{}
		cfg.forgetScales(m.learned)
		cfg.forgetRoom(m.profile)
	} else if p := m.profile; p != nil && !p.IsPartial { // otherwise the steps are not all that it knows
		start.experience.Rows += float64(p.Rows - p.FittedRows)
	}
	start.touched = true
	start.learned = m.learned.orOpen(cfg)

	cfg.adoptNames(data)
	known := cfg.Columns
	if err := cfg.adoptColumns(data, !m.touched); err != nil {
		return nil, nil, err
	}
	rows, err := cfg.lineUp(data)
	if err != nil {
		return nil, nil, err
	}
	if err := cfg.dropRareCategories(ctx, rows, known); err != nil {
		return nil, nil, err
	}
	if err := cfg.checkEncoding(); err != nil {
		return nil, nil, err
	}
	encoder := cfg.encoder()
	start.profile = profile.New(encoder, cfg.profiledTargets())
	if !isNew && m.profile != nil {
		m.profile.CloneInto(start.profile).Recode(m.engine.Frame().Inputs, encoder)
	}
	if err := start.learnScales(ctx, encoder, rows); err != nil {
		return nil, nil, cfg.explainLearning(ctx, rows, err)
	}
	*cfg = cfg.settled()

	start.engine = engine.New(cfg.spec())
	if isNew {
		start.engine.Randomize(cfg.Seed)
	} else {
		start.engine.SetWeights(prepare.Carry(m.engine.Weights(), cfg.Layers, cfg.NoBias, m.engine.Frame(), start.engine.Frame(), false))
	}
	return start, rows.Use(cfg.spec(), rows.Rows), nil
}

// forgetRoom takes away the rows of weights that Train made for new categories.
func (c *Config) forgetRoom(p *profile.Profile) {
	for j := 0; p != nil && j < len(c.Columns); j++ {
		if p.Inputs.Columns[j].Grows {
			c.Columns[j].Hashed = 0
		}
	}
}

func (c *Config) forgetScales(learned learnedScales) {
	if learned.inputs {
		c.InputScale = nil
	}
	if learned.targets {
		c.TargetScale = nil
	}
}

// adoptColumns adds to c's Columns the gaps and the categories that d lists. Only a network
// that has not yet taken its inputs for numbers can turn them into categories.
func (c *Config) adoptColumns(d Dataset, isUntouched bool) error {
	if err := d.check(); err != nil {
		return err
	}
	theirs, err := c.arrangeColumns(d)
	if err != nil || !slices.ContainsFunc(theirs, Column.isSpecial) {
		return err
	}
	isOpen, merged := isUntouched && len(c.Columns) == 0, make([]Column, c.inputs())
	for j := range merged {
		ours := columnAt(c.Columns, j)
		merged[j] = ours
		merged[j].Optional = ours.Optional || theirs[j].Optional
		if isOpen {
			merged[j].Hashed = theirs[j].Hashed
		}
		if isOpen || ours.isCategorical() {
			listed := make(map[float64]bool, len(ours.Categories))
			for _, name := range ours.Categories {
				listed[Category(name)] = true
			}
			added := slices.DeleteFunc(slices.Clone(theirs[j].Categories), func(name string) bool { return listed[Category(name)] })
			merged[j].Categories = slices.Concat(ours.Categories, added)
		}
	}
	c.Columns = merged
	return c.checkShares()
}

// dropRareCategories leaves in c's Columns the categories that deserve weights. Those known
// before stay too.
func (c *Config) dropRareCategories(ctx context.Context, rows *engine.Samples, known []Column) error {
	if len(c.Columns) == 0 {
		return nil
	}
	chosen, err := prepare.ChooseCategories(ctx, inputData(rows), c.encodedColumns())
	for j := 0; err == nil && j < len(c.Columns); j++ {
		column, kept := &c.Columns[j], columnAt(known, j).Categories
		if !column.isCategorical() {
			continue
		}
		names := slices.Clone(kept)
		for _, place := range chosen[j] {
			if place >= len(kept) {
				names = append(names, column.Categories[place])
			}
		}
		column.Categories = names
		if !column.isCategorical() {
			column.Categories = []string{""} // an empty list would mean numbers
		}
	}
	return err
}

func inputData(s *engine.Samples) prepare.Data {
	return prepare.Data{Table: s.Inputs, Rows: s.Rows, RowWeights: s.RowWeights}
}

// scalesTargets reports whether a nil TargetScale is learned: a factor passes through the
// output's activation.
func (c *Config) scalesTargets() bool {
	return c.Output == Linear || c.Output == ReLU || c.Output == LeakyReLU
}

// profiledTargets returns how many targets a profile describes.
func (c *Config) profiledTargets() int {
	if c.scalesTargets() {
		return c.outputs()
	}
	return 0
}

// describe returns the rows of a fit as a profile takes them. A scale that the caller gave can take
// what is too wide to describe, so then those statistics may be missing.
func (c *Config) describe(ctx context.Context, rows *engine.Samples) (r profile.Rows, err error) {
	r.Inputs = inputData(rows)
	r.Targets = prepare.Data{Table: rows.Targets, Rows: rows.Rows, RowWeights: rows.RowWeights}
	isUsable := func(scale *Normalizer) bool { return scale != nil && c.explainSamples(rows) == errScaledOverflow }
	columns := c.encodedColumns()
	r.InputStats, err = prepare.DescribeWithGaps(ctx, r.Inputs, columns, false)
	if err == nil && c.settled().InputScale.steps.Shares {
		r.ShareStats, err = prepare.DescribeWithGaps(ctx, r.Inputs, columns, true)
	}
	if err != nil && !isUsable(c.InputScale) {
		return r, err
	}
	for j, s := range r.InputStats {
		holdsCategories := category.IsCategory(s.Min) && category.IsCategory(s.Max) && s.Deviation > hugeNumber
		if holdsCategories && c.InputScale == nil && !columnAt(c.Columns, j).isCategorical() {
			return r, fmt.Errorf("%s holds numbers from Category; list its values in Dataset.Columns", describeInput(j, c.Features))
		}
	}
	if c.scalesTargets() {
		r.TargetStats, err = prepare.Describe(rows.Targets, rows.RowWeights, prepare.Scale{})
		if err != nil && !isUsable(c.TargetScale) {
			return r, err
		}
	}
	return r, ctx.Err()
}

// learnScales adds the rows of a fit to m's profile, and fills in the scales that are nil. One that
// was learned before stays, but for its columns that were constant. One that Train alone has kept
// gives way if the fit has more rows.
func (m *model) learnScales(ctx context.Context, encoder *prepare.Encoder, samples *engine.Samples) error {
	c, p := &m.cfg, m.profile
	if p.Rows <= int64(len(samples.Rows)) {
		c.forgetScales(m.trainsScales())
	}
	rows, err := c.describe(ctx, samples)
	if err != nil {
		return err
	}
	if err := p.AddRows(ctx, encoder, rows); err != nil {
		return err
	}
	p.IsPartial = rows.InputStats == nil

	switch {
	case c.InputScale == nil:
		scale := p.LearnInputs(nil)
		if c.scalesTargets() {
			err = p.Straighten(ctx, &scale, rows)
		}
		c.InputScale = &Normalizer{scale}
	case m.learned.inputs && c.InputScale.steps.IsLearned():
		c.InputScale = &Normalizer{p.LearnInputs(&c.InputScale.steps)}
	}

	// An output that bends at zero keeps its zero.
	if isOpen := c.TargetScale == nil || m.learned.targets && !c.TargetScale.isIdentity(); isOpen && rows.TargetStats != nil {
		c.TargetScale = &Normalizer{p.LearnTargets(c.TargetScale.orZero(), rows, c.Output == Linear)}
	}
	in, target := c.InputScale.orZero(), c.TargetScale.orZero()
	return cmp.Or(err, checkScales(in.Offsets, in.Scales), checkScales(target.Offsets, target.Scales))
}

// explainLearning prefers a message that gives the row and the column's name.
func (c *Config) explainLearning(ctx context.Context, rows *engine.Samples, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	raw := *c
	raw.Float32, raw.InputScale, raw.TargetScale = false, nil, cmp.Or(c.TargetScale, &Normalizer{})
	if named := raw.explainSamples(rows); named != errScaledOverflow {
		return named
	}
	return errorf(ErrValue, "%s (while learning the scaling)", strings.TrimPrefix(err.Error(), ErrValue.Error()+": "))
}
