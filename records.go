package backprop

import (
	"fmt"

	"github.com/backprop/backprop/internal/record"
)

// FromRecords makes a data set of structs or maps, such as rows from a database or
// decoded JSON objects. It takes the same records as [Network.Row], and reads their
// text as [ReadCSV] does: words become categories, and null, absent and empty values
// become NaN in an Optional column.
//
// The named fields are the targets: one of text or a bool, which gives classes, or any
// number of numbers. All other fields are inputs, in the struct's order or by sorted
// key, except an identifier such as ID. A tag overrules this:
//
//	Note string `backprop:"-"`               // no input
//	Zip  int    `backprop:"zip,categorical"` // categories, or classes in a target
//	ID   int    `backprop:"id"`              // an input after all
//	Shop string `backprop:",group"`          // no input; it gives Dataset.Groups
//
// A value that cannot be used gives [ErrValue] with its field and record. No records,
// no inputs and an unknown target give [ErrShape].
func FromRecords[T any](records []T, targets ...string) (Dataset, error) {
	return fromRecords(len(records), func(i int) any { return records[i] }, targets)
}

// fromRecords has no type parameter, so that importers do not compile it again.
func fromRecords(count int, at func(int) any, targets []string) (Dataset, error) {
	switch {
	case count == 0:
		return Dataset{}, errorf(ErrShape, "there are no records")
	case len(targets) == 0:
		return Dataset{}, errorf(ErrShape, "FromRecords needs the name of at least one target")
	}
	table, err := record.Table(count, at, targets)
	if err != nil {
		return Dataset{}, recordError(err)
	}
	d := newDataset(table)
	if err := d.check(); err != nil {
		return Dataset{}, err
	}
	return d, nil
}

// Row returns the inputs that a record holds, for [Network.Query], [Network.Classify]
// and [Network.Train]. The record is a struct or a pointer to one, a map with string
// keys, or url.Values. Its fields are matched to Config.Features by name; if none matches
// exactly, AnnualIncome serves for annual_income. Other fields are passed over. A struct's
// field is named by its backprop tag, or else its json tag, or else its own name.
//
// A field holds a number, a bool, a time.Time or text, or a pointer to one, a sql.Null
// type, a json.Number, an encoding.TextMarshaler or a driver.Valuer. Text is read as in
// training, by Config.Formats: "1.5", "true" and "2024-12-31" are always numbers, and "$1,200"
// and "01/02/2024" are in a column that had such. A stray spelling of a known category becomes
// that category, and a new category is no error.
//
// Nil, null and text such as "" or "NA" are gaps: NaN in an Optional column, and in any other
// a new category or the number that was typical in training, which [Network.Outside] reports.
// A map or a form may leave an Optional field out. Any other absent field gives [ErrShape], and
// one of the wrong type gives [ErrValue].
func (n *Network) Row(record any) ([]float64, error) {
	for {
		reader, err := n.currentReader()
		if err != nil {
			return nil, err
		}
		row := make([]float64, len(reader.features))
		gaps, err := reader.Read(row, record)
		if err != nil {
			return nil, recordError(err)
		}
		if !gaps {
			return row, nil
		}
		// The record's own methods ran without the lock, so the network may have changed.
		if filled, err := n.fillGaps(row, reader); err != nil {
			return nil, err
		} else if filled {
			return row, nil
		}
	}
}

// A recordReader reads records for the names and columns of one Config.
type recordReader struct {
	*record.Reader
	features []string
	columns  []Column
}

// suits compares addresses, since a model's lists are replaced but never changed.
func (r *recordReader) suits(c *Config) bool {
	return r != nil && isSameSlice(r.features, c.Features) && isSameSlice(r.columns, c.Columns)
}

func isSameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

func (n *Network) currentReader() (*recordReader, error) {
	s := n.rlock()
	defer n.runlock(s)
	if s.model == nil {
		return nil, errZeroNetwork
	}
	cfg, reader := &s.model.cfg, n.reader.Load()
	if reader.suits(cfg) {
		return reader, nil
	}
	if len(cfg.Features) == 0 {
		return nil, errorf(ErrShape, "the network's inputs have no names; set Config.Features, or fit it to data that has them")
	}
	reader = &recordReader{record.NewReader(cfg.textInputs()), cfg.Features, cfg.Columns}
	n.reader.Store(reader)
	return reader, nil
}

// fillGaps gives each NaN of row the model's value for a gap, if reader still suits it.
func (n *Network) fillGaps(row []float64, reader *recordReader) (filled bool, err error) {
	s := n.rlock()
	defer n.runlock(s)
	if !reader.suits(&s.model.cfg) {
		return false, nil
	}
	return true, s.model.fillGaps(row)
}

func recordError(err error) error {
	if err.(*record.Error).Mismatch {
		return fmt.Errorf("%w: %v", ErrShape, err)
	}
	return fmt.Errorf("%w: %v", ErrValue, err)
}
