package backprop

import (
	"math"
	"sync/atomic"
)

// A stepper takes an optimiser's step on one mini-batch, in stages whose tasks
// workers share. A task computes some rows of a small layer, some panels of a large
// one, or the update of some patches. No sum is ever split between tasks, so the
// workers do not affect the bits. Each patch's gradient is applied while it is in the
// nearest cache; no whole gradient is ever stored.
type stepper[T float] struct {
	*pass[T]
	crew    *team
	stepOp  func(part span, gradient []T) op[T]
	scratch []stepScratch[T]         // by worker
	stages  map[int][][]stepStage[T] // by rows, then worker
	runTask func(worker, task int)

	// The step under way.
	data            *samples
	batch           []int
	inputs, targets []float64
	plan            [][]stepStage[T]
	stage           int
	failed          atomic.Bool
	batchLoss       float64
}

// A stepStage is a list of tasks that may run at once.
type stepStage[T float] []program[T]

type stepScratch[T float] struct{ turned, gradient []T }

// workPerStepper is the least work of a step, in multiply-adds of a vector, that
// pays for a worker.
const workPerStepper = 1 << 18

func (e *engine[T]) newStepper(crew *team, use purpose, stepOp func(span, []T) op[T]) *stepper[T] {
	s := &stepper[T]{pass: e.newPass(use), crew: crew, stepOp: stepOp, stages: map[int][][]stepStage[T]{}}
	s.scratch = make([]stepScratch[T], crew.workersFor(int64(e.rowWork())*int64(3*use.rows+elementWork), workPerStepper))
	if use.rows == 1 {
		s.scratch = s.scratch[:1]
	}
	for i := range s.scratch {
		s.scratch[i] = stepScratch[T]{s.newTurned(), aligned[T](patchRows * 3 * lanes[T]())}
	}
	s.runTask = func(worker, task int) {
		if !s.plan[worker][s.stage][task].run(s.inputs, s.targets) {
			s.failed.Store(true)
		}
	}
	return s
}

// step updates the weights from a batch, and returns the sum of its pass.loss.
func (s *stepper[T]) step(data *samples, batch []int, noise uint64) (float64, error) {
	if len(batch) != len(s.batch) {
		s.plan = s.stagesFor(len(batch))
	}
	s.data, s.batch, s.noise = data, batch, noise
	s.inputs, s.targets = s.gather(data, batch, len(batch))
	for s.stage = range s.plan[0] {
		s.crew.run(len(s.plan), len(s.plan[0][s.stage]), s.runTask)
		if s.failed.Load() {
			return 0, data.explain(&s.cfg)
		}
	}
	return s.batchLoss, nil
}

// stagesFor returns each worker's copy of the stages. They differ only in scratch.
func (s *stepper[T]) stagesFor(rows int) [][]stepStage[T] {
	if s.stages[rows] == nil {
		for _, scratch := range s.scratch {
			s.stages[rows] = append(s.stages[rows], s.writeStages(rows, scratch))
		}
	}
	return s.stages[rows]
}

func (s *stepper[T]) writeStages(rows int, scratch stepScratch[T]) []stepStage[T] {
	w := stageWriter[T]{rows: rows, workers: len(s.scratch)}
	w.byRows(func(plan *program[T], rows span) {
		s.loadTargets(plan, rows)
		s.loadInputs(plan, rows)
	})
	for i := range s.layers {
		w.byLayer(&s.layers[i], &s.layers[i], func(plan *program[T], rows, panels span) { s.forward(plan, i, rows, panels) })
	}
	w.byRows(func(plan *program[T], rows span) {
		s.softmax(plan, rows)
		s.outputDeltas(plan, rows)
	})
	for i := len(s.layers) - 1; i > 0; i-- {
		w.byLayer(&s.layers[i], &s.layers[i-1], func(plan *program[T], rows, panels span) {
			s.backward(plan, i, rows, panels, scratch.turned)
		})
	}

	tasks := w.newStage(tasksPerWorker * w.workers)
	for pt := range s.patches {
		l := &s.layers[pt.layer]
		plan := &tasks[int(l.place(pt, w.workers)*float64(len(tasks)))]
		plan.multiply(s.gradient(pt, rows, scratch.gradient), l.width)
		plan.eachElement(s.stepOp(s.extent(pt), scratch.gradient))
	}
	tasks[0].call(func() { s.batchLoss = s.loss(s.data, s.batch) })
	return w.stages
}

// place says where among a round's tasks, from 0 up to 1, a patch of l belongs. If it can,
// each worker updates the panels that it ran forward, which its cache still holds.
func (l *layer) place(pt patch, workers int) float64 {
	depth := func(share float64) float64 {
		return (float64(pt.rows.from) + share*float64(pt.rows.len())) / float64(1+l.inputs)
	}
	if l.panels < 2*workers {
		return (float64(pt.panel) + depth(0.5)) / float64(l.panels)
	}
	worker, share := math.Modf((float64(pt.panel) + 0.5) / float64(l.panels) * float64(workers))
	return (worker + depth(share)) / float64(workers)
}

// tasksPerWorker leaves room to even out a round.
const tasksPerWorker = 16

// A stageWriter cuts a step into stages and tasks. For one worker, that is one task.
type stageWriter[T float] struct {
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

func (w *stageWriter[T]) byRows(write func(plan *program[T], rows span)) {
	fours := span{0, ceilDiv(w.rows, 4)}
	if !w.rowsAreOpen {
		w.newStage(min(w.workers, fours.len()))
		w.rowsAreOpen = true
	}
	tasks := w.stages[len(w.stages)-1]
	for i := range tasks {
		part := fours.part(i, len(tasks))
		write(&tasks[i], span{4 * part.from, min(4*part.to, w.rows)})
	}
}

// byLayer writes work that reads the weights of l and fills the units of filled. It
// goes by panels if l is so large that each worker should read only a part of it.
func (w *stageWriter[T]) byLayer(l, filled *layer, write func(plan *program[T], rows, panels span)) {
	const leastWeights = 1 << 14
	if l.inputs*l.units < leastWeights || filled.panels < 2*w.workers {
		w.byRows(func(plan *program[T], rows span) { write(plan, rows, filled.allPanels()) })
		return
	}
	tasks := w.newStage(min(filled.panels, tasksPerWorker*w.workers))
	for i := range tasks {
		write(&tasks[i], span{0, w.rows}, filled.allPanels().part(i, len(tasks)))
	}
}
