package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
)

// A member is one small network under training: a pilot, a trial or a part of the result.
type member struct {
	schedule
	recipe   *recipe
	encoding *encoding
	task     *task
	layers   []int // of its weights: the inputs and slots, then the units
	net      *engine.Engine[float32]
	data     *engine.Samples // encoded

	random  *rand.Rand
	order   []int // the rows, shuffled
	used    int   // of order
	adam    *optimize.Descent[float32]
	stepper *engine.Stepper[float32]
	vectors kernel.Vectors[float32]
	owed    float64 // decay not yet applied
	loss    float64 // the mean of the last round
}

func (l *learner) newMember(r *recipe, rows []int, found findings, width int) *member {
	l.made++
	m := &member{recipe: r, task: l.task, order: slices.Clone(rows), used: len(rows),
		random: random.Training.New(random.Mix(l.Seed) + l.made)}
	m.encoding = newEncoding(l.columns, r, found[r.pilots])
	m.layers = l.layers(m.encoding.inputs()+m.encoding.slots, width)
	functions, outputs := l.Functions, len(l.task.constant)
	if r.isShallow && l.Hidden == nil && len(functions) == 3 && functions[1] == kernel.ReLU && 2*outputs <= width {
		m.layers, functions = []int{m.layers[0], 2 * width, outputs}, []kernel.Function{functions[0], functions[2]}
	}
	m.schedule = r.schedule(len(rows), m.layers, l.Epochs)

	spec := l.task.spec()
	spec.Layers, spec.Functions, spec.Leak = slices.Clone(m.layers), functions, l.Leak
	m.encoding.describe(&spec)
	m.net = engine.New(spec).(*engine.Engine[float32])
	m.net.SetWeights(m.firstWeights())
	m.data = l.Train.Use(spec, rows)
	m.data.Inputs = l.keepIfSmall(m.encoding.view(m.data.Inputs), rows)
	for !m.net.SuitsStepper(m.batchSize) {
		m.batchSize, m.steps = m.batchSize/2, m.steps*2
	}
	m.adam = optimize.NewDescent(optimize.MethodAdam, m.net.Params(), 0.9, optimize.NewPenalty[float32](r.penalty/float64(len(rows))))
	m.stepper = m.net.NewStepper(parallel.New(1), m.batchSize, m.dropout, m.adam.Update)
	return m
}

// keepIfSmall returns a view with some rows encoded once and for all, while a call's share of
// memory lasts. Encoding them in every pass costs a quarter of the time.
func (l *learner) keepIfSmall(view prepare.Table, rows []int) prepare.Table {
	const mostEach, mostInAll = 1 << 20, 1 << 23 // values
	if view.Rows > min(mostEach, mostInAll-l.kept)/view.Columns {
		return view
	}
	kept := prepare.NewTable(make([]float64, view.Rows*view.Columns), view.Rows, view.Columns)
	for _, row := range rows {
		view.Row(row, kept.Stored(row))
	}
	l.kept += len(kept.Values)
	return kept
}

// firstWeights returns weights that give about the constant answer. The first layer's go by
// its inputs' energy, as most of those are far smaller than 1.
func (m *member) firstWeights() []float64 {
	weights := make([]float64, 0, countWeights(m.layers))
	for i, units := range m.layers[1:] {
		energy := float64(m.layers[i])
		if i == 0 {
			energy = max(1, m.encoding.energy)
		}
		bound := 1 / math.Sqrt(energy)
		for unit := range units {
			bias := len(weights)
			for range 1 + m.layers[i] {
				weights = append(weights, bound*(2*m.random.Float64()-1))
			}
			if i == 0 { // noise in a slot that is seldom used would stay there
				clear(weights[bias+1+m.encoding.inputs():])
			}
			if i == len(m.layers)-2 {
				weights[bias] = m.task.origin(unit)
			}
		}
	}
	return weights
}

// stepWork returns the cost of a step in multiply-adds, roughly.
func (m *member) stepWork() float64 {
	const perUpdate = 16 // what Adam costs for each weight
	return 3*float64(m.batchSize)*float64(m.net.RowWork()*kernel.Lanes[float32]()) + perUpdate*float64(len(m.net.Params()))
}

// train takes so many steps of Adam with decoupled decay (Loshchilov and Hutter, 2019), over the
// part of the schedule between two shares. It ends early if halt says so, and reports whether
// the numbers stayed finite.
func (m *member) train(steps int, from, to float64, halt func() bool) bool {
	const (
		workPerCheck = 1 << 22
		mostOwed     = 0.02 // applying the decay in lumps this small saves most of its cost
	)
	loss, unchecked, taken := 0.0, 0.0, 0
	for ; taken < steps; taken++ {
		if unchecked += m.stepWork(); unchecked > workPerCheck {
			if unchecked = 0; halt() {
				break
			}
		}
		if m.used+m.batchSize > len(m.order) {
			random.Shuffle(m.order, m.random.Uint64())
			m.used = 0
		}
		rate := m.rate * rateFactor(from+(to-from)*(float64(taken)+0.5)/float64(steps))
		if m.owed += rate * m.decay; m.owed > mostOwed {
			m.vectors.Combine(m.net.Params(), math.Exp(-m.owed), m.net.Params(), 0, m.net.Params())
			m.owed = 0
		}
		m.adam.Begin(rate)
		rest := m.order[m.used:]
		m.used += m.batchSize
		share, err := m.stepper.Step(m.data, rest[:m.batchSize], rest[m.batchSize:], m.random.Uint64())
		if loss += share; err != nil || !kernel.IsFinite(loss) {
			return false
		}
	}
	if taken > 0 {
		passes := float64(taken) * float64(m.batchSize) / float64(len(m.order))
		m.loss = m.data.LessEntropy(loss/passes) * m.task.deviation * m.task.deviation
	}
	return true
}

// rateFactor rises from 0 to 1 over the first steps, and falls back along half a cosine wave.
func rateFactor(done float64) float64 {
	const warmUp = 0.05
	if done < warmUp {
		return done / warmUp
	}
	return (1 + math.Cos(math.Pi*(done-warmUp)/(1-warmUp))) / 2
}

// departures returns, for each of some rows, how far the last layer's sums lie from those of
// the constant answer. If the sums overflow, the member has nothing to say.
func (m *member) departures(s *engine.Samples, rows []int) []float64 {
	spec, outputs := m.net.Spec(), len(m.task.constant)
	spec.Functions, spec.Loss = slices.Concat(spec.Functions[:len(spec.Functions)-1], []kernel.Function{kernel.Identity}), engine.SquaredError
	part, sums := s.Use(spec, rows), make([]float64, 0, len(rows)*outputs)
	part.Inputs = m.encoding.view(part.Inputs)
	_, err := m.net.CloneAs(spec).Score(context.Background(), parallel.New(1), part, func(_ []int, answers []float64) {
		for i, answer := range answers {
			sums = append(sums, answer-m.task.constant[i%outputs])
		}
	})
	if err != nil || len(sums) < cap(sums) {
		return make([]float64, cap(sums))
	}
	return sums
}
