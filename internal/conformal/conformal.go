// Package conformal turns a model's errors on held-out rows into ranges that hold a given share of
// the targets. It is split conformal prediction (Papadopoulos et al., 2002), with each error divided
// by the spread that is expected of its row (Lei et al., 2018).
package conformal

import (
	"cmp"
	"math"
	"slices"
)

// A Row is one output of a row that the model did not learn from.
type Row struct {
	Target, Answer float64
	Spread         float64 // in proportion to the error that is expected
	Weight         float64
}

// A Band says how far from its answers the targets of one output lie. It is of fixed size, and is
// saved as it is.
type Band struct {
	// Floor is 0, unless a spread is relative to its answer. It is then added to the size of that.
	Floor float64

	// Power is how far the spreads are believed. An error over that power of its spread is a score. Above 1
	// it makes up for the restraint under which the spreads were learned.
	Power float64

	// Scores are the quantiles of the scores of so many Rows. The i-th leaves out exp(−i·step) of them,
	// so they lie closest together in the tail, where they are wanted.
	Rows   float64
	Scores [points]float64
}

const points, step = 64, 0.125

// A band chooses its Power from so many even steps up to the greatest, by its ranges at some levels.
const powerSteps, greatestPower = 24, 1.2

var judgedLevels = []float64{0.8, 0.95}

// Ranges that cover as well in the noisiest rows as in the others may be wider on average than constant
// ones. A Power is allowed only this much more width, which is about what the rows can tell.
const mostWidening = 1.04

// RelativeFloor is a Band's Floor, as a share of the mean answer.
const RelativeFloor = 0.01

// Calibrate returns the band for some rows, of which there is at least one.
func Calibrate(rows []Row, isRelative bool) Band {
	var b Band
	for _, r := range rows {
		if isRelative {
			b.Floor += RelativeFloor * math.Abs(r.Answer) / float64(len(rows))
		}
	}
	b.Add(rows)
	best := b
	constantWidths, least := b.judge(rows)
	for i := 1; i <= powerSteps; i++ {
		b.Power, b.Rows = greatestPower*float64(i)/powerSteps, 0
		b.Add(rows)
		widths, loss := b.judge(rows)
		isNarrow := slices.EqualFunc(widths, constantWidths, func(w, constant float64) bool { return w <= mostWidening*constant })
		if isNarrow && loss < least {
			best, least = b, loss
		}
	}
	return best
}

// judge returns the total width of the rows' ranges at each of the judged levels, and the interval score of
// Gneiting and Raftery (2007): the width, and a price for each miss.
func (b *Band) judge(rows []Row) (widths []float64, loss float64) {
	for _, level := range judgedLevels {
		score, width := b.Score(level), 0.0
		for _, r := range rows {
			reach := score * b.Unit(r.Answer, r.Spread)
			width += r.Weight * reach
			loss += r.Weight * (reach + max(math.Abs(r.Target-r.Answer)-reach, 0)/(1-level))
		}
		widths = append(widths, width)
	}
	return widths, loss
}

// Unit returns the error whose score is 1, for a row with this answer and spread.
func (b *Band) Unit(answer, spread float64) float64 {
	const least = 1e-6 // keeps every score finite
	spread = max(spread, least)
	if b.Floor > 0 {
		spread *= math.Abs(answer) + b.Floor
	}
	return math.Exp(b.Power * math.Log(spread))
}

// Score returns the score that a share of new rows stay within. The share is between 0 and 1.
func (b *Band) Score(level float64) float64 {
	place := -math.Log1p(-level) / step
	i := min(int(place), points-2)
	return b.Scores[i] + (place-float64(i))*(b.Scores[i+1]-b.Scores[i])
}

// A tally is a score, and how many rows have it.
type tally struct{ score, rows float64 }

// Add adds the scores of some rows to those that b stands for. Those count as a bounded number, so
// that the band can follow a change.
func (b *Band) Add(rows []Row) {
	const mostEarlier = 1000
	b.Rows = min(b.Rows, mostEarlier)
	var tallies []tally
	for i := 0; i < points && b.Rows > 0; i++ {
		share := math.Exp(-float64(i)*step) * -math.Expm1(-step)
		tallies = append(tallies, tally{b.Score(1 - math.Exp(-(float64(i)+0.5)*step)), b.Rows * share})
	}
	weight := 0.0
	for _, r := range rows {
		weight += r.Weight
	}
	for _, r := range rows {
		score := math.Abs(r.Target-r.Answer) / b.Unit(r.Answer, r.Spread)
		tallies = append(tallies, tally{score, r.Weight / weight * float64(len(rows))})
	}
	slices.SortFunc(tallies, func(a, b tally) int { return cmp.Compare(a.score, b.score) })
	b.Rows += float64(len(rows))
	b.setQuantiles(tallies)
}

// setQuantiles takes tallies in ascending order. A new score lies below the k-th of n with a chance of
// k/(n + 1). Beyond the last, the tail is taken to be exponential.
func (b *Band) setQuantiles(tallies []tally) {
	const tailLevel = 0.8 // the scores above this give the tail its length
	last := tallies[len(tallies)-1].score
	k, below, before := 0, 0.0, 0.0 // the next tally, the rows before it, and the last score of those
	for i := range b.Scores {
		rank := -math.Expm1(-float64(i)*step) * (b.Rows + 1)
		for ; k < len(tallies) && below+tallies[k].rows <= rank; k++ {
			below, before = below+tallies[k].rows, tallies[k].score
		}
		if k < len(tallies) {
			b.Scores[i] = before + (tallies[k].score-before)*min((rank-below)/min(tallies[k].rows, 1), 1)
			continue
		}
		reached, from := math.Log(b.Rows+1), min(-math.Log(1-tailLevel), math.Log(b.Rows+1)/2)
		length := (last - b.Scores[int(from/step)]) / (reached - from)
		b.Scores[i] = last + length*max(float64(i)*step-reached, 0)
	}
}

// IsSound reports whether b is a band that Calibrate could have made.
func (b *Band) IsSound() bool {
	isSize := func(v float64) bool { return v >= 0 && v <= math.MaxFloat64 }
	return isSize(b.Floor) && isSize(b.Power) && b.Power <= greatestPower && isSize(b.Rows) &&
		slices.IsSorted(b.Scores[:]) && isSize(b.Scores[0]) && isSize(b.Scores[points-1])
}
