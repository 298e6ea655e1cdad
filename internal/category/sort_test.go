package category

import (
	"strings"
	"testing"
)

func TestSort(t *testing.T) {
	for names, want := range map[string]string{"10 9 -1.5": "-1.5 9 10", "9 10 a": "10 9 a", "9 NaN 10": "10 9 NaN", "1.0 1": "1 1.0"} {
		list := strings.Fields(names)
		Sort(list)
		if got := strings.Join(list, " "); got != want {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
}
