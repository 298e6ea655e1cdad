package csvtable

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// A result is a table, with what tests ask of it.
type result struct{ tabulate.Table }

func read(text string, o Options) (result, error) {
	table, err := Read(strings.NewReader(text), o)
	return result{table}, err
}

func fieldNames(fields []tabulate.Field) (names []string) {
	for _, f := range fields {
		if f.Name != "" {
			names = append(names, f.Name)
		}
	}
	return names
}

func (t result) features() []string { return fieldNames(t.InputFields) }

func (t result) targetNames() []string {
	if t.Classes != nil {
		return t.Classes
	}
	return fieldNames(t.TargetFields)
}

// describe returns what Read makes of text, on one line.
func describe(text string, o Options) (string, error) {
	d, err := read(text, o)
	if err != nil {
		return "", err
	}
	out := fmt.Sprint(d.features(), d.targetNames())
	for i := range d.Rows {
		out += fmt.Sprint(" ", d.texts(i), d.row(d.Targets, i))
	}
	return strings.ReplaceAll(out, "] [", "]["), nil
}

func checkReads(t *testing.T, text string, o Options, want string) {
	t.Helper()
	if got, err := describe(text, o); err != nil || got != want {
		t.Errorf("%.300q with %+v\n got %s (%v)\nwant %s", text, o, got, err, want)
	}
}

// checkRefuses looks in the message for each of the parts, which are joined by |.
func checkRefuses(t *testing.T, text string, o Options, kind Kind, parts string) {
	t.Helper()
	got, err := describe(text, o)
	for part := range strings.SplitSeq(parts, "|") {
		if !isKind(err, kind) || !strings.Contains(err.Error(), part) {
			t.Errorf("%.200q with %+v\n got %.200s (%v)\nwant %v with %q", text, o, got, err, kind, part)
			return
		}
	}
}

// texts returns the inputs of row i, with each category as its name in quotes.
func (t result) texts(i int) (cells []any) {
	for j, v := range t.row(t.Inputs, i) {
		names := t.InputFields[j].Categories
		if place := slices.IndexFunc(names, func(name string) bool { return category.Number(name) == v }); place >= 0 {
			cells = append(cells, "'"+names[place]+"'")
		} else {
			cells = append(cells, v)
		}
	}
	return cells
}

func isKind(err error, kind Kind) bool {
	refusal, ok := err.(*Error)
	return ok && refusal.Kind == kind
}

func (t result) row(values []float64, i int) []float64 {
	cols := len(values) / t.Rows
	return values[i*cols:][:cols]
}

func numberedLines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestReadLimits(t *testing.T) {
	ids := func(rows, classes int) string {
		return numberedLines(rows, func(i int) string { return fmt.Sprint("1,id", i%classes) })
	}
	long := strings.Repeat("a", maxLineBytes/16)
	for _, c := range [][2]string{
		{strings.Repeat(long, 17), "line 1 is longer than the limit"},
		{ids(2000, 2) + "1,\"" + strings.Repeat(long+"\n", 17), "line 2001|quote|limit"},
		{strings.Repeat("1,", maxColumns) + "1\n", "line 1|cells|limit"},
		{"\"a,b\"," + strings.Repeat("1,", maxColumns) + "1\n", "line 1|cells|limit"},
		{"x,k\n1," + long[:celltext.MaxNameBytes+1], "line 2|limit"},
		{long[:celltext.MaxNameBytes+1] + ",k\n1,a", "line 1|limit"},
		{strings.Repeat("\n", 70_000) + "1,2", "limit|SkipLines"},
		{ids(2000, 2) + "1,\xe9\n", "line 2001 is not UTF-8"},
		{"PK\x03\x04\x00", "not UTF-8 text|unpack"},
		{ids(50, 50), "50 different labels|Ignore"},
		{ids(tabulate.MaxClasses+1, tabulate.MaxClasses+1), "more classes than the limit"},
		{ids(20_000, 9000), "one-hot"},
	} {
		checkRefuses(t, c[0], Options{}, BadFile, c[1])
	}
}

func TestReadReportsReadErrors(t *testing.T) {
	broken := errors.New("broken")
	for _, text := range []string{"", "x,y\n1,", "x,y\n1,\"a\n", strings.Repeat("1,2\n", 2000) + "1"} {
		_, err := Read(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)), Options{})
		if !errors.Is(err, broken) {
			t.Errorf("after %.20q: got %v", text, err)
		}
	}
	_, err := Read(iotest.OneByteReader(strings.NewReader("x,y\r\n1,2\r\n3,?\r\n")), Options{})
	if err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("a byte at a time: got %v", err)
	}
}

// Each of these would take minutes if its time grew with the square of its size.
func TestReadTakesLongHeadsAndWideTables(t *testing.T) {
	checkReads(t, strings.Repeat("# a note, in words\n", 60_000)+"x,y\n1,2\n", Options{}, "[x][y][1][2]")

	const columns = 50_000
	model := &Model{IsNamed: true}
	for j := range columns {
		model.Inputs = append(model.Inputs, celltext.Input{Name: fmt.Sprint("x", j)})
		model.Outputs = append(model.Outputs, celltext.Input{Name: fmt.Sprint("y", j)})
	}
	text := strings.Join(names(slices.Concat(model.Outputs, model.Inputs)), ",") + "\n" + strings.Repeat("7,", 2*columns-1) + "7\n"
	if d, err := read(text, Options{Model: model}); err != nil || len(d.Inputs) != columns || len(d.Targets) != columns {
		t.Errorf("got %d inputs and %d targets, %v", len(d.Inputs), len(d.Targets), err)
	}
}
