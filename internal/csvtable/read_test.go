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
)

// describe returns what Read makes of text, on one line.
func describe(text string, o Options) (string, error) {
	d, err := Read(strings.NewReader(text), o)
	if err != nil {
		return "", err
	}
	out := fmt.Sprint(d.Features, d.Classes)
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

// Each of these files holds the same three rows.
var (
	namedFiles = []string{
		"x,y,kind\r1.5,2,b\r3,-4,a\r5,6,b",
		"x,y,kind\r\r\n1.5,2,b\r\r\n3,-4,a\r\r\n5,6,b\r\r\n\x1a",
		"sep=;\nx;y;kind\n1,5;2;b\n3;-4;a\n5;6;b\n",
		"x|y|kind\n-----|-----|-----\n1.5|2|b\n3|-4|a\n5|6|b\n(3 rows)\n",
		"x,y,kind\n\"1,5\",2,b\n3,−4,a\n+5,6e0,b\n",
		"x y kind\n1,5 2 b\n3 -4 a\n5 6 b\n",
		"x\ty\tkind\n1.5\t\t2\tb\n3\t-4\t\ta\n5\t6\tb\n",
		"x,\ty,\tkind\n1.5,\t2,\tb\n3,\t-4,\ta\n5,\t6,\tb\n",
		"\"x\" , \"y\" , \"kind\"\n\"1,5\" , 2 , \"b\" \n3\u00a0,-4,a\n5,6,\" b\"\n",
		",,,,\n,x,,y,kind\n,1.5,,2,b\n,,,,\n,3,,-4,a\n,5,,6,b,,\n",
		// R and pandas
		"\"\",\"x\",\"y\",\"kind\"\n\"7\",1.5,2,\"b\"\n\"2\",3,-4,\"a\"\n\"9\",5,6,\"b\"\n",
		"\"x\" \"y\" \"kind\"\n\"7\" 1.5 2 \"b\"\n\"2\" 3 -4 \"a\"\n\"9\" 5 6 \"b\"\n",
		"\"x\" \"y\" \"kind\"\n\"Mazda RX4\" 1.5 2 \"b\"\n\"Fiat 128\" 3 -4 \"a\"\n\"Valiant\" 5 6 \"b\"\n",
		"     x  y kind\n0  1.5  2    b\n1  3.0 -4    a\n2  5.0  6    b\n",
		",Unnamed: 0,x,y,kind\n0,4,1.5,2,b\n1,8,3,-4,a\n2,1,5,6,b\n",
		",x,y,kind\n#1,1.5,2,b\n#2,3,-4,a\n#3,5,6,b\n",
		// comments, titles, units and footnotes
		"# made in 2024\n# x y kind\n1.5 2 b\n3 -4 a\n# 9 9 c\n5 6 b\n",
		"# x,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"#,x,y,kind\n1,1.5,2,b\n2,3,-4,a\n3,5,6,b\n",
		"# a, \"b\nx,y,kind\n#9,9,c\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"\"Big\" survey of 5\" pipes\nx,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"Survey, spring, north\nx,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"Survey,,\nYear,2024,\n2024,,\nRate,5\nGain,7\nRuns,9\nSize,1\n,,\nx,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"Survey of 2024\n\nx y kind\n1.5 2 b\n3 -4 a\n5 6 b\n",
		"Size,Size,\nx,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"x,y,kind\ncm,kg/m3,\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"x,y,kind\n[furlong],[stone],[-]\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"x,y,kind\n-,-,-\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"x,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n\nTotal,4,\nSource: survey of 2024\n",
		"x,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\nMean,1.33,3\n",
		"Part\nx,y,kind\n1.5,2,b\n\uFEFFPart\nx,y,kind\n3,-4,a\n5,6,b\n",
	}
	unnamedFiles = []string{
		"Survey, spring\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"Survey, spring\n1,5;2;b\n3;-4;a\n5;6;b\n",
		"Survey of the plants\n\n1.5 2 b\n3 -4 a\n5 6 b\n",
		"# units: all metres\n1.5 2 b\n3 -4 a\n5 6 b\n",
		",1.5,2,b,\n,3,-4,a,\n,5,6,b,\n",
	}
)

func TestReadSpellings(t *testing.T) {
	const rows = "[a b][1.5 2][0 1][3 -4][1 0][5 6][0 1]"
	for _, text := range namedFiles {
		checkReads(t, text, Options{}, "[x y]"+rows)
		checkReads(t, text, Options{Label: "kind", HasHeader: true}, "[x y]"+rows)
	}
	for _, text := range unnamedFiles {
		checkReads(t, text, Options{}, "[]"+rows)
		checkReads(t, text, Options{NoHeader: true}, "[]"+rows)
	}
}

func TestReadColumnsAndOptions(t *testing.T) {
	type o = Options
	for _, c := range []struct {
		text    string
		options o
		want    string
	}{
		{"10,1,2\n9,3,4\n", o{Label: "#1"}, "[][9 10][1 2][0 1][3 4][1 0]"},
		{"b,1,2\na,3,4\n", o{Label: "#1"}, "[][a b][1 2][0 1][3 4][1 0]"},
		{"k,x\n#f00,1\n#0f0,2\nred,3\n", o{Label: "k"}, "[x][#0f0 #f00 red][1][0 1 0][2][1 0 0][3][0 0 1]"},
		{"#f00,1\nred,2\nred,3\n", o{Label: "#1"}, "[][#f00 red][1][1 0][2][0 1][3][0 1]"},
		{"0,0,0\n0,1,1\n", o{}, "[][][0 0][0][0 1][1]"},
		{"1,2,a", o{}, "[][a][1 2][1]"},
		{"a,b,c\n1,2,c\n3,4,c\n", o{}, "[a b][c][1 2][1][3 4][1]"},
		{"x,y,z\n1,2,3\n", o{Targets: []string{"z", "#1"}}, "[y][z x][2][3 1]"},
		{"id,x,y,note\nr1,1,2,see 3 4 5 6\nr2,3,4,see 5 6 7 8\n", o{Ignore: []string{"id", "note"}}, "[x][y][1][2][3][4]"},
		{"x,y,note\n1,2,\n3,4,\n5,6,odd\n", o{Ignore: []string{"note"}}, "[x][y][1][2][3][4][5][6]"},
		{"x,y,\n1,2,\n3,4,\n5,6,odd\n", o{Ignore: []string{"#3"}}, "[x][y][1][2][3][4][5][6]"},
		{"x,x,y\n1,2,3\n", o{Ignore: []string{"#1"}}, "[x][y][2][3]"},
		{"x,y,\n1,2,a\n3,4,a\n", o{}, "[x y][a][1 2][1][3 4][1]"},
		{"x,k\n1,1.0\n2,1\n3,2.000e+00\n", o{Label: "k"}, "[x][1 2][1][1 0][2][1 0][3][0 1]"},
		{"x,k\n1,00101\n2,10000\n", o{Label: "k"}, "[x][00101 10000][1][1 0][2][0 1]"},
		{"x,k\n1,1.0\n", o{Classes: []string{"2", "1", "0"}}, "[x][2 1 0][1][0 1 0]"},
		{"x,k\n1,low\n2,Low\n", o{Classes: []string{"low", "Low"}}, "[x][low Low][1][1 0][2][0 1]"},
		{"x,k\n1,NA\n", o{Classes: []string{"EU", "NA"}}, "[x][EU NA][1][0 1]"},
		{"x,k\n1,+\n2,-\n3,None\n", o{}, "[x][+ - None][1][1 0 0][2][0 1 0][3][0 0 1]"},
		{"x,k\n1,<=50K\n2,>50K\n", o{}, "[x][<=50K >50K][1][1 0][2][0 1]"},
		{"x,k\n1,1st\n2,2nd\n", o{}, "[x][1st 2nd][1][1 0][2][0 1]"},
		{"x\tk\n1\tclass 1\n2\tclass 2\n", o{}, "[x][class 1 class 2][1][1 0][2][0 1]"},
		{"1,class 1\n2,class 2\n", o{}, "[][class 1 class 2][1][1 0][2][0 1]"},
		{"leaf size  kind of plant\n1.5        red oak\n2          elm\n", o{}, "[leaf size][elm red oak][1.5][0 1][2][1 0]"},
		{"\"x, \"\"a\"\"\nb\",k\n1,\"p,\r\n\nq\"\n", o{}, "[x, \"a\"\nb][p,\n\nq][1][1]"},
		{"Na,Mg,k\nNA,1,a\n2,,a\n3,4,?\n5,6,b\n#N/A,1,c\n", o{DropMissing: true}, "[Na Mg][b][5 6][1]"},
		{"0,1,2\n1.5,2,3\n", o{HasHeader: true}, "[0 1][2][1.5 2][3]"},
		{"0,1,2\n1.5,2,3\n", o{NoHeader: true}, "[][][0 1][2][1.5 2][3]"},
		{",0,1\n0,1.5,2\n1,3,4\n", o{}, "[0][1][1.5][2][3][4]"},
		{"0,1,target\n1.5,2,a\n0,1,target\n3,4,a\n", o{}, "[0 1][a][1.5 2][1][3 4][1]"},
		{"400,410,kind\n1.5,2,a\n", o{Label: "kind"}, "[400 410][a][1.5 2][1]"},
		{"7,7\nx,y\n1,2\n", o{SkipLines: 1}, "[x][y][1][2]"},
		{"x:y\n1:2\n", o{Separator: ':'}, "[x][y][1][2]"},
		{"x,y\n\"1,200\",\"1,234,567.5\"\n", o{}, "[x][y][1200][1.2345675e+06]"},
		{"x;y\n1.200;1.234,5\n1 200,5;1'200\n", o{}, "[x][y][1200][1234.5][1200.5][1200]"},
		{"x;y\n1,200;0,5\n", o{}, "[x][y][1.2][0.5]"},
		{"x;y\n1.200;3\n", o{Decimal: ','}, "[x][y][1200][3]"},
		{"x,y\n1.200,3.\n", o{}, "[x][y][1.2][3]"},
	} {
		checkReads(t, c.text, c.options, c.want)
	}
}

func TestReadRefusesBadFiles(t *testing.T) {
	const more = "1.5,2,a\n3,4,b\n5,6,a\n7,8,b\n9,9,a\n"
	for text, parts := range map[string]string{
		// A damaged first or last row is not taken for a title, header or footnote.
		"1.5,tbd,a\n" + more:              `line 1, column "#2"`,
		"tbd,tbd,a\n" + more:              `line 1, column "#1"`,
		"5cm,3cm,c\n" + more:              `line 1, column "#1"`,
		"2,a\n" + more:                    "line 1 has 2 cells, not 3",
		"2;3;a\n" + more:                  "line 1 has 1 cells, not 3",
		"x,y,k\ntbd,soon,a\n" + more:      `line 2, column "x"`,
		"x,y,k\n" + more + "7.":           "line 7 has 1 cells",
		"x,y,k\n" + more + "p,q,c":        `line 7, column "x"`,
		"x,y,k\n" + more + "Two\n" + more: "line 7 has 1 cells",
		more + "3,tbd,average":            `line 6, column "#2"`,
		more + "y,x,k\n" + more:           "line 6",

		"x,y,k\n" + more + "25.5,29,Total\n":            "line 7|totals",
		"x,y,z\n1,2,3\n2,3,4\n3,4,5\n4,5,6\n10,14,18":   "line 6|totals",
		"x,y,k\nwide,tall,sort\n" + more:                "lines 1 and 2|SkipLines",
		"x,k\n" + more:                                  "line 2 has 3 cells, not 2|NoHeader",
		"x,y\n1.5,2,3\n2.5,3,4\n":                       `line 2 has 3 cells, not 2|"#1"`,
		"w,x,y,k\n" + more:                              "line 2 has 3 cells, not 4",
		"0,1,2\n1.5,2,3\n":                              "line 1|Header",
		"400,410,420,kind\n1.5,2,3,a\n":                 "line 1|Header",
		"x,x,k\n" + more:                                `#1 and #2|"x"|Ignore`,
		"x,y,k\n" + more + "1,200,3,a\n":                "line 7 has 4 cells, not 3",
		"x,y,k,,\n1,2,a,,\n1,2,a,odd,\n1,2,a,,\n":       `line 3, column "#4"|Ignore`,
		"x,y\n1,$5\n2,$6\n":                             `line 2, column "y"`,
		"x,y\n1,5 kg\n2,6 kg\n":                         `line 2, column "y"`,
		"x,y\n1,5-\n2,6-\n":                             `line 2, column "y"`,
		"x,y\n0x10,1\n":                                 "line 2|not a finite number",
		"x,y\n-0x1p2,1\n":                               "line 2|not a finite number",
		"x,y\n1_000,1\n":                                "line 2|not a finite number",
		"x,y\n1,2\n-Inf,1\n":                            "line 3|not a finite number",
		"x,y\n1e999,1\n":                                "line 2|not a finite number",
		"x,y\n1.2.3,1\n4,5\n":                           "line 2|not a finite number",
		"x;y\n1.200;3\n":                                "line 2|1.2 or 1200|Decimal",
		"x\ty\n1,200\t3\n":                              "line 2|1.2 or 1200|Decimal",
		"x;y\n1,5;3\n2.5;4\n":                           "line 3|decimal mark",
		"x,k\n1,a\n2,a.\n":                              "line 3|only in spelling",
		"x,k\n1,a\n2,ａ\n":                               "line 3|only in spelling",
		"x,k\n1,a\n2,a # check\n":                       "line 3|only in spelling",
		"x,k\n1,\u00e9\n2,e\u0301\n":                    "line 3|accents",
		"x,k\n1,\"a\n2,b\n3,b\n":                        "line 2|quote",
		"x,k\n1,\"a\n2,\"b\"\n":                         "line 2|quote",
		"x,k\n1,a\n2,\"b\"c\n":                          "line 3|quote",
		"x\n1\n2\n":                                     "one column|Separator",
		"PK\x03\x04\x00":                                "workbook",
		"x\x00,\x00y\x00\n\x00":                         "UTF-16",
		"\"<b>\n\",k\n\"1\n\",a\n\"\x1b[0m\nz\",a\n2,a": `line 5, column "<b>": "\x1b[0m\nz"`,
	} {
		checkRefuses(t, text, Options{}, BadFile, parts)
	}
	for _, text := range []string{"", "\n\n", "x,y\n", "# nothing\n"} {
		checkRefuses(t, text, Options{}, NoData, "no rows")
	}
	checkRefuses(t, "x,y,z\n1,,2\n", Options{DropMissing: true}, NoData, `column "y"`)
	checkRefuses(t, "x,y\n1,2\n", Options{Ignore: []string{"x"}}, NoData, "inputs")
	checkRefuses(t, "x,y\n1,2\n", Options{NoHeader: true}, BadFile, "line 1")
	checkRefuses(t, "x, y\n"+more, Options{HasHeader: true}, BadFile, "line 2 has 3 cells, not 2")
	checkRefuses(t, "1,2\n"+more, Options{HasHeader: true}, BadFile, "line 2 has 3 cells, not 2")
	checkRefuses(t, "x,y\n1,c\n", Options{Classes: []string{"a"}}, BadFile, `line 2|"c"|Classes`)
}

func numberedLines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestReadChecksRowsPastTheHead(t *testing.T) {
	head := "x;y\n" + strings.Repeat("1;2\n", 1500)
	checkRefuses(t, head+"1,200;2\n", Options{}, BadFile, "line 1502|Decimal")
	checkRefuses(t, head+"1,200;2\n0.5;2\n", Options{}, BadFile, "line 1502|Decimal")
	checkRefuses(t, head+"1;a\n", Options{}, BadFile, "line 1502|Label")
	checkRefuses(t, head+"1;\xe9\n", Options{}, BadFile, "line 1502 is not UTF-8")
	checkRefuses(t, strings.Repeat("1;a\n", 1500)+strings.Repeat("1;2\n", 1600), Options{}, BadFile, "line 1,|Label")
	d, err := Read(strings.NewReader(head+"1,200;2\n0,5;3\n"), Options{})
	if err != nil || d.Rows != 1502 || d.Inputs[1500] != 1.2 {
		t.Errorf("got %d rows, %v", d.Rows, err)
	}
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
		{ids(50, 50), "50 different labels|Ignore"},
		{ids(celltext.MaxClasses+1, celltext.MaxClasses+1), "more classes than the limit"},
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

// texts returns the inputs of row i, with each category as its name in quotes.
func (t Table) texts(i int) (cells []any) {
	for j, v := range t.row(t.Inputs, i) {
		names := t.Columns[j].Categories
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

func (t Table) row(values []float64, i int) []float64 {
	cols := len(values) / t.Rows
	return values[i*cols:][:cols]
}
