package main

import (
	"fmt"
	"slices"
	"sort"

	"github.com/backprop/backprop"
	"github.com/backprop/backprop/_bench/internal/harness"
)

func resultsTable() table {
	t := table{
		title:   "To a result, two cores",
		note:    "Milliseconds per fit. A ratio is the peer's time over ours.",
		columns: slices.Concat(comparisonColumns, []string{"Result"}),
		rows:    []row{{"LBFGS/vehicle", []*harness.Peer{harness.Nnet}, measureLBFGS}},
	}
	var ratios []float64
	for _, name := range harness.TabularSets {
		t.rows = append(t.rows, row{"Defaults/" + name, []*harness.Peer{harness.ScikitLearn}, func() ([]string, error) {
			return measureDefaults(name, &ratios)
		}})
	}
	t.rows = append(t.rows,
		row{"Defaults/geomean", nil, func() ([]string, error) { return summarizeDefaults(ratios), nil }},
		row{"Fashion-MNIST", []*harness.Peer{harness.PyTorch}, measureFashion})
	return t
}

// measureLBFGS times 200 iterations of nnet against as many of ours as bring the
// median objective within 1% of nnet's.
func measureLBFGS() ([]string, error) {
	const (
		decay      = 0.1 // as in peers/nnet.R
		starts     = 5
		iterations = 200
		giveUp     = 512
	)
	data, err := harness.Tabular("vehicle")
	if err != nil {
		return nil, err
	}
	scale, err := backprop.NewStandard(data.Inputs)
	if err != nil {
		return nil, err
	}
	if data.Inputs, err = scale.TransformMatrix(data.Inputs); err != nil {
		return nil, err
	}
	config := backprop.Config{Layers: []int{18, 20, 4}, Hidden: backprop.Sigmoid, Output: backprop.Softmax, InputScale: &backprop.Normalizer{}}
	objective := func(net *backprop.Network, report backprop.Report) (float64, error) {
		sum := report.Loss * float64(data.Inputs.Rows())
		for _, w := range net.Weights() {
			sum += decay * w * w
		}
		return sum, nil
	}
	run := func(limit int, entries ...entry) (map[*harness.Peer]*lane, error) {
		options := backprop.FitOptions{Optimizer: backprop.LBFGS{L2: 2 * decay}, Epochs: limit}
		return race{ours: harness.Fit(config, data, options, objective), entries: entries, cores: 2, rounds: starts, once: true}.run()
	}
	nnet := entry{harness.Nnet, harness.Job{Task: "lbfgs", Bits: 64, Epochs: iterations, Layers: config.Layers, Data: data}}
	lanes, err := run(iterations, nnet)
	if err != nil {
		return nil, err
	}
	limit, goal, theirs := iterations, 0.0, skipped
	if peer := lanes[harness.Nnet]; peer != nil {
		// Both sides are seeded, so the objectives that the search sees come again.
		goal, theirs = 1.01*peer.score(), fmt.Sprintf("%.1f after %d", peer.score(), iterations)
		limit = 1 + sort.Search(giveUp-1, func(i int) bool {
			probe, err := run(i + 1)
			return err != nil || probe[nil].score() <= goal // the last run reports an error
		})
		if lanes, err = run(limit, nnet); err != nil {
			return nil, err
		}
	}
	ours := lanes[nil]
	return append(compare(ours, lanes[harness.Nnet], harness.Nnet, 1e3, 20, ours.score() <= goal),
		fmt.Sprintf("objective %.1f after %d iterations; nnet %s", ours.score(), limit, theirs)), nil
}

// measureDefaults times default fits of a data set's first folds, and adds the ratio
// to ratios.
func measureDefaults(name string, ratios *[]float64) ([]string, error) {
	data, err := harness.Tabular(name)
	if err != nil {
		return nil, err
	}
	job, run := harness.Defaults(data)
	lanes, err := race{ours: run, entries: []entry{{harness.ScikitLearn, job}}, cores: 2, rounds: 3, once: true}.run()
	if err != nil {
		return nil, err
	}
	ours, theirs := lanes[nil], lanes[harness.ScikitLearn]
	if theirs != nil {
		*ratios = append(*ratios, theirs.time()/ours.time())
	}
	return append(compare(ours, theirs, harness.ScikitLearn, 1e3, 0, true), ""), nil
}

func summarizeDefaults(ratios []float64) []string {
	if len(ratios) < len(harness.TabularSets) {
		return []string{"", harness.ScikitLearn.Name, skipped, "", "", "", "needs all the Defaults rows"}
	}
	return slices.Concat([]string{"", harness.ScikitLearn.Name, ""}, judge(harness.GeometricMean(ratios), 5, true),
		[]string{"`go run ./accuracy` gives the errors"})
}

func measureFashion() ([]string, error) {
	data, err := harness.Fashion()
	if err != nil {
		return nil, err
	}
	training, test, err := harness.SplitFashion(data)
	if err != nil {
		return nil, err
	}
	config := backprop.Config{Layers: []int{784, 128, 10}, Hidden: backprop.ReLU, Output: backprop.Softmax, Float32: true}
	run := harness.Fit(config, training, adam, func(net *backprop.Network, _ backprop.Report) (float64, error) {
		metrics, err := net.Evaluate(test)
		return metrics.Accuracy, err
	})
	job := harness.Job{Task: "fit", Bits: 32, HeldOut: harness.FashionTestRows, Epochs: epochs, Layers: config.Layers, Data: data}
	lanes, err := race{ours: run, entries: []entry{{harness.PyTorch, job}}, cores: 2, rounds: 1, once: true}.run()
	if err != nil {
		return nil, err
	}
	ours, theirs := lanes[nil], lanes[harness.PyTorch]
	result := fmt.Sprintf("test accuracy %.4f", ours.score())
	if theirs != nil {
		result += fmt.Sprintf("; PyTorch %.4f", theirs.score())
	}
	return append(compare(ours, theirs, harness.PyTorch, 1e3, 3, ours.score() >= 0.87), result), nil
}
