// Package render lays out what people read: text tables for a terminal, and a plot of
// losses as SVG. Users' text stays text in both.
package render

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Widths count the columns of a terminal.
const (
	LineWidth = 100 // what tables and wrapped text try to stay within
	nameWidth = 32  // of a feature or class name
)

// Table aligns rows of cells, with no newline after the last. Column j is set to
// the left if align[j] is 'l' and to the right if it is 'r'; the last letter also serves
// all further columns. Rows may be short. Pass users' text through Name first.
func Table(align string, rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], Width(cell))
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			if padding := strings.Repeat(" ", widths[j]-Width(cell)); align[min(j, len(align)-1)] == 'l' {
				cells[j] = cell + padding
			} else {
				cells[j] = padding + cell
			}
		}
		lines[i] = strings.TrimRight(strings.Join(cells, "  "), " ")
	}
	return strings.Join(lines, "\n")
}

// Paragraphs joins the parts that are not empty, with a blank line between them.
func Paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// Name makes a user's name fit for a cell. It quotes one that could be misread
// or could steer a terminal, and cuts the middle out of one wider than nameWidth.
func Name(name string) string {
	if quoted := strconv.Quote(name); name == "" || len(quoted) != len(name)+2 || strings.Join(strings.Fields(name), " ") != name {
		name = quoted
	}
	if Width(name) <= nameWidth {
		return name
	}
	backwards := []rune(name)
	slices.Reverse(backwards)
	tail := []rune(widestPrefix(string(backwards), nameWidth/2-1))
	slices.Reverse(tail)
	return widestPrefix(name, nameWidth/2) + "…" + string(tail)
}

// Wrap breaks free text into lines of at most width, which is 2 or more. What is
// not printable becomes U+FFFD.
func Wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		word = strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) {
				return utf8.RuneError
			}
			return r
		}, word)
		if last := len(lines) - 1; last >= 0 && Width(lines[last])+1+Width(word) <= width {
			lines[last] += " " + word
			continue
		}
		for word != "" {
			line := widestPrefix(word, width)
			lines, word = append(lines, line), word[len(line):]
		}
	}
	return lines
}

func widestPrefix(text string, width int) string {
	for i, r := range text {
		if width -= runeWidth(r); width < 0 {
			return text[:i]
		}
	}
	return text
}

// Width returns the number of columns that text takes.
func Width(text string) (width int) {
	for _, r := range text {
		width += runeWidth(r)
	}
	return width
}

// runeWidth returns 0 for a combining mark, 2 for the main blocks of East Asian
// characters and emoji, and otherwise 1.
func runeWidth(r rune) int {
	in := func(lo, hi rune) bool { return lo <= r && r <= hi }
	switch {
	case r < utf8.RuneSelf:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me):
		return 0
	case in(0x1100, 0x115F), in(0x2E80, 0xA4CF), in(0xAC00, 0xD7A3), in(0xF900, 0xFAFF), in(0xFE30, 0xFE6F),
		in(0xFF01, 0xFF60), in(0xFFE0, 0xFFE6), in(0x1F300, 0x1F6FF), in(0x1F900, 0x1FAFF), in(0x20000, 0x3FFFD):
		return 2
	}
	return 1
}

// Figure gives a measurement to four significant digits, or from 1,000 to a
// billion as a whole number.
func Figure(v float64) string {
	if size := max(v, -v); size >= 1e3 && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// Share gives a number from 0 to 1 to four decimals.
func Share(v float64) string { return strconv.FormatFloat(v, 'f', 4, 64) }

// Exact gives the fewest digits that identify v as a float32 if single, else as
// a float64.
func Exact(v float64, single bool) string {
	if single {
		return strconv.FormatFloat(v, 'g', -1, 32)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Abridged joins n items, of which it leaves out the middle if they are many.
func Abridged(n int, separator string, item func(int) string) string {
	const mostItems = 12
	var items []string
	for i := range min(n-1, mostItems-1) {
		items = append(items, item(i))
	}
	if n > mostItems {
		items = append(items, "…")
	}
	return strings.Join(append(items, item(n-1)), separator)
}
