package csvtable

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/backprop/backprop/internal/category"
)

// A labelReader turns the cells of the class column into one-hot targets.
type labelReader struct {
	columns *columnPlan
	fixed   []string // CSVOptions.Classes

	places map[string]int32 // of each spelling in labels
	labels []spelledLabel
	rows   chunkList[int32] // each row's place in labels
}

type spelledLabel struct {
	text       string
	line, rows int // the first line that has it, and how many do
}

// isMissing reports whether cell gives no class.
func (l *labelReader) isMissing(cell string) bool {
	if len(cell) > len("NULL") && cell[0] != '#' {
		return false
	}
	return isMissingLabel(cell) && !slices.Contains(l.fixed, cell)
}

// add appends a row's label.
func (l *labelReader) add(cell string, line int) error {
	place, seen := l.places[cell]
	if !seen {
		switch {
		case len(cell) > MaxNameBytes:
			return l.errorAt(line, "the label has %d bytes; the limit is %d", len(cell), MaxNameBytes)
		case len(l.labels) == MaxClasses:
			return l.errorAt(line, "there are more classes than the limit of %d; %s", MaxClasses, notClassesHint)
		}
		place = int32(len(l.labels))
		l.labels = append(l.labels, spelledLabel{text: strings.Clone(cell), line: line})
		l.places[l.labels[place].text] = place
	}
	l.labels[place].rows++
	l.rows.add(place)
	return nil
}

const notClassesHint = "if the column holds no classes, put it in CSVOptions.Ignore or Targets"

func (l *labelReader) errorAt(line int, format string, args ...any) error {
	return l.columns.errorAt(line, l.columns.label, format, args...)
}

// oneHot returns the targets and the classes that name their columns.
func (l *labelReader) oneHot() ([]float64, []string, error) {
	classify := l.ownClasses
	if len(l.fixed) != 0 {
		classify = l.fixedClasses
	}
	classes, classOf, err := classify()
	if err != nil {
		return nil, nil, err
	}
	if l.rows.size > maxOneHotCells/len(classes) {
		return nil, nil, errorf(BadFile, "%d rows of %d classes pass the limit of %d one-hot targets; %s",
			l.rows.size, len(classes), maxOneHotCells, notClassesHint)
	}
	places := make(map[string]int, len(classes))
	for j, class := range classes {
		places[class] = j
	}
	columnOf := make([]int, len(classOf))
	for place, class := range classOf {
		columnOf[place] = places[class]
	}
	targets := make([]float64, l.rows.size*len(classes))
	rest := targets
	for _, chunk := range l.rows.chunks {
		for _, place := range chunk {
			rest[columnOf[place]] = 1
			rest = rest[len(classes):]
		}
	}
	return targets, classes, nil
}

// ownClasses returns the file's classes, sorted, and the class of each label.
func (l *labelReader) ownClasses() (classes, classOf []string, err error) {
	if err := cmp.Or(l.checkAreClasses(), l.checkAccents()); err != nil {
		return nil, nil, err
	}
	allNumbers := !slices.ContainsFunc(l.labels, func(label spelledLabel) bool { return !isSpelledNumber(label.text) })
	firstLike := map[string]int{}
	for place, label := range l.labels {
		class := label.text
		if allNumbers {
			class = wholeNumberName(class)
		}
		classOf = append(classOf, class)
		key := labelKey(class)
		first, seen := firstLike[key]
		if !seen {
			firstLike[key], classes = place, append(classes, class)
		} else if classOf[first] != class {
			how := "spelling"
			if strings.EqualFold(classOf[first], class) {
				how = "case"
			}
			return nil, nil, l.errorAt(label.line, "the labels %.40q (line %d) and %.40q differ only in %s; list one of them in CSVOptions.Classes to join them, or both to keep them apart",
				l.labels[first].text, l.labels[first].line, label.text, how)
		}
	}
	category.Sort(classes)
	return classes, classOf, nil
}

// checkAreClasses refuses a column of numbers or of names for single rows.
func (l *labelReader) checkAreClasses() error {
	plausible := 1000 // classes that nearly all have one row
	if l.columns.guessed {
		plausible = 20
		lead := 0
		for _, label := range l.labels {
			lead += label.rows * textVote(label.text)
		}
		if i := slices.IndexFunc(l.labels, func(label spelledLabel) bool { return textVote(label.text) > 0 }); lead <= 0 && i >= 0 {
			return l.errorAt(l.labels[i].line, "%.40q is not a number, as most of the column is; if it holds classes, set CSVOptions.Label", l.labels[i].text)
		}
	}
	if len(l.labels) > plausible && 10*len(l.labels) > 9*l.rows.size {
		return l.errorAt(l.labels[0].line, "%d rows have %d different labels; %s, and otherwise list them in Classes", l.rows.size, len(l.labels), notClassesHint)
	}
	return nil
}

// fixedClasses returns the given classes, and the one that each label stands for.
func (l *labelReader) fixedClasses() (classes, classOf []string, err error) {
	alike := map[string][]string{}
	for _, class := range l.fixed {
		alike[labelKey(class)] = append(alike[labelKey(class)], class)
	}
	for _, label := range l.labels {
		switch matches := alike[labelKey(label.text)]; {
		case slices.Contains(matches, label.text):
			classOf = append(classOf, label.text)
		case len(matches) == 1:
			classOf = append(classOf, matches[0])
		default:
			return nil, nil, l.errorAt(label.line, "the label %.40q is not in CSVOptions.Classes; add it there, or correct it", label.text)
		}
	}
	return slices.Clone(l.fixed), classOf, nil
}

// wholeNumberName writes a label such as 1.0 or 1.000e+00 as 1.
func wholeNumberName(label string) string {
	n, _ := parseSpelledNumber(label)
	if n.mark == 0 && !strings.Contains(label, "e+") || n.ambiguous && n.mark == ',' || n.value != math.Trunc(n.value) || math.Abs(n.value) > 1e15 {
		return label
	}
	return strconv.FormatInt(int64(n.value), 10)
}

// labelKey is the same for labels that are probably meant to be the same.
func labelKey(label string) string {
	if n, ok := parseSpelledNumber(label); ok && math.Abs(n.value) <= 1e15 {
		return strconv.FormatFloat(n.value+0, 'g', -1, 64)
	}
	label, _, _ = strings.Cut(strings.TrimPrefix(label, "#"), " # ")
	label = strings.Map(func(c rune) rune {
		if c >= '！' && c <= '～' { // the full-width forms of ASCII
			c -= '！' - '!'
		}
		return unicode.ToLower(c)
	}, label)
	return strings.TrimRight(strings.Join(strings.Fields(label), " "), ".,;")
}

var accentedPattern = regexp.MustCompile(`\p{Latin}\p{Mn}+|[^\P{Latin}a-zA-Z]`)

// checkAccents refuses two labels that look the same, because one spells é as a
// letter and the other as e and a combining accent.
func (l *labelReader) checkAccents() error {
	isDecomposed := func(text string) bool {
		return strings.ContainsFunc(text, func(c rune) bool { return unicode.Is(unicode.Mn, c) })
	}
	firstLike := map[string]spelledLabel{}
	for _, label := range l.labels {
		key := accentedPattern.ReplaceAllString(label.text, "\x00")
		if first, seen := firstLike[key]; !seen {
			firstLike[key] = label
		} else if isDecomposed(first.text) != isDecomposed(label.text) {
			return l.errorAt(label.line, "the labels %+.40q (line %d) and %+.40q encode their accents differently; spell them alike, or list both in CSVOptions.Classes",
				first.text, first.line, label.text)
		}
	}
	return nil
}
