// Package csvtable reads a table of text as people save it. It finds the layout from the head of the
// file, gives each column its role, and leaves the cells to package tabulate. Its messages name the
// fields of backprop.CSVOptions, which [Options] mirrors.
package csvtable

import (
	"fmt"
	"io"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// The limits on a data file, far above real use. docs/data.md states them.
const (
	maxLineBytes = 1 << 23 // one line, or the lines that a quoted cell joins
	maxColumns   = 1 << 18
)

// Options has the meanings of backprop.CSVOptions. The caller checks the values.
type Options struct {
	Label, Group                    string
	Targets, Ignore                 []string
	Categorical, Numeric, Classes   []string
	Separator, Decimal              byte
	Order                           celltext.Order
	HasHeader, NoHeader             bool
	SkipLines                       int
	DropLines                       []int
	DropMissing, DropMissingTargets bool

	Model *Model // if not nil, it chooses the columns and says what they hold
}

// Read reads a table. Its fields have no names if the file has no header. Its error is an [*Error], or
// wraps that of r.
func Read(r io.Reader, o Options) (tabulate.Table, error) {
	lines := newLineReader(r, o.SkipLines, o.DropLines)
	head, err := readHead(lines, o)
	if err != nil {
		return tabulate.Table{}, err
	}
	layout, err := head.findLayout(o)
	if err != nil {
		return tabulate.Table{}, err
	}
	sheet, err := newSheet(layout, o)
	if err != nil {
		return tabulate.Table{}, err
	}
	lines.rewindTo(layout.firstLine)
	if err := sheet.readRows(newRecordReader(lines, head.separator, head.isPadded), head); err != nil {
		return tabulate.Table{}, err
	}
	return sheet.table(head.separator)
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

func errNoRows() error { return errorf(NoData, "the file has no rows of data") }

const dropHint = "put the line in CSVOptions.DropLines"
