package csvtable

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/backprop/backprop/internal/celltext"
)

// A head is the start of a file, split into cells. It shows what the table's rows are like.
type head struct {
	separator byte
	rows      []row // without the empty ones
	err       error // why they end early, if they do

	width    int   // the cells of most rows
	evenness int   // how many rows of that width follow another
	body     []row // the rows of that width, but for comments
	used     int   // the columns in which those hold anything
	isPadded bool  // they all have a space after a separator
	columns  []columnSample
}

type row struct {
	record
	text string // its first line
}

const commentMark = "# "

func (r *row) isComment() bool { return strings.HasPrefix(r.text, commentMark) }

// hasGapBelow reports whether an empty line lies between row i and the next.
func (h *head) hasGapBelow(i int) bool {
	return i+1 < len(h.rows) && h.rows[i+1].line > h.rows[i].lastLine+1
}

// A columnSample tells what one column holds in the head.
type columnSample struct {
	kind       celltext.Kind  // Words, unless values are about as common
	words      map[string]int // the rows of each
	hasRepeats bool
	mostSpaces int // in one of the words
}

// sampleColumns counts each different row once, so that a header that comes again stays unlike the
// rest. Only if that leaves nothing to tell rows by do copies count.
func (h *head) sampleColumns() {
	var different []row
	seen := map[string]bool{}
	for _, r := range h.rows {
		if len(r.cells) != h.width || r.isComment() {
			continue
		}
		h.body = append(h.body, r)
		if !seen[r.text] {
			seen[r.text], different = true, append(different, r)
		}
	}
	h.isPadded = !slices.ContainsFunc(different, func(r row) bool { return !r.has(string(h.separator) + " ") })
	for _, rows := range [][]row{different, h.body} {
		h.columns, h.used = make([]columnSample, h.width), 0
		for j := range h.columns {
			h.columns[j] = sampleColumn(rows, j)
			if slices.ContainsFunc(rows, func(r row) bool { return r.cells[j] != "" }) {
				h.used++
			}
		}
		if slices.ContainsFunc(h.columns, func(c columnSample) bool { return c.kind != celltext.Words || c.hasRepeats }) {
			return
		}
	}
}

func sampleColumn(rows []row, j int) columnSample {
	c := columnSample{words: map[string]int{}}
	var counts [celltext.Words + 1]int
	for _, r := range rows {
		cell, kind := r.cells[j], celltext.Words
		if c.words[cell] == 0 {
			kind = celltext.KindOf(cell)
		}
		counts[kind]++
		if kind == celltext.Words {
			c.words[cell]++
			c.hasRepeats = c.hasRepeats || c.words[cell] > 1
			c.mostSpaces = max(c.mostSpaces, strings.Count(cell, " "))
		}
	}
	values := counts[celltext.Numbers : celltext.Dates+1]
	most := slices.Max(values)
	c.kind = celltext.Numbers + celltext.Kind(slices.Index(values, most))
	if most == 0 || most+1 < counts[celltext.Words] { // Two of the words may be a title and a name.
		c.kind = celltext.Words
	}
	return c
}

// A likeness counts the cells of a line that are like the rest of their columns, and those that are not.
type likeness struct {
	values, misfits int // in columns of numbers, dates or booleans: those of that kind, and the others
	known, novel    int // words that other rows have too, and those that they lack although they repeat their own
}

// compare returns the likeness of some cells. If they are those of a row of the body, own is 1.
func (h *head) compare(cells []string, own int) (l likeness) {
	for j, cell := range cells[:min(len(cells), h.width)] {
		c := &h.columns[j]
		switch kind := celltext.KindOf(cell); {
		case kind == celltext.Gaps:
		case c.words[cell] > own:
			l.known++
		case c.kind != celltext.Words && kind == c.kind:
			l.values++
		case c.kind != celltext.Words:
			l.misfits++
		case c.hasRepeats:
			l.novel++
		}
	}
	return l
}

func (l likeness) isLikeRow() bool { return l.misfits == 0 && (l.values > 0 || l.known > l.novel) }

// isLikeNames allows a known word among many that are not, as a column called y may hold y and n.
func (l likeness) isLikeNames() bool {
	if l.misfits+l.values > 0 {
		return l.misfits > l.values && l.misfits+l.novel > l.known
	}
	return l.novel > 3*l.known
}

// isProse reports whether a line's separators are those of a sentence, as not all rows' are.
func (h *head) isProse(r *row) bool {
	return (h.separator == ',' && !h.isPadded || h.separator == ' ') && r.has(", ")
}

// has reports whether a line holds some text outside its quotes.
func (r *row) has(text string) bool {
	return strings.Contains(r.text, text) && strings.Contains(r.outsideQuotes(), text)
}

var quotedPattern = regexp.MustCompile(`"[^"]*"`)

func (r *row) outsideQuotes() string { return quotedPattern.ReplaceAllString(r.text, `""`) }

// isRemark reports whether a line that lacks the table's number of cells is a comment, a footnote or a
// rule. It must fail for a row that is only damaged or cut short, as what passes is left out in silence.
func (h *head) isRemark(r row, isApart bool) bool {
	first, _ := utf8.DecodeRuneInString(r.cells[0])
	switch {
	case celltext.IsMissing(r.cells[0]) || r.lastLine > r.line && len(r.cells) > 1 || h.fitsOtherSeparator(r.text):
		return false
	case !strings.ContainsFunc(r.text, unicode.IsLetter):
		return !strings.ContainsFunc(r.text, unicode.IsDigit)
	case r.hasBadQuote:
		return r.isComment()
	}
	opening := r.cells[0]
	if h.separator == ' ' {
		opening = r.text
	}
	l := h.compare(r.cells, 0)
	isMarked := strings.ContainsRune("#*([†©%/", first) || strings.Contains(opening+" ", ": ")
	isWordy := strings.Count(opening, " ") > h.columns[0].mostSpaces
	if isMarked {
		return h.columns[0].words[r.cells[0]] == 0 && (l.values+l.known == 0 || len(r.cells) == 1 || h.separator == ' ' || h.isProse(&r))
	}
	return unicode.IsLetter(first) && l.values+l.known == 0 && (isApart || isWordy)
}

// fitsOtherSeparator reports whether a line is a row of a file that was saved in another way.
func (h *head) fitsOtherSeparator(text string) bool {
	return slices.ContainsFunc([]string{"\t", ";", "|", ","}, func(other string) bool {
		return other[0] != h.separator && strings.Count(text, other) == h.width-1 && !strings.Contains(text, other+" ")
	})
}
