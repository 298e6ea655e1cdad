package csvtable

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// separators lists those that are tried. Of two that do equally well the first wins, as the later ones
// are more likely to stand inside cells. A space stands for any run of spaces and tabs. It ties with
// the comma only in rows such as "1,5 2,5", and then wins.
const separators = "\t;|, "

// noSeparator is for a file of one column. It is ASCII's unit separator.
const noSeparator = 0x1f

// readHead reads the start of a file, and splits it at the separator that gives the most even rows.
func readHead(lines *lineReader, o Options) (*head, error) {
	if err := lines.keepHead(); err != nil {
		return nil, err
	}
	best := &head{}
	for _, separator := range candidates(lines.head, o) {
		toBeat := best.evenness + 1
		if separator == ' ' && best.separator == ',' && best.evenness > 0 {
			toBeat--
		}
		h := splitHead(lines, separator, best.evenness)
		if h.evenness >= toBeat || best.evenness == 0 && best.width <= 1 && h.width > best.width {
			best = h
		}
	}
	switch {
	case len(best.rows) == 0 && best.err != nil:
		return nil, best.err
	case !slices.ContainsFunc(best.rows, func(r row) bool { return !r.isComment() }):
		return nil, errNoRows()
	case best.width == 1 && (o.Model == nil || len(o.Model.Inputs) > 1):
		return nil, errorf(BadFile, "line %d has only one column, and the table needs more; if it has them, set CSVOptions.Separator",
			best.rows[0].line)
	}
	best.sampleColumns()
	return best, nil
}

// candidates returns the separators that are worth trying.
func candidates(lines []line, o Options) (found []byte) {
	if o.Separator != 0 {
		return []byte{o.Separator}
	}
	namesOnlyInput := func(l line) bool { return o.Model.isNamedIn([]string{string(bytes.Trim(l.text, `"`))}) }
	if o.Model != nil && slices.ContainsFunc(lines, namesOnlyInput) {
		return []byte{noSeparator}
	}
	for _, separator := range separators {
		marks := strings.Replace(string(separator), " ", " \t", 1)
		if slices.ContainsFunc(lines, func(l line) bool { return bytes.ContainsAny(l.text, marks) }) {
			found = append(found, byte(separator))
		}
	}
	if found == nil {
		return []byte{noSeparator}
	}
	return found
}

// splitHead splits the head of a file, and gives up once it cannot reach a given evenness.
func splitHead(lines *lineReader, separator byte, wanted int) *head {
	h := &head{separator: separator, width: 1}
	lines = lines.headOnly()
	records := newRecordReader(lines, separator, true)
	pairs, previous := map[int]int{}, 0 // By width, the rows that follow another of it.
	for h.err = records.next(); h.err == nil && h.evenness+len(lines.pending)+1 >= wanted; h.err = records.next() {
		if records.isEmpty() {
			continue
		}
		r := records.row()
		h.rows = append(h.rows, r)
		if r.isComment() || !r.isSplitCleanly(separator) {
			continue
		}
		width := len(r.cells)
		isBelowTitle := len(h.rows) == 2 && h.hasGapBelow(0)
		if width == previous && width > 1 && !isBelowTitle {
			pairs[width]++
		}
		previous = width

		// Wide rows count most, so that a list of settings above a short table does not win.
		if pairs[width]*width > h.evenness*h.width || h.evenness == 0 && width > 1 {
			h.width, h.evenness = width, pairs[width]
		}
	}
	if h.err == io.EOF {
		h.err = nil
	}
	return h
}

// isSplitCleanly reports whether a row shows no sign that blanks are only its padding, or part of its cells.
func (r *row) isSplitCleanly(separator byte) bool {
	if r.hasBadQuote || separator != ' ' && separator != '\t' || !strings.ContainsAny(r.text, ",;|") {
		return !r.hasBadQuote
	}
	bare := r.outsideQuotes()
	if separator == '\t' {
		first, _, _ := strings.Cut(bare, "\t")
		return strings.TrimRight(first, ",;|") == first
	}
	return !slices.ContainsFunc(strings.Fields(bare), func(cell string) bool {
		return strings.ContainsAny(cell, ",;|") && celltext.KindOf(cell) != celltext.Numbers
	})
}
