// Package learn is the policy of Learn: it trains several small networks on a table, and merges
// them into one.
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

	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/train"
)

// A Problem is a table to learn, and the limits on doing so.
type Problem struct {
	// An input is a finite number, or the index of a category; NaN is a gap. The targets are in the
	// units of the output, and no table has an Arrange. Of the Spec, only the functions and the loss
	// count: the last function is Identity, Exp, Sigmoid or Softmax.
	holdout.Task
	Categories []int // how many each column has; 0 for a column of numbers

	// Knots is nil if the inputs' scale was learned. Otherwise that scale is the caller's, and
	// this holds the only knots that each column may have.
	Knots [][]float64

	// Differences has one for each further column, after those of Categories. Such a column holds the
	// position of a row among the knots.
	Differences []prepare.Difference

	// Zeros is nil unless the answers stop at zero. It then has the target that stands for zero, by output.
	Zeros []float64

	Hidden []int // the units of each hidden layer, or nil to choose them

	train.Limits     // they count rounds
	Epochs       int // the most passes of each network; zero: no limit
	Restarts     int
	Effort       float64 // as a multiple of the usual work; zero is 1
}

// A Result is the merged network, and how it came about. Its history has an entry for each
// round, and its two final losses are left for the caller to measure.
type Result struct {
	train.Result
	Model
	Recipes []Share
	Verdict holdout.Verdict // on the blend; zero if the call was stopped sooner
	Errors  *Errors         // nil unless the targets are numbers
}

// ErrTooFewRows says that no rows can be held out.
var ErrTooFewRows = errors.New("no rows can be held out")

// A Share is a recipe's part in the result.
type Share struct {
	Name    string
	Members int
	Weight  float64
}

// A learner carries out one Problem.
type learner struct {
	Problem
	ctx      context.Context
	pool     *parallel.Pool
	columns  []column
	baseline *holdout.Baseline
	held     *holdout.HoldOut
	watched  *holdout.HoldOut // the validation rows that each round scores, if there are any
	found    []findings       // by fold
	jury     jury             // the last that the held-out rows have judged
	result   Result
	made     uint64  // networks so far, which gives each its seed
	speed    float64 // multiply-adds a second, once known
	hurried  bool    // the deadline has cost some steps
}

// findings holds the columns' relevance before the pilots, and after each.
type findings [1 + len(pilots)]relevance

// Run solves a problem. Its error is that of ctx, ErrTooFewRows, train.ErrLate or a
// train.Divergence.
func Run(ctx context.Context, pool *parallel.Pool, p Problem) (Result, error) {
	l := &learner{Problem: p, ctx: ctx, pool: pool, baseline: p.Baseline()}
	if err := l.setUp(); err != nil {
		return Result{}, err
	}
	best, err := l.runStart()
	for start := 0; start < p.Restarts && err == nil && best.Stop == train.EpochsDone; start++ {
		next, err := l.runStart()
		if err != nil && err != train.ErrLate {
			return Result{}, err
		}
		stop := cmp.Or(next.Stop, train.TimeUp)
		if stop == train.TargetReached || stop == train.EpochsDone && next.Verdict.Loss < best.Verdict.Loss {
			best = next
		}
		best.Stop = stop
	}
	return best, err
}

// setUp holds rows out, and describes the columns.
func (l *learner) setUp() (err error) {
	timed, cancel := train.WithDeadline(l.ctx, l.Deadline)
	defer cancel()
	l.held, err = l.HoldOut(timed, l.baseline, l.holdOutRule())
	if l.held == nil && err == nil {
		return ErrTooFewRows
	}
	l.describeColumns(timed)
	if timed.Err() != nil {
		return cmp.Or(l.ctx.Err(), train.ErrLate)
	}
	if v := l.Validation; v != nil {
		l.watched = l.Holding(l.baseline, v.Use(l.Spec, random.Spread(v.Rows, watchedRows)))
	}
	return nil
}

// runStart runs the stages from new random weights, and merges the best that it has when they end
// or are stopped.
func (l *learner) runStart() (Result, error) {
	l.result = Result{}
	best, err := l.runStages()
	if err != nil {
		return Result{}, err
	}
	if l.result.Stop == 0 || l.result.Stop == train.EpochsDone && l.hurried {
		l.result.Stop = train.TimeUp
	}
	if l.baseline.Output == kernel.Exp && l.Patience == 0 && l.result.Stop != train.TargetReached { // those keep what they scored
		rows := l.Holding(l.baseline, l.Rows.Use(l.Spec, random.Spread(l.Rows.Rows, trialRows)))
		best.Offsets = rows.MatchTotals(l.ask(best.members, rows, 0), best.Blend)
	}
	l.result.Model = best.merge(l.columns, len(l.Spec.Functions))
	l.result.Recipes = best.shares()
	if l.baseline.IsNumeric() {
		l.result.Errors = l.findErrors()
	}
	return l.result, l.ctx.Err()
}

func (l *learner) runStages() (*ensemble, error) {
	pilot, err := l.runPilots()
	if err != nil || l.result.Stop != 0 {
		return pilot, err
	}
	trials, err := l.runTrials()
	if err != nil || trials == nil {
		return pilot, err
	}

	// The trials of the first fold are a result already, should the members not be finished.
	blend, counts, err := l.blend(trials, l.mostMembers())
	if err != nil {
		return nil, err
	}
	fallback := newEnsemble(trials[0], blend)
	if l.result.Stop != 0 {
		return fallback, nil
	}
	var members []*member
	shared := holdout.Blend{Offsets: blend.Offsets}
	for i, count := range counts {
		for range count {
			members = append(members, l.newMember(trials[0][i].recipe, l.memberRows(), l.meanFindings(), l.width()))
			shared.Weights = append(shared.Weights, blend.Weights[i]/float64(count))
		}
	}
	return l.runMembers(members, shared, fallback)
}

// runPilots sets the findings of each fold. The second pilot starts from what the first
// found, and so sharpens it.
func (l *learner) runPilots() (last *ensemble, err error) {
	l.found = make([]findings, len(l.held.Folds))
	for i, fold := range l.held.Folds {
		l.found[i][0] = l.screen(fold.Train)
	}
	for p := range pilots {
		var members []*member
		for i, fold := range l.held.Folds {
			members = append(members, l.newMember(&pilots[p], random.Spread(fold.Train, pilotRows), l.found[i], pilotWidth))
		}
		pilot := newEnsemble(members[:1], l.baseline.Even(1))
		err := l.runStage(stage{members: members, shown: pilot, rounds: pilotRounds, timeShare: pilotTime})
		if last == nil || l.result.Stop == 0 {
			l.jury = jury{oneCandidate(members), pilot.Blend}
		}
		if err != nil || l.result.Stop != 0 {
			return cmp.Or(last, pilot), err // a finished one, if there is one
		}
		last = pilot
		for i, m := range members {
			l.found[i][1+p] = m.relevance()
		}
	}
	return last, nil
}

// runTrials returns, for each fold, a network trained by each recipe that there is time for. It
// returns nil if it was stopped so soon that the pilots are better.
func (l *learner) runTrials() (trials [][]*member, err error) {
	trials = make([][]*member, len(l.held.Folds))
	s := stage{rounds: trialRounds, timeShare: trainingTime}
	for r := range recipes {
		wider, recipe := s, l.withEffort(recipes[r])
		for i, fold := range l.held.Folds {
			wider.members = append(wider.members, l.newMember(recipe, random.Spread(fold.Train, trialRows), l.found[i], l.width()))
		}
		// A few networks that are trained well beat many that are not.
		if r > 0 && l.affordableShare(&wider) < leastAffordable {
			l.hurried = true
			break
		}
		for i, m := range wider.members[len(s.members):] {
			trials[i] = append(trials[i], m)
		}
		s = wider
	}
	s.shown = newEnsemble(trials[0], l.baseline.Even(len(trials[0])))
	before := l.result.Epochs
	err = l.runStage(s)
	if err != nil || l.result.Epochs-before < pilotRounds {
		return nil, err
	}
	return trials, nil
}

// leavesHeldOut reports whether the members can do without the held-out rows, and so be blended on
// those. Where the trials see only a sample, their calibration would not suit members that see far more.
func (l *learner) leavesHeldOut() bool {
	rows, trained := len(l.Rows.Rows), len(l.held.Folds[0].Train)
	return l.hasRowsToSpare() && float64(trained) >= leastTrained*float64(rows)
}

func (l *learner) memberRows() []int {
	if l.leavesHeldOut() {
		return l.held.Folds[0].Train
	}
	return l.Rows.Rows
}

func (l *learner) meanFindings() (mean findings) {
	for i := range mean {
		mean[i] = make(relevance, len(l.columns))
		for _, found := range l.found {
			for j, r := range found[i] {
				mean[i][j] += r / float64(len(l.found))
			}
		}
	}
	return mean
}

// runMembers trains the members of the result. It returns the fallback if they end up no better.
func (l *learner) runMembers(members []*member, blend holdout.Blend, fallback *ensemble) (*ensemble, error) {
	all := newEnsemble(members, blend)
	s := stage{members: members, shown: all, rounds: memberRounds, timeShare: trainingTime, isLast: true}
	if l.affordableShare(&s)*float64(len(members[0].data.Rows)) < leastAffordable*float64(len(fallback.members[0].data.Rows)) {
		l.hurried = true
		return fallback, nil
	}
	before := l.result.Epochs
	if err := l.runStage(s); err != nil {
		return nil, err
	}
	switch l.result.Stop {
	case train.TargetReached:
		return all, nil
	case train.Stopped, train.TimeUp:
		if l.result.Epochs-before < leastMemberRounds {
			return fallback, nil
		}
	case train.NoImprovement: // while the rate is high the loss wavers, so patience may run out too soon
		if l.meanLoss(fallback, l.watched) < l.meanLoss(all, l.watched) {
			return fallback, l.ctx.Err()
		}
	}
	if !l.leavesHeldOut() || l.result.Stop == train.NoImprovement {
		return all, l.ctx.Err()
	}
	blend, _, err := l.blend([][]*member{members}, 0)
	return newEnsemble(members, blend), err
}

// blend finds the blend of some candidates, which have a network for each fold, and notes the verdict
// on it. At the deadline it makes do with what it has.
func (l *learner) blend(byFold [][]*member, seats int) (b holdout.Blend, counts []int, err error) {
	candidates := l.askFolds(byFold)
	timed, cancel := train.WithDeadline(l.ctx, train.ShareOf(l.Deadline, blendingTime))
	defer cancel()
	b, counts = l.held.Blend(timed, candidates, seats)
	l.hurried = l.hurried || timed.Err() != nil
	if err := l.ctx.Err(); err != nil {
		return b, nil, err
	}
	l.jury = jury{byFold, b}
	l.result.Verdict = l.held.Judge(l.held.Score(candidates, b))
	return b, counts, nil
}

// oneCandidate lays out by fold the networks of one candidate.
func oneCandidate(members []*member) [][]*member { return slices.Collect(slices.Chunk(members, 1)) }

// askFolds returns the answers for all held-out rows of some candidates, which have a network for each fold.
func (l *learner) askFolds(byFold [][]*member) []holdout.Answers {
	candidates := make([]holdout.Answers, len(byFold[0]))
	for fold, members := range byFold {
		for i, answers := range l.ask(members, l.held, fold) {
			candidates[i] = append(candidates[i], answers...)
		}
	}
	return candidates
}

// ask returns the members' answers for the rows that a fold scores. Once the context has ended, they
// are the constant answer.
func (l *learner) ask(members []*member, h *holdout.HoldOut, fold int) []holdout.Answers {
	answers := make([]holdout.Answers, len(members))
	for i, m := range members {
		answers[i], _ = h.Ask(l.ctx, l.pool, fold, m.net, m.encoding.view)
	}
	return answers
}

// meanLoss returns an ensemble's loss on the rows of h, or 0 if that is nil.
func (l *learner) meanLoss(e *ensemble, h *holdout.HoldOut) float64 {
	if h == nil {
		return 0
	}
	return h.Score(l.ask(e.members, h, 0), e.Blend).Mean()
}
