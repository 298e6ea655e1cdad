// Command accuracy prints the cross-validated error of backprop's defaults beside
// that of scikit-learn's, on eight data sets from R's packages.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"regexp"

	"github.com/backprop/backprop"
	"github.com/backprop/backprop/_bench/internal/harness"
)

const seeds = 3

func main() {
	log.SetFlags(0)
	selected := regexp.MustCompile("")
	flag.TextVar(selected, "run", selected, "only the data sets that match this `regexp`")
	flag.Parse()
	if err := harness.CheckDirectory(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf(`%s

Five-fold error, as a mean over seeds 1 to %d: the share misclassified, or the RMSE
over the target's standard deviation. A ratio below 1 favours backprop.

| Data set | backprop | scikit-learn | Ratio |
|---|--:|--:|--:|
`, harness.ScikitLearn.Describe(), seeds)
	var ratios []float64
	for _, name := range harness.TabularSets {
		if !selected.MatchString(name) {
			continue
		}
		ours, theirs, err := compare(name)
		switch {
		case errors.Is(err, harness.ErrNoData):
			log.Print(err)
			fmt.Printf("| %s | skipped | skipped | |\n", name)
		case err != nil:
			log.Fatalf("%s: %v", name, err)
		case math.IsNaN(theirs):
			fmt.Printf("| %s | %.4f | skipped | |\n", name, ours)
		default:
			ratios = append(ratios, ours/theirs)
			fmt.Printf("| %s | %.4f | %.4f | %.3f |\n", name, ours, theirs, ours/theirs)
		}
	}
	if len(ratios) > 0 {
		fmt.Printf("| Geometric mean of %d | | | %.3f |\n", len(ratios), harness.GeometricMean(ratios))
	}
}

// compare returns both errors on a data set. Theirs is NaN if the peer is missing.
func compare(name string) (ours, theirs float64, err error) {
	data, err := harness.Tabular(name)
	if err != nil {
		return 0, 0, err
	}
	job, run := harness.Defaults(data)
	if ours, err = crossValidate(run, data); err != nil {
		return 0, 0, err
	}
	if _, err := harness.ScikitLearn.Version(); err != nil {
		return ours, math.NaN(), nil
	}
	peer, err := harness.ScikitLearn.Start(job, 1)
	if err != nil {
		return 0, 0, err
	}
	defer peer.Close()
	theirs, err = crossValidate(peer.Run, data)
	return ours, theirs, err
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
