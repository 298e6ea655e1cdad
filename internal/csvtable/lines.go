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

// A lineReader reads lines of UTF-8 that end in LF, CRLF or CR. It can go over the head of the file again.
type lineReader struct {
	scanner *bufio.Scanner // nil reads the head only
	scanned int            // how many lines it has given
	skipped int            // how many to pass over first
	dropped []int          // the further lines to pass over, in order

	head    []line
	pending []line // of head, to be read before the scanner goes on
}

type line struct {
	number int // from 1
	text   []byte
}

func newLineReader(r io.Reader, skipped int, dropped []int) *lineReader {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 1<<14), maxLineBytes+len("\r\n"))
	scanner.Split(scanAnyLine)
	return &lineReader{scanner: scanner, skipped: skipped, dropped: slices.Compact(slices.Sorted(slices.Values(dropped)))}
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lineReader) next() (line, error) {
	if len(l.pending) > 0 {
		first := l.pending[0]
		l.pending = l.pending[1:]
		return first, nil
	}
	for l.scanner != nil {
		more := l.scanner.Scan()
		switch err := l.scanner.Err(); { // After a failed read the scanner still hands out a line that is cut off.
		case err == nil:
		case errors.Is(err, bufio.ErrTooLong):
			return line{}, errorf(BadFile, "line %d is longer than the limit of %d bytes", l.scanned+1, maxLineBytes)
		default:
			return line{}, fmt.Errorf("reading line %d: %w", l.scanned+1, err)
		}
		if !more {
			break
		}
		l.scanned++
		if len(l.dropped) > 0 && l.dropped[0] == l.scanned {
			l.dropped = l.dropped[1:]
		} else if l.scanned > l.skipped {
			text := bytes.TrimPrefix(l.scanner.Bytes(), []byte("\uFEFF")) // Files that were joined have a mark each.
			return line{l.scanned, text}, checkText(text, l.scanned)
		}
	}
	return line{}, io.EOF
}

func checkText(text []byte, number int) error {
	switch {
	case utf8.Valid(text) && bytes.IndexByte(text, 0) < 0:
		return nil
	case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")):
		return errorf(BadFile, "the file is UTF-16; save or decode it as UTF-8")
	}
	return errorf(BadFile, "line %d is not UTF-8 text; save the file as CSV in UTF-8, or unpack or decode it", number)
}

// keepHead reads and keeps enough lines to show the file's layout.
func (l *lineReader) keepHead() error {
	const (
		enoughRows, fewestRows = 200, 16
		enoughBytes, mostBytes = 1 << 17, 2 * maxLineBytes
		mostLines              = 1 << 16
	)
	rows, size := 0, 0
	for rows < enoughRows && (rows < fewestRows || size < enoughBytes) && size < mostBytes && len(l.head) < mostLines {
		next, err := l.next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		l.head = append(l.head, line{next.number, bytes.Clone(next.text)})
		size += len(next.text)
		if len(next.text) > 0 && !bytes.HasPrefix(next.text, []byte(commentMark)) {
			rows++
		}
	}
	if rows == 0 {
		return errorf(BadFile, "there is no data up to line %d, the limit for titles and comments; set CSVOptions.SkipLines", l.scanned)
	}
	return nil
}

// headOnly returns a reader that goes over the kept lines, and then ends.
func (l *lineReader) headOnly() *lineReader { return &lineReader{pending: l.head} }

// rewindTo goes back to a line of the head.
func (l *lineReader) rewindTo(number int) {
	l.pending = slices.DeleteFunc(l.head, func(kept line) bool { return kept.number < number })
}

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
