package score

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/ranking"
)

// These limits bound the memory of a Card.
const (
	MostConfused     = 1 << 12 // classes
	mostRanked       = 1 << 7  // outputs; with more, each one's sample would be too small
	mostRankedScores = 1 << 19
)

// Classes scores outputs that stand for classes. Whether they are independent flags instead shows only
// in the rows, so both are counted.
type Classes struct {
	ByClass   []Tally
	Confusion [][]float64 // nil if there are too many classes
	Outputs   []Flag
	AllBits   float64 // the weight of the rows whose flags are all right

	MayBeFlags bool // is set by the caller
	AreFlags   bool // some row has other than one target on, and they do not sum to 1

	winner func(outputs []float64) int
}

// A Tally holds the weight of the rows where a class or flag is the truth, the answer, and both.
type Tally struct{ Truths, Answers, Hits float64 }

// A Flag scores one output by itself, as on above a half.
type Flag struct {
	Tally                    // only if the outputs may be flags
	Ranking *ranking.Ranking // nil if there are too many outputs, or once a target is neither on nor off
	truths  []uint8          // scratch for a block
}

// NewClasses returns empty scores. winner returns the class that a row of answers or targets stands for.
func NewClasses(classes, outputs int, winner func([]float64) int) *Classes {
	c := &Classes{ByClass: make([]Tally, classes), Outputs: make([]Flag, outputs), winner: winner}
	if classes <= MostConfused {
		for range classes {
			c.Confusion = append(c.Confusion, make([]float64, classes))
		}
	}
	most := mostRankedScores / outputs
	if outputs <= 2 {
		most = math.MaxInt
	}
	if outputs <= mostRanked {
		for j := range c.Outputs {
			c.Outputs[j].Ranking = ranking.New(most)
		}
	}
	return c
}

// Bit returns 1 above a half, and otherwise 0. Its callers compute with that, since a branch
// on it could not be predicted.
func Bit(v float64) int {
	if v > 0.5 {
		return 1
	}
	return 0
}

// addOutput scores output j of a block by itself.
func (c *Classes) addOutput(b Block, j int) {
	f, outputs := &c.Outputs[j], b.outputs()
	if f.Ranking == nil && !c.MayBeFlags {
		return
	}
	f.truths = slices.Grow(f.truths[:0], len(b.Weights))
	truths := f.truths[:len(b.Weights)]
	for i := range truths {
		target := b.Targets[i*outputs+j]
		truths[i] = uint8(Bit(target))
		if math.Abs(target-0.5) < 0.25 {
			f.Ranking = nil
		}
	}
	if f.Ranking != nil {
		weights := b.Weights
		if b.isUnweighted {
			weights = nil
		}
		f.Ranking.Add(b.Answers[j:], outputs, weights, truths)
	}
	if !c.MayBeFlags {
		return
	}
	tally := f.Tally
	for i, weight := range b.Weights {
		truth, answer := float64(truths[i]), float64(Bit(b.Answers[i*outputs+j]))
		tally.Truths += weight * truth
		tally.Answers += weight * answer
		tally.Hits += weight * truth * answer
	}
	f.Tally = tally
}

// addRows scores what depends on all the outputs of a row.
func (c *Classes) addRows(b Block) {
	const slack = 1e-3 // for shares that were rounded
	outputs := b.outputs()
	for i, weight := range b.Weights {
		answers, targets := b.Answers[i*outputs:][:outputs], b.Targets[i*outputs:][:outputs]
		on, wrong := 0, 0
		for j, target := range targets {
			on += Bit(target)
			wrong |= Bit(target) ^ Bit(answers[j])
		}
		c.AllBits += [2]float64{weight, 0}[wrong]
		if c.MayBeFlags && on != 1 && math.Abs(kernel.Sum(targets)-1) > slack {
			c.AreFlags = true
		}
		if !c.AreFlags {
			c.addClass(c.winner(targets), c.winner(answers), weight)
		}
	}
}

func (c *Classes) addClass(truth, answer int, weight float64) {
	c.ByClass[truth].Truths += weight
	c.ByClass[answer].Answers += weight
	if truth == answer {
		c.ByClass[truth].Hits += weight
	}
	if c.Confusion != nil {
		c.Confusion[truth][answer] += weight
	}
}

// Rankings returns each output's ranking, or nil unless all have one.
func (c *Classes) Rankings() []*ranking.Ranking {
	var all []*ranking.Ranking
	for _, flag := range c.Outputs {
		if flag.Ranking == nil {
			return nil
		}
		all = append(all, flag.Ranking)
	}
	return all
}

// MeanAreas returns the mean AUC and average precision of the rankings that have rows of both kinds,
// or zeros if none has.
func (c *Card) MeanAreas(pool *parallel.Pool, rankings []*ranking.Ranking) (auc, averagePrecision float64) {
	aucs, precisions, counts := make([]float64, len(rankings)), make([]float64, len(rankings)), make([]float64, len(rankings))
	work := int64(c.Rows) * int64(len(rankings)) * 2 * workPerValue
	pool.Run(pool.WorkersFor(work, parallel.WorkPerHelper), len(rankings), func(_, j int) {
		var ok bool
		aucs[j], precisions[j], ok = rankings[j].Areas()
		if ok {
			counts[j] = 1
		}
	})
	count := max(1, kernel.Sum(counts))
	return kernel.Sum(aucs) / count, kernel.Sum(precisions) / count
}
