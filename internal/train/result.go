package train

// A Result tells what a fit did. Losses are weighted means per row, without the penalty.
type Result struct {
	Epochs               int
	Loss, ValidationLoss float64
	Stop                 Stop
	History              []Epoch

	ConstantLoss, ValidationConstantLoss float64 // of the best answer that ignores the inputs
}

// BeatsConstant reports whether a loss is below a constant answer's by more than a trifle.
func BeatsConstant(loss, constant float64) bool { return loss < constant*(1-1e-3) }

// An Epoch is the state of a fit after one pass over the rows.
type Epoch struct {
	Number, Of           int
	Loss, ValidationLoss float64
}

// A Stop says why a fit ended. Zero means that it goes on.
type Stop uint8

// The reasons to stop.
const (
	EpochsDone Stop = iota + 1
	TargetReached
	Converged
	NoImprovement
	TimeUp
	Stopped
)

// record adds an epoch to the history. When that is full it drops every other entry,
// and goes on at twice the spacing; the newest epoch is always last.
func (r *Result) record(e Epoch) {
	const mostEntries = 1 << 14
	r.Epochs = e.Number
	h := r.History
	if n := len(h); n > 2 && h[n-1].Number-h[n-2].Number < h[1].Number-h[0].Number {
		h = h[:n-1]
	}
	if len(h) == mostEntries {
		for i := range mostEntries / 2 {
			h[i] = h[2*i]
		}
		h = h[:mostEntries/2]
	}
	r.History = append(h, e)
}
