package csvtable

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// A tableReader turns the records below the header into a table.
type tableReader struct {
	*columnPlan
	sample      *sample
	dropMissing bool
	style       celltext.Style
	header      []string
	above       map[string]bool // the rows above the data, by rowKey
	opensOddRow [256]bool       // the first bytes of comments, rules and names
	afterBlank  bool            // the last record was empty

	fields                    []field   // the inputs, then the numeric targets
	row                       []float64 // their cells in the last record
	inputValues, targetValues chunkList[float64]
	labels                    labelReader
	groupTexts                celltext.Tally
	groups                    chunkList[int] // places in groupTexts
	lastLine                  int            // of the last row kept
	summaryLine               int            // of the first row kept whose name is a word such as "total"

	// Errors that later rows may confirm or lift.
	firstMissing error // returned if no row is left
	footnote     error // returned if data follows
	title        error // returned unless the header follows
}

// A field is a column that becomes one number in each row.
type field struct {
	column      int // or −1 if the file lacks it
	kind        celltext.Kind
	known       *celltext.Known // the network's categories
	tally       *celltext.Tally // or the texts so far, whose places the rows hold until the end
	categorical bool
	firstGap    int // a line
}

func newTableReader(s *sample, top tableTop, o Options) (*tableReader, error) {
	columns, err := assignColumns(s, top, o)
	if err != nil {
		return nil, err
	}
	t := &tableReader{
		columnPlan:  columns,
		sample:      s,
		dropMissing: o.DropMissing,
		style:       celltext.Style{Mark: o.Decimal, Grouped: o.Decimal != 0, CommaLikely: s.separator == ';'},
		header:      withoutEmptyEnd(top.header.cells),
		above:       map[string]bool{},
		labels:      labelReader{columns: columns, fixed: o.Classes, source: "in CSVOptions.Classes; add it there, or correct it"},
	}
	if o.Model != nil && o.Model.Classifies && len(o.Classes) == 0 {
		t.labels.fixed, t.labels.source = o.Model.Names, "one of the network's classes; correct it, or put the column in CSVOptions.Ignore"
	}
	t.labels.list = celltext.NewClassList(t.labels.fixed)
	for _, opening := range slices.Concat(t.header, strings.Split("# - = _ + | : \x1a", " ")) {
		if opening != "" {
			t.opensOddRow[opening[0]], t.opensOddRow[opening[0]^('a'-'A')] = true, true
		}
	}
	for _, row := range top.above {
		t.above[rowKey(row.cells)] = true
	}
	for i, j := range slices.Concat(columns.inputs, columns.targets) {
		t.fields = append(t.fields, t.newField(i, j, o.Model))
	}
	t.row, t.heads = make([]float64, len(t.fields)), nil
	return t, nil
}

// newField lets the head of the file say how column j is read.
func (t *tableReader) newField(i, j int, m *Model) field {
	f := field{column: j, categorical: slices.Contains(t.categorical, j)}
	if j < 0 {
		return f
	}
	isInput := i < len(t.inputs)
	switch f.kind = t.heads[j].Kind(); {
	case isInput && m != nil && m.Inputs[i].Known != nil:
		f.kind, f.known = celltext.Words, m.Inputs[i].Known
	case isInput && m == nil && f.categorical:
		f.kind, f.tally = celltext.Words, new(celltext.Tally)
	case isInput && m == nil && (f.kind == celltext.Words || f.kind == celltext.Unknown):
		f.tally = new(celltext.Tally)
	case f.kind == celltext.Words:
		f.kind = celltext.Numbers
	case f.kind == celltext.Numbers:
		for _, text := range t.heads[j].Texts {
			if t.style.Mark == 0 || strings.IndexByte(text.Text, '.'+','-t.style.Mark) >= 0 {
				t.style.Learn(text.Text)
			}
		}
	}
	return f
}

func rowKey(cells []string) string { return strings.Join(withoutEmptyEnd(cells), "\x00") }

func (t *tableReader) read(records *recordReader, m *Model) (Table, error) {
	for {
		err := records.next()
		if err == io.EOF {
			return t.table(m)
		}
		if err != nil {
			return Table{}, err
		}
		isData, err := t.parseRow(records)
		if isData {
			err = t.keep(records)
		}
		if err != nil {
			return Table{}, err
		}
	}
}

// isPlain reports whether a record that reads as data could be nothing else.
func (t *tableReader) isPlain(cells []string) bool {
	if 2*countCells(cells, isFilled) <= t.sample.used+1 {
		return false
	}
	return cells[0] != "" && !t.opensOddRow[cells[0][0]] ||
		!isComment(cells[0]) && !isEmptyRow(cells) && !slices.Equal(withoutEmptyEnd(cells), t.header)
}

// missingColumn returns the first column whose gap keeps t.row from being used, or −1.
func (t *tableReader) missingColumn(cells []string) int {
	from := len(t.inputs)
	if t.dropMissing {
		from = 0
	}
	for i := from; i < len(t.fields); i++ {
		switch f := &t.fields[i]; {
		case f.tally == nil && f.column >= 0 && math.IsNaN(t.row[i]),
			f.tally != nil && celltext.IsMissing(cells[f.column]),
			f.tally != nil && f.kind == celltext.Unknown && celltext.IsMissingNumber(cells[f.column]):
			return f.column
		}
	}
	if t.label >= 0 && t.labels.isMissing(cells[t.label]) {
		return t.label
	}
	return -1
}

// strayCell returns the first cell that holds something outside the table, or -1.
func (t *tableReader) strayCell(cells []string) int {
	for j := t.firstEmpty; j < len(cells); j++ {
		if cells[j] != "" && (j >= len(t.roles) || t.roles[j] == emptyColumn) {
			return j
		}
	}
	return -1
}

// parseRow fills t.row from any record that is data, and passes over the rest.
func (t *tableReader) parseRow(r *recordReader) (isData bool, err error) {
	cells, afterBlank := r.cells, t.afterBlank
	missing, isPlain := -1, t.isPlain(cells)
	if isPlain {
		if missing, err = t.parseCells(r); err == nil && missing < 0 {
			return true, nil
		}
	}
	if t.afterBlank = isEmptyRow(cells); t.afterBlank || t.isComment(r) {
		return false, nil
	}
	if len(t.above) > 0 && t.above[rowKey(cells)] {
		if slices.Equal(withoutEmptyEnd(cells), t.header) {
			t.footnote, t.title = nil, nil
		}
		return false, nil
	}
	if !isPlain { // only now, so that a comment cannot show a decimal mark
		missing, err = t.parseCells(r)
	}
	if err == nil && missing >= 0 {
		err = t.errorAt(r.line, missing, "a missing value (%.20q); fill it in, or set CSVOptions.DropMissing", cells[missing])
	}
	if t.inputValues.size > 0 {
		switch t.judgeRemark(cells, afterBlank || t.footnote != nil, err == nil) {
		case footnote:
			t.footnote = cmp.Or(t.footnote, err, errRemark(r.line))
			return false, nil
		case title:
			if missing < 0 || !t.dropMissing {
				t.title = cmp.Or(t.title, err, errRemark(r.line))
				return false, nil
			}
		}
	}
	if missing >= 0 && t.dropMissing {
		t.firstMissing = cmp.Or(t.firstMissing, err)
		return false, cmp.Or(t.title, t.footnote)
	}
	if err != nil {
		return false, cmp.Or(t.title, t.footnote, err)
	}
	return true, nil
}

const dropHint = "put the line in CSVOptions.DropLines"

// parseCells fills t.row, and returns its missingColumn.
func (t *tableReader) parseCells(r *recordReader) (missing int, err error) {
	cells := r.cells
	stray := t.strayCell(cells)
	switch {
	case r.fault != nil:
		return -1, r.fault
	case len(cells) < t.width || stray >= len(t.roles) || stray >= t.width && len(cells) == stray+1 && len(cells) > len(t.names):
		separator := t.sample.separator
		if splitsAtGaps(separator) {
			separator = ' '
		}
		return -1, errorf(BadFile, `line %d has %d cells, not %d; correct it, or %s, or set Separator if that is not %q`,
			r.line, len(cells), t.width, dropHint, separator)
	case stray >= 0:
		return -1, t.errorAt(r.line, stray, "%.40q stands in a column that has no name and is mostly empty; clear it, or put the column in CSVOptions.Ignore", cells[stray])
	case t.sample.textual && t.holdsNames(cells):
		return -1, errorf(BadFile, "line %d names the columns again, but differently; make the headers agree, or %s", r.line, dropHint)
	}
	for i := range t.fields {
		switch f := &t.fields[i]; {
		case f.tally != nil:
		case f.column < 0:
			t.row[i] = math.NaN()
		case f.known != nil:
			t.row[i] = f.known.Read(cells[f.column])
		default:
			var err *celltext.Error
			if t.row[i], err = t.style.Read(cells[f.column], f.kind, celltext.Place{Row: r.line, Column: f.column}); err != nil {
				return -1, t.explain(err)
			}
		}
	}
	return t.missingColumn(cells), nil
}

// explain adds the place and the advice to an error about a cell.
func (t *tableReader) explain(err *celltext.Error) error {
	advice := "correct it, or " + dropHint
	switch {
	case err.Cause == celltext.DoubtfulMark:
		advice = "set CSVOptions.Decimal to '.' or ','"
	case err.Cause == celltext.OtherMark:
		advice = "use one mark throughout, that of CSVOptions.Decimal if it is set, or put the line in DropLines"
	case t.roles[err.Column] == targetColumn:
		advice += ", or the column in Ignore, or in Label if it holds the classes"
	case t.forModel:
	case err.Cause == celltext.BadName:
		advice += ", or the column in Ignore"
	default:
		advice += ", or the column in Ignore, or in Categorical if it holds categories"
	}
	if t.names == nil && t.inputValues.size == 0 {
		advice += "; if the line is a header set Header to HasHeader"
	}
	return t.errorAt(err.Row, err.Column, "%v; %s", err, advice)
}

// keep appends t.row and the record's texts.
func (t *tableReader) keep(r *recordReader) error {
	if t.title != nil || t.footnote != nil {
		return cmp.Or(t.title, t.footnote)
	}
	for i := range t.inputs {
		if f := &t.fields[i]; f.tally != nil {
			t.row[i] = float64(f.tally.Add(r.cells[f.column], celltext.Place{Row: r.line, Column: f.column}))
		} else if math.IsNaN(t.row[i]) && f.firstGap == 0 {
			f.firstGap = r.line
		}
	}
	t.inputValues.add(t.row[:len(t.inputs)]...)
	if t.group >= 0 {
		t.groups.add(t.groupTexts.Add(r.cells[t.group], celltext.Place{}))
	}
	t.lastLine, t.afterBlank = r.line, false
	if t.summaryLine == 0 && !t.sample.numeric[0] && namesSummary(r.cells[0]) && t.label != 0 && t.group != 0 && !slices.Contains(t.categorical, 0) {
		t.summaryLine = r.line
	}
	switch {
	case t.label >= 0:
		return t.labels.add(r.cells[t.label], r.line)
	case t.targets != nil:
		t.targetValues.add(t.row[len(t.inputs):]...)
	}
	return nil
}
