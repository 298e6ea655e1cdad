package ranking

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type row struct {
	score, weight float64
	positive      bool
}

func areasOf(rows []row, most int) (auc, averagePrecision float64, ok bool) {
	r := New(most)
	for part := range slices.Chunk(rows, 7) {
		var scores, weights []float64
		var kinds []uint8
		for _, row := range part {
			scores = append(scores, row.score, math.NaN())
			weights = append(weights, row.weight)
			kinds = append(kinds, map[bool]uint8{false: Negative, true: Positive}[row.positive])
		}
		if slices.Min(weights) == 1 && slices.Max(weights) == 1 {
			weights = nil
		}
		r.Add(scores, 2, weights, kinds)
	}
	return r.Areas()
}

// byPairs works from the definitions: the chance that a positive row outranks a negative
// one, and the mean precision at a positive row's score.
func byPairs(rows []row) (auc, averagePrecision float64) {
	var pairs, positives float64
	for _, a := range rows {
		if !a.positive {
			continue
		}
		var hits, all float64
		for _, b := range rows {
			if b.score >= a.score {
				if all += b.weight; b.positive {
					hits += b.weight
				}
			}
			if !b.positive {
				if pairs += a.weight * b.weight; a.score > b.score {
					auc += a.weight * b.weight
				} else if a.score == b.score {
					auc += a.weight * b.weight / 2
				}
			}
		}
		positives, averagePrecision = positives+a.weight, averagePrecision+a.weight*hits/all
	}
	return auc / pairs, averagePrecision / positives
}

func TestAreasMatchTheirDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		rows, levels := make([]row, 1+r.IntN(80)), float64(1+r.IntN(30))
		for i := range rows {
			rows[i] = row{math.Round(r.NormFloat64() * levels / 4), 1, r.IntN(3) == 0} // with ties, and both zeros
			if trial%3 == 0 {                                                          // Most scores then crowd into one bucket.
				rows[i].score = 1 + math.Exp(8*rows[i].score-30)
			}
			if trial%2 == 0 && r.IntN(3) == 0 {
				rows[i].weight = math.Exp(3 * r.NormFloat64())
			}
		}
		auc, precision, ok := areasOf(rows, len(rows))
		wantAUC, wantPrecision := byPairs(rows)
		if ok == math.IsNaN(wantAUC) || ok && !(math.Abs(auc-wantAUC)+math.Abs(precision-wantPrecision) < 1e-11) {
			t.Fatalf("got %v, %v, %v; want %v, %v for %v", auc, precision, ok, wantAUC, wantPrecision, rows)
		}
	}
}

func TestASampleIsCloseEvenForSortedRowsOfARareClass(t *testing.T) {
	r, rows := rand.New(rand.NewPCG(3, 4)), make([]row, 100000)
	for i := range rows {
		share := float64(i) / float64(len(rows))
		rows[i] = row{share, 1 + share, r.Float64() < 0.2*math.Pow(share, 8)}
	}
	wantAUC, wantPrecision, _ := areasOf(rows, len(rows))
	if auc, precision, _ := areasOf(rows, 4096); math.Abs(auc-wantAUC) > 0.01 || math.Abs(precision-wantPrecision) > 0.02 || auc == wantAUC {
		t.Errorf("got %v, %v; want about %v, %v", auc, precision, wantAUC, wantPrecision)
	}
}
