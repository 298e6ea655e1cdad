// Package ranking measures how well scores put positive rows above negative ones: the area
// under the ROC curve, and the average precision.
package ranking

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// A Ranking gathers the scores of one output.
type Ranking struct{ negatives, positives sample }

// New returns a Ranking that keeps at most so many scores of each kind. Beyond that it keeps
// a random sample of them, which depends only on their order.
func New(most int) Ranking { return Ranking{sample{most: most}, sample{most: most}} }

// Expect makes room for so many more rows, most of which are usually negative.
func (r *Ranking) Expect(rows int) {
	s := &r.negatives
	s.scores = slices.Grow(s.scores, min(rows, s.most-len(s.scores)))
}

// Add adds a row. Its score must be finite, and its weight above zero.
func (r *Ranking) Add(score, weight float64, positive bool) {
	s := &r.negatives
	if positive {
		s = &r.positives
	}
	s.total += weight
	if s.seen++; s.seen <= s.most && weight == 1 && s.weights == nil {
		s.scores = append(s.scores, score)
	} else {
		s.place(score, weight)
	}
}

// Reversed returns the ranking of the negative rows above the positive ones, by the opposite scores.
func (r *Ranking) Reversed() *Ranking {
	reversed := &Ranking{negatives: r.positives, positives: r.negatives}
	for _, s := range []*sample{&reversed.negatives, &reversed.positives} {
		s.scores = slices.Clone(s.scores)
		for i, score := range s.scores {
			s.scores[i] = -score
		}
	}
	return reversed
}

// A sample is some of the rows of one kind.
type sample struct {
	scores, weights []float64 // weights is nil while all are 1
	most, seen      int
	total           float64 // the weight of all that were seen
}

// place keeps the row just seen by reservoir sampling: algorithm R of Vitter (1985).
func (s *sample) place(score, weight float64) {
	if weight != 1 && s.weights == nil {
		s.weights = make([]float64, len(s.scores), cap(s.scores))
		for i := range s.weights {
			s.weights[i] = 1
		}
	}
	if s.seen <= s.most {
		s.scores, s.weights = append(s.scores, score), append(s.weights, weight)
	} else if i, _ := bits.Mul64(random.Mix(uint64(s.seen)), uint64(s.seen)); i < uint64(s.most) {
		if s.scores[i] = score; s.weights != nil {
			s.weights[i] = weight
		}
	}
}

func (s *sample) weight(i int) float64 {
	if s.weights == nil {
		return 1
	}
	return s.weights[i]
}

// A threshold is a score that some positive row has. The curves rise only there, so the
// negative rows, usually the most, need no sorting.
type threshold struct {
	key                  int64
	positive             float64 // the weight with this score
	negativeAbove, equal float64 // the weight between the threshold before and this, and on it
}

// Areas returns the area under the ROC curve, in which a tie counts a half, and the average
// precision, Σ (Rₙ − Rₙ₋₁)·Pₙ over the distinct scores from the highest down. It reports false
// unless there are rows of both kinds.
func (r *Ranking) Areas() (auc, averagePrecision float64, ok bool) {
	if r.positives.seen == 0 || r.negatives.seen == 0 {
		return 0, 0, false
	}
	thresholds := r.thresholds()
	r.placeNegatives(thresholds)
	var positives, negatives float64 // the weights kept
	for _, t := range thresholds {
		positives += t.positive
		negatives += t.negativeAbove
		negatives += t.equal
	}
	// The rates are shares of the samples, and the totals weigh one kind against the other.
	prevalence := r.positives.total / (r.positives.total + r.negatives.total)
	var hits, falseAlarms float64
	for _, t := range thresholds[:len(thresholds)-1] {
		hits += t.positive
		falseAlarms += t.negativeAbove
		auc += t.positive * (1 - (falseAlarms+t.equal/2)/negatives)
		falseAlarms += t.equal
		precision := 1.0
		if right := prevalence * (hits / positives); falseAlarms > 0 {
			precision = right / max(right+(1-prevalence)*(falseAlarms/negatives), math.SmallestNonzeroFloat64)
		}
		averagePrecision += t.positive * precision
	}
	return auc / positives, averagePrecision / positives, true
}

// thresholds returns them from the highest score down, and then one below every score.
func (r *Ranking) thresholds() []threshold {
	s := &r.positives
	list := make([]threshold, len(s.scores), len(s.scores)+1)
	for i, score := range s.scores {
		list[i] = threshold{key: keyOf(score), positive: s.weight(i)}
	}
	slices.SortFunc(list, func(a, b threshold) int { return cmp.Compare(a.key, b.key) })
	distinct := list[:1]
	for _, t := range list[1:] {
		if last := &distinct[len(distinct)-1]; last.key == t.key {
			last.positive += t.positive
		} else {
			distinct = append(distinct, t)
		}
	}
	return append(distinct, threshold{key: math.MaxInt64})
}

// placeNegatives adds each negative row to the first threshold that is not above it.
func (r *Ranking) placeNegatives(thresholds []threshold) {
	keys := make([]int64, len(thresholds))
	for i, t := range thresholds {
		keys[i] = t.key
	}
	var wanted [searchesAtOnce]int64
	for part := range span.First(len(r.negatives.scores)).Pieces(searchesAtOnce) {
		for i, score := range r.negatives.scores[part.From:part.To] {
			wanted[i] = keyOf(score)
		}
		places := search(keys, &wanted)
		for i, place := range places[:part.Len()] {
			if t, weight := &thresholds[place], r.negatives.weight(part.From+i); t.key == wanted[i] {
				t.equal += weight
			} else {
				t.negativeAbove += weight
			}
		}
	}
}

// keyOf returns an integer that falls as the score rises, and is 0 for both zeros.
func keyOf(score float64) int64 {
	magnitude := int64(math.Float64bits(math.Abs(score)))
	if score < 0 {
		return magnitude
	}
	return -magnitude
}

const searchesAtOnce = 16

// search returns the place of the first key that is at least each one wanted; the last key is.
// Each step of a binary search waits for the one before, and a branch on it would be a coin
// toss. So it runs several side by side, without branches.
func search(keys []int64, wanted *[searchesAtOnce]int64) (places [searchesAtOnce]int) {
	for n := len(keys); n > 1; n -= n / 2 {
		half := n / 2
		middles := keys[half-1:]
		for i := range places {
			var below int
			if middles[places[i]] < wanted[i] {
				below = 1
			}
			places[i] += half & -below
		}
	}
	return places
}
