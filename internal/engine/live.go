package engine

import (
	"iter"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// Networks that were set side by side have no weights between them, so most of a deep layer
// may be zero. Its sparse products skip those rows as they skip zero values. Programs read
// the masks as they run, so every change of the weights must keep them true. Under
// Spec.KeepsZeros, training does so by changing only the rows that they mark.

// liveRows marks, for each of a layer's SparseGroups, the inputs that have a weight there.
type liveRows map[span.Range]kernel.Masks

// skipsZeros reports whether the products of layer i, above the first, skip zeros.
func (e *Engine[T]) skipsZeros(i int) bool {
	return i > 0 && (e.layers[i-1].function == kernel.ReLU || e.spec.KeepsZeros) && e.layers[i].suitsSparse()
}

// layOutLive gives each layer that skips zeros its masks, all set.
func (e *Engine[T]) layOutLive() {
	for i := range e.layers {
		if l := &e.layers[i]; e.skipsZeros(i) {
			l.live = liveRows{}
			for group := range kernel.SparseGroups(l.allPanels()) {
				l.live[group] = kernel.AllSet(l.inputs)
			}
		}
	}
}

// findLive follows a change of all the weights.
func (e *Engine[T]) findLive() {
	for i := range e.layers {
		l := &e.layers[i]
		for input := 0; input < l.inputs && l.live != nil; input++ {
			isUsed := false
			for group := range kernel.SparseGroups(l.allPanels()) {
				isLive := e.isLearning || e.hasWeight(l, input, group)
				l.live[group].Set(input, isLive)
				isUsed = isUsed || isLive
			}
			if !isUsed { // a NaN in it must still show
				for _, masks := range l.live {
					masks.Set(input, true)
				}
			}
		}
	}
}

// hasWeight reports whether an input of l has a weight other than zero in some panels.
func (e *Engine[T]) hasWeight(l *layer, input int, panels span.Range) bool {
	for panel := panels.From; panel < panels.To; panel++ {
		for _, w := range e.params[l.at(panel, 1+input):][:l.width] {
			if w != 0 {
				return true
			}
		}
	}
	return false
}

// learnedRuns yields the parts of some rows of a panel of l that a batch changes.
func (e *Engine[T]) learnedRuns(l *layer, panel int, rows span.Range) iter.Seq[span.Range] {
	var live kernel.Masks
	for group, masks := range l.live {
		if e.spec.KeepsZeros && panel >= group.From && panel < group.To {
			live = masks
		}
	}
	isLearned := func(row int) bool { return live.IsZero() || row == 0 || live.IsSet(row-1) }
	return func(yield func(span.Range) bool) {
		for from := rows.From; from < rows.To; from++ {
			to := from
			for to < rows.To && isLearned(to) {
				to++
			}
			if to > from && !yield(span.Of(from, to)) {
				return
			}
			from = to
		}
	}
}

// share returns about how much of a layer with so many inputs has weights.
func (live liveRows) share(inputs int) float64 {
	if live == nil {
		return 1
	}
	count := 0
	for _, masks := range live {
		count += masks.Count()
	}
	return float64(count) / float64(len(live)*inputs)
}

// startLearning comes before any change of the weights that findLive does not follow.
func (e *Engine[T]) startLearning() {
	if !e.isLearning && !e.spec.KeepsZeros {
		e.isLearning = true
		e.findLive()
	}
}

// copyLive follows a copy of the weights of src.
func (e *Engine[T]) copyLive(src *Engine[T]) {
	for i := 0; i < len(e.layers) && !e.isLearning; i++ {
		for group, masks := range e.layers[i].live {
			masks.CopyFrom(src.layers[i].live[group])
		}
	}
}

// handBackLive sets dst to the weights of l times x, and skips the blocks that are zero.
func (p *pass[T]) handBackLive(plan *kernel.Program[T], l *layer, dst, x []T) {
	plan.Zero(dst[:span.RoundUp(l.inputs, kernel.Lanes[T]())])
	for group := range kernel.SparseGroups(l.allPanels()) {
		columns := l.columns(group)
		m := kernel.Panels[T]{Data: p.params[l.at(group.From, 1):], Rows: l.inputs, Columns: columns.Len(), Width: l.width, Stride: l.panelSize()}
		plan.AddLiveProducts(dst, m, x[columns.From:], l.live[group])
	}
}
