package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/backprop/backprop"
	"github.com/backprop/backprop/_bench/internal/harness"
)

const seeds = 3

// compareTabular prints the default Fit beside scikit-learn's MLP, and Learn beside that Fit.
func compareTabular(names []string) error {
	fmt.Printf(`%s

Five-fold error, as a mean over seeds 1 to %d: the share misclassified, or the RMSE
over the target's standard deviation.

| Data set | Fit | scikit-learn | Ratio | Learn | Over Fit |
|---|--:|--:|--:|--:|--:|
`, harness.ScikitLearn.Describe(), seeds)
	columns := []column{{"%.4f", false}, {"%.4f", false}, {"%.3f", true}, {"%.4f", false}, {"%.3f", true}}
	return printRows(names, columns, func(name string) ([]float64, error) {
		data, err := harness.Tabular(name)
		if err != nil {
			return nil, err
		}
		job, run := harness.Defaults(data)
		fit, fitErr := crossValidate(run, data)
		learn, learnErr := crossValidate(harness.Trials(harness.Learn, data), data)
		theirs, err := scikitLearn(job)
		return []float64{fit, theirs, fit / theirs, learn, learn / fit}, errors.Join(fitErr, learnErr, err)
	})
}

// scikitLearn returns the peer's error, or NaN if it is missing.
func scikitLearn(job harness.Job) (float64, error) {
	if _, err := harness.ScikitLearn.Version(); err != nil {
		return math.NaN(), nil
	}
	peer, err := harness.ScikitLearn.Start(job, 1)
	if err != nil {
		return 0, err
	}
	defer peer.Close()
	return crossValidate(peer.Run, job.Data)
}

// crossValidate pools the error over the folds, and averages it over the seeds.
func crossValidate(run harness.Runner, data backprop.Dataset) (mean float64, err error) {
	for seed := range seeds {
		pooled := 0.0
		for fold := range harness.Folds {
			result, err := run(seed*harness.Folds+fold, 1)
			if err != nil {
				return 0, err
			}
			pooled += result.Score / float64(data.Inputs.Rows())
		}
		if harness.IsNumeric(data) {
			pooled = math.Sqrt(pooled / variance(data.Targets.Transpose().Row(0)))
		}
		mean += pooled / seeds
	}
	return mean, nil
}

func variance(values []float64) (v float64) {
	n, mean := float64(len(values)), 0.0
	for _, x := range values {
		mean += x / n
	}
	for _, x := range values {
		v += (x - mean) * (x - mean) / n
	}
	return v
}
