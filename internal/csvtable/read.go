// Package csvtable reads a table of text as people save it. It works out the layout
// from the head of the file, and checks every later row against that. Its messages
// name the fields of backprop.CSVOptions, which [Options] mirrors.
package csvtable

import (
	"fmt"
	"io"
)

// The limits on a data file, far above real use. docs/data.md states them.
const (
	maxLineBytes   = 1 << 23 // one line, or the lines that a quoted cell joins
	maxColumns     = 1 << 18
	MaxClasses     = 10_000
	MaxNameBytes   = 1 << 12
	maxOneHotCells = 1 << 27 // rows times classes
)

// Options has the meanings of backprop.CSVOptions. The caller checks the values.
type Options struct {
	Label                    string
	Targets, Ignore, Classes []string
	Separator, Decimal       byte
	HasHeader, NoHeader      bool
	SkipLines                int
	DropMissing              bool
}

// A Table holds at least one row of a file.
type Table struct {
	Rows              int
	Inputs, Targets   []float64 // row after row; classes are one-hot
	Features, Classes []string  // the names of their columns, if the file gives them
}

// Read reads a table. Its error is an [*Error], or wraps that of r.
func Read(r io.Reader, options Options) (Table, error) {
	lines := newLineReader(r)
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
	return table.read(newRecordReader(lines, sample.separator))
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
