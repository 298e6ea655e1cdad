package celltext

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/category"
)

// tallyOf counts cells that are joined by |. A cell such as a*3 fills three rows.
func tallyOf(cells string) *Tally {
	t := new(Tally)
	for cell := range strings.SplitSeq(cells, "|") {
		cell, count, _ := strings.Cut(cell, "*")
		rows, _ := strconv.Atoi(count)
		for range max(rows, 1) {
			t.Add(cell, Place{})
		}
	}
	return t
}

func TestKindOfColumn(t *testing.T) {
	for cells, want := range map[string]Kind{
		"1|2|about 5": Numbers, "1|oops": Numbers, "unknown*90|1|2|3": Numbers, "<1*9|2": Numbers, "$5|$6|free": Numbers,
		"north*9|5": Words, "a|b|c|1": Words, "None*9|Shed": Words, "<=50K|>50K": Words, "+|-": Words,
		"true|false|flase": Booleans, "1/2/21|soon": Dates, "NA|None|": Unknown,
	} {
		if got := tallyOf(cells).Kind(); got != want {
			t.Errorf("%s is of kind %d, want %d", cells, got, want)
		}
	}
}

func TestStraySpellingsJoinTheCommonOne(t *testing.T) {
	for cells, want := range map[string]string{
		"Yes|yes*5|no*5|YES|no.":           "no|yes",
		"yes*900|Yes*100":                  "yes",
		"New  York|New York*4|ＮＥＷ ＹＯＲＫ":    "New York",
		"AA*3|Aa*2|aa*2":                   "AA|Aa|aa",
		"AA*810|Aa*180|aa*10":              "AA|Aa|aa",
		"AA|Aa|aa":                         "AA|Aa|aa",
		"caf\u00e9*5|cafe\u0301*5|cafe*5":  "cafe|caf\u00e9",
		"a\u00a0b*5|a b*5":                 "a b",
		"10|2.0*5|2*5|NA|01234":            "2|10|01234",
		"Flat # 1|Flat # 2*9|None|-|null|": "-|Flat # 1|Flat # 2|None",
	} {
		tally := tallyOf(cells)
		values, column, err := tally.Cells(new(Style), true)
		if got := strings.Join(column.Categories, "|"); err != nil || got != want {
			t.Errorf("%s: got %s, %v, want %s", cells, got, err, want)
		}
		// A network that has these categories reads each spelling as the table did.
		known := NewKnown(column.Categories)
		for i, text := range tally.Texts {
			if got := known.Read(" " + text.Text); got != values[i] && !(math.IsNaN(got) && math.IsNaN(values[i])) {
				t.Errorf("%s: %q is read as %f, but was %f", cells, text.Text, got, values[i])
			}
		}
	}
}

func TestKnownLeavesNewAndDoubtfulNames(t *testing.T) {
	known := NewKnown([]string{"AA", "aa", "01234", "NA"})
	for text, name := range map[string]string{"Aa": "Aa", " west ": "west", "1234": "01234", "7.0": "7", "NA ": "NA"} {
		if known.Read(text) != category.Number(name) {
			t.Errorf("%q is not read as %q", text, name)
		}
	}
}

func TestDropIdentifiers(t *testing.T) {
	for _, c := range []struct {
		names  string
		values []float64
		drop   bool
	}{
		{"id|Id|PassengerId|order_id|Row ID|orderID|id_patient|uuid", []float64{70, 3, 912, 5}, true},
		{"index|No.|S.No|row|#", []float64{2, 1, 3, 4}, true},
		{"index|NO|sample", []float64{70, 3, 912, 5}, false},
		{"x|day|paid|GRID|humid|idle", []float64{1, 2, 3, 4}, false},
		{"id|store_id", []float64{1, 2, 1, 2}, false},
		{"Id", []float64{1.5, 2, 3, 4}, false},
	} {
		for name := range strings.SplitSeq(c.names, "|") {
			table := Table{Rows: 4, Features: []string{"a", name, "b"}, Columns: make([]Column, 3)}
			for _, v := range c.values {
				table.Inputs = append(table.Inputs, 8, v, 9)
			}
			table.DropIdentifiers(func(int) bool { return false })
			if dropped := fmt.Sprint(table.Features, table.Inputs) == "[a b] [8 9 8 9 8 9 8 9]"; dropped != c.drop || dropped == slices.Contains(table.Features, name) {
				t.Errorf("%s of %v left %+v", name, c.values, table)
			}
		}
	}
}
