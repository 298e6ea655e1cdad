package csvtable

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// readRows gathers the cells below the header. A line with the table's number of cells is a row, unless
// it is empty or repeats the header. Any other line is a remark or an error.
func (s *sheet) readRows(records *recordReader, h *head) error {
	var gathered []int
	for j, role := range s.roles {
		if role != ignoredColumn {
			gathered = append(gathered, j)
		}
	}
	add := func(line int, cells []string) {
		for _, j := range gathered {
			s.cells[j].Add(cellAt(cells, j))
		}
		s.lines = append(s.lines, line)
	}

	var (
		empty   []int    // the lines of empty cells since the last row
		last    []string // the cells of that row
		isApart bool     // no row has come since an empty line
		misfit  error    // about a line that may yet prove to be the title of a repeated header
	)
	for {
		err := records.next()
		if err == io.EOF {
			return cmp.Or(misfit, s.checkLastRow(last))
		}
		if err != nil {
			return cmp.Or(misfit, err)
		}
		r := &records.record
		switch {
		case r.isEmpty():
			// Answers must line up with the rows of a file to predict for, even with those that say nothing.
			if s.Model != nil && (len(r.cells) >= s.width || s.width == 1) {
				empty = append(empty, r.line)
			}
			isApart = true
		case s.couldRepeatHeader(r.cells) && slices.Equal(withoutEmptyEnd(r.cells), s.repeated):
			misfit = nil
		case misfit != nil:
			return misfit
		case s.couldRepeatHeader(r.cells) && slices.Equal(sortedKeys(r.cells), sortedKeys(s.repeated)):
			return errorf(BadFile, "line %d names the columns again, but differently; make the headers agree, or %s", r.line, dropHint)
		case len(r.cells) >= s.width && len(withoutEmptyEnd(r.cells)) <= s.columns && !r.hasBadQuote:
			for _, line := range empty {
				add(line, nil)
			}
			add(r.line, r.cells)
			empty, last, isApart = empty[:0], append(last[:0], r.cells...), false
		case s.width > 1 && h.isRemark(records.row(), isApart):
		case s.width > 1 && h.isRemark(records.row(), true):
			misfit = s.errMisfit(r, h.separator)
		default:
			return s.errMisfit(r, h.separator)
		}
	}
}

func (s *sheet) errMisfit(r *record, separator byte) error {
	if r.hasBadQuote {
		return r.errQuote()
	}
	return errorf(BadFile, "line %d has %d cells, not %d; correct it, or %s, or set Separator if that is not %q",
		r.line, len(r.cells), s.width, dropHint, separator)
}

// couldRepeatHeader is a quick test of whether a line's first and last cells are among the header's.
func (s *sheet) couldRepeatHeader(cells []string) bool {
	isName := func(cell string) bool {
		return cell != "" && s.opensName[cell[0]|0x20] && s.byName.Find(cell) != nil
	}
	return s.repeated != nil && len(cells) >= len(s.repeated) && (cells[0] == s.repeated[0] || isName(cells[0])) && isName(cells[len(s.repeated)-1])
}

func sortedKeys(cells []string) []string {
	var keys []string
	for _, cell := range withoutEmptyEnd(cells) {
		keys = append(keys, celltext.NameKey(cell))
	}
	slices.Sort(keys)
	return keys
}

// checkLastRow refuses a table that ends in a row of totals, which would be learned as any other. Such
// a row starts or ends with a word such as Total, which no other row has there.
func (s *sheet) checkLastRow(cells []string) error {
	const telling = 3 // rows
	if len(s.lines) == 0 {
		return errNoRows()
	}
	for _, j := range []int{0, s.width - 1} {
		word := strings.TrimSuffix(cells[j], ":")
		if len(s.lines) < telling || !celltext.IsAnyOf(word, "total", "totals", "grand total", "sum", "mean", "average") {
			continue
		}
		isAlone := s.cells[j].Holds != tabulate.Names && s.Classes == nil && (j == 0 || s.Model == nil && s.roles[j] != ignoredColumn)
		for row, cell := range s.cells[j].Texts() {
			isAlone = isAlone && (cell != cells[j] || row == len(s.lines)-1)
		}
		if isAlone {
			return errorf(BadFile, "line %d seems to hold the totals or means of the rows above; %s, or move it up if it is a row",
				s.lines[len(s.lines)-1], dropHint)
		}
	}
	return nil
}

// cellAt returns "" past the end of cells.
func cellAt(cells []string, j int) string {
	if j < len(cells) {
		return cells[j]
	}
	return ""
}
