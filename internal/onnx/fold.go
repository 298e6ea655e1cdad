package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// A step is one link in the chain that a row goes through. The first, which is
// the graph's input, has only a width.
type step struct {
	previous *step
	node     *node
	width    int // of a row after the step
	action   action
	uniform  *affine // if the action scales every column alike, how
}

// An action is what a step does. It knows how to become part of a network.
type action interface {
	foldInto(*folder, *step) error
}

type (
	toShares      struct{}
	clipping      [2]float64
	columnScaling func(column int) affine

	denseLayer struct {
		elem    elemType
		weights []float64
		byUnit  bool // the matrix has a row for each unit, not for each input
		gain    float64
		bias    func(unit int) float64 // nil if there is none
	}

	activation struct {
		function string // its operator
		slope    float64
	}
)

// An affine maps x to (x·mul + add) / div. Keeping the divisor apart lets both
// forms of a prepare.Scale, (x − offset) / scale and y·scale + offset, come back exactly.
type affine struct{ mul, add, div float64 }

// then returns the map that applies f and then g.
func (f affine) then(g affine) affine {
	return affine{f.mul * g.mul, f.add*g.mul + g.add*f.div, f.div * g.div}
}

func (f affine) isFinite() bool {
	return kernel.IsFinite(f.mul) && kernel.IsFinite(f.add) && kernel.IsFinite(f.div) && f.div != 0
}

func (f affine) gain() float64  { return f.mul / f.div }
func (f affine) shift() float64 { return f.add / f.div }

// A folder turns a chain into a Model. A scaling waits until the next step
// shows where it belongs: in Input, in the layer before or after it, or in
// Target.
type folder struct {
	Model              // until finish, its Weights always have biases
	layer    []float64 // the last layer's part of Weights
	pending  []affine  // for each column; nil if no scaling waits
	scalings int       // steps in pending
}

// fold returns the model that does what the chain up to last does.
func fold(last *step, checkLayers func([]int) error) (*Model, error) {
	f := folder{NoBias: true, Float32: true}
	var steps []*step
	for s := last; s != nil; s = s.previous {
		steps = append(steps, s)
		d, dense := s.action.(*denseLayer)
		if dense || s.previous == nil {
			f.Layers = append(f.Layers, s.width)
		}
		f.Float32 = f.Float32 && (!dense || d.elem == elemFloat)
	}
	slices.Reverse(steps)
	slices.Reverse(f.Layers)
	if len(f.Layers) == 1 {
		return nil, last.node.refuse("no dense layer (Gemm or MatMul) leads to the output")
	}
	if err := checkLayers(f.Layers); err != nil {
		return nil, err
	}
	count := 0
	for i, units := range f.Layers[1:] {
		count += units * (1 + f.Layers[i])
	}
	f.Weights = make([]float64, 0, count)
	for _, s := range steps[1:] {
		if f.Target.NotNegative {
			return nil, s.previous.node.refuse("%v", errClipping)
		}
		if err := s.action.foldInto(&f, s); err != nil {
			return nil, s.node.refuse("%v", err)
		}
	}
	if err := f.finish(); err != nil {
		return nil, last.node.refuse("%v", err)
	}
	return &f.Model, nil
}

// isOpen reports whether the last layer has no activation so far.
func (f *folder) isOpen() bool {
	return len(f.Activations) > 0 && f.Activations[len(f.Activations)-1] == Linear
}

func (toShares) foldInto(f *folder, s *step) error {
	if s.previous.previous != nil {
		return errors.New("only the raw input can be divided by its total")
	}
	f.Input.Shares = true
	return nil
}

var errClipping = errors.New("only the scaled input can be clipped, and only once; and the scaled answer, at zero")

func (c clipping) foldInto(f *folder, _ *step) error {
	if c == (clipping{0, math.MaxFloat64}) && f.isOpen() && f.pending != nil && f.becomesTargetScale() {
		f.Target.NotNegative = true
		return nil
	}
	if len(f.Activations) > 0 || f.Input.Clips || !f.becomesInputScale() {
		return errClipping
	}
	if !(c[0] < c[1]) || !kernel.IsFinite(c[1]-c[0]) {
		return fmt.Errorf("it clips to %v, which is no finite range", c)
	}
	f.Input.Clips, f.Input.Lo, f.Input.Hi = true, c[0], c[1]
	return nil
}

func (scaling columnScaling) foldInto(f *folder, s *step) error {
	if f.scalings++; f.pending == nil {
		f.pending, f.scalings = slices.Repeat([]affine{{1, 0, 1}}, s.width), 1
	}
	if f.scalings > maxScalings {
		return fmt.Errorf("it is beyond the limit of %d scalings in a row", maxScalings)
	}
	for j := range f.pending {
		if f.pending[j] = f.pending[j].then(scaling(j)); !f.pending[j].isFinite() {
			return fmt.Errorf("it scales column %d by a number that is not finite", j)
		}
	}
	d, _ := s.previous.action.(*denseLayer)
	isBias := d != nil && d.bias == nil && s.node.op == "Add"
	if f.isOpen() && (isBias || s.node.op == "BatchNormalization") {
		f.NoBias = false
		return f.scaleLayer()
	}
	return nil
}

func (d *denseLayer) foldInto(f *folder, s *step) error {
	if len(f.Activations) == 0 && !f.Input.Clips {
		f.becomesInputScale()
	}
	if last := len(f.Activations) - 1; last >= 0 && slices.Contains([]string{softmax, logSoftmax, exp}, f.Activations[last]) {
		return fmt.Errorf("it follows a %s, which only the last layer can have", f.Activations[last])
	}
	inputs, start := s.previous.width, len(f.Weights)
	perUnit, perInput := 1, s.width
	if d.byUnit {
		perUnit, perInput = inputs, 1
	}
	f.Weights = f.Weights[:start+s.width*(1+inputs)]
	f.layer, f.Activations = f.Weights[start:], append(f.Activations, Linear)
	for unit := range s.width {
		row := f.layer[unit*(1+inputs):][:1+inputs]
		if d.bias != nil {
			row[0], f.NoBias = d.bias(unit), false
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

func (a activation) foldInto(f *folder, s *step) error {
	if a.function == leakyRelu && a.slope == 0 {
		a.function = relu
	}
	switch {
	case !slices.Contains(s.node.graph.Activations, a.function):
		return fmt.Errorf("it makes the activation %s, which is not supported", a.function)
	case !f.isOpen():
		return errors.New("an activation must follow a dense layer, one to each")
	case a.function != leakyRelu:
	case !(a.slope > 0 && a.slope <= 1):
		return fmt.Errorf("its slope is %v; it must be from 0 to 1", a.slope)
	case f.Slope != 0 && f.Slope != a.slope:
		return fmt.Errorf("its slope is %.7g, but an earlier one is %.7g; a network has one slope", a.slope, f.Slope)
	default:
		f.Slope = a.slope
	}
	f.Activations[len(f.Activations)-1] = a.function
	return f.scaleLayer()
}

// scaleLayer folds the pending scaling into the last layer's weights.
func (f *folder) scaleLayer() error {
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
func (f *folder) settleLayer() error {
	if slices.ContainsFunc(f.pending, func(scaling affine) bool { return scaling.add != 0 }) {
		f.NoBias = false
	}
	f.pending = nil
	limit := largestFloat(f.Float32)
	for _, w := range f.layer {
		if !(math.Abs(w) <= limit) {
			return fmt.Errorf("it gives a weight of %v, which is not finite in the file's precision", w)
		}
	}
	return nil
}

// becomesInputScale moves any pending scaling into Input, if it can.
func (f *folder) becomesInputScale() bool {
	return f.becomes(&f.Input, func(s affine) (float64, float64) {
		return 0 - s.add/s.mul, s.div / s.mul // "0 −" keeps a zero offset positive
	})
}

// becomesTargetScale moves any pending scaling into Target, if it can.
func (f *folder) becomesTargetScale() bool {
	return f.becomes(&f.Target, func(s affine) (float64, float64) { return s.shift(), s.gain() })
}

// becomes moves any pending scaling into n. It fails for one that has no inverse.
func (f *folder) becomes(n *prepare.Scale, form func(affine) (offset, scale float64)) bool {
	if f.pending == nil {
		return true
	}
	offsets, scales := make([]float64, len(f.pending)), make([]float64, len(f.pending))
	for j, scaling := range f.pending {
		if offsets[j], scales[j] = form(scaling); !kernel.IsFinite(offsets[j]) || !kernel.IsFinite(scales[j]) || !kernel.IsFinite(1/scales[j]) {
			return false
		}
	}
	n.Offsets, n.Scales, f.pending = offsets, scales, nil
	return true
}

// finish places the trailing scaling and drops biases that the file did not have.
func (f *folder) finish() error {
	if !f.becomesTargetScale() {
		if !f.isOpen() {
			return errors.New("it scales an output by zero")
		}
		if err := f.scaleLayer(); err != nil {
			return err
		}
	}
	if f.NoBias {
		kept, rest := f.Weights[:0], f.Weights
		for i, units := range f.Layers[1:] {
			for range units {
				kept, rest = append(kept, rest[1:1+f.Layers[i]]...), rest[1+f.Layers[i]:]
			}
		}
		f.Weights = kept
	}
	return nil
}
