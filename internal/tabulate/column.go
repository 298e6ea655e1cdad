package tabulate

import (
	"encoding/binary"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/backprop/backprop/internal/celltext"
)

// A Column gathers the cells of one column, and says what is known of it beforehand.
type Column struct {
	Name   string // may be empty
	Holds  Content
	IsKept bool // it is an input even if it seems to be an identifier

	// Input is nil unless a network is to take the column, or to predict it.
	Input *celltext.Input

	// The cells are either all texts, or else all were given as numbers or all as times.
	texts    textList
	numbers  []float64 // NaN is a gap
	hasValue bool      // some number is no gap
	areTimes bool

	isTarget, isRefused bool
}

// A Content says what a column holds.
type Content uint8

// The contents.
const (
	Anything     Content = iota // its cells decide
	Names                       // categories, or classes in a target
	Values                      // numbers, dates or booleans
	ValuesOrGaps                // likewise, and any word is a gap
)

// Len returns the number of cells.
func (c *Column) Len() int { return c.texts.count + len(c.numbers) }

// Add appends a cell of text, which has no padding.
func (c *Column) Add(cell string) {
	if c.numbers != nil {
		c.toTexts()
	}
	c.texts.add(cell)
}

// AddNumber appends a finite number, a time in seconds since 1970, or NaN for a gap.
func (c *Column) AddNumber(v float64, isTime bool) {
	isGap := math.IsNaN(v)
	if c.texts.count > 0 || !isGap && c.hasValue && isTime != c.areTimes {
		c.Add(TextOf(v, isTime))
		return
	}
	if !isGap {
		c.hasValue, c.areTimes = true, isTime
	}
	c.numbers = append(c.numbers, v)
}

// TextOf returns a number or a time as a file would hold it.
func TextOf(v float64, isTime bool) string {
	switch {
	case math.IsNaN(v):
		return ""
	case isTime:
		whole, fraction := math.Modf(v)
		return time.Unix(int64(whole), int64(fraction*1e9)).UTC().Format(time.RFC3339Nano)
	}
	return celltext.FormatNumber(v)
}

func (c *Column) toTexts() {
	for _, v := range c.numbers {
		c.texts.add(TextOf(v, c.areTimes))
	}
	c.numbers = nil
}

// Texts yields the row and the text of each cell.
func (c *Column) Texts() iter.Seq2[int, string] {
	c.toTexts()
	return c.texts.all()
}

// IsBlank reports whether no cell holds any text.
func (c *Column) IsBlank() bool { return c.all(func(cell string) bool { return cell == "" }) }

// IsEmpty reports whether every cell is a gap.
func (c *Column) IsEmpty() bool { return c.all(celltext.IsMissing) }

// IsWhole reports whether every cell is a gap, or a whole number in plain digits.
func (c *Column) IsWhole() bool {
	return c.all(func(cell string) bool {
		return celltext.IsDigits(strings.TrimPrefix(cell, "-")) || celltext.IsMissing(cell)
	})
}

func (c *Column) all(passes func(cell string) bool) bool {
	for _, cell := range c.Texts() {
		if !passes(cell) {
			return false
		}
	}
	return true
}

func (c *Column) textAt(row int) string {
	for i, cell := range c.Texts() {
		if i == row {
			return cell
		}
	}
	return ""
}

func (c *Column) drop(isDropped []bool) {
	if c.numbers != nil {
		c.numbers = without(c.numbers, isDropped)
		return
	}
	var kept textList
	for row, cell := range c.texts.all() {
		if !isDropped[row] {
			kept.add(cell)
		}
	}
	c.texts = kept
}

// A textList holds texts in little more memory than the file did: each is its length and its bytes.
// They lie in blocks, so that the list grows without copying.
type textList struct {
	blocks []string
	open   []byte // the block that is being written
	count  int
}

func (l *textList) add(text string) {
	const blockBytes = 1 << 13
	if len(l.open)+len(text) >= blockBytes {
		l.closeBlock()
	}
	l.open = append(binary.AppendUvarint(l.open, uint64(len(text))), text...)
	l.count++
}

func (l *textList) closeBlock() {
	if len(l.open) > 0 {
		l.blocks = append(l.blocks, string(l.open))
		l.open = l.open[:0]
	}
}

func (l *textList) all() iter.Seq2[int, string] {
	l.closeBlock()
	return func(yield func(int, string) bool) {
		row := 0
		for _, block := range l.blocks {
			for block != "" {
				length, start := int(block[0]), 1
				if length >= 0x80 {
					length, start = longLength(block)
				}
				if !yield(row, block[start:start+length]) {
					return
				}
				block = block[start+length:]
				row++
			}
		}
	}
}

// longLength reads a length that takes more than one byte.
func longLength(block string) (length, bytes int) {
	long, bytes := binary.Uvarint([]byte(block[:min(len(block), binary.MaxVarintLen64)]))
	return int(long), bytes
}
