package csvtable

import (
	"strings"
	"testing"
)

// Each of these files holds the same three rows.
var (
	namedFiles = []string{
		"x,y,kind\r1.5,2,b\r3,-4,a\r5,6,b",
		"x,y,kind\r\r\n1.5,2,b\r\r\n3,-4,a\r\r\n5,6,b\r\r\n\x1a",
		"sep=;\nx;y;kind\n1,5;2;b\n3;-4;a\n5;6;b\n",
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
		"x|y|kind\n-----+-----+-----\n1.5|2|b\n3|-4|a\n5|6|b\n(3 rows)\n",
		// comments, titles and footnotes
		"# made in 2024\n# x y kind\n1.5 2 b\n3 -4 a\n# 9 9 c\n5 6 b\n",
		"# x,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"#,x,y,kind\n1,1.5,2,b\n2,3,-4,a\n3,5,6,b\n",
		"\"Big\" survey of 5\" pipes\nx,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"Survey, spring, north\nx,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"Survey,,\nYear,2024,\n2024,,\nRate,5\nGain,7\nRuns,9\nSize,1\n,,\nx,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"Survey of 2024\n\nx y kind\n1.5 2 b\n3 -4 a\n5 6 b\n",
		"Survey,,\n,,\nx,y,kind\n1.5,2,b\nSouth\nx,y,kind\n3,-4,a\n# checked, 12 rows\n5,6,b\n",
		"Size,Size,\nx,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n",
		"x,y,kind\n1.5,2,b\n3,-4,a\n5,6,b\n\nTotal\nSource: survey of 2024\n",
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

const (
	fruit     = "red,small,a\ngreen,big,b\nred,big,a\n"
	fruitRows = "[a b]['red' 'small'][1 0]['green' 'big'][0 1]['red' 'big'][1 0]"
)

// A fileCase is a file and what it holds.
type fileCase struct {
	text    string
	options Options
	want    string
}

func checkFiles(t *testing.T, cases []fileCase) {
	t.Helper()
	for _, c := range cases {
		checkReads(t, c.text, c.options, c.want)
	}
}

var headerCases = []fileCase{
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

	{"u,k\na,x\nb,y\na,x\nb,y\n", Options{}, "[u][x y]['a'][1 0]['b'][0 1]['a'][1 0]['b'][0 1]"},
	{"a,x\nb,y\na,x\nb,y\n", Options{}, "[][x y]['a'][1 0]['b'][0 1]['a'][1 0]['b'][0 1]"},

	// Headers that look like rows, and rows that look like headers
	{"NA,NA,c\n1,2,a\n", Options{}, "[][a c][NaN NaN][0 1][1 2][1 0]"},
	{"a,b,c\n1,2,c\n3,4,c\n", Options{}, "[a b][c][1 2][1][3 4][1]"},
	{"0,1,2\n1.5,2,3\n0,1,2\n", Options{HasHeader: true}, "[0 1][2][1.5 2][3][0 1][2]"},
	{"0,1,2\n1.5,2,3\n", Options{NoHeader: true}, "[][][0 1][2][1.5 2][3]"},
	{"1,2,3\n4,5,7\n", Options{}, "[][][1 2][3][4 5][7]"},
	{",0,1\n0,1.5,2\n1,3,4\n", Options{}, "[0][1][1.5][2][3][4]"},
	{",0,1,kind\n4,1.5,2,a\n2,3,4,b\n", Options{}, "[0 1][a b][1.5 2][1 0][3 4][0 1]"},
	{"0,1,target\n1.5,2,a\n0,1,target\n3,4,a\n", Options{}, "[0 1][a][1.5 2][1][3 4][1]"},
	{"400,410,kind\n1.5,2,a\n", Options{Label: "kind"}, "[400 410][a][1.5 2][1]"},
	{"7,7\nx,y\n1,2\n", Options{SkipLines: 1}, "[x][y][1][2]"},
	{"\"#rooms\",price\n3,5\n", Options{}, "[#rooms][price][3][5]"},
	{"shop,x,y\nTarget,1,2\nAldi,3,5\n", Options{}, "[shop x][y]['Target' 1][2]['Aldi' 3][5]"},
	{"1,2,a", Options{}, "[][a][1 2][1]"},
	{"#f00,1\nred,2\nred,3\n", Options{Label: "#1"}, "[][#f00 red][1][1 0][2][0 1][3][0 1]"},

	// Row names, and a separator to spare
	{"x,y\n1,5,\n2,6,\n", Options{}, "[x][y][1][5][2][6]"},
	{"x,y\nfirst,1,5\nsecond,2,6\n", Options{Ignore: []string{"#1"}}, "[x][y][1][5][2][6]"},
	{"\"n\",\"x\",\"y\"\n\"p\",1,5,\n\"q\",2,6,\n", Options{Ignore: []string{"#4"}}, "[n x][y]['p' 1][5]['q' 2][6]"},

	// Separators
	{"x:y\n1:2\n", Options{Separator: ':'}, "[x][y][1][2]"},
	{"1,5 2,5\n3,5 4,5\n", Options{}, "[][][1.5][2.5][3.5][4.5]"},
	{"Survey, spring\n\n1,5;a\n2,5;a\n", Options{}, "[][a][1.5][1][2.5][1]"},
	{"tags,y\na;b,1\na;b,2\n", Options{}, "[tags][y]['a;b'][1]['a;b'][2]"},
	{"x\tk\n1\tclass 1\n2\tclass 2\n", Options{}, "[x][class 1 class 2][1][1 0][2][0 1]"},
	{"1,class 1\n2,class 2\n", Options{}, "[][class 1 class 2][1][1 0][2][0 1]"},
	{"\"x, \"\"a\"\"\nb\",k\n1,\"p,\r\n\nq\"\n", Options{}, "[x, \"a\"\nb][p,\n\nq][1][1]"},
}

func TestReadFindsTheHeader(t *testing.T) { checkFiles(t, headerCases) }

const fiveRows = "1.5,2,a\n3,4,b\n5,6,a\n7,8,b\n9,9,a\n"

func TestReadRefusesADoubtfulHeader(t *testing.T) {
	for text, parts := range map[string]string{
		// A damaged first row is not taken for a title or a header.
		"1.5,tbd,a\n" + fiveRows: `line 1, column "#2"|HasHeader`,
		"2,a\n" + fiveRows:       "line 1 has 2 cells, not 3",
		"2;3;a\n" + fiveRows:     "line 1 has 1 cells, not 3",
		"oops,1\n1,2,3\n4,5,7\n": "line 1",

		"x,y,k\nwide,tall,sort\n" + fiveRows:                                    "lines 1 and 2|SkipLines",
		"x,y,k\ncm,kg,\n" + fiveRows:                                            "lines 1 and 2|DropLines",
		"p,q,r\na,b,k\n" + strings.Repeat(fruit, 4):                             "lines 1 and 2|SkipLines",
		"n,k\nA1,p\nB2,\nC3,rare\n" + strings.Repeat("4,p\n5,q\n6,p\n7,q\n", 2): "lines 1 and 4",
		"0,1,2\n1.5,2,3\n":                                                      "line 1|Header",
		"400,410,420,430,440,450\n1,2,4,2,1,7\n":                                "line 1|Header",
		"land,2019,2020\nChad,5,6\nPeru,7,9\n":                                  "line 1|Header",
		"Ann,Oslo,a\nBob,Rome,b\n":                                              "line 1|Header",

		"x,k\n" + fiveRows:                  "line 2 has 3 cells, not 2|SkipLines",
		"w,x,y,k\n" + fiveRows:              "line 2 has 3 cells, not 4",
		"name,age\nAnn,30,a\nBob,41,b\n":    `line 2 has 3 cells, not 2|"#1"`,
		"x,y\n10,5,a\n20,6,b\n":             `line 2 has 3 cells, not 2`,
		"id,x\n1,5,a\n2,6,b\n":              `line 2 has 3 cells, not 2`,
		"\"x\",\"y\"\n\"p\",1,\n\"q\",2,\n": `"#1"|"#3"`,
		"x\n1\n2\n":                         "one column|Separator",
	} {
		checkRefuses(t, text, Options{}, BadFile, parts)
	}
	for _, text := range []string{"", "\n\n", "x,y\n", "# nothing\n"} {
		checkRefuses(t, text, Options{}, NoData, "no rows")
	}
	checkRefuses(t, "x,y\n1,2\n", Options{NoHeader: true}, BadFile, "line 1")
	checkRefuses(t, "1,2\n"+fiveRows, Options{HasHeader: true}, BadFile, "line 2 has 3 cells, not 2")
}
