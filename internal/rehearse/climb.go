package rehearse

import (
	"context"
	"math/rand/v2"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// A class that several cells mark together hardly ever comes up among drawn rows, and would be
// forgotten. So where a class has under a part of an even share, rows climb towards it: in each round
// they draw some cells anew, and keep those if the network then finds the class likelier.
const leastPart, climbingRounds, redrawnShare = 0.5, 60, 0.1

// goals returns the class that each of the first rows of s is to climb towards.
func goals(s *engine.Samples) (classes []int) {
	shares, _ := s.MeanTarget(prepare.Scale{})
	for class, share := range shares {
		for range int((leastPart/float64(len(shares)) - share) * float64(len(s.Rows))) {
			classes = append(classes, class)
		}
	}
	return classes[:min(len(classes), len(s.Rows))]
}

// climb moves some of the answered rows of s, whose targets are the chances of classes.
func (p Past) climb(ctx context.Context, pool *parallel.Pool, s *engine.Samples, drawers []drawer, r *rand.Rand) {
	classes := goals(s)
	if len(classes) == 0 {
		return
	}
	rows := s.Rows[:len(classes)]
	moves := &engine.Samples{
		Inputs: prepare.NewTable(make([]float64, len(rows)*len(drawers)), len(rows), len(drawers)),
		Rows:   span.Indexes(len(rows)),
	}
	for range climbingRounds {
		for i, row := range rows {
			cells := moves.Inputs.Stored(i)
			copy(cells, s.Inputs.Stored(row))
			for range max(int(redrawnShare*float64(len(cells))), 1) {
				j := r.IntN(len(cells))
				cells[j] = drawers[j].alone(r)
			}
		}
		if !p.answer(ctx, pool, moves) {
			return
		}
		for i, row := range rows {
			class := classes[i]
			if moves.Targets.Stored(i)[class] > s.Targets.Stored(row)[class] {
				copy(s.Inputs.Stored(row), moves.Inputs.Stored(i))
				copy(s.Targets.Stored(row), moves.Targets.Stored(i))
			}
		}
	}
}
