package backprop

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/render"
	"github.com/backprop/backprop/internal/score"
)

const (
	mostPrintedClasses = 40 // beyond this, only the worst are shown
	worstPrinted       = 10
)

// String returns the figures that suit the task, as tables. Numbers get RMSE, MAE and R².
// Classes and flags get accuracy, AUC, average precision, and each one's precision and
// recall; where AUC does not apply, the figures for numbers take its place. Of two classes,
// the rarer is the positive one. Classes also get
// the confusion matrix; above 40, only the lowest recalls and the commonest mistakes.
//
// Long names are shortened and odd ones quoted. The layout may change, so programs should
// use the fields or encoding/json.
func (m Metrics) String() string {
	rows := [][]string{{"Rows", strconv.Itoa(m.Rows)}, {"Loss", render.Figure(m.Loss)}}
	if len(m.Classes) > 0 {
		rows = append(rows, []string{"Accuracy", render.Share(m.Accuracy)})
	}
	if m.AveragePrecision > 0 {
		rows = append(rows, []string{"AUC", render.Share(m.AUC)}, []string{"Average precision", m.precisionText()})
	} else {
		rows = append(rows, []string{"RMSE", render.Figure(m.RMSE)}, []string{"MAE", render.Figure(m.MAE)}, []string{"R²", render.Figure(m.R2)})
	}
	figures := render.Table("l", rows)

	// The fields are the caller's to change, so they may not line up.
	n := len(m.Classes)
	if n == 0 || len(m.Precision) != n || len(m.Recall) != n {
		return figures
	}
	kind, kinds := "Class", "classes"
	if m.Confusion == nil && n <= score.MostConfused {
		kind, kinds = "Flag", "flags"
	}
	if len(m.Confusion) != n || slices.ContainsFunc(m.Confusion, func(row []float64) bool { return len(row) != n }) {
		m.Confusion = nil
	}
	classes := make([]int, n)
	for class := range classes {
		classes[class] = class
	}
	if n <= mostPrintedClasses {
		return render.Paragraphs(figures, m.classTable(kind, classes), m.confusionTable())
	}
	classes = slices.DeleteFunc(classes, func(class int) bool { return m.Confusion != nil && kernel.Sum(m.Confusion[class]) == 0 })
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(m.Recall[a], m.Recall[b]) })
	worst := m.classTable(kind, classes[:min(len(classes), worstPrinted)])
	return render.Paragraphs(figures, fmt.Sprintf("The lowest recalls among %d %s:\n%s", n, kinds, worst), m.mistakeTable())
}

// precisionText gives the average precision. Of two classes it takes the rarer, and names it.
func (m Metrics) precisionText() string {
	if m.RareAveragePrecision == 0 || len(m.Classes) != 2 || len(m.Confusion) != 2 {
		return render.Share(m.AveragePrecision)
	}
	positive := m.Classes[1]
	if kernel.Sum(m.Confusion[0]) < kernel.Sum(m.Confusion[1]) {
		positive = m.Classes[0]
	}
	return fmt.Sprintf("%s, with %s as positive", render.Share(m.RareAveragePrecision), render.Name(positive))
}

func (m Metrics) classTable(kind string, classes []int) string {
	rows := [][]string{{"#", kind, "Precision", "Recall"}}
	if m.Confusion != nil {
		rows[0] = append(rows[0], "Rows")
	}
	for _, class := range classes {
		row := []string{strconv.Itoa(class), render.Name(m.Classes[class]), render.Share(m.Precision[class]), render.Share(m.Recall[class])}
		if m.Confusion != nil {
			row = append(row, render.Figure(kernel.Sum(m.Confusion[class])))
		}
		rows = append(rows, row)
	}
	return render.Table("rlr", rows)
}

// confusionTable labels the matrix with names if they fit, or else with the classes'
// numbers. If even that is far too wide, it lists the mistakes.
func (m Metrics) confusionTable() string {
	if m.Confusion == nil {
		return ""
	}
	for _, style := range []struct {
		title string
		label func(class int) string
		width int
	}{
		{"True classes down, answers across:", func(class int) string { return render.Name(m.Classes[class]) }, 3 * render.LineWidth / 2},
		{"True classes down, answers across, both by #:", strconv.Itoa, 2 * render.LineWidth},
	} {
		rows := [][]string{{""}}
		for class, counts := range m.Confusion {
			row := []string{style.label(class)}
			for _, count := range counts {
				if row = append(row, "."); count != 0 {
					row[len(row)-1] = render.Figure(count)
				}
			}
			rows[0] = append(rows[0], row[0])
			rows = append(rows, row)
		}
		table := render.Table("lr", rows)
		if header, _, _ := strings.Cut(table, "\n"); render.Width(header) <= style.width {
			return style.title + "\n" + table
		}
	}
	return m.mistakeTable()
}

func (m Metrics) mistakeTable() string {
	type mistake struct {
		truth, answer int
		count         float64
	}
	var commonest []mistake
	for truth, counts := range m.Confusion {
		for answer, count := range counts {
			at := len(commonest)
			for at > 0 && count > commonest[at-1].count {
				at--
			}
			if truth != answer && count > 0 && at < worstPrinted {
				commonest = slices.Insert(commonest[:min(len(commonest), worstPrinted-1)], at, mistake{truth, answer, count})
			}
		}
	}
	if len(commonest) == 0 {
		return ""
	}
	rows := [][]string{{"#", "True class", "#", "Answer", "Rows"}}
	for _, c := range commonest {
		rows = append(rows, []string{strconv.Itoa(c.truth), render.Name(m.Classes[c.truth]), strconv.Itoa(c.answer), render.Name(m.Classes[c.answer]), render.Figure(c.count)})
	}
	return "The commonest mistakes:\n" + render.Table("rlrlr", rows)
}
