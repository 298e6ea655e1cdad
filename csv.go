package backprop

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/csvtable"
	"github.com/backprop/backprop/internal/tabulate"
)

// CSVOptions says what the columns of a file mean, and settles what the file
// leaves open. A column is given by its name in the header, or by its place in
// the file: "#1" is the first.
type CSVOptions struct {
	// Label is the column of classes, and Targets are columns of numbers to
	// predict. Set at most one of them. With neither, the target is the column
	// called label or target, or else the last that is not ignored: as classes if it
	// holds words or Classes is set, and otherwise as a number.
	Label   string
	Targets []string

	// Group is the column that gives Dataset.Groups, such as a customer or a month. Rows
	// with the same text in it, in any case, are one group. It is no input.
	Group string

	// Ignore lists columns to leave out. All other columns are inputs.
	Ignore []string

	// Categorical lists inputs whose cells are categories although they look like
	// numbers or dates, as postcodes do. Columns of words need not be listed.
	Categorical []string

	// Numeric lists columns that hold numbers or dates, whatever they look like. A word
	// in one is a gap, and 0930 is no code.
	Numeric []string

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

	// DateOrder settles a column whose dates can all be read in two ways, as 01/02/2024
	// can. With zero, such a column is an error.
	DateOrder DateOrder

	// Header says whether a line names the columns. Zero detects it.
	Header Header

	// SkipLines is the number of lines to pass over first. Titles and comments
	// need it only if they look like a header or like data.
	SkipLines int

	// DropLines lists lines to leave out, counted from 1 as in the errors.
	DropLines []int

	// DropMissing leaves out each row that lacks a value. Otherwise a missing input
	// is NaN, and a missing target is an error. Ignored columns do not count.
	DropMissing bool

	// DropMissingTargets leaves out only the rows that lack a target, and keeps the gaps
	// in inputs.
	DropMissingTargets bool
}

// A DateOrder says which part comes first in a date such as 01/02/03.
type DateOrder uint8

// The orders that [CSVOptions] can give.
const (
	DayFirst   DateOrder = iota + 1 // 1 February 2003
	MonthFirst                      // 2 January 2003
	YearFirst                       // 3 February 2001
)

var dateOrders = enum[DateOrder]{"DateOrder", []string{"Detect", "DayFirst", "MonthFirst", "YearFirst"}}

// String returns the name of the order, such as "DayFirst".
func (o DateOrder) String() string { return dateOrders.name(o) }

// MarshalText returns the name of the order.
func (o DateOrder) MarshalText() ([]byte, error) { return dateOrders.marshal(o) }

// UnmarshalText accepts the name of an order, in any case.
func (o *DateOrder) UnmarshalText(text []byte) error { return dateOrders.unmarshal(o, text) }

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

// ReadCSV reads a table of UTF-8 text as spreadsheets, R, pandas and NumPy save it. It
// finds the separator and the header, and passes over titles, empty rows, a row index and
// repeated headers. Below the header, each line with the table's number of cells is a row
// or an error; a shorter comment or footnote is passed over.
//
// All the cells of a column decide what it holds. Numbers may share a currency or a unit,
// as in $1,200.50 or 7 kg. True and false become 1 and 0, and a date such as 2024-12-31,
// 31/12/2024 or Dec 31, 2024 9:15 PM its seconds since 1970. Words, scales such as 0, 1, 2,
// 3+ and codes such as 02134 become categories, in which a rare spelling such as "Yes" joins
// the common "yes". A missing input becomes NaN. Dataset.Columns tells of categories, times and
// gaps, and is nil if there are none. A column with a name such as id, whose rows all
// differ, is left out, since it could give the target away.
//
// Classes become one-hot Targets, a column for each, and are sorted: by value if
// all are numbers. For numeric targets, Classes holds their columns' names. A
// file with no header gives no names of columns.
//
// A missing target, a stray word among numbers, mixed units and a column that can be read in
// two ways give [ErrFormat]. One error names all such columns, each with a line and the option
// that settles it. A line above 8 MiB, more than 262,144 columns, more than 10,000 classes
// and one-hot Targets above 1 GiB give ErrFormat too. A bad option gives [ErrValue], and a
// file with no rows [ErrShape].
func ReadCSV(r io.Reader, options CSVOptions) (Dataset, error) {
	table, err := options.read(r, nil)
	if err != nil {
		return Dataset{}, err
	}
	return newDataset(table), nil
}

// ReadCSV reads a file to predict for, or to score the network on. Its Inputs have the
// columns that the network names, in the network's order; the file may have them in any
// order, and may have others. If the file or the network has no names, the columns go by
// position. Cells are read as by [Network.Row], so a gap is no error even where training
// had none. A line of empty cells between rows is a row, so that the answers line up.
//
// Targets is nil unless the file has them: the column of Config.Label, columns with the
// names of the network's outputs, or those that the options give. The options and the
// errors are those of the function [ReadCSV], and a column that the file lacks gives
// [ErrShape].
func (n *Network) ReadCSV(r io.Reader, options CSVOptions) (Dataset, error) {
	m, err := n.pin()
	if err != nil {
		return Dataset{}, err
	}
	defer m.unpin()
	cfg := &m.cfg
	model := &csvtable.Model{Inputs: cfg.textInputs(), IsNamed: len(cfg.Features) > 0, Outputs: cfg.textOutputs(), Label: cfg.Label}
	if len(cfg.Classes) > 1 && (cfg.Output != Linear && cfg.Output != Exp || len(cfg.Codes) > 0 || cfg.Label != "" || options.Label != "") {
		model.Classes = cfg.Classes
	}
	options.Categorical = nil // The network knows which are.
	table, err := options.read(r, model)
	if err != nil {
		return Dataset{}, err
	}
	for j := range table.InputFields {
		table.InputFields[j].Name = model.Inputs[j].Name
	}
	d := newDataset(table)
	d.Columns = cloneColumns(cfg.Columns)
	for i := range d.Inputs.rows {
		if err := m.fillGaps(d.Inputs.Row(i)); err != nil {
			return Dataset{}, inRow(err, i)
		}
	}
	return d, nil
}

// read reads a table, for a network if model is not nil.
func (o CSVOptions) read(r io.Reader, model *csvtable.Model) (tabulate.Table, error) {
	if r == nil {
		return tabulate.Table{}, errorf(ErrValue, "ReadCSV needs a reader, not nil")
	}
	if err := o.check(); err != nil {
		return tabulate.Table{}, err
	}
	table, err := csvtable.Read(r, csvtable.Options{
		Label:              o.Label,
		Group:              o.Group,
		Targets:            o.Targets,
		Ignore:             o.Ignore,
		Categorical:        o.Categorical,
		Numeric:            o.Numeric,
		Classes:            o.Classes,
		Separator:          byte(o.Separator),
		Decimal:            byte(o.Decimal),
		Order:              celltext.Order(o.DateOrder),
		HasHeader:          o.Header == HasHeader,
		NoHeader:           o.Header == NoHeader,
		SkipLines:          o.SkipLines,
		DropLines:          o.DropLines,
		DropMissing:        o.DropMissing,
		DropMissingTargets: o.DropMissingTargets,
		Model:              model,
	})
	if err != nil {
		return table, csvError(err)
	}
	return table, nil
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
	case !dateOrders.has(o.DateOrder):
		return dateOrders.unknown(o.DateOrder.String())
	case len(o.Classes) > tabulate.MaxClasses:
		return errorf(ErrValue, "CSVOptions.Classes holds %d classes; the limit is %d", len(o.Classes), tabulate.MaxClasses)
	case len(o.DropLines) > 0 && slices.Min(o.DropLines) < 1:
		return errorf(ErrValue, "CSVOptions.DropLines holds %d; lines count from 1", slices.Min(o.DropLines))
	case slices.Contains(o.Classes, ""):
		return errorf(ErrValue, "CSVOptions.Classes holds an empty name; an empty label is a missing value")
	}
	return cmp.Or(
		checkNonNegative("CSVOptions.SkipLines", o.SkipLines),
		checkNames("CSVOptions.Classes", o.Classes),
		checkNames("CSVOptions.Targets", o.Targets),
	)
}
