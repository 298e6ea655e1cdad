package csvtable

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// A sample is the head of a file, split into cells, and the shape of the table
// in it.
type sample struct {
	separator        byte
	rows             []sampleRow // without empty rows, comments and the plainest titles
	titles, comments []sampleRow
	err              error // why the sample ended early, if it did

	width   int         // of most rows, less their empty end
	textual bool        // no column holds numbers, so those cannot show where the table is
	body    []sampleRow // the rows with room for that width that hold numbers, or are like those
	filled  []int       // by column, the cells of body that are not empty
	used    int         // the columns within width that hold anything
	numeric []bool      // by column, whether most cells are like numbers

	// The cells of the other columns, below the first row of body.
	words       map[string]bool
	columnWords map[columnWord]bool
	wordCounts  []int // by column, the most words in a cell of a full row
}

type columnWord struct {
	column int
	word   string
}

type sampleRow struct {
	line       int
	text       string
	cells      []string
	numbers    int   // the cells that are like numbers
	afterBlank bool  // an empty row comes before it
	fault      error // see recordReader
}

func (r sampleRow) width() int { return len(withoutEmptyEnd(r.cells)) }

// outsideQuotes returns the row's text with its quotes emptied.
func (r sampleRow) outsideQuotes() string {
	parts := strings.Split(r.text, `"`)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = ""
	}
	return strings.Join(parts, `"`)
}

// readSample reads the head of a file and splits it in the way that suits it best.
func readSample(lines *lineReader, o Options) (*sample, error) {
	if err := lines.readHead(o.SkipLines); err != nil {
		return nil, err
	}
	if o.Separator == 0 {
		if err := checkFormat(lines.head); err != nil {
			return nil, err
		}
	}
	separator, fewest := o.Separator, 2
	if m := o.Model; m != nil && m.required() <= 1 {
		fewest = 1
		isName := func(line []byte) bool { return m.namedIn([]string{strings.Trim(string(line), `"`)}) }
		if slices.ContainsFunc(lines.head, isName) {
			separator = cmp.Or(separator, noSeparator)
		}
	}
	if len(lines.head) > 0 { // Excel's hint, perhaps saved again with quotes or empty cells
		hint, ok := bytes.CutPrefix(bytes.ToLower(bytes.Trim(lines.head[0], `"`)), []byte("sep="))
		if ok && len(hint) > 0 && bytes.ContainsAny(hint[:1], ",;\t|: ") {
			separator, lines.head[0] = cmp.Or(separator, hint[0]), nil
		}
	}
	s := splitSample(lines, cmp.Or(separator, '\t'))
	if separator == 0 {
		s = s.orOtherSeparator(lines)
	}
	switch {
	case s.err != nil && len(s.body) == 0:
		return nil, s.err
	case len(s.rows) == 0:
		return nil, errNoRows()
	case s.width < fewest:
		return nil, errorf(BadFile, "line %d has only one column, and inputs and a target need two; if there are more, set CSVOptions.Separator", s.rows[0].line)
	}
	s.tallyColumns()
	return s, nil
}

func errNoRows() error { return errorf(NoData, "the file has no rows of data") }

func splitSample(lines *lineReader, separator byte) *sample {
	const mostTitles = 16
	s := &sample{separator: separator}
	records := newRecordReader(lines.headOnly(), separator)
	var all []sampleRow
	for afterBlank := false; ; {
		if err := records.next(); err != nil {
			if err != io.EOF {
				s.err = err
			}
			break
		}
		cells := slices.Clone(records.cells)
		empty := isEmptyRow(cells)
		if !empty {
			all = append(all, sampleRow{records.line, string(records.text), cells, countCells(cells, celltext.IsNumberLike), afterBlank, records.fault})
		}
		afterBlank = empty
	}
	// If all rows with numbers start with #, or all rows but a header, it is part of their first cell.
	plain := slices.DeleteFunc(slices.Clone(all), func(row sampleRow) bool { return isComment(row.cells[0]) })
	hashIsData := !slices.ContainsFunc(plain, func(row sampleRow) bool { return row.numbers > 0 })
	for _, row := range all {
		isRow := row.numbers > 0 || len(plain) == 1 && row.line > plain[0].line
		if isComment(row.cells[0]) && !(hashIsData && isRow && couldBeTag(row.cells[0])) {
			s.comments = append(s.comments, row)
		} else {
			s.rows = append(s.rows, row)
		}
	}
	for len(s.rows) > 2 && len(s.titles) < mostTitles && s.startsWithSentence() {
		s.titles, s.rows = append(s.titles, s.rows[0]), s.rows[1:]
	}
	s.findBody()
	return s
}

// startsWithSentence reports whether the first row is a title that only its
// punctuation tells from a header.
func (s *sample) startsWithSentence() bool {
	row := s.rows[0]
	return (splitsAtGaps(s.separator) || s.separator == ',' && row.width() == 2) && isWord(row.cells[0]) &&
		countCells(row.cells, isWord) > row.numbers && s.standsApart(0) && s.isProse(row)
}

// standsApart reports whether an empty row follows row i, in a file that does not
// have one after every row.
func (s *sample) standsApart(i int) bool {
	rest := s.rows[i+2:]
	return s.rows[i+1].afterBlank && (len(rest) == 0 || slices.ContainsFunc(rest[:min(len(rest), 50)], func(row sampleRow) bool { return !row.afterBlank }))
}

// isProse reports whether row is punctuated as a sentence is, and the data is not.
func (s *sample) isProse(row sampleRow) bool {
	padding := strings.NewReplacer(" ,", "", " ;", "")
	text, data := padding.Replace(row.outsideQuotes()), padding.Replace(s.rows[len(s.rows)*3/4].outsideQuotes())
	return slices.ContainsFunc([]string{", ", "; ", ": ", ":" + string(s.separator), " - "}, func(mark string) bool {
		return strings.Contains(text, mark) && !strings.Contains(data, mark)
	})
}

// findBody sets width by a vote in which rows of many numbers count most, so that a long
// list of settings above a short table does not win. The header votes too.
func (s *sample) findBody() {
	votes := map[int]int{}
	s.width = 1
	for i, row := range s.rows {
		w := row.width()
		switch {
		case row.numbers > 0:
			votes[w] += 2 * min(w, 2*row.numbers+1)
		case i+1 < len(s.rows) && s.rows[i+1].numbers > 0 && s.rows[i+1].width() == w:
			votes[w] += max(min(w, 2*s.rows[i+1].numbers+1), min(w, 2))
		case w > 1:
			votes[w] += 2
		}
		if votes[w] > votes[s.width] {
			s.width = w
		}
	}
	holdsNumbers := func(row sampleRow) bool { return row.numbers > 0 && len(row.cells) >= s.width }
	beside := map[columnWord]bool{} // the words in rows that hold numbers
	for _, row := range s.rows {
		for j, cell := range row.cells {
			if holdsNumbers(row) && row.numbers < len(row.cells) && isWord(cell) {
				beside[columnWord{j, cell}] = true
			}
		}
	}
	var full []sampleRow
	for i, row := range s.rows {
		if len(row.cells) < s.width {
			continue
		}
		isTitle := len(full) == 0 && i+2 < len(s.rows) && (s.standsApart(i) || s.isProse(row))
		isFull := 2*countCells(row.cells, isFilled) > s.width && !isTitle && !strings.HasSuffix(row.cells[0], ":")
		if isFull {
			full = append(full, row)
		}
		isWideTitle := len(s.body) == 0 && row.width() > s.width && isWord(row.cells[0]) && 2*row.numbers < row.width()
		if holdsNumbers(row) && !isWideTitle || len(s.body) > 0 && isFull && holdsAny(row.cells, beside) {
			s.body = append(s.body, row)
		}
	}
	if len(full) > 0 && !hasNumericColumn(full, s.width) && 2*len(full) >= len(s.body) {
		s.textual, s.body = true, full
	}
}

// hasNumericColumn reports whether numbers outweigh words in a column that is no row index.
func hasNumericColumn(rows []sampleRow, width int) bool {
	for j := range width {
		numbers, words := 0, 0
		for _, row := range rows {
			switch cell := row.cells[j]; {
			case celltext.IsNumberLike(cell):
				numbers++
			case isWord(cell) && (numbers > 0 || !celltext.IsUnit(cell)):
				words++
			}
		}
		isIndex := j == 0 && rows[0].cells[0] == "" && numbers == len(rows)-1
		if numbers > 0 && numbers+1 >= words && !isIndex { // one word may be the name
			return true
		}
	}
	return false
}

func (s *sample) tallyColumns() {
	columns := s.width
	for _, row := range s.body {
		columns = max(columns, len(row.cells))
	}
	s.filled, s.numeric, s.words = make([]int, columns), make([]bool, columns), map[string]bool{}
	s.columnWords, s.wordCounts = map[columnWord]bool{}, make([]int, columns)
	lead := make([]int, columns) // of numbers over words
	for _, row := range s.body {
		for j, cell := range row.cells {
			switch {
			case cell == "":
				continue
			case celltext.IsNumberLike(cell):
				lead[j]++
			case !celltext.IsMissingNumber(cell):
				lead[j]--
			}
			s.filled[j]++
		}
	}
	for j := range lead {
		s.numeric[j] = lead[j] >= 0 && s.filled[j] > 0
		if j < s.width && s.filled[j] > 0 {
			s.used++
		}
	}
	for _, row := range s.body {
		if slices.Equal(row.cells, s.body[0].cells) {
			continue
		}
		isFull := 2*countCells(row.cells, isFilled) > s.used
		for j, cell := range row.cells {
			if !s.numeric[j] && cell != "" && isFull {
				s.words[cell], s.columnWords[columnWord{j, cell}] = true, true
				s.wordCounts[j] = max(s.wordCounts[j], strings.Count(cell, " ")+1)
			}
		}
	}
}

// byKind divides cells into those in the numeric columns, and those in the others
// that are not empty.
func (s *sample) byKind(cells []string) (inNumeric, inText []string) {
	for j, cell := range cells {
		if j < len(s.numeric) && s.numeric[j] {
			inNumeric = append(inNumeric, cell)
		} else if cell != "" {
			inText = append(inText, cell)
		}
	}
	return inNumeric, inText
}

// isData reports whether row is plainly a row of the table.
func (s *sample) isData(row sampleRow) bool {
	inNumeric, _ := s.byKind(row.cells)
	return row.numbers > 0 && row.width() >= s.width && !slices.ContainsFunc(inNumeric, isWord)
}

// sharesWords reports whether cells hold words that rows of data have in the same
// columns. One among many does not count, since a column called y may hold y and n.
func (s *sample) sharesWords(cells []string) bool {
	shared := 0
	for j, cell := range cells {
		if s.columnWords[columnWord{j, cell}] {
			shared++
		}
	}
	return shared > 1 || shared == 1 && (countCells(cells, isWord) < 5 || slices.ContainsFunc(cells, celltext.IsNumberLike))
}

func holdsAny(cells []string, words map[columnWord]bool) bool {
	for j, cell := range cells {
		if words[columnWord{j, cell}] {
			return true
		}
	}
	return false
}

// isTitle reports whether row i could not be a row of data, even a damaged one.
func (s *sample) isTitle(i int) bool {
	row := s.rows[i]
	cells := withoutEmptyEnd(row.cells)
	first := slices.IndexFunc(cells, isFilled)
	if len(cells) == s.width || !isWord(cells[first]) || slices.ContainsFunc(cells, func(cell string) bool { return s.words[cell] }) {
		return false
	}
	numbers := countCells(cells, celltext.IsNumber)
	return numbers == 0 || first < len(s.numeric) && s.numeric[first] && 2*numbers < max(s.used, len(cells)) &&
		(strings.ContainsAny(cells[first], " :") || s.isProse(row) || slices.ContainsFunc(s.rows[i+1:min(i+50, len(s.rows))], func(row sampleRow) bool { return row.afterBlank }))
}
