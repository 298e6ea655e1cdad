package csvtable

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/celltext"
)

// table returns the rows that were read, once the file has ended.
func (t *tableReader) table(m *Model) (Table, error) {
	switch {
	case t.title != nil:
		return Table{}, t.title
	case t.inputValues.size > 0:
	case t.firstMissing != nil:
		return Table{}, errorf(NoData, "every row lacks a value, so CSVOptions.DropMissing leaves none (%v)", t.firstMissing)
	default:
		return Table{}, errNoRows()
	}
	table := Table{Table: celltext.Table{Rows: t.inputValues.size / len(t.inputs), Classes: t.namesOf(t.targets)}}
	table.Inputs, table.Targets = t.inputValues.drain(), t.targetValues.drain()
	if t.group >= 0 {
		table.Groups = t.groupTexts.Groups(t.groups.drain())
	}
	if err := t.resolveTexts(&table); err != nil {
		return Table{}, err
	}
	if err := t.style.Doubt(); err != nil {
		return Table{}, t.explain(err)
	}
	if t.endsInSummary(table) {
		return Table{}, errorf(BadFile, "line %d seems to hold the totals or means of the rows above; %s, or move it up if it is data", t.lastLine, dropHint)
	}
	if t.label >= 0 {
		var err error
		if table.Targets, table.Classes, err = t.labels.oneHot(); err != nil {
			return Table{}, err
		}
	}
	if m != nil {
		return table, nil
	}
	if t.guessed {
		if err := t.checkGuess(table); err != nil {
			return Table{}, err
		}
	}
	table.Features = t.namesOf(t.inputs)
	kept := func(i int) bool { return t.fields[i].categorical }
	if table.DropIdentifiers(kept); len(table.Columns) == 0 {
		return Table{}, errorf(NoData, "the only input, %s, tells the rows apart and nothing more; rename it if it is to be learned from", t.describe(t.inputs[0]))
	}
	return table, nil
}

// resolveTexts describes the inputs, and replaces each place in a tally by its cell.
func (t *tableReader) resolveTexts(table *Table) error {
	table.Columns, table.FirstGaps = make([]celltext.Column, len(t.inputs)), make([]int, len(t.inputs))
	cells := make([][]float64, len(t.inputs))
	for i, f := range t.fields[:len(t.inputs)] {
		table.Columns[i].Optional, table.FirstGaps[i] = f.firstGap > 0, f.firstGap
		if f.tally == nil {
			continue
		}
		// Leaving rows out may have taken all of a column's words but such as None.
		categorical := f.categorical || t.dropMissing && f.tally.Kind() == celltext.Unknown
		var err *celltext.Error
		if cells[i], table.Columns[i], err = f.tally.Cells(&t.style, categorical); err != nil {
			return t.explain(err)
		}
		if gap := slices.IndexFunc(cells[i], math.IsNaN); gap >= 0 && t.dropMissing {
			text := f.tally.Texts[gap]
			return t.errorAt(text.First.Row, f.column, "%.40q could be a gap or a category; empty the cell, or put the column in CSVOptions.Categorical", text.Text)
		}
	}
	if !slices.ContainsFunc(t.fields, func(f field) bool { return f.tally != nil }) {
		return nil
	}
	for row := range slices.Chunk(table.Inputs, len(cells)) {
		for i, byPlace := range cells {
			if byPlace != nil {
				row[i] = byPlace[int(row[i])]
			}
		}
	}
	return nil
}
