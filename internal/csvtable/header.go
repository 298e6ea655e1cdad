package csvtable

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// A tableTop says how a table starts.
type tableTop struct {
	header   sampleRow // with no cells if there is none
	names    []string  // the header's cells, in line with the data's
	dataLine int
	above    []sampleRow // the titles, header and units, which joined files repeat
}

// findTop tells the titles, the header and the data apart. Whatever it cannot
// account for it leaves to the data, where it causes an error.
func (s *sample) findTop(o Options) (tableTop, error) {
	start := 0
	for start < len(s.rows) && s.isTitle(start) {
		start++
	}
	if start == len(s.rows) {
		return tableTop{}, errNoRows()
	}
	var top tableTop
	var err error
	if !o.NoHeader {
		if top.header, err = s.findHeader(start, o); err != nil {
			return top, err
		}
	}
	if top.header.cells != nil {
		if top.header.fault != nil {
			return top, top.header.fault
		}
		for _, row := range s.rows {
			if row.line < top.header.line && s.fits(row) && s.sharesWords(row.cells) && !s.sharesWords(top.header.cells) {
				return top, errTwoHeaders(row, top.header)
			}
		}
		if top.names, err = s.alignNames(top.header, o); err != nil {
			return top, err
		}
		start = slices.IndexFunc(s.rows, func(row sampleRow) bool {
			return row.line > top.header.line && !s.isUnits(row)
		})
		if start < 0 {
			return top, cmp.Or(s.err, errNoRows())
		}
	}
	top.above, top.dataLine = slices.Concat(s.titles, s.rows[:start]), s.rows[start].line
	// A row that starts with # may yet prove to be data.
	for _, comment := range slices.Backward(s.comments) {
		if comment.line < top.dataLine && comment.line > top.header.line && (comment.numbers > 0 || s.textual) {
			top.dataLine = comment.line
		}
	}
	return top, nil
}

// findHeader returns the header, or a row with no cells. The row at start is the
// first that is no title.
func (s *sample) findHeader(start int, o Options) (sampleRow, error) {
	data := slices.IndexFunc(s.rows, s.isData)
	if data < 0 {
		data = start
	}
	if s.textual {
		data = slices.IndexFunc(s.rows, func(row sampleRow) bool { return row.line == s.body[0].line })
	}
	if i := slices.IndexFunc(s.rows[:data+1], func(row sampleRow) bool { return o.Model.namedIn(row.cells) }); i >= 0 {
		return s.rows[i], nil
	}
	switch {
	case len(s.body) == 0:
		return s.rows[start], nil
	case s.textual:
		return s.findTextHeader(o)
	}
	var candidates []int
	for i, row := range s.rows[:data+1] {
		if s.fits(row) && (s.isNames(row.cells) || s.holdsKnownName(row, o)) && !(len(candidates) > 0 && s.isUnits(row)) {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) > 0 {
		return s.chooseHeader(candidates, o)
	}
	if header, ok := s.commentAbove(s.rows[start].line); ok && s.isNames(header.cells) {
		return header, nil
	}
	for _, i := range []int{start, start - 1} {
		if i >= 0 && i < data && s.isMisfitHeader(i, o) {
			return s.rows[i], s.checkWidth(s.rows[i])
		}
	}
	first := s.rows[start]
	// pandas leaves the corner above its index empty, and numbers the columns that have no name.
	cornerIsEmpty := first.cells[0] == "" && len(first.cells) > 1 && s.filled[0] == len(s.body)-1 && s.firstColumnIsDistinct()
	if o.HasHeader || cornerIsEmpty && countsFrom(0, first.cells[1:min(len(first.cells), 3)]) {
		return first, nil
	}
	if s.couldBeNumberedHeader(first) || cornerIsEmpty && len(s.body) > 2 && s.firstColumnCounts() {
		return first, errHeaderOrData(first)
	}
	return sampleRow{}, nil
}

// checkWidth refuses a header with more names than the rows have cells.
func (s *sample) checkWidth(header sampleRow) error {
	if header.width() > len(s.filled) {
		return errMisfit(header, s.body[0], "")
	}
	return nil
}

func errHeaderOrData(row sampleRow) error {
	return errorf(BadFile, "line %d could be a header or a row of data; set CSVOptions.Header to HasHeader or NoHeader", row.line)
}

func errTwoHeaders(upper, lower sampleRow) error {
	return errorf(BadFile, "lines %d and %d could each be the header; set CSVOptions.SkipLines to %d if the second is, or else put it in DropLines if it is no data, or set Header to HasHeader if it is",
		upper.line, lower.line, lower.line-1)
}

// fits reports whether row has a cell for each column, and fills most of them.
func (s *sample) fits(row sampleRow) bool {
	return len(row.cells) >= s.width && row.width() <= len(s.filled) && 2*countCells(row.cells, isFilled) > s.used
}

// isNames reports whether cells hold words, and no numbers, where numbers belong.
func (s *sample) isNames(cells []string) bool {
	inNumeric, _ := s.byKind(cells)
	if slices.ContainsFunc(inNumeric, celltext.IsNumber) {
		return false
	}
	words := slices.Compact(slices.DeleteFunc(inNumeric, func(cell string) bool { return !isWord(cell) }))
	return len(words) > 1 || len(words) == 1 && !s.sharesWords(cells)
}

// holdsKnownName reports whether row holds a usual name for the target, or a
// column's name from the options.
func (s *sample) holdsKnownName(row sampleRow, o Options) bool {
	return !s.sharesWords(row.cells) && (o.namesCellOf(row) ||
		slices.ContainsFunc(row.cells, func(cell string) bool { return namesTarget(cell) && !slices.Contains(o.Classes, cell) }))
}

func (o Options) namesCellOf(row sampleRow) bool {
	names := slices.Concat([]string{o.Label}, o.Targets, o.Ignore, o.Categorical)
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && name[0] != '#' && !celltext.IsNumber(name) && slices.Contains(row.cells, name)
	})
}

// isUnits reports whether row gives the columns' units.
func (s *sample) isUnits(row sampleRow) bool {
	if strings.Trim(strings.Join(row.cells, ""), "-–") == "" {
		return true
	}
	inNumeric, _ := s.byKind(row.cells)
	units := countCells(inNumeric, celltext.IsUnit)
	return units > 0 && 2*units >= countCells(inNumeric, isWord) &&
		!slices.ContainsFunc(row.cells, isValue) && !s.sharesWords(row.cells)
}

// chooseHeader picks among rows that could each be the header.
func (s *sample) chooseHeader(candidates []int, o Options) (sampleRow, error) {
	last := candidates[len(candidates)-1]
	lower := s.rows[last]
	if len(candidates) == 1 || o.namesCellOf(lower) {
		return lower, nil
	}
	previous := candidates[len(candidates)-2]
	upper := s.rows[previous]
	switch {
	case o.namesCellOf(upper), s.sharesWords(lower.cells), lower.numbers > 0 && upper.numbers == 0:
		return upper, nil
	case slices.Equal(upper.cells, lower.cells), previous < last-1, s.standsApart(previous), s.isProse(upper) && !s.isProse(lower),
		countCells(upper.cells, isFilled) < countCells(lower.cells, isFilled):
		return lower, nil
	}
	return lower, errTwoHeaders(upper, lower)
}

// commentAbove returns the last comment above the given line, less its #, and whether
// it has the shape of a header. NumPy writes headers so.
func (s *sample) commentAbove(line int) (sampleRow, bool) {
	for _, row := range slices.Backward(s.comments) {
		if row.line > line {
			continue
		}
		row.cells = slices.Clone(row.cells)
		if !hashIsPartOfName(row) {
			row.cells[0] = strings.Trim(row.cells[0], `# "`)
		}
		if row.cells[0] == "" && s.separator <= anyGap && len(row.cells) > s.width {
			row.cells = row.cells[1:]
		}
		isSentence := s.separator == anyGap && s.isProse(row) || strings.Contains(row.text, ": ")
		return row, s.fits(row) && !isSentence
	}
	return sampleRow{}, false
}

// hashIsPartOfName reports whether the # that opens a header means "number", as in
// "# of rooms", or stands inside quotes, where NumPy never puts it.
func hashIsPartOfName(row sampleRow) bool {
	return strings.HasPrefix(row.text, `"#`) || strings.HasPrefix(strings.ToLower(strings.TrimLeft(row.cells[0], "# ")), "of ")
}

// isMisfitHeader reports whether row i, which is just above the data and has
// another width, is more like a header than a title.
func (s *sample) isMisfitHeader(i int, o Options) bool {
	row := s.rows[i]
	return row.numbers == 0 && row.width() != s.width && countCells(row.cells, isWord) >= max(2, s.used/2) &&
		!s.sharesWords(row.cells) && (o.HasHeader || !s.standsApart(i) && !s.isProse(row))
}

// couldBeNumberedHeader reports whether first, which reads as data, is also like
// a header of column numbers, years or wavelengths.
func (s *sample) couldBeNumberedHeader(first sampleRow) bool {
	if len(s.body) < 2 || !s.isData(first) || s.sharesWords(first.cells) {
		return false
	}
	numbers, words := s.byKind(first.cells)
	next, _ := s.byKind(s.body[1].cells)
	nextIsWhole := !slices.ContainsFunc(next, func(cell string) bool { return strings.ContainsAny(cell, ".,") })
	switch {
	case len(words) > 0 && len(numbers) > 1 && areYears(numbers) && !areYears(next):
		return true
	case countsFrom(0, numbers):
		return len(numbers) > 2 || len(numbers) == 2 && !nextIsWhole
	case len(words) > 0 && len(s.body) >= 20 && len(s.body) >= 5*len(s.words):
		// In so many rows of so few classes, a true label would most likely recur.
		return slices.IsSortedFunc(numbers, compareCells) && len(numbers) > 2
	}
	return len(numbers) > 2 && risesEvenly(numbers) && !risesEvenly(next) && (len(numbers) > 5 || !nextIsWhole && len(words) > 0)
}

// areYears reports whether cells hold years that rise.
func areYears(cells []string) bool {
	return slices.IsSorted(cells) && !slices.ContainsFunc(cells, func(cell string) bool { return len(cell) != 4 || cell < "1900" || cell > "2100" })
}

func compareCells(a, b string) int { return cmp.Compare(celltext.Number(a), celltext.Number(b)) }

func risesEvenly(cells []string) bool {
	for j := 2; j < len(cells); j++ {
		a, b, c := celltext.Number(cells[j-2]), celltext.Number(cells[j-1]), celltext.Number(cells[j])
		if !(math.Abs((c-b)-(b-a)) < 1e-6*(b-a)) {
			return false
		}
	}
	return true
}
