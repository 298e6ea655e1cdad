package csvtable

import (
	"fmt"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/celltext"
)

var columnCases = []fileCase{
	// Targets
	{"10,1,2\n9,3,4\n", Options{Label: "#1"}, "[][9 10][1 2][0 1][3 4][1 0]"},
	{"x,y,z\n1,2,3\n", Options{Targets: []string{"z", "#1"}}, "[y][z x][2][3 1]"},
	{"x,Sale Price\n1,2\n", Options{Targets: []string{"sale_price"}}, "[x][Sale Price][1][2]"},
	{"x,Target,z\n1,a,2\n3,b,4\n", Options{}, "[x z][a b][1 2][1 0][3 4][0 1]"},
	{"x,class,y\n1,a,2\n3,b,4\n", Options{}, "[x class][y][1 'a'][2][3 'b'][4]"},
	{"x,y,\n1,2,a\n3,4,a\n", Options{}, "[x y][a][1 2][1][3 4][1]"},
	{"x,k\n1,1.0\n", Options{Classes: []string{"2", "1", "0"}}, "[x][2 1 0][1][0 1 0]"},
	{"x,doors\n1,2\n2,4\n", Options{Categorical: []string{"doors"}}, "[x][2 4][1][1 0][2][0 1]"},
	{"x,due\n1,1970-01-02\n", Options{Targets: []string{"due"}}, "[x][due][1][86400]"},
	{"x,y\n1,2\n3,tbd\n", Options{Targets: []string{"y"}, Numeric: []string{"y"}, DropMissingTargets: true}, "[x][y][1][2]"},

	// Inputs
	{"id,x,y,note\nr1,1,2,see 3 4 5 6\nr2,3,4,see 5 6 7 8\n", Options{Ignore: []string{"id", "note"}}, "[x][y][1][2][3][4]"},
	{"x,y,\n1,2,\n3,4,\n5,6,odd\n", Options{Ignore: []string{"#3"}}, "[x][y][1][2][3][4][5][6]"},
	{"x,x,y\n1,2,3\n", Options{Ignore: []string{"#1"}}, "[x][y][2][3]"},
	{"x,y,note\n1,5,\n2,6,\n3,7,late\n", Options{Targets: []string{"y"}}, "[x note][y][1 NaN][5][2 NaN][6][3 'late'][7]"},
	{"x\ty\tz\n1\t\t5\n\t2\t6\n3\t4\t7\n", Options{}, "[x y][z][1 NaN][5][NaN 2][6][3 4][7]"},
	{"OrderID,x,k\nA7,1,a\nB2,1,b\n", Options{}, "[x][a b][1][1 0][1][0 1]"},
	{"id,x,k\n1,1,a\n2,1,b\n", Options{Categorical: []string{"id"}}, "[id x][a b]['1' 1][1 0]['2' 1][0 1]"},
	{"at,y\n0930,1\n0745,2\n", Options{Numeric: []string{"at"}}, "[at][y][930][1][745][2]"},

	// What settles a cell
	{"x;y\n1.200;3\n", Options{Decimal: ','}, "[x][y][1200][3]"},
	{"x,y\n02/01/1970,3\n", Options{Order: celltext.DayFirst}, "[x][y][86400][3]"},
	{"Na,Mg,k\nNA,1,a\n2,,a\n3,4,?\n5,6,b\n#N/A,1,c\n", Options{DropMissing: true}, "[Na Mg][b][5 6][1]"},
}

func TestReadGivesColumnsTheirRoles(t *testing.T) { checkFiles(t, columnCases) }

func TestReadSaysWhatSettlesAColumn(t *testing.T) {
	for text, parts := range map[string]string{
		"x,z,y\n1,5,0\n2,3,0\n3,4,0\n7,1,0\n": `"y"|same in every row|Label`,
		"class,x,y\n1,5,0\n2,3,4\n":           `"class" and "y"|Label`,
		"x,k,id\n1,a,1\n2,b,2\n":              `"id"|Label`,
		"x,k,made\n1,a,2021-03-01\n":          `"made"|dates|Label`,
		"x,x,k\n" + fiveRows:                  `#1 and #2|"x"|Ignore`,
		"x,y\n1,1\n2,2\noops,3\n":             `line 4, column "x"|DropLines|Numeric|Categorical`,
		"x,y\n1,1\n2,2\n3,oops\n":             `line 4, column "y"|Label`,
		"x;y\n1.200;3\n":                      "line 2|1.2 or 1200|Decimal",
		"x,y\n1/3/21,1\n2/3/21,2\n":           `line 2, column "x"|DateOrder`,
		"x,k\n1,low\n2,Low\n":                 "line 3|only in case|Classes",

		"\"<b>\n\",k\n\"1\n\",a\n\"\x1b[0m\nz\",a\n2,a": `line 5, column "<b>": "\x1b[0m\nz"`,
	} {
		checkRefuses(t, text, Options{}, BadFile, parts)
	}
	checkRefuses(t, "x,y,z\n1,,2\n", Options{DropMissing: true}, NoData, `column "y"`)
	checkRefuses(t, "x,y\n1,2\n", Options{Ignore: []string{"x"}}, NoData, "inputs")
	checkRefuses(t, "id,y\n1,2\n2,5\n", Options{}, NoData, `"id"|tells the rows apart`)
	checkRefuses(t, "x,y\n1,c\n", Options{Classes: []string{"a"}}, BadFile, `line 2|"c"|Classes`)

	// Lines keep their numbers when rows are left out.
	checkRefuses(t, "x,y\n1,\n\n2,\n3,4\n5,6\noops,7\n", Options{DropMissingTargets: true}, BadFile, "line 7,")
}

func TestOneErrorNamesEveryColumn(t *testing.T) {
	const columns = 30
	row := func(cell func(j int) string) string { return numberedCells(columns, cell) }
	text := row(func(j int) string { return fmt.Sprint("c", j) }) + ",due,mark,made\n" +
		strings.Repeat(row(func(j int) string { return "1.5" })+",1/2/2024,\"1,200 €\",2024-01-01\n", 2) +
		row(func(j int) string { return "oops" }) + ",1/2/2024,5 kg,2024-01-02\n"
	parts := `33 columns|"due"|"mark"|"made", holds dates`
	for j := range columns {
		parts += fmt.Sprintf(`|"c%d"`, j)
	}
	checkRefuses(t, text, Options{}, BadFile, parts)
}

func numberedCells(count int, cell func(j int) string) string {
	return strings.ReplaceAll(strings.TrimSpace(numberedLines(count, cell)), "\n", ",")
}
