package backprop

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

// describeCSV returns what ReadCSV makes of text, on one line.
func describeCSV(text string, o CSVOptions) (string, error) {
	d, err := ReadCSV(strings.NewReader(text), o)
	if err != nil {
		return "", err
	}
	out := fmt.Sprint(d.Features, d.Classes)
	for i := range d.Inputs.rows {
		out += fmt.Sprint(" ", d.Inputs.Row(i), d.Targets.Row(i))
	}
	return strings.ReplaceAll(out, "] [", "]["), d.check()
}

func checkCSVReads(t *testing.T, text string, o CSVOptions, want string) {
	t.Helper()
	if got, err := describeCSV(text, o); err != nil || got != want {
		t.Errorf("%.300q with %+v\n got %s (%v)\nwant %s", text, o, got, err, want)
	}
}

// checkCSVRefuses looks in the message for each of the parts, which are joined by |.
func checkCSVRefuses(t *testing.T, text string, o CSVOptions, kind error, parts string) {
	t.Helper()
	got, err := describeCSV(text, o)
	for part := range strings.SplitSeq(parts, "|") {
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), part) {
			t.Errorf("%.200q with %+v\n got %.200s (%v)\nwant %v with %q", text, o, got, err, kind, part)
			return
		}
	}
}

func TestReadCSVSampleFiles(t *testing.T) {
	const rows = "[high low mid][5.1 -0.25 1200][0 1 0][6 0.5 980.5][1 0 0][4.75 0.001 1500][0 1 0][7.2 2 1100][0 0 1][5.5 0 1320][1 0 0]"
	const same = "[length width mass]" + rows
	file := func(name string) string {
		text, err := os.ReadFile("testdata/csv/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	for _, name := range strings.Fields("clean.csv excel-semicolon.csv title.csv pandas-index.csv quoted.csv aligned.txt repeated-header.csv") {
		checkCSVReads(t, file(name), CSVOptions{}, same)
	}
	checkCSVReads(t, file("no-header.tsv"), CSVOptions{}, "[]"+rows)
	checkCSVReads(t, file("thousands.csv"), CSVOptions{Decimal: '.'}, same)
	checkCSVReads(t, file("label-case.csv"), CSVOptions{Classes: []string{"high", "low", "mid"}}, same)
	for name, parts := range map[string]string{
		"missing.csv":           `line 4, column "width"|missing|DropMissing`,
		"ragged.csv":            "line 5 has 3 cells, not 4",
		"thousands.csv":         `line 2, column "mass"|Decimal`,
		"label-case.csv":        `"low"|"Low"|only in case|Classes`,
		"stray-text-target.csv": `line 5, column "mass"`,
		"utf16.tsv":             "is UTF-16|as UTF-8",
		"latin1.csv":            "line 3 is not UTF-8",
	} {
		checkCSVRefuses(t, file(name), CSVOptions{}, ErrFormat, parts)
	}
}

func TestReadCSVRefusesBadOptions(t *testing.T) {
	for parts, o := range map[string]CSVOptions{
		`Label|"z"|["x" "y"]`: {Label: "z"},
		`Targets|"#3"`:        {Targets: []string{"#3"}},
		`"y" twice`:           {Label: "y", Ignore: []string{"#2"}},
		"one kind":            {Label: "x", Targets: []string{"y"}},
		"Separator":           {Separator: '"'},
		"Decimal":             {Decimal: ';'},
		"Header":              {Header: 9},
		"SkipLines":           {SkipLines: -1},
		"Classes|twice":       {Classes: []string{"a", "a"}},
	} {
		checkCSVRefuses(t, "x,y\n1,2\n", o, ErrValue, parts)
	}
}

func TestReadCSVKindsOfError(t *testing.T) {
	checkCSVRefuses(t, "x,y\n", CSVOptions{}, ErrShape, "no rows")
	broken := errors.New("broken")
	if _, err := ReadCSV(iotest.ErrReader(broken), CSVOptions{}); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestHeaderText(t *testing.T) {
	for _, want := range []Header{0, HasHeader, NoHeader} {
		var got Header
		text, err := want.MarshalText()
		if err != nil || got.UnmarshalText(text) != nil || got != want || string(text) != want.String() {
			t.Errorf("%v came back as %v", want, got)
		}
	}
}
