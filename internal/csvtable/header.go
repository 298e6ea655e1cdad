package csvtable

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// A layout says where a table's rows start, and what its columns are called.
type layout struct {
	names      []string // in line with the cells of a row; nil if there is no header
	headerLine int
	repeated   []string // the header's cells, if a line that repeats them cannot be a row
	firstLine  int      // the first that is below the titles and the header

	// A row has at least width cells, and none that is filled beyond the last column.
	width, columns int
}

const noHeader = -1

// findLayout finds the header, and passes over all that lies above it.
func (h *head) findLayout(o Options) (layout, error) {
	l := layout{width: 1, columns: h.width}
	for _, r := range h.body {
		l.width = max(l.width, len(withoutEmptyEnd(r.cells)))
	}
	header, err := h.findHeader(o)
	switch {
	case err != nil:
		return l, err
	case header != noHeader:
		return h.withHeader(l, &h.rows[header], o)
	}
	for i, r := range h.rows {
		r.cells = withoutEmptyEnd(r.cells) // A spreadsheet pads a title as it does a row.
		if !h.isTitle(i) && !(len(r.cells) != l.width && h.isRemark(r, true)) {
			l.firstLine = r.line
			return l, nil
		}
	}
	return l, cmp.Or(h.err, errNoRows())
}

// findHeader returns the nearest line above the first plain row that is like names, or noHeader.
func (h *head) findHeader(o Options) (int, error) {
	var full []int // the lines that fill most columns, down to the first plain row
	hasRow := false
	for i := 0; i < len(h.rows) && !hasRow && !o.NoHeader; i++ {
		if !h.isFull(i) {
			continue
		}
		like := h.likeness(i)
		if like.known == 0 && o.namesAnyOf(h.asNames(&h.rows[i])) {
			return i, nil
		}
		full, hasRow = append(full, i), like.isLikeRow()
	}
	for _, lower := range slices.Backward(full) {
		if h.likeness(lower).isLikeNames() {
			return h.withoutRival(lower, o)
		}
	}
	if len(full) == 0 {
		return noHeader, nil
	}

	// What is left is a header that looks like a row, or none.
	top, like := &h.rows[full[0]], h.likeness(full[0])
	isNumbered := numbersColumns(top.cells) &&
		!slices.ContainsFunc(h.body, func(r row) bool { return r.text != top.text && numbersColumns(r.cells) })
	hasTargetName := like.known == 0 && len(o.Classes) == 0 && slices.ContainsFunc(top.cells, namesTarget)
	switch {
	case o.HasHeader || hasTargetName || isNumbered && top.cells[0] == "" || !hasRow && len(h.body) < 2:
		return full[0], nil
	case isNumbered || !hasRow || like.misfits+like.values == 0 && like.known > 0 && like.known <= like.novel:
		return 0, errorf(BadFile, "line %d could be a header or a row of data; set CSVOptions.Header to HasHeader or NoHeader", top.line)
	}
	return noHeader, nil
}

// withoutRival returns a header, unless a line that is just as full stands above it with no empty line
// between. That could be the true header, or a row, and must not pass for a title.
func (h *head) withoutRival(header int, o Options) (int, error) {
	lower, rival := &h.rows[header], header
	for i := header - 1; i >= 0 && !h.isApart(i); i-- {
		r := &h.rows[i]
		if len(r.cells) == len(lower.cells) && r.filled() >= lower.filled() && r.text != lower.text && r.text[0] != '#' && !h.isProse(r) {
			rival = i
		}
	}
	if rival == header || o.HasHeader {
		return rival, nil
	}
	return 0, errorf(BadFile, "lines %d and %d could each be the header; set CSVOptions.SkipLines to %d if the second is, or else put it in DropLines, or set Header if it is a row",
		h.rows[rival].line, lower.line, lower.line-1)
}

// isFull reports whether row i fills over half the columns, and is no title.
func (h *head) isFull(i int) bool {
	r := &h.rows[i]
	filled := r.filled()
	if r.cells[0] == "" && len(r.cells) == h.width { // The corner above a row index counts as filled.
		filled++
	}
	return 2*filled > h.used && !h.isTitle(i)
}

// isTitle reports whether row i starts with a word, and has two of the signs of a title: another width,
// an empty line below or a # before it, and the punctuation of a sentence.
func (h *head) isTitle(i int) bool {
	r := &h.rows[i]
	hasOtherWidth, isSetOff := len(h.asNames(r)) != h.width, h.isApart(i) || r.isComment()
	isSentence := h.isProse(r)
	if r.isComment() { // NumPy's header may well be "# x, y".
		isSentence = strings.Contains(r.text, ": ")
	}
	startsWithWord := celltext.KindOf(r.cells[0]) == celltext.Words && h.columns[0].words[r.cells[0]] <= 1
	return startsWithWord && (hasOtherWidth && isSetOff || isSentence && (hasOtherWidth || isSetOff))
}

// isApart reports whether an empty line follows row i, in a file that does not have one after every row.
func (h *head) isApart(i int) bool {
	return h.hasGapBelow(i) && !(h.hasGapBelow(i+1) && h.hasGapBelow(i+2))
}

// likeness compares row i with the body. One that is a cell short may lack the name of a row index.
func (h *head) likeness(i int) likeness {
	r := &h.rows[i]
	switch cells := h.asNames(r); {
	case len(cells) == h.width-1:
		return h.compare(slices.Concat([]string{""}, cells), 0)
	case len(r.cells) != h.width || r.isComment():
		return h.compare(cells, 0)
	}
	return h.compare(r.cells, 1)
}

// asNames returns a row's cells without the # that NumPy puts before a header. In "# of rooms", or
// inside quotes, it means "number" and stays.
func (h *head) asNames(r *row) []string {
	first := strings.TrimLeft(r.cells[0], "# ")
	switch {
	case !strings.HasPrefix(r.text, "#") || strings.HasPrefix(strings.ToLower(first), "of "):
		return r.cells
	case first != "":
		return slices.Concat([]string{first}, r.cells[1:])
	case len(r.cells) > max(h.width, 1):
		return r.cells[1:]
	}
	return r.cells
}

// numbersColumns reports whether the numbers among some cells rise in even steps as column numbers,
// years or wavelengths do. A few small ones, such as 1, 2, 3, do so by chance.
func numbersColumns(cells []string) bool {
	var numbers []float64
	for _, cell := range cells {
		if v, ok := celltext.ParsePlain(cell, '.'); ok {
			numbers = append(numbers, v)
		}
	}
	if len(numbers) < 2 {
		return len(numbers) == 1 && cells[0] == "" && cells[1] == "0"
	}
	first, step := numbers[0], numbers[1]-numbers[0]
	for j, v := range numbers {
		if off := v - first - float64(j)*step; !(off*off < 1e-6*step*step) || step < 0 {
			return false
		}
	}
	return len(numbers) > 5 || step == 1 && (first >= 1900 || first == 0 && (len(numbers) > 2 || cells[0] == ""))
}

// withHeader completes a layout.
func (h *head) withHeader(l layout, header *row, o Options) (layout, error) {
	if header.hasBadQuote {
		return l, header.errQuote()
	}
	l.names, l.headerLine, l.firstLine = h.asNames(header), header.line, header.lastLine+1
	if slices.ContainsFunc(l.names, func(name string) bool { return celltext.KindOf(name) == celltext.Words }) {
		l.repeated = withoutEmptyEnd(header.cells)
	}
	below := slices.DeleteFunc(slices.Clone(h.body), func(r row) bool { return r.line <= header.line })
	if len(below) > 0 && len(l.names) == h.width-1 {
		hasRowNames, err := h.hasRowNames(header, below, l.width < h.width, o)
		if err != nil {
			return l, err
		}
		if hasRowNames {
			l.names = slices.Concat([]string{""}, l.names)
		}
	}
	named := len(withoutEmptyEnd(l.names))
	if len(below) > 0 && (len(l.names) < l.width || named > h.width) {
		return l, errorf(BadFile, `line %d has %d cells, not %d as line %d has; name each column once, or set CSVOptions.SkipLines to %[4]d if that line is a title, or Ignore to "#1" if the first column names the rows`,
			below[0].line, h.width, named, header.line)
	}
	l.width = max(l.width, named)
	l.columns = max(l.columns, named)
	return l, nil
}

// hasRowNames reports whether a header is one cell short because the first column names the rows, as R
// and pandas write it. It may also have lost a name, or the rows may end in a separator to spare. A shift
// would then misname every column, so the first must count the rows, or be quoted as R's is.
func (h *head) hasRowNames(header *row, rows []row, endsEmpty bool, o Options) (bool, error) {
	if slices.Contains(o.Ignore, "#"+strconv.Itoa(h.width)) || slices.Contains(o.Ignore, "#1") {
		return slices.Contains(o.Ignore, "#1"), nil
	}
	seen, counts := map[string]bool{}, !tabulate.NamesIdentifier(header.cells[0])
	for i, r := range rows {
		seen[r.cells[0]] = true
		counts = counts && (r.cells[0] == strconv.Itoa(i) || r.cells[0] == strconv.Itoa(i+1))
	}
	isQuoted := header.text[0] == '"' && rows[0].text[0] == '"' && len(seen) == len(rows)
	if endsEmpty && isQuoted && !counts {
		return false, errorf(BadFile, `line %d has one cell more than the header; put "#1" in CSVOptions.Ignore if the first column names the rows, or else "#%d"`,
			rows[0].line, h.width)
	}
	return isQuoted || counts && !endsEmpty, nil
}

// namesAnyOf reports whether some cells hold a name that the options give, or all that a Model has.
func (o Options) namesAnyOf(cells []string) bool {
	names := slices.Concat([]string{o.Label, o.Group}, o.Targets, o.Ignore, o.Categorical, o.Numeric)
	return o.Model.isNamedIn(cells) || slices.ContainsFunc(names, func(name string) bool {
		return celltext.KindOf(name) == celltext.Words && name[0] != '#' && slices.Contains(cells, name)
	})
}
