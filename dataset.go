package backprop

import (
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"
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

	// Features and Classes name the columns of Inputs and of Targets, numeric
	// targets included. Where the network has names too, columns are matched by
	// name; otherwise by position.
	Features, Classes []string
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
	return cmp.Or(checkNames("Dataset.Features", d.Features), checkNames("Dataset.Classes", d.Classes))
}

// sharesOneColumn reports whether d names two classes in one target column.
func (d Dataset) sharesOneColumn() bool { return d.Targets.cols == 1 && len(d.Classes) == 2 }

func (d *Dataset) weight(row int) float64 {
	if len(d.RowWeights) == 0 {
		return 1
	}
	return d.RowWeights[row]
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
		switch {
		case len(name) > maxNameBytes:
			return errorf(ErrValue, "%s holds a name of %d bytes, %.20q…; the limit is %d", field, len(name), name, maxNameBytes)
		case !utf8.ValidString(name):
			return errorf(ErrValue, "%s holds %q, which is not UTF-8", field, name)
		case seen[name]:
			return errorf(ErrValue, "%s holds %q twice; names must differ", field, name)
		}
		seen[name] = true
	}
	return nil
}

// sortClasses sorts names in place: by value if all are numbers, else as text.
func sortClasses(names []string) {
	slices.Sort(names)
	values := make(map[string]float64, len(names))
	for _, name := range names {
		v, err := strconv.ParseFloat(name, 64)
		if err != nil || !isFinite(v) {
			return
		}
		values[name] = v
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
}

// largest returns the index of the first largest value.
func largest(values []float64) int {
	best := 0
	for i, v := range values {
		if v > values[best] {
			best = i
		}
	}
	return best
}
