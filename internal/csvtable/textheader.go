package csvtable

import "slices"

// findTextHeader is findHeader for a table with few numbers or none. What tells its
// header from its data is that values recur in their columns, and names do not.
func (s *sample) findTextHeader(o Options) (sampleRow, error) {
	first := s.body[0]
	counts, repeats := map[columnWord]int{}, false
	for _, row := range s.body {
		if slices.Equal(row.cells, first.cells) {
			continue
		}
		for j, cell := range row.cells {
			if cell != "" {
				counts[columnWord{j, cell}]++
				repeats = repeats || counts[columnWord{j, cell}] > 1
			}
		}
	}
	recurring := func(row sampleRow, own int) (cells int) {
		for j, cell := range row.cells {
			if counts[columnWord{j, cell}] > own {
				cells++
			}
		}
		return cells
	}
	// A header that is one cell short is not in the body.
	if i := slices.IndexFunc(s.rows, func(row sampleRow) bool { return row.line == first.line }) - 1; i >= 0 &&
		recurring(first, 0) > 0 && s.isMisfitHeader(i, o) {
		return s.rows[i], nil
	}
	switch shared := recurring(first, 0); {
	case o.HasHeader || o.namesCellOf(first):
		return first, nil
	case shared == 0 && (repeats || len(s.body) == 1 || slices.ContainsFunc(first.cells, namesTarget)):
		const telling = 10 // rows
		if len(s.body) > telling && recurring(s.body[1], 1) == 0 &&
			!slices.ContainsFunc(s.body[2:], func(row sampleRow) bool { return recurring(row, 1) == 0 && !slices.Equal(row.cells, first.cells) }) {
			return first, errTwoHeaders(first, s.body[1])
		}
		return first, nil
	case 2*shared > countCells(first.cells, isFilled) && !slices.ContainsFunc(first.cells, namesTarget):
		if header, ok := s.commentAbove(first.line); ok && recurring(header, 0) == 0 {
			return header, nil
		}
		return sampleRow{}, nil
	}
	return first, errHeaderOrData(first)
}
