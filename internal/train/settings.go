package train

import (
	"fmt"
	"math"

	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/span"
)

// Settings describes any optimiser, with no field left to a default.
type Settings struct {
	Method             optimize.Method
	Rate, Momentum, L2 float64
	BatchSize          int
	InOrder            bool
	Dropout            float64
	Schedule           func(done float64) float64 // nil: a constant rate

	// Decay shrinks the weights at each step, apart from the gradient (Loshchilov and Hutter, 2019).
	Decay float64

	// InputDropout is that of the dense inputs. Only batches that suit an engine.Stepper have it.
	InputDropout float64

	// WholeBatches has each pass leave out the rows that would make a short last batch.
	WholeBatches bool

	// Penalty says how L2 falls on the weights.
	Penalty Penalty
}

// StepsPerPass returns how many batches SGD or Adam makes of so many rows.
func (s *Settings) StepsPerPass(rows int) int {
	if s.WholeBatches {
		return max(rows/s.BatchSize, 1)
	}
	return span.CeilDiv(rows, min(s.BatchSize, rows))
}

// AdamMomentum is Adam's β₁.
const AdamMomentum = 0.9

// Cosine falls from 1 to 0 along half a cosine wave.
func Cosine(done float64) float64 { return (1 + math.Cos(math.Pi*done)) / 2 }

// WarmCosine rises from 0 to 1 over the first steps, and then falls as Cosine does.
func WarmCosine(done float64) float64 {
	const warmUp = 0.05
	if done < warmUp {
		return done / warmUp
	}
	return Cosine((done - warmUp) / (1 - warmUp))
}

// A ScheduleError is a factor of the schedule's that is negative or not finite.
type ScheduleError float64

func (e ScheduleError) Error() string { return fmt.Sprintf("the schedule gave %v", float64(e)) }
