package csvtable

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/celltext"
)

const (
	fruit     = "red,small,a\ngreen,big,b\nred,big,a\n"
	fruitRows = "[a b]['red' 'small'][1 0]['green' 'big'][0 1]['red' 'big'][1 0]"
	towns     = "town,x,y\nOslo,1,5\nNew York,2,6\nOslo,4,8\n"
	townRows  = "[town x][y]['Oslo' 1][5]['New York' 2][6]['Oslo' 4][8]"
)

var textFiles = []struct {
	text    string
	options Options
	want    string
}{
	// Tables with no numbers
	{"colour,size,kind\n" + fruit, Options{}, "[colour size]" + fruitRows},
	{"Fruit, 2024\n\ncolour,size,kind\n" + fruit + "\nSource: market\n", Options{}, "[colour size]" + fruitRows},
	{"# colour,size,kind\n" + fruit, Options{}, "[colour size]" + fruitRows},
	{"colour size kind\n" + strings.ReplaceAll(fruit, ",", " "), Options{}, "[colour size]" + fruitRows},
	{"colour,size,kind\nred,small,a\ncolour,size,kind\ngreen,big,b\nred,big,a\n", Options{}, "[colour size]" + fruitRows},
	{fruit, Options{}, "[]" + fruitRows},
	{"a;k\nx, y;p\nx, y;q\n", Options{}, "[a][p q]['x, y'][1 0]['x, y'][0 1]"},
	{"a\tk\nrun 1,2,3\tp\nrun 1,2,3\tq\n", Options{}, "[a][p q]['run 1,2,3'][1 0]['run 1,2,3'][0 1]"},
	{"a,k\ntrue,False\nFALSE,True\ntrue,False\n", Options{}, "[a][False True][1][1 0][0][0 1][1][1 0]"},

	{"y,p,q,week,k\nn,a,a,1,u\ny,a,a,2,v\n", Options{}, "[y p q week][u v]['n' 'a' 'a' 1][1 0]['y' 'a' 'a' 2][0 1]"},

	{"tag,k\n#go,a\n#c,b\n#go,a\n", Options{}, "[tag][a b]['#go'][1 0]['#c'][0 1]['#go'][1 0]"},

	// Gaps and kinds
	{"x,z,y\nNone,0,1\nShed,0,\n", Options{DropMissing: true}, "[x z][y]['None' 0][1]"},
	{"NA,NA,c\n1,2,a\n", Options{}, "[][a c][NaN NaN][0 1][1 2][1 0]"},
	{"x,z,y\n#N/A,,1\n-,None,2\n3,Shed,4\n", Options{}, "[x z][y][NaN NaN][1][NaN 'None'][2][3 'Shed'][4]"},
	{"x,z,y\n1,a,5\n2,,6\n,a,7\n3,b,\n", Options{DropMissing: true}, "[x z][y][1 'a'][5]"},
	{"x,y,note\n1,5,\n2,6,\n3,7,late\n", Options{Targets: []string{"y"}}, "[x note][y][1 NaN][5][2 NaN][6][3 'late'][7]"},
	{"x\ty\tz\n1\t\t5\n\t2\t6\n3\t4\t7\n", Options{}, "[x y][z][1 NaN][5][NaN 2][6][3 4][7]"},
	{"zip,y\n01234,1\n7.0,2\n7,3\n", Options{Categorical: []string{"zip"}}, "[zip][y]['01234'][1]['7'][2]['7'][3]"},
	{"x,doors\n1,2\n2,4\n", Options{Categorical: []string{"doors"}}, "[x][2 4][1][1 0][2][0 1]"},
	{"x,due\n1,1970-01-02\n", Options{Targets: []string{"due"}}, "[x][due][1][86400]"},

	// Rows that look like remarks, and remarks
	{towns + "Source: census, 2020\n", Options{}, townRows},
	{towns + "All figures are rounded down,,\n", Options{}, townRows},
	{towns + "\nProvisional\n", Options{}, townRows},
	{towns + "#Rome,7,9\n# checked\n", Options{}, townRows + "['#Rome' 7][9]"},
	{towns + "Rome,7\n", Options{DropLines: []int{5}}, townRows},
	{"North\ntown,x,y\nOslo,1,5\nSouth\ntown,x,y\nNew York,2,6\n\nSite,3\n\ntown,x,y\nOslo,4,8\n", Options{DropLines: []int{8}}, townRows},
	{"x,y\n1,2\n#WERT!,3\n#Н/Д,4\n#SAKNAS!,5\n#I/T,6\n", Options{}, "[x][y][1][2][NaN][3][NaN][4][NaN][5][NaN][6]"},

	// Which columns are which
	{"OrderID,x,k\nA7,1,a\nB2,1,b\n", Options{}, "[x][a b][1][1 0][1][0 1]"},
	{"id,x,k\n1,1,a\n2,1,b\n", Options{Categorical: []string{"id"}}, "[id x][a b]['1' 1][1 0]['2' 1][0 1]"},
	{"x,Target,z\n1,a,2\n3,b,4\n", Options{}, "[x z][a b][1 2][1 0][3 4][0 1]"},
	{"x,class,y\n1,a,2\n3,b,4\n", Options{}, "[x class][y][1 'a'][2][3 'b'][4]"},
	{",0,1,kind\n4,1.5,2,a\n2,3,4,b\n", Options{}, "[0 1][a b][1.5 2][1 0][3 4][0 1]"},
	{"\"#rooms\",price\n3,5\n", Options{}, "[#rooms][price][3][5]"},
	{"x,y\n1,5,\n2,6,\n", Options{}, "[x][y][1][5][2][6]"},
	{"x,y\nfirst,1,5\nsecond,2,6\n", Options{Ignore: []string{"#1"}}, "[x][y][1][5][2][6]"},
	{"\"n\",\"x\",\"y\"\n\"p\",1,5,\n\"q\",2,6,\n", Options{Ignore: []string{"#4"}}, "[n x][y]['p' 1][5]['q' 2][6]"},
	{"@relation r\n@attribute x real\n@data\n1,a\n?,b\n", Options{SkipLines: 3}, "[][a b][1][1 0][NaN][0 1]"},
	{"2 2 1\n0 1 5\n1 0 6\n", Options{}, "[][][2 2][1][0 1][5][1 0][6]"},
}

func TestReadTextAndGaps(t *testing.T) {
	for _, c := range textFiles {
		checkReads(t, c.text, c.options, c.want)
	}
}

func TestReadMisreadsNothingInSilence(t *testing.T) {
	const numbers = "a,b,y\n1,2,3\n4,5,7\n"
	for text, parts := range map[string]string{
		numbers + "oops,1":                     "line 4|DropLines",
		numbers + "oops":                       "line 4",
		numbers + "oops,1,":                    "line 4",
		numbers + "not known,1":                "line 4",
		numbers + "oops,1\n" + numbers:         "line 4",
		numbers + "#Fehler,1,2\n":              `line 4, column "a"`,
		numbers + "#####,1,2\n":                `line 4, column "a"`,
		numbers + "1,2,\n":                     `line 4, column "y"|DropMissing`,
		"oops,1\n1,2,3\n4,5,7\n":               "line 1",
		towns + "Rome,7":                       "line 5",
		towns + "San Mar":                      "line 5",
		towns + "San Luis Obispo,,":            "line 5",
		towns + "Rome,,":                       "line 5",
		towns + towns[9:] + "Total,14,38\n":    "line 8|DropLines",
		"x,y\n2021-03-01,1\n7,2\n2021-03-02,3": `line 3, column "x"|date`,
		"x,y\n1,1\n2021-03-01,2\n3,3":          `line 3, column "x"`,
		"x,y\n1,1\nTRUE,2\n3,3":                `line 3, column "x"`,
		"x,y\ntrue,1\nfalse,2\nflase,3":        `line 4, column "x"|Categorical`,
		"x,y\n1/3/21,1\n2/3/21,2\n":            `line 2, column "x"|2024-12-31`,
		"x,y\n5%,1\n6%,2\n":                    `line 2, column "x"`,

		"x,z,y\n1,5,0\n2,3,0\n3,4,0\n7,1,0\n":       `"y"|same in every row|Label`,
		"class,x,y\n1,5,0\n2,3,4\n":                 `"class" and "y"|Label`,
		"x,k,id\n1,a,1\n2,b,2\n":                    `"id"|Label`,
		"x,k,made\n1,a,2021-03-01\n":                `"made"|dates|Label`,
		"name,age\nAnn,30,a\nBob,41,b\n":            `line 2 has 3 cells, not 2|"#1"`,
		"x,y\n10,5,a\n20,6,b\n":                     `line 2 has 3 cells, not 2`,
		"id,x\n1,5,a\n2,6,b\n":                      `line 2 has 3 cells, not 2`,
		"a,b,y,\n,1,2,3\n,4,5,6\n":                  "shifted|Ignore",
		"\"x\",\"y\"\n\"p\",1,\n\"q\",2,\n":         `"#1"|"#3"`,
		"land,2019,2020\nChad,5,6\nPeru,7,9\n":      "line 1|Header",
		"Ann,Oslo,a\nBob,Rome,b\n":                  "line 1|Header",
		"u,v,k\n" + fruit + "v,k,u\n" + fruit:       "line 5|names the columns again",
		"p,q,r\na,b,k\n" + strings.Repeat(fruit, 4): "lines 1 and 2|SkipLines",

		"% iris\n@RELATION iris\n@ATTRIBUTE x REAL\n@DATA\n1,a\n": "ARFF|SkipLines",
		"+1 1:0.5 3:2\n-1 2:1 3:4\n":                              "libsvm",
		"2 2 1\n0 1\n1\n1 1\n0\n":                                 "FANN",
		"1 3 3\n0 1 1\n1 0 0\n":                                   "FANN|Separator",
	} {
		checkRefuses(t, text, Options{}, BadFile, parts)
	}
}

func TestDropMissingLeavesNoGap(t *testing.T) {
	checkRefuses(t, "x,z,y\nNone,0,1\n5,0,2\nShed,0,\nBarn,0,\n", Options{DropMissing: true}, BadFile, `line 2|"None"|Categorical`)
}

// The head of a file does not have the last word on a column that it shows little of.
func TestReadJudgesColumnsByAllRows(t *testing.T) {
	head := func(cell string) string {
		return "x,z,y\n" + numberedLines(1500, func(i int) string { return fmt.Sprint("1,", cell, ",", i) })
	}
	for text, want := range map[string]string{head("") + "1,2.5,0\n": "NaN 2.5", head("None") + "1,Shed,0\n": "'None' 'Shed'"} {
		d, err := Read(strings.NewReader(text), Options{})
		if err != nil || fmt.Sprint(d.texts(0)[1], " ", d.texts(1500)[1]) != want {
			t.Errorf("got %+v, %v, want %s", d.Columns, err, want)
		}
	}
	checkRefuses(t, head("unknown")+"1,2,0\n1,3,0\n1,4,0\n", Options{}, BadFile, `line 2, column "z"`)
	checkRefuses(t, head("")+"1,$5,0\n", Options{}, BadFile, `line 1502, column "z"`)
	checkRefuses(t, head("a")+"1,"+strings.Repeat("a", celltext.MaxNameBytes+1)+",0\n", Options{}, BadFile, `line 1502, column "z"|limit`)
}

func shopModel() *Model {
	return &Model{
		Inputs: []celltext.Input{{Name: "x"}, {Name: "shop", Known: celltext.NewKnown([]string{"7", "north"})}, {Name: "y", Optional: true}},
		Named:  true, Outputs: 2, Names: []string{"a", "b"}, Classifies: true,
	}
}

func TestReadForAModel(t *testing.T) {
	north, seven := shopModel().Inputs[1].Known.Read("north"), shopModel().Inputs[1].Known.Read("7")
	inputs := fmt.Sprint([]float64{1, north, 2, 3, seven, 4})
	single := &Model{Inputs: []celltext.Input{{Name: "x y"}}, Named: true, Outputs: 1, Names: []string{"z"}}
	unnamed := &Model{Inputs: make([]celltext.Input, 2), Outputs: 1}
	for _, c := range []struct {
		text  string
		model *Model
		want  string
	}{
		{"y,id,Shop,x\n2,5,NORTH,1\n4,6,7.0,3\n", shopModel(), inputs + " [] []"},
		{"k,x,shop,y,note,note\nB,1,north,2,$5,\nb,3,7,4,,odd\n", shopModel(), inputs + " [a b] [0 1 0 1]"},
		{"x,shop,y,k\n1,north,2,\n3,7,4,\n", shopModel(), inputs + " [] []"},
		{"x,shop,y,b,a\n1,north,2,1,0\n3,7,4,1,1\n", shopModel(), inputs + " [a b] [0 1 1 1]"},
		{"1,north,2,a\n3,7,4,b\n", shopModel(), inputs + " [a b] [1 0 0 1]"},
		{"1,north,2\n3,7,4\n", shopModel(), inputs + " [] []"},
		{"shop,x\n,1\nnorth,\n", shopModel(), fmt.Sprint("[1 NaN NaN NaN ", north, " NaN] [] []")},
		{"x y\n1,5\n2\n", single, "[1.5 2] [] []"},
		{"1.5\n2\n", single, "[1.5 2] [] []"},
		{"z,x y\n5,1\n", single, "[1] [z] [5]"},
		{"z,x y\n,1\n?,2\n", single, "[1 2] [] []"},
		{"p,q,r\n1,2,3\n", unnamed, "[1 2] [r] [3]"},
	} {
		d, err := Read(strings.NewReader(c.text), Options{Model: c.model})
		if got := fmt.Sprint(d.Inputs, d.Classes, d.Targets); err != nil || got != c.want {
			t.Errorf("%q\n got %s (%v)\nwant %s", c.text, got, err, c.want)
		}
	}
	o := Options{Model: shopModel()}
	checkRefuses(t, "x,y\n1,2\n", o, NoData, `"shop"`)
	checkRefuses(t, "1,north,2,9,9,9\n", o, NoData, "6 columns|Ignore")
	checkRefuses(t, "x,shop,x\n1,north,2\n", o, BadFile, "#1 and #3")
	checkRefuses(t, "x,shop,k\n1,7,a\n1,7,a\n1,7,c\n", o, BadFile, `line 4|"c"|network's classes`)
	checkRefuses(t, "x,shop,k\n1,7,a\n1,7,\n", o, BadFile, "line 3|DropMissing")
	checkRefuses(t, "x,shop,k,guess\n1,7,a,b\n", o, BadFile, `"k" and "guess"|Label`)
	checkRefuses(t, "shop,x\nnorth,1\nnorth,2\nthe far north shop,\n", o, BadFile, "line 4|remark")
	checkRefuses(t, "x,shop\nnear,7\n", o, BadFile, `line 2, column "x"`)
}

// A table with text and gaps, saved in any mix of the ordinary ways, reads back exactly.
// Only one with no header may be refused.
func TestReadReadsBackRandomTextTables(t *testing.T) {
	refused := 0
	const tables = 1500
	for seed := range uint64(tables) {
		r := rand.New(rand.NewPCG(seed, 4))
		pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
		chance := func() bool { return r.IntN(3) == 0 }
		separator, mark, end, gap := pick(",", ";", "\t", "|", " "), pick(".", ".", ","), pick("\n", "\r\n"), pick("", "", "NA", "?")
		rows, cols, header, quoteText := 12+r.IntN(30), 1+r.IntN(6), !chance(), chance()
		index := header && chance()
		text := pick("", "", "Survey"+end, "Survey of 2024, part 2"+end+end, "# 3 runs; see: notes"+end)
		write := func(name string, cells []string) {
			if index {
				cells = slices.Insert(cells, 0, name)
			}
			for j, cell := range cells {
				if quoteText && isWord(cell) || cell == "" && separator == " " || strings.ContainsAny(cell, separator+`"`) {
					cells[j] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
				}
			}
			text += strings.Join(cells, separator) + end
		}
		kinds, names := make([]int, cols), []string(nil)
		for j := range kinds {
			if kinds[j] = r.IntN(6); header {
				names = append(names, fmt.Sprint(pick("x", "leaf size "), j))
			}
		}
		if header {
			write("", append(slices.Clone(names), "y"))
		}
		want := fmt.Sprint(names, []string{"high", "low"})
		for i := range rows {
			var cells []string
			var values []any
			for _, kind := range kinds {
				var cell string
				var value any
				switch n := r.IntN(28); kind {
				case 0, 1:
					cell, value = fmt.Sprint(n, mark, 5), float64(n)+0.5
				case 2:
					cell, value = strconv.FormatBool(n%2 == 1), n%2
				case 3:
					cell, value = fmt.Sprintf("1970-01-%02d", n+1), float64(n*86400)
				default:
					cell = [][]string{{"north", "far south", "east"}, {"a, b; c", "Route 66", `5" pipe`}}[kind-4][n%3]
					value = "'" + cell + "'"
				}
				if r.IntN(6) == 0 {
					cell, value = gap, "NaN"
				}
				cells, values = append(cells, cell), append(values, value)
			}
			write(strconv.Itoa(i), append(cells, []string{"high", "low"}[i%2]))
			want += fmt.Sprint(" ", values, []int{1 - i%2, i % 2})
		}
		text += pick("", "", end+"Source: survey of 2024"+end)
		got, err := describe(text, Options{})
		if err != nil && !header {
			refused++
		} else if got != strings.ReplaceAll(want, "] [", "][") {
			t.Errorf("seed %d: %.150q gave %.150s (%v)", seed, text, got, err)
		}
	}
	if refused > tables/50 {
		t.Errorf("%d tables were refused", refused)
	}
}
