package engine

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// A Stepper takes an optimiser's step on one mini-batch, in stages whose tasks
// workers share. A task computes some rows of a small layer, some panels of a large
// one, or the update of some patches. No sum is ever split between tasks, so the
// workers do not affect the bits. Each patch's gradient is applied while it is in the
// nearest cache; no whole gradient is ever stored.
type Stepper[T kernel.Float] struct {
	*pass[T]
	pool         *parallel.Pool
	how          Stepping[T]
	slotSums     []T // the slots' gradient since their last update, panel after panel
	inputDropout kernel.Dropout
	scratch      []stepScratch[T]         // by worker
	stages       map[int][][]stepStage[T] // by rows, then worker
	runTask      func(worker, task int)

	// The step under way.
	data            *Samples
	batch           []int
	inputs, targets []float64
	plan            [][]stepStage[T]
	stage           int
	failed          atomic.Bool
	batchLoss       float64
}

// A stepStage is a list of tasks that may run at once.
type stepStage[T kernel.Float] []kernel.Program[T]

type stepScratch[T kernel.Float] struct{ transposed, gradient []T }

// workPerStepper is the least work of a step, in multiply-adds of a vector, that
// pays for a worker.
const workPerStepper = 1 << 18

// An Update appends an optimiser's step on a part of the params, given that part's gradient.
type Update[T kernel.Float] func(plan *kernel.Program[T], part span.Range, gradient []T)

// Stepping says how a Stepper learns.
type Stepping[T kernel.Float] struct {
	BatchSize             int     // the most rows
	Dropout, InputDropout float64 // of the hidden units, and of the dense inputs

	// UpdateSlots is given the sum of the gradients since it last ran. A batch uses few of many slots, so it
	// runs only in the steps for which SlotsAreDue reports true.
	Update, UpdateSlots Update[T]
	SlotsAreDue         func() bool
}

// SuitsStepper reports whether a batch is small enough to go through in one pass.
func (e *Engine[T]) SuitsStepper(batchSize int) bool {
	const mostRows, mostValues = 300, 1 << 22
	return batchSize == 1 || batchSize <= min(mostRows, mostValues/e.units())
}

// NewStepper returns a Stepper that has taken no step.
func (e *Engine[T]) NewStepper(pool *parallel.Pool, how Stepping[T]) *Stepper[T] {
	use := purpose{rows: how.BatchSize, scores: true, learns: true, dropout: how.Dropout}
	s := &Stepper[T]{pass: e.newPass(use), pool: pool, how: how, stages: map[int][][]stepStage[T]{}}
	s.inputDropout.Rate = how.InputDropout
	s.slotSums = kernel.Aligned[T](e.layers[0].slots * e.layers[0].padded())
	s.scratch = make([]stepScratch[T], pool.WorkersFor(int64(e.RowWork())*int64(3*use.rows+kernel.ElementWork), workPerStepper))
	if use.rows == 1 {
		s.scratch = s.scratch[:1]
	}
	if len(s.scratch) > 1 {
		s.loaders[kernel.InputPort].share(pool, len(s.scratch))
	}
	mostValues := 0
	for pt := range s.patches {
		if !s.isSlots(pt) {
			mostValues = max(mostValues, pt.panels.Len()*pt.rows.Len()*e.layers[pt.layer].width)
		}
	}
	for i := range s.scratch {
		s.scratch[i] = stepScratch[T]{s.newTransposed(), kernel.Aligned[T](mostValues)}
	}
	s.runTask = func(worker, task int) {
		if !s.plan[worker][s.stage][task].Run(s.inputs, s.targets) {
			s.failed.Store(true)
		}
	}
	return s
}

// Step updates the weights from a batch, and returns its rows' share of the mean loss; see
// [Samples.LessEntropy]. next holds the rows that will follow, and noise picks the dropout.
func (s *Stepper[T]) Step(data *Samples, batch, next []int, noise uint64) (float64, error) {
	if len(batch) != len(s.batch) {
		s.plan = s.stagesFor(len(batch))
	}
	s.data, s.batch, s.dropout.Key = data, batch, uint32(random.Mix(noise))
	s.inputDropout.Key = s.dropout.Key
	s.weigh(data, batch, next, len(batch))
	if !s.runSamples(data, batch, s.runStages) {
		return 0, data.blame(errBadRow)
	}
	return s.batchLoss, nil
}

// runStages can fail only in the first stage, before any weight has changed.
func (s *Stepper[T]) runStages(inputs, targets []float64) bool {
	s.inputs, s.targets = inputs, targets
	for s.stage = range s.plan[0] {
		s.pool.Run(len(s.plan), len(s.plan[0][s.stage]), s.runTask)
		if s.failed.Load() {
			s.failed.Store(false)
			return false
		}
	}
	return true
}

// stagesFor returns each worker's copy of the stages. They differ only in scratch.
func (s *Stepper[T]) stagesFor(rows int) [][]stepStage[T] {
	if s.stages[rows] == nil {
		for _, scratch := range s.scratch {
			s.stages[rows] = append(s.stages[rows], s.writeStages(rows, scratch))
		}
	}
	return s.stages[rows]
}

func (s *Stepper[T]) writeStages(rows int, scratch stepScratch[T]) []stepStage[T] {
	w := stageWriter[T]{rows: rows, workers: len(s.scratch)}
	w.byRows(func(plan *kernel.Program[T], rows span.Range) {
		s.loadTargets(plan, rows)
		s.loadInputs(plan, rows)
		s.dropInputs(plan, rows)
	})
	for i := range s.layers {
		if !s.levels[i].valueMasks.IsZero() {
			w.byRows(func(plan *kernel.Program[T], rows span.Range) { s.markValues(plan, i, rows) })
		}
		w.byLayer(&s.layers[i], &s.layers[i], func(plan *kernel.Program[T], rows, panels span.Range) { s.forward(plan, i, rows, panels) })
	}
	w.byRows(func(plan *kernel.Program[T], rows span.Range) {
		s.softmax(plan, rows)
		s.outputDeltas(plan, rows)
	})
	for i := len(s.layers) - 1; i > 0; i-- {
		if !s.levels[i+1].deltaMasks.IsZero() {
			w.byRows(func(plan *kernel.Program[T], rows span.Range) { s.markDeltas(plan, i+1, rows) })
		}
		w.byLayer(&s.layers[i], &s.layers[i-1], func(plan *kernel.Program[T], rows, panels span.Range) {
			s.backward(plan, i, rows, panels, scratch.transposed)
		})
	}
	if slices.ContainsFunc(s.levels, func(v level[T]) bool { return v.byUnit != nil }) {
		tasks := w.newStage(w.workers)
		for i := range tasks {
			s.markUnits(&tasks[i], rows, i, len(tasks))
		}
	}

	tasks := w.newStage(tasksPerWorker * w.workers)
	for pt := range s.patches {
		l := &s.layers[pt.layer]
		plan := &tasks[int(l.place(pt, w.workers)*float64(len(tasks)))]
		if s.isSlots(pt) {
			s.stepSlots(plan, pt, rows)
			continue
		}
		size := pt.rows.Len() * l.width
		s.gradient(plan, pt, rows, s.panelsOf(pt, scratch.gradient, size), false)
		for n := range pt.panels.Len() {
			first := l.at(pt.panels.From+n, pt.rows.From)
			s.how.Update(plan, span.Of(first, first+size), scratch.gradient[n*size:])
		}
	}
	tasks[0].Call(func() { s.batchLoss = s.loss(s.data, s.batch) })
	return w.stages
}

// dropInputs follows loadInputs.
func (s *Stepper[T]) dropInputs(plan *kernel.Program[T], rows span.Range) {
	if dense := s.layers[0].inputs; s.inputDropout.Rate > 0 && dense > 0 {
		values := s.levels[0].values
		s.drop(plan, &s.inputDropout, values, values, 0, rows, span.First(dense))
	}
}

// stepSlots adds to the gradient of a patch of slots, and applies it when that is due.
func (s *Stepper[T]) stepSlots(plan *kernel.Program[T], pt patch, rows int) {
	l := &s.layers[0]
	size := l.slots * l.width
	sums := s.slotSums[pt.panels.From*size : pt.panels.To*size]
	s.scatter(plan, pt, rows, s.panelsOf(pt, sums, size))
	var update kernel.Program[T]
	for n := range pt.panels.Len() {
		first := l.at(pt.panels.From+n, pt.rows.From)
		s.how.UpdateSlots(&update, span.Of(first, first+size), sums[n*size:])
	}
	plan.Call(func() {
		if s.how.SlotsAreDue() {
			update.Run(nil, nil)
			kernel.Clear(sums)
		}
	})
}

// place says where among a round's tasks, from 0 up to 1, a patch of l belongs. If it can,
// each worker updates the panels that it ran forward, which its cache still holds.
func (l *layer) place(pt patch, workers int) float64 {
	depth := func(share float64) float64 {
		return (float64(pt.rows.From) + share*float64(pt.rows.Len())) / float64(l.slotRows().To)
	}
	if l.panels < 2*workers*pt.panels.Len() {
		return (float64(pt.panels.From) + float64(pt.panels.Len())*depth(0.5)) / float64(l.panels)
	}
	worker, share := math.Modf(float64(pt.panels.From+pt.panels.To) / 2 / float64(l.panels) * float64(workers))
	return (worker + depth(share)) / float64(workers)
}

// tasksPerWorker leaves room to even out a round.
const tasksPerWorker = 16

// A stageWriter cuts a step into stages and tasks. For one worker, that is one task.
type stageWriter[T kernel.Float] struct {
	rows, workers int
	stages        []stepStage[T]
	rowsAreOpen   bool // the last stage is by rows, so more work by rows can join it
}

func (w *stageWriter[T]) newStage(tasks int) stepStage[T] {
	if w.workers == 1 {
		tasks = 1
	}
	if w.workers > 1 || w.stages == nil {
		w.stages = append(w.stages, make(stepStage[T], tasks))
	}
	w.rowsAreOpen = false
	return w.stages[len(w.stages)-1]
}

func (w *stageWriter[T]) byRows(write func(plan *kernel.Program[T], rows span.Range)) {
	fours := span.First(span.CeilDiv(w.rows, 4))
	if !w.rowsAreOpen {
		w.newStage(min(w.workers, fours.Len()))
		w.rowsAreOpen = true
	}
	tasks := w.stages[len(w.stages)-1]
	for i := range tasks {
		part := fours.Part(i, len(tasks))
		write(&tasks[i], span.Of(4*part.From, min(4*part.To, w.rows)))
	}
}

// byLayer writes work that reads the weights of l and fills the units of filled. It
// goes by panels if l is so large that each worker should read only a part of it. The wide
// and the sparse kernels need several panels, so a task gets a group of them unless a worker would go idle.
func (w *stageWriter[T]) byLayer(l, filled *layer, write func(plan *kernel.Program[T], rows, panels span.Range)) {
	const leastWeights = 1 << 14
	if (l.inputs+l.lookups)*l.units < leastWeights || filled.panels < 2*w.workers {
		w.byRows(func(plan *kernel.Program[T], rows span.Range) { write(plan, rows, filled.allPanels()) })
		return
	}
	tasks := w.newStage(w.workers * min(max(filled.panels/(w.workers*kernel.GroupPanels), 1), tasksPerWorker))
	for i := range tasks {
		write(&tasks[i], span.First(w.rows), filled.allPanels().Part(i, len(tasks)))
	}
}
