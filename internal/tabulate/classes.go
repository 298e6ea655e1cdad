package tabulate

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
)

// The limits on a column of classes, far above real use.
const (
	MaxClasses = 10_000
	maxOneHot  = 1 << 27 // rows times classes
)

// readTarget is read for a target. One that is alone gives classes if it holds words or booleans.
func (b *builder) readTarget(c *Column) *reading {
	c.isTarget = true
	r := b.read(c)
	switch {
	case r == nil || c.Holds != Anything:
		return r
	case r.kind == celltext.Booleans && len(b.Targets) == 1:
		return b.readWords(c, c.tally())
	case r.kind == celltext.Words && len(b.Targets) > 1:
		b.refuse(c, 0, NotClasses, "it holds classes, so it must be the only target")
		return nil
	case r.kind == celltext.Words:
		// Scores from 1 to 5 and "pending" would pass for a scale. In a target, that would change the task.
		census := takeCensus(r.tally)
		if len(census.words) > 0 && census.usual == celltext.Numbers && !census.isMostlyWords() &&
			!strings.ContainsFunc(census.words[0].text, unicode.IsDigit) {
			b.refuseStray(c, census, nil)
			return nil
		}
	}
	return r
}

// oneHot returns the targets of a column of labels, and the classes that name their columns.
func (b *builder) oneHot(r *reading) (targets []float64, classes []string) {
	labels := r.tally.recount(r.cells).texts // The gaps are no labels.
	var classOf []int
	if b.Classes != nil {
		classes, classOf = slices.Clone(b.Classes), b.findClasses(r.column, labels)
	} else {
		classes, classOf = b.ownClasses(r.column, labels, len(r.cells))
	}
	if len(classes) > 0 && len(r.cells) > maxOneHot/len(classes) {
		b.refuse(r.column, 0, NotClasses, "%d rows of %d classes pass the limit of %d one-hot targets", len(r.cells), len(classes), maxOneHot)
	}
	if b.problems != nil {
		return nil, nil
	}
	targets = make([]float64, len(r.cells)*len(classes))
	for row, place := range r.cells {
		if !math.IsNaN(place) {
			targets[row*len(classes)+classOf[int(place)]] = 1
		}
	}
	return targets, classes
}

// findClasses returns the place of each label among the plan's classes.
func (b *builder) findClasses(c *Column, labels []text) (classOf []int) {
	list := celltext.NewClassList(b.Classes)
	for _, label := range labels {
		class := list.Find(label.text)
		if class < 0 {
			b.refuse(c, label.firstRow, UnknownClass, "the label %.40q is not one of the classes", label.text)
			return nil
		}
		classOf = append(classOf, class)
	}
	return classOf
}

// ownClasses returns the sorted classes that some labels give, and the place of each label among them.
// Unlike categories, labels that are nearly the same are never joined unasked: a class is an answer
// that callers compare by name.
func (b *builder) ownClasses(c *Column, labels []text, rows int) (classes []string, classOf []int) {
	if !b.areFewEnough(c, labels, rows) {
		return nil, nil
	}
	name := celltext.WholeNumberName
	if slices.ContainsFunc(labels, func(label text) bool { return !celltext.IsNumber(label.text) }) {
		name = func(label string) string { return label }
	}
	firstLike, firstUnaccented := map[string]string{}, map[string]string{}
	for _, label := range labels {
		class := name(label.text)
		first, how := firstWithKey(firstLike, celltext.LabelKey(class), class), "spelling"
		if strings.EqualFold(first, class) {
			how = "case"
		}
		twin := firstWithKey(firstUnaccented, accentedPattern.ReplaceAllString(class, "\x00"), class)
		if isDecomposed(twin) != isDecomposed(class) {
			first, how = twin, "the encoding of their accents"
		}
		if first != class {
			b.refuse(c, label.firstRow, ClassClash, "the labels %+.40q and %+.40q differ only in %s", first, class, how)
			return nil, nil
		}
		classes = append(classes, strings.Clone(class))
	}
	category.Sort(classes)
	classes = slices.Compact(classes)
	list := celltext.NewClassList(classes)
	for _, label := range labels {
		classOf = append(classOf, list.Find(name(label.text)))
	}
	return classes, classOf
}

// firstWithKey returns the first name that had a key, which may be this one.
func firstWithKey(firsts map[string]string, key, name string) string {
	if _, seen := firsts[key]; !seen {
		firsts[key] = name
	}
	return firsts[key]
}

var accentedPattern = regexp.MustCompile(`\p{Latin}\p{Mn}+|[^\P{Latin}a-zA-Z]`)

// isDecomposed reports whether a name spells é as e and a combining accent.
func isDecomposed(name string) bool {
	return strings.ContainsFunc(name, func(c rune) bool { return unicode.Is(unicode.Mn, c) })
}

// areFewEnough refuses labels past the limit, and many that nearly all have one row, as identifiers do.
// It takes fewer of those if nobody has said that the column holds classes.
func (b *builder) areFewEnough(c *Column, labels []text, rows int) bool {
	plausible := 1000
	if c.Holds == Anything {
		plausible = 20
	}
	switch {
	case len(labels) > MaxClasses:
		b.refuse(c, labels[MaxClasses].firstRow, NotClasses, "there are more classes than the limit of %d", MaxClasses)
	case len(labels) > plausible && len(labels) > rows-rows/10:
		b.refuse(c, 0, NotClasses, "%d rows have %d different labels, too many for classes", rows, len(labels))
	default:
		return true
	}
	return false
}
