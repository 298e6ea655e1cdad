package csvtable

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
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
	start := slices.IndexFunc(s.rows, func(row sampleRow) bool { return !s.isRemark(row.cells) })
	if start < 0 {
		return tableTop{}, errNoRows()
	}
	var top tableTop
	if !o.NoHeader {
		var err error
		if top.header, err = s.findHeader(start, o); err != nil {
			return top, err
		}
	}
	if top.header.cells != nil {
		if top.header.fault != nil {
			return top, top.header.fault
		}
		top.names = top.header.cells
		if len(top.names) == s.width-1 {
			top.names = slices.Concat([]string{""}, top.names)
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
		if comment.line < top.dataLine && comment.line > top.header.line && comment.numbers > 0 {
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
	if len(s.body) == 0 {
		return s.rows[start], nil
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
	if header, ok := s.commentedHeader(s.rows[start].line); ok {
		return header, nil
	}
	for _, i := range []int{start, start - 1} {
		if i >= 0 && i < data && s.isMisfitHeader(i, o) {
			return s.rows[i], s.checkRowNames(s.rows[i], s.rows[data], o)
		}
	}
	first := s.rows[start]
	if o.HasHeader && len(first.cells) < s.width {
		return first, s.checkRowNames(first, s.body[0], o)
	}
	if o.HasHeader || first.cells[0] == "" && countsFromZero(first.cells[1:]) && s.hasRowNames() {
		return first, nil
	}
	if s.couldBeNumberedHeader(first) {
		return first, errorf(BadFile, "line %d could be a header or a row of data; set CSVOptions.Header to HasHeader or NoHeader", first.line)
	}
	return sampleRow{}, nil
}

// fits reports whether row has a cell for each column, and fills most of them.
func (s *sample) fits(row sampleRow) bool {
	return len(row.cells) >= s.width && row.width() <= len(s.filled) && 2*countCells(row.cells, isFilled) > s.used
}

// isNames reports whether cells hold words, and no numbers, where numbers belong.
func (s *sample) isNames(cells []string) bool {
	inNumeric, _ := s.byKind(cells)
	if slices.ContainsFunc(inNumeric, isSpelledNumber) {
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
	names := slices.Concat([]string{o.Label}, o.Targets, o.Ignore)
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && name[0] != '#' && !isSpelledNumber(name) && slices.Contains(row.cells, name)
	})
}

// isUnits reports whether row gives the columns' units.
func (s *sample) isUnits(row sampleRow) bool {
	if strings.Trim(strings.Join(row.cells, ""), "-–") == "" {
		return true
	}
	inNumeric, _ := s.byKind(row.cells)
	units := countCells(inNumeric, unitPattern.MatchString)
	return units > 0 && 2*units >= countCells(inNumeric, isWord) &&
		!slices.ContainsFunc(row.cells, isQuantity) && !s.sharesWords(row.cells)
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
	return lower, errorf(BadFile, "lines %d and %d could each be the header; set CSVOptions.SkipLines to %d if the second is, or else start it with #",
		upper.line, lower.line, lower.line-1)
}

// commentedHeader returns the last comment above the given line if, less its #,
// it names the columns. NumPy writes headers so.
func (s *sample) commentedHeader(line int) (sampleRow, bool) {
	for _, row := range slices.Backward(s.comments) {
		if row.line > line {
			continue
		}
		row.cells = slices.Clone(row.cells)
		row.cells[0] = strings.Trim(row.cells[0], `# "`)
		if row.cells[0] == "" && s.separator <= anyGap && len(row.cells) > s.width {
			row.cells = row.cells[1:]
		}
		isSentence := s.separator == anyGap && s.isProse(row) || strings.Contains(row.text, ": ")
		return row, s.fits(row) && s.isNames(row.cells) && !isSentence
	}
	return sampleRow{}, false
}

// isMisfitHeader reports whether row i, which is just above the data and has
// another width, is more like a header than a title.
func (s *sample) isMisfitHeader(i int, o Options) bool {
	row := s.rows[i]
	return row.numbers == 0 && row.width() != s.width && countCells(row.cells, isWord) >= max(2, s.used/2) &&
		!s.sharesWords(row.cells) && (o.HasHeader || !s.standsApart(i) && !s.isProse(row))
}

// checkRowNames accepts a header that is one cell short if the first column names
// the rows, as it does in R.
func (s *sample) checkRowNames(header, data sampleRow, o Options) error {
	hint := ""
	if len(header.cells) == s.width-1 {
		if s.hasRowNames() || slices.Contains(o.Ignore, "#1") {
			return nil
		}
		hint = `, or Ignore to "#1" if the first column names the rows`
	}
	return errorf(BadFile, "line %d has %d cells, not %d as line %d has; name each column once, or set CSVOptions.Header to NoHeader if line %[4]d is a title%[5]s",
		data.line, data.width(), header.width(), header.line, hint)
}

// hasRowNames reports whether the first column has a different cell in each row:
// words, or whole numbers that rise or are the only ones in quotes.
func (s *sample) hasRowNames() bool {
	seen, previous := map[string]bool{}, -1
	for _, row := range s.body {
		name := row.cells[0]
		if name == "" {
			continue
		}
		index, err := strconv.Atoi(name)
		quotedAlone := strings.HasPrefix(row.text, `"`) && strings.Count(row.text, `"`) < 2*len(row.cells)
		if seen[name] || s.numeric[0] && !quotedAlone && (err != nil || index <= previous) {
			return false
		}
		seen[name], previous = true, index
	}
	return true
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
	case countsFromZero(numbers):
		return len(numbers) > 2 || len(numbers) == 2 && !nextIsWhole
	case len(words) > 0 && len(s.body) >= 20 && len(s.body) >= 5*len(s.words):
		// In so many rows of so few classes, a true label would most likely recur.
		return slices.IsSortedFunc(numbers, compareCells) && len(numbers) > 2
	}
	return len(numbers) > 2 && risesEvenly(numbers) && !risesEvenly(next) && (len(numbers) > 5 || !nextIsWhole && len(words) > 0)
}

func countsFromZero(cells []string) bool {
	for j, cell := range cells {
		if cell != strconv.Itoa(j) {
			return false
		}
	}
	return len(cells) > 0
}

func compareCells(a, b string) int { return cmp.Compare(cellValue(a), cellValue(b)) }

func cellValue(cell string) float64 {
	n, _ := parseSpelledNumber(cell)
	return n.value
}

func risesEvenly(cells []string) bool {
	for j := 2; j < len(cells); j++ {
		a, b, c := cellValue(cells[j-2]), cellValue(cells[j-1]), cellValue(cells[j])
		if !(math.Abs((c-b)-(b-a)) < 1e-6*(b-a)) {
			return false
		}
	}
	return true
}
