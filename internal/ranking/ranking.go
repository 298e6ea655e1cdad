// Package ranking measures how well scores put positive rows above negative ones: the area
// under the ROC curve, and the average precision.
package ranking

import (
	"math"
	"math/bits"
	"slices"

	"github.com/backprop/backprop/internal/random"
)

// A Ranking gathers the scores of one output.
type Ranking struct{ kinds [2]sample }

// The kinds of row.
const (
	Negative = 0
	Positive = 1
)

// New returns a Ranking that keeps at most so many scores of each kind. Beyond that it keeps
// a random sample of them, which depends only on their order.
func New(most int) *Ranking { return &Ranking{[2]sample{{most: most}, {most: most}}} }

// Add adds some rows. Row i has the score scores[i·stride], which is finite, and the weight weights[i], which is
// above zero; nil weights are all 1. kinds says whether it is Negative or Positive.
func (r *Ranking) Add(scores []float64, stride int, weights []float64, kinds []uint8) {
	positives := 0
	for _, kind := range kinds {
		positives += int(kind)
	}
	negatives := len(kinds) - positives
	if weights != nil || !r.kinds[Negative].hasPlainRoom(negatives) || !r.kinds[Positive].hasPlainRoom(positives) {
		for i, kind := range kinds {
			weight := 1.0
			if weights != nil {
				weight = weights[i]
			}
			r.kinds[kind].add(scores[i*stride], weight)
		}
		return
	}
	// Each score is written to both lists and kept in one, since a branch could not be predicted.
	toNegative, toPositive := r.kinds[Negative].extend(negatives), r.kinds[Positive].extend(positives)
	next := 0 // of the positives
	for i, kind := range kinds {
		toNegative[i-next], toPositive[next] = scores[i*stride], scores[i*stride]
		next += int(kind)
	}
}

// Reversed returns the ranking of the negative rows above the positive ones, by the opposite scores.
func (r *Ranking) Reversed() *Ranking {
	reversed := &Ranking{[2]sample{Negative: r.kinds[Positive], Positive: r.kinds[Negative]}}
	for kind := range reversed.kinds {
		s := &reversed.kinds[kind]
		s.scores, s.weights = slices.Clone(s.scores), slices.Clone(s.weights)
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

// hasPlainRoom reports whether s can keep so many more rows, and has no weights.
func (s *sample) hasPlainRoom(rows int) bool { return rows <= s.most-s.seen && s.weights == nil }

// extend adds rows of weight 1, and returns the places of their scores and one more.
func (s *sample) extend(rows int) []float64 {
	if needed := s.seen + rows + 1; needed > cap(s.scores) { // Doubling copies less than append would.
		s.scores = append(make([]float64, 0, max(needed, min(2*s.seen, s.most))), s.scores...)
	}
	s.scores = s.scores[:s.seen+rows]
	s.seen += rows
	s.total += float64(rows)
	return s.scores[s.seen-rows : s.seen+1]
}

// add keeps a row by reservoir sampling: algorithm R of Vitter (1985).
func (s *sample) add(score, weight float64) {
	s.seen++
	s.total += weight
	if weight != 1 && s.weights == nil {
		s.weights = slices.Repeat([]float64{1}, len(s.scores))
	}
	if s.seen <= s.most {
		s.scores = append(s.scores, score)
		if s.weights != nil {
			s.weights = append(s.weights, weight)
		}
		return
	}
	if i, _ := bits.Mul64(random.Mix(uint64(s.seen)), uint64(s.seen)); i < uint64(s.most) {
		s.scores[i] = score
		if s.weights != nil {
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

// Areas returns the area under the ROC curve, in which a tie counts a half, and the average
// precision, Σ (Rₙ − Rₙ₋₁)·Pₙ over the distinct scores from the highest down. It reports false
// unless there are rows of both kinds.
func (r *Ranking) Areas() (auc, averagePrecision float64, ok bool) {
	if r.kinds[Positive].seen == 0 || r.kinds[Negative].seen == 0 {
		return 0, 0, false
	}
	positives, negatives := &r.kinds[Positive], &r.kinds[Negative]
	thresholds := newThresholds(positives)
	thresholds.place(negatives)
	var allHits, allAlarms float64 // the weights kept, summed in the order of the loop below
	for _, t := range slices.Backward(thresholds.steps) {
		allHits += t.positive
		allAlarms += t.above
		allAlarms += t.tied
	}
	// The rates are shares of the samples, and the totals weigh one kind against the other.
	prevalence := positives.total / (positives.total + negatives.total)
	var hits, alarms float64
	for _, t := range slices.Backward(thresholds.steps[1:]) {
		hits += t.positive
		alarms += t.above
		auc += t.positive * (1 - (alarms+t.tied/2)/allAlarms)
		alarms += t.tied
		precision := 1.0
		if alarms > 0 {
			right := prevalence * (hits / allHits)
			wrong := (1 - prevalence) * (alarms / allAlarms)
			precision = right / max(right+wrong, math.SmallestNonzeroFloat64)
		}
		averagePrecision += t.positive * precision
	}
	return auc / allHits, averagePrecision / allHits, true
}
