package celltext

import (
	"fmt"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range [][3]string{
		{"annual_income", "AnnualIncome|Annual income|annual.income|annual-income|# annual_income|income", "[[0 1 2 3 4]]"},
		{"x|X", "X|y", "[[] [0]]"},
		{"x", "X|x", "[[1]]"},
		{"x1_2|lag-1|lag_2", "x12|lag1|Lag2", "[[] [] [2]]"},
		{"_", "-|", "[[]]"},
	} {
		if got := fmt.Sprint(Match(strings.Split(c[0], "|"), strings.Split(c[1], "|"))); got != c[2] {
			t.Errorf("%s among %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
