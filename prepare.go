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

// forgetRoom takes away the rows of weights that training made for unlisted categories.
func (c *Config) forgetRoom(p *profile.Profile) {
	for j := 0; p != nil && j < len(c.Columns); j++ {
		if p.Inputs.Columns[j].Grows {
			c.Columns[j].Hashed = 0
			c.Columns[j].stayCategorical()
		}
	}
}

// stayCategorical keeps a column that has lost all its categories from standing for numbers.
func (c *Column) stayCategorical() {
	if !c.isCategorical() {
		c.Categories = []string{""}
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

// adoptColumns adds to c's Columns the gaps, the times and the categories that d lists. Only a network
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
		merged[j].Time = ours.Time || theirs[j].Time && !ours.isCategorical()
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

// chooseCategories leaves in the Columns the names that enough different rows have, and those known
// before. It gives hashed slots to others that need weights.
func (l *lesson) chooseCategories(ctx context.Context, known []Column) error {
	c := &l.cfg
	if len(c.Columns) == 0 {
		return nil
	}
	counts := make([]int, len(c.Columns))
	for j, column := range known {
		counts[j] = len(column.Categories)
	}
	choices, err := prepare.ChooseCategories(ctx, l.own.InputData(), l.own.Targets, c.encodedColumns(), counts)
	if err != nil {
		return err
	}
	l.grown = make([]bool, len(choices))
	for j, choice := range choices {
		column, kept := &c.Columns[j], columnAt(known, j).Categories
		if !column.isCategorical() {
			continue
		}
		names := slices.Clone(kept)
		for _, place := range choice.Listed {
			names = append(names, column.Categories[place])
		}
		column.Categories = names
		if column.Hashed == 0 && choice.Hashed > 0 {
			column.Hashed, l.grown[j] = choice.Hashed, true
		}
		column.stayCategorical()
	}
	return c.checkEncoding()
}

// scalesTargets reports whether a nil TargetScale is learned: the weights can make up for a factor
// on the output.
func (c *Config) scalesTargets() bool {
	return c.Output == Linear || c.Output == ReLU || c.Output == LeakyReLU || c.Output == Exp && !c.NoBias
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
	r.Inputs, r.Targets = rows.InputData(), rows.TargetData()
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

// learnScales adds the caller's rows to the profile, and fills in the scales that are nil. One that
// was learned before stays, but for its columns that were constant. One that Train alone has kept
// gives way if the fit has more rows.
func (l *lesson) learnScales(ctx context.Context, encoder *prepare.Encoder) error {
	c, p := &l.cfg, l.profile
	if p.Rows <= int64(len(l.own.Rows)) {
		c.forgetScales(l.trainsScales())
	}
	rows, err := c.describe(ctx, l.own)
	if err != nil {
		return err
	}
	if err := p.AddRows(ctx, encoder, rows); err != nil {
		return err
	}
	p.IsPartial = rows.InputStats == nil
	if l.rehearsal != nil { // the scales must suit these rows too
		rows, err = c.describe(ctx, l.all)
		if err != nil {
			return err
		}
	}

	switch {
	case c.InputScale == nil:
		scale := p.LearnInputs(nil)
		if c.scalesTargets() {
			err = p.Straighten(ctx, &scale, rows)
		}
		p.LevelTimes(&scale, rows)
		c.InputScale = &Normalizer{scale}
	case l.learned.inputs && c.InputScale.steps.IsLearned():
		scale := p.LearnInputs(&c.InputScale.steps)
		p.LevelTimes(&scale, rows)
		c.InputScale = &Normalizer{scale}
	}

	// An output that bends at zero keeps its zero.
	isOpen := c.TargetScale == nil || l.learned.targets && !c.TargetScale.isIdentity()
	if isOpen && rows.TargetStats != nil {
		c.TargetScale = &Normalizer{p.LearnTargets(c.TargetScale.orZero(), rows.TargetStats, c.Output == Linear)}
	}
	l.setFloor()
	in, target := c.InputScale.orZero(), c.TargetScale.orZero()
	return cmp.Or(err, checkScales(in.Offsets, in.Scales), checkScales(target.Offsets, target.Scales))
}

// setFloor has the answers stop at zero where Learn may choose that, for as long as training has seen no
// negative target.
func (l *lesson) setFloor() {
	if scale := l.cfg.TargetScale; !scale.isIdentity() {
		isWanted := scale.steps.NotNegative || l.origin.HasOpenOutput && l.cfg.Output == Linear && !l.keepsWeights
		scale.steps.NotNegative = isWanted && !l.profile.HasNegativeTarget()
	}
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
