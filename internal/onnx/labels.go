package onnx

import (
	"errors"
	"fmt"
	"slices"
)

// A decision is something that the tail of a classifier makes of the network's
// outputs. Of all that, only the labels are kept.
type decision struct {
	of      *step
	kind    decisionKind
	elem    elemType
	dims    []int64
	count   int // of the classes
	labels  []string
	doubled bool // it comes from the pair of a multi-label model, with two columns for each label
}

type decisionKind uint8

const (
	kindScores   decisionKind = iota + 1 // the outputs themselves
	kindPair                             // 1 − p and p, for one Sigmoid output p
	kindScoreMap                         // either of those, by label
	kindWinner                           // the index of the largest
	kindLabel                            // the winner's label
	kindFlags                            // whether each output is above a half
)

// pair reads the Concat by which scikit-learn gives both of two classes a probability. It
// does the same, by mistake, to a multi-label model that has two labels.
func (n *node) pair() (value, error) {
	rest, _ := n.arg(0).(rows)
	if p, ok := n.arg(1).(rows); ok && len(n.args) == 2 && p.step.is(sigmoid) && p.step.width <= 2 && p.endsInRows(n.integer("axis", 0)) {
		if f, ok := rest.step.scalingOf(p.step); ok && f == (affine{-1, 1, 1}) && slices.Equal(rest.dims, p.dims) {
			dims := slices.Concat(p.dims[:len(p.dims)-1], []int64{2 * int64(p.step.width)})
			return decision{of: p.step, kind: kindPair, elem: p.elem, dims: dims, count: 2, doubled: p.step.width == 2}, nil
		}
	}
	return nil, errBranches
}

var (
	errBranches = errors.New("it joins branches, which a plain stack does not have")
	errColumns  = errors.New("it picks some of the columns, as a ColumnTransformer does, so the graph branches; give all columns one scaler, or export only the model")
)

// scores returns an input that must be a matrix with a column for each class.
func (n *node) scores() (decision, error) {
	v, _ := n.arg(0).(decision)
	if x, ok := n.arg(0).(rows); ok {
		v = decision{of: x.step, kind: kindScores, dims: x.dims, count: x.step.width}
	}
	if v.kind != kindScores && v.kind != kindPair || v.count < 2 || len(v.dims) != 2 || v.dims[1] != int64(v.count) && !(v.doubled && n.op == "ZipMap") {
		return v, errors.New("its input must be the scores of two or more classes")
	}
	return v, nil
}

func (n *node) argMax() (value, error) {
	v, err := n.scores()
	if err != nil {
		return nil, err
	}
	if fromStart(n.integer("axis", 0), 2) != 1 || n.integer("select_last_index", 0) != 0 {
		return nil, errors.New("it must pick the first of the largest values in each row")
	}
	v.kind, v.elem, v.dims = kindWinner, elemInt64, []int64{v.dims[0], 1}
	if n.integer("keepdims", 1) == 0 {
		v.dims = v.dims[:1]
	}
	return v, nil
}

func (n *node) lookUpLabel() (value, error) {
	if _, ok := n.arg(0).(rows); ok {
		return nil, errColumns
	}
	labels, _ := n.arg(0).(tensor)
	v, _ := n.arg(1).(decision)
	if v.kind != kindWinner || len(labels.dims) != 1 {
		return nil, errors.New("it may only look up the label of the winning class")
	}
	v.kind, v.elem, v.dims = kindLabel, labels.elem, []int64{1, product(v.dims)}
	return n.label(v, labels)
}

func (n *node) zipMap() (value, error) {
	v, err := n.scores()
	if err != nil {
		return nil, err
	}
	labels := n.list("classlabels_strings", attrStrings)
	if labels.size() == 0 {
		labels = n.list("classlabels_int64s", attrInts)
	}
	v.kind = kindScoreMap
	return n.label(v, labels)
}

func (n *node) label(v decision, labels tensor) (value, error) {
	if v.labels = labels.names(); len(v.labels) != v.count || labels.measured {
		return nil, fmt.Errorf("it has %d labels, as text or integers, for %d classes", len(v.labels), v.count)
	}
	return v, n.graph.spend(v.count)
}

// binarizer reads the tail of a classifier whose rows may have several labels.
func (n *node) binarizer() (value, error) {
	x, err := n.rows(0)
	if err != nil || !x.step.is(sigmoid) || n.float("threshold", 0) != 0.5 {
		return nil, errors.New("it may only compare the outputs of a Sigmoid with 0.5")
	}
	return decision{of: x.step, kind: kindFlags, elem: x.elem, dims: x.dims}, nil
}
