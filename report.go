package backprop

// A Report tells what [Network.Fit] did. With restarts, it tells of the start that
// was kept. Losses are weighted means per row, without the L2 penalty.
type Report struct {
	Epochs         int        // passes over the data, or iterations of L-BFGS
	Loss           float64    // of the fitted network on the training rows
	ValidationLoss float64    // likewise on FitOptions.Validation; 0 without it
	Recipe         string     // the optimiser and its settings, and how they were chosen
	Stop           StopReason // why it ended
	History        []Epoch    // every epoch; of a very long fit, some thousands evenly spaced
}

// An Epoch is the state of a fit after one pass over the data.
type Epoch struct {
	Number int // from 1
	Of     int // the most epochs that will run

	// Loss is that of the training rows. For SGD and Adam it is the mean of what the
	// rows scored as they were met, dropout included.
	Loss           float64
	ValidationLoss float64 // 0 without validation rows
}

// A StopReason says why a fit ended.
type StopReason uint8

// The reasons.
const (
	EpochsDone    StopReason = iota + 1 // it ran every epoch
	TargetReached                       // the loss fell to TargetLoss
	Converged                           // L-BFGS could lower the objective no further
	NoImprovement                       // the validation loss did not fall for Patience epochs
	TimeUp                              // the TimeBudget ran out
	Stopped                             // Progress returned false
)

var stopReasons = enum[StopReason]{"StopReason", []string{"None", "EpochsDone", "TargetReached", "Converged", "NoImprovement", "TimeUp", "Stopped"}}

// String returns the name of the reason, such as "Converged".
func (r StopReason) String() string { return stopReasons.name(r) }

// MarshalText returns the name of the reason.
func (r StopReason) MarshalText() ([]byte, error) { return stopReasons.marshal(r) }

// UnmarshalText accepts the name of a reason, in any case.
func (r *StopReason) UnmarshalText(text []byte) error { return stopReasons.unmarshal(r, text) }

// record adds an epoch to the history. When that is full it drops every other entry,
// and goes on at twice the spacing; the newest epoch is always last.
func (r *Report) record(e Epoch) {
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
