package train

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/random"
)

// ErrLate is the error of a fit whose deadline came before it had learned anything.
var ErrLate = errors.New("the deadline came too soon")

// WithDeadline returns a context that also ends at a deadline, unless that is zero.
func WithDeadline(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	if deadline.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, deadline, ErrLate)
}

// Interruption reports whether ctx has ended by a deadline of WithDeadline, or else its error.
func Interruption(ctx context.Context) (late bool, err error) {
	if err = ctx.Err(); err != nil && context.Cause(ctx) == ErrLate {
		return true, nil
	}
	return false, err
}

// IsPast reports whether there is a deadline and it has come.
func IsPast(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

// ShareOf returns the moment by which a share of the time left until a deadline has passed.
// No deadline gives none.
func ShareOf(deadline time.Time, share float64) time.Time {
	if deadline.IsZero() || share >= 1 {
		return deadline
	}
	return time.Now().Add(time.Duration(share * float64(time.Until(deadline))))
}

// reserveScoring moves the deadline forward by the time that scoring the result will take.
// If that would be much of what is left, it narrows the rows to score to a sample.
func (t *trainer[T]) reserveScoring() error {
	const mostShare, leastRows, probeWork, margin = 0.1, 16, 1 << 18, 1.5
	probe, fastest := t.sample(t.finalTrain, max(leastRows, probeWork/t.net.RowWork())), time.Duration(0)
	for i := range 2 { // the first pays for the scratch
		began := time.Now()
		if _, err := t.scorer.MeanLoss(probe, nil); err != nil {
			return err
		}
		if took := time.Since(began); i == 0 || took < fastest {
			fastest = took
		}
	}
	rows := len(t.finalTrain.Rows)
	if t.Validation != nil {
		rows += len(t.Validation.Rows)
	}
	cost := float64(fastest) / float64(len(probe.Rows)) * float64(rows)
	if kept := mostShare * float64(time.Until(t.Deadline)) / cost; kept < 1 {
		for _, s := range []**engine.Samples{&t.finalTrain, &t.finalValidation} {
			if *s != nil {
				*s = t.sample(*s, max(len(probe.Rows), int(max(kept, 0)*float64(len((*s).Rows)))))
			}
		}
		cost *= max(kept, 0)
	}
	t.Deadline = t.Deadline.Add(-time.Duration(margin * cost))
	return nil
}

func (t *trainer[T]) sample(s *engine.Samples, rows int) *engine.Samples {
	if len(s.Rows) <= rows {
		return s
	}
	return s.Use(t.net.Spec(), random.Spread(s.Rows, rows))
}

// A pace says which step of a schedule is due, if a stretch of it is to be done by an end.
type pace struct {
	from, to   float64
	began, end time.Time // a zero end is none
}

func (p *pace) due() float64 {
	if p.end.IsZero() {
		return p.from
	}
	used := float64(time.Since(p.began)) / float64(max(p.end.Sub(p.began), 1))
	if !time.Now().Before(p.end) {
		used = 1
	}
	return p.from + math.Floor((p.to-p.from)*max(used-lead, 0)/(1-lead))
}

// lead is the share of its time in which nothing is due. So a pause of the process costs no steps,
// and a budget that is ample leaves the result repeatable.
const lead = 0.2

// DueBy returns the moment by which a share of some work is due, if all of it is to be done from
// one moment to an end. A zero end gives zero.
func DueBy(began, end time.Time, share float64) time.Time {
	if end.IsZero() || share >= 1 {
		return end
	}
	return began.Add(time.Duration((lead + (1-lead)*share) * float64(end.Sub(began))))
}
