package backprop

import (
	"errors"
	"fmt"
	"slices"
)

// An onnxVerdict is something that the tail of a classifier makes of the network's
// outputs. Of all that, only the labels are kept.
type onnxVerdict struct {
	of     *onnxStep
	kind   onnxVerdictKind
	elem   onnxType
	dims   []int64
	count  int // of the classes
	labels []string
}

type onnxVerdictKind uint8

const (
	onnxScores   onnxVerdictKind = iota + 1 // the outputs themselves
	onnxPair                                // 1 − p and p, for one Sigmoid output p
	onnxScoreMap                            // either of those, by label
	onnxWinner                              // the index of the largest
	onnxLabel                               // the winner's label
	onnxFlags                               // whether each output is above a half
)

// isSigmoid reports whether x comes straight from a Sigmoid.
func (x onnxRows) isSigmoid() bool {
	a, _ := x.step.action.(onnxActivation)
	return a.function == Sigmoid
}

// pair reads the Concat by which scikit-learn gives both of two classes a probability.
func (n *onnxNode) pair() (onnxValue, error) {
	rest, _ := n.arg(0).(onnxRows)
	if p, ok := n.arg(1).(onnxRows); ok && len(n.args) == 2 && p.isSigmoid() && p.step.width == 1 && p.endsInRows(n.integer("axis", 0)) {
		if f, ok := rest.scalingOf(p); ok && f == (onnxAffine{-1, 1, 1}) {
			return onnxVerdict{of: p.step, kind: onnxPair, elem: p.elem, dims: slices.Concat(p.dims[:len(p.dims)-1], []int64{2}), count: 2}, nil
		}
	}
	return nil, errors.New("it joins branches, which a plain stack does not have")
}

// scores returns an input that must be a matrix with a column for each class.
func (n *onnxNode) scores() (onnxVerdict, error) {
	v, _ := n.arg(0).(onnxVerdict)
	if x, ok := n.arg(0).(onnxRows); ok {
		v = onnxVerdict{of: x.step, kind: onnxScores, dims: x.dims, count: x.step.width}
	}
	if v.kind != onnxScores && v.kind != onnxPair || v.count < 2 || len(v.dims) != 2 || v.dims[1] != int64(v.count) {
		return v, errors.New("its input must be the scores of two or more classes")
	}
	return v, nil
}

func (n *onnxNode) argMax() (onnxValue, error) {
	v, err := n.scores()
	if err != nil {
		return nil, err
	}
	if onnxAxis(n.integer("axis", 0), 2) != 1 || n.integer("select_last_index", 0) != 0 {
		return nil, errors.New("it must pick the first of the largest values in each row")
	}
	v.kind, v.elem, v.dims = onnxWinner, onnxInt64, []int64{v.dims[0], 1}
	if n.integer("keepdims", 1) == 0 {
		v.dims = v.dims[:1]
	}
	return v, nil
}

func (n *onnxNode) lookUpLabel() (onnxValue, error) {
	labels, _ := n.arg(0).(onnxTensor)
	v, _ := n.arg(1).(onnxVerdict)
	if v.kind != onnxWinner || len(labels.dims) != 1 {
		return nil, errors.New("it may only look up the label of the winning class")
	}
	v.kind, v.elem, v.dims = onnxLabel, labels.elem, []int64{1, onnxSize(v.dims)}
	return n.label(v, labels)
}

func (n *onnxNode) zipMap() (onnxValue, error) {
	v, err := n.scores()
	if err != nil {
		return nil, err
	}
	labels := n.list("classlabels_strings", onnxAttrStrings)
	if labels.size() == 0 {
		labels = n.list("classlabels_int64s", onnxAttrInts)
	}
	v.kind = onnxScoreMap
	return n.label(v, labels)
}

func (n *onnxNode) label(v onnxVerdict, labels onnxTensor) (onnxValue, error) {
	if v.labels = labels.names(); len(v.labels) != v.count || labels.measured {
		return nil, fmt.Errorf("it has %d labels, as text or integers, for %d classes", len(v.labels), v.count)
	}
	return v, n.graph.spend(v.count)
}

// binarizer reads the tail of a classifier whose rows may have several labels.
func (n *onnxNode) binarizer() (onnxValue, error) {
	x, err := n.rows(0)
	if err != nil || !x.isSigmoid() || n.float("threshold", 0) != 0.5 {
		return nil, errors.New("it may only compare the outputs of a Sigmoid with 0.5")
	}
	return onnxVerdict{of: x.step, kind: onnxFlags, elem: x.elem, dims: x.dims}, nil
}
