package csvtable

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// orOtherSeparator returns s, which is split at tabs, or a better split.
func (s *sample) orOtherSeparator(lines *lineReader) *sample {
	numbers, even := s.score()
	for _, separator := range []byte{';', '|', ',', anyGap, wideGap} {
		if separator > anyGap && !slices.ContainsFunc(lines.head, func(line []byte) bool { return bytes.IndexByte(line, separator) >= 0 }) {
			continue
		}
		rival := splitSample(lines, separator)
		rivalNumbers, rivalEven := rival.score()
		// Cells of text may hold numbers, spaces and other separators, so a split that
		// makes a table of most lines beats one that clearly does not.
		isTable := s.separator != anyGap && s.separator != wideGap && 2*even > len(s.rows)
		var wins bool
		switch {
		case isTable && even > rivalEven && (separator > anyGap || s.separator != ',' || even > 2*rivalEven):
		case separator > anyGap && rivalEven > 2*even && 2*rivalEven > len(rival.rows):
			wins = true
		case numbers == 0 && rivalNumbers == 0:
			wins = rivalEven > even && (separator > anyGap || !isTable || 4*rivalEven > 5*even+4) || s.err == nil && rival.err != nil && even == 0
		case separator > anyGap:
			wins = rivalNumbers > numbers
		case s.separator <= anyGap && numbers > 0:
			// Splitting at spaces too would always find as many numbers.
			wins = rivalEven > even && rivalNumbers > 0
		default:
			wins = rivalNumbers > numbers || rivalNumbers == numbers && cmp.Or(rivalEven-even, s.width-rival.width) > 0
		}
		if wins {
			s, numbers, even = rival, rivalNumbers, rivalEven
		}
	}
	return s
}

// score counts the numbers that the split lays bare, and the rows of one width.
func (s *sample) score() (numbers, even int) {
	if s.width < 2 {
		return 0, 0
	}
	holdsSeparator := func(cell string) bool { return strings.ContainsAny(cell, ",;|") && !celltext.IsNumber(cell) }
	// Split at commas, "1,5 200,5" would show a number with its thousands grouped.
	isNumber := func(cell string) bool {
		return celltext.IsNumber(cell) && !(s.separator == ',' && strings.Contains(cell, " "))
	}
	for _, row := range s.body {
		if !splitsAtGaps(s.separator) || !slices.ContainsFunc(strings.Fields(row.outsideQuotes()), holdsSeparator) {
			numbers += countCells(row.cells, isNumber)
		}
	}
	byLength := map[int]int{} // which differs from the width if the last column is mostly empty
	for _, row := range s.rows {
		if row.fault == nil && (row.width() == s.width || len(row.cells) == s.width) {
			even++
		}
		if row.fault == nil && len(row.cells) > s.width {
			byLength[len(row.cells)]++
		}
	}
	for _, rows := range byLength {
		even = max(even, rows)
	}
	return numbers, even
}
