package prepare

import "math"

// A Frame is what a network's weights are relative to: how its rows are encoded, and its
// targets scaled.
type Frame struct {
	Inputs, Targets *Encoder
	IsExp           bool // the outputs are the exponentials of their sums, and their scale has no offsets
}

// OnSums returns the line that an output's sum must follow for the output to follow the given one.
func (f Frame) OnSums(ratio, shift float64) (float64, float64) {
	if f.IsExp {
		return 1, math.Log(ratio)
	}
	return ratio, shift
}

// MostSteepening is the most that weights grow by to make up for a change of scale.
const MostSteepening = 4

// Carry returns weights for one frame as weights for another, of the same raw columns. They
// go layer by layer and unit by unit, each unit's bias first; layers counts raw columns.
//
// The function stays the same as far as offsets and scales go, and a new category starts as
// the others were. But unless exact is set, a scale that has changed greatly leaves its weights
// as they are: to undo it they would have to be huge or tiny, which is a poor start for training.
func Carry(weights []float64, layers []int, noBias bool, from, to Frame, exact bool) []float64 {
	biases := 1
	if noBias {
		biases = 0
	}
	// A value that is v by the scale have is ratio·v + shift by the scale want.
	convert := func(want, have *Scale, j int) (ratio, shift float64) {
		wantOffset, factor := want.Factor(j)
		offset, scale := have.Affine(j)
		const near = MostSteepening
		if ratio, shift = scale*factor, (offset-wantOffset)*factor; exact || ratio >= 1.0/near && ratio <= near && math.Abs(shift) <= near {
			return ratio, shift
		}
		return 1, 0
	}
	a, b := from.Inputs, to.Inputs
	oldWidth, width := biases+a.Dense+a.Slots, biases+b.Dense+b.Slots
	carried := append(make([]float64, layers[1]*width), weights[layers[1]*oldWidth:]...)
	sources := slotSources(a, b)
	for unit := range layers[1] {
		old, now := weights[unit*oldWidth:][:oldWidth], carried[unit*width:][:width]
		copy(now, old[:biases])
		slots := now[biases+b.Dense:]
		for slot, source := range sources {
			if source >= 0 {
				slots[slot] = old[biases+a.Dense+source]
			}
		}
		for j := range b.Fields {
			f := &b.Fields[j]
			if f.Dense < 0 || a.Scale.Ignores(j) && !b.Scale.Ignores(j) {
				continue
			}
			ratio, shift := convert(&a.Scale, &b.Scale, j)
			w := old[biases+f.Dense]
			if now[biases+f.Dense] = w * ratio; !noBias {
				if now[0] += w * shift; f.GapSlot >= 0 {
					slots[f.GapSlot] -= w * shift // a gap is 0 in either frame
				}
			}
		}
	}

	last := len(layers) - 1
	if last > 1 {
		width = biases + layers[last-1]
	}
	for j := range layers[last] {
		unit := carried[len(carried)-(layers[last]-j)*width:][:width]
		ratio, shift := to.OnSums(convert(&to.Targets.Scale, &from.Targets.Scale, j))
		for i := range unit {
			unit[i] *= ratio
		}
		if !noBias {
			unit[0] += shift
		}
	}
	return carried
}

// slotSources returns, for each slot of b, the slot of a that it starts from, or −1.
func slotSources(a, b *Encoder) []int {
	sources := make([]int, b.Slots)
	for j := range b.Fields {
		old, f := &a.Fields[j], &b.Fields[j]
		for slot := f.FirstSlot; slot < f.EndSlot; slot++ {
			switch place := slot - f.FirstSlot; {
			case slot == f.GapSlot && old.Optional:
				sources[slot] = old.GapSlot
			case slot == f.GapSlot:
				sources[slot] = old.OtherSlot
			case place < len(f.Categories):
				sources[slot] = old.Slot(f.Categories[place])
			case place < len(f.Knots) && len(old.Knots) == len(f.Knots):
				sources[slot] = old.FirstSlot + place
			case f.IsCategorical(): // the slots for others only ever multiply
				sources[slot] = old.OtherSlot + (slot-f.OtherSlot)%old.Others()
			default:
				sources[slot] = -1
			}
		}
		for kind, c := range f.Cycles {
			for step := 0; old.Time && step < c.Steps; step++ {
				sources[c.Slots.From+step] = old.Cycles[kind].Slots.From + step
			}
		}
	}
	for i, d := range b.Differences { // a has the same, as only a fit from new weights changes them
		for k := range d.Knots {
			sources[d.Slots.From+k] = a.Differences[i].Slots.From + k
		}
	}
	return sources
}
