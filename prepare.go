package backprop

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
)

// This file decides what a model learns about its raw columns, and when. Package prepare
// does the learning.

// startFit returns the copy of m that a fit to data trains, and the rows for it. The copy has
// the names, encoding and scales that the data gives it, and answers as m does as far as
// those allow. If anew, it has random weights and forgets whatever m learned.
func (m *model) startFit(ctx context.Context, data Dataset, anew bool) (*model, *engine.Samples, error) {
	start := &model{cfg: m.cfg.clone(), touched: true, learned: m.learned}
	cfg, online, isNew := &start.cfg, m.engine.Online().Clone(), anew || !m.touched
	if anew {
		online = engine.Online{}
		cfg.forgetScales(m.learned)
	} else if start.experience = m.experience; online.Seen != nil { // otherwise the steps are not all that it knows
		start.experience.rows += float64(online.Steps)
	}
	start.learned = learnedScales{m.learned.inputs || cfg.InputScale == nil, m.learned.targets || cfg.TargetScale == nil}

	cfg.adoptNames(data)
	known := cfg.Columns
	if err := cfg.adoptColumns(data, !m.touched); err != nil {
		return nil, nil, err
	}
	rows, err := cfg.lineUp(data)
	if err != nil {
		return nil, nil, err
	}
	seen, err := start.learnInputs(ctx, rows, online)
	if err == nil {
		err = cfg.learnTargets(rows, online)
	}
	if err != nil {
		return nil, nil, cfg.explainLearning(ctx, rows, err)
	}
	if err := cfg.dropRareCategories(ctx, rows, known, isNew); err != nil {
		return nil, nil, err
	}
	*cfg = cfg.settled()
	if err := cfg.checkEncoding(); err != nil {
		return nil, nil, err
	}

	start.engine = engine.New(cfg.spec())
	if isNew {
		start.engine.Randomize(cfg.Seed)
	} else {
		start.engine.SetWeights(prepare.Carry(m.engine.Weights(), cfg.Layers, cfg.NoBias, m.engine.Frame(), start.engine.Frame(), false))
	}
	start.engine.SetOnline(engine.Online{Seen: seen})
	return start, rows.Use(cfg.spec(), rows.Rows), nil
}

// learnedScales says which scales came from a fit, and not from the caller.
type learnedScales struct{ inputs, targets bool }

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
		merged[j] = Column{ours.Categories, ours.Optional || theirs[j].Optional}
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
// before stay too, unless the weights are new and they are many.
func (c *Config) dropRareCategories(ctx context.Context, rows *engine.Samples, known []Column, isNew bool) error {
	if len(c.Columns) == 0 {
		return nil
	}
	chosen, err := prepare.ChooseCategories(ctx, inputData(rows), c.encodedColumns())
	for j := 0; err == nil && j < len(c.Columns); j++ {
		column, kept := &c.Columns[j], columnAt(known, j).Categories
		if !column.isCategorical() {
			continue
		}
		if isNew && len(kept) > prepare.FewCategories {
			kept = nil
		}
		names := slices.Clone(kept)
		for _, place := range chosen[j] {
			if place >= len(kept) {
				names = append(names, column.Categories[place])
			}
		}
		if column.Categories = names; len(names) == 0 {
			column.Categories = []string{""} // an empty list would mean numbers
		}
	}
	return err
}

func inputData(s *engine.Samples) prepare.Data {
	return prepare.Data{Table: s.Inputs, Rows: s.Rows, RowWeights: s.RowWeights}
}

// keepsRunning reports whether a running scale rests on more rows than a fit brings.
func keepsRunning(r *prepare.Running, online engine.Online, rows *engine.Samples) bool {
	return r != nil && !r.Dormant && online.Steps > int64(len(rows.Rows))
}

// learnInputs fills in an InputScale that is nil, or extends a learned one to columns that
// were constant. It returns what training has seen of the inputs, these rows included.
func (m *model) learnInputs(ctx context.Context, rows *engine.Samples, online engine.Online) ([]prepare.Range, error) {
	c := &m.cfg
	data, columns := inputData(rows), c.encodedColumns()
	stats, err := prepare.DescribeWithGaps(ctx, data, columns, false)
	if err != nil {
		if c.InputScale != nil && c.explainSamples(rows) == errScaledOverflow {
			return nil, ctx.Err() // the caller's scale can take what is too wide to describe
		}
		return nil, err
	}
	for j, s := range stats {
		if !columnAt(c.Columns, j).isCategorical() && c.InputScale == nil && category.IsCategory(s.Min) && category.IsCategory(s.Max) && s.Deviation > 0x1p44 {
			return nil, fmt.Errorf("%s holds numbers from Category; list its values in Dataset.Columns", describeInput(j, c.Features))
		}
	}
	seen := prepare.Widen(online.Seen, stats, columns)
	if keepsRunning(online.Inputs, online, rows) {
		c.InputScale = &Normalizer{online.Inputs.Freeze(online.Seen, c.Shares)}
	}
	if c.InputScale != nil && !(m.learned.inputs && c.InputScale.steps.IgnoresChange(seen)) {
		return seen, nil
	}
	if c.Shares {
		if stats, err = prepare.DescribeWithGaps(ctx, data, columns, true); err != nil {
			return nil, err
		}
	}
	var numbers *prepare.Table
	if c.scalesTargets() {
		numbers = &rows.Targets
	}
	scale, err := prepare.LearnInputs(ctx, data, columns, stats, c.Shares, numbers)
	if err != nil {
		return nil, err
	}
	if c.InputScale != nil {
		scale = c.InputScale.steps.Extend(scale, seen)
	}
	c.InputScale = &Normalizer{scale}
	return seen, checkScales(scale.Offsets, scale.Scales)
}

// scalesTargets reports whether a nil TargetScale is learned: a factor passes through the
// output's activation.
func (c *Config) scalesTargets() bool {
	return c.Output == Linear || c.Output == ReLU || c.Output == LeakyReLU
}

// learnTargets fills in a TargetScale that is nil. An output that bends at zero keeps its zero.
func (c *Config) learnTargets(rows *engine.Samples, online engine.Online) error {
	if c.TargetScale != nil || !c.scalesTargets() {
		return nil
	}
	if keepsRunning(online.Targets, online, rows) {
		c.TargetScale = &Normalizer{online.Targets.FreezeAffine()}
		return nil
	}
	scale, err := prepare.LearnTargets(prepare.Data{Table: rows.Targets, Rows: rows.Rows, RowWeights: rows.RowWeights}, c.Output == Linear)
	if err != nil {
		return err
	}
	c.TargetScale = &Normalizer{scale}
	return checkScales(scale.Offsets, scale.Scales)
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

// startRunning returns the state for the first step of an untouched network, in which each
// scale that is nil follows the rows. Offsets need a bias to fold into. Beside a scale that
// the caller gave, the other stays out of the way unless it is needed.
func (c *Config) startRunning() engine.Online {
	online := engine.Online{Seen: prepare.NewRanges(c.inputs())}
	if c.InputScale == nil {
		online.Inputs = prepare.NewRunning(c.inputs(), !c.NoBias, c.TargetScale != nil)
	}
	if c.TargetScale == nil && c.scalesTargets() {
		online.Targets = prepare.NewRunning(c.outputs(), !c.NoBias && c.Output == Linear, c.InputScale != nil)
	}
	return online
}

func (m *model) hasRunningScale() bool {
	online := m.engine.Online()
	return online.Inputs != nil || online.Targets != nil
}

// weights returns the weights as they act under m.cfg: with any running scale folded in.
func (m *model) weights() []float64 {
	if !m.hasRunningScale() {
		return m.engine.Weights()
	}
	cfg := &m.cfg
	plain := prepare.Frame{Inputs: cfg.encoder(), Targets: prepare.NewEncoder(cfg.TargetScale.orZero(), nil, cfg.outputs())}
	return prepare.Carry(m.engine.Weights(), cfg.Layers, cfg.NoBias, m.engine.Frame(), plain, true)
}

// gap returns what stands for a missing value in a column: NaN if it is Optional, and
// otherwise what was typical in training.
func (m *model) gap(j int) (float64, error) {
	column, scale, online := columnAt(m.cfg.Columns, j), m.cfg.settled().InputScale.steps, m.engine.Online()
	switch {
	case column.Optional:
		return math.NaN(), nil
	case column.isCategorical():
		return Category("\x00"), nil // no text gives this one, so it counts as new
	case scale.Tails != nil && !scale.Shares:
		return scale.Raw(j, 0), nil
	case online.Inputs != nil && !scale.Shares:
		return online.Inputs.Columns[j].Mean, nil
	case online.Seen != nil && online.Seen[j].Min <= online.Seen[j].Max:
		return online.Seen[j].Typical(), nil
	}
	return 0, errorf(ErrValue, "%s has no value, and the network knows no typical one; give it one", describeInput(j, m.cfg.Features))
}

// Outside returns the indexes of the inputs of a row that lie outside what training saw: a
// number beyond the least or the greatest, a category that is not in Config.Columns, or a gap
// where there was none. The network still answers such a row, but by guessing.
//
// It returns [ErrValue] for a row that [Network.Query] would refuse, and for a network that
// does not know its training rows, as after [ReadONNX].
func (n *Network) Outside(input []float64) ([]int, error) {
	s := n.rlock()
	defer n.runlock(s)
	m := s.model
	if err := m.checkLength(input); err != nil {
		return nil, err
	}
	if err := checkCells(input, m.cfg.Columns, m.cfg.Features); err != nil {
		return nil, err
	}
	seen, fields := m.engine.Online().Seen, m.engine.Frame().Inputs.Fields
	if seen == nil {
		return nil, errorf(ErrValue, "the network was given its weights, so it does not know what training saw; Fit it, or copy a fitted one with Clone")
	}
	var outside []int
	for j, x := range input {
		isInside := seen[j].Holds(x)
		if f := &fields[j]; f.Dense < 0 && !math.IsNaN(x) {
			isInside = f.Slot(x) != f.OtherSlot
		}
		if !isInside {
			outside = append(outside, j)
		}
	}
	return outside, nil
}
