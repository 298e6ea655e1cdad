package csvtable

import (
	"slices"

	"github.com/backprop/backprop/internal/celltext"
)

// A labelReader turns the cells of the class column into one-hot targets.
type labelReader struct {
	columns *columnPlan
	fixed   []string // the classes, if the options or the network give them
	list    celltext.ClassList
	source  string // which of those does

	tally celltext.Tally
	rows  chunkList[int32] // each row's place in tally
}

// isMissing reports whether cell gives no class.
func (l *labelReader) isMissing(cell string) bool {
	return celltext.IsMissing(cell) && cell != "null" && !l.list.Has(cell)
}

// add appends a row's label.
func (l *labelReader) add(cell string, line int) error {
	place := l.tally.Add(cell, celltext.Place{Row: line, Column: l.columns.label})
	if place == celltext.MaxClasses {
		return l.errorAt(line, "there are more classes than the limit of %d; %s", celltext.MaxClasses, notClassesHint)
	}
	l.rows.add(int32(place))
	return nil
}

const notClassesHint = "if the column holds no classes, put it in CSVOptions.Ignore or Targets"

func (l *labelReader) errorAt(line int, format string, args ...any) error {
	return l.columns.errorAt(line, l.columns.label, format, args...)
}

// oneHot returns the targets and the classes that name their columns.
func (l *labelReader) oneHot() ([]float64, []string, error) {
	if err := l.tally.CheckNames(); err != nil {
		return nil, nil, l.errorAt(err.Row, "%v; %s", err, notClassesHint)
	}
	classify := l.ownClasses
	if len(l.fixed) != 0 {
		classify = l.fixedClasses
	}
	classes, classOf, err := classify()
	if err != nil {
		return nil, nil, err
	}
	rows := l.rows.drain()
	targets := celltext.OneHot(rows, classOf, len(classes))
	if targets == nil {
		return nil, nil, errorf(BadFile, "%d rows of %d classes pass the limit of %d one-hot targets; %s",
			len(rows), len(classes), celltext.MaxOneHot, notClassesHint)
	}
	return targets, classes, nil
}

// ownClasses returns the file's classes, sorted, and the class of each label.
func (l *labelReader) ownClasses() (classes []string, classOf []int, err error) {
	if err := l.checkAreClasses(); err != nil {
		return nil, nil, err
	}
	classes, classOf, clash := l.tally.Classes()
	if clash != nil {
		return nil, nil, l.errorAt(clash.Second.First.Row,
			"the labels %+.40q (line %d) and %+.40q differ only in %s; list one of them in CSVOptions.Classes to join them, or both to keep them apart",
			clash.First.Text, clash.First.First.Row, clash.Second.Text, clash.How)
	}
	return classes, classOf, nil
}

// checkAreClasses refuses a column of numbers or of names for single rows.
func (l *labelReader) checkAreClasses() error {
	labels := l.tally.Texts
	if l.columns.guessed && !l.tally.HoldsClasses() {
		odd := labels[max(slices.IndexFunc(labels, func(label celltext.Text) bool { return !isValue(label.Text) }), 0)]
		return l.errorAt(odd.First.Row, "%.40q is not a number, as most of the column is; if it holds classes, set CSVOptions.Label", odd.Text)
	}
	if l.tally.MostlyDiffers(l.columns.guessed) {
		return l.errorAt(labels[0].First.Row, "%d rows have %d different labels; %s, and otherwise list them in Classes", l.rows.size, len(labels), notClassesHint)
	}
	return nil
}

// fixedClasses returns the given classes, and the one that each label stands for.
func (l *labelReader) fixedClasses() (classes []string, classOf []int, err error) {
	for _, label := range l.tally.Texts {
		class := l.list.Find(label.Text)
		if class < 0 {
			return nil, nil, l.errorAt(label.First.Row, "the label %.40q is not %s", label.Text, l.source)
		}
		classOf = append(classOf, class)
	}
	return slices.Clone(l.fixed), classOf, nil
}
