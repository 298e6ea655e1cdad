package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/backprop/backprop"
)

// maxRecent bounds the memory: only so many of the newest samples are kept for retraining.
const maxRecent = 10_000

// A learner serves a network while it improves it, online and by retraining.
type learner struct {
	live              atomic.Pointer[backprop.Network]
	features, classes []string
	train, heldOut    backprop.Dataset // train's columns are in the network's order

	// A Network needs no lock. This one keeps an update from reaching a network that is
	// just being replaced. Queries do not take it.
	mu     sync.Mutex
	recent []sample // oldest first
	counts counts
}

type sample struct {
	input []float64
	class string
}

type counts struct {
	Learned   int `json:"learned"`   // samples
	Retrained int `json:"retrained"` // clones that were fitted
	Swapped   int `json:"swapped"`   // those of them that took over
}

func newLearner(net *backprop.Network, train, heldOut backprop.Dataset) *learner {
	cfg := net.Config()
	l := &learner{features: cfg.Features, classes: cfg.Classes, train: train, heldOut: heldOut}
	l.live.Store(net)
	return l
}

// learn takes one step on a sample, and keeps the sample for retraining.
func (l *learner) learn(input []float64, class string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.live.Load().TrainClass(input, class); err != nil {
		return err
	}
	if l.recent = append(l.recent, sample{input, class}); len(l.recent) > maxRecent {
		l.recent = l.recent[1:]
	}
	l.counts.Learned++
	return nil
}

func (l *learner) status() counts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts
}

// keepRetraining retrains after each pause that brought new samples, until ctx ends.
func (l *learner) keepRetraining(ctx context.Context, pause time.Duration) {
	for seen := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if learned := l.status().Learned; learned > seen {
			seen = learned
			// One worker leaves the other cores to the requests.
			if err := l.retrain(ctx, backprop.FitOptions{Workers: 1}); err != nil && ctx.Err() == nil {
				log.Print("retraining: ", err)
			}
		}
	}
}

// retrain fits a clone of the live network, which meanwhile goes on answering and
// learning. The clone then catches up on those samples, and takes over if its held-out
// loss is the lower. Only one retrain may run at a time.
func (l *learner) retrain(ctx context.Context, opts backprop.FitOptions) error {
	l.mu.Lock()
	clone, samples, learnedBefore := l.live.Load().Clone(), slices.Clone(l.recent), l.counts.Learned
	l.mu.Unlock()

	if _, err := clone.Fit(ctx, l.trainingRows(samples), opts); err != nil {
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts.Retrained++
	missed := l.counts.Learned - learnedBefore
	if missed > len(l.recent) {
		return fmt.Errorf("dropped the clone, which missed %d samples when only %d are kept", missed, len(l.recent))
	}
	for _, s := range l.recent[len(l.recent)-missed:] {
		if err := clone.TrainClass(s.input, s.class); err != nil {
			return err
		}
	}
	liveScore, err := l.live.Load().Evaluate(l.heldOut)
	if err != nil {
		return err
	}
	cloneScore, err := clone.Evaluate(l.heldOut)
	if err != nil {
		return err
	}
	if cloneScore.Loss < liveScore.Loss {
		l.live.Store(clone)
		l.counts.Swapped++
	}
	return nil
}

// trainingRows returns the original rows, and then the samples.
func (l *learner) trainingRows(samples []sample) backprop.Dataset {
	var inputs, targets []float64
	for i := range l.train.Inputs.Rows() {
		inputs, targets = append(inputs, l.train.Inputs.Row(i)...), append(targets, l.train.Targets.Row(i)...)
	}
	for _, s := range samples {
		target := make([]float64, len(l.classes))
		target[slices.Index(l.classes, s.class)] = 1
		inputs, targets = append(inputs, s.input...), append(targets, target...)
	}
	rows := l.train.Inputs.Rows() + len(samples)
	return backprop.Dataset{
		Inputs:  backprop.NewMatrix(rows, len(l.features), inputs),
		Targets: backprop.NewMatrix(rows, len(l.classes), targets),
		Columns: l.train.Columns,
	}
}
