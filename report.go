package backprop

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/render"
	"github.com/backprop/backprop/internal/train"
)

// A Report tells what [Network.Fit] did. With restarts, it tells of the start that
// was kept. Losses are weighted means per row, without the L2 penalty. Where a
// TimeBudget leaves no time to score every row, they are those of a sample.
type Report struct {
	Epochs         int        // passes over the data, or iterations of L-BFGS
	Loss           float64    // of the fitted network on the training rows
	ValidationLoss float64    // likewise on FitOptions.Validation; 0 without it
	Recipe         string     // the optimiser and its settings, and how they were chosen
	Stop           StopReason // why it ended
	History        []Epoch    // every epoch; of a very long fit, some thousands evenly spaced

	// HeldOutLoss estimates the loss on new rows. It is the ValidationLoss if there is one. Otherwise
	// it is that of the trials on rows which they held out; these are shorter and see fewer rows than
	// the last fit, so it errs high. It is 0 if no rows were held out, as under a named optimiser.
	HeldOutLoss float64

	// ConstantLoss is the loss on the training rows of the best answer that ignores the inputs.
	ConstantLoss float64

	// NoBetterThanConstant says that the fit did no better than such an answer: on the
	// Validation rows, or else on rows that the recipe held out, or else on the training rows.
	// After a second fit to a few rows, the earlier verdict stands unless they clearly go against it.
	NoBetterThanConstant bool

	// SetAside lists the rows that the recipe left out for a wild target. No loss counts them.
	SetAside []int

	// Unused names the inputs that the network cannot use: constants, and text whose values hardly ever
	// recur, as free text and identifiers do not. One with no name is called by its place, from "#1".
	Unused []string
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

// report describes the result of l, on which held-out rows may have given a verdict.
func (l *lesson) report(result train.Result, recipe string, verdict holdout.Verdict) Report {
	r := Report{
		Epochs:         result.Epochs,
		Loss:           result.Loss,
		ValidationLoss: result.ValidationLoss,
		HeldOutLoss:    min(verdict.Loss, math.MaxFloat64),
		Recipe:         recipe,
		Stop:           StopReason(result.Stop),
		ConstantLoss:   min(result.ConstantLoss, math.MaxFloat64),
		SetAside:       l.setAside,
		Unused:         l.unusedInputs(),
	}
	// A network that also serves earlier rows need not beat the constant that suits only these.
	r.NoBetterThanConstant = verdict.IsNoBetter || l.rehearsal == nil && !train.BeatsConstant(result.Loss, result.ConstantLoss)
	if l.validation != nil {
		r.HeldOutLoss = result.ValidationLoss
	}
	if result.ValidationConstantLoss > 0 {
		r.NoBetterThanConstant = !train.BeatsConstant(result.ValidationLoss, result.ValidationConstantLoss)
	}
	if l.rehearsal != nil {
		r.Recipe += fmt.Sprintf(", with rehearsal for %.0f earlier rows", math.Ceil(float64(l.rehearsal.Worth)))
	}
	for _, e := range result.History {
		r.History = append(r.History, Epoch(e))
	}
	return r
}

// unusedInputs returns Report.Unused.
func (m *model) unusedInputs() (names []string) {
	for _, j := range m.profile.Unused(m.engine.Frame().Inputs) {
		names = append(names, formatKey(nameAt(m.cfg.Features, j), j))
	}
	return names
}

// checkUsable refuses a lesson whose targets differ, but its inputs in nothing that the network can see.
func (l *lesson) checkUsable() error {
	unused := l.unusedInputs()
	if len(unused) < l.cfg.inputs() || len(l.own.Rows) < leastTellingRows || l.outset != (outset{}) {
		return nil
	}
	if _, variance := l.own.MeanTarget(prepare.Scale{}); variance == 0 { // a constant is the right answer
		return nil
	}
	return errorf(ErrValue, "no input can be used (%s): each is constant, or is text whose values hardly ever recur; give numbers or categories, such as counts of words", listNames(unused))
}

// leastTellingRows is how many rows show that an input is of no use. Fewer may be the start of a stream.
const leastTellingRows = 20

// String returns the outcome and the history as tables. Of a long history it shows
// about a dozen epochs: the first, the last, round numbers between them, and that of the
// lowest validation loss. The layout may change, so programs should use the fields or
// encoding/json.
func (r Report) String() string {
	rows := [][]string{{"Epochs", strconv.Itoa(r.Epochs)}, {"Stop", r.Stop.String()}, {"Loss", render.Figure(r.Loss)}}
	history := [][]string{{"Epoch", "Loss"}}
	validated := r.hasValidation()
	if validated {
		history[0] = append(history[0], "Validation")
	}
	if r.ValidationLoss != 0 {
		rows = append(rows, []string{"Validation", render.Figure(r.ValidationLoss)})
	} else if r.HeldOutLoss != 0 {
		rows = append(rows, []string{"Held out", render.Figure(r.HeldOutLoss)})
	}
	if r.ConstantLoss != 0 {
		rows = append(rows, []string{"Constant", render.Figure(r.ConstantLoss)})
	}
	addText := func(label, text string) {
		for _, line := range render.Wrap(text, render.LineWidth-len("Validation  ")) {
			rows, label = append(rows, []string{label, line}), ""
		}
	}
	addText("Recipe", r.Recipe)
	if len(r.SetAside) > 0 {
		addText("Set aside", describeWildRows(r.SetAside))
	}
	if len(r.Unused) > 0 {
		addText("Unused", listNames(r.Unused)+", as constants or text that does not recur")
	}
	if r.NoBetterThanConstant {
		addText("Result", "no better than a constant answer that ignores the inputs")
	}
	if len(r.History) == 0 {
		return render.Table("l", rows)
	}
	for _, e := range r.sampleHistory() {
		row := []string{strconv.Itoa(e.Number), render.Figure(e.Loss)}
		if validated {
			row = append(row, render.Figure(e.ValidationLoss))
		}
		history = append(history, row)
	}
	return render.Paragraphs(render.Table("l", rows), render.Table("r", history))
}

func listNames(names []string) string {
	return render.Abridged(len(names), ", ", func(i int) string { return render.Name(names[i]) })
}

func describeWildRows(rows []int) string {
	const most = 8
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(rows[:min(len(rows), most)]), "[]"), " ", ", ")
	switch {
	case len(rows) == 1:
		return fmt.Sprintf("row %s, for a wild target", list)
	case len(rows) > most:
		list += fmt.Sprintf(" and %d more", len(rows)-most)
	}
	return fmt.Sprintf("rows %s, for wild targets", list)
}

// hasValidation reports whether the history holds validation losses.
func (r Report) hasValidation() bool {
	return slices.ContainsFunc(r.History, func(e Epoch) bool { return e.ValidationLoss != 0 })
}

// sampleHistory picks the epochs to print from a history that is not empty.
func (r Report) sampleHistory() (sample []Epoch) {
	const mostSteps = 12
	h := r.History
	best := slices.MinFunc(h, func(a, b Epoch) int { return cmp.Compare(a.ValidationLoss, b.ValidationLoss) })
	step := int(render.RoundStep(max(1, float64(h[len(h)-1].Number)/mostSteps)))
	for i, e := range h {
		if i == 0 || i == len(h)-1 || len(h) <= mostSteps || e.Number/step > h[i-1].Number/step || e == best {
			sample = append(sample, e)
		}
	}
	return sample
}

// WriteSVG draws the history's training loss, and any validation loss, as a stand-alone
// SVG picture with the recipe under it. The loss axis is logarithmic where the losses
// span more than a factor of 20; a loss of zero then lies on its lower edge.
func (r Report) WriteSVG(w io.Writer) error {
	var training, validation []render.Point
	validated := r.hasValidation()
	for _, e := range r.History {
		training = append(training, render.Point{Epoch: float64(e.Number), Loss: e.Loss})
		if validated {
			validation = append(validation, render.Point{Epoch: float64(e.Number), Loss: e.ValidationLoss})
		}
	}
	if _, err := bytes.NewReader(render.LossPlot(training, validation, r.Recipe)).WriteTo(w); err != nil {
		return fmt.Errorf("backprop: writing the picture: %w", err)
	}
	return nil
}
