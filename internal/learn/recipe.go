package learn

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/train"
)

// A recipe is one way to encode the columns and to train on them. The recipes are far apart
// on purpose: a blend of them reaches what lies between.
type recipe struct {
	name   string
	pieces int     // that a column of numbers is cut into, at most
	pilots int     // after which the relevance is taken
	focus  float64 // the power of that relevance in a column's energy

	isShallow bool // one hidden layer, twice as wide, where that can be merged
	grows     bool // with the effort; the others gain nothing from a closer fit

	rate                  float64
	batch                 int
	decay                 float64
	penalty               float64 // L2, for rows of weight 1
	dropout, inputDropout float64
	epochs                float64 // on a table of some thousands of rows
	leastSteps            float64 // on a small one

	doublings int // of its width, which the effort sets
}

var recipes = []recipe{
	{
		name: "selective", pieces: 16, pilots: 2, focus: 1, grows: true,
		rate: 0.01, batch: 64, decay: 0.45, dropout: 0.2, inputDropout: 0.05, epochs: 32, leastSteps: 640,
	},
	{
		name: "smooth", pilots: 2, focus: 1,
		rate: 0.01, batch: 32, decay: 2, dropout: 0.2, inputDropout: 0.05, epochs: 25, leastSteps: 600,
	},
	{
		name: "diffuse", pilots: 1, isShallow: true,
		rate: 0.004, batch: 32, decay: 3, dropout: 0.2, inputDropout: 0.35, epochs: 12, leastSteps: 300,
	},
	{
		name: "detailed", pieces: 32, pilots: 1, focus: 0.25, grows: true,
		rate: 0.008, batch: 64, decay: 0.55, dropout: 0.05, epochs: 35, leastSteps: 840,
	},
	{
		name: "cautious", pieces: 16, pilots: 1, focus: 0.5,
		rate: 0.01, batch: 32, decay: 1, penalty: 1, dropout: 0.25, inputDropout: 0.15, epochs: 12, leastSteps: 250,
	},
	{
		name: "close", pilots: 1, focus: 0.25, grows: true,
		rate: 0.015, batch: 64, decay: 0.12, epochs: 42, leastSteps: 1200,
	},
	{
		name: "sparse", pieces: 16, pilots: 2, focus: 1,
		rate: 0.01, batch: 32, decay: 0.6, dropout: 0.1, inputDropout: 0.15, epochs: 20, leastSteps: 400,
	},
	{
		name: "plain", isShallow: true,
		rate: 0.005, batch: 32, penalty: 0.6, dropout: 0.4, epochs: 18, leastSteps: 1100,
	},
}

// Strong decay leaves weight only on the columns that earn it, which is what a pilot measures.
var pilots = [2]recipe{
	{name: "pilot", pieces: 8, focus: 1, rate: 0.01, batch: 32, decay: 2, dropout: 0.15, epochs: 12, leastSteps: 300},
	{name: "pilot", pieces: 8, pilots: 1, focus: 1, rate: 0.01, batch: 32, decay: 3, dropout: 0.15, epochs: 12, leastSteps: 300},
}

// linkProbe is trained with each output that is open, to choose between them.
var linkProbe = recipe{name: "probe", pieces: 8, focus: 0.5, rate: 0.01, batch: 32, decay: 0.7, dropout: 0.05, epochs: 12, leastSteps: 300}

// spreadRecipe learns the size of the errors. It has no pieces, which would make its queries as dear as the answer's.
var spreadRecipe = recipe{name: "spread", focus: 2, rate: 0.01, batch: 32, decay: 1, dropout: 0.1, epochs: 10, leastSteps: 300}

// These say what an effort above 1 is spent on. The first four are powers of the effort.
const (
	growthPower   = 1.0  // the work of a recipe that grows
	calmingPower  = 0.35 // by which its rate falls
	memberPower   = 0.4  // the members
	evidencePower = 0.3  // the held-out rows

	// A recipe doubles its width each time that its work has grown so many times. The first time, it need
	// only grow by the cost of doing so. A wider network can spare more units to dropout.
	workPerDoubling, costOfDoubling = 8, 2.5
	dropoutPerDoubling              = 0.06

	// MostEffort is where more stops paying.
	MostEffort = 100
)

// The rounds of each stage. There are two of pilots.
const (
	pilotRounds, trialRounds, memberRounds = 5, 50, 40

	// Rounds is how many a call has, unless it ends early.
	Rounds = 2*pilotRounds + trialRounds + memberRounds

	// Members that are stopped sooner are no better than the trials.
	leastMemberRounds = 30
)

// The shares of the time left that a stage, blending, and training aside from the rounds may take.
const pilotTime, trainingTime, blendingTime, asideTime = 0.1, 0.9, 0.5, 0.5

const (
	firstWeightGain = 0.4 // on Glorot's weights, after the first layer
	firstSlotGain   = 2.5 // on the size of the inputs' first weights, under a penalty

	pilotWidth  = 32
	spreadWidth = 32
	pilotRows   = 8000  // the most that a pilot trains on
	trialRows   = 16000 // likewise a trial
	asideRows   = 4000  // and a network that is trained aside

	watchedRows = 2000    // of the validation rows, after each round
	screenCells = 1 << 20 // that the screen reads, or as many rows as are watched

	leastAffordable = 0.8  // of its steps, that a network must have time for
	leastTrained    = 0.85 // of the rows, that members must see
)

// The search for differences.
const (
	pairedColumns    = 100  // the most that are compared with each other
	pairRows         = 128  // that show whether two are related
	mostLeft         = 0.5  // of a column's spread, in the difference of a related pair
	unseenLeft       = 0.05 // below which a network sees next to nothing of the difference
	mostCandidates   = 128  // of the closest pairs, that are screened
	ratioRows        = 1024 // that give a candidate's ratio
	mostDifferences  = 16
	differencePieces = 32
)

// holdOutRule holds out as few folds as give enough rows to choose by.
func (l *learner) holdOutRule() holdout.Rule {
	const mostWeights = 1 << 20 // of one recipe's trials together
	rule := holdout.Rule{Parts: 5, MostRows: 10000, EnoughRows: int(1000 * l.spent(evidencePower))}
	rule.MostFolds = mostWeights / countWeights(l.layers(l.Rows.Inputs.Columns, l.width()))
	if l.hasRowsToSpare() {
		rule.Parts, rule.MostFolds = 10, 1
	}
	return rule
}

// hasRowsToSpare reports whether the trials see only a sample.
func (l *learner) hasRowsToSpare() bool { return len(l.Own()) > trialRows*5/4 }

// usualRows is the size of table that the recipes are stated for.
const usualRows = 4000

// settings makes a recipe suit some layers, and some rows of weight 1 out of all that there are.
func (r *recipe) settings(rows, all int, layers []int, mostEpochs int) (s train.Settings, steps float64) {
	// More rows hold more steps in a pass and need less restraint.
	const leastEpochs = 0.1 // as a share of the recipe's
	const mostBatch, leastShare = 256, 0.8
	plenty := math.Sqrt(max(1, float64(rows)/usualRows))
	s = train.Settings{
		Method:       optimize.MethodAdam,
		Rate:         r.rate,
		Momentum:     train.AdamMomentum,
		Schedule:     train.WarmCosine,
		BatchSize:    min(r.batch<<int(math.Round(math.Log2(plenty))), mostBatch, rows),
		WholeBatches: true,
		L2:           r.penalty,
		Decay:        r.decay / plenty,
		Dropout:      r.dropout,
		InputDropout: r.inputDropout,
	}
	perEpoch := float64(rows) / float64(s.BatchSize)
	share := max(leastShare, float64(rows)/float64(all)) // so a trial takes as many passes as a member
	steps = max(r.epochs*max(1/plenty, leastEpochs)*perEpoch, r.leastSteps*share)
	if mostEpochs > 0 {
		steps = min(steps, float64(mostEpochs)*perEpoch)
	}

	// Layers that the caller fixed may be too narrow to spare units, or so large that the
	// moves of their weights add up.
	if hidden := layers[1 : len(layers)-1]; len(hidden) > 0 {
		if slices.Min(hidden) < 32 {
			s.Dropout = 0
		}
		if r.isShallow && len(hidden) == 1 {
			s.Rate *= 2
		}
		s.Rate /= max(1, float64(slices.Max(hidden))/128) * max(1, float64(len(hidden))/3)
	}
	return s, math.Ceil(steps)
}

// width returns the units in each hidden layer of a trial or a member.
func (l *learner) width() int {
	switch rows := len(l.Rows.Rows); {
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
	most := 5.0
	if len(l.Rows.Rows) < 150 {
		most = 4
	}
	most = min(float64(max(500/len(l.columns), 2)), most) // on a wide table, each adds much to the first layer

	// Side by side, the members have a weight for each source and each unit of the layer before.
	const mostUnits, mostFirstWeights = 2560, 1 << 25
	sources := 0
	for _, c := range l.columns {
		sources += max(len(c.counts), 1)
	}
	room := min(mostUnits, mostFirstWeights/sources) / (l.width() << max(1, l.doublings()))
	return max(1, min(int(math.Round(most*l.spent(memberPower))), room))
}

// layers returns the units of a network whose hidden layers, unless fixed, are so wide.
func (l *learner) layers(inputs, width int) []int {
	hidden := l.Hidden
	if hidden == nil {
		hidden = slices.Repeat([]int{width}, len(l.Spec.Functions)-1)
	}
	return slices.Concat([]int{inputs}, hidden, []int{l.Rows.Targets.Columns})
}

func countWeights(layers []int) (count int) {
	for i, units := range layers[1:] {
		count += (1 + layers[i]) * units
	}
	return count
}
