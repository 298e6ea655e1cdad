package celltext

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/backprop/backprop/internal/category"
)

// The limits on a column of classes, far above real use.
const (
	MaxClasses = 10_000
	MaxOneHot  = 1 << 27 // rows times classes
)

// A Clash is two labels that are probably meant to be the same. Unlike categories,
// they are never joined unasked: a class is an answer that callers compare by name.
type Clash struct {
	First, Second Text
	How           string // "case", "spelling" or "the encoding of their accents"
}

// Classes returns the sorted classes of a column of labels, and the index among them
// of each of Texts.
func (t *Tally) Classes() (classes []string, classOf []int, clash *Clash) {
	if clash := t.accentClash(); clash != nil {
		return nil, nil, clash
	}
	name := wholeNumberName
	if slices.ContainsFunc(t.Texts, func(label Text) bool { return !IsNumber(label.Text) }) {
		name = func(label string) string { return label }
	}
	firstLike := map[string]Text{}
	for _, label := range t.Texts {
		class := name(label.Text)
		key := labelKey(class)
		switch first, seen := firstLike[key]; {
		case !seen:
			firstLike[key], classes = label, append(classes, class)
		case name(first.Text) == class:
		case strings.EqualFold(first.Text, class):
			return nil, nil, &Clash{first, label, "case"}
		default:
			return nil, nil, &Clash{first, label, "spelling"}
		}
	}
	category.Sort(classes)
	list := NewClassList(classes)
	for _, label := range t.Texts {
		classOf = append(classOf, list.Find(name(label.Text)))
	}
	return classes, classOf, nil
}

// A ClassList finds the class that a label stands for.
type ClassList struct{ exact, alike map[string]int }

// NewClassList returns the list of the given classes.
func NewClassList(classes []string) ClassList {
	list := ClassList{map[string]int{}, map[string]int{}}
	for place, class := range classes {
		list.exact[class] = place
		key := labelKey(class)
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
	if place, ok := l.alike[labelKey(label)]; ok {
		return place
	}
	return -1
}

// labelKey is fold, and also takes off a remark and reads either decimal mark.
func labelKey(label string) string {
	if n, ok := parseSpelledNumber(label); ok && math.Abs(n.value) <= exactWhole {
		return FormatNumber(n.value)
	}
	label, _, _ = strings.Cut(strings.TrimPrefix(label, "#"), " # ")
	return fold(label)
}

var accentedPattern = regexp.MustCompile(`\p{Latin}\p{Mn}+|[^\P{Latin}a-zA-Z]`)

// accentClash finds two labels that look the same, because one spells é as a letter
// and the other as e and a combining accent.
func (t *Tally) accentClash() *Clash {
	isDecomposed := func(text string) bool {
		return strings.ContainsFunc(text, func(c rune) bool { return unicode.Is(unicode.Mn, c) })
	}
	firstLike := map[string]Text{}
	for _, label := range t.Texts {
		key := accentedPattern.ReplaceAllString(label.Text, "\x00")
		if first, seen := firstLike[key]; !seen {
			firstLike[key] = label
		} else if isDecomposed(first.Text) != isDecomposed(label.Text) {
			return &Clash{first, label, "the encoding of their accents"}
		}
	}
	return nil
}

// CheckNames refuses a text that is not fit to name a class.
func (t *Tally) CheckNames() *Error {
	for _, text := range t.Texts {
		if err := text.checkName(); err != nil {
			return err
		}
	}
	return nil
}

// OneHot returns a row for each label, which is an index in classOf. It returns nil
// if that would pass a limit.
func OneHot(labels []int32, classOf []int, classes int) []float64 {
	if classes > MaxClasses || len(labels) > MaxOneHot/classes {
		return nil
	}
	targets := make([]float64, len(labels)*classes)
	for i, label := range labels {
		targets[i*classes+classOf[label]] = 1
	}
	return targets
}

// HoldsClasses reports whether the texts of a target speak for classes.
func (t *Tally) HoldsClasses() bool {
	switch t.Kind() {
	case Words, Booleans:
		return true
	case Unknown:
		return slices.ContainsFunc(t.Texts, func(text Text) bool { return !IsMissing(text.Text) })
	}
	return false
}

// MostlyDiffers reports whether there are many labels and nearly all have one row, as
// identifiers do. It takes fewer if it is only a guess that they are classes.
func (t *Tally) MostlyDiffers(guessed bool) bool {
	plausible, rows := 1000, 0
	if guessed {
		plausible = 20
	}
	for _, text := range t.Texts {
		rows += text.Rows
	}
	return len(t.Texts) > plausible && len(t.Texts) > rows-rows/10
}
