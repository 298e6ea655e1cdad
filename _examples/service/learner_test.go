package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/backprop/backprop"
)

var lateParcel = []float64{400, backprop.Category("road"), 12}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func embeddedLearner(t *testing.T) *learner {
	t.Helper()
	l, err := loadLearner()
	check(t, err)
	return l
}

// untrainedLearner serves random weights, which any retraining beats.
func untrainedLearner(t *testing.T) *learner {
	t.Helper()
	l := embeddedLearner(t)
	net, err := backprop.New(l.live.Load().Config())
	check(t, err)
	l.live.Store(net)
	return l
}

// during returns options for a short fit that calls f in its first epoch.
func during(f func()) backprop.FitOptions {
	return backprop.FitOptions{Optimizer: backprop.LBFGS{L2: 1}, Epochs: 20, Progress: func(e backprop.Epoch) bool {
		if e.Number == 1 {
			f()
		}
		return true
	}}
}

func TestEmbeddedModelFitsItsRows(t *testing.T) {
	l := embeddedLearner(t)
	if !slices.Equal(l.features, l.train.Features) || !slices.Equal(l.classes, l.train.Classes) {
		t.Error("parcel.model and rows.json name their columns differently; run go generate")
	}
	if score, err := l.live.Load().Evaluate(l.heldOut); err != nil || score.Accuracy < 0.9 {
		t.Errorf("got accuracy %v, %v", score.Accuracy, err)
	}
}

// Samples that arrive during a retraining must count as if they had come just after it.
func TestSwapLosesNoUpdate(t *testing.T) {
	teach := func(l *learner) {
		check(t, l.learn(lateParcel, "late"))
		check(t, l.learn([]float64{90, backprop.Category("air"), math.NaN()}, "on time"))
	}
	busy, quiet := untrainedLearner(t), untrainedLearner(t)
	teach(busy)
	check(t, busy.retrain(t.Context(), during(func() { teach(busy) })))
	teach(quiet)
	check(t, quiet.retrain(t.Context(), during(func() {})))
	teach(quiet)

	if got, want := busy.status(), (counts{Learned: 4, Retrained: 1, Swapped: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !slices.Equal(busy.live.Load().Weights(), quiet.live.Load().Weights()) {
		t.Error("the clone did not catch up")
	}
}

func TestWorseCloneIsDropped(t *testing.T) {
	l := embeddedLearner(t)
	before := l.live.Load().Weights()
	check(t, l.retrain(t.Context(), backprop.FitOptions{Optimizer: backprop.LBFGS{L2: 1e4}}))
	if l.status() != (counts{Retrained: 1}) || !slices.Equal(l.live.Load().Weights(), before) {
		t.Errorf("a flattened clone took over: %+v", l.status())
	}
}

func TestFloodIsBoundedAndLosesNoUpdate(t *testing.T) {
	l := untrainedLearner(t)
	live := l.live.Load()
	err := l.retrain(t.Context(), during(func() {
		for range maxRecent + 1 {
			check(t, l.learn(lateParcel, "late"))
		}
	}))
	if err == nil || l.live.Load() != live {
		t.Errorf("a clone that could not catch up took over: %v", err)
	}
	if len(l.recent) != maxRecent {
		t.Errorf("%d samples are kept, want %d", len(l.recent), maxRecent)
	}
}

func TestCancelledRetrainingChangesNothing(t *testing.T) {
	l := untrainedLearner(t)
	ctx, cancel := context.WithCancel(t.Context())
	if err := l.retrain(ctx, during(cancel)); !errors.Is(err, context.Canceled) || l.status() != (counts{}) {
		t.Errorf("got %v, %+v", err, l.status())
	}
}

func TestWildSampleDoesLittleHarm(t *testing.T) {
	l := embeddedLearner(t)
	check(t, l.learn([]float64{1e300, backprop.Category("road"), -1e300}, "on time"))
	check(t, l.retrain(t.Context(), backprop.FitOptions{}))
	if p, err := l.live.Load().Classify(lateParcel); err != nil || p.Name != "late" {
		t.Errorf("got %+v, %v", p, err)
	}
}
