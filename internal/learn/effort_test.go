package learn

import "testing"

func TestWorkFollowsTheEffortAndTheResultStaysWithinBounds(t *testing.T) {
	l := newTestLearner(t, stepProblem(2000, 10))
	found := findings{l.screen(l.Rows.Rows), l.screen(l.Rows.Rows), l.screen(l.Rows.Rows)}
	workAt := func(effort float64) float64 {
		l.Effort = effort
		var s stage
		for _, r := range recipes {
			m := l.newMember(l.withEffort(r), l.Rows.Rows, found, l.width())
			if units := m.layers[1] * l.mostMembers(); units > 2560 {
				t.Errorf("at an effort of %v, %s may have %d units", effort, r.name, units)
			}
			s.members = append(s.members, m)
		}
		return s.work()
	}
	usual := workAt(0)
	for _, effort := range []float64{0.1, 0.5, 1, 2, 3, 10, 30, MostEffort} {
		if ratio := workAt(effort) / usual / effort; ratio < 0.6 || ratio > 1.4 {
			t.Errorf("an effort of %v takes %.2f times as much work as it should", effort, ratio)
		}
	}
}
