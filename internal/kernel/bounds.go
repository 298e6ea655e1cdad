package kernel

import (
	"fmt"

	"github.com/backprop/backprop/internal/span"
)

// An extent is how many values of each operand a kernel may touch.
type extent struct{ a, b, c, d, s, table, masks int }

// extent returns what the vector kernel of o touches, which is at least what its twin does.
func (o *op[T]) extent() extent {
	width := span.RoundUp(o.n, Lanes[T]())
	rows := func(count, stride, width int) int { return (count-1)*stride + width }
	// inPanels is for an operand of a product whose panels have so many rows.
	inPanels := func(count, rowStride, panelStride int) int {
		return rows(o.panelCount(), panelStride, rows(count, rowStride, o.panelWidth()))
	}
	whole, words := o.vectors*Lanes[T](), span.CeilDiv(o.k, MaskTerms)
	switch kind := o.kind; {
	case kind <= opTile6, kind == opSparse:
		e := extent{
			a: rows(o.m, o.aRow, rows(o.k, o.aCol, 1)),
			b: inPanels(o.k, o.bRow, o.bPanel),
			c: inPanels(o.m, o.cRow, o.cPanel),
			d: inPanels(o.m, o.dRow, o.dPanel),
		}
		if kind == opSparse {
			e.masks = o.m * words
		}
		return e
	case kind == opRow:
		return extent{a: o.k, b: inPanels(o.k, o.bRow, o.bPanel), c: whole, d: inPanels(1, 0, o.dPanel)}
	case kind == opOuter:
		return extent{a: o.m, b: whole, c: inPanels(o.m, o.cRow, o.cPanel)}
	case kind == opGather:
		return extent{a: o.m * o.k, b: inPanels(o.height, o.bRow, o.bPanel), c: rows(o.m, o.cRow, whole), d: inPanels(1, 0, o.dPanel)}
	case kind == opScatter:
		return extent{a: o.m * o.k, b: rows(o.m, o.bRow, whole), c: inPanels(o.height, o.cRow, o.cPanel)}
	case kind == opSparseOuter:
		return extent{a: o.k, b: whole, c: inPanels(o.k, o.panelWidth(), o.cPanel), masks: words}
	case kind == opNonzero:
		return extent{a: rows(o.m, o.aRow, span.RoundUp(o.k, Lanes[T]())), masks: o.m * words}
	case kind == opDots:
		return extent{a: o.panels * o.k, b: rows(o.panels, o.bPanel, rows(o.m, o.bRow, o.k)), c: o.m, d: o.m}
	case kind == opTranspose:
		return extent{b: rows(o.panels, o.bPanel, rows(o.m, o.bRow, o.n)), c: rows(o.panels*o.n, o.cRow, o.m)}
	}
	block := rows(o.m, o.cRow, width)
	switch o.kind {
	case opSigmoid, opTanh, opELU, opSiLU, opGELU, opExp:
		return extent{a: block, c: block}
	case opLeaky, opDrop:
		return extent{a: block, c: block, s: 1}
	case opShift:
		return extent{b: width, c: block}
	case opNormalize:
		return extent{c: block, s: o.m}
	case opLogNormalize:
		return extent{c: block}
	case opMatch:
		return extent{a: block, b: width, c: block, s: 2 * o.m}
	case opResidual:
		return extent{a: block, b: block, c: block, s: o.m}
	case opSigmoidSlope, opTanhSlope, opELUSlope, opSiLUSlope, opGELUSlope:
		return extent{a: block, b: block, c: block}
	case opLeakySlope:
		return extent{a: block, b: block, c: block, s: 2}
	case opLoad:
		return extent{c: rows(o.m, o.cRow, o.n), table: 4*o.n + 1}
	case opStore:
		return extent{a: rows(o.m, o.cRow, o.n), table: 4*o.n + 1}
	case opCurve:
		return extent{table: rows(curveFields, o.bRow, o.n)}
	case opDot:
		return extent{a: width, b: width, c: 1}
	case opBound:
		return extent{a: o.n, s: BoundScalars}
	case opCombine:
		return extent{a: width, b: width, c: width, s: 2}
	case opMoments:
		return extent{a: width, c: rows(MomentRows, o.cRow, width), s: 1}
	case opFlush:
		return extent{c: width}
	case opSGD:
		return extent{a: width, b: width, c: width, s: StepScalars}
	case opAdam:
		return extent{a: width, b: width, c: width, d: width, s: StepScalars}
	}
	return extent{}
}

// checkBounds panics if the kernel of o would go beyond an operand. That is a fault in
// this library, which would otherwise show as damaged memory.
func (o *op[T]) checkBounds() {
	e := o.extent()
	if len(o.a) < e.a || len(o.b) < e.b || len(o.c) < e.c || len(o.d) < e.d || len(o.s) < e.s || len(o.table) < e.table || len(o.masks) < e.masks || len(o.live) < o.words ||
		o.kind == opLoad && max(len(o.order), 1) < o.m || o.height > 0 && len(o.order) < e.a ||
		o.ahead != nil && len(o.ahead) < o.m*o.aheadStep/8+o.panelCount() {
		panic(fmt.Sprintf("backprop: kernel %d on %d×%d values needs %+v, but has %+v", o.kind, o.m, o.n, e,
			extent{len(o.a), len(o.b), len(o.c), len(o.d), len(o.s), len(o.table), len(o.masks)}))
	}
}
