package backprop

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
)

// This file readies a model and a row for a step of Train. A model may need scales for its first
// row, rows of weights for new categories, or answers below zero. Each changes its shape, so it is done
// on a copy, which the network takes only if the step succeeds.

// isReadyFor reports whether m, which has a profile, can step on a row as it is.
func (m *model) isReadyFor(input, target []float64) bool {
	return m.wantedRoom(input) == nil && !m.isBelowFloor(target)
}

// readyFor returns m, or a copy of it that can step on a row.
func (m *model) readyFor(input, target []float64) *model {
	if m.profile == nil {
		m = m.withProfile()
	}
	if room := m.wantedRoom(input); room != nil {
		m = m.withRoom(room)
	}
	if m.isBelowFloor(target) {
		m = m.withoutFloor()
	}
	return m
}

// isBelowFloor reports whether a target is negative while m's answers stop at zero.
func (m *model) isBelowFloor(target []float64) bool {
	scale := m.cfg.TargetScale
	return scale != nil && scale.steps.NotNegative && slices.ContainsFunc(target, isNegative)
}

// withoutFloor returns a copy of m whose answers may be negative.
func (m *model) withoutFloor() *model {
	next := &model{cfg: m.cfg.clone(), history: m.history, profile: m.profile.CloneInto(nil)}
	next.cfg.TargetScale.steps.NotNegative = false
	next.engine = m.engine.CloneAs(next.spec())
	return next
}

// withProfile returns a copy of m that has an empty profile. If its weights are still those of
// the seed, each scale that the caller left open follows the rows from now on.
func (m *model) withProfile() *model {
	next := &model{cfg: m.cfg.clone(), history: m.history}
	c := &next.cfg
	next.profile = profile.New(m.engine.Frame().Inputs, c.profiledTargets())
	next.profile.IsPartial = m.touched
	next.touched = true
	if !m.touched {
		// Weights folds these scales in, and an offset needs a bias to fold into.
		c.forgetScales(m.learned)
		if c.InputScale == nil {
			c.InputScale = &Normalizer{next.profile.StartInputs(!c.NoBias)}
			next.learned.inputs = true
		}
		if c.TargetScale == nil && c.scalesTargets() {
			c.TargetScale = &Normalizer{next.profile.StartTargets(!c.NoBias && c.Output == Linear)}
			next.learned.targets = true
		}
	}
	next.engine = m.engine.CloneAs(next.spec())
	return next
}

// wantedRoom returns nil if m has room for the categories of input. Otherwise it returns, for each
// column, the Hashed that it should have, or 0 to leave it alone.
func (m *model) wantedRoom(input []float64) (room []int) {
	if len(input) != len(m.cfg.Columns) {
		return nil
	}
	e := m.engine.Frame().Inputs
	added := 0
	for j, x := range input {
		f := &e.Fields[j]
		if f.Dense >= 0 || !category.IsCategory(x) {
			continue
		}
		hashed := m.profile.Room(e, j, x, m.cfg.Layers[1])
		if hashed == 0 || !m.cfg.allowsWidth(e.Dense+e.Slots+added+hashed-f.Others()) {
			continue
		}
		if room == nil {
			room = make([]int, len(input))
		}
		room[j] = hashed
		added += hashed - f.Others()
	}
	return room
}

// withRoom returns a copy of m that has the room that wantedRoom asked for. It answers as m does,
// since each new row of weights starts as the one that its categories had.
func (m *model) withRoom(room []int) *model {
	next := &model{cfg: m.cfg.clone(), history: m.history, profile: m.profile.CloneInto(nil)}
	for j, hashed := range room {
		if hashed > 0 {
			next.cfg.Columns[j].Hashed = hashed
			next.profile.Inputs.Columns[j].Grows = true
		}
	}
	next.engine = engine.New(next.spec())
	from, to := m.engine.Frame(), next.engine.Frame()
	next.engine.SetWeights(prepare.Carry(m.engine.Weights(), m.cfg.Layers, m.cfg.NoBias, from, to, true))
	next.profile.Recode(from.Inputs, to.Inputs)
	return next
}

// gains returns how fast the categories and cycles of input should learn; see engine.Rule. A caller who
// chose the rate or the scale gets no such help, and nor do weights whose rows were never counted.
func (m *model) gains(input []float64) []float64 {
	e := m.engine.Frame().Inputs
	isHelped := !m.ownRate && e.Scale.IsLearned() && !m.profile.IsPartial
	if !isHelped && e.Cycles == nil {
		return nil
	}
	if m.use.gains == nil {
		m.use.gains = make([]float64, e.Lookups)
	}
	if isHelped {
		m.profile.Gains(m.use.gains, e, input)
	} else {
		clear(m.use.gains)
	}
	m.profile.HoldCycles(m.use.gains, e, input)
	return m.use.gains
}

// novelInputs returns the inputs of a row that are not numbers like the earlier ones.
func (m *model) novelInputs(input []float64) []int {
	if m.use.novel == nil {
		m.use.novel = make([]int, 0, len(input))
	}
	return m.profile.Novel(m.use.novel, input)
}

// checkNumbers refuses a number from Category in a column of numbers. Only a column whose own
// values are nearly as large may have one by chance.
func (m *model) checkNumbers(input []float64, novel []int) error {
	for _, j := range novel {
		if !category.IsCategory(input[j]) || columnAt(m.cfg.Columns, j).isCategorical() {
			continue
		}
		offset, scale := m.engine.Frame().Inputs.Scale.Affine(j)
		if max(math.Abs(offset)+math.Abs(scale), m.profile.Inputs.Ranges[j].Max) < hugeNumber {
			return errorf(ErrValue, "%s holds a number from Category, but the network takes numbers there; give its entry in Config.Columns some Categories or Hashed",
				describeInput(j, m.cfg.Features))
		}
	}
	return nil
}
