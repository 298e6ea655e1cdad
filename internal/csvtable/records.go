package csvtable

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/backprop/backprop/internal/celltext"
)

// A record is a line, or the lines that a quoted cell joins, split into cells with no padding.
type record struct {
	line, lastLine int
	cells          []string // none for an empty line
	hasBadQuote    bool     // which matters only if the line is a row; it is then one cell
}

// A recordReader has encoding/csv split lines.
type recordReader struct {
	record        // the last, valid until the next
	text   []byte // its first line

	source lineSource
	parser *csv.Reader
}

// newRecordReader returns a reader for some lines. If they are not said to be padded, those with spaces
// before a quote take longer.
func newRecordReader(lines *lineReader, separator byte, isPadded bool) *recordReader {
	r := &recordReader{source: lineSource{lines: lines, splitsAtBlanks: separator == ' '}}
	r.parser = csv.NewReader(&r.source)
	r.parser.Comma = rune(separator)
	r.parser.FieldsPerRecord = -1
	r.parser.ReuseRecord = true
	r.parser.TrimLeadingSpace = separator == ' ' || isPadded && separator != '\t' // This makes one separator of a run of spaces.
	return r
}

// row returns a copy of the last record.
func (r *recordReader) row() row {
	kept := row{r.record, string(r.text)}
	kept.cells = slices.Clone(r.cells)
	return kept
}

// next reads a record, or returns io.EOF.
func (r *recordReader) next() error {
	first, err := r.source.lines.next()
	if err != nil {
		return err
	}
	r.record = record{line: first.number, lastLine: first.number}
	if len(first.text) == 0 || r.source.splitsAtBlanks && len(bytes.TrimSpace(first.text)) == 0 {
		return nil
	}
	r.source.start(first, true)
	r.text = r.source.buffer[:len(r.source.buffer)-len("\n")]
	r.cells, err = r.parser.Read()
	r.lastLine = r.source.lastLine
	if _, isQuoteError := err.(*csv.ParseError); isQuoteError && r.lastLine == r.line {
		err = r.retry(first)
	} else if isQuoteError {
		err = r.errQuote()
	}
	if err != nil {
		return err
	}
	if len(r.cells) > maxColumns {
		return errorf(BadFile, "line %d has more cells than the limit of %d", r.line, maxColumns)
	}
	for j, cell := range r.cells {
		r.cells[j] = celltext.Trim(cell)
	}
	return nil
}

var paddedQuote = regexp.MustCompile(`(") +([,;|\t]|$)|(^|[,;|\t]) +(")`)

// retry splits one line again, and now allows spaces around a quoted cell and a quote inside a bare
// one, as in 5" pipe. If every line were read so, a quote that is never closed would swallow the rest.
func (r *recordReader) retry(first line) (err error) {
	unpadded := []byte("$1$2$3$4")
	first.text = paddedQuote.ReplaceAll(paddedQuote.ReplaceAll(r.text, unpadded), unpadded) // Matches may overlap.
	r.source.start(first, false)
	r.cells, err = r.parser.Read()
	if errors.Is(err, csv.ErrBareQuote) {
		r.source.start(first, false)
		r.parser.LazyQuotes = true
		r.cells, err = r.parser.Read()
		r.parser.LazyQuotes = false
	}
	r.text = first.text
	if err != nil {
		r.cells, r.hasBadQuote = []string{string(first.text)}, true
	}
	return nil
}

func (r *record) errQuote() error {
	return errorf(BadFile, `line %d has a quote that is out of place or never closed; put quotes around a whole cell, and write one inside it as "", or %s`,
		r.line, dropHint)
}

// A lineSource gives encoding/csv the lines of one record, each as it asks for more.
type lineSource struct {
	lines          *lineReader
	splitsAtBlanks bool

	buffer, unread      []byte
	firstLine, lastLine int
	mayGoOn             bool
}

func (s *lineSource) start(first line, mayGoOn bool) {
	s.firstLine, s.mayGoOn, s.buffer = first.number, mayGoOn, s.buffer[:0]
	s.load(first)
}

func (s *lineSource) load(next line) {
	text := next.text
	if s.splitsAtBlanks {
		text = bytes.ReplaceAll(bytes.TrimRight(text, " \t"), []byte("\t"), []byte(" "))
	}
	start := len(s.buffer)
	s.buffer = append(append(s.buffer, text...), '\n')
	s.unread, s.lastLine = s.buffer[start:], next.number
}

func (s *lineSource) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		if !s.mayGoOn {
			return 0, io.EOF
		}
		next, err := s.lines.next()
		if err != nil {
			return 0, err
		}
		s.load(next)
		if len(s.buffer) > maxLineBytes {
			return 0, errorf(BadFile, "line %d has a quote that is not closed within the limit of %d bytes", s.firstLine, maxLineBytes)
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// filled returns how many of a record's cells hold something.
func (r *record) filled() (count int) {
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// isEmpty reports whether no cell of a record holds anything.
func (r *record) isEmpty() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" })
}

// withoutEmptyEnd returns cells up to the last that holds something.
func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
