// Package tabulate turns columns of cells into a table of numbers. Files and records both pass
// through it. It judges each column by all its cells, reads the targets as numbers or classes, and
// leaves out the rows and columns that it is told to. It knows nothing of a file's layout.
package tabulate

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/span"
)

// A Plan gives columns of equal length their roles.
type Plan struct {
	Inputs  []*Column
	Targets []*Column // One may hold classes, and any number may hold numbers.
	Group   *Column   // or nil

	Classes []string // if not nil, these are the classes, in order

	Decimal        byte           // the only decimal mark, or 0
	IsCommaUsual   bool           // the source is of a kind that mostly has decimal commas
	Order          celltext.Order // settles dates that can be read in two ways
	DropNoTarget   bool           // leave out the rows that lack a target
	DropIncomplete bool           // leave out the rows with any gap
}

// A Table holds rows of numbers.
type Table struct {
	Rows            int
	Inputs, Targets []float64 // row after row; classes are one-hot
	Groups          []int     // by row, or nil

	InputFields, TargetFields []Field
	Classes                   []string // nil if the targets are numbers
}

// A Field describes a column of a [Table].
type Field struct {
	Name       string
	Categories []string
	HasGaps    bool
	Format     celltext.Format
}

// A builder holds a table that is under way.
type builder struct {
	Plan
	rows     []int // the rows that are left, as the columns first counted them; nil while all are
	problems []Problem
}

// Build makes a table of a plan, whose columns it uses up. If there are problems it returns them all,
// at most one for each column. The table has no InputFields if all its inputs are identifiers.
func Build(plan Plan) (Table, []Problem) {
	b := &builder{Plan: plan}
	b.Inputs = slices.DeleteFunc(slices.Clone(b.Inputs), (*Column).isIdentifier)
	if len(b.Inputs) == 0 {
		return Table{}, nil
	}

	// A row that is left out for its target, such as a footnote, has no say in what the inputs hold.
	targets := b.readEach(b.Targets, b.readTarget)
	if b.DropNoTarget || b.DropIncomplete {
		b.dropGaps(targets, targets, b.Inputs)
	} else {
		b.refuseGaps(targets)
	}
	inputs := b.readEach(b.Inputs, b.read)
	all := slices.Concat(inputs, targets)
	b.settleMarks(all)
	if b.DropIncomplete && b.problems == nil {
		b.dropGaps(inputs, all, nil)
	}

	var t Table
	for _, r := range inputs {
		b.nameCategories(r)
		t.InputFields = append(t.InputFields, r.field())
	}
	for _, r := range targets {
		t.TargetFields = append(t.TargetFields, r.field())
		if r.kind == celltext.Words {
			t.Targets, t.Classes = b.oneHot(r)
		}
	}
	if b.problems != nil {
		return Table{}, b.problems
	}
	t.Rows, t.Inputs = len(inputs[0].cells), interleave(inputs)
	if t.Classes == nil && len(targets) > 0 {
		t.Targets = interleave(targets)
	}
	if b.Group != nil {
		t.Groups = b.Group.groups()
	}
	return t, nil
}

// readEach returns the readings of those columns that have no problem.
func (b *builder) readEach(columns []*Column, read func(*Column) *reading) (readings []*reading) {
	for _, c := range columns {
		if r := read(c); r != nil {
			readings = append(readings, r)
		}
		c.texts = textList{} // Its memory can serve the next column.
	}
	return readings
}

func (b *builder) refuseGaps(targets []*reading) {
	for _, r := range targets {
		if row := slices.IndexFunc(r.cells, math.IsNaN); row >= 0 {
			b.refuse(r.column, row, NoTarget, "the target is missing%s", inSoManyRows(countGaps(r.cells)))
		}
	}
}

// dropGaps leaves out the rows in which one of some readings has a gap. It takes them from the given
// readings, from the columns that are yet to be read, and from the groups.
func (b *builder) dropGaps(judged, readings []*reading, unread []*Column) {
	var isDropped []bool
	var emptiest *reading
	mostGaps := 0
	for _, r := range judged {
		gaps := countGaps(r.cells)
		if gaps == 0 {
			continue
		}
		if isDropped == nil {
			isDropped = make([]bool, len(r.cells))
		}
		for row, v := range r.cells {
			isDropped[row] = isDropped[row] || math.IsNaN(v)
		}
		if gaps > mostGaps {
			emptiest, mostGaps = r, gaps
		}
	}
	switch {
	case isDropped == nil:
		return
	case !slices.Contains(isDropped, false):
		b.refuse(emptiest.column, slices.IndexFunc(emptiest.cells, math.IsNaN), NoRowLeft,
			"a value is missing%s, and no row is left", inSoManyRows(mostGaps))
		return
	}
	for _, r := range readings {
		r.drop(isDropped)
	}
	for _, c := range unread {
		c.drop(isDropped)
	}
	if b.Group != nil {
		b.Group.drop(isDropped)
	}
	if b.rows == nil {
		b.rows = span.Indexes(len(isDropped))
	}
	b.rows = without(b.rows, isDropped)
}

func countGaps(cells []float64) (count int) {
	for _, v := range cells {
		if math.IsNaN(v) {
			count++
		}
	}
	return count
}

// without takes the dropped rows out of a list, in place.
func without[T any](rows []T, isDropped []bool) []T {
	kept := rows[:0]
	for i, row := range rows {
		if !isDropped[i] {
			kept = append(kept, row)
		}
	}
	return kept
}

// interleave returns the cells of some readings, row after row.
func interleave(readings []*reading) []float64 {
	if len(readings) == 1 {
		return readings[0].cells
	}
	const block = 64 // So many rows of the result stay in the cache while each column writes to them.
	rows, width := len(readings[0].cells), len(readings)
	values := make([]float64, rows*width)
	for first := 0; first < rows; first += block {
		for j, r := range readings {
			for i, v := range r.cells[first:min(first+block, rows)] {
				values[(first+i)*width+j] = v
			}
		}
	}
	return values
}
