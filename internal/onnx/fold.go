package backprop

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// An onnxStep is one link in the chain that a row goes through. The first, which is
// the graph's input, has only a width.
type onnxStep struct {
	previous *onnxStep
	node     *onnxNode
	width    int // of a row after the step
	action   onnxAction
}

// An onnxAction is what a step does. It knows how to become part of a network.
type onnxAction interface {
	foldInto(*onnxFolder, *onnxStep) error
}

type (
	onnxShares  struct{}
	onnxClip    [2]float64
	onnxScaling func(column int) onnxAffine

	onnxDense struct {
		elem    onnxType
		weights []float64
		byUnit  bool // the matrix has a row for each unit, not for each input
		gain    float64
		bias    func(unit int) float64 // nil if there is none
	}

	onnxActivation struct {
		function Activation
		slope    float64
	}
)

// An onnxAffine maps x to (x·mul + add) / div. Keeping the divisor apart lets both
// forms of a Normalizer, (x − offset) / scale and y·scale + offset, come back exactly.
type onnxAffine struct{ mul, add, div float64 }

// then returns the map that applies f and then g.
func (f onnxAffine) then(g onnxAffine) onnxAffine {
	return onnxAffine{f.mul * g.mul, f.add*g.mul + g.add*f.div, f.div * g.div}
}

func (f onnxAffine) isFinite() bool {
	return isFinite(f.mul) && isFinite(f.add) && isFinite(f.div) && f.div != 0
}

func (f onnxAffine) gain() float64  { return f.mul / f.div }
func (f onnxAffine) shift() float64 { return f.add / f.div }

// An onnxFolder turns a chain into a network. A scaling waits until the next step
// shows where it belongs: in the InputScale, in the layer before or after it, or in
// the TargetScale.
type onnxFolder struct {
	cfg         Config
	weights     []float64 // always with biases
	layer       []float64 // the last layer's part of weights
	activations []Activation
	pending     []onnxAffine // for each column; nil if no scaling waits
	scalings    int          // steps in pending
}

// foldONNX returns the network that does what the chain up to last does.
func foldONNX(last *onnxStep) (Config, []float64, error) {
	f := onnxFolder{cfg: Config{NoBias: true, Float32: true, InputScale: &Normalizer{}, TargetScale: &Normalizer{}}}
	var steps []*onnxStep
	for s := last; s != nil; s = s.previous {
		steps = append(steps, s)
		d, dense := s.action.(*onnxDense)
		if dense || s.previous == nil {
			f.cfg.Layers = append(f.cfg.Layers, s.width)
		}
		f.cfg.Float32 = f.cfg.Float32 && (!dense || d.elem == onnxFloat)
	}
	slices.Reverse(steps)
	slices.Reverse(f.cfg.Layers)
	if len(f.cfg.Layers) == 1 {
		return Config{}, nil, last.node.refuse("no dense layer (Gemm or MatMul) leads to the output")
	}
	if err := checkLayers(f.cfg.Layers, true); err != nil {
		return Config{}, nil, noValidONNX(err)
	}
	f.weights = make([]float64, 0, countWeights(f.cfg.Layers, false))
	for _, s := range steps[1:] {
		if err := s.action.foldInto(&f, s); err != nil {
			return Config{}, nil, s.node.refuse("%v", err)
		}
	}
	if err := f.finish(); err != nil {
		return Config{}, nil, last.node.refuse("%v", err)
	}
	return f.cfg, f.weights, nil
}

// isOpen reports whether the last layer has no activation so far.
func (f *onnxFolder) isOpen() bool {
	return len(f.activations) > 0 && f.activations[len(f.activations)-1] == Linear
}

func (onnxShares) foldInto(f *onnxFolder, s *onnxStep) error {
	if s.previous.previous != nil {
		return errors.New("only the raw input can be divided by its total")
	}
	f.cfg.InputScale.shares = true
	return nil
}

func (c onnxClip) foldInto(f *onnxFolder, _ *onnxStep) (err error) {
	if len(f.activations) > 0 || f.cfg.InputScale.clips || !f.becomesInputScale() {
		return errors.New("only the scaled input can be clipped, and only once")
	}
	if f.cfg.InputScale, err = f.cfg.InputScale.Clipped(c[0], c[1]); err != nil {
		return fmt.Errorf("it clips to %v, which is no finite range", c)
	}
	return nil
}

func (scaling onnxScaling) foldInto(f *onnxFolder, s *onnxStep) error {
	if f.scalings++; f.pending == nil {
		f.pending, f.scalings = slices.Repeat([]onnxAffine{{1, 0, 1}}, s.width), 1
	}
	if f.scalings > maxONNXScalings {
		return fmt.Errorf("it is beyond the limit of %d scalings in a row", maxONNXScalings)
	}
	for j := range f.pending {
		if f.pending[j] = f.pending[j].then(scaling(j)); !f.pending[j].isFinite() {
			return fmt.Errorf("it scales column %d by a number that is not finite", j)
		}
	}
	d, _ := s.previous.action.(*onnxDense)
	isBias := d != nil && d.bias == nil && s.node.op == "Add"
	if f.isOpen() && (isBias || s.node.op == "BatchNormalization") {
		f.cfg.NoBias = false
		return f.scaleLayer()
	}
	return nil
}

func (d *onnxDense) foldInto(f *onnxFolder, s *onnxStep) error {
	if len(f.activations) == 0 && !f.cfg.InputScale.clips {
		f.becomesInputScale()
	}
	if slices.Contains(f.activations, Softmax) {
		return errors.New("it follows a Softmax, which only the last layer can have")
	}
	inputs, start := s.previous.width, len(f.weights)
	perUnit, perInput := 1, s.width
	if d.byUnit {
		perUnit, perInput = inputs, 1
	}
	f.weights = f.weights[:start+s.width*(1+inputs)]
	f.layer, f.activations = f.weights[start:], append(f.activations, Linear)
	for unit := range s.width {
		row := f.layer[unit*(1+inputs):][:1+inputs]
		if d.bias != nil {
			row[0], f.cfg.NoBias = d.bias(unit), false
		}
		for j := range inputs {
			row[1+j] = d.gain * d.weights[unit*perUnit+j*perInput]
		}
		for j, scaling := range f.pending {
			row[0] += row[1+j] * scaling.shift()
			row[1+j] *= scaling.gain()
		}
	}
	return f.settleLayer()
}

func (a onnxActivation) foldInto(f *onnxFolder, _ *onnxStep) error {
	if a.function == LeakyReLU && a.slope == 0 {
		a.function = ReLU
	}
	switch {
	case !f.isOpen():
		return errors.New("an activation must follow a dense layer, one to each")
	case a.function != LeakyReLU:
	case !(a.slope > 0 && a.slope <= 1):
		return fmt.Errorf("its slope is %v; it must be from 0 to 1", a.slope)
	case f.cfg.Slope != 0 && f.cfg.Slope != a.slope:
		return fmt.Errorf("its slope is %.7g, but an earlier one is %.7g; a network has one slope", a.slope, f.cfg.Slope)
	default:
		f.cfg.Slope = a.slope
	}
	f.activations[len(f.activations)-1] = a.function
	return f.scaleLayer()
}

// scaleLayer folds the pending scaling into the last layer's weights.
func (f *onnxFolder) scaleLayer() error {
	if f.pending == nil {
		return nil
	}
	size := len(f.layer) / len(f.pending)
	for unit, scaling := range f.pending {
		row := f.layer[unit*size:][:size]
		for j := range row {
			row[j] *= scaling.gain()
		}
		row[0] += scaling.shift()
	}
	return f.settleLayer()
}

// settleLayer checks the last layer, which has taken up the pending scaling.
func (f *onnxFolder) settleLayer() error {
	if slices.ContainsFunc(f.pending, func(scaling onnxAffine) bool { return scaling.add != 0 }) {
		f.cfg.NoBias = false
	}
	f.pending = nil
	limit := f.cfg.largestValue()
	for _, w := range f.layer {
		if !(math.Abs(w) <= limit) {
			return fmt.Errorf("it gives a weight of %v, which is not finite in the file's precision", w)
		}
	}
	return nil
}

// becomesInputScale moves any pending scaling into the InputScale, if it can.
func (f *onnxFolder) becomesInputScale() bool {
	return f.becomes(f.cfg.InputScale, func(s onnxAffine) (float64, float64) { return 0 - s.add/s.mul, s.div / s.mul })
}

// becomes moves any pending scaling into n. It fails for one that has no inverse.
func (f *onnxFolder) becomes(n *Normalizer, form func(onnxAffine) (offset, scale float64)) bool {
	if f.pending == nil {
		return true
	}
	offsets, scales := make([]float64, len(f.pending)), make([]float64, len(f.pending))
	for j, scaling := range f.pending {
		offsets[j], scales[j] = form(scaling)
	}
	if _, err := NewNormalizer(offsets, scales); err != nil {
		return false
	}
	n.offsets, n.scales, f.pending = offsets, scales, nil
	return true
}

// finish places the trailing scaling and completes cfg and weights.
func (f *onnxFolder) finish() error {
	if !f.becomes(f.cfg.TargetScale, func(s onnxAffine) (float64, float64) { return s.shift(), s.gain() }) {
		if !f.isOpen() {
			return errors.New("it scales an output by zero")
		}
		if err := f.scaleLayer(); err != nil {
			return err
		}
	}
	hidden := f.activations[:len(f.activations)-1]
	f.cfg.Output = f.activations[len(hidden)]
	if len(hidden) > 0 {
		f.cfg.Hidden = hidden[0]
	}
	if slices.ContainsFunc(hidden, func(a Activation) bool { return a != f.cfg.Hidden }) {
		f.cfg.PerLayer = hidden
	}
	if f.cfg.NoBias {
		kept, rest := f.weights[:0], f.weights
		for i, units := range f.cfg.Layers[1:] {
			for range units {
				kept, rest = append(kept, rest[1:1+f.cfg.Layers[i]]...), rest[1+f.cfg.Layers[i]:]
			}
		}
		f.weights = kept
	}
	return nil
}
