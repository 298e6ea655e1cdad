package celltext

import (
	"math"
	"strings"
)

// A ClassList finds the class that a label stands for.
type ClassList struct{ exact, alike map[string]int }

// NewClassList returns the list of the given classes.
func NewClassList(classes []string) ClassList {
	list := ClassList{map[string]int{}, map[string]int{}}
	for place, class := range classes {
		list.exact[class] = place
		key := LabelKey(class)
		if _, seen := list.alike[key]; seen {
			place = -1
		}
		list.alike[key] = place
	}
	return list
}

// Has reports whether label is a class, letter for letter.
func (l ClassList) Has(label string) bool {
	_, ok := l.exact[label]
	return ok
}

// Find returns the index of the class that is label, or else of the only one that is
// spelled much like it, or else −1.
func (l ClassList) Find(label string) int {
	if place, ok := l.exact[label]; ok {
		return place
	}
	if place, ok := l.alike[LabelKey(label)]; ok {
		return place
	}
	return -1
}

// LabelKey is [Fold], and also takes off a remark and reads either decimal mark.
func LabelKey(label string) string {
	if v, ok := parseEitherMark(label); ok && math.Abs(v) <= exactWhole {
		return FormatNumber(v)
	}
	label, _, _ = strings.Cut(strings.TrimPrefix(label, "#"), " # ")
	return Fold(label)
}
