package backprop

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// searchLadder walks from the usual rung towards the lowest held-out loss.
func (t *trainer[T]) searchLadder(c course) (choice int, reason string, err error) {
	search := t.newLadderSearch(c)
	scores := map[int]float64{}
	choice = usualRung
	for next := []int{usualRung - 1, usualRung, usualRung + 1}; len(next) > 0; {
		losses, err := search.try(next)
		if err != nil {
			return 0, "", err
		}
		if losses == nil {
			return choice, "the best found in half the time budget", nil
		}
		for i, r := range next {
			scores[r] = losses[i] * search.handicap(r)
		}
		for _, r := range next {
			if scores[r] < scores[choice] {
				choice = r
			}
		}
		next = next[:0]
		for _, r := range []int{choice - 1, choice + 1} {
			if _, tried := scores[r]; !tried && r >= 0 && r < len(ladder) {
				next = append(next, r)
			}
		}
	}
	return choice, fmt.Sprintf("the best of %d penalties on %d held-out rows", len(scores), search.heldOut), nil
}

// A ladderSearch scores rungs by short-lived networks on folds of the training rows.
type ladderSearch struct {
	cfg, judge Config // for training and for scoring
	ctx        context.Context
	crew       *team
	deadline   time.Time
	seed       uint64
	folds      []course
	tests      []*samples // by fold
	heldOut    int
}

// handicap is the factor by which a rung must beat the usual one. Held-out errors are
// noisy, the more so the fewer the rows, and too close a fit costs more than too smooth.
func (s *ladderSearch) handicap(rung int) float64 {
	steps := float64(rung - usualRung)
	return 1 + 0.005*math.Abs(steps) + 0.5*max(steps, 0)/math.Sqrt(float64(s.heldOut))
}

func (t *trainer[T]) newLadderSearch(c course) *ladderSearch {
	const folds, enoughRows = 4, 600
	s := &ladderSearch{cfg: t.cfg, ctx: t.ctx, crew: t.crew, seed: t.random.Uint64()}
	s.cfg.Float32 = true // precise enough to rank the rungs, and faster

	// Unlike cross-entropy, the squared error is not ruled by a few confident mistakes.
	s.judge = s.cfg
	s.judge.Loss = SquaredError

	if !t.deadline.IsZero() {
		s.deadline = t.deadline.Add(-time.Until(t.deadline) / 2)
	}
	for _, fold := range c.train.data.folds(folds, s.seed) {
		var train, test []int
		for _, row := range c.train.rows {
			if _, held := slices.BinarySearch(fold, row); held {
				test = append(test, row)
			} else {
				train = append(train, row)
			}
		}
		if len(train) == 0 || len(test) == 0 {
			continue
		}
		s.folds = append(s.folds, course{train: c.train.use(&t.cfg, train), epochs: c.epochs})
		s.tests = append(s.tests, c.train.use(&s.judge, test))
		if s.heldOut += len(test); s.heldOut >= enoughRows {
			break
		}
	}
	return s
}

// try returns each rung's held-out loss, or nil if time ran out. A rung that fails
// scores +Inf; if the data is to blame, the last fit says so.
func (s *ladderSearch) try(rungs []int) ([]float64, error) {
	trials := make([]float64, len(rungs)*len(s.folds))
	s.crew.run(len(s.crew.shares), len(trials), func(_, i int) {
		trials[i] = s.trial(ladder[rungs[i/len(s.folds)]], i%len(s.folds))
	})
	if !s.deadline.IsZero() && time.Now().After(s.deadline) {
		return nil, s.ctx.Err()
	}
	losses := make([]float64, len(rungs))
	for i := range losses {
		losses[i] = sum(trials[i*len(s.folds):][:len(s.folds)])
	}
	return losses, s.ctx.Err()
}

// trial returns the summed loss on one fold. It starts from random weights, as the
// network's own may have seen the held-out rows.
func (s *ladderSearch) trial(r rung, fold int) float64 {
	seed := s.seed + uint64(fold)
	e := newEngine[float32](s.cfg)
	e.randomize(seed)
	t := e.newTrainer(s.ctx, s.deadline, newTeam(1), rand.New(rand.NewPCG(seed, streamFit)))
	c := s.cfg.courseFor(r, s.folds[fold])
	c.epochs = ceilDiv(c.epochs, 2) // the ranking is clear well before the end
	if _, err := t.follow(c); err != nil {
		return math.Inf(1)
	}
	test := s.tests[fold]
	loss, err := e.cloneFor(s.judge).meanLoss(s.ctx, t.crew, test)
	if err != nil || !isFinite(loss) {
		return math.Inf(1)
	}
	return loss * test.weight
}
