package csvtable

import (
	"slices"
	"strconv"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// alignNames returns the header's cells in line with the data's. R and pandas write no
// name above the row names, but a header may also be short for having lost one, and
// then a shift would give each column its neighbour's name.
func (s *sample) alignNames(header sampleRow, o Options) ([]string, error) {
	names := header.cells
	if len(s.body) == 0 {
		return names, nil
	}
	data := s.body[len(s.body)/2]
	shifted := slices.Concat([]string{""}, names)
	saidSo := slices.Contains(o.Ignore, "#1")
	quoted := strings.HasPrefix(header.text, `"`) && strings.HasPrefix(data.text, `"`)
	switch {
	case len(names) == s.width-1:
		indented := splitsAtGaps(s.separator) && isBlank(header.text[0])
		if saidSo || s.firstColumnIsDistinct() && (quoted || indented || s.firstColumnCounts() && !celltext.NamesIdentifier(names[0])) {
			return shifted, nil
		}
		return nil, errMisfit(header, s.body[0], `, or Ignore to "#1" if the first column names the rows`)
	case len(names) < s.width:
		return nil, errMisfit(header, s.body[0], "")
	case len(names) != len(data.cells)-1 || !quoted || !s.firstColumnIsDistinct():
		return names, nil
	}
	// The rows end in an empty cell: a separator to spare, or a column with no values.
	last := "#" + strconv.Itoa(len(data.cells))
	switch quotesAll := strings.Count(data.text, `"`) >= 2*countCells(data.cells, isFilled); {
	case slices.Contains(o.Ignore, last):
		return names, nil
	case saidSo || s.numeric[0] && !quotesAll:
		return shifted, nil
	case s.numeric[0] && (!s.firstColumnCounts() || celltext.NamesIdentifier(names[0])):
		return names, nil
	}
	return nil, errorf(BadFile, `line %d has one cell more than the header; put "#1" in CSVOptions.Ignore if the first column names the rows, or else %q`, data.line, last)
}

func errMisfit(header, data sampleRow, hint string) error {
	return errorf(BadFile, "line %d has %d cells, not %d as line %d has; name each column once, or set CSVOptions.Header to NoHeader if line %[4]d is a title%[5]s",
		data.line, data.width(), header.width(), header.line, hint)
}

// firstColumnIsDistinct reports whether no two rows start alike, as with row names.
// Numbers must be whole.
func (s *sample) firstColumnIsDistinct() bool {
	seen := map[string]bool{}
	for _, row := range s.body {
		name := row.cells[0]
		if name == "" {
			continue
		}
		if seen[name] || s.numeric[0] && strings.ContainsAny(name, ".,") {
			return false
		}
		seen[name] = true
	}
	return true
}

// firstColumnCounts reports whether the first column counts the rows from 0 or 1.
func (s *sample) firstColumnCounts() bool {
	var column []string
	for _, row := range s.body {
		if row.cells[0] != "" {
			column = append(column, row.cells[0])
		}
	}
	return countsFrom(0, column) || countsFrom(1, column)
}

func countsFrom(start int, cells []string) bool {
	for j, cell := range cells {
		if cell != strconv.Itoa(start+j) {
			return false
		}
	}
	return len(cells) > 0
}
