package tabulate

import (
	"fmt"
	"strings"
	"testing"
)

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		cells   string
		holds   Content
		classes []string
		want    string
	}{
		{"b|a|b", Anything, nil, "[a b] [0 1 1 0 0 1]"},
		{"True|False", Anything, nil, "[False True] [0 1 1 0]"},
		{"+|-|None", Anything, nil, "[+ - None] [1 0 0 0 1 0 0 0 1]"},
		{"$4,000.00|$5.50", Anything, nil, "[] [4000 5.5]"},
		{"0*2|1*2|2+", Anything, nil, "[0 1 2+]"},
		{"1*9|2*9|pending*9", Anything, nil, `"pending" is not a number`},
		{"true|false", Values, nil, "[] [1 0]"},
		{"10|9|1.0e+01", Names, nil, "[9 10] [0 1 1 0 0 1]"},
		{"00101|10000", Names, nil, "[00101 10000]"},
		{"low|Low", Names, []string{"low", "Low"}, "[low Low] [1 0 0 1]"},
		{"low|Low", Names, []string{"high", "low"}, "[high low] [0 1 0 1]"},
		{"NA", Names, []string{"EU", "NA"}, "[EU NA] [0 1]"},
		{"EU|NA", Names, nil, "the target is missing"},
		{"c", Names, []string{"a"}, `"c" is not one of the classes`},
		{"low|Low", Anything, nil, "only in case"},
		{"a|a.", Anything, nil, "only in spelling"},
		{"a|ａ", Anything, nil, "only in spelling"},
		{"a|a # check", Anything, nil, "only in spelling"},
		{"\u00e9|e\u0301", Anything, nil, "accents"},
		{"p%d*21", Anything, nil, "too many for classes"},
		{"p%d*21", Names, nil, "[p100 p101"},
	} {
		target := columnOf(c.cells)
		target.Holds = c.holds
		table, problems := Build(Plan{Inputs: []*Column{columnOf(fmt.Sprint("1*", target.Len()))}, Targets: []*Column{target}, Classes: c.classes})
		got := fmt.Sprint(table.Classes, table.Targets)
		if problems != nil {
			got = problems[0].Message
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s\n got %.200s\nwant %s", c.cells, got, c.want)
		}
	}
}
