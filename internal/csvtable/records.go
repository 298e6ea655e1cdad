package csvtable

import (
	"bytes"
	"encoding/csv"
	"io"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// Two separators stand for runs of spaces and tabs.
const (
	anyGap  = ' '
	wideGap = 1 // as in aligned tables, whose cells may hold single spaces
)

// noSeparator is for a file of one column. It is ASCII's unit separator.
const noSeparator = 0x1f

func splitsAtGaps(separator byte) bool { return separator == anyGap || separator == wideGap }

// plainQuote stands in for a quote that is only text, as in 5" pipe, while it passes
// through encoding/csv. No line holds a zero byte of its own.
const plainQuote = "\x00"

// A recordReader has encoding/csv split lines into cells, and strips their padding.
type recordReader struct {
	source strictSource
	parser *csv.Reader

	// The last record, valid until the next.
	line  int    // where it starts
	text  []byte // its first line; not valid if the record has more
	cells []string
	fault error // a misplaced quote, which matters only if the line is data
}

func newRecordReader(lines *lineReader, separator byte) *recordReader {
	r := &recordReader{source: strictSource{lines: lines, separator: separator, comma: separator}}
	if splitsAtGaps(separator) {
		r.source.comma = '\t'
	}
	r.parser = csv.NewReader(&r.source)
	r.parser.Comma, r.parser.FieldsPerRecord, r.parser.ReuseRecord = rune(r.source.comma), -1, true
	return r
}

// next reads a record, or returns io.EOF.
func (r *recordReader) next() error {
	source := &r.source
	text, err := source.lines.next()
	if err != nil {
		return err
	}
	r.line, r.text, r.fault = source.lines.number, text, nil
	err = r.parse(text)
	if isQuoteError(err) && source.verbatim {
		source.untidy = true
		err = r.parse(text)
	}
	if isQuoteError(err) {
		r.fault = errorf(BadFile, `line %d has a quote that is out of place or never closed; put quotes around a whole cell, and write one inside it as "", or %s`, r.line, dropHint)
		if source.lines.number != r.line || source.ended {
			return r.fault
		}
		err = r.parse(bytes.ReplaceAll(text, []byte(`"`), []byte(plainQuote)))
		source.masked = true
	}
	if err != nil {
		return err
	}
	if len(r.cells) > maxColumns {
		return errorf(BadFile, "line %d has more cells than the limit of %d", r.line, maxColumns)
	}
	for j, cell := range r.cells {
		if source.masked {
			cell = strings.ReplaceAll(cell, plainQuote, `"`)
		}
		r.cells[j] = celltext.Trim(cell)
	}
	return nil
}

func isQuoteError(err error) bool {
	_, is := err.(*csv.ParseError)
	return is
}

func (r *recordReader) parse(line []byte) (err error) {
	r.source.start(line)
	if r.source.pending.Len() == len("\n") { // encoding/csv would pass over it
		r.cells = r.cells[:0]
		return nil
	}
	r.cells, err = r.parser.Read()
	return err
}

// A strictSource gives encoding/csv one record, a line at a time as it asks for more,
// in the strict form of RFC 4180: with no padding around quotes, no quote inside a
// bare cell, and a tab for each gap.
type strictSource struct {
	lines            *lineReader
	separator, comma byte // the file's, and the one that encoding/csv sees
	buffer           []byte
	pending          bytes.Reader

	firstLine, size, commas int
	inQuotes                bool
	verbatim                bool // the line was passed on as it is
	untidy                  bool // that has failed, so lines with quotes no longer are
	masked                  bool // the record holds a plainQuote
	isComment               bool // so a quote joins no further lines to it
	ended                   bool // the file ended inside quotes
}

func (s *strictSource) start(line []byte) {
	s.firstLine, s.size, s.commas = s.lines.number, 0, 0
	s.inQuotes, s.masked, s.ended = false, false, false
	s.load(line)
	s.isComment = s.inQuotes && bytes.HasPrefix(bytes.TrimSpace(line), []byte("#"))
}

func (s *strictSource) Read(p []byte) (int, error) {
	if s.pending.Len() == 0 {
		if s.isComment {
			return 0, io.EOF
		}
		line, err := s.lines.next()
		if err != nil {
			s.ended = true
			return 0, err
		}
		s.load(line)
		if s.size > maxLineBytes {
			return 0, errorf(BadFile, "line %d has a quote that is not closed within the limit of %d bytes", s.firstLine, maxLineBytes)
		}
	}
	return s.pending.Read(p)
}

// load makes line the next to be read.
func (s *strictSource) load(line []byte) {
	// With its quotes paired, a line either is a strict record or fails within itself.
	quotes := bytes.Count(line, []byte(`"`))
	s.verbatim = !s.inQuotes && s.comma == s.separator && len(line) < maxColumns && (quotes == 0 || quotes%2 == 0 && !s.untidy)
	if s.verbatim {
		s.buffer = append(s.buffer[:0], line...)
	} else {
		s.buffer = s.appendStrict(s.buffer[:0], line)
	}
	s.buffer = append(s.buffer, '\n')
	s.size += len(line) + 1
	s.pending.Reset(s.buffer)
}

// appendStrict cuts the line off where there are too many cells, so that refusing it
// takes little memory.
func (s *strictSource) appendStrict(out, line []byte) []byte {
	for i := 0; i < len(line) && s.commas <= maxColumns; i++ {
		c := line[i]
		if c > '"' && c != s.separator {
			out = append(out, c)
			continue
		}
		opensCell := len(out) == 0 || out[len(out)-1] == s.comma
		afterQuote := !opensCell && out[len(out)-1] == '"'
		switch {
		case s.inQuotes:
			s.inQuotes = c != '"'
		case c == '"' && (opensCell || afterQuote):
			s.inQuotes = true
		case c == '"':
			c, s.masked = plainQuote[0], true
		case isBlank(c) && splitsAtGaps(s.separator):
			if opensCell || i+1 == len(line) || isBlank(line[i+1]) {
				continue
			}
			if s.separator == anyGap || c == '\t' || isBlank(line[i-1]) {
				c = s.comma
				s.commas++
			}
		case c == s.comma:
			s.commas++
		case isBlank(c) && (opensCell || afterQuote):
			continue
		}
		out = append(out, c)
	}
	return out
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
