package tabulate

import (
	"strings"
	"testing"
)

func TestIdentifiersAreNoInputs(t *testing.T) {
	for _, c := range []struct {
		names, cells string
		isDropped    bool
	}{
		{"id|Id|PassengerId|order_id|Row ID|orderID|id_patient|uuid", "70|3|912|5", true},
		{"id", "%d*300|C7", true},
		{"index|No.|S.No|row|#", "2|1|3|4", true},
		{"index|NO|sample", "70|3|912|5", false},
		{"sample", "a|b|c|d", false},
		{"x|day|paid|GRID|humid|idle", "1|2|3|4", false},
		{"id|store_id", "1|2|1|2", false},
		{"Id", "1.5|2|3|4", false},
	} {
		for name := range strings.SplitSeq(c.names, "|") {
			column := columnOf(c.cells)
			column.Name = name
			if table, problems := Build(Plan{Inputs: []*Column{column}}); problems != nil || (table.InputFields == nil) != c.isDropped {
				t.Errorf("%s of %s left %+v, %v", name, c.cells, table.InputFields, problems)
			}
		}
	}
}
