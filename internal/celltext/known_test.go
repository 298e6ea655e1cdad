package celltext

import (
	"testing"

	"github.com/backprop/backprop/internal/category"
)

func TestKnownLeavesNewAndDoubtfulNames(t *testing.T) {
	known := NewKnown([]string{"AA", "aa", "01234", "NA"})
	for text, name := range map[string]string{"Aa": "Aa", " west ": "west", "1234": "01234", "7.0": "7", "NA ": "NA"} {
		if known.Read(text) != category.Number(name) {
			t.Errorf("%q is not read as %q", text, name)
		}
	}
}
