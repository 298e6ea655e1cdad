package backprop

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	mostPrintedClasses = 40 // beyond this, only the worst are shown
	worstPrinted       = 10
)

// String returns the figures that apply, as tables. For classes it adds precision, recall
// and the confusion matrix; above 40 classes, only the lowest recalls and the commonest
// mistakes. Long names are shortened and odd ones quoted. The layout may change, so
// programs should use the fields or encoding/json.
func (m Metrics) String() string {
	rows := [][]string{{"Rows", strconv.Itoa(m.Rows)}, {"Loss", formatFigure(m.Loss)}}
	if len(m.Classes) > 0 {
		rows = append(rows, []string{"Accuracy", formatShare(m.Accuracy)}, []string{"All bits", formatShare(m.AllBits)})
	}
	figures := formatTable("l", append(rows, []string{"RMSE", formatFigure(m.RMSE)}, []string{"R²", formatFigure(m.R2)}))

	// The fields are the caller's to change, so they may not line up.
	n := len(m.Classes)
	if n == 0 || len(m.Precision) != n || len(m.Recall) != n {
		return figures
	}
	if len(m.Confusion) != n || slices.ContainsFunc(m.Confusion, func(row []float64) bool { return len(row) != n }) {
		m.Confusion = nil
	}
	classes := make([]int, n)
	for class := range classes {
		classes[class] = class
	}
	if n <= mostPrintedClasses {
		return paragraphs(figures, m.classTable(classes), m.confusionTable())
	}
	classes = slices.DeleteFunc(classes, func(class int) bool { return m.Confusion != nil && sum(m.Confusion[class]) == 0 })
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(m.Recall[a], m.Recall[b]) })
	worst := m.classTable(classes[:min(len(classes), worstPrinted)])
	return paragraphs(figures, fmt.Sprintf("The lowest recalls among %d classes:\n%s", n, worst), m.mistakeTable())
}

func (m Metrics) classTable(classes []int) string {
	rows := [][]string{{"#", "Class", "Precision", "Recall"}}
	if m.Confusion != nil {
		rows[0] = append(rows[0], "Rows")
	}
	for _, class := range classes {
		row := []string{strconv.Itoa(class), displayName(m.Classes[class]), formatShare(m.Precision[class]), formatShare(m.Recall[class])}
		if m.Confusion != nil {
			row = append(row, formatFigure(sum(m.Confusion[class])))
		}
		rows = append(rows, row)
	}
	return formatTable("rlr", rows)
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
		{"True classes down, answers across:", func(class int) string { return displayName(m.Classes[class]) }, 3 * lineWidth / 2},
		{"True classes down, answers across, both by #:", strconv.Itoa, 2 * lineWidth},
	} {
		rows := [][]string{{""}}
		for class, counts := range m.Confusion {
			row := []string{style.label(class)}
			for _, count := range counts {
				if row = append(row, "."); count != 0 {
					row[len(row)-1] = formatFigure(count)
				}
			}
			rows[0] = append(rows[0], row[0])
			rows = append(rows, row)
		}
		table := formatTable("lr", rows)
		if header, _, _ := strings.Cut(table, "\n"); textWidth(header) <= style.width {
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
		rows = append(rows, []string{strconv.Itoa(c.truth), displayName(m.Classes[c.truth]), strconv.Itoa(c.answer), displayName(m.Classes[c.answer]), formatFigure(c.count)})
	}
	return "The commonest mistakes:\n" + formatTable("rlrlr", rows)
}
