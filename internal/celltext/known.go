package celltext

import (
	"cmp"
	"math"

	"github.com/backprop/backprop/internal/category"
)

// An Input is a column as a network knows it.
type Input struct {
	Name     string // empty if the network has no names
	Known    *Known // nil for numbers
	Format   Format
	Optional bool
}

// Known reads the cells of a column whose categories a network already has. It never
// changes, so goroutines may share it.
type Known struct {
	Example string // one of the categories

	exact, folded   map[string]float64  // folded holds 0 for a key that several share
	byValue         map[float64]float64 // those of exact whose names are as FormatNumber gives them
	codes, booleans bool                // some category is a number; is true or false
}

// NewKnown returns the reader for the given categories, or nil if there are none.
func NewKnown(categories []string) *Known {
	if len(categories) == 0 {
		return nil
	}
	k := &Known{Example: categories[0], exact: make(map[string]float64, len(categories)), folded: make(map[string]float64, len(categories))}
	k.byValue = map[float64]float64{}
	for _, name := range categories {
		number, key := category.Number(name), Fold(name)
		k.exact[name] = number
		if _, shared := k.folded[key]; shared {
			number = 0
		}
		k.folded[key] = number
		if v, ok := ParsePlain(name, '.'); ok && name == FormatNumber(v) {
			k.byValue[v] = number
		}
		// An empty name only marks a column of which no category was kept.
		k.codes, k.booleans = k.codes || name == "" || IsNumber(name), k.booleans || key == "true" || key == "false"
	}
	return k
}

// Unlisted returns the reader for a column of categories that lists none. Any value may be one.
func Unlisted() *Known { return &Known{Example: "name", codes: true, booleans: true} }

// Takes reports whether Numbers or Booleans could be among the categories.
func (k *Known) Takes(kind Kind) bool {
	return kind == Numbers && k.codes || kind == Booleans && k.booleans
}

// Read returns the number of the known category that text spells, or NaN for a gap,
// or else the number of a new category. The text may have padding.
func (k *Known) Read(text string) float64 {
	if v, ok := k.exact[text]; ok && text != "" {
		return v
	}
	if text = Trim(text); IsMissing(text) && (text == "" || k.exact[text] == 0) {
		return math.NaN()
	}
	text = CategoryName(text)
	return cmp.Or(k.exact[text], k.folded[Fold(text)], category.Number(text))
}

// ReadCode is [Known.Read] for a category that is given as a number of 32 or 64 bits.
func (k *Known) ReadCode(code float64, bits int) float64 {
	if v, ok := k.byValue[code]; ok {
		return v
	}
	return k.Read(FormatFloat(code, bits))
}
