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
	return Problem{Train: s.Use(engine.Spec{}, s.Rows), Categories: make([]int, columns),
		Functions: []kernel.Function{kernel.ReLU, kernel.ReLU, kernel.Identity},
		Folds: func(rows []int, k int) [][]int {
			folds := make([][]int, k)
			for i, row := range rows {
				folds[i%k] = append(folds[i%k], row)
			}
			return folds
		}}
}

func newTestLearner(t *testing.T, p Problem) *learner {
	l := &learner{Problem: p, ctx: t.Context(), pool: parallel.New(1), task: newTask(p.Train, kernel.Identity)}
	l.describeColumns(t.Context())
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
		for _, v := range l.Train.Inputs.Values {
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
	splits := l.splits()[:1]
	if _, err := l.runPilots(splits); err != nil {
		t.Fatal(err)
	}
	if found := splits[0].found[2]; found[0] != 1 || slices.Max(found[1:]) > 0.05 {
		t.Errorf("the relevance is %.3f", found)
	}
}

func TestTheScreenFindsOneColumnAmongHundreds(t *testing.T) {
	l := newTestLearner(t, stepProblem(200, 500))
	found := l.screen(l.Train.Rows)
	if found[0] < 0.45*kernel.Sum(found) || slices.Min(found) != 1.0/500 {
		t.Errorf("the column has %v of %v, and the least is %v", found[0], kernel.Sum(found), slices.Min(found))
	}
	found[0] = 100
	if e := newEncoding(l.columns, &recipe{focus: 1}, found); e.inputs() != 100 || e.fields[0].gain < 9 {
		t.Errorf("%d columns are kept, and the first has the gain %v", e.inputs(), e.fields[0].gain)
	}
}

func TestBlendCalibratesAndIgnoresNoise(t *testing.T) {
	const rows = 3000
	for _, output := range []kernel.Function{kernel.Identity, kernel.Sigmoid, kernel.Softmax} {
		r := rand.New(rand.NewPCG(3, 4))
		a := (&task{output: output, constant: []float64{0, 0}, deviation: 1}).newAnswers(2)
		for range rows {
			sums := []float64{2 * r.NormFloat64(), 2 * r.NormFloat64()}
			a.departures[0] = append(a.departures[0], 2*sums[0], 2*sums[1]) // right, but twice too sure
			a.departures[1] = append(a.departures[1], 3*r.NormFloat64(), 3*r.NormFloat64())
			a.loss(sums, []float64{0, 0})
			a.targets, a.rowWeights = append(a.targets, sums...), append(a.rowWeights, 1)
		}
		if w := a.blend(4).weights; math.Abs(w[0]-0.5) > 0.02 || w[1] < 0 || w[1] > 0.02 {
			t.Errorf("output %v: the weights are %v, want 0.5 and 0", output, w)
		}
		if w := a.fit([]int{1}); w[0] != 0 || w[1] > 0.03 {
			t.Errorf("output %v: with noise alone, the weights are %v", output, w)
		}
	}
}

func TestOffsetsRestoreTheMeanProbability(t *testing.T) {
	a := (&task{output: kernel.Sigmoid, constant: []float64{math.Log(1.0 / 3)}, deviation: 1}).newAnswers(1)
	a.departures[0] = slices.Repeat([]float64{-1}, 4000)
	a.targets, a.rowWeights = slices.Repeat([]float64{1, 0, 0, 0}, 1000), slices.Repeat([]float64{1}, 4000)
	if got := a.fitOffsets([]float64{0.5})[0] - a.constant[0]; math.Abs(got-0.5) > 0.02 {
		t.Errorf("the offset moved by %v, want 0.5", got)
	}
}

func TestAColumnOfManyCategoriesMustShowThatItMatters(t *testing.T) {
	p := stepProblem(1000, 3)
	p.Categories = []int{0, 200, 200}
	for row, target := range p.Train.Targets.Values {
		p.Train.Inputs.Stored(row)[1], p.Train.Inputs.Stored(row)[2] = float64(row%200), float64(row%100)+50+math.Copysign(50, target)
	}
	if found := newTestLearner(t, p).screen(p.Train.Rows); found[1] != 0 || found[2] == 0 {
		t.Errorf("the relevance is %v", found)
	}
}

func TestApportion(t *testing.T) {
	for _, c := range []struct {
		weights []float64
		want    []int
	}{{[]float64{0.5, 0.3, 0.2, 0}, []int{2, 1, 1, 0}}, {[]float64{0.02, 0.9}, []int{0, 4}}, {[]float64{0, 0}, []int{4, 0}}} {
		if got := apportion(c.weights, 4); !slices.Equal(got, c.want) {
			t.Errorf("%v gets %v, want %v", c.weights, got, c.want)
		}
	}
}

func TestWorkGrowsNoFasterThanTheRows(t *testing.T) {
	for _, r := range recipes {
		last := math.Inf(1)
		for rows := 100; rows < 1e8; rows *= 2 {
			s := r.schedule(rows, []int{10, 64, 64, 1}, 0)
			passes := float64(s.steps) * float64(s.batchSize) / float64(rows)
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
	if len(result.HeldOut) != len(p.Train.Rows)/10 || kernel.Sum(result.HeldOut) > kernel.Sum(result.Constant)/5 || result.Epochs != Rounds {
		t.Errorf("after %d rounds, %d rows have the loss %v, and a constant %v", result.Epochs, len(result.HeldOut), kernel.Sum(result.HeldOut), kernel.Sum(result.Constant))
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
			s.members = append(s.members, l.newMember(&recipes[i], l.Train.Rows, findings{1: {1, 1}, 2: {1, 1}}, 32))
		}
		s.shown = l.newEnsemble(s.members[:1], []float64{1}, l.task.constant)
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

func TestShortOfTimeAStageTakesFewerSteps(t *testing.T) {
	p := stepProblem(300, 2)
	p.Deadline = time.Now().Add(time.Hour)
	l := newTestLearner(t, p)
	m := l.newMember(&recipes[0], p.Train.Rows, findings{2: {1, 1}}, 32)
	s := stage{members: []*member{m}, shown: l.newEnsemble([]*member{m}, []float64{1}, l.task.constant), rounds: 10, timeShare: 0.5}
	l.Progress = func(train.Epoch) bool { return false }
	l.speed = s.work() / time.Hour.Seconds() // all of it would just fit the whole hour
	if err := l.runStage(s); err != nil {
		t.Fatal(err)
	}
	if got, want := int(m.adam.Steps()), m.steps/s.rounds/2; got < want-1 || got > want+1 || !l.hurried {
		t.Errorf("the first round took %d steps, want %d", got, want)
	}
}
