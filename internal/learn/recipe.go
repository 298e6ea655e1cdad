package learn

import (
	"math"
	"slices"
)

// A recipe is one way to encode the columns and to train on them. The recipes are far apart
// on purpose: a blend of them reaches what lies between.
type recipe struct {
	name   string
	pieces int     // that a column of numbers is cut into, at most
	pilots int     // after which the relevance is taken
	focus  float64 // the power of that relevance in a column's energy

	decay, dropout float64
	penalty        float64 // L2, for rows of weight 1
	isShallow      bool    // one hidden layer, twice as wide, where that can be merged
	epochs         float64 // on a table of some thousands of rows
	leastSteps     float64 // on a small one
}

var recipes = []recipe{
	{name: "selective", pieces: 16, pilots: 2, focus: 1, decay: 0.7, dropout: 0.15, epochs: 20, leastSteps: 400},
	{name: "smooth", pilots: 1, focus: 1, decay: 2, dropout: 0.2, epochs: 25, leastSteps: 600},
	{name: "cautious", pieces: 16, pilots: 1, decay: 1.5, dropout: 0.25, epochs: 12, leastSteps: 250},
	{name: "detailed", pieces: 32, pilots: 1, focus: 0.25, decay: 0.3, dropout: 0.05, epochs: 50, leastSteps: 1200},
	{name: "close", pilots: 1, focus: 0.5, decay: 0.15, epochs: 70, leastSteps: 2000},
	{name: "plain", isShallow: true, penalty: 1.5, dropout: 0.1, epochs: 25, leastSteps: 1600},
}

// Strong decay leaves weight only on the columns that earn it, which is what a pilot measures.
var pilots = [2]recipe{
	{name: "pilot", pieces: 8, focus: 1, decay: 2, dropout: 0.15, epochs: 12, leastSteps: 300},
	{name: "pilot", pieces: 8, pilots: 1, focus: 1, decay: 3, dropout: 0.15, epochs: 12, leastSteps: 300},
}

const pilotWidth = 32

// usualRows is the size of table that the recipes are stated for.
const usualRows = 4000

// A schedule is a recipe made to suit some rows and layers.
type schedule struct {
	steps, batchSize     int
	rate, decay, dropout float64
}

func (r *recipe) schedule(rows int, layers []int, mostEpochs int) schedule {
	// More rows hold more steps in a pass and need less restraint.
	const leastEpochs = 0.1 // as a share of the recipe's
	plenty := math.Sqrt(max(1, float64(rows)/usualRows))
	s := schedule{batchSize: min(32<<min(int(math.Round(math.Log2(plenty))), 3), rows), rate: 0.01, decay: r.decay / plenty, dropout: r.dropout}
	perEpoch := float64(rows) / float64(s.batchSize)
	steps := max(r.epochs*max(1/plenty, leastEpochs)*perEpoch, r.leastSteps)
	if mostEpochs > 0 {
		steps = min(steps, float64(mostEpochs)*perEpoch)
	}
	s.steps = int(math.Ceil(steps))

	// Layers that the caller fixed may be too narrow to spare units, or so large that the
	// moves of their weights add up.
	if hidden := layers[1 : len(layers)-1]; len(hidden) > 0 {
		if slices.Min(hidden) < 32 {
			s.dropout = 0
		}
		if r.isShallow && len(hidden) == 1 {
			s.rate *= 2
		}
		s.rate /= max(1, float64(slices.Max(hidden))/128) * max(1, float64(len(hidden))/3)
	}
	return s
}

// width returns the units in each hidden layer of a trial or a member.
func (l *learner) width() int {
	switch rows := len(l.Train.Rows); {
	case rows < 250:
		return 32
	case rows < 500:
		return 48
	}
	return 64
}

// mostMembers returns how many members a query can afford.
func (l *learner) mostMembers() int {
	if l.Hidden != nil {
		return 1
	}
	most := 4
	if len(l.Train.Rows) < 150 {
		most = 3
	}
	return min(max(500/len(l.columns), 2), most) // on a wide table, each adds much to the first layer
}

// layers returns the units of a network whose hidden layers, unless fixed, are so wide.
func (l *learner) layers(inputs, width int) []int {
	hidden := l.Hidden
	if hidden == nil {
		hidden = slices.Repeat([]int{width}, len(l.Functions)-1)
	}
	return slices.Concat([]int{inputs}, hidden, []int{l.Train.Targets.Columns})
}

func countWeights(layers []int) (count int) {
	for i, units := range layers[1:] {
		count += (1 + layers[i]) * units
	}
	return count
}
