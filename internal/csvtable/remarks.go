package csvtable

import (
	"math"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// The rows among or below the data that are no data. Each test must fail for a row
// that is only damaged, since what passes is left out in silence.

// isComment tells a comment from a row whose first cell is text such as #12 or #N/D.
func (t *tableReader) isComment(r *recordReader) bool {
	cells := r.cells
	switch {
	case !isComment(cells[0]):
		return false
	case len(cells) < t.width || !t.sample.textual && !slices.ContainsFunc(cells[1:], isValue):
		return true
	case t.sample.numeric[0] && isValue(strings.TrimLeft(cells[0], "# ")): // a row that was commented out
		return true
	case !t.sample.numeric[0] && (cells[0] == "#" || r.text[0] == '"' && countCells(cells, isFilled) > 1):
		return false
	}
	return !couldBeTag(cells[0]) || t.sample.textual && countCells(cells, isFilled) == 1
}

// holdsNames reports whether every cell is one of the header's names, and no two the same.
func (t *tableReader) holdsNames(cells []string) bool {
	if len(t.header) == 0 || cells[0] != "" && !t.opensOddRow[cells[0][0]] {
		return false
	}
	cells = withoutEmptyEnd(cells)
	return len(cells) == len(t.header) &&
		!slices.ContainsFunc(cells, func(cell string) bool { return t.byKey[nameKey(cell)] == nil }) &&
		len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

// A remark is what a row could be, other than data.
type remark uint8

const (
	noRemark remark = iota
	title           // if the header follows it, as in files that were joined
	footnote        // also if it ends the file
)

func errRemark(line int) error {
	return errorf(BadFile, "line %d is more like a remark than a row of data; fill in NA for its gaps, or %s", line, dropHint)
}

// judgeRemark says what a row below the first could be. It is apart if an empty row or
// a footnote comes before it, and readable if it would also pass for data.
func (t *tableReader) judgeRemark(cells []string, apart, readable bool) remark {
	s := t.sample
	first := slices.IndexFunc(cells, isFilled)
	opening := cells[first]
	inNumbers := first < len(s.numeric) && s.numeric[first]
	switch {
	case t.label >= 0 && t.labels.tally.Has(cellAt(cells, t.label)):
		return noRemark
	case !readable && (inNumbers && namesSummary(opening) || splitsAtGaps(s.separator) && strings.HasSuffix(opening, ":")):
		return footnote
	case readable && (s.used < 2 || countCells(cells, isFilled) > 1), len(withoutEmptyEnd(cells)) == s.width,
		isValue(opening), celltext.IsMissingNumber(opening), slices.ContainsFunc(cells, t.isKnownText):
		return noRemark
	}
	values := countCells(cells, isValue)
	marked := strings.Contains(opening, ": ") || strings.HasSuffix(opening, ":") || strings.IndexAny(opening, "*([†©") == 0
	wordy := strings.Contains(opening, " ")
	if !inNumbers && first < len(s.wordCounts) {
		wordy = len(strings.Fields(opening)) > s.wordCounts[first]+1
	}
	switch {
	case 2*values >= max(s.used, len(withoutEmptyEnd(cells))):
		return noRemark
	case marked, wordy && (apart || values == 0 && !readable), apart && values == 0 && !readable:
		return footnote
	case readable && wordy, !readable && (values == 0 || apart):
		return title
	}
	return noRemark
}

// isKnownText reports whether cell is among the classes or the words of the head.
func (t *tableReader) isKnownText(cell string) bool {
	return t.sample.words[cell] || t.labels.tally.Has(cell)
}

// endsInSummary reports whether the last row sums up the others: its name or its
// label says so and no other row's does, or its numbers are their sums.
func (t *tableReader) endsInSummary(table Table) bool {
	const fewestTerms, rounding = 4, 1e-6
	if labels := t.labels.tally.Texts; len(labels) > 0 && len(t.labels.fixed) == 0 && table.Rows > fewestTerms {
		if last := labels[len(labels)-1]; last.First.Row == t.lastLine && namesSummary(last.Text) {
			return true
		}
	}
	if t.summaryLine == t.lastLine && table.Rows > fewestTerms {
		return true
	}
	evidence := 0
	addsUp := func(values []float64, j int) bool {
		cols := len(values) / table.Rows
		total, sum, terms := values[len(values)-cols+j], 0.0, 0
		for i := range table.Rows - 1 {
			if v := values[i*cols+j]; v != 0 && !math.IsNaN(v) {
				sum, terms = sum+v, terms+1
			}
		}
		equal := math.Abs(sum-total) <= rounding*math.Abs(total)
		if equal && total != 0 && terms >= fewestTerms {
			evidence++
		}
		return equal || math.IsNaN(total)
	}
	for i, f := range t.fields[:len(t.inputs)] {
		if f.known == nil && table.Columns[i].Categories == nil && !addsUp(table.Inputs, i) {
			return false
		}
	}
	for j := range t.targets {
		addsUp(table.Targets, j)
	}
	// One column may add up by chance, as -2, -1, 1, 2, 3, 3 does.
	return evidence > 1
}
