package train

import (
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
)

// A Layer is a part of a network's Weights: for each unit, any bias and then its inputs'.
type Layer struct {
	Units, PerUnit int
	weights        []float64
}

// Unit returns the weights of a unit.
func (l Layer) Unit(u int) []float64 { return l.weights[u*l.PerUnit:][:l.PerUnit] }

// Layers cuts weights into layers. The first takes what the others leave, as an input may
// have several weights in a unit.
func Layers(spec engine.Spec, weights []float64) []Layer {
	layers := make([]Layer, len(spec.Functions))
	for i := len(layers) - 1; i >= 0; i-- {
		units, perUnit := spec.Layers[i+1], spec.Layers[i]
		if i == 0 {
			perUnit = len(weights) / units
		} else if !spec.NoBias {
			perUnit++
		}
		first := len(weights) - units*perUnit
		layers[i] = Layer{Units: units, PerUnit: perUnit, weights: weights[first:]}
		weights = weights[:first]
	}
	return layers
}

// A Start describes the random weights from which a policy sets out.
type Start struct {
	// These are factors on Glorot's weights: the first layer's for the dense inputs and for the
	// slots, and those of all other layers.
	InputGain, SlotGain, LaterGain float64

	// OutputBiases, unless nil, are the sums that give the constant answer.
	OutputBiases []float64
}

// Apply gives a network its first weights.
func (s Start) Apply(net engine.Network, seed uint64) {
	spec, slots := net.Spec(), net.Frame().Inputs.Slots
	net.Randomize(seed)
	net.Adjust(func(weights []float64) {
		layers := Layers(spec, weights)
		for i, l := range layers {
			for u := range l.Units {
				unit := l.Unit(u)
				switch {
				case i == 0:
					scale(unit[:len(unit)-slots], s.InputGain)
					scale(unit[len(unit)-slots:], s.SlotGain)
				case i < len(layers)-1:
					keepSignal(unit, spec.Functions[i-1], spec.NoBias)
					fallthrough
				default:
					scale(unit, s.LaterGain)
				}
			}
		}
		for u := 0; u < len(s.OutputBiases) && !spec.NoBias; u++ {
			layers[len(layers)-1].Unit(u)[0] = s.OutputBiases[u]
		}
	})
}

// keepSignal changes the weights of a unit that follows a function, so that a signal keeps its
// size through many layers.
func keepSignal(unit []float64, below kernel.Function, noBias bool) {
	switch below {
	case kernel.Tanh, kernel.Identity:
	case kernel.Sigmoid:
		scale(unit, 4) // its slope is a quarter
	default:
		scale(unit, math.Sqrt2) // a rectifier passes half of the variance (He et al., 2015)
	}
	if noBias {
		return
	}
	unit[0] = 0 // biases would add up and drown the signal
	if below == kernel.Sigmoid {
		unit[0] = -kernel.Sum(unit) / 2
	}
}

func scale(weights []float64, factor float64) {
	for i := range weights {
		weights[i] *= factor
	}
}

// Revive gives new random inputs to the hidden units that a penalty has shrunk to nothing. They have
// no gradient, so later steps could not use them. Their outputs get the weight zero, which leaves the
// answers as they were.
func Revive(net engine.Network, seed uint64) {
	const negligible = 1e-13 // a sum of squares; larger weights can grow back
	weights, fresh := net.Weights(), net.CloneAs(net.Spec())
	Start{InputGain: 1, SlotGain: 1, LaterGain: 1}.Apply(fresh, seed)
	layers, spares := Layers(net.Spec(), weights), Layers(net.Spec(), fresh.Weights())
	// All are found first, since a revived unit takes input from revived ones.
	dead := make([][]int, len(layers)-1)
	for i := range dead {
		for u := range layers[i].Units {
			if in, out := Strengths(layers, i, u); in < negligible && out < negligible {
				dead[i] = append(dead[i], u)
			}
		}
	}
	for i, units := range dead {
		next := layers[i+1]
		for _, u := range units {
			copy(layers[i].Unit(u), spares[i].Unit(u))
			for v := range next.Units {
				next.Unit(v)[next.PerUnit-layers[i].Units+u] = 0
			}
		}
	}
	net.SetWeights(weights)
}

// Strengths returns the sums of the squared weights into and out of unit u of a hidden layer.
func Strengths(layers []Layer, i, u int) (in, out float64) {
	next := layers[i+1]
	for v := range next.Units {
		w := next.Unit(v)[next.PerUnit-layers[i].Units+u]
		out += w * w
	}
	return kernel.Dot(layers[i].Unit(u), layers[i].Unit(u)), out
}
