package learn

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/train"
)

// stepProblem returns synthetic rows whose target is a step in the first column.
func stepProblem(rows, columns int) Problem {
	r := rand.New(rand.NewPCG(1, 2))
	s := &engine.Samples{Inputs: prepare.NewTable(make([]float64, rows*columns), rows, columns), Targets: prepare.NewTable(make([]float64, rows), rows, 1)}
	for row := range rows {
		for j := range columns {
			s.Inputs.Stored(row)[j] = r.NormFloat64()
		}
		s.Targets.Values[row] = math.Copysign(1, s.Inputs.Stored(row)[0]) + 0.1*r.NormFloat64()
		s.Rows = append(s.Rows, row)
	}
	spec := engine.Spec{Functions: []kernel.Function{kernel.ReLU, kernel.ReLU, kernel.Identity}, Loss: engine.SquaredError}
	return Problem{Spec: spec, Rows: s.Use(spec, s.Rows), Categories: make([]int, columns)}
}

func newTestLearner(t *testing.T, p Problem) *learner {
	l := &learner{Problem: p, ctx: t.Context(), pool: parallel.New(1), baseline: p.Baseline()}
	if err := l.setUp(); err != nil {
		t.Fatal(err)
	}
	return l
}

func TestPiecesFillInOrderAndAreCentred(t *testing.T) {
	l := newTestLearner(t, stepProblem(101, 1))
	for _, pieces := range []int{2, 8, 32} {
		e := newEncoding(l.columns, &recipe{pieces: pieces}, relevance{1})
		knots, encoded, means := e.fields[0].knots, make([]float64, e.inputs()), make([]float64, e.inputs())
		if len(knots) != pieces+1 || slices.ContainsFunc(knots, func(k float64) bool { return !slices.Contains(l.columns[0].knots(32), k) }) {
			t.Fatalf("%d pieces have the knots %v", pieces, knots)
		}
		for _, v := range l.Rows.Inputs.Values {
			e.encode(encoded, []float64{v})
			for i, got := range encoded {
				if means[i] += got / 101; i > 0 && math.Abs(got-min(max((v-knots[i-1])/(knots[i]-knots[i-1]), 0), 1)) > 1e-12 {
					t.Fatalf("%v fills piece %d of %v by %v", v, i, knots, got)
				}
			}
		}
		if engine.SquaredDistance(means, e.centres) > 1e-20 {
			t.Errorf("the means are %v, and the centres %v", means, e.centres)
		}
	}
}

func TestPilotsFindTheColumnThatMatters(t *testing.T) {
	l := newTestLearner(t, stepProblem(300, 20))
	if _, err := l.runPilots(); err != nil {
		t.Fatal(err)
	}
	if found := l.found[0][2]; found[0] != 1 || slices.Max(found[1:]) > 0.05 {
		t.Errorf("the relevance is %.3f", found)
	}
}

func TestTheScreenFindsOneColumnAmongHundreds(t *testing.T) {
	l := newTestLearner(t, stepProblem(200, 500))
	found := l.screen(l.Rows.Rows)
	if found[0] < 0.45*kernel.Sum(found) || slices.Min(found) != 1.0/500 {
		t.Errorf("the column has %v of %v, and the least is %v", found[0], kernel.Sum(found), slices.Min(found))
	}
	found[0] = 100
	if e := newEncoding(l.columns, &recipe{focus: 1}, found); e.inputs() != 100 || e.fields[0].gain < 9 {
		t.Errorf("%d columns are kept, and the first has the gain %v", e.inputs(), e.fields[0].gain)
	}
}

func TestAColumnOfManyCategoriesMustShowThatItMatters(t *testing.T) {
	p := stepProblem(1000, 3)
	p.Categories = []int{0, 200, 200}
	for row, target := range p.Rows.Targets.Values {
		p.Rows.Inputs.Stored(row)[1], p.Rows.Inputs.Stored(row)[2] = float64(row%200), float64(row%100)+50+math.Copysign(50, target)
	}
	if found := newTestLearner(t, p).screen(p.Rows.Rows); found[1] != 0 || found[2] == 0 {
		t.Errorf("the relevance is %v", found)
	}
}

func TestWorkGrowsNoFasterThanTheRows(t *testing.T) {
	for _, r := range recipes {
		last := math.Inf(1)
		for rows := 100; rows < 1e8; rows *= 2 {
			s, steps := r.settings(rows, rows, []int{10, 64, 64, 1}, 0)
			passes := steps * float64(s.BatchSize) / float64(rows)
			if passes > last*1.01 || passes < 1 {
				t.Errorf("%s takes %.1f passes over %d rows, and %.1f over half as many", r.name, passes, rows, last)
			}
			last = passes
		}
	}
}

func TestManyRowsAreSampledAndHeldOutToTheEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("many rows")
	}
	p := stepProblem(2*trialRows, 2)
	p.Epochs, p.Hidden = 1, []int{8, 8}
	result, err := Run(t.Context(), parallel.New(1), p)
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict.IsNoBetter || result.Verdict.Loss > 0.1 || result.Epochs != Rounds {
		t.Errorf("after %d rounds, the verdict is %v", result.Epochs, result.Verdict)
	}
	if rows := newTestLearner(t, p).memberRows(); len(rows) != len(p.Rows.Rows)/10*9 {
		t.Errorf("the members train on %d rows", len(rows))
	}
}

func TestWorkersShareAStageWithoutChangingIt(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	run := func(workers int) (weights [][]float64) {
		l := newTestLearner(t, stepProblem(400, 2))
		l.Epochs, l.pool = 3, parallel.New(workers)
		defer l.pool.Stop()
		s := stage{rounds: 2}
		for i := range 3 {
			s.members = append(s.members, l.newMember(&recipes[i], l.Rows.Rows, findings{1: {1, 1}, 2: {1, 1}}, 32))
		}
		s.shown = newEnsemble(s.members[:1], l.baseline.Even(1))
		if err := l.runStage(s); err != nil {
			t.Fatal(err)
		}
		for _, m := range s.members {
			weights = append(weights, m.net.Weights())
		}
		return weights
	}
	if !slices.EqualFunc(run(1), run(2), slices.Equal) {
		t.Error("the weights differ")
	}
}

func TestShortOfTimeFewerRecipesAreTried(t *testing.T) {
	p := stepProblem(300, 2)
	p.Epochs, p.Deadline = 2, time.Now().Add(time.Hour)
	l := newTestLearner(t, p)
	if _, err := l.runPilots(); err != nil {
		t.Fatal(err)
	}
	l.speed = 1
	trials, err := l.runTrials()
	if err != nil || len(trials[0]) != 1 || !l.hurried {
		t.Errorf("%d recipes were tried: %v", len(trials[0]), err)
	}
}

func TestRestartsKeepTheLowestHeldOutLoss(t *testing.T) {
	p, lowest, gains := stepProblem(60, 2), math.Inf(1), 0
	p.Epochs = 3
	for p.Restarts = range 4 {
		result, err := Run(t.Context(), parallel.New(1), p)
		if err != nil || result.Verdict.Loss > lowest || result.Stop != train.EpochsDone {
			t.Fatalf("%d restarts end at %v, and fewer at %v: %v", p.Restarts, result.Verdict.Loss, lowest, err)
		}
		if result.Verdict.Loss < lowest {
			lowest = result.Verdict.Loss
			gains++
		}
	}
	if gains < 2 {
		t.Error("no restart gained anything")
	}
}
