package backprop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/radix"
	"github.com/backprop/backprop/internal/strata"
	"github.com/backprop/backprop/internal/tabulate"
	"github.com/backprop/backprop/internal/tidy"
)

// A Dataset holds samples in raw units. Nothing in this package changes one, so
// goroutines may share it.
type Dataset struct {
	// Inputs and Targets have one row per sample. For classes, Targets has a
	// column per class, with 1 for the row's class and 0 for the rest. Two classes
	// may also share one column, where 1 means the second.
	Inputs, Targets *Matrix

	// RowWeights says how much each row counts: 2 is the same as repeating it.
	// Nil counts every row once. A row of weight 0 is left out, but must be finite.
	RowWeights []float64

	// Groups is nil, or has a number for each row. Rows with one number, such as those of a
	// customer or a month, stay together in every split, fold and hold-out. So scores are those
	// for a new group, and a fit gains nothing by learning a group by heart.
	Groups []int `json:",omitempty"`

	// Features and Classes name the columns of Inputs and of Targets, numeric
	// targets included. Where the network has names too, columns are matched by
	// name; otherwise by position.
	Features, Classes []string

	// Columns says which inputs hold categories or times, or may have gaps. It has an entry
	// for each input, or none if all are plain numbers.
	Columns []Column

	// Label and Formats say how a file or records wrote the table; see [Config]. The
	// readers set them.
	Label   string            `json:",omitempty"`
	Formats map[string]string `json:",omitempty"`
}

// newDataset adopts a table that was read from text or records.
func newDataset(t tabulate.Table) Dataset {
	d := Dataset{Inputs: NewMatrix(t.Rows, len(t.InputFields), t.Inputs), Classes: t.Classes, Groups: t.Groups}
	if len(t.Targets) > 0 {
		d.Targets = NewMatrix(t.Rows, len(t.Targets)/t.Rows, t.Targets)
	}
	for _, f := range t.InputFields {
		d.Features = append(d.Features, f.Name)
		d.Columns = append(d.Columns, Column{Categories: f.Categories, Optional: f.HasGaps, Time: f.Format.IsDate})
	}
	for _, f := range t.TargetFields {
		if t.Classes != nil {
			d.Label = f.Name
		} else if f.Name != "" {
			d.Classes = append(d.Classes, f.Name)
		}
	}
	if !slices.ContainsFunc(d.Features, func(name string) bool { return name != "" }) {
		d.Features = nil
	}
	if !slices.ContainsFunc(d.Columns, Column.isSpecial) {
		d.Columns = nil
	}
	for place, f := range slices.Concat(t.InputFields, t.TargetFields) {
		if !f.Format.IsPlain() {
			d.Formats = withFormat(d.Formats, formatKey(f.Name, place), f.Format.String())
		}
	}
	return d
}

// check verifies the shapes, the names and the row weights. It leaves the values
// of the matrices to the code that reads them.
func (d Dataset) check() error {
	if err := cmp.Or(checkNotEmpty("Dataset.Inputs", d.Inputs), checkNotEmpty("Dataset.Targets", d.Targets)); err != nil {
		return err
	}
	rows := d.Inputs.rows
	switch {
	case d.Targets.rows != rows:
		return errorf(ErrShape, "Dataset.Inputs has %d rows, but Targets has %d", rows, d.Targets.rows)
	case len(d.RowWeights) != 0 && len(d.RowWeights) != rows:
		return errorf(ErrShape, "Dataset.Inputs has %d rows, but there are %d RowWeights", rows, len(d.RowWeights))
	case len(d.Groups) != 0 && len(d.Groups) != rows:
		return errorf(ErrShape, "Dataset.Inputs has %d rows, but there are %d Groups", rows, len(d.Groups))
	case len(d.Features) != 0 && len(d.Features) != d.Inputs.cols:
		return errorf(ErrShape, "Dataset.Inputs has %d columns, but there are %d Features", d.Inputs.cols, len(d.Features))
	case len(d.Classes) != 0 && len(d.Classes) != d.Targets.cols && !d.sharesOneColumn():
		return errorf(ErrShape, "Dataset.Targets has %d columns, but there are %d Classes", d.Targets.cols, len(d.Classes))
	}
	for i, w := range d.RowWeights {
		if w < 0 || !isFinite(w) {
			return errorf(ErrValue, "the weight of row %d is %v; it must be finite and not negative", i, w)
		}
	}
	if total := d.totalWeight(); !isFinite(total) || !isFinite(float64(rows)/total) {
		return errorf(ErrValue, "Dataset.RowWeights sum to %v; the sum must be finite and above zero", total)
	}
	return cmp.Or(checkNames("Dataset.Features", d.Features), checkNames("Dataset.Classes", d.Classes),
		checkColumns("Dataset.Columns", d.Columns, d.Inputs.cols), checkNotation("Dataset", d.Label, d.Formats))
}

// sharesOneColumn reports whether d names two classes in one target column.
func (d Dataset) sharesOneColumn() bool { return d.Targets.cols == 1 && len(d.Classes) == 2 }

func (d *Dataset) weight(row int) float64 {
	if len(d.RowWeights) == 0 {
		return 1
	}
	return d.RowWeights[row]
}

// groups returns nil for any empty Groups.
func (d Dataset) groups() []int {
	if len(d.Groups) == 0 {
		return nil
	}
	return d.Groups
}

// rowsInUse returns the rows whose weight is above zero.
func (d Dataset) rowsInUse() []int {
	rows := make([]int, 0, d.Inputs.rows)
	for row := range d.Inputs.rows {
		if d.weight(row) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func (d Dataset) totalWeight() float64 {
	if len(d.RowWeights) == 0 {
		return float64(d.Inputs.rows)
	}
	total := 0.0
	for _, w := range d.RowWeights {
		total += w
	}
	return total
}

// checkNames refuses names that could not be matched or saved.
func checkNames(field string, names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if err := checkName(field, name); err != nil {
			return err
		}
		if seen[name] {
			return errorf(ErrValue, "%s holds %q twice; names must differ", field, name)
		}
		seen[name] = true
	}
	return nil
}

func checkName(field, name string) error {
	switch {
	case len(name) > maxNameBytes:
		return errorf(ErrValue, "%s holds a name of %d bytes, %.20q…; the limit is %d", field, len(name), name, maxNameBytes)
	case !utf8.ValidString(name):
		return errorf(ErrValue, "%s holds %q, which is not UTF-8", field, name)
	}
	return nil
}

// largest returns the index of the first largest value.
func largest(values []float64) int {
	best, top := 0, uint64(0)
	for i, v := range values {
		isAbove := 0 // A branch here could not be predicted.
		if radix.Key(v) > top {
			isAbove = 1
		}
		best += (i - best) & -isAbove
		top = max(top, radix.Key(v))
	}
	return best
}

// Split divides the rows at random into a training set and a test set that holds
// the given share of them, such as 0.2. Each class is divided in that proportion,
// and numeric targets are spread evenly over their range. The same seed gives the
// same split. Both parts are copies, with the rows in their old order.
//
// The rows of a group stay together, and so do copies of a row. The shares are then as near
// as whole groups allow.
//
// Neither part is empty, and every class keeps a row in train. Data too small for
// that gives [ErrShape].
func (d Dataset) Split(share float64, seed uint64) (train, test Dataset, err error) {
	if err := d.checkWithValues(); err != nil {
		return train, test, err
	}
	if !(share > 0 && share < 1) {
		return train, test, errorf(ErrValue, "the test share is %v; it must be above 0 and below 1", share)
	}
	joined, _ := d.strataWithCopies(context.Background()) // only the context can fail
	inTest := joined.Split(share, seed)
	if inTest == nil {
		inTest = d.strata().Split(share, seed)
	}
	if inTest == nil {
		unit := "rows"
		if d.groups() != nil {
			unit = "groups"
		}
		return train, test, errorf(ErrShape, "none of the %d rows can be spared for testing; a split needs two %s, of one class if there are classes", len(d.rowsInUse()), unit)
	}
	return d.subset(rowsWhere(inTest, false)), d.subset(rowsWhere(inTest, true)), nil
}

// Balanced returns a copy of d with RowWeights that make every class count
// equally. The total weight stays as it was, and so do the proportions within a
// class. Numeric targets give [ErrValue].
//
// A network fitted to the copy overstates the probability of a rare class. To catch
// such a class, fit the rows as they are and act on a lower probability.
func (d Dataset) Balanced() (Dataset, error) {
	if err := d.checkWithValues(); err != nil {
		return Dataset{}, err
	}
	classOf, count := d.strata().Classes()
	if count == 0 {
		return Dataset{}, errorf(ErrValue, "only classes can be balanced, and these targets are numbers; give each class a column, as CSVOptions.Label does")
	}
	classWeights, present := make([]float64, count), 0
	for i, class := range classOf {
		if classWeights[class] == 0 && d.weight(i) > 0 {
			present++
		}
		classWeights[class] += d.weight(i)
	}
	each := d.totalWeight() / float64(present)
	balanced := d.subset(rowsWhere(make([]bool, len(classOf)), false))
	balanced.RowWeights = make([]float64, len(classOf))
	for i, class := range classOf {
		if w := d.weight(i); w > 0 {
			balanced.RowWeights[i] = w / classWeights[class] * each
		}
	}
	return balanced, nil
}

// checkWithValues is check, and also refuses cells that their columns do not accept.
func (d Dataset) checkWithValues() error {
	if err := d.check(); err != nil {
		return err
	}
	for i := range d.Inputs.rows {
		if err := checkCells(d.Inputs.Row(i), d.Columns, d.Features); err != nil {
			return inRow(err, i)
		}
	}
	return d.Targets.checkFinite("target")
}

// plainDataset is a Dataset without its methods.
type plainDataset Dataset

// MarshalJSON returns an object with the fields of d. JSON has no NaN, so a gap in an
// Optional column is null.
func (d Dataset) MarshalJSON() ([]byte, error) {
	if !slices.ContainsFunc(d.Inputs.orEmpty().data, math.IsNaN) {
		return json.Marshal(plainDataset(d))
	}
	rows := make([][]*float64, d.Inputs.rows)
	for i := range rows {
		rows[i] = make([]*float64, d.Inputs.cols)
		for j, v := range d.Inputs.Row(i) {
			switch {
			case isFinite(v):
				rows[i][j] = &d.Inputs.Row(i)[j]
			case !math.IsNaN(v) || !d.isOptional(j):
				return nil, errorf(ErrValue, "%s is %v in row %d; JSON takes only finite values, and gaps in an Optional column", describeInput(j, d.Features), v, i)
			}
		}
	}
	return json.Marshal(struct {
		Inputs [][]*float64
		plainDataset
	}{rows, plainDataset(d)})
}

// UnmarshalJSON reads what [Dataset.MarshalJSON] returns, or returns [ErrFormat].
func (d *Dataset) UnmarshalJSON(data []byte) error {
	var form *struct {
		Inputs [][]*float64
		plainDataset
	}
	refuse := func(cause string) error { return errorf(ErrFormat, "the JSON is no Dataset: %.200s", cause) }
	if err := json.Unmarshal(data, &form); err != nil {
		return refuse(causeOf(err))
	}
	if form == nil {
		return nil
	}
	read := Dataset(form.plainDataset)
	var values []float64
	for i, row := range form.Inputs {
		if len(row) == 0 || len(row) != len(form.Inputs[0]) {
			return refuse(fmt.Sprintf("row %d has %d inputs, and row 0 has %d", i, len(row), len(form.Inputs[0])))
		}
		for j, v := range row {
			switch {
			case v != nil:
				values = append(values, *v)
			case read.isOptional(j):
				values = append(values, math.NaN())
			default:
				return refuse(fmt.Sprintf("%s is null in row %d, but its Column is not Optional", describeInput(j, read.Features), i))
			}
		}
	}
	if form.Inputs != nil {
		read.Inputs = NewMatrix(len(form.Inputs), len(values)/max(len(form.Inputs), 1), values)
	}
	*d = read
	return nil
}

// isOptional does not need d to have passed check.
func (d Dataset) isOptional(input int) bool {
	return input < len(d.Columns) && d.Columns[input].Optional
}

// rowsWhere returns the indexes of the flags that have the given value.
func rowsWhere(flags []bool, value bool) []int {
	var rows []int
	for i, flag := range flags {
		if flag == value {
			rows = append(rows, i)
		}
	}
	return rows
}

// strata returns the targets of d, which has passed check, for stratifying.
func (d Dataset) strata() strata.Targets {
	return strata.Targets{Values: d.Targets.data, Cols: d.Targets.cols, Binary: d.sharesOneColumn(), Weights: d.RowWeights, Groups: d.groups()}
}

// strataWithCopies is strata, with the copies of a row in that row's group. Its error is that of ctx.
func (d Dataset) strataWithCopies(ctx context.Context) (strata.Targets, error) {
	s, rows := d.strata(), d.rowsInUse()
	originals, err := tidy.Originals(ctx, &engine.Samples{Inputs: d.Inputs.table(), Targets: d.Targets.table(), Rows: rows})
	if originals != nil {
		s.Groups = strata.Join(s.Groups, d.Inputs.rows, rows, originals)
	}
	return s, err
}

// folds deals the rows of d, which has passed check, into at most k stratified folds. Copies of a row
// share one, if enough rows differ. Its error is that of ctx.
func (d Dataset) folds(ctx context.Context, k int, seed uint64) ([][]int, error) {
	joined, err := d.strataWithCopies(ctx)
	if err != nil {
		return nil, err
	}
	folds, err := joined.Folds(ctx, k, seed)
	if err == nil && len(folds) < k {
		return d.strata().Folds(ctx, k, seed)
	}
	return folds, err
}

// Subset returns a copy of the given rows in the given order, with their weights and groups,
// the names and the Columns. A row may be given more than once. No rows, or one that is
// out of range, give [ErrShape].
func (d Dataset) Subset(rows []int) (Dataset, error) {
	if err := d.check(); err != nil {
		return Dataset{}, err
	}
	if len(rows) == 0 {
		return Dataset{}, errorf(ErrShape, "a subset needs at least one row")
	}
	for _, row := range rows {
		if row < 0 || row >= d.Inputs.rows {
			return Dataset{}, errorf(ErrShape, "the subset asks for row %d, but the data has rows 0 to %d", row, d.Inputs.rows-1)
		}
	}
	return d.subset(rows), nil
}

// subset is Subset for rows that are known to exist.
func (d Dataset) subset(rows []int) Dataset {
	part := Dataset{
		Inputs:   NewMatrix(len(rows), d.Inputs.cols, nil),
		Targets:  NewMatrix(len(rows), d.Targets.cols, nil),
		Features: slices.Clone(d.Features),
		Classes:  slices.Clone(d.Classes),
		Columns:  cloneColumns(d.Columns),
		Label:    d.Label,
		Formats:  maps.Clone(d.Formats),
	}
	if len(d.RowWeights) != 0 {
		part.RowWeights = make([]float64, len(rows))
	}
	for to, from := range rows {
		copy(part.Inputs.Row(to), d.Inputs.Row(from))
		copy(part.Targets.Row(to), d.Targets.Row(from))
		if part.RowWeights != nil {
			part.RowWeights[to] = d.RowWeights[from]
		}
		if d.groups() != nil {
			part.Groups = append(part.Groups, d.Groups[from])
		}
	}
	return part
}
