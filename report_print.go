package backprop

import (
	"cmp"
	"slices"
	"strconv"
)

// String returns the outcome and the history as tables. Of a long history it shows
// about a dozen epochs: the first, the last, round numbers between them, and that of the
// lowest validation loss. The layout may change, so programs should use the fields or
// encoding/json.
func (r Report) String() string {
	rows := [][]string{{"Epochs", strconv.Itoa(r.Epochs)}, {"Stop", r.Stop.String()}, {"Loss", formatFigure(r.Loss)}}
	history := [][]string{{"Epoch", "Loss"}}
	validated := r.hasValidation()
	if validated {
		history[0] = append(history[0], "Validation")
	}
	if r.ValidationLoss != 0 {
		rows = append(rows, []string{"Validation", formatFigure(r.ValidationLoss)})
	}
	label := "Recipe"
	for _, line := range wrapText(r.Recipe, lineWidth-len("Validation  ")) {
		rows, label = append(rows, []string{label, line}), ""
	}
	if len(r.History) == 0 {
		return formatTable("l", rows)
	}
	for _, e := range r.sampleHistory() {
		row := []string{strconv.Itoa(e.Number), formatFigure(e.Loss)}
		if validated {
			row = append(row, formatFigure(e.ValidationLoss))
		}
		history = append(history, row)
	}
	return paragraphs(formatTable("l", rows), formatTable("r", history))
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
	step := int(roundStep(max(1, float64(h[len(h)-1].Number)/mostSteps)))
	for i, e := range h {
		if i == 0 || i == len(h)-1 || len(h) <= mostSteps || e.Number/step > h[i-1].Number/step || e == best {
			sample = append(sample, e)
		}
	}
	return sample
}
