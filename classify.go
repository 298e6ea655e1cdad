package backprop

import (
	"math"
	"strconv"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/score"
)

// A Prediction is the winning class of a row.
type Prediction struct {
	// Class indexes Config.Classes, or else the outputs. Name is that class's name,
	// or its index in digits if the network has no names.
	Class int
	Name  string

	// Probability is what the network gives that class. With Config.Codes it is the
	// probability that every output agrees with the code. It is 0 unless the output
	// is Sigmoid, Softmax or LogSoftmax.
	Probability float64
}

// Classify returns the winning class for one row of inputs: that of the largest
// output. One Sigmoid output means the second class above 0.5, and the first
// otherwise. With Config.Codes, the class with the nearest code wins.
//
// It returns [ErrValue] for a network with one output that stands for no classes.
func (n *Network) Classify(input []float64) (Prediction, error) {
	s := n.rlock()
	defer n.runlock(s)
	outputs, err := s.model.query(s.scratch, input)
	if err != nil {
		return Prediction{}, err
	}
	cfg := &s.model.cfg
	if cfg.classCount() < 2 {
		return Prediction{}, errorf(ErrValue, "one %v output stands for no classes; use Query", cfg.Output)
	}
	cfg.Output.likeTargets(outputs)
	class := cfg.winner(outputs)
	return Prediction{class, cfg.className(class), cfg.probability(class, outputs)}, nil
}

// TrainClass is [Network.Train] towards a class, named as [Network.Classify] names it. A
// class that the network lacks gives [ErrShape].
func (n *Network) TrainClass(input []float64, class string) error {
	m, err := n.lock()
	if err != nil {
		return err
	}
	defer n.mu.unlock()
	var few [16]float64 // which need not come from the heap
	target, err := m.cfg.appendTarget(few[:0], class)
	if err != nil {
		return err
	}
	return n.trainLocked(input, target)
}

// appendTarget appends the targets that stand for a class.
func (c *Config) appendTarget(target []float64, name string) ([]float64, error) {
	if c.classCount() < 2 {
		return nil, errorf(ErrValue, "one %v output stands for no classes; use Train", c.Output)
	}
	for class := range c.classCount() {
		switch {
		case c.className(class) != name:
		case len(c.Codes) > 0:
			return append(target, c.Codes[name]...), nil
		case c.isBinary():
			return append(target, float64(class)), nil
		default:
			target = append(target, make([]float64, c.outputs())...)
			target[class] = 1
			return target, nil
		}
	}
	if len(c.Classes) != c.classCount() {
		return nil, errorf(ErrShape, "the network has no class %.60q; its classes are numbered from 0 to %d, unless Config.Classes names them", name, c.classCount()-1)
	}
	return nil, errorf(ErrShape, "the class %.60q is not among the network's: %s", name, someNames(c.Classes))
}

// OneHot returns codes for Config.Codes in which each class has an output of its
// own, in the order given. That output is on and the others are off, such as 0.99
// and 0.01.
func OneHot(classes []string, on, off float64) map[string][]float64 {
	codes := make(map[string][]float64, len(classes))
	for i, class := range classes {
		code := make([]float64, len(classes))
		for j := range code {
			code[j] = off
		}
		code[i] = on
		codes[class] = code
	}
	return codes
}

func (c *Config) classCount() int {
	switch {
	case len(c.Codes) > 0:
		return len(c.Codes)
	case c.isBinary():
		return 2
	}
	return c.outputs()
}

func (c *Config) className(class int) string {
	if len(c.Classes) == c.classCount() {
		return c.Classes[class]
	}
	return strconv.Itoa(class)
}

// winner returns the class that a row of outputs, or of targets, stands for.
func (c *Config) winner(outputs []float64) int {
	switch {
	case c.isBinary():
		return binaryClass(outputs[0])
	case len(c.Codes) == 0:
		return largest(outputs)
	}
	best, least := 0, math.Inf(1)
	for class, name := range c.Classes {
		if distance := engine.SquaredDistance(outputs, c.Codes[name]); distance < least {
			best, least = class, distance
		}
	}
	return best
}

// binaryClass returns 1 above a half, and otherwise 0.
func binaryClass(v float64) int { return score.Bit(v) }

func (c *Config) probability(class int, outputs []float64) float64 {
	agreement := func(y float64, bit int) float64 { return [2]float64{1 - y, y}[bit] }
	switch {
	case !c.Output.givesProbabilities() || !c.TargetScale.isIdentity():
		return 0
	case c.isBinary():
		return agreement(outputs[0], class)
	case len(c.Codes) == 0:
		return outputs[class]
	case c.Output.isSoftmax():
		return outputs[largest(c.Codes[c.Classes[class]])]
	}
	p := 1.0
	for j, v := range c.Codes[c.Classes[class]] {
		p *= agreement(outputs[j], binaryClass(v))
	}
	return p
}
