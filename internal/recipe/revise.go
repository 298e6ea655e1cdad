package recipe

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/train"
)

// A Past is a network that has been trained or given weights.
type Past struct {
	Net engine.Network // of the task's Spec
	Experience

	// Anew returns the spec of a network that starts over, and may scale the rows otherwise.
	Anew func() (engine.Spec, error)
}

// A revision is a task for a network with a past.
type revision struct {
	Task
	Past
	rows, known float64   // how many there are now, and how many the network stands for
	answers     []float64 // the network's, by row of the tables
	lookTrained bool      // the weights do, though the recipe never ran
}

// Revise returns the recipe for a network that may know something. If the recipe has no
// Lesson, it is for the network of past.Anew. Its error is that of ctx or of Anew.
//
// The earlier rows are gone, but the network's answers stand for them. So the lesson is the
// new targets blended with those answers, in proportion to the rows behind each, and the
// penalty draws the weights towards where they are. For a linear network and like inputs,
// that equals one fit to all the rows.
func Revise(ctx context.Context, pool *parallel.Pool, t Task, past Past) (Recipe, error) {
	v := &revision{Task: t, Past: past, rows: float64(len(t.Rows.Rows)), known: past.Experience.Rows}
	// Only the recipe's count is sure to cover all that weights have learned: they may have been given.
	const assumedRows = 1000
	v.lookTrained = past.Penalty == 0 && looksTrained(t.Spec, past.Net.Weights())
	if v.known == 0 || v.lookTrained {
		v.known = max(v.known, assumedRows)
	}
	anew := func() (Recipe, error) {
		var err error
		if t.Spec, err = past.Anew(); err != nil {
			return Recipe{}, err
		}
		return Choose(ctx, pool, t)
	}
	answers, err := t.answers(ctx, pool, past.Net, t.Rows.Rows)
	if _, overflows := err.(engine.RowError); overflows || isTruthTable(t.Rows) {
		return anew()
	} else if err != nil {
		return Recipe{}, err
	}
	v.answers = make([]float64, t.Rows.Targets.Rows*t.outputs())
	for i, row := range t.Rows.Rows {
		copy(v.answer(row), answers[i*t.outputs():])
	}
	if !v.knowsSomething(ctx, pool) {
		return anew()
	}
	h := t.HoldOut()
	if h == nil {
		if v.arePlenty() && !v.score(&t, t.Rows.Rows).Beats(t.ConstantScore(t.Rows.Rows), 0) && !v.lacksAClass() {
			return anew()
		}
		r := v.refinement(v.usualShare(), t.Rows.Rows)
		r.Verdict = Better // so few rows cannot speak against all the earlier ones
		return r, nil
	}
	if r, better, err := v.tryAnew(ctx, pool, h); better || err != nil {
		return r, err
	}
	return v.searchShare(ctx, pool, h)
}

// isCounted reports whether the experience is that of the recipe's own fits.
func (v *revision) isCounted() bool { return v.Penalty > 0 && v.Experience.Rows > 0 }

func (v *revision) answer(row int) []float64 { return v.answers[row*v.outputs():][:v.outputs()] }

// score judges the network's present answers for some rows, in the units of a task.
func (v *revision) score(t *Task, rows []int) Score {
	answers := make([]float64, 0, len(rows)*v.outputs())
	for _, row := range rows {
		answers = append(answers, v.answer(row)...)
	}
	return t.Score(rows, answers)
}

// knowsSomething reports whether the weights are worth more than random ones. Their history
// may show that, or their answers, or their look.
func (v *revision) knowsSomething(ctx context.Context, pool *parallel.Pool) bool {
	const manySteps, mostRows = 200, 2000
	if v.isCounted() || v.lookTrained || v.Experience.Rows >= max(manySteps, v.rows) {
		return true
	}
	rows := random.Spread(v.Task.Rows.Rows, mostRows)
	present := v.score(&v.Task, rows)
	if present.Beats(v.ConstantScore(rows), 3) {
		return true
	}
	// The mean of few rows, or of one class, is a constant that has seen the answers. A network
	// of zero weights has not.
	if len(rows) < leastClassRows || v.lacksAClass() {
		blank, err := v.Task.answers(ctx, pool, engine.New(v.Spec), rows)
		return err == nil && present.Mean() < v.Score(rows, blank).Mean()/3
	}
	return false
}

// plenty returns how many rows it takes to overrule the earlier ones. Fewer may be a biased
// pick, such as the network's mistakes.
func (v *revision) plenty() float64 { return min(v.known/2, 5*math.Sqrt(v.known), 2000) }

func (v *revision) arePlenty() bool { return v.rows >= v.plenty() }

// lacksAClass reports whether the rows leave out a class. Held-out rows would then reward
// forgetting it.
func (v *revision) lacksAClass() bool {
	_, counts := v.classes(v.targets(random.Spread(v.Task.Rows.Rows, manyRows)))
	return counts != nil && (len(counts) == 1 || !v.Codes && len(counts) < v.outputs())
}

// favour is how many earlier rows a new one counts for. It is above 1 because early fits leave
// errors that no average removes.
const favour = 1.5

// usualShare returns how much the new rows count if they are like the earlier ones.
func (v *revision) usualShare() float64 { return favour * v.rows / (favour*v.rows + v.known) }

// tryAnew reports whether to start over, and how.
func (v *revision) tryAnew(ctx context.Context, pool *parallel.Pool, h *HoldOut) (r Recipe, better bool, err error) {
	outnumbered := v.rows >= cmp.Or(v.Experience.Rows, v.known) && !v.lacksAClass()
	if !outnumbered && (!v.arePlenty() || v.score(&v.Task, h.Rows).Mean() < v.ConstantScore(h.Rows).Mean()/2) {
		return Recipe{}, false, nil
	}
	t := v.Task
	if t.Spec, err = v.Anew(); err != nil {
		return Recipe{}, false, err
	}
	r, fresh, err := t.search(ctx, pool, h)
	if err != nil {
		return Recipe{}, false, err
	}
	present, constant := v.score(&t, h.Rows), t.ConstantScore(h.Rows)
	switch {
	case fresh == nil: // no time to find out
		return r, !v.lacksAClass() && constant.Beats(present, 2), nil
	case outnumbered && v.rows >= 4*v.known:
		return r, !present.Beats(fresh, 0), nil
	case r.Verdict == NoBetter:
		return r, !v.lacksAClass() && present.Mean() > 2*constant.Mean(), nil
	}
	knowsUnderHalf := present.Mean() > (fresh.Mean()+constant.Mean())/2
	return r, fresh.Beats(present, 2) && (outnumbered || knowsUnderHalf), nil
}

// searchShare finds how much the new rows should count: as usual, unless held-out rows
// clearly call for more.
func (v *revision) searchShare(ctx context.Context, pool *parallel.Pool, h *HoldOut) (Recipe, error) {
	least, most := v.usualShare(), min(1, math.Pow(v.rows/v.plenty(), 2))
	shares, score := []float64{least}, v.score(&v.Task, h.Rows)
	constant := v.ConstantScore(h.Rows)
	if most > 1.2*least && !(v.lacksAClass() && score.Mean() < constant.Mean()/2) && constant.Mean() > 0 {
		shares = []float64{least, math.Sqrt(least * most), most}
	}
	choice := 0
	if len(shares) > 1 {
		answers, err := v.runTrials(ctx, pool, h, len(shares), func(spec engine.Spec, trial, fold int) (engine.Network, train.Plan) {
			net, r := engine.New(spec), v.refinement(shares[trial], h.Folds[fold].Train)
			net.SetWeights(v.Net.Weights())
			return net, train.Plan{Settings: r.Settings, Lesson: r.Lesson, Epochs: r.Epochs}
		})
		if err != nil {
			return Recipe{}, err
		}
		for i := range answers {
			s := v.Score(h.Rows, answers[i])
			if i == 0 || s.Beats(score, 2) {
				choice, score = i, s
			}
		}
	}
	r := v.refinement(shares[choice], v.Task.Rows.Rows)
	if r.Verdict = Better; !score.Beats(constant, 0) && constant.Mean() > 0 && (v.arePlenty() || constant.Beats(score, 2)) {
		r.Verdict = NoBetter
	}
	return r, nil
}

// refinement returns the recipe by which some rows get a share of the say.
func (v *revision) refinement(share float64, rows []int) Recipe {
	// The new rows show only some of what the earlier ones held in place, so the penalty is firmer.
	const fewRows, firmer = 200, 3
	c := candidates[usualCandidate]
	if v.isCounted() {
		c.penalty = v.Penalty
	}
	experience := Experience{min(v.known+v.rows, favour*v.rows/share), c.penalty}
	// Adam's steps do not shrink with the gradient, so they would shake loose what few rows do not hold.
	if len(rows) < fewRows || slices.Contains(candidates, lbfgs(c.penalty)) {
		c.method = optimize.MethodLBFGS
	}
	c.penalty *= firmer * share
	lesson := v.lesson(share, rows)
	r := v.recipe(c, lesson)
	r.Rate, r.Dropout = twoDigits(r.Rate*math.Sqrt(share)), 0 // dropout would smooth further with every fit
	r.Lesson, r.Experience = lesson, experience
	r.Reason = fmt.Sprintf("refining the network, with a share of %.2g for the new rows", share)
	return r
}

// lesson returns some rows with targets that lie a share of the way from the network's answers
// to their own.
func (v *revision) lesson(share float64, rows []int) *engine.Samples {
	s, n := *v.Task.Rows, v.outputs()
	s.Targets = prepare.NewTable(make([]float64, len(v.answers)), s.Targets.Rows, n)
	buffer := make([]float64, n)
	for _, row := range rows {
		targets, answers, part := v.Task.Rows.Targets.Row(row, buffer), v.answer(row), share
		if !v.arePlenty() {
			part /= max(1, v.wildness(targets, answers))
		}
		for j, answer := range answers {
			s.Targets.Stored(row)[j] = min(max(answer+part*(targets[j]-answer), min(answer, targets[j])), max(answer, targets[j]))
		}
	}
	return s.Use(v.Spec, rows)
}

// wildness returns by how many times some targets are further from the answers than one of few
// rows should pull. It may be a typo, and the rest are too few to tell.
func (v *revision) wildness(targets, answers []float64) (most float64) {
	const mostUnits = 4
	const mostOdds = 100
	for j, answer := range answers {
		miss, reach := targets[j]-answer, mostUnits*max(1, math.Abs(answer))
		switch scales := v.Spec.TargetScale.Scales; {
		case scales != nil:
			reach = mostUnits * math.Abs(scales[j])
		case !v.givesProbabilities():
		case miss > 0: // the weights move with the logarithm of a probability
			reach = mostOdds * answer
		case v.Spec.Output() == kernel.Sigmoid:
			reach = mostOdds * (1 - answer)
		}
		if math.Abs(miss) > most*reach {
			most = math.Abs(miss) / reach
		}
	}
	return most
}
