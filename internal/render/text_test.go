package render

import (
	"slices"
	"strings"
	"testing"
)

func TestTablesAlignByWidth(t *testing.T) {
	got := Table("lr", [][]string{{"name", "n", "m"}, {"温度", "10", "2"}, {"e\u0301"}, {"", "1", "300"}})
	if want := "name   n    m\n温度  10    2\ne\u0301\n       1  300"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDisplayName(t *testing.T) {
	for name, want := range map[string]string{
		"a b": "a b", "温度": "温度", "": `""`, " a": `" a"`, "a  b": `"a  b"`, `"a"`: `"\"a\""`,
		"a\nb": `"a\nb"`, "\x1b[2J": `"\x1b[2J"`, "\u202e": `"\u202e"`, "\xff": `"\xff"`,
		"start" + strings.Repeat("-", 99) + "end": "start-----------…------------end",
		strings.Repeat("温", 17):                   "温温温温温温温温…温温温温温温温",
	} {
		if got := Name(name); got != want {
			t.Errorf("%q is shown as %s, want %s", name, got, want)
		}
	}
}

func TestWrapText(t *testing.T) {
	got := Wrap("a bb\ncc ddddddd 温温温 \x00\xff", 5)
	if want := []string{"a bb", "cc", "ddddd", "dd", "温温", "温 \ufffd\ufffd"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFormatFigure(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 0.123456: "0.1235", 12: "12", 60001: "60001", -12345.6: "-12346", 1.5e-7: "1.5e-07", 2e30: "2e+30"} {
		if got := Figure(v); got != want {
			t.Errorf("%v is shown as %s, want %s", v, got, want)
		}
	}
}
