package csvtable

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

const (
	byteOrderMark = "\uFEFF"
	enoughRows    = 1000 // to show the layout
)

// A lineReader reads lines of UTF-8 that end in LF, CRLF or CR. It can go over
// the head of the file again.
type lineReader struct {
	scanner *bufio.Scanner // nil reads the head only
	head    [][]byte       // the lines that were kept
	skipped int            // the lines before head
	number  int            // of the last line read, from 1
	dropped []int          // the lines yet to come that read as empty, in order
}

func newLineReader(r io.Reader, dropped []int) *lineReader {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes+len("\r\n"))
	scanner.Split(scanAnyLine)
	return &lineReader{scanner: scanner, dropped: slices.Compact(slices.Sorted(slices.Values(dropped)))}
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lineReader) next() ([]byte, error) {
	if i := l.number - l.skipped; i < len(l.head) {
		l.number++
		return l.head[i], nil
	}
	if l.scanner == nil {
		return nil, io.EOF
	}
	more := l.scanner.Scan()
	// After a failed read the scanner still hands out a cut-off line.
	switch err := l.scanner.Err(); {
	case err == nil:
	case errors.Is(err, bufio.ErrTooLong):
		return nil, errorf(BadFile, "line %d is longer than the limit of %d bytes", l.number+1, maxLineBytes)
	default:
		return nil, fmt.Errorf("reading line %d: %w", l.number+1, err)
	}
	if !more {
		return nil, io.EOF
	}
	l.number++
	if len(l.dropped) > 0 && l.dropped[0] == l.number {
		l.dropped = l.dropped[1:]
		return nil, nil
	}
	line := l.scanner.Bytes()
	if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
		return nil, notText(line, l.number)
	}
	// Files that were joined have a mark each.
	return bytes.TrimPrefix(line, []byte(byteOrderMark)), nil
}

// readHead passes over skip lines, and keeps enough of the next to show the
// file's layout.
func (l *lineReader) readHead(skip int) error {
	const (
		enoughBytes = 1 << 18
		fewestRows  = 16
		mostLines   = 1 << 16
	)
	rows, size := 0, 0
	for rows < enoughRows && (rows < fewestRows || size < enoughBytes) && size < 2*maxLineBytes && len(l.head) < mostLines {
		line, err := l.next()
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		case l.number <= skip:
			l.skipped++
			continue
		}
		l.head = append(l.head, bytes.Clone(line))
		size += len(line)
		if len(line) > 0 && !bytes.HasPrefix(line, []byte("# ")) {
			rows++
		}
	}
	if rows == 0 {
		return errorf(BadFile, "there is no data up to line %d, the limit for titles and comments; set CSVOptions.SkipLines", l.number)
	}
	return nil
}

// headOnly returns a reader that goes over the kept lines, and then ends.
func (l *lineReader) headOnly() *lineReader {
	return &lineReader{head: l.head, skipped: l.skipped, number: l.skipped}
}

// rewindTo makes the given line of the head the next.
func (l *lineReader) rewindTo(line int) { l.number = line - 1 }

// scanAnyLine is a [bufio.SplitFunc]. It searches a window at a time, so that a
// file with no LF is not searched to the buffer's end for each line.
func scanAnyLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	const window = 1024
	for start := 0; start < len(data); start += window {
		part := data[start:min(start+window, len(data))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end < 0 {
			continue
		}
		end += start
		switch rest := data[end:]; {
		case bytes.HasPrefix(rest, []byte("\r\n")):
			return end + 2, data[:end], nil
		case string(rest) == "\r" && !atEOF:
			return 0, nil, nil
		}
		return end + 1, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// notText says what a file is instead of UTF-8 text, as far as a line shows it.
func notText(line []byte, number int) error {
	opens := func(signature string) bool { return number == 1 && bytes.HasPrefix(line, []byte(signature)) }
	switch {
	case opens("PK\x03\x04"), opens("\xd0\xcf\x11\xe0"), opens("\x1f\x8b"):
		return errorf(BadFile, "the file is a workbook or an archive, not text; unpack it, or save it as CSV in UTF-8")
	case opens("\xff\xfe\x00\x00"), opens("\x00\x00\xfe\xff"):
		return errorf(BadFile, "the file is UTF-32; save or decode it as UTF-8")
	case opens("\xff\xfe"), opens("\xfe\xff"):
		return errorf(BadFile, "the file is UTF-16; save or decode it as UTF-8")
	case bytes.IndexByte(line, 0) >= 0:
		return errorf(BadFile, "line %d holds a zero byte, so the file is UTF-16 or not text; save or decode it as UTF-8", number)
	}
	return errorf(BadFile, "line %d is not UTF-8; save or decode the file as UTF-8", number)
}
