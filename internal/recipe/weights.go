package recipe

import (
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
)

// A layer is a part of a network's Weights: for each unit, any bias and then its inputs'.
type layer struct {
	weights        []float64
	units, perUnit int
}

func (l layer) unit(u int) []float64 { return l.weights[u*l.perUnit:][:l.perUnit] }

// from returns where unit u keeps its weight for an input, out of so many.
func (l layer) from(input, inputs, u int) *float64 { return &l.unit(u)[l.perUnit-inputs+input] }

// layersOf cuts weights into layers. The first takes what the others leave, as an input may
// have several weights in a unit.
func layersOf(spec engine.Spec, weights []float64) []layer {
	layers := make([]layer, len(spec.Functions))
	for i := len(layers) - 1; i >= 0; i-- {
		units, size := spec.Layers[i+1], len(weights)
		if i > 0 {
			if size = units * spec.Layers[i]; !spec.NoBias {
				size += units
			}
		}
		layers[i] = layer{weights[len(weights)-size:], units, size / units}
		weights = weights[:len(weights)-size]
	}
	return layers
}

// Start gives a network the random weights from which the recipe sets out.
func (r *Recipe) Start(net engine.Network, spec engine.Spec, seed uint64) {
	net.Randomize(seed)
	net.Adjust(func(weights []float64) { keepSignal(spec, layersOf(spec, weights), r.Method == optimize.MethodLBFGS) })
}

// keepSignal scales random weights so that a signal keeps its size through many layers.
func keepSignal(spec engine.Spec, layers []layer, close bool) {
	for i, l := range layers[:len(layers)-1] {
		gain := 1.0
		switch {
		case i == 0:
			if close {
				gain = math.Pow(float64(l.perUnit+l.units)/float64(l.perUnit), 0.25)
			}
		case spec.Functions[i-1] == kernel.Sigmoid:
			gain = 4 // its slope is a quarter
		case spec.Functions[i-1] != kernel.Tanh && spec.Functions[i-1] != kernel.Identity:
			gain = math.Sqrt2 // a rectifier passes half of the variance (He et al., 2015)
		}
		for u := range l.units {
			unit := l.unit(u)
			for j := range unit {
				unit[j] *= gain
			}
			if i > 0 && !spec.NoBias { // biases would add up and drown the signal
				unit[0] = 0
				if spec.Functions[i-1] == kernel.Sigmoid {
					unit[0] = -kernel.Sum(unit) / 2
				}
			}
		}
	}
}

// Revive gives new random inputs to the hidden units that a penalty has shrunk to nothing.
// They have no gradient, so no later training could use them. Their outputs get the weight
// zero, which leaves the answers as they were.
func Revive(net engine.Network, spec engine.Spec, seed uint64) {
	const negligible = 1e-13 // a sum of squares; larger weights can grow back
	weights, fresh := net.Weights(), net.CloneAs(spec)
	new(Recipe).Start(fresh, spec, seed)
	layers, spares := layersOf(spec, weights), layersOf(spec, fresh.Weights())
	// From the inputs up, so that a revived unit may take input from revived ones.
	dead := make([][]int, len(layers)-1)
	for i := range dead {
		for u := range layers[i].units {
			if in, out := strengths(layers, i, u); in < negligible && out < negligible {
				dead[i] = append(dead[i], u)
			}
		}
	}
	for i, units := range dead {
		for _, u := range units {
			copy(layers[i].unit(u), spares[i].unit(u))
			for v := range layers[i+1].units {
				*layers[i+1].from(u, layers[i].units, v) = 0
			}
		}
	}
	net.SetWeights(weights)
}

// strengths returns the sums of the squared weights into and out of a hidden unit.
func strengths(layers []layer, i, u int) (in, out float64) {
	for v := range layers[i+1].units {
		w := *layers[i+1].from(u, layers[i].units, v)
		out += w * w
	}
	return kernel.Dot(layers[i].unit(u), layers[i].unit(u)), out
}

// looksTrained reports whether weights are clearly not random. Gradient descent grows a hidden
// unit's weights in and out together (Du, Hu and Lee, 2018), so their sizes come to correlate.
func looksTrained(spec engine.Spec, weights []float64) bool {
	const leastErrors = 4
	layers := layersOf(spec, weights)
	evidence, count := 0.0, 0.0
	for i, l := range layers[:len(layers)-1] {
		var n, x, y, xx, yy, xy float64
		for u := range l.units {
			if in, out := strengths(layers, i, u); out > 0 {
				in, out = math.Sqrt(in), math.Sqrt(out)
				n, x, y, xx, yy, xy = n+1, x+in, y+out, xx+in*in, yy+out*out, xy+in*out
			}
		}
		// Fisher's transform of the correlation has the variance 1/(n − 3).
		if r := (n*xy - x*y) / math.Sqrt((n*xx-x*x)*(n*yy-y*y)); n > 3 && math.Abs(r) < 2 {
			evidence, count = evidence+(n-3)*math.Atanh(min(max(r, -0.99), 0.99)), count+n-3
		}
	}
	return evidence > leastErrors*math.Sqrt(count)
}
