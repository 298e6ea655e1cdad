package backprop

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/modelfile"
	"github.com/backprop/backprop/internal/prepare"
)

// A Config describes a network. Only Layers is required.
type Config struct {
	// Layers gives the units of each layer, inputs first and outputs last. Two
	// entries mean no hidden layer.
	Layers []int

	// Hidden is the activation of the hidden layers. Zero means ReLU, or Tanh if a
	// hidden layer has fewer than 32 units: too few to spare those that ReLU loses.
	Hidden Activation

	// PerLayer, if not empty, holds an activation for each hidden layer. A zero
	// entry means Hidden.
	PerLayer []Activation

	// Slope is LeakyReLU's slope below zero. Zero means 0.01.
	Slope float64

	// Output is the activation of the last layer. Zero means Sigmoid, which suits
	// two classes or independent flags. Use Softmax for more classes, Linear for
	// regression, and Exp for amounts or counts on which the inputs act as factors.
	Output Activation

	// Loss is what training lowers. Zero means CrossEntropy for a Sigmoid,
	// Softmax or LogSoftmax output, Poisson for Exp, and SquaredError for any other.
	Loss Loss

	// LearningRate is the step size of [Network.Train]. Zero means 1 over the most
	// inputs that any layer has, but at most 0.1; or a quarter of that for outputs
	// other than those three, whose errors have no bound.
	LearningRate float64

	// NoBias leaves out the biases of all layers.
	NoBias bool

	// Float32 stores and computes in float32, which is up to twice as fast. The
	// API and the scaling stay float64.
	Float32 bool

	// Seed fixes the first weights and every random choice of [Network.Fit]. Zero
	// is a seed like any other.
	Seed uint64

	// InputScale and TargetScale are applied by every method and saved with the
	// weights, so callers always use raw units. One that is given is used as it is,
	// and &Normalizer{} means no scaling.
	//
	// If InputScale is nil, Fit learns one that standardises the bulk of each column
	// and tames its tails; TargetScale likewise, without tails, for a Linear, ReLU,
	// LeakyReLU or Exp output. Train learns them too, and moves a learned one when the rows
	// drift. SetWeights makes a nil scale mean none.
	InputScale, TargetScale *Normalizer

	// Shares makes the InputScale that Fit or Train learns start with [NewShares].
	// Until then the network takes plain shares.
	Shares bool

	// Features and Classes name the inputs and the outputs, numeric outputs
	// included. One Sigmoid output may have two Classes, the second of which it
	// gives the probability of. Fit takes missing names from its data.
	Features, Classes []string

	// Columns says which inputs hold categories or times, or may have gaps. It has an entry
	// for each input, or none. Fit takes missing Columns from its data, and adds the
	// categories that it finds there: of a column with over 12, only those of three
	// rows or more. Those that are listed here always stay.
	Columns []Column

	// Label names the column that holds the classes in a file, for [Network.ReadCSV].
	Label string `json:",omitempty"`

	// Formats says, by name, how the text of an input or a numeric target is written, so
	// that [Network.Row] and Network.ReadCSV read it as in training. A column of plain
	// numbers needs none, and one with no name is called by its place, from "#1".
	//
	//	"1,234.5" "1.234,5" "1234,5"  the marks of numbers
	//	"1234 kg" "1,234.5 $"         likewise, and their unit
	//	"day-first" "month-first"     dates such as 01/02/2024; "year-first" is 24-02-01
	//	"date"                        dates that can be read in only one way
	//
	// Fit takes a missing Label and missing Formats from its data.
	Formats map[string]string `json:",omitempty"`

	// Codes, if not empty, gives each class the outputs that stand for it, such as
	// several bits or those of [OneHot]. Fit then trains each row towards the code
	// of its class, and the answer is the class with the nearest code. Classes
	// orders these classes; by default they are sorted. Targets that have no names and
	// a column per output are taken as the codes themselves.
	Codes map[string][]float64
}

// A Loss measures how far a row's outputs y are from its targets t, after
// scaling. The zero value asks for the default; see [Config].
type Loss uint8

// The losses. Each sums over the outputs, and is 0 for a perfect fit.
const (
	// SquaredError is ½(y−t)².
	SquaredError Loss = iota + 1

	// CrossEntropy is the cross-entropy less the targets' own entropy. It needs
	// a Sigmoid, Softmax or LogSoftmax output. Targets may lie anywhere in [0, 1], and
	// those of a Softmax need not sum to 1.
	CrossEntropy

	// SplitError is the rule of Tariq Rashid's "Make Your Own Neural Network".
	// Each layer hands its raw error back, split in proportion to the weights,
	// without its own slope. That is the gradient of no loss, so [LBFGS] refuses
	// it. It is reported as SquaredError.
	SplitError

	// Poisson is y − t + t·log(t/y), half the Poisson deviance. It needs an Exp output.
	// Targets may be any amounts from zero up, and the best answer is their mean.
	Poisson
)

var losses = enum[Loss]{"Loss", []string{"Default", "SquaredError", "CrossEntropy", "SplitError", "Poisson"}}

// String returns the name of the loss, such as "CrossEntropy".
func (l Loss) String() string { return losses.name(l) }

// MarshalText returns the name of the loss.
func (l Loss) MarshalText() ([]byte, error) { return losses.marshal(l) }

// UnmarshalText accepts the name of a loss, in any case.
func (l *Loss) UnmarshalText(text []byte) error { return losses.unmarshal(l, text) }

// resolve checks c and returns a copy with the defaults filled in.
func (c Config) resolve() (Config, error) {
	if err := checkLayers(c.Layers, c.NoBias); err != nil {
		return Config{}, err
	}
	c = c.clone()
	c.Hidden = cmp.Or(c.Hidden, defaultHidden(c.Layers[1:c.depth()]))
	for i, a := range c.PerLayer {
		c.PerLayer[i] = cmp.Or(a, c.Hidden)
	}
	c.Slope = cmp.Or(c.Slope, 0.01)
	c.Output = cmp.Or(c.Output, Sigmoid)
	c.Loss = cmp.Or(c.Loss, c.Output.defaultLoss())
	c.LearningRate = cmp.Or(c.LearningRate, c.defaultRate())
	if len(c.Codes) > 0 && len(c.Classes) == 0 {
		c.Classes = slices.Collect(maps.Keys(c.Codes))
		category.Sort(c.Classes)
	}
	for _, check := range []func() error{c.checkFunctions, c.checkScaling, c.checkNames, c.checkCodes, c.checkEncoding} {
		if err := check(); err != nil {
			return Config{}, err
		}
	}
	return c, nil
}

func (c *Config) defaultRate() float64 {
	rate := min(0.1, 1/float64(slices.Max(c.Layers[:c.depth()])))
	if !c.Output.givesProbabilities() {
		rate /= 4
	}
	return rate
}

func defaultHidden(widths []int) Activation {
	if len(widths) > 0 && slices.Min(widths) < 32 {
		return Tanh
	}
	return ReLU
}

// The limits on a network, far above real use. They let a mistake or a hostile
// file be refused before it costs memory. The README states them.
const (
	maxLayers    = 1 << 10                // entries in Config.Layers
	maxWidth     = 1 << 20                // units in one layer
	maxUnits     = 1 << 22                // units in all layers
	maxWeights   = 1 << 26                // weights and biases
	maxCodeCells = 1 << 22                // values in Config.Codes
	maxNameBytes = modelfile.MaxNameBytes // one feature or class name
)

// checkLayers refuses a shape that is senseless or beyond the limits.
func checkLayers(layers []int, noBias bool) error {
	if len(layers) < 2 || len(layers) > maxLayers {
		return errorf(ErrShape, "Config.Layers has %d entries; it needs the inputs and the outputs, and at most %d in all", len(layers), maxLayers)
	}
	units := 0
	for i, width := range layers {
		if width < 1 || width > maxWidth {
			return errorf(ErrShape, "Config.Layers[%d] is %d; a layer has from 1 to %d units", i, width, maxWidth)
		}
		units += width
	}
	if units > maxUnits {
		return errorf(ErrShape, "Config.Layers has %d units in all; the limit is %d", units, maxUnits)
	}
	if weights := countWeights(layers, noBias); weights > maxWeights {
		return errorf(ErrShape, "Config.Layers makes %d weights; the limit is %d", weights, maxWeights)
	}
	return nil
}

// countWeights returns the number of weights and biases of a network.
func countWeights(layers []int, noBias bool) (count int64) {
	for i, units := range layers[1:] {
		count += int64(layers[i]) * int64(units)
		if !noBias {
			count += int64(units)
		}
	}
	return count
}

func (c *Config) checkFunctions() error {
	if n := len(c.PerLayer); n != 0 && n != c.depth()-1 {
		return errorf(ErrShape, "Config.PerLayer has %d entries for %d hidden layers", n, c.depth()-1)
	}
	for _, a := range append([]Activation{c.Hidden}, c.PerLayer...) {
		if err := a.checkHidden(); err != nil {
			return err
		}
	}
	switch {
	case !activations.has(c.Output):
		return errorf(ErrValue, "Config.Output is the unknown %v", c.Output)
	case !losses.has(c.Loss):
		return errorf(ErrValue, "Config.Loss is the unknown %v", c.Loss)
	case c.Output.isSoftmax() && c.outputs() == 1:
		return errorf(ErrValue, "Config.Output is %v over one unit, whose probability is always 1; use Sigmoid", c.Output)
	case c.Loss == CrossEntropy && !c.Output.givesProbabilities():
		return errorf(ErrValue, "Config.Loss is CrossEntropy, which needs a Sigmoid, Softmax or LogSoftmax output, not %v; use SquaredError", c.Output)
	case c.Loss == Poisson && c.Output != Exp:
		return errorf(ErrValue, "Config.Loss is Poisson, which needs an Exp output, not %v", c.Output)
	case !(c.Slope > 0 && c.Slope <= 1):
		return errorf(ErrValue, "Config.Slope is %v; it must be above 0 and at most 1", c.Slope)
	}
	return checkNonNegative("Config.LearningRate", c.LearningRate)
}

func (c *Config) checkScaling() error {
	in, target := c.InputScale.orZero(), c.TargetScale.orZero()
	switch {
	case in.Scales != nil && len(in.Scales) != c.inputs():
		return errorf(ErrShape, "Config.InputScale has %d columns for %d inputs", len(in.Scales), c.inputs())
	case target.Scales != nil && len(target.Scales) != c.outputs():
		return errorf(ErrShape, "Config.TargetScale has %d columns for %d outputs", len(target.Scales), c.outputs())
	case c.Output == LogSoftmax && !target.IsIdentity():
		return errorf(ErrValue, "Config.TargetScale is set, but LogSoftmax answers in other units than its targets; leave it nil")
	case target.Tails != nil || target.HasKnots():
		return errorf(ErrValue, "Config.TargetScale is a scale that Fit learned for inputs; leave it nil, or use NewStandard")
	case target.KeepsUnits && !c.scalesTargets(),
		target.KeepsUnits && c.Output == Exp && !(target.KeepsZero() && slices.Min(target.Scales) > 0):
		return errorf(ErrValue, "Config.TargetScale is a scale that Train kept for another kind of output than %v; leave it nil", c.Output)
	case in.KeepsUnits && in.Tails == nil || in.NotNegative:
		return errorf(ErrValue, "Config.InputScale is a scale that training made for targets; leave it nil")
	case target.NotNegative && c.Output != Linear:
		return errorf(ErrValue, "Config.TargetScale is a scale that Learn made for a Linear output, not for %v; leave it nil", c.Output)
	case c.NoBias && (in.KeepsUnits && !in.KeepsZero() || target.KeepsUnits && !target.KeepsZero()):
		return errorf(ErrValue, "Config.NoBias is set, but a scale is one that Train kept for a network with biases; leave it nil")
	case target.Shares:
		return errorf(ErrValue, "Config.TargetScale takes shares, which have no inverse")
	case c.Shares && c.InputScale != nil && !in.Shares:
		return errorf(ErrValue, "Config.Shares is set, but InputScale takes no shares; leave InputScale nil")
	}
	return nil
}

func (c *Config) checkNames() error {
	if n := len(c.Features); n != 0 && n != c.inputs() {
		return errorf(ErrShape, "Config.Features has %d names for %d inputs", n, c.inputs())
	}
	if n := len(c.Classes); n != 0 && n != c.outputs() && len(c.Codes) == 0 && !(n == 2 && c.isBinary()) {
		return errorf(ErrShape, "Config.Classes has %d names for %d outputs", n, c.outputs())
	}
	return cmp.Or(checkNames("Config.Features", c.Features), checkNames("Config.Classes", c.Classes),
		checkColumns("Config.Columns", c.Columns, c.inputs()), checkNotation("Config", c.Label, c.Formats))
}

func (c *Config) checkCodes() error {
	if len(c.Codes) == 0 {
		return nil
	}
	if len(c.Codes) < 2 || len(c.Codes) != len(c.Classes) {
		return errorf(ErrShape, "Config.Codes has %d codes for %d Classes; give two or more classes a code each", len(c.Codes), len(c.Classes))
	}
	if len(c.Codes) > maxCodeCells/c.outputs() {
		return errorf(ErrShape, "Config.Codes has %d codes of %d values; the limit is %d values in all", len(c.Codes), c.outputs(), maxCodeCells)
	}
	owners := make(map[string]string, len(c.Codes))
	for _, class := range c.Classes {
		code := c.Codes[class]
		if len(code) != c.outputs() {
			return errorf(ErrShape, "Config.Codes gives class %q %d values for %d outputs", class, len(code), c.outputs())
		}
		if err := c.checkTarget(code); err != nil {
			return fmt.Errorf("%w (in the code of class %q)", err, class)
		}
		key := fmt.Sprint(code)
		if other, taken := owners[key]; taken {
			return errorf(ErrValue, "Config.Codes gives classes %q and %q the same code", other, class)
		}
		owners[key] = class
	}
	return nil
}

// clone returns a copy of c that shares nothing that could change.
func (c Config) clone() Config {
	c.Layers, c.PerLayer = slices.Clone(c.Layers), slices.Clone(c.PerLayer)
	c.Features, c.Classes = slices.Clone(c.Features), slices.Clone(c.Classes)
	c.Columns = cloneColumns(c.Columns)
	c.Formats = maps.Clone(c.Formats)
	c.Codes = maps.Clone(c.Codes)
	for class, code := range c.Codes {
		c.Codes[class] = slices.Clone(code)
	}
	return c.withOwnScales()
}

// withOwnScales returns c with copies of its scales.
func (c Config) withOwnScales() Config {
	for _, scale := range []**Normalizer{&c.InputScale, &c.TargetScale} {
		if *scale != nil {
			*scale = &Normalizer{(*scale).steps.Clone()}
		}
	}
	return c
}

// settled returns c with the scaling in force in place of any that is nil.
func (c Config) settled() Config {
	c.InputScale = cmp.Or(c.InputScale, &Normalizer{prepare.Scale{Shares: c.Shares}})
	c.TargetScale = cmp.Or(c.TargetScale, &Normalizer{})
	return c
}

func (c *Config) inputs() int  { return c.Layers[0] }
func (c *Config) outputs() int { return c.Layers[len(c.Layers)-1] }

func (c *Config) weightCount() int { return int(countWeights(c.weightLayers(), c.NoBias)) }

// depth returns the number of layers that have weights.
func (c *Config) depth() int { return len(c.Layers) - 1 }

// activation returns the activation of a layer, from 0 to depth()−1.
func (c *Config) activation(layer int) Activation {
	switch {
	case layer == c.depth()-1:
		return c.Output
	case len(c.PerLayer) > 0:
		return c.PerLayer[layer]
	}
	return c.Hidden
}

// isBinary reports whether one Sigmoid output stands for two classes.
func (c *Config) isBinary() bool {
	return c.outputs() == 1 && c.Output == Sigmoid && len(c.Codes) == 0
}
