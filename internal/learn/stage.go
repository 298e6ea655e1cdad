package learn

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/train"
)

// A stage trains some members side by side. In each round every member takes its share of its
// steps. So workers have whole members to share, Progress runs between rounds on the caller's
// goroutine, and a stop leaves all members equally far, whatever the number of workers.
type stage struct {
	members   []*member
	shown     *ensemble // whose losses the rounds report
	rounds    int
	timeShare float64 // of the time left, that the stage may take
	isLast    bool    // Patience and TargetLoss apply
}

// work returns the stage's cost in multiply-adds.
func (s *stage) work() (work float64) {
	for _, m := range s.members {
		work += float64(m.steps) * m.stepWork()
	}
	return work
}

// pace returns the share of some work that can be done by an end, which may be zero.
func (l *learner) pace(work float64, end time.Time) float64 {
	if end.IsZero() || l.speed == 0 {
		return 1
	}
	return min(1, max(0, time.Until(end).Seconds())*l.speed/work)
}

// runStage runs the rounds, or sets the reason to stop. Short of time, it takes fewer steps in
// each round, so the rate still falls to zero.
func (l *learner) runStage(s stage) error {
	start, end := time.Now(), train.ShareOf(l.Deadline, s.timeShare)
	perRound, done := s.work()/float64(s.rounds), 0.0 // done counts rounds at full pace
	watch := patience{rounds: l.Patience}
	for round := 0; round < s.rounds && l.result.Stop == 0; round++ {
		pace := l.pace(perRound*float64(s.rounds-round), end)
		l.hurried = l.hurried || pace < 1
		if err := l.runRound(&s, round, done, done+pace); err != nil {
			return err
		}
		if done += pace; done > 0 {
			l.speed = done * perRound / max(time.Since(start).Seconds(), 1e-9)
		}
		epoch := l.report(s.shown)
		goOn := l.Progress == nil || l.Progress(epoch)
		switch {
		case l.ctx.Err() != nil:
			return l.ctx.Err()
		case s.isLast && l.TargetLoss > 0 && epoch.Loss <= l.TargetLoss && s.shown.meanLoss(l.Train, l.Train.Rows) <= l.TargetLoss:
			l.result.Stop = train.TargetReached
			return nil
		case s.isLast && watch.hasRunOut(epoch.ValidationLoss, s.members):
			l.result.Stop = train.NoImprovement
		case !goOn:
			l.result.Stop = train.Stopped
		case train.IsPast(l.Deadline) && epoch.Number < Rounds:
			l.result.Stop = train.TimeUp
		}
	}
	watch.restore(s.members)
	return nil
}

// runRound takes the steps that lie between two points, counted in rounds at full pace.
func (l *learner) runRound(s *stage, round int, from, to float64) error {
	var diverged atomic.Bool
	halt := func() bool { return l.ctx.Err() != nil || train.IsPast(l.Deadline) }
	rounds := float64(s.rounds)
	workers := min(len(s.members), l.pool.WorkersFor(int64(s.work()/rounds), 8*parallel.WorkPerHelper))
	l.pool.Run(workers, len(s.members), func(_, i int) {
		m := s.members[i]
		stepsAt := func(point float64) int { return int(math.Ceil(point * float64(m.steps) / rounds)) }
		if !m.train(stepsAt(to)-stepsAt(from), float64(round)/rounds, float64(round+1)/rounds, halt) {
			diverged.Store(true)
		}
	})
	if diverged.Load() {
		return train.Divergence{Epoch: l.result.Epochs + 1}
	}
	return l.ctx.Err()
}

// report adds a round to the history. Of many validation rows it scores a sample, as a round
// may be far less than a pass.
func (l *learner) report(shown *ensemble) train.Epoch {
	l.result.Epochs++
	epoch := train.Epoch{Number: l.result.Epochs, Of: Rounds}
	for _, m := range shown.members {
		epoch.Loss += m.loss / float64(len(shown.members))
	}
	if l.Validation != nil {
		epoch.ValidationLoss = shown.meanLoss(l.Validation, l.watched)
	}
	l.result.History = append(l.result.History, epoch)
	return epoch
}

// A patience keeps the members' weights from the round of the lowest loss.
type patience struct {
	rounds, waited int // zero rounds: it does nothing
	lowest         float64
	weights        [][]float64
}

func (p *patience) hasRunOut(loss float64, members []*member) bool {
	if p.waited++; p.rounds > 0 && (p.weights == nil || loss < p.lowest) {
		p.lowest, p.waited, p.weights = loss, 0, nil
		for _, m := range members {
			p.weights = append(p.weights, m.net.Weights())
		}
	}
	return p.rounds > 0 && p.waited >= p.rounds
}

func (p *patience) restore(members []*member) {
	for i, weights := range p.weights {
		members[i].net.SetWeights(weights)
	}
}
