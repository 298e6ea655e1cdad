package backprop

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"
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
	for name := range strings.FieldsSeq("clean.csv excel-semicolon.csv title.csv pandas-index.csv quoted.csv aligned.txt repeated-header.csv thousands.csv") {
		checkCSVReads(t, file(name), CSVOptions{}, same)
	}
	checkCSVReads(t, file("no-header.tsv"), CSVOptions{}, "[]"+rows)
	checkCSVReads(t, file("label-case.csv"), CSVOptions{Classes: []string{"high", "low", "mid"}}, same)
	for name, parts := range map[string]string{
		"ragged.csv":            "line 5 has 3 cells, not 4",
		"label-case.csv":        `"low"|"Low"|only in case|Classes`,
		"stray-text-target.csv": `line 5, column "mass"`,
		"utf16.tsv":             "is UTF-16|as UTF-8",
		"latin1.csv":            "line 3 is not UTF-8",
	} {
		checkCSVRefuses(t, file(name), CSVOptions{}, ErrFormat, parts)
	}
}

func TestReadCSVRawFiles(t *testing.T) {
	file := func(name string) string { return string(must(os.ReadFile("testdata/csv/" + name))) }
	for name, want := range map[string]string{
		"missing.csv": "[length width mass] [high low mid] 5 rows, from [5.1 -0.25 1200] [0 1 0] [{[] false false 0} {[] true false 0} {[] false false 0}]",
		"raw/text-and-gaps.csv": fmt.Sprint("[age smoker region] [cost] 5 rows, from ", []float64{30, Category("yes"), Category("north")},
			" [900] [{[] true false 0} {[no yes] false false 0} {[east north south] true false 0}]"),
		"raw/booleans.csv":        "[weight member paid] [cost] 3 rows, from [1.5 1 0] [3] []",
		"raw/dates.csv":           "[day rain] [rides] 4 rows, from [1.6145568e+09 0] [410] [{[] false true 0} {[] false false 0}]",
		"raw/money.csv":           "[price discount] [high low mid] 4 rows, from [1200 5] [0 1 0] []",
		"raw/id.csv":              "[length] [a b] 6 rows, from [5] [1 0] []",
		"raw/label-first.csv":     "[px1 px2 px3] [label] 4 rows, from [0 200 0] [7] []",
		"raw/second-title.csv":    "[heat damp] [dry wet] 4 rows, from [29 57] [1 0] []",
		"raw/local-error.csv":     "[a b] [y] 4 rows, from [1.5 2] [3] [{[] true false 0} {[] false false 0}]",
		"raw/pandas-numbered.csv": "[0 1 2] [a b] 4 rows, from [0.12 -0.13 0.64] [1 0] []",
		"raw/hash-in-name.csv":    "[# of rooms area] [price] 3 rows, from [3 80] [210] []",
	} {
		d, err := ReadCSV(strings.NewReader(file(name)), CSVOptions{})
		if err != nil || d.checkWithValues() != nil {
			t.Fatalf("%s: %v, %v", name, err, d.checkWithValues())
		}
		if got := fmt.Sprint(d.Features, d.Classes, d.Inputs.rows, " rows, from ", d.Inputs.Row(0), d.Targets.Row(0), d.Columns); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
	checkCSVReads(t, file("raw/r-empty-last.csv"), CSVOptions{Targets: []string{"mass"}, Ignore: []string{"note"}},
		"[length width][mass][5.1 3.5][14][4.9 3][12][4.7 3.2][13]")
	checkCSVReads(t, file("raw/damaged-last-row.csv"), CSVOptions{DropLines: []int{5}}, "[a b][y][1 2][3][4 5][7][7 8][9]")
	for name, parts := range map[string]string{
		"stray-word.csv":       `line 4, column "length"|DropLines|Categorical`,
		"damaged-last-row.csv": "line 5|DropLines",
	} {
		checkCSVRefuses(t, file("raw/"+name), CSVOptions{}, ErrFormat, parts)
	}
}

func TestNetworkReadCSV(t *testing.T) {
	d := mixedRows()
	net := must(New(Config{Layers: []int{3, 1}, Features: d.Features, Classes: d.Classes, Columns: d.Columns}))
	got := must(net.ReadCSV(strings.NewReader("count,note,Region,age\n1,x,North ,30\n2,y,west,\n"), CSVOptions{}))
	want := fmt.Sprint([]float64{30, Category("north"), 1, math.NaN(), Category("west"), 2}, d.Features, d.Columns)
	if fmt.Sprint(got.Inputs.data, got.Features, got.Columns) != want || got.Targets != nil {
		t.Errorf("got %v", got)
	}
	got.Columns[1].Categories[0], got.Features[0] = "", ""
	if cfg := net.Config(); cfg.Columns[1].Categories[0] == "" || cfg.Features[0] == "" {
		t.Error("the data set shares its lists with the network")
	}
	got = must(net.ReadCSV(strings.NewReader("count,age,region,paid\n1,,,yes\n"), CSVOptions{}))
	if fmt.Sprint(got.Inputs.data, got.Classes, got.Targets.data) != "[NaN NaN 1] [no yes] [0 1]" {
		t.Errorf("got %v", got)
	}
	for text, kind := range map[string]error{
		"age,region\n1,north\n":       ErrShape,
		"age,region,count\n1,,many\n": ErrFormat,
		"age,region,count\n1,,\n":     ErrValue,
	} {
		if _, err := net.ReadCSV(strings.NewReader(text), CSVOptions{}); !errors.Is(err, kind) || !strings.Contains(err.Error(), `"count"`) {
			t.Errorf("%q: got %v, want %v", text, err, kind)
		}
	}
	if _, err := new(Network).ReadCSV(strings.NewReader("1,2"), CSVOptions{}); !errors.Is(err, ErrValue) {
		t.Errorf("a zero Network gave %v", err)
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
		"DateOrder":           {DateOrder: 9},
		"DropLines":           {DropLines: []int{0}},
		`Categorical|"z"`:     {Categorical: []string{"z"}},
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

func TestDateOrderSettlesDates(t *testing.T) {
	for text, want := range map[string]time.Time{
		"DayFirst":   time.Date(2003, 2, 1, 0, 0, 0, 0, time.UTC),
		"MonthFirst": time.Date(2003, 1, 2, 0, 0, 0, 0, time.UTC),
		"YearFirst":  time.Date(2001, 2, 3, 0, 0, 0, 0, time.UTC),
	} {
		var order DateOrder
		noError(t, order.UnmarshalText([]byte(text)))
		d := must(ReadCSV(strings.NewReader("due,y\n01/02/03,1\n"), CSVOptions{DateOrder: order}))
		if d.Inputs.At(0, 0) != float64(want.Unix()) || string(must(order.MarshalText())) != text {
			t.Errorf("%v gives %v", order, d.Inputs)
		}
	}
}
