package celltext

import (
	"strings"
	"unicode"
)

// NameKey is the same for the ways to write one column's name: AnnualIncome, annual_income, Annual
// income and R's Annual.income. It also takes off the # that NumPy puts before a header.
func NameKey(name string) string {
	name = Trim(strings.TrimPrefix(Trim(name), "#"))
	key := make([]byte, 0, 32)
	for i, c := range name {
		// Marks count where they part two numbers or could be a sign, as in x1_2 and lag-1.
		isBeforeDigit := i+1 < len(name) && isDigit(name[i+1])
		isAfterDigit := i > 0 && isDigit(name[i-1])
		switch {
		case (c == '_' || c == ' ' || c == '.') && !(isAfterDigit && isBeforeDigit):
		case c == '-' && i+1 < len(name) && !isBeforeDigit:
		default:
			key = append(key, string(unicode.ToLower(c))...)
		}
	}
	return string(key)
}

// Names finds columns or fields by name.
type Names struct{ exact, alike map[string][]int }

// NewNames returns the index of some names. An empty one is never found.
func NewNames(names []string) Names {
	n := Names{make(map[string][]int, len(names)), make(map[string][]int, len(names))}
	for i, name := range names {
		if name == "" {
			continue
		}
		n.exact[name] = append(n.exact[name], i)
		if key := NameKey(name); key != "" {
			n.alike[key] = append(n.alike[key], i)
		}
	}
	return n
}

// Find returns the places of a name or, if it has none, of those with its [NameKey].
func (n Names) Find(name string) []int {
	if found := n.exact[name]; found != nil {
		return found
	}
	return n.alike[NameKey(name)]
}

// Match returns, for each wanted name, its places among the given ones. A name that is itself wanted
// stands in for no other, so that X does not serve both X and x.
func Match(wanted, given []string) [][]int {
	isWanted := make(map[string]bool, len(wanted))
	for _, name := range wanted {
		isWanted[name] = true
	}
	index, places := NewNames(given), make([][]int, len(wanted))
	for i, name := range wanted {
		for _, place := range index.Find(name) {
			if given[place] == name || !isWanted[given[place]] {
				places[i] = append(places[i], place)
			}
		}
	}
	return places
}
