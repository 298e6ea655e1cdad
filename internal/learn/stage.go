package learn

import (
	"cmp"
	"math"
	"time"

	"github.com/backprop/backprop/internal/engine"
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
		work += m.steps * m.stepWork()
	}
	return work
}

// affordableShare returns the share of a stage's work that there is time for.
func (l *learner) affordableShare(s *stage) float64 {
	if l.Deadline.IsZero() {
		return 1
	}
	workers := float64(min(len(s.members), l.pool.Size()))
	return min(1, s.timeShare*time.Until(l.Deadline).Seconds()*workers*l.speed/s.work())
}

// runStage runs the rounds, or sets the reason to stop.
func (l *learner) runStage(s stage) error {
	rounds := train.Rounds[float32]{
		Deadline: l.Deadline,
		Progress: l.Progress,
		Count:    s.rounds,
		Of:       Rounds,
		TrainLoss: func() (float64, error) {
			return l.meanLoss(s.shown, l.Holding(l.baseline, l.Rows.Use(l.Spec, l.Own()))), l.ctx.Err()
		},
		ValidationLoss: func() (float64, error) { return l.meanLoss(s.shown, l.watched), l.ctx.Err() },
	}
	if s.isLast {
		rounds.Limits = l.Limits
	}
	for _, m := range s.members {
		m.begin(l.ctx, engine.MostCached/len(s.members))
		rounds.Nets = append(rounds.Nets, m.net)
	}
	began, end := time.Now(), train.ShareOf(l.Deadline, s.timeShare)
	rounds.Train = func(round int) (float64, train.Stop, error) {
		share := float64(round+1) / float64(s.rounds)
		loss, err := l.runRound(&s, share, train.DueBy(began, end, share))
		return loss, 0, err
	}
	err := rounds.Run(l.ctx, &l.result.Result)

	work, busy := 0.0, time.Duration(1)
	for _, m := range s.members {
		work += float64(m.descent.Steps()) * m.stepWork()
		busy += m.busy
		l.hurried = l.hurried || m.descent.HasSkipped()
		m.end()
	}
	l.speed = work / busy.Seconds()
	return err
}

// runAside trains some members outside the rounds that callers count, for a learner that has no
// Progress. It reports whether they finished.
func (l *learner) runAside(members []*member) bool {
	shown := newEnsemble(members[:1], l.baseline.Even(1))
	err := l.runStage(stage{members: members, shown: shown, rounds: 1, timeShare: asideTime})
	return err == nil && l.result.Stop == 0 && !l.hurried
}

// runRound takes each member to a share of its schedule by an end, which may be zero. It returns
// the mean loss of those that are shown.
func (l *learner) runRound(s *stage, share float64, end time.Time) (loss float64, err error) {
	work := s.work()
	workers := min(len(s.members), l.pool.WorkersFor(int64(work)/int64(s.rounds), 8*parallel.WorkPerHelper))
	left, errs := float64(time.Until(end)), make([]error, len(s.members))
	l.pool.Run(workers, len(s.members), func(_, i int) {
		m, due := s.members[i], end
		if !end.IsZero() { // each gets the time in proportion to its work
			due = time.Now().Add(time.Duration(left * min(1, float64(workers)*m.steps*m.stepWork()/work)))
		}
		errs[i] = m.advance(l.ctx, share, due, l.Deadline)
	})
	for _, m := range s.shown.members {
		loss += m.loss / float64(len(s.shown.members))
	}
	for _, m := range s.members {
		if math.IsNaN(m.loss) {
			loss = m.loss
		}
	}
	return loss, cmp.Or(errs...)
}
