package backprop

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/csvtable"
)

// CSVOptions says what the columns of a file mean, and settles what the file
// leaves open. A column is given by its name in the header, or by its place in
// the file: "#1" is the first.
type CSVOptions struct {
	// Label is the column of classes, and Targets are columns of numbers to
	// predict. Set at most one of them. With neither, the last column that is not
	// ignored is the target: as classes if it is mostly text or Classes is set,
	// and otherwise as a number.
	Label   string
	Targets []string

	// Ignore lists columns to leave out. All other columns are inputs.
	Ignore []string

	// Classes fixes the classes and their order, and may hold some that the file
	// lacks. A label that is not in the list takes the one class that differs from
	// it only in case, or else is an error. Nil means the file's labels, sorted.
	Classes []string

	// Separator is the ASCII character between cells; ' ' stands for any run of
	// spaces and tabs. Zero detects a comma, semicolon, tab, bar or spaces.
	Separator rune

	// Decimal is the decimal mark, '.' or ','. The other one may then group
	// thousands. Zero detects it.
	Decimal rune

	// Header says whether a line names the columns. Zero detects it.
	Header Header

	// SkipLines is the number of lines to pass over first. Titles and comments
	// need it only if they look like a header or like data.
	SkipLines int

	// DropMissing leaves out each row that lacks a value, which is otherwise an
	// error. Ignored columns do not count.
	DropMissing bool
}

// A Header says whether a file names its columns. The zero value detects it.
type Header uint8

// The answers that [CSVOptions] can give.
const (
	HasHeader Header = iota + 1 // the table's first line holds names, even if they are numbers
	NoHeader                    // the table's first line holds data
)

var headerChoices = enum[Header]{"Header", []string{"Detect", "HasHeader", "NoHeader"}}

// String returns the name of the value, such as "NoHeader".
func (h Header) String() string { return headerChoices.name(h) }

// MarshalText returns the name of the value.
func (h Header) MarshalText() ([]byte, error) { return headerChoices.marshal(h) }

// UnmarshalText accepts the name of a value, in any case.
func (h *Header) UnmarshalText(text []byte) error { return headerChoices.unmarshal(h, text) }

// ReadCSV reads a table of UTF-8 text as spreadsheets, R, pandas and NumPy save
// it. It finds the separator, the decimal mark and the header, and passes over
// titles, comments, footnotes, empty rows and columns, and a row index.
//
// Classes become one-hot Targets, a column for each, and are sorted: by value if
// all are numbers. For numeric targets, Classes holds their columns' names. A
// file with no header gives no names of columns.
//
// A cell that is missing or not a number, and a file that can be read in two
// ways, give [ErrFormat] with the line, the column and the option that settles
// it. So do a line above 8 MiB, more than 262,144 columns, more than 10,000
// classes, and one-hot Targets above 1 GiB. A bad option gives [ErrValue], and a
// file with no rows [ErrShape].
func ReadCSV(r io.Reader, options CSVOptions) (Dataset, error) {
	if r == nil {
		return Dataset{}, errorf(ErrValue, "ReadCSV needs a reader, not nil")
	}
	if err := options.check(); err != nil {
		return Dataset{}, err
	}
	table, err := csvtable.Read(r, csvtable.Options{
		Label: options.Label, Targets: options.Targets, Ignore: options.Ignore, Classes: options.Classes,
		Separator: byte(options.Separator), Decimal: byte(options.Decimal),
		HasHeader: options.Header == HasHeader, NoHeader: options.Header == NoHeader,
		SkipLines: options.SkipLines, DropMissing: options.DropMissing,
	})
	if err != nil {
		return Dataset{}, csvError(err)
	}
	return Dataset{
		Inputs:   NewMatrix(table.Rows, len(table.Inputs)/table.Rows, table.Inputs),
		Targets:  NewMatrix(table.Rows, len(table.Targets)/table.Rows, table.Targets),
		Features: table.Features,
		Classes:  table.Classes,
	}, nil
}

// csvError gives an error of csvtable its kind. Any other is the reader's own.
func csvError(err error) error {
	refusal, ok := err.(*csvtable.Error)
	if !ok {
		return fmt.Errorf("backprop: %w", err)
	}
	kinds := [...]error{csvtable.BadFile: ErrFormat, csvtable.BadOption: ErrValue, csvtable.NoData: ErrShape}
	return errorf(kinds[refusal.Kind], "%v", refusal)
}

func (o CSVOptions) check() error {
	const separators = " \t,;|:!$%&*/=@\\^_~\x1f"
	switch {
	case len(o.Targets) != 0 && (o.Label != "" || len(o.Classes) != 0):
		return errorf(ErrValue, "CSVOptions.Targets is for numbers, and Label and Classes are for classes; set one kind only")
	case o.Separator != 0 && !strings.ContainsRune(separators, o.Separator):
		return errorf(ErrValue, "CSVOptions.Separator is %q; it must be one of %q", o.Separator, separators)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return errorf(ErrValue, "CSVOptions.Decimal is %q; it must be '.' or ','", o.Decimal)
	case !headerChoices.has(o.Header):
		return headerChoices.unknown(o.Header.String())
	case len(o.Classes) > csvtable.MaxClasses:
		return errorf(ErrValue, "CSVOptions.Classes holds %d classes; the limit is %d", len(o.Classes), csvtable.MaxClasses)
	case slices.Contains(o.Classes, ""):
		return errorf(ErrValue, "CSVOptions.Classes holds an empty name; an empty label is a missing value")
	}
	return cmp.Or(
		checkNonNegative("CSVOptions.SkipLines", o.SkipLines),
		checkNames("CSVOptions.Classes", o.Classes),
		checkNames("CSVOptions.Targets", o.Targets),
	)
}
