// Package csvtable reads a table of text as people save it. It works out the layout
// from the head of the file, and checks every later row against that. Its messages
// name the fields of backprop.CSVOptions, which [Options] mirrors.
package csvtable

import (
	"fmt"
	"io"

	"github.com/backprop/backprop/internal/celltext"
)

// The limits on a data file, far above real use. docs/data.md states them.
const (
	maxLineBytes = 1 << 23 // one line, or the lines that a quoted cell joins
	maxColumns   = 1 << 18
)

// Options has the meanings of backprop.CSVOptions. The caller checks the values.
type Options struct {
	Label, Group                          string
	Targets, Ignore, Categorical, Classes []string
	DropLines                             []int
	Separator, Decimal                    byte
	HasHeader, NoHeader                   bool
	SkipLines                             int
	DropMissing                           bool

	Model *Model // if not nil, it chooses the columns and says what they hold
}

// A Table holds the rows of a file. For a [Model] it has no Features and no Categories,
// and may have no Targets.
type Table struct {
	celltext.Table
	FirstGaps []int // for a Model, the first line on which each input has a gap, or 0
}

// Read reads a table. Its error is an [*Error], or wraps that of r.
func Read(r io.Reader, options Options) (Table, error) {
	lines := newLineReader(r, options.DropLines)
	sample, err := readSample(lines, options)
	if err != nil {
		return Table{}, err
	}
	top, err := sample.findTop(options)
	if err != nil {
		return Table{}, err
	}
	table, err := newTableReader(sample, top, options)
	if err != nil {
		return Table{}, err
	}
	lines.rewindTo(top.dataLine)
	return table.read(newRecordReader(lines, sample.separator), options.Model)
}

// An Error says why a file was refused, and what settles it.
type Error struct {
	Kind    Kind
	message string
}

// A Kind says where the cause of an [Error] lies.
type Kind uint8

// The kinds of Error.
const (
	BadFile Kind = iota
	BadOption
	NoData
)

func (e *Error) Error() string { return e.message }

func errorf(kind Kind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}
