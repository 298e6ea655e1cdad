package tabulate

import (
	"math"
	"regexp"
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
	usual celltext.Kind

	values, valueRows int // the different texts, and their rows
	firstRow          int
	areDigits         bool // every value is a whole number with no sign or unit
	hasFractions      bool
	unit              string // that of most rows
	firstOtherUnit    *text

	words      []*text
	wordRows   int
	levelRows  int // what a level must fill
	otherUnits int // that fill so many
}

func takeCensus(t *tally) *census {
	kinds := make([]celltext.Kind, len(t.texts))
	var rows [celltext.Words + 1]int
	for i := range t.texts {
		kinds[i] = celltext.KindOf(t.texts[i].text)
		rows[kinds[i]] += t.texts[i].rows
	}
	c := &census{usual: celltext.Numbers}
	for _, kind := range []celltext.Kind{celltext.Booleans, celltext.Dates} {
		if rows[kind] > rows[c.usual] {
			c.usual = kind
		}
	}
	filled := len(t.places) - rows[celltext.Gaps]
	c.levelRows = max(judging.levelRows, int(judging.levelShare*float64(filled)))
	var values []*text
	for i, kind := range kinds {
		if kind == c.usual {
			values = append(values, &t.texts[i])
		} else if kind != celltext.Gaps {
			c.words, c.wordRows = append(c.words, &t.texts[i]), c.wordRows+t.texts[i].rows
		}
	}
	if len(values) > 0 {
		c.addValues(values)
	}
	return c
}

func (c *census) addValues(values []*text) {
	c.values, c.firstRow, c.areDigits = len(values), values[0].firstRow, true
	units, unitRows := make([]string, len(values)), map[string]int{}
	for i, value := range values {
		c.valueRows += value.rows
		c.areDigits = c.areDigits && celltext.IsDigits(value.text)
		if a, ok := celltext.SplitAmount(value.text); ok && c.usual == celltext.Numbers {
			units[i] = a.Unit
			c.hasFractions = c.hasFractions || !celltext.IsDigits(celltext.WholeNumberName(a.Digits))
		}
		unitRows[units[i]] += value.rows
		if unitRows[units[i]] > unitRows[c.unit] {
			c.unit = units[i]
		}
	}
	for unit, rows := range unitRows {
		if !celltext.SameUnit(unit, c.unit) && rows >= c.levelRows {
			c.otherUnits++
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
func (c *census) holdsCategories() bool { return c.isMostlyWords() || c.isScale() || c.isCodes() }

// isMostlyWords reports whether words fill most rows, and are not a few remarks among many values.
func (c *census) isMostlyWords() bool { return c.wordRows > c.valueRows && c.values <= 2*len(c.words) }

// isScale reports whether a few values recur beside other levels, as in 0, 1, 2, 3+.
func (c *census) isScale() bool {
	if c.valueRows < 2*c.values || c.usual == celltext.Dates && c.valueRows >= c.wordRows {
		return false
	}
	levels := c.otherUnits
	for _, word := range c.words {
		// Beside fractions, a word with no number in it is a remark on measurements.
		isRemark := c.hasFractions && !strings.ContainsFunc(word.text, unicode.IsDigit)
		if word.rows >= c.levelRows && !isRemark || isBound(word.text) {
			levels++
		}
	}
	return c.values <= judging.numbersPerLevel*min(levels, judging.mostLevels)
}

// isCodes reports whether whole numbers stand among codes with letters, as ticket numbers do.
func (c *census) isCodes() bool {
	codes, rows := 0, 0
	for _, word := range c.words {
		if c.areDigits && codePattern.MatchString(word.text) {
			codes, rows = codes+1, rows+word.rows
		}
	}
	return codes >= judging.codes && float64(rows) >= judging.codeShare*float64(c.valueRows+c.wordRows)
}

// isBound reports whether a word is the open end of a scale, as 3+ and <1 are.
func isBound(word string) bool {
	if number, _, found := strings.Cut(word, "+"); found {
		return celltext.KindOf(celltext.Trim(number)) == celltext.Numbers
	}
	number := strings.TrimLeft(word, "<>=≤≥ ")
	return number != word && celltext.KindOf(number) == celltext.Numbers
}

// codePattern matches the likes of AB 1234, c/56, #12, 85123AB and 207a, but not "about 5" or 1O5.
var codePattern = regexp.MustCompile(`^([\pL#][^ ]*\d[^ ]*|(\pL{1,2}|\p{Lu}[^ \p{Ll}]*) .*\d|\d[^ ]*\p{Lu}|\d+\p{Ll})$`)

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
