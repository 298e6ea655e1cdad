package tabulate

import (
	"math"
	"strings"
	"unicode"

	"github.com/backprop/backprop/internal/celltext"
)

// This file tells categories that look like numbers from measurements with a fault. Taking the
// second for the first would lose their order in silence, so a column in doubt is refused.

// judging holds the values by which a column is judged.
var judging = struct {
	// A word is a level of a scale, as "more" is in 2, 4, more, if it fills so many rows and so much of
	// the column. A typo does not.
	levelRows  int
	levelShare float64

	// Each such word allows so many different numbers beside it. Only two count, one for each end.
	numbersPerLevel, mostLevels int

	// Whole numbers are codes if so many different codes with letters fill so much of the column.
	codes     int
	codeShare float64
}{
	levelRows: 3, levelShare: 0.01,
	numbersPerLevel: 12, mostLevels: 2,
	codes: 3, codeShare: 0.05,
}

// A census sorts the texts of a column into values of its usual kind, and words, which are all the rest.
type census struct {
	usual                     celltext.Kind
	values, valueRows         int // the different texts, and their rows
	words, wordRows           int
	levels                    int // the words, and the further units, that could be levels of a scale
	codes, codeRows           int // the words that are like codes
	areWhole                  bool
	unit                      string // that of most rows
	firstRow                  int    // of a value
	firstWord, firstOtherUnit *text
}

func takeCensus(t *tally) *census {
	kinds := make([]celltext.Kind, len(t.texts))
	var rows [celltext.Words + 1]int
	for i := range t.texts {
		kinds[i] = celltext.KindOf(t.texts[i].text)
		rows[kinds[i]] += t.texts[i].rows
	}
	c := &census{usual: celltext.Numbers, areWhole: true}
	for _, kind := range []celltext.Kind{celltext.Booleans, celltext.Dates} {
		if rows[kind] > rows[c.usual] {
			c.usual = kind
		}
	}
	filled := len(t.places) - rows[celltext.Gaps]
	levelRows := max(judging.levelRows, int(judging.levelShare*float64(filled)))
	var values []*text
	for i, kind := range kinds {
		switch text := &t.texts[i]; kind {
		case celltext.Gaps:
		case c.usual:
			values = append(values, text)
		default:
			c.addWord(text, levelRows)
		}
	}
	if len(values) > 0 {
		c.addValues(values, levelRows)
	}
	return c
}

func (c *census) addWord(word *text, levelRows int) {
	if c.firstWord == nil {
		c.firstWord = word
	}
	c.words++
	c.wordRows += word.rows
	if word.rows >= levelRows || isBound(word.text) {
		c.levels++
	}
	if isCode(word.text) {
		c.codes++
		c.codeRows += word.rows
	}
}

func (c *census) addValues(values []*text, levelRows int) {
	c.values, c.firstRow = len(values), values[0].firstRow
	units, unitRows := make([]string, len(values)), map[string]int{}
	for i, value := range values {
		c.valueRows += value.rows
		c.areWhole = c.areWhole && celltext.IsDigits(value.text)
		if a, ok := celltext.SplitAmount(value.text); ok && c.usual == celltext.Numbers {
			units[i] = a.Unit
		}
		unitRows[units[i]] += value.rows
		if unitRows[units[i]] > unitRows[c.unit] {
			c.unit = units[i]
		}
	}
	for unit, rows := range unitRows {
		if !celltext.SameUnit(unit, c.unit) && rows >= levelRows {
			c.levels++
		}
	}
	for i, value := range values {
		if !celltext.SameUnit(units[i], c.unit) && celltext.Fold(value.text) != "0" {
			c.firstOtherUnit = value
			break
		}
	}
}

// holdsCategories reports whether the column is mostly words, a scale of few levels, or codes.
func (c *census) holdsCategories() bool {
	isScale := c.values <= judging.numbersPerLevel*min(c.levels, judging.mostLevels) && c.valueRows >= 2*c.values
	areCodes := c.areWhole && c.codes >= judging.codes && float64(c.codeRows) >= judging.codeShare*float64(c.valueRows+c.wordRows)
	return c.isMostlyWords() || c.usual != celltext.Dates && isScale || areCodes
}

// isMostlyWords reports whether words fill most rows, and are not a few remarks among many values.
func (c *census) isMostlyWords() bool { return c.wordRows > c.valueRows && c.values <= 2*c.words }

// isBound reports whether a word is the open end of a scale, as 3+ and <1 are.
func isBound(word string) bool {
	if number, _, found := strings.Cut(word, "+"); found {
		return celltext.KindOf(celltext.Trim(number)) == celltext.Numbers
	}
	number := strings.TrimLeft(word, "<>=≤≥ ")
	return number != word && celltext.KindOf(number) == celltext.Numbers
}

// isCode reports whether a word is like AB 1234, c/56 or 85123A, and not like "about 5" or 1O5.
func isCode(word string) bool {
	if !strings.ContainsFunc(word, unicode.IsDigit) {
		return false
	}
	opening, _, isPhrase := strings.Cut(word, " ")
	if first := rune(word[0]); !unicode.IsDigit(first) {
		return (unicode.IsLetter(first) || first == '#') && !(isPhrase && opening == strings.ToLower(opening))
	}
	last := rune(word[len(word)-1])
	return unicode.IsUpper(last) || unicode.IsLower(last) && celltext.IsDigits(word[:len(word)-1])
}

// holdsCodes reports whether a column that reads as numbers holds names all the same.
func (c *Column) holdsCodes(r *reading) bool {
	switch {
	case countGaps(r.cells) == len(r.cells):
		return !c.IsEmpty() // Words such as None are gaps only beside numbers.
	case r.format.Unit != "":
		return c.holdsFewNames(r)
	}
	return r.format.Decimal == 0 && c.isZeroPadded()
}

// holdsFewNames reports whether a column is like 2wd and 4wd: few numbers, and no clear unit.
func (c *Column) holdsFewNames(r *reading) bool {
	seen := map[float64]bool{}
	for row, cell := range c.Texts() {
		v := r.cells[row]
		if math.IsNaN(v) || seen[v] {
			continue
		}
		seen[v] = true
		if a, _ := celltext.SplitAmount(cell); len(seen) > judging.numbersPerLevel || a.Unit != "" && a.HasClearUnit() {
			return false
		}
	}
	return true
}

// isZeroPadded reports whether whole numbers are filled out with zeros, as postcodes are. One such cell
// may be a slip, and a shorter number shows that the zeros are no rule.
func (c *Column) isZeroPadded() bool {
	padded, shortestPadded, shortest := 0, math.MaxInt, math.MaxInt
	for _, cell := range c.Texts() {
		switch {
		case len(cell) > 1 && cell[0] == '0' && celltext.IsDigits(cell):
			padded++
			shortestPadded = min(shortestPadded, len(cell))
		case len(cell) < shortest && celltext.IsDigits(cell):
			shortest = len(cell)
		}
	}
	return padded > 1 && shortest >= shortestPadded
}
