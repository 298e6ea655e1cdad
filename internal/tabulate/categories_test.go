package tabulate

import (
	"math"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/celltext"
)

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
		c := columnOf(cells)
		c.Holds = Names
		table, problems := Build(Plan{Inputs: []*Column{c}})
		if problems != nil || strings.Join(table.InputFields[0].Categories, "|") != want {
			t.Fatalf("%s: got %+v, %v, want %s", cells, table.InputFields, problems, want)
		}

		// A network that has these categories reads each spelling as the table did.
		known := celltext.NewKnown(table.InputFields[0].Categories)
		for row, text := range columnOf(cells).Texts() {
			if got, v := known.Read(" "+text), table.Inputs[row]; got != v && !(math.IsNaN(got) && math.IsNaN(v)) {
				t.Errorf("%s: %q is read as %f, but was %f", cells, text, got, v)
			}
		}
	}
}
