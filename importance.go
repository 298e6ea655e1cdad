package backprop

import (
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// Importance returns, for each of the network's inputs in its own order, how much
// Metrics.Loss on data rises when that raw column is shuffled among the rows. It matches
// columns as [Network.Evaluate] does. Categories and gaps move like any other value, and
// rows count by their weight. The same network and data give the same figures.
//
// An input that the network does not rely on scores near zero, perhaps just below. Of two
// inputs that say the same, each may score little. Use rows that the network was not fitted
// to: on its own rows, noise that it has learned by heart scores too.
func (n *Network) Importance(data Dataset) ([]float64, error) {
	m, err := n.pin()
	if err != nil {
		return nil, err
	}
	defer m.unpin()
	cfg, samples, err := m.samplesToScore(data)
	if err != nil {
		return nil, err
	}
	// Few rows are shuffled many times, to bring the luck of the draw down to a few per cent.
	const leastSwaps = 1 << 12
	repeats := span.CeilDiv(leastSwaps, len(samples.Rows))
	rows := slices.Repeat(samples.Rows, repeats)

	pool := parallel.New(0)
	defer pool.Stop()
	rises, err := m.engine.SwapLosses(pool, samples, rows, drawDonors(samples, len(rows)))
	if err != nil {
		return nil, m.explainScoring(cfg, err)
	}
	for j := range rises {
		if rises[j] /= float64(repeats); !isFinite(rises[j]) {
			return nil, errTooLargeToScore
		}
	}
	return rises, nil
}

// drawDonors returns so many rows of s in random order, each as often as its weight deserves.
// It takes them at even steps through the total weight, so equal weights give a permutation.
func drawDonors(s *engine.Samples, count int) []int {
	donors, place, passed := make([]int, count), 0, 0.0
	for i := range donors {
		for step := (float64(i) + 0.5) / float64(count) * s.Weight; place < len(s.Rows)-1 && passed+s.RowWeight(s.Rows[place]) <= step; place++ {
			passed += s.RowWeight(s.Rows[place])
		}
		donors[i] = s.Rows[place]
	}
	random.Shuffle(donors, 0)
	return donors
}
