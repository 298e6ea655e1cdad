package celltext

import (
	"strings"
	"testing"
)

func TestKindOf(t *testing.T) {
	for want, cells := range map[Kind]string{
		Gaps:     "|NA|None|Unknown|-|#N/D|#¡VALOR!|#ДЕЛ/0!|#NOMBRE?",
		Booleans: "true|FALSE|True",
		Numbers: "1|-2.5|1,5|1e-3|1 234,5|1'234|$1200|$1,200.50|-$5|(12)|12-|5%|5 %|12 €|€12|USD 5|R$ 5,00|Rs. 40|12,-|5 kg|5kg|1.2k|3M|2.5x|" +
			`36 months|7 m²|3 m/s|20°C|8 GB|900 sq ft|1.5 ± 0.2|'0012|="12"|Inf|-inf|１２．５|١٢`,
		Dates: "2021-03-01|2021-03-01 12:30|2021-3-1|2021-13-45|01/03/2021|3/1/21|1.3.2021|01.03.21|1. 3. 2021|2021.03.01|1 Mar 2021|01-Mar-21|01MAR2021|" +
			"March 1, 2021|Mar-21|9-May|May 9|1st March 2021|1. März 2021|1 de marzo de 2021|Mon, 01 Mar 2021 10:00:00 GMT|Mon Mar 1 10:00:00 2021|" +
			"Monday, March 1, 2021|2021-03|03/2021|2021-W09-1|12:30|1:02:03|9:15 PM|3/1/2021 9:15|2021年3月1日|20210301T1200",
		Words: "north|yes|T1|z95682|area_code_415|1st|4wd|18-25|3+|<0.5|<=50K|10+ years|2-4-d-injury|1.2.3|10.0.0.1|12 Main St|about 5|" +
			"Market 12|May|#ff0000|#FF0000|A-1|1_2|Q1|1 - 10%|$5 - $9|10:00-11:00",
	} {
		for cell := range strings.SplitSeq(cells, "|") {
			if got := KindOf(cell); got != want {
				t.Errorf("%q is of kind %d, want %d", cell, got, want)
			}
		}
	}
}
