// Package strata divides rows so that each part has a fair share of every class or,
// for numeric targets, of their whole range.
package strata

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Targets holds the finite targets of at least one row.
type Targets struct {
	Values  []float64 // row after row
	Cols    int
	Binary  bool      // one column holds two classes
	Weights []float64 // by row, or empty; only whether one is zero matters
	Groups  []int     // by row, or nil; rows with one number stay together
}

func (t Targets) rows() int { return len(t.Values) / t.Cols }

func (t Targets) row(i int) []float64 { return t.Values[i*t.Cols:][:t.Cols] }

func (t Targets) isUsed(row int) bool { return len(t.Weights) == 0 || t.Weights[row] > 0 }

// Classes numbers the class of each row from 0, and counts the classes that
// occur. It returns nil and 0 if the targets are numeric.
func (t Targets) Classes() (classOf []int, count int) {
	var signature func(key []byte, target []float64) []byte
	switch threshold, ok := t.onOffThreshold(); {
	case ok:
		signature = func(key []byte, target []float64) []byte {
			for j, v := range target {
				if v > threshold {
					key = appendColumnIndex(key, j)
				}
			}
			return key
		}
	case t.holdsDistributions():
		signature = func(key []byte, target []float64) []byte {
			return appendColumnIndex(key, slices.Index(target, slices.Max(target)))
		}
	default:
		return nil, 0
	}
	classOf = make([]int, t.rows())
	numbers := map[string]int{}
	var key []byte
	for i := range classOf {
		key = signature(key[:0], t.row(i))
		class, seen := numbers[string(key)]
		if !seen {
			class = len(numbers)
			numbers[string(key)] = class
		}
		classOf[i] = class
	}
	return classOf, len(numbers)
}

func appendColumnIndex(key []byte, j int) []byte {
	return append(key, byte(j), byte(j>>8), byte(j>>16), byte(j>>24))
}

// onOffThreshold reports whether each target is either on or off, as in one-hot
// rows and bit codes, and returns the value above which it is on.
func (t Targets) onOffThreshold() (float64, bool) {
	if t.Binary {
		return 0.5, true
	}
	off, on := slices.Min(t.Values), slices.Max(t.Values)
	between := slices.ContainsFunc(t.Values, func(v float64) bool { return v != off && v != on })
	return off, off >= -1 && on <= 1 && !between
}

// holdsDistributions reports whether each row holds probabilities that sum to 1.
func (t Targets) holdsDistributions() bool {
	const rounding = 0.02 // of probabilities that were saved with two decimals
	for i := range t.rows() {
		sum := 0.0
		for _, v := range t.row(i) {
			if v < 0 || v > 1 {
				return false
			}
			sum += v
		}
		if !(math.Abs(sum-1) <= rounding) {
			return false
		}
	}
	return t.Cols > 1
}

// strata holds a data set's rows in an order from which evenly spaced picks are
// a fair sample.
type strata struct {
	// runs holds the rows of each class or, for numeric targets, of each value,
	// with like values side by side. Each run is shuffled.
	runs    [][]int
	classes bool
	unused  []int // the rows of weight zero, shuffled
	random  *rand.Rand
}

func newRandom(seed uint64) *rand.Rand {
	const stream = 0x5f1d // apart from the streams that a network draws from the same seed
	return rand.New(rand.NewPCG(seed, stream))
}

func (t Targets) stratify(seed uint64) strata {
	s := strata{random: newRandom(seed)}
	rows := make([]int, 0, t.rows())
	for _, i := range s.random.Perm(t.rows()) {
		if !t.isUsed(i) {
			s.unused = append(s.unused, i)
		} else {
			rows = append(rows, i)
		}
	}
	if classOf, count := t.Classes(); count > 0 {
		s.classes, s.runs = true, make([][]int, count)
		for _, i := range rows {
			s.runs[classOf[i]] = append(s.runs[classOf[i]], i)
		}
		s.runs = slices.DeleteFunc(s.runs, func(run []int) bool { return len(run) == 0 })
		s.random.Shuffle(len(s.runs), func(a, b int) { s.runs[a], s.runs[b] = s.runs[b], s.runs[a] })
		return s
	}
	t.order(rows, 0)
	for start, end := 0, 1; start < len(rows); end++ {
		if end == len(rows) || !slices.Equal(t.row(rows[start]), t.row(rows[end])) {
			s.runs, start = append(s.runs, rows[start:end]), end
		}
	}
	return s
}

// order sorts rows by a target, keeping the order of equal ones. With
// several targets it then sorts each half by the next, as a k-d tree does.
func (t Targets) order(rows []int, depth int) {
	const deepest = 6
	type entry struct {
		value      float64
		place, row int
	}
	entries := make([]entry, len(rows))
	for place, i := range rows {
		entries[place] = entry{t.row(i)[depth%t.Cols], place, i}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.value, b.value), a.place-b.place) })
	for place, e := range entries {
		rows[place] = e.row
	}
	if half := len(rows) / 2; t.Cols > 1 && depth < deepest && half > 1 {
		t.order(rows[:half], depth+1)
		t.order(rows[half:], depth+1)
	}
}
