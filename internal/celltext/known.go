package celltext

import (
	"math"

	"github.com/backprop/backprop/internal/category"
)

// Known reads the cells of a column whose categories a network already has. It never
// changes, so goroutines may share it.
type Known struct {
	exact, folded map[string]float64 // folded holds 0 for a key that several share
	Codes         bool               // some category is a number
}

// NewKnown returns the reader for the given categories, or nil if there are none.
func NewKnown(categories []string) *Known {
	if len(categories) == 0 {
		return nil
	}
	k := &Known{exact: make(map[string]float64, len(categories)), folded: make(map[string]float64, len(categories))}
	for _, name := range categories {
		number, key := category.Number(name), fold(name)
		k.exact[name], k.Codes = number, k.Codes || IsNumber(name)
		if _, shared := k.folded[key]; shared {
			number = 0
		}
		k.folded[key] = number
	}
	return k
}

// Read returns the number of the known category that text spells, or NaN for a gap,
// or else the number of a new category. The text may have padding.
func (k *Known) Read(text string) (v float64, known bool) {
	if v, ok := k.exact[text]; ok {
		return v, true
	}
	if text = Trim(text); IsMissing(text) {
		return math.NaN(), false
	}
	text = wholeNumberName(text)
	if v, ok := k.exact[text]; ok {
		return v, true
	}
	if v := k.folded[fold(text)]; v != 0 {
		return v, true
	}
	return category.Number(text), false
}
