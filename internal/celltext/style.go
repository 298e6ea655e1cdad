package celltext

import (
	"fmt"
	"math"
)

// A Place says where a cell is. Its Row is whatever the caller counts, such as lines.
type Place struct{ Row, Column int }

// An Error says why a cell cannot be read. The caller adds the place and the advice.
type Error struct {
	Place
	Cause   Cause
	message string
}

// A Cause is the kind of an [Error].
type Cause uint8

// The causes.
const (
	WrongKind    Cause = iota // the cell is not of its column's kind
	DoubtfulMark              // as in 1,200
	OtherMark                 // its decimal mark is not that of other cells
	BadName                   // it is too long, or not UTF-8
)

func (e *Error) Error() string { return e.message }

func refuse(at Place, cause Cause, cell, format string, args ...any) *Error {
	return &Error{at, cause, fmt.Sprintf("%.40q ", cell) + fmt.Sprintf(format, args...)}
}

// A Style reads the cells of one table that are not categories, and holds their
// numbers to one decimal mark. The zero Style finds the mark out.
type Style struct {
	Mark    byte // 0 while no cell has shown it
	Grouped bool // the other mark is known to group thousands

	// CommaLikely says that 1.200 needs proof to be 1.2, as it does between
	// semicolons, where spreadsheets mostly use decimal commas.
	CommaLikely bool

	assumed byte   // the mark taken for cells such as 1,200 while Mark is 0
	doubt   *Error // about the first of those
}

// Learn takes note of what a cell shows beyond doubt.
func (s *Style) Learn(cell string) {
	if n, ok := parseSpelledNumber(cell); ok {
		s.learn(n)
	}
}

func (s *Style) learn(n spelledNumber) {
	if s.Mark == 0 && !n.ambiguous && (s.assumed == 0 || s.assumed == n.mark) {
		s.Mark = n.mark
	}
	s.Grouped = s.Grouped || n.grouped && n.mark == s.Mark
}

// Doubt returns an error if a value was given out that no cell has since confirmed.
func (s *Style) Doubt() *Error {
	if s.Mark != 0 {
		return nil
	}
	return s.doubt
}

// readWord reads dates, booleans and gaps.
func (s *Style) readWord(cell string, kind Kind) (v float64, ok bool) {
	switch kind {
	case Dates:
		v, ok = parseDate(cell)
	case Booleans:
		if v, ok = parseBoolean(cell); !ok {
			v, ok = ParsePlain(cell, s.Mark)
			ok = ok && (v == 0 || v == 1)
		}
	case Unknown:
		if v, ok = parseBoolean(cell); !ok {
			v, ok = parseDate(cell)
		}
	}
	if !ok && IsMissingNumber(cell) {
		return math.NaN(), true
	}
	return v, ok
}

// Read returns the value of a cell in a column of the given kind, or NaN for a gap. A
// column of Unknown kind takes numbers, booleans and dates alike.
func (s *Style) Read(cell string, kind Kind, at Place) (float64, *Error) {
	if kind == Numbers || kind == Unknown {
		if v, ok := ParsePlain(cell, s.Mark); ok {
			return v, nil
		}
	}
	return s.readOther(cell, kind, at)
}

func (s *Style) readOther(cell string, kind Kind, at Place) (float64, *Error) {
	if v, ok := s.readWord(cell, kind); ok {
		return v, nil
	}
	n, ok := parseSpelledNumber(cell)
	switch {
	case kind == Booleans && !(ok && (n.value == 0 || n.value == 1) && !n.ambiguous):
		return 0, refuse(at, WrongKind, cell, "is not true or false, as the rest of the column is")
	case kind == Dates || kind == Unknown && !ok && KindOf(cell) == Dates:
		return 0, refuse(at, WrongKind, cell, "is not a date in the form 2024-12-31 or 2024-12-31T23:59:00Z")
	case !ok:
		return 0, refuse(at, WrongKind, cell, "is not a finite number")
	}
	v, ok := s.value(n)
	if ok && (s.Mark != 0 || s.assumed == 0 || s.doubt != nil) {
		return v, nil
	}
	err := refuse(at, OtherMark, cell, "has the decimal mark %q, unlike other cells", n.mark)
	if n.ambiguous {
		err = refuse(at, DoubtfulMark, cell, "could be %v or %v", n.value, n.ifGrouped)
	}
	switch {
	case ok:
		s.doubt = err
		return v, nil
	case s.Doubt() != nil:
		return 0, s.doubt
	}
	return 0, err
}

// value returns n as the table means it, or false if n is at odds with other cells.
func (s *Style) value(n spelledNumber) (float64, bool) {
	s.learn(n)
	switch {
	case n.mark == 0 || n.mark == s.Mark:
		return n.value, true
	case !n.ambiguous:
		return 0, false
	case s.Mark != 0:
		return n.ifGrouped, s.Grouped
	case s.assumed == 0 && n.mark == '.' && !s.CommaLikely:
		s.Mark = '.'
	case s.assumed == 0:
		s.assumed = n.mark
	}
	return n.value, s.Mark != 0 || s.assumed == n.mark
}
