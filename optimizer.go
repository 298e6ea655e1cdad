package backprop

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/train"
)

// An Optimizer is one of [SGD], [Adam] and [LBFGS]. Each lowers
//
//	Σ rowWeight·loss + ½·L2·Σ w²
//
// where the second sum is over all weights and biases. A step on a batch of rows
// follows an estimate of that objective divided by the total row weight, so L2 means
// the same at any batch size. An optimiser does just what its fields say.
type Optimizer interface {
	settings(cfg *Config) train.Settings
}

// SGD is stochastic gradient descent. With g the gradient, a step is
//
//	v = Momentum·v + Rate·g
//	w = w − Rate·g − Momentum·v
//
// which is Nesterov's momentum, as in scikit-learn.
type SGD struct {
	Rate      float64 // zero: the network's LearningRate
	Momentum  float64 // from 0 up to, but not including, 1; zero: none
	L2        float64 // zero: no penalty
	BatchSize int     // rows per step; zero: 200

	InOrder  bool     // take rows in the data's order, not shuffled anew each epoch
	Dropout  float64  // the share of hidden units left out for each row, below 1; zero: none
	Schedule Schedule // nil: a constant rate
}

// Adam is algorithm 1 of Kingma and Ba, "Adam: A Method for Stochastic Optimization"
// (2015), with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8. Each Fit starts its moments anew.
//
// Where columns have hundreds of categories, a batch uses few of them. Their weights then take one
// step for several batches, so that a fit costs about the same however many there are.
type Adam struct {
	Rate      float64 // zero: 0.001
	L2        float64 // zero: no penalty
	BatchSize int     // rows per step; zero: 200

	InOrder  bool     // as in [SGD]
	Dropout  float64  // as in [SGD]
	Schedule Schedule // nil: a constant rate
}

// LBFGS is a quasi-Newton method that uses all rows for every step, and needs no
// rate. It fits up to some thousands of rows most closely, so it usually wants some L2.
// It stops early only when no step can lower the objective.
type LBFGS struct {
	L2 float64 // zero: no penalty
}

// A Schedule gives the factor by which to multiply the rate, from the share of the
// planned steps that are done: 0 at the first step, and below 1 at the last. The
// factor must be finite and not negative.
type Schedule func(done float64) float64

// Cosine is a [Schedule] that falls from 1 to 0 along half a cosine wave.
func Cosine(done float64) float64 { return train.Cosine(done) }

const defaultBatchSize = 200

func (o SGD) settings(cfg *Config) train.Settings {
	return train.Settings{Method: optimize.MethodSGD, Rate: cmp.Or(o.Rate, cfg.LearningRate), Momentum: o.Momentum, L2: o.L2,
		BatchSize: cmp.Or(o.BatchSize, defaultBatchSize), InOrder: o.InOrder, Dropout: o.Dropout, Schedule: o.Schedule}
}

func (o Adam) settings(*Config) train.Settings {
	return train.Settings{Method: optimize.MethodAdam, Rate: cmp.Or(o.Rate, 0.001), Momentum: train.AdamMomentum, L2: o.L2,
		BatchSize: cmp.Or(o.BatchSize, defaultBatchSize), InOrder: o.InOrder, Dropout: o.Dropout, Schedule: o.Schedule}
}

func (o LBFGS) settings(*Config) train.Settings {
	return train.Settings{Method: optimize.MethodLBFGS, L2: o.L2}
}

func checkSettings(s train.Settings, cfg *Config) error {
	field := func(name string) string { return string(s.Method) + "." + name }
	share := func(name string, v float64) error {
		if v >= 0 && v < 1 {
			return nil
		}
		return errorf(ErrValue, "%s is %v; it must be at least 0 and below 1", field(name), v)
	}
	if s.Method == optimize.MethodLBFGS && cfg.Loss == SplitError {
		return errorf(ErrValue, "LBFGS needs a gradient, and SplitError is the gradient of no loss; use SGD or Adam")
	}
	return cmp.Or(
		checkNonNegative(field("Rate"), s.Rate), checkNonNegative(field("L2"), s.L2),
		checkNonNegative(field("BatchSize"), s.BatchSize),
		share("Momentum", s.Momentum), share("Dropout", s.Dropout))
}

// formatSettings returns the optimiser as it would be written in Go.
func formatSettings(s train.Settings) string {
	fields := ""
	add := func(present bool, name string, value any) {
		if present {
			fields += fmt.Sprintf(", %s: %v", name, value)
		}
	}
	add(s.Rate != 0, "Rate", s.Rate)
	add(s.Method == optimize.MethodSGD && s.Momentum != 0, "Momentum", s.Momentum)
	add(s.L2 != 0, "L2", s.L2)
	add(s.BatchSize != 0, "BatchSize", s.BatchSize)
	add(s.InOrder, "InOrder", true)
	add(s.Dropout != 0, "Dropout", s.Dropout)
	schedule := reflect.ValueOf(s.Schedule).Pointer()
	isCosine := schedule == reflect.ValueOf(Cosine).Pointer() || schedule == reflect.ValueOf(train.Cosine).Pointer()
	add(isCosine, "Schedule", "Cosine")
	add(s.Schedule != nil && !isCosine, "Schedule", "…")
	text := fmt.Sprintf("%s{%s}", s.Method, fields[min(2, len(fields)):])
	if s.Penalty == train.SelectingInputs {
		text += ", with more of the penalty on the weaker inputs"
	}
	return text
}
