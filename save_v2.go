package backprop

import (
	"cmp"
	"math"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
)

// This file reads what format version 2 has between the configuration and the weights, and makes
// today's model of it. docs/format.md gives the layout.

type v2Header struct {
	HasColumns, HasTails, HasKnots, HasRanges bool
	Touched, LearnedInputs, LearnedTargets    bool
	Inputs, Targets                           v2RunningHeader
	Rows, Penalty                             float64 // of the last fit
	Steps                                     int64
	_                                         [4]int64
}

// A running scale standardised the values for the engine, unless it was dormant.
type v2RunningHeader struct{ Present, Centred, Dormant bool }

type v2RunningColumn struct {
	Offset, Scale float64 // a Scale of 0 took every value to 0
	_             [15]float64
}

type v2ColumnHeader struct {
	Optional   bool
	Categories uint32
}

type v2Range struct {
	Min, Max, Mean float64 // Mean is NaN if no fit found it
	HasGaps        bool
}

// A v2State is what training kept between calls.
type v2State struct {
	v2Header
	ranges          []v2Range
	inputs, targets []v2RunningColumn
}

// decodeV2 reads the rest of a file whose configuration has been read.
func (r fileReader) decodeV2(c Config, room *int) *model {
	var s v2State
	r.Fixed(&s.v2Header)
	if s.HasColumns {
		c.Columns = r.columns(c.inputs(), room, func() columnHeader {
			var h v2ColumnHeader
			r.Fixed(&h)
			return columnHeader{Optional: h.Optional, Categories: h.Categories}
		})
	}
	r.curves(&c, s.HasTails, s.HasKnots, 0)
	s.ranges = readList[v2Range](r, s.HasRanges, c.inputs())
	s.inputs = readList[v2RunningColumn](r, s.Inputs.Present, c.inputs())
	s.targets = readList[v2RunningColumn](r, s.Targets.Present, c.outputs())
	if r.Err() == nil && !s.isConsistent(&c) {
		r.Refuse(inconsistentState)
	}
	if r.Err() != nil {
		return nil
	}
	if s.Inputs.Present {
		c.InputScale = r.v2Scale(s.inputs, s.Inputs, true)
		c.InputScale.steps.Shares = c.Shares
	}
	if s.Targets.Present {
		c.TargetScale = r.v2Scale(s.targets, s.Targets, false)
	}
	m := r.model(c)
	if m != nil {
		s.restore(m)
	}
	return m
}

func (s *v2State) isConsistent(c *Config) bool {
	const mostRows = 1 << 60
	hasRun := s.Touched && s.HasRanges && s.Steps > 0
	for _, r := range s.ranges {
		if math.IsInf(r.Mean, 0) || !isFinite(r.Min/2+r.Max/2) && !(r.Min > r.Max) {
			return false
		}
	}
	return (!s.Inputs.Present || hasRun && c.InputScale == nil) &&
		(!s.Targets.Present || hasRun && c.TargetScale == nil && c.scalesTargets()) &&
		s.Steps >= 0 && s.Steps < mostRows && s.Rows >= 0 && s.Rows < mostRows && s.Penalty >= 0
}

// v2Scale returns the scale that does what a running one did. Its knees lie beyond any value,
// until Train first reviews them.
func (r fileReader) v2Scale(columns []v2RunningColumn, h v2RunningHeader, hasTails bool) *Normalizer {
	const farOff = math.MaxFloat64 / 4
	s := prepare.Scale{KeepsUnits: true}
	for _, c := range columns {
		if h.Dormant {
			c = v2RunningColumn{Scale: 1}
		}
		s.Offsets = append(s.Offsets, c.Offset)
		s.Scales = append(s.Scales, cmp.Or(c.Scale, 1))
		switch {
		case hasTails && c.Scale == 0:
			s.Tails = append(s.Tails, prepare.Tail{})
		case hasTails:
			s.Tails = append(s.Tails, prepare.Tail{Lo: -farOff, Hi: farOff})
		}
	}
	r.refuseIf(checkScales(s.Offsets, s.Scales))
	return &Normalizer{s}
}

// restore gives m, which has its scales and weights, the rest of the state.
func (s *v2State) restore(m *model) {
	c, frame := &m.cfg, m.engine.Frame()
	m.touched = s.Touched
	m.learned = learnedScales{s.LearnedInputs || s.Inputs.Present, s.LearnedTargets || s.Targets.Present}
	m.origin.IsGiven = s.Touched // its profile is a guess
	if !s.Touched || !s.HasRanges {
		return
	}

	sketches := make([]profile.Sketch, len(s.ranges))
	for j, r := range s.ranges {
		sketches[j] = profile.Sketch{Min: r.Min, Max: r.Max, Typical: r.Mean, HasGaps: r.HasGaps}
		if math.IsNaN(r.Mean) {
			sketches[j].Typical = r.Min/2 + r.Max/2
		}
	}
	rows := cmp.Or(int64(s.Rows)+s.Steps, givenRows) // a fit may have left no count
	followsInputs := m.learned.inputs && frame.Inputs.Scale.IsLearned()
	followsTargets := m.learned.targets && frame.Targets.Scale.Scales != nil && c.scalesTargets()
	m.profile = profile.Assume(frame, c.profiledTargets(), rows, sketches, followsInputs, followsTargets)
	centresInputs := s.Inputs.Centred || !s.Inputs.Present
	centresTargets := s.Targets.Centred || !s.Targets.Present && c.Output == Linear
	m.profile.Anchor(frame, centresInputs, centresTargets)

	// A target that had been constant was answered with its offset, whatever the weights.
	for j, target := range s.targets {
		if target.Scale == 0 && !s.Targets.Dormant {
			m.engine.MapOutput(j, 0, 0)
			m.profile.Targets.Columns[j].Anchor = profile.Bulk{}
		}
	}
}
