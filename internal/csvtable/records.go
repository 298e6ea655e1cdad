package backprop

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"unicode"
	"unicode/utf8"
)

// Two separators stand for runs of spaces and tabs.
const (
	anyGap  = ' '
	wideGap = 1 // as in aligned tables, whose cells may hold single spaces
)

// A recordReader splits lines into cells without padding or quotes. It leaves
// each record with more than a plain pair of quotes in a cell to encoding/csv.
type recordReader struct {
	lines     *lineReader
	separator byte
	quoted    *csv.Reader
	feed      quotedFeed
	unquoted  []byte // holds the cells that come from quoted

	// The last record, valid until the next.
	line  int    // where it starts
	text  []byte // its first line; not valid if the record has more
	cells [][]byte
	fault error // a misplaced quote, which matters only if the line is data
}

func newRecordReader(lines *lineReader, separator byte) *recordReader {
	r := &recordReader{lines: lines, separator: separator}
	if splitsAtGaps(r.separator) {
		separator = ' '
	}
	r.feed = quotedFeed{lines: lines, separator: separator}
	r.quoted = csv.NewReader(&r.feed)
	r.quoted.Comma, r.quoted.FieldsPerRecord, r.quoted.ReuseRecord = rune(separator), -1, true
	return r
}

func splitsAtGaps(separator byte) bool { return separator == anyGap || separator == wideGap }

// next reads a record, or returns io.EOF.
func (r *recordReader) next() error {
	text, err := r.lines.next()
	if err != nil {
		return err
	}
	r.line, r.text, r.fault = r.lines.number, text, nil
	if splitsAtGaps(r.separator) {
		r.splitAtGaps()
	} else {
		r.splitAtSeparators()
	}
	if bytes.IndexByte(text, '"') >= 0 && !r.stripPlainQuotes() {
		if err := r.readQuoted(); err != nil {
			return err
		}
	}
	if len(r.cells) > maxColumns {
		return errorf(ErrFormat, "line %d has more cells than the limit of %d", r.line, maxColumns)
	}
	return nil
}

func (r *recordReader) splitAtSeparators() {
	cells, rest := r.cells[:0], r.text
	for len(cells) < maxColumns {
		end := quotedPrefix(rest)
		more := bytes.IndexByte(rest[end:], r.separator)
		if more < 0 {
			break
		}
		end += more
		cells, rest = append(cells, unpad(rest[:end])), rest[end+1:]
	}
	r.cells = append(cells, unpad(rest))
}

func (r *recordReader) splitAtGaps() {
	cells, text := r.cells[:0], r.text
	for i := 0; i < len(text) && len(cells) <= maxColumns; i++ {
		if isBlank(text[i]) {
			continue
		}
		start := i
		i += quotedPrefix(text[i:])
		for i < len(text) && (!isBlank(text[i]) ||
			r.separator == wideGap && text[i] == ' ' && i+1 < len(text) && !isBlank(text[i+1])) {
			i++
		}
		cells = append(cells, unpad(text[start:i]))
	}
	r.cells = cells
}

// quotedPrefix returns the length of the quoted part that text opens with, if any.
func quotedPrefix(text []byte) int {
	if len(text) == 0 || text[0] != '"' {
		return 0
	}
	return bytes.IndexByte(text[1:], '"') + 2
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func unpad(cell []byte) []byte {
	const visible = utf8.RuneSelf - '!'
	if n := len(cell); n > 0 && cell[0]-'!' < visible && cell[n-1]-'!' < visible {
		return cell
	}
	return trimInvisible(cell)
}

func trimInvisible(cell []byte) []byte {
	return bytes.TrimFunc(cell, func(c rune) bool { return unicode.IsSpace(c) || c == '\uFEFF' || c == '\u200B' })
}

// stripPlainQuotes takes the quotes off cells like "this", and reports whether
// those were all that open with one.
func (r *recordReader) stripPlainQuotes() bool {
	for j, cell := range r.cells {
		if len(cell) == 0 || cell[0] != '"' {
			continue
		}
		if len(cell) == 1 || bytes.IndexByte(cell[1:], '"') != len(cell)-2 {
			return false
		}
		r.cells[j] = unpad(cell[1 : len(cell)-1])
	}
	return true
}

func (r *recordReader) readQuoted() error {
	isRemark := bytes.HasPrefix(r.cells[0], []byte("#"))
	r.feed.start(r.text, isRemark)
	fields, err := r.quoted.Read()
	var misplaced *csv.ParseError
	switch {
	case errors.As(err, &misplaced):
		r.fault = errorf(ErrFormat, `line %d has a quote that is out of place or never closed; put quotes around a whole cell, and write one inside it as ""`, r.line)
		if r.lines.number == r.line && (isRemark || !r.feed.ended) {
			return nil
		}
		return r.fault
	case err != nil:
		return err
	}
	r.cells, r.unquoted = r.cells[:0], r.unquoted[:0]
	for _, field := range fields {
		r.unquoted = append(r.unquoted, field...)
		r.cells = append(r.cells, unpad(r.unquoted[len(r.unquoted)-len(field):]))
	}
	return nil
}

// texts returns a copy of the cells.
func (r *recordReader) texts() []string {
	texts := make([]string, len(r.cells))
	for j, cell := range r.cells {
		texts[j] = string(cell)
	}
	return texts
}

// A quotedFeed gives encoding/csv one record, a line at a time as it asks for
// more, without the padding around quotes that it would refuse.
type quotedFeed struct {
	lines     *lineReader
	separator byte
	buffer    []byte
	pending   bytes.Reader

	firstLine, size, separators int
	inQuotes, oneLine, ended    bool
}

func (f *quotedFeed) start(line []byte, oneLine bool) {
	*f = quotedFeed{lines: f.lines, separator: f.separator, buffer: f.buffer, firstLine: f.lines.number, oneLine: oneLine}
	f.load(line)
}

func (f *quotedFeed) Read(p []byte) (int, error) {
	if f.pending.Len() == 0 {
		if f.oneLine {
			return 0, io.EOF
		}
		line, err := f.lines.next()
		if err != nil {
			f.ended = true
			return 0, err
		}
		f.load(line)
		if f.size > maxLineBytes {
			return 0, errorf(ErrFormat, "line %d has a quote that is not closed within the limit of %d bytes", f.firstLine, maxLineBytes)
		}
	}
	return f.pending.Read(p)
}

// load makes line the next to be read. It cuts the line off where there are too
// many cells, which the recordReader then refuses.
func (f *quotedFeed) load(line []byte) {
	out := f.buffer[:0]
	for _, c := range line {
		switch {
		case c > '"' && c != f.separator:
			out = append(out, c)
			continue
		case f.inQuotes:
		case f.separator == ' ' && isBlank(c):
			if c = ' '; len(out) == 0 || out[len(out)-1] == ' ' {
				continue
			}
		case isBlank(c) && c != f.separator:
			if len(out) == 0 || out[len(out)-1] == '"' || out[len(out)-1] == f.separator {
				continue
			}
		}
		out = append(out, c)
		if c == '"' {
			f.inQuotes = !f.inQuotes
		} else if c == f.separator && !f.inQuotes {
			if f.separators++; f.separators > maxColumns {
				break
			}
		}
	}
	if !f.inQuotes {
		out = bytes.TrimRight(out, " ")
	}
	f.buffer = append(out, '\n')
	f.size += len(line) + 1
	f.pending.Reset(f.buffer)
}
