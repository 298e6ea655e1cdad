package csvtable

import (
	"strings"
	"testing"
)

const (
	towns    = "town,x,y\nOslo,1,5\nNew York,2,6\nOslo,4,8\n"
	townRows = "[town x][y]['Oslo' 1][5]['New York' 2][6]['Oslo' 4][8]"
)

var rowCases = []fileCase{
	{towns + "Source: census, 2020\n", Options{}, townRows},
	{towns + "All figures are rounded down\n", Options{}, townRows},
	{towns + "\nProvisional\n", Options{}, townRows},
	{towns + "#Rome,7,9\n# checked\n", Options{}, townRows + "['#Rome' 7][9]"},
	{towns + "# 8 screw,7,9\n", Options{}, townRows + "['# 8 screw' 7][9]"},
	{towns + "5\" pipe,7,9\n", Options{}, townRows + "['5\" pipe' 7][9]"},
	{towns + "Rome,7\n", Options{DropLines: []int{5}}, townRows},
	{towns + "Source: census,,\n", Options{DropMissingTargets: true}, townRows},
	{"North\ntown,x,y\nOslo,1,5\nSouth\ntown,x,y\nNew York,2,6\n\nSite,3\n\ntown,x,y\nOslo,4,8\n", Options{DropLines: []int{8}}, townRows},
	{"x,y\n1,2\n#WERT!,3\n#Н/Д,4\n#SAKNAS!,5\n#I/T,6\n", Options{}, "[x][y][1][2][NaN][3][NaN][4][NaN][5][NaN][6]"},
	{"k,y\nMean,1\nMax,2\nMean,3\n", Options{}, "[k][y]['Mean'][1]['Max'][2]['Mean'][3]"},
}

func TestReadTellsRowsFromRemarks(t *testing.T) { checkFiles(t, rowCases) }

func TestReadLeavesOutNoDamagedRow(t *testing.T) {
	const numbers = "a,b,y\n1,2,3\n4,5,7\n"
	for text, parts := range map[string]string{
		numbers + "oops,1":              "line 4|DropLines",
		numbers + "oops":                "line 4",
		numbers + "7.":                  "line 4 has 1 cells",
		numbers + "oops,1,":             "line 4",
		numbers + "not known,1":         "line 4",
		numbers + "# 8 screw,12":        "line 4",
		numbers + "oops,1\n" + numbers:  "line 4",
		numbers + "Two\n4,5,6\n":        "line 4 has 1 cells",
		numbers + "1,200,3,4\n":         "line 4 has 4 cells, not 3",
		numbers + "#9,9,9\n":            `line 4, column "a"`,
		numbers + "#####,1,2\n":         `line 4, column "a"`,
		numbers + "Source: census,,\n":  `line 4, column "y"|DropMissingTargets`,
		numbers + "y,a,b\n" + numbers:   "line 4 names the columns again",
		towns + "Rome,7":                "line 5",
		towns + "San Mar":               "line 5",
		towns + "\nOslo":                "line 6",
		towns + "\nSan Luis Obispo;3;4": "line 6",
		towns + "Total,7,19\n":          "line 5|totals|DropLines",
		fiveRows + "25.5,29,Total\n":    "line 6|totals",

		"u,v,k\n" + fruit + "V,K,U\n" + fruit:                 "line 5 names the columns again",
		"x,k\n1,\"a\n2,b\n3,b\n":                              "line 2|quote",
		"x,k\n1,\"a\n2,\"b\"\n":                               "line 2|quote",
		"x,k\n1,a\n2,\"b\"c\n":                                "line 3|quote",
		"x,k\n" + strings.Repeat("1,a\n", 300) + "\"2,b\n3,a": "line 302|quote",
	} {
		checkRefuses(t, text, Options{}, BadFile, parts)
	}
}
