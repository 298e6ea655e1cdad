package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/holdout"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/train"
)

// A member is one small network under training: a pilot, a trial or a part of the result.
type member struct {
	train.Settings
	steps    float64
	recipe   *recipe
	encoding *encoding
	baseline *holdout.Baseline
	layers   []int // of its weights: the inputs and slots, then the units
	net      *engine.Engine[float32]
	data     *engine.Samples // encoded as it is read
	random   *rand.Rand

	descent *train.Descent[float32] // nil but during its stage
	busy    time.Duration           // that it has trained for
	loss    float64                 // the mean of the last round; NaN if it diverged
}

func (l *learner) newMember(r *recipe, rows []int, found findings, width int) *member {
	l.made++
	width <<= r.doublings
	m := &member{recipe: r, baseline: l.baseline, random: random.Training.New(random.Mix(l.Seed) + l.made)}
	m.encoding = newEncoding(l.columns, r, found[r.pilots])
	m.layers = l.layers(m.encoding.inputs()+m.encoding.slots, width)
	functions, outputs := l.Spec.Functions, len(l.baseline.Sums)
	if r.isShallow && l.Hidden == nil && len(functions) == 3 && functions[1] == kernel.ReLU && 2*outputs <= width {
		m.layers, functions = []int{m.layers[0], 2 * width, outputs}, []kernel.Function{functions[0], functions[2]}
	}
	m.Settings, m.steps = r.settings(len(rows), len(l.Rows.Rows), m.layers, l.Epochs)
	m.L2 *= l.UnitWeight()

	limit := engine.LargestValue(true)
	spec := engine.Spec{
		Layers:    slices.Clone(m.layers),
		Functions: functions,
		Leak:      l.Spec.Leak,
		Loss:      l.Spec.Loss,
		Float32:   true,
		TargetLo:  -limit,
		TargetHi:  limit,
	}
	if l.baseline.Output == kernel.Identity { // numeric targets are standardised
		spec.TargetScale = prepare.Scale{Offsets: l.baseline.Sums, Scales: slices.Repeat([]float64{l.baseline.Deviation}, outputs)}
	}
	m.encoding.describe(&spec)
	m.net = engine.New(spec).(*engine.Engine[float32])
	m.data = l.Rows.Use(spec, rows)
	m.data.Inputs = m.encoding.view(m.data.Inputs)

	// The first layer's weights go by its inputs' energy, as most of those are far smaller than 1.
	// Random slots set the units apart, but only a penalty takes the noise out of one that is seldom used.
	gainFor := func(energy float64) float64 {
		return math.Sqrt(float64(spec.Layers[0]+spec.Layers[1]) / 6 / max(1, energy))
	}
	start := train.Start{InputGain: gainFor(m.encoding.energy), LaterGain: firstWeightGain, OutputBiases: m.origins()}
	if r.penalty > 0 && r.decay == 0 {
		start.SlotGain = firstSlotGain * gainFor(m.encoding.energy+float64(len(m.encoding.lookups)))
	}
	start.Apply(m.net, m.random.Uint64())
	return m
}

// origins returns the sums at which m gives the constant answer.
func (m *member) origins() []float64 {
	if m.baseline.Output == kernel.Identity {
		return make([]float64, len(m.baseline.Sums))
	}
	return m.baseline.Sums
}

// stepWork returns the cost of a step in multiply-adds, roughly.
func (m *member) stepWork() float64 {
	const perUpdate = 16 // what Adam costs for each weight
	return 3*float64(m.BatchSize)*float64(m.net.RowWork()*kernel.Lanes[float32]()) + perUpdate*float64(len(m.net.Params()))
}

// begin readies m for its stage, in which it may keep so many encoded values. Encoding the rows in
// every pass would cost a quarter of the time.
func (m *member) begin(ctx context.Context, mostCached int) {
	rows := m.net.Cached(m.data, mostCached, true)
	m.descent = train.NewDescent(ctx, parallel.New(1), m.net, rows, m.Settings, m.steps, m.random)
}

// end frees what only training needs.
func (m *member) end() { m.descent = nil }

// advance trains m up to a share of its schedule. It skips steps to be there when due, and stops
// at the deadline. Its error is that of ctx.
func (m *member) advance(ctx context.Context, share float64, due, deadline time.Time) error {
	began := time.Now()
	m.descent.Aim(share, due)
	loss, steps, err := m.descent.Run(ctx, math.MaxInt, deadline)
	m.busy += time.Since(began)
	switch {
	case err != nil || !kernel.IsFinite(loss): // the rows were checked, so only an overflow can fail
		m.loss = math.NaN()
	case steps > 0:
		m.loss = loss * m.baseline.Deviation * m.baseline.Deviation
	}
	return ctx.Err()
}
