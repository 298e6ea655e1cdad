// Package learn trains several small networks on a table and merges them into one.
//
// It works in three stages. Pilots find how much each column matters. Trials train each
// recipe without some rows, and their answers for those rows give each recipe its weight in
// a blend, which also calibrates it. Members then train on all rows, by the recipes that
// have weight. docs/learn.md describes the method.
package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/train"
)

// A Problem is a table to learn, and the limits on doing so. Zero turns a limit off.
type Problem struct {
	// An input is a finite number, or the index of a category; NaN is a gap. The targets
	// are in the units of the output. Neither table has an Arrange. Validation may be nil.
	Train, Validation *engine.Samples
	Categories        []int // how many each column has; 0 for a column of numbers

	// Knots is nil if the inputs' scale was learned. Otherwise that scale is the caller's, and
	// this holds the only knots that each column may have.
	Knots [][]float64

	// Folds deals some rows of Train, ascending, into at most k folds to hold out. It gives
	// none if held-out rows would say nothing.
	Folds func(rows []int, k int) [][]int

	Functions []kernel.Function // of each layer; the last is Identity, Sigmoid or Softmax
	Leak      float64
	Hidden    []int // the units of each hidden layer, or nil to choose them
	Seed      uint64

	Epochs, Patience int // Epochs bounds each network's passes, and Patience counts rounds
	TargetLoss       float64
	Deadline         time.Time
	Progress         func(train.Epoch) bool // called after each round
}

// A Result is the merged network, and how it came about. Its history has an entry for each
// round, and its two final losses are left for the caller to measure.
type Result struct {
	train.Result
	Model
	Recipes []Share

	// HeldOut has the blend's loss on each of some rows that it was not trained on, times the
	// row's share of their weight, and Constant that of the best constant answer. Both are
	// nil if the call was stopped sooner.
	HeldOut, Constant []float64
}

// ErrTooFewRows says that no rows can be held out.
var ErrTooFewRows = errors.New("no rows can be held out")

// A Share is a recipe's part in the result.
type Share struct {
	Name    string
	Members int
	Weight  float64
}

// The rounds of each stage. There are two of pilots.
const (
	pilotRounds, trialRounds, memberRounds = 5, 50, 40

	// Rounds is how many a call has, unless it ends early.
	Rounds = 2*pilotRounds + trialRounds + memberRounds
)

const (
	pilotRows = 8000  // the most that a pilot trains on
	trialRows = 16000 // likewise a trial

	watchedRows = 2000    // of the validation rows, after each round
	screenCells = 1 << 20 // that the screen reads, or as many rows as are watched
)

// A learner carries out one Problem.
type learner struct {
	Problem
	ctx     context.Context
	pool    *parallel.Pool
	columns []column
	task    *task
	watched []int // the validation rows that each round scores
	result  Result
	kept    int     // encoded values, in all
	made    uint64  // networks so far, which gives each its seed
	speed   float64 // multiply-adds a second, once known
	hurried bool    // the deadline has cost some steps
}

// A split is some rows to train on and some held out, with what pilots found on the former.
type split struct {
	train, heldOut []int
	found          findings
}

// findings holds the columns' relevance before the pilots, and after each.
type findings [1 + len(pilots)]relevance

// Run solves a problem. Its error is that of ctx, ErrTooFewRows, train.ErrLate or a
// train.Divergence.
func Run(ctx context.Context, pool *parallel.Pool, p Problem) (Result, error) {
	l := &learner{Problem: p, ctx: ctx, pool: pool}
	l.task = newTask(p.Train, p.Functions[len(p.Functions)-1])
	splits := l.splits()
	if splits == nil {
		return Result{}, ErrTooFewRows
	}
	timed, cancel := train.WithDeadline(ctx, p.Deadline)
	defer cancel()
	if l.describeColumns(timed); timed.Err() != nil {
		return Result{}, cmp.Or(ctx.Err(), train.ErrLate)
	}
	if p.Validation != nil {
		l.watched = l.sample(p.Validation.Rows, watchedRows)
	}
	best, err := l.solve(splits)
	if err != nil {
		return Result{}, err
	}
	if l.result.Stop == 0 {
		if l.result.Stop = train.EpochsDone; l.hurried {
			l.result.Stop = train.TimeUp
		}
	}
	l.result.Model, l.result.Recipes = best.merge(l.columns, len(p.Functions)), best.shares()
	return l.result, nil
}

// solve runs the stages, and returns the best that it has when they end or are stopped.
func (l *learner) solve(splits []*split) (*ensemble, error) {
	pilot, err := l.runPilots(splits)
	if err != nil || l.result.Stop != 0 {
		return pilot, err
	}
	trials, answers, err := l.runTrials(splits)
	if err != nil {
		return nil, err
	}
	if answers == nil {
		return pilot, nil
	}

	// The trials of the first split are a result already, should the members not be finished.
	chosen := l.blend(answers, l.mostMembers())
	fallback := l.newEnsemble(trials[:len(recipes)], chosen.weights, chosen.offsets)
	if l.result.Stop != 0 {
		return fallback, nil
	}
	return l.runMembers(splits, chosen, fallback)
}

// splits holds out as few folds as give enough rows to choose by.
func (l *learner) splits() (splits []*split) {
	const (
		enoughRows, enoughRare = 500, 60 // rare: not of the commonest class
		mostHeldOut            = 10000
		mostWeights            = 1 << 20 // of one recipe's trials together
	)
	rows, k := l.Train.Rows, 5
	if l.hasRowsToSpare() {
		k = 10
	}
	most := mostWeights / countWeights(l.layers(len(l.Categories), l.width()))
	wanted := max(enoughRows, enoughRare/l.task.rareShare)
	held := 0
	for _, fold := range l.Folds(l.sample(rows, k*mostHeldOut), k) {
		splits = append(splits, &split{train: without(rows, fold), heldOut: fold})
		if held += len(fold); float64(held) >= wanted || len(splits) >= most || l.hasRowsToSpare() {
			break
		}
	}
	return splits
}

// hasRowsToSpare reports whether the trials see only a sample. Their calibration would not
// suit members that see far more, so these too leave the held-out rows alone.
func (l *learner) hasRowsToSpare() bool { return len(l.Train.Rows) > trialRows*5/4 }

// runPilots sets the findings of each split. The second pilot starts from what the first
// found, and so sharpens it.
func (l *learner) runPilots(splits []*split) (last *ensemble, err error) {
	for _, s := range splits {
		s.found[0] = l.screen(l.sample(s.train, min(max(screenCells/len(l.columns), watchedRows), trialRows)))
	}
	for i := range pilots {
		var members []*member
		for _, s := range splits {
			members = append(members, l.newMember(&pilots[i], l.sample(s.train, pilotRows), s.found, pilotWidth))
		}
		pilot := l.newEnsemble(members[:1], []float64{1}, l.task.constant)
		if err := l.runStage(stage{members: members, shown: pilot, rounds: pilotRounds, timeShare: 0.1}); err != nil || l.result.Stop != 0 {
			return cmp.Or(last, pilot), err // a finished one, if there is one
		}
		last = pilot
		for j, s := range splits {
			s.found[1+i] = members[j].relevance()
		}
	}
	return last, nil
}

// runTrials trains every recipe on every split. Its answers are nil if it was stopped so soon
// that the pilots are better.
func (l *learner) runTrials(splits []*split) ([]*member, *answers, error) {
	var trials []*member
	for _, s := range splits {
		rows := l.sample(s.train, trialRows)
		for i := range recipes {
			trials = append(trials, l.newMember(&recipes[i], rows, s.found, l.width()))
		}
	}
	even := slices.Repeat([]float64{1 / float64(len(recipes))}, len(recipes))
	before := l.result.Epochs
	err := l.runStage(stage{members: trials, shown: l.newEnsemble(trials[:len(recipes)], even, l.task.constant), rounds: trialRounds, timeShare: 0.9})
	if err != nil || l.result.Epochs-before < pilotRounds {
		return nil, nil, err
	}
	answers := l.task.newAnswers(len(recipes))
	for i, s := range splits {
		answers.add(trials[i*len(recipes):][:len(recipes)], l.Train, s.heldOut)
	}
	return trials, answers, nil
}

// runMembers trains so many members by each recipe, which share that recipe's weight.
func (l *learner) runMembers(splits []*split, chosen blend, fallback *ensemble) (*ensemble, error) {
	rows := l.Train.Rows
	if l.hasRowsToSpare() {
		rows = splits[0].train
	}
	var found findings
	for i := range found {
		found[i] = make(relevance, len(l.columns))
		for _, s := range splits {
			for j, r := range s.found[i] {
				found[i][j] += r / float64(len(splits))
			}
		}
	}
	var members []*member
	var shares []float64
	for i, count := range chosen.counts {
		for range count {
			members = append(members, l.newMember(&recipes[i], rows, found, l.width()))
			shares = append(shares, chosen.weights[i]/float64(count))
		}
	}
	all := l.newEnsemble(members, shares, chosen.offsets)
	final := stage{members: members, shown: all, rounds: memberRounds, timeShare: 0.9, isLast: true}

	// Members that get less training than the trials did would be no better.
	if l.pace(final.work(), train.ShareOf(l.Deadline, final.timeShare))*float64(len(rows)) < 0.8*float64(len(fallback.members[0].order)) {
		l.hurried = true
		return fallback, nil
	}
	before := l.result.Epochs
	if err := l.runStage(final); err != nil {
		return nil, err
	}
	if stop := l.result.Stop; (stop == train.Stopped || stop == train.TimeUp) && l.result.Epochs-before < memberRounds*3/4 {
		return fallback, nil
	}
	// While the rate is high the loss wavers, so patience may run out before the members are good.
	if l.result.Stop == train.NoImprovement && fallback.meanLoss(l.Validation, l.watched) < all.meanLoss(l.Validation, l.watched) {
		return fallback, nil
	}
	if l.hasRowsToSpare() && l.result.Stop != train.TargetReached {
		answers := l.task.newAnswers(len(members))
		answers.add(members, l.Train, splits[0].heldOut)
		again := l.blend(answers, 0)
		all = l.newEnsemble(members, again.weights, again.offsets)
	}
	return all, nil
}

// blend is answers.blend, noting the losses in the result.
func (l *learner) blend(a *answers, seats int) blend {
	b := a.blend(seats)
	l.result.Constant = a.losses(make([]float64, len(b.weights)))
	a.offsets = b.offsets
	l.result.HeldOut = a.losses(b.weights)
	return b
}

// sample returns at most so many of the rows, in ascending order.
func (l *learner) sample(rows []int, most int) []int {
	if len(rows) <= most {
		return rows
	}
	rows = slices.Clone(rows)
	random.Shuffle(rows, l.Seed)
	slices.Sort(rows[:most])
	return rows[:most]
}

// without returns the rows that are not in part. Both ascend.
func without(rows, part []int) []int {
	rest := make([]int, 0, len(rows)-len(part))
	for _, row := range rows {
		if len(part) > 0 && part[0] == row {
			part = part[1:]
		} else {
			rest = append(rest, row)
		}
	}
	return rest
}
