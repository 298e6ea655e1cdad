package celltext

import (
	"fmt"
	"strings"
	"testing"
)

// describeAmount gives the value by the point, that by the comma, and the unit.
func describeAmount(cell string) string {
	a, ok := SplitAmount(cell)
	text := ""
	for _, mark := range []byte{'.', ','} {
		if v, isRead := a.Value(mark); ok && isRead {
			text += fmt.Sprintf("%.10g ", v)
		} else {
			text += "no "
		}
	}
	if text == "no no " {
		return "no"
	}
	return strings.TrimSpace(text + a.Unit)
}

func TestAmounts(t *testing.T) {
	for want, cells := range map[string]string{
		"12 12":            "12|+12|012",
		"0.5 no":           ".5|0.5|5.0e-1",
		"3 no":             "3.",
		"1200 1.2":         "1,200",
		"1.2 1200":         "1.200",
		"no 0.2":           "0,200",
		"1234.5 no":        "1,234.5|1 234.5|1'234.5|1’234.5",
		"no 1234.5":        "1.234,5|1\u00A0234,5|1\u202F234,5",
		"1234567 no":       "1,234,567|12,34,567",
		"-1200.5 no $":     "-$1,200.50|$-1,200.50|($1,200.50)|$(1,200.50)|$ (1,200.50)|−$1200.5|-1200.5$",
		"0 0 $":            "$-|$ -|$0",
		"no 12.5 €":        "12,50 €|€12,50|€ 12,5|12,5€",
		"40 40 Rs.":        "Rs.40|Rs. 40|Rs. 40.-|40,- Rs.",
		"5 5 US$":          "US$5",
		"1.2 no $M":        "$1.2M|$1.2 M",
		"7 7 km/h":         "7 km/h|7km/h",
		"7 7 m2":           "7 m2",
		"5 5 %":            "5%|5 %",
		"5 5 euros":        "5euros",
		"no":               "|-|$|1,|1,20,0|1,2345.6|01,200.5|1.2.3|1 2|(2)|($2|--2|3+|1-10|T1|about 5|5 to 9|0x10|1_000|1e999|Inf",
		"900 900 sq. ft.":  "900 sq. ft.",
		"1200 1.2 $/month": "$1,200/month",
	} {
		for cell := range strings.SplitSeq(cells, "|") {
			if got := describeAmount(cell); got != want {
				t.Errorf("%q gives %s, want %s", cell, got, want)
			}
		}
	}
}

func TestSameUnit(t *testing.T) {
	for units, want := range map[[2]string]bool{{"year", "years"}: true, {"lbs", "lb"}: true, {"m", "ms"}: false, {"mW", "MW"}: false, {"", "s"}: false} {
		if SameUnit(units[0], units[1]) != want {
			t.Errorf("%q should give %v", units, want)
		}
	}
}
