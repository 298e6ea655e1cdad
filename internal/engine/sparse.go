package engine

import (
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// Half or more of a ReLU layer's values and deltas are zero, and so are most pixels. Products
// of wide layers skip those terms. One row always does, as it is bound by reading weights.
// Many rows do so only while enough are zero, which does not affect the bits.

// sparsity holds the masks of a level. Those that would not pay are zero.
type sparsity[T kernel.Float] struct {
	valueMasks, deltaMasks kernel.Masks

	// For the gradient: passed with a row for each unit, and its masks.
	byUnit    []T
	unitMasks kernel.Masks
}

// leastTerms is how many a sparse sum needs, or starting and ending it costs more than is saved.
const leastTerms = 32

func (l *layer) suitsSparse() bool {
	return l.panels >= kernel.LeastSparsePanels && l.inputs >= leastTerms
}

// layOutMasks gives the levels the masks that pay.
func (p *pass[T]) layOutMasks(use purpose) {
	const leastInputVectors = 1 << 11 // inputs are often dense, which costs nothing only beyond the nearest cache
	for i := range p.layers {
		l, in := &p.layers[i], &p.levels[i]
		if p.skipsZeros(i) || i == 0 && use.rows == 1 && l.suitsSparse() && l.inputs*l.units >= leastInputVectors*kernel.Lanes[T]() {
			in.valueMasks = kernel.NewMasks(use.rows, l.inputs)
		}
		if p.skipsZeros(i) && use.learns && use.rows >= leastTerms && l.panels >= 2*kernel.LeastSparsePanels {
			in.byUnit, in.unitMasks = kernel.Aligned[T](in.stride*p.unitStride()), kernel.NewMasks(1+l.inputs, use.rows)
		}
		if i > 0 && use.learns && use.rows >= leastTransposedRows && p.spec.Loss != SplitError &&
			l.function == kernel.ReLU && l.units >= leastTerms && p.layers[i-1].panels >= kernel.LeastSparsePanels {
			p.levels[i+1].deltaMasks = kernel.NewMasks(use.rows, l.units)
		}
	}
}

// unitStride is the distance between the rows of a level's byUnit.
func (p *pass[T]) unitStride() int { return span.RoundUp(p.rows, kernel.Lanes[T]()) }

// markValues and markDeltas set the masks of some rows of level i, if it has them.
func (p *pass[T]) markValues(plan *kernel.Program[T], i int, rows span.Range) {
	if v := &p.levels[i]; !v.valueMasks.IsZero() {
		block, at := v.block(rows, span.First(p.layers[i].inputs))
		plan.FindNonzero(v.valueMasks.From(rows.From), block, v.passed[1+at:])
	}
}

func (p *pass[T]) markDeltas(plan *kernel.Program[T], i int, rows span.Range) {
	if v := &p.levels[i]; !v.deltaMasks.IsZero() {
		block, at := v.block(rows, span.First(p.layers[i-1].units))
		plan.FindNonzero(v.deltaMasks.From(rows.From), block, v.deltas[at:])
	}
}

// markUnits fills one of so many parts of each level's byUnit and its masks, from the first rows.
func (p *pass[T]) markUnits(plan *kernel.Program[T], rows, part, parts int) {
	for i := range p.layers {
		v, all := &p.levels[i], 1+p.layers[i].inputs
		if fours := span.First(span.CeilDiv(all, 4)).Part(part, parts); v.byUnit != nil && fours.Len() > 0 {
			first, stride := 4*fours.From, p.unitStride()
			dst := v.byUnit[first*stride:]
			plan.TransposeBlock(dst, stride, kernel.Block{Rows: rows, Columns: 4 * fours.Len(), Stride: v.stride}, v.passed[first:])
			plan.FindNonzero(v.unitMasks.From(first), kernel.Block{Rows: min(4*fours.To, all) - first, Columns: rows, Stride: stride}, dst)
		}
	}
}

// multiply appends the product for some panels, each width wide. product returns it for a
// part of them, after appending whatever makes its operands. masks may be those of its A,
// and live those of its B.
func (p *pass[T]) multiply(plan *kernel.Program[T], panels span.Range, width int, masks kernel.Masks, live liveRows, a kernel.Block,
	product func(plan *kernel.Program[T], panels span.Range) kernel.Product[T]) {
	dense := func(plan *kernel.Program[T]) {
		for group := range panels.Even(kernel.GroupPanels) {
			plan.Multiply(product(plan, group), width)
		}
	}
	if masks.IsZero() || panels.Len() < kernel.LeastSparsePanels {
		dense(plan)
		return
	}
	plan.IfSparse(masks, a, live.share(a.Columns), dense, func(plan *kernel.Program[T]) {
		for group := range kernel.SparseGroups(panels) {
			plan.MultiplySparse(product(plan, group), masks, live[group])
		}
	})
}

// addSparseStep adds the gradient of the one row to layer i of dst, which is laid out like params.
func (p *pass[T]) addSparseStep(plan *kernel.Program[T], i int, dst []T) {
	l, in, deltas := &p.layers[i], &p.levels[i], p.levels[i+1].deltas
	for group := range kernel.SparseGroups(l.allPanels()) {
		m := kernel.Panels[T]{Data: dst[l.at(group.From, 1):], Rows: l.inputs, Columns: group.Len() * l.width, Width: l.width, Stride: l.panelSize()}
		plan.AddSparseOuter(m, in.passed[1:], deltas[group.From*l.width:], in.valueMasks, l.live[group])
		if m.Data, m.Rows = dst[l.at(group.From, 0):], 1; !p.spec.NoBias {
			plan.AddSparseOuter(m, in.passed, deltas[group.From*l.width:], kernel.AllSet(1), kernel.Masks{})
		}
	}
}
