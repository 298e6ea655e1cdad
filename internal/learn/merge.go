package learn

import (
	"slices"

	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// An ensemble is a blend of members.
type ensemble struct {
	members []*member
	holdout.Blend
}

// newEnsemble leaves out the members that have no weight, unless that is all of them. It puts the shallow ones last,
// where their few deeper units do not shift the others' off the blocks that a query skips.
func newEnsemble(members []*member, b holdout.Blend) *ensemble {
	e := &ensemble{Offsets: b.Offsets}
	order := span.Indexes(len(members))
	slices.SortStableFunc(order, func(i, j int) int { return len(members[j].layers) - len(members[i].layers) })
	for _, i := range order {
		if b.Weights[i] > 0 {
			e.members, e.Weights = append(e.members, members[i]), append(e.Weights, b.Weights[i])
		}
	}
	if e.members == nil {
		e.members, e.Weights = members[:1], []float64{0}
	}
	return e
}

func (e *ensemble) shares() (shares []Share) {
	for i, m := range e.members {
		if i == 0 || m.recipe != e.members[i-1].recipe {
			shares = append(shares, Share{Name: m.recipe.name})
		}
		last := &shares[len(shares)-1]
		last.Members, last.Weight = last.Members+1, last.Weight+e.Weights[i]
	}
	return shares
}

// A Model is one network that answers as an ensemble does. Its first layer's sums are Biases
// plus the effect of each column.
type Model struct {
	Units   []int // of each layer that has weights
	Biases  []float64
	Effects []Effect
	Deeper  []float64 // the weights of the other layers: unit by unit, each unit's bias first

	Differences []prepare.Difference // of the last effects
}

// An Effect is what a column adds to the first layer's sums. Its slices have an entry for each unit.
type Effect struct {
	Slope []float64 // times a number

	// A number also adds the Levels of the two Knots around it, interpolated, or that of the
	// nearest if it lies beyond them. A category adds the level that it is the index of.
	Knots  []float64
	Levels [][]float64

	Gap []float64 // all that a gap adds
}

// merge sets the members' hidden layers side by side, with no weights between them, and blends
// their last layers.
func (e *ensemble) merge(columns []column, depth int) Model {
	model := Model{Units: make([]int, depth)}
	for _, c := range columns {
		if c.difference != nil {
			model.Differences = append(model.Differences, *c.difference)
		}
	}
	rest := make([][]float64, len(e.members)) // each member's weights from the layer in hand on
	layers := make([][]int, len(e.members))
	for i, m := range e.members {
		layers[i], rest[i] = m.atDepth(depth)
		for layer := range depth - 1 {
			model.Units[layer] += layers[i][1+layer]
		}
	}
	model.Units[depth-1] = len(e.Offsets)
	for layer, units := range model.Units {
		// A member's units start at first, and its inputs at firstInput.
		first, firstInput, isLast := 0, 0, layer == depth-1
		biases := make([]float64, units)
		var rows [][]float64 // by unit
		if layer == 0 {
			model.Biases, model.Effects = biases, e.newEffects(columns, units)
		} else {
			for range units {
				rows = append(rows, make([]float64, model.Units[layer-1]))
			}
		}
		if isLast {
			copy(biases, e.Offsets)
		}
		for i, m := range e.members {
			origins := m.origins()
			for unit := range layers[i][layer+1] {
				own := rest[i][:1+layers[i][layer]]
				if rest[i] = rest[i][len(own):]; isLast {
					own[0] -= origins[unit]
					for j := range own {
						own[j] *= e.Weights[i] * m.baseline.Deviation
					}
				}
				if biases[first+unit] += own[0]; layer == 0 {
					m.encoding.addEffects(&model, first+unit, own[1:])
				} else {
					copy(rows[first+unit][firstInput:], own[1:])
				}
			}
			if firstInput += layers[i][layer]; !isLast {
				first += layers[i][layer+1]
			}
		}
		for unit, row := range rows {
			model.Deeper = append(append(model.Deeper, biases[unit]), row...)
		}
	}
	return model
}

// atDepth returns the layers and weights of m with so many layers of weights. One that is a layer
// short passes its sums through pairs of ReLU units, as z = max(z, 0) − max(−z, 0).
func (m *member) atDepth(depth int) (layers []int, weights []float64) {
	if weights = m.net.Weights(); len(m.layers) > depth {
		return m.layers, weights
	}
	outputs := m.layers[2]
	for _, w := range weights[countWeights(m.layers[:2]):] {
		weights = append(weights, -w)
	}
	for k := range outputs {
		unit := make([]float64, 1+2*outputs)
		unit[1+k], unit[1+outputs+k] = 1, -1
		weights = append(weights, unit...)
	}
	return []int{m.layers[0], m.layers[1], 2 * outputs, outputs}, weights
}

// newEffects returns effects of zero, with every knot that any member has.
func (e *ensemble) newEffects(columns []column, units int) []Effect {
	effects := make([]Effect, len(columns))
	for j := range effects {
		var knots []float64
		for _, m := range e.members {
			knots = append(knots, m.encoding.fields[j].knots...)
		}
		if c := &columns[j]; c.difference != nil {
			knots = c.positions(len(c.difference.Knots) - 1)
		}
		slices.Sort(knots)
		effects[j] = Effect{Slope: make([]float64, units), Gap: make([]float64, units), Knots: slices.Compact(knots)}
		for range len(effects[j].Knots) + len(columns[j].counts) {
			effects[j].Levels = append(effects[j].Levels, make([]float64, units))
		}
	}
	return effects
}

// addEffects adds what a unit's weights make of each column to a unit of the model. It changes
// the weights.
func (e *encoding) addEffects(model *Model, unit int, weights []float64) {
	for i, scale := range e.scales {
		weights[i] /= scale
	}
	model.Biases[unit] -= kernel.Dot(e.centres, weights)
	for j := range e.fields {
		f, effect := &e.fields[j], &model.Effects[j]
		if f.gain == 0 {
			continue
		}
		own, gap := weights[f.first:f.end()], 0.0
		if f.isLookedUp() {
			own = weights[e.inputs()+f.slot:][:len(f.counts)+2]
		}
		if f.gaps > 0 {
			gap = own[len(own)-1]
		}

		// The average row's effect stands for whatever training never saw.
		average := kernel.Dot(e.centres[f.first:f.first+f.values], own)
		if f.isLookedUp() {
			for i, count := range f.counts {
				average += own[i] * float64(count) / float64(max(1, f.rows-f.gaps))
			}
		}
		if effect.Gap[unit] += gap; f.gaps == 0 || !f.isLookedUp() {
			effect.Gap[unit] += average
		}
		for i, count := range f.counts {
			if count > 0 {
				effect.Levels[i][unit] += own[i]
			} else {
				effect.Levels[i][unit] += average
			}
		}
		if f.counts != nil {
			continue
		}
		effect.Slope[unit] += own[0]
		full, below := 0, 0.0 // the pieces that end by a knot, and their weights' sum
		for i, knot := range effect.Knots {
			for ; full+1 < len(f.knots) && f.knots[full+1] <= knot; full++ {
				below += own[1+full]
			}
			if effect.Levels[i][unit] += below; full+1 < len(f.knots) && knot > f.knots[full] {
				effect.Levels[i][unit] += own[1+full] * (knot - f.knots[full]) / (f.knots[full+1] - f.knots[full])
			}
		}
	}
}

// Weights returns all the weights in the engine's order, for an encoder that has the model's
// knots wherever the model has any, and its differences. The effects after those of its columns are of its
// active cycles, and then of those.
func (m *Model) Weights(e *prepare.Encoder) []float64 {
	width := 1 + e.Dense + e.Slots
	weights := make([]float64, len(m.Biases)*width, len(m.Biases)*width+len(m.Deeper))
	add := func(input int, byUnit []float64) {
		for unit, w := range byUnit {
			weights[unit*width+1+input] += w
		}
	}
	add(-1, m.Biases)
	for j, effect := range m.Effects[:len(e.Fields)] {
		f := &e.Fields[j]
		if f.Dense >= 0 {
			add(f.Dense, effect.Slope)
		}
		for i, level := range effect.Levels {
			add(e.Dense+f.FirstSlot+i, level)
		}
		if f.Optional {
			add(e.Dense+f.GapSlot, effect.Gap)
		}
	}
	for i, c := range slices.Collect(e.ActiveCycles()) {
		effect, f := m.Effects[len(e.Fields)+i], &e.Fields[c.Column]
		for step, level := range effect.Levels {
			add(e.Dense+c.Slots.From+step, level)
		}
		if f.Optional {
			add(e.Dense+f.GapSlot, effect.Gap)
		}
	}
	for i, d := range e.Differences { // a gap uses no slot, so its effect goes into the biases
		effect := m.Effects[len(m.Effects)-len(e.Differences)+i]
		add(-1, effect.Gap)
		for k, level := range effect.Levels {
			for unit, w := range level {
				weights[unit*width+1+e.Dense+d.Slots.From+k] = w + float64(k)*effect.Slope[unit] - effect.Gap[unit]
			}
		}
	}
	return append(weights, m.Deeper...)
}
