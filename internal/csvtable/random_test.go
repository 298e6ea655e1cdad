package csvtable

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
)

// A saving is one of the ordinary ways to save a table.
type saving struct {
	*rand.Rand
	separator, mark, end, gap, pad, tail string
	hasHeader, hasIndex, quotesAll       bool
	text                                 string
}

func (s *saving) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s *saving) chance() bool { return s.IntN(3) == 0 }

func newSaving(seed uint64) *saving {
	s := &saving{Rand: rand.New(rand.NewPCG(seed, 2))}
	s.separator, s.mark = s.pick(",", ",", ";", "\t", "|", " ", "   "), s.pick(".", ".", ",")
	s.end, s.gap = s.pick("\n", "\r\n", "\r"), s.pick("", "", "NA", "?", "#N/A")
	s.hasHeader, s.quotesAll = !s.chance(), s.chance()
	s.hasIndex = s.hasHeader && s.chance()
	if s.separator[0] != ' ' {
		s.pad, s.tail = s.pick("", "", " "), strings.Repeat(s.separator, s.IntN(2)*s.IntN(3))
	}
	s.text = s.pick("", "\uFEFF") + s.pick("", "", "Survey"+s.end, "# 3 runs; see: notes"+s.end)
	if s.hasHeader && s.chance() {
		s.text += "Survey of 2024, part 2" + s.end + s.end
	}
	return s
}

func (s *saving) write(index string, cells []string) {
	cells = slices.Clone(cells)
	if s.hasIndex {
		cells = slices.Insert(cells, 0, index)
	}
	for j, cell := range cells {
		if s.quotesAll || cell == "" && s.separator[0] == ' ' || strings.ContainsAny(cell, s.separator+`"`) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		cells[j] = s.pad + cell + s.pad
	}
	s.text += strings.Join(cells, s.separator) + s.tail + s.end
}

// column returns a function that draws a cell of a random kind, and what describe should give for it.
func (s *saving) column() func(row int) (cell string, value any) {
	layout := s.pick("2006-01-02", "02/01/2006", "1/2/2006 3:04 PM", "2 Jan 2006", time.RFC3339)
	unit := s.pick("%s", "%s", "$%s", "%s €", "%s kg")
	words := [][]string{{"north", "far south", "east"}, {"a, b; c", "Route 66", `5" pipe`}, {"#go", "# 8 screw", "None"}}[s.IntN(3)]
	switch s.IntN(5) {
	case 0, 1:
		return func(int) (string, any) {
			n := s.IntN(2000)
			return fmt.Sprintf(unit, fmt.Sprint(n, s.mark, 25)), float64(n) + 0.25
		}
	case 2:
		return func(row int) (string, any) { return strconv.FormatBool(row%2 == 1), row % 2 }
	case 3:
		return func(row int) (string, any) {
			day := time.Date(2020, time.Month(1+s.IntN(12)), 13+row%15, 0, 0, 0, 0, time.UTC)
			return day.Format(layout), float64(day.Unix())
		}
	}
	return func(row int) (string, any) { return words[row%3], "'" + words[row%3] + "'" }
}

// A table with text, gaps, dates and amounts reads back exactly, however it is saved. Each row that was
// written is either read, or dropped by the option that says so. Only a table with no header may be refused.
func TestReadReadsBackRandomTables(t *testing.T) {
	const tables = 1000
	refused := 0
	for seed := range uint64(tables) {
		s := newSaving(seed)
		o := Options{DropMissing: s.chance(), DropMissingTargets: s.chance()}
		var columns []func(int) (string, any)
		var names []string
		for j := range 1 + s.IntN(6) {
			columns = append(columns, s.column())
			if s.hasHeader {
				names = append(names, fmt.Sprint(s.pick("x", "leaf size ", "größe, mm ", "H2O."), j))
			}
		}
		if s.hasHeader {
			s.write("", append(slices.Clone(names), "y"))
		}
		want := fmt.Sprint(names, []string{"high", "low"})
		for row := range 12 + s.IntN(30)*s.IntN(4)*s.IntN(5) {
			var cells []string
			var values []any
			mayHaveGaps, isDropped := row%10 > 5, false
			for _, draw := range columns {
				cell, value := draw(row)
				if mayHaveGaps && s.chance() {
					cell, value, isDropped = s.gap, "NaN", o.DropMissing
				}
				cells, values = append(cells, cell), append(values, value)
			}
			label := []string{"high", "low"}[row%2]
			if mayHaveGaps && s.chance() && (o.DropMissing || o.DropMissingTargets) {
				label, isDropped = s.gap, true
			}
			s.write(strconv.Itoa(row), append(cells, label))
			if s.separator[0] != ' ' { // Between spaces, a remark could have the table's number of cells.
				s.text += s.pick("", "", "", "", "", "", "", s.end, s.tail+s.end, "# checked"+s.end)
			}
			if !isDropped {
				want += fmt.Sprint(" ", values, []int{1 - row%2, row % 2})
			}
		}
		got, err := describe(s.text, o)
		if err != nil && !s.hasHeader {
			refused++
		} else if got != strings.ReplaceAll(want, "] [", "][") {
			t.Errorf("seed %d: %.150q gave %.150s (%v)", seed, s.text, got, err)
		}
	}
	if refused > tables/100 {
		t.Errorf("%d tables were refused", refused)
	}
}

// One bad cell, wherever it is, never costs a row without an error.
func TestReadLosesNoDamagedRow(t *testing.T) {
	const rows = 4
	for _, separator := range []string{",", ";", "\t", " "} {
		for _, bad := range []string{"", "tbd", "?", "NA", "-", "#N/A", "7cm", "<1", "Inf", "(2)", "1 2", "m", "\""} {
			for place := range rows * 3 * 2 {
				table := [][]string{{"1.5", "2", "a"}, {"3", "4.5", "b"}, {"5", "6", "a"}, {"7", "8.5", "b"}}
				table[place/3%rows][place%3] = bad
				text := strings.Repeat(strings.Join([]string{"x", "y", "k\n"}, separator), place/(3*rows))
				for _, cells := range table {
					text += strings.Join(cells, separator) + "\n"
				}
				if d, err := read(text, Options{}); err == nil && (d.Rows != rows || len(d.Inputs) != 2*rows) {
					t.Errorf("%q gave\n%v", text, d.Inputs)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	paths, _ := filepath.Glob("../../testdata/csv/*.*")
	raw, _ := filepath.Glob("../../testdata/csv/raw/*.csv")
	for _, path := range append(paths, raw...) {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text, uint8(0))
	}
	for i, text := range slices.Concat(namedFiles, unnamedFiles) {
		f.Add([]byte(text), uint8(i))
	}
	for i, c := range slices.Concat(headerCases, rowCases, columnCases) {
		f.Add([]byte(c.text), uint8(i))
	}
	f.Add([]byte("due,fee,mass,n,y\n31/12/2024 9:15 PM,\"$1,200.50\",5 kg,3+,1\n01/02/2024,($5),\"1,5 kg\",007,2\n"), uint8(0))
	unnamed := &Model{Inputs: make([]celltext.Input, 2), Outputs: make([]celltext.Input, 1)}
	single := &Model{Inputs: []celltext.Input{{Name: "x", Format: celltext.Format{IsDate: true}}}, IsNamed: true, Outputs: []celltext.Input{{Name: "a"}, {Name: "b"}}, Classes: []string{"a", "b"}}
	choices := []Options{
		{}, {Label: "#1"}, {Targets: []string{"#2", "x"}}, {Ignore: []string{"#1"}, DropMissing: true},
		{HasHeader: true}, {NoHeader: true, Separator: ' '}, {Classes: []string{"a", "b", "1"}, Decimal: ','},
		{SkipLines: 1, Separator: ',', Ignore: []string{"#4"}}, {Categorical: []string{"#2"}, DropLines: []int{3}},
		{Numeric: []string{"#1"}, Order: celltext.MonthFirst, DropMissingTargets: true}, {Group: "#1"},
		{Model: shopModel()}, {Model: shopModel(), DropMissing: true}, {Model: unnamed}, {Model: single}, {Model: single, Label: "#2"},
	}
	f.Fuzz(func(t *testing.T, text []byte, choice uint8) {
		o := choices[int(choice)%len(choices)]
		d, err := read(string(text), o)
		if err != nil {
			if _, ok := err.(*Error); !ok || strings.ContainsAny(err.Error(), "\r\n\x1b") {
				t.Fatalf("a bad error: %q", err)
			}
			return
		}
		if len(d.Inputs) != d.Rows*len(d.InputFields) || len(d.Inputs) == 0 || len(d.Targets)%d.Rows != 0 || len(d.Targets) == 0 && o.Model == nil ||
			o.Model != nil && len(d.InputFields) != len(o.Model.Inputs) || o.Group != "" && len(d.Groups) != d.Rows {
			t.Fatalf("the shapes disagree: %+v", d)
		}
		for i, v := range d.Inputs {
			column := d.InputFields[i%len(d.InputFields)]
			isListed := slices.ContainsFunc(column.Categories, func(name string) bool { return category.Number(name) == v })
			if math.IsInf(v, 0) || math.IsNaN(v) && (!column.HasGaps || o.DropMissing && o.Model == nil) || !math.IsNaN(v) && column.Categories != nil && !isListed {
				t.Fatalf("input %d is %v in %+v", i, v, column)
			}
		}
		if d.Rows > 1+bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte("\r")) {
			t.Fatalf("there are %d rows", d.Rows)
		}
		if slices.ContainsFunc(d.Targets, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
			t.Fatalf("the targets are %v", d.Targets)
		}
	})
}
