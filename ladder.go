package backprop

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

// A ladderSearch scores rungs by short-lived networks on folds of the training rows.
type ladderSearch struct {
	job           *fitJob
	trials, judge Config // for training and for scoring
	deadline      time.Time
	folds         []heldOut
	rows          int // held out, in all
}

type heldOut struct{ train, test *samples }

func newLadderSearch(job *fitJob) *ladderSearch {
	const folds, enoughRows = 4, 600
	s := &ladderSearch{job: job, trials: job.cfg}
	s.trials.Float32 = true // precise enough to rank the rungs, and faster

	// Unlike cross-entropy, the squared error is not ruled by a few confident mistakes.
	s.judge = s.trials
	s.judge.Loss = SquaredError

	if !job.deadline.IsZero() {
		s.deadline = job.deadline.Add(-time.Until(job.deadline) / 2)
	}
	for _, fold := range job.train.data.folds(folds, job.cfg.Seed) {
		var train, test []int
		for _, row := range job.train.rows {
			if _, held := slices.BinarySearch(fold, row); held {
				test = append(test, row)
			} else {
				train = append(train, row)
			}
		}
		s.folds = append(s.folds, heldOut{job.train.use(&s.trials, train), job.train.use(&s.judge, test)})
		if s.rows += len(test); s.rows >= enoughRows {
			break
		}
	}
	return s
}

// walk goes from the usual rung towards the lowest held-out error.
func (s *ladderSearch) walk(ctx context.Context, crew *team) (choice int, reason string, err error) {
	scores, guess := map[int]float64{}, s.guessError()
	choice = usualRung
	for next := []int{usualRung, usualRung - 1, usualRung + 1}; len(next) > 0; {
		errs := make([]float64, len(next)*len(s.folds))
		crew.run(crew.size(), len(errs), func(_, i int) {
			errs[i] = s.trial(ctx, ladder[next[i/len(s.folds)]], i%len(s.folds))
		})
		if ctx.Err() != nil || isPast(s.deadline) {
			return choice, "the best penalty found in half the time budget", ctx.Err()
		}
		for i, r := range next {
			if scores[r] = sum(errs[i*len(s.folds):][:len(s.folds)]) * s.handicap(r); scores[r] < scores[choice] {
				choice = r
			}
		}
		next = []int{choice - 1, choice + 1}
		// Adam's rungs cannot show how closely clean data could be fitted, and a plateau gives
		// no slope to follow. In either case look further down.
		wantsLess := scores[usualRung+1]/s.handicap(usualRung+1) < scores[usualRung]
		if choice >= usualRung && wantsLess || scores[choice] > 0.7*guess {
			next = append(next, farRung)
		}
		next = slices.DeleteFunc(next, func(r int) bool {
			_, tried := scores[r]
			return tried || r < 0 || r == len(ladder)
		})
	}
	return choice, fmt.Sprintf("the best of %d penalties on %d held-out rows", len(scores), s.rows), nil
}

// guessError returns the held-out error of a network that ignores its inputs.
func (s *ladderSearch) guessError() (total float64) {
	for _, fold := range s.folds {
		total += fold.test.weight
	}
	return total * s.job.train.idleLoss(&s.judge)
}

// handicap is the factor by which a rung must beat the usual one. Held-out errors are
// noisy, the more so the fewer the rows, and too close a fit costs more than too smooth.
func (s *ladderSearch) handicap(rung int) float64 {
	steps := float64(rung - usualRung)
	return 1 + 0.005*math.Abs(steps) + 0.5*max(steps, 0)/math.Sqrt(float64(s.rows))
}

// trial returns the summed error on one fold. It starts from random weights, as the
// network's own may have seen the held-out rows. If it fails it scores +Inf; where the
// data is to blame, the last fit says so.
func (s *ladderSearch) trial(ctx context.Context, r rung, fold int) float64 {
	rows, solo := s.folds[fold], newTeam(1)
	e := newEngine[float32](s.trials)
	e.randomize(mix(s.trials.Seed) + uint64(fold))
	optimizer, epochs := s.job.recipeFor(r, rows.train)
	// The ranking is clear well before the end.
	c := course{settings: optimizer.settings(&s.trials), train: rows.train, epochs: ceilDiv(epochs, 4)}
	if _, err := e.newTrainer(ctx, s.deadline, solo).follow(c); err != nil {
		return math.Inf(1)
	}
	loss, err := e.cloneFor(s.judge).meanLoss(ctx, solo, rows.test)
	if err != nil || !isFinite(loss) {
		return math.Inf(1)
	}
	return loss * rows.test.weight
}
