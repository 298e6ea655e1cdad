package csvtable

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"
)

// A tableReader turns the records below the header into a data set.
type tableReader struct {
	*columnPlan
	sample      *sample
	dropMissing bool
	style       numberStyle
	repeatable  map[string]bool // the rows above the data, by rowKey
	mixedHeader []string        // the header, if it would also pass for data

	row                       []float64 // the inputs, then the numeric targets
	numberColumns             []int     // where those come from
	inputValues, targetValues chunkList[float64]
	labels                    labelReader
	lastLine                  int // of the last row kept
	summaryLine               int // of the first row kept whose name is a word such as "total"

	// Errors that later rows may confirm or lift.
	firstMissing error // returned if no row is left
	doubt        error // returned if no cell shows the decimal mark
	footnote     error // returned if data follows
}

func newTableReader(s *sample, top tableTop, o Options) (*tableReader, error) {
	columns, err := assignColumns(s, top, o)
	if err != nil {
		return nil, err
	}
	t := &tableReader{
		columnPlan:    columns,
		sample:        s,
		dropMissing:   o.DropMissing,
		style:         numberStyle{mark: o.Decimal, grouped: o.Decimal != 0, pointIsSafe: s.separator != ';'},
		repeatable:    map[string]bool{},
		numberColumns: slices.Concat(columns.inputs, columns.targets),
		labels:        labelReader{columns: columns, fixed: o.Classes, places: map[string]int32{}},
	}
	t.row = make([]float64, len(t.numberColumns))
	for _, row := range top.above {
		t.repeatable[rowKey(row.cells)] = true
	}
	if top.header.numbers > 0 && slices.ContainsFunc(top.names, isWord) {
		t.mixedHeader = withoutEmptyEnd(top.names)
	}
	for _, row := range s.body {
		for j, cell := range row.cells {
			if role := t.roles[j]; role != inputColumn && role != targetColumn || row.line < top.dataLine {
				continue
			}
			if n, ok := parseSpelledNumber(cell); ok {
				t.style.learn(n)
			}
		}
	}
	return t, nil
}

func rowKey(cells []string) string { return strings.Join(withoutEmptyEnd(cells), "\x00") }

func (t *tableReader) read(records *recordReader) (Table, error) {
	for {
		err := records.next()
		if err == io.EOF {
			return t.table()
		}
		if err != nil {
			return Table{}, err
		}
		isData := t.parsePlainRow(records)
		if !isData {
			isData, err = t.parseOddRow(records)
		}
		if isData {
			err = t.keep(records)
		}
		if err != nil {
			return Table{}, err
		}
	}
}

// parsePlainRow fills t.row from a record that has nothing unusual about it.
func (t *tableReader) parsePlainRow(r *recordReader) bool {
	cells := r.cells
	if len(cells) < t.width || r.fault != nil || len(cells[0]) > 0 && cells[0][0] == '#' || t.strayCell(cells) >= 0 {
		return false
	}
	for i, j := range t.numberColumns {
		v, ok := parsePlainNumber(cells[j], t.style.mark)
		if !ok {
			return false
		}
		t.row[i] = v
	}
	isHeader := t.mixedHeader != nil && slices.Equal(cells[:min(len(cells), len(t.mixedHeader))], t.mixedHeader)
	return !isHeader && (t.label < 0 || !t.labels.isMissing(cells[t.label]))
}

// strayCell returns the first cell that holds something outside the table, or -1.
func (t *tableReader) strayCell(cells []string) int {
	if len(cells) <= len(t.numberColumns)+min(t.label+1, 1) {
		return -1
	}
	for j, cell := range cells {
		if len(cell) > 0 && (j >= len(t.roles) || t.roles[j] == emptyColumn) {
			return j
		}
	}
	return -1
}

// parseOddRow fills t.row from any record that is data, and passes over the rest.
func (t *tableReader) parseOddRow(r *recordReader) (isData bool, err error) {
	cells := r.cells
	if isEmptyRow(cells) || t.isComment(cells) || len(t.repeatable) > 0 && t.repeatable[rowKey(cells)] {
		return false, nil
	}
	missing, err := t.parseCells(r, cells)
	if err == nil && missing < 0 {
		return true, nil
	}
	if err == nil {
		err = t.errorAt(r.line, missing, "a missing value (%.20q); fill it in, or set CSVOptions.DropMissing, or put the column in Ignore", cells[missing])
		if t.dropMissing {
			t.firstMissing = cmp.Or(t.firstMissing, err)
			return false, t.footnote
		}
	}
	if t.inputValues.size > 0 && t.isFootnote(cells) {
		t.footnote = cmp.Or(t.footnote, err)
		return false, nil
	}
	return false, cmp.Or(t.footnote, err)
}

// isComment tells a comment from a row whose first cell is text such as #12.
func (t *tableReader) isComment(cells []string) bool {
	if len(cells) == 0 || !isComment(cells[0]) {
		return false
	}
	return t.sample.numeric[0] || !couldBeTag(cells[0]) || len(cells) < t.width || !slices.ContainsFunc(cells[1:], isSpelledNumber)
}

// isFootnote reports whether cells, which are not all empty, could be a remark or a summary below the data.
func (t *tableReader) isFootnote(cells []string) bool {
	if _, isLabel := t.labels.places[cellAt(cells, max(t.label, 0))]; isLabel {
		return false
	}
	first := slices.IndexFunc(cells, isFilled)
	return t.sample.isRemark(cells) || first < t.sample.width && t.sample.numeric[first] && namesSummary(cells[first])
}

// parseCells fills t.row, and returns the first column that lacks a value, or -1.
func (t *tableReader) parseCells(r *recordReader, cells []string) (missing int, err error) {
	stray := t.strayCell(r.cells)
	switch {
	case r.fault != nil:
		return -1, r.fault
	case len(cells) < t.width || stray >= len(t.roles) || stray >= t.width && len(cells) == stray+1:
		separator := t.sample.separator
		if splitsAtGaps(separator) {
			separator = ' '
		}
		return -1, errorf(BadFile, `line %d has %d cells, not %d; correct it, or start it with # if it is no data, or set CSVOptions.Separator if that is not %q`,
			r.line, len(cells), t.width, separator)
	case stray >= 0:
		return -1, t.errorAt(r.line, stray, "%.40q stands in a column that has no name and is mostly empty; clear it, or put the column in CSVOptions.Ignore", cells[stray])
	}
	missing = -1
	for i, j := range t.numberColumns {
		var ok bool
		if t.row[i], ok = parsePlainNumber(r.cells[j], t.style.mark); ok {
			continue
		}
		if !isMissingNumber(cells[j]) {
			if t.row[i], err = t.parseOddNumber(cells[j], r.line, j); err != nil {
				return -1, err
			}
		} else if missing < 0 {
			missing = j
		}
	}
	if missing < 0 && t.label >= 0 && t.labels.isMissing(r.cells[t.label]) {
		missing = t.label
	}
	return missing, nil
}

func (t *tableReader) parseOddNumber(cell string, line, j int) (float64, error) {
	n, ok := parseSpelledNumber(cell)
	if !ok {
		return 0, t.errorAt(line, j, "%.40q is not a finite number; %s", cell, t.adviceOnText(j))
	}
	v, ok := t.style.value(n)
	if ok && (t.doubt != nil || !t.style.inDoubt()) {
		return v, nil
	}
	err := t.errorAt(line, j, "%.40q %s", cell, n.markProblem())
	if !ok {
		return 0, cmp.Or(t.unsettledDoubt(), err)
	}
	t.doubt = err
	return v, nil
}

func (t *tableReader) unsettledDoubt() error {
	if t.style.inDoubt() {
		return t.doubt
	}
	return nil
}

func (t *tableReader) adviceOnText(j int) string {
	advice := "correct it, or put the column in CSVOptions.Ignore"
	if t.roles[j] == inputColumn && j < len(t.sample.numeric) && !t.sample.numeric[j] || t.roles[j] == targetColumn {
		advice += ", or in Label if it holds the classes"
	}
	if t.names == nil && t.inputValues.size == 0 {
		advice += "; if the line is a header set Header to HasHeader, and if a title set SkipLines"
	}
	return advice
}

// keep appends t.row and the record's label.
func (t *tableReader) keep(r *recordReader) error {
	if t.footnote != nil {
		return t.footnote
	}
	t.inputValues.add(t.row[:len(t.inputs)]...)
	t.lastLine = r.line
	if t.roles[0] == ignoredColumn && t.summaryLine == 0 && namesSummary(r.cells[0]) {
		t.summaryLine = r.line
	}
	if t.label < 0 {
		t.targetValues.add(t.row[len(t.inputs):]...)
		return nil
	}
	return t.labels.add(r.cells[t.label], r.line)
}

func (t *tableReader) table() (Table, error) {
	if t.inputValues.size == 0 {
		if t.firstMissing != nil {
			return Table{}, errorf(NoData, "every row lacks a value, so Options.DropMissing leaves none (%v)", t.firstMissing)
		}
		return Table{}, errNoRows()
	}
	if err := t.unsettledDoubt(); err != nil {
		return Table{}, err
	}
	rows := t.inputValues.size / len(t.inputs)
	d := Table{Rows: rows, Inputs: t.inputValues.drain(), Features: t.namesOf(t.inputs)}
	if t.endsInSummary(d.Inputs, rows) {
		return Table{}, errorf(BadFile, "line %d seems to hold the totals or means of the rows above; delete it, or start it with #, or move it up if it is data", t.lastLine)
	}
	if t.label < 0 {
		d.Targets, d.Classes = t.targetValues.drain(), t.namesOf(t.targets)
		return d, nil
	}
	var err error
	if d.Targets, d.Classes, err = t.labels.oneHot(); err != nil {
		return Table{}, err
	}
	return d, nil
}

// endsInSummary reports whether the last row sums up the others: its name or its
// label says so and no other row's does, or its inputs are their sums.
func (t *tableReader) endsInSummary(inputs []float64, rows int) bool {
	const fewestTerms, rounding = 4, 1e-6
	if n := len(t.labels.labels); n > 0 && len(t.labels.fixed) == 0 && rows > fewestTerms {
		if last := t.labels.labels[n-1]; last.line == t.lastLine && namesSummary(last.text) {
			return true
		}
	}
	if t.summaryLine == t.lastLine && rows > fewestTerms {
		return true
	}
	evidence := 0
	for j, total := range inputs[(rows-1)*len(t.inputs):] {
		sum, terms := 0.0, 0
		for i := range rows - 1 {
			if v := inputs[i*len(t.inputs)+j]; v != 0 {
				sum, terms = sum+v, terms+1
			}
		}
		if !(math.Abs(sum-total) <= rounding*math.Abs(total)) {
			return false
		}
		if total != 0 && terms >= fewestTerms {
			evidence++
		}
	}
	// One column may add up by chance, as -2, -1, 1, 2, 3, 3 does.
	return evidence > 1
}
