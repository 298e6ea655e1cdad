package celltext

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Format says how a column's numbers or dates were written, as far as one cell may not show it.
// The zero Format is that of plain numbers.
type Format struct {
	Decimal   byte // the decimal mark, or 0 if no cell showed it
	IsGrouped bool // the other mark groups thousands
	Unit      string

	IsDate bool
	Order  Order
}

// A namedFormat is a Format with no unit, and its text.
type namedFormat struct {
	text   string
	format Format
}

// Saved models hold these texts, so they can never change.
var namedFormats = []namedFormat{
	{"1234", Format{}},
	{"1234.5", Format{Decimal: '.'}},
	{"1234,5", Format{Decimal: ','}},
	{"1,234.5", Format{Decimal: '.', IsGrouped: true}},
	{"1.234,5", Format{Decimal: ',', IsGrouped: true}},
	{"date", Format{IsDate: true}},
	{"day-first", Format{IsDate: true, Order: DayFirst}},
	{"month-first", Format{IsDate: true, Order: MonthFirst}},
	{"year-first", Format{IsDate: true, Order: YearFirst}},
}

// String returns the text that [ParseFormat] reads, such as "day-first" or "1,234.5 kg".
func (f Format) String() string {
	unit := f.Unit
	f.Unit = ""
	i := slices.IndexFunc(namedFormats, func(n namedFormat) bool { return n.format == f })
	return strings.TrimSpace(namedFormats[i].text + " " + unit)
}

// ParseFormat returns the Format that a text stands for, or else the zero one.
func ParseFormat(text string) (f Format, ok bool) {
	name, unit, _ := strings.Cut(text, " ")
	i := slices.IndexFunc(namedFormats, func(n namedFormat) bool { return n.text == name })
	if i < 0 || len(unit) > maxUnitBytes || unit != "" && namedFormats[i].format.IsDate {
		return Format{}, false
	}
	f = namedFormats[i].format
	f.Unit = unit
	return f, true
}

// IsPlain reports whether f reads every cell as the zero Format does, and so need not be kept.
func (f Format) IsPlain() bool { return f == Format{} || f == Format{Decimal: '.'} }

// MarkFor returns the decimal mark of a doubtful amount such as 1,200, or 0 if the column never had
// that mark. It could then come from another writer, such as a web form.
func (f Format) MarkFor(a Amount) byte {
	if f.IsGrouped || strings.IndexByte(a.Digits, f.Decimal) >= 0 {
		return f.Decimal
	}
	return 0
}

// Layouts returns the ways in which the column takes a date. Any column takes that of ISO 8601.
func (f Format) Layouts() []Layout {
	if f.IsDate {
		return Layouts[:]
	}
	return Layouts[:1]
}

// Takes reports whether a bare number suits the column. Among dates, a small one is a spreadsheet's
// count of days or a day such as 20241231, and not seconds since 1970.
func (f Format) Takes(v float64) bool { return !f.IsDate || math.Abs(v) >= 1e8 }

// Read returns the value of a number, an amount, a boolean or a date that comes alone, or NaN for a
// gap. The text may have padding.
func (f Format) Read(text string) (float64, error) {
	if v, ok := ParsePlain(text, '.'); ok && !f.IsGrouped && !f.IsDate {
		return v, nil
	}
	cell := Trim(text)
	if IsMissingValue(cell) {
		return math.NaN(), nil
	}
	if f.IsDate {
		return f.readDate(cell)
	}
	if v, ok := ParseBoolean(cell); ok {
		return v, nil
	}
	if a, ok := SplitAmount(cell); ok {
		if _, ok := a.anyValue(); ok {
			return f.readAmount(cell, a)
		}
	}
	if v, ok := Layouts[0].Read(cell); ok {
		return v, nil
	}
	return 0, fmt.Errorf("%.40q is not a finite number", cell)
}

func (f Format) readAmount(cell string, a Amount) (float64, error) {
	if a.Unit != "" && !SameUnit(a.Unit, f.Unit) {
		return 0, ErrOtherUnit(cell, f.Unit)
	}
	v, _ := a.anyValue()
	if !a.IsDoubtful() {
		return v, nil
	}
	for _, mark := range []byte{f.MarkFor(a), a.UsualMark()} {
		if mark != 0 {
			v, _ = a.Value(mark)
			return v, nil
		}
	}
	return 0, ErrDoubtfulMark(cell)
}

// readDate lets no single cell overrule the column's order, since its writer's next date may fit both.
func (f Format) readDate(cell string) (float64, error) {
	if v, ok := ParsePlain(cell, '.'); ok && f.Takes(v) {
		return v, nil
	}
	found := math.NaN()
	for i := range Layouts {
		layout := &Layouts[i]
		if layout.Order != 0 && layout.Order != f.Order && (f.Order != 0 || layout.Order == YearFirst) {
			continue
		}
		switch v, ok := layout.Read(cell); {
		case !ok:
		case layout.Order == 0 || layout.Order == f.Order:
			return v, nil
		case v != found && !math.IsNaN(found):
			return 0, fmt.Errorf("%.40q could have the day or the month first; write it as 2024-12-31", cell)
		default:
			found = v
		}
	}
	if math.IsNaN(found) {
		example := [...]string{DayFirst: "31/12/2024 or ", MonthFirst: "12/31/2024 or ", YearFirst: "24-12-31 or "}[f.Order]
		return 0, fmt.Errorf("%.40q is not a date such as %s2024-12-31", cell, example)
	}
	return found, nil
}

// ErrOtherUnit returns the error for a cell that is not in its column's unit.
func ErrOtherUnit(cell, unit string) error {
	if unit == "" {
		return fmt.Errorf("%.40q has a unit, but the column holds bare numbers", cell)
	}
	return fmt.Errorf("%.40q is not in %q, the column's unit", cell, unit)
}

// ErrDoubtfulMark returns the error for a cell such as 1,200.
func ErrDoubtfulMark(cell string) error {
	a, _ := SplitAmount(cell)
	byPoint, _ := a.Value('.')
	byComma, _ := a.Value(',')
	return fmt.Errorf("%.40q could be %v or %v", cell, min(byPoint, byComma), max(byPoint, byComma))
}
