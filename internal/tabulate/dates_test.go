package tabulate

import (
	"testing"

	"github.com/backprop/backprop/internal/celltext"
)

func TestDatesTakeTheLayoutThatReadsEveryCell(t *testing.T) {
	checkColumns(t, Plan{}, nil, map[string]string{
		"02/01/1970*3000|13/01/1970":       "day-first: 86400",
		"01/02/1970|NA|1/13/1970 0:01":     "month-first: 86400 NaN 1036860",
		"1970-01-02|1970-01-01T00:01Z":     "date: 86400 60",
		"01/01/1970|02/02/1970":            "date: 0 2764800",
		"03/01/22|28/01/22":                "day-first: 1641168000",
		"70-01-02|70-01-03":                "year-first: 86400",
		"0:01|11:00 PM":                    "date: 60 82800",
		"01/01/1970|01/02/1970|03/04/1970": `row 1: "01/02/1970" could be day-first or month-first`,
		"22-01-03|22-01-28":                `row 0: "22-01-03" could be day-first or year-first`,
		"13/01/1970|01/13/1970":            `row 1: "01/13/1970" is not a date in the form of those above`,
		"2021-03-01|2021-02-30":            `row 1: "2021-02-30" is not a date`,
		"|1. März 2021|2. März 2021":       `row 1: "1. März 2021" is not a date in a known form`,
		"2021-03-01 10:00 CST":             `row 0: "2021-03-01 10:00 CST" is not a date`,
		"2021-03-01*9|pending*5":           `row 9: "pending" is not a date (5 such rows)`,
	})
	checkColumns(t, Plan{Order: celltext.MonthFirst}, nil, map[string]string{"01/02/1970": "month-first: 86400", "13/01/1970": "day-first"})
	checkColumns(t, Plan{Order: celltext.YearFirst}, nil, map[string]string{"22-01-03": "year-first: 1641168000"})
	checkColumns(t, Plan{}, knownAs("day-first"), map[string]string{
		"02/01/1970": "day-first: 86400", "1970-01-02": "date: 86400", "44562": `row 0: "44562" is not a date`,
	})
	checkColumns(t, Plan{}, knownAs("1234"), map[string]string{"1970-01-02": "date: 86400", "12:30": "row 0"})
}
