package harness

import (
	"context"
	"math"
	"time"

	"github.com/backprop/backprop"
)

// Folds is the number of folds in the cross-validation of [Defaults].
const Folds = 5

// A Scorer judges a network that has been fitted.
type Scorer func(*backprop.Network, backprop.Report) (float64, error)

// Fit times Fit on a new network for each call, and scores the last unless score
// is nil.
func Fit(config backprop.Config, data backprop.Dataset, options backprop.FitOptions, score Scorer) Runner {
	return func(trial, calls int) (r Result, err error) {
		config.Seed = uint64(trial + 1)
		for call := range calls {
			net, err := backprop.New(config)
			if err != nil {
				return r, err
			}
			start := time.Now()
			report, err := net.Fit(context.Background(), data, options)
			r.Seconds += time.Since(start).Seconds()
			if err != nil {
				return r, err
			}
			if score != nil && call == calls-1 {
				r.Score, err = score(net, report)
				return r, err
			}
		}
		return r, nil
	}
}

// Defaults returns scikit-learn's job and our side of a fit with default settings.
// Trial t has seed 1 + t/Folds and holds out the rows whose index is t modulo Folds.
// Its score is the number of those that are misclassified, or their summed squared
// error.
func Defaults(data backprop.Dataset) (Job, Runner) {
	config := backprop.Config{Layers: []int{data.Inputs.Cols(), 100, data.Targets.Cols()}, Output: backprop.Softmax}
	if IsNumeric(data) {
		config.Output = backprop.Linear
	}
	return Job{Task: "defaults", Bits: 64, Layers: config.Layers, Data: data}, func(trial, calls int) (Result, error) {
		training, test := Split(data, func(row int) bool { return row%Folds == trial%Folds })
		return Fit(config, training, backprop.FitOptions{}, func(net *backprop.Network, _ backprop.Report) (float64, error) {
			metrics, err := net.Evaluate(test)
			perRow := 1 - metrics.Accuracy
			if IsNumeric(data) {
				perRow = metrics.RMSE * metrics.RMSE
			}
			return perRow * float64(test.Inputs.Rows()), err
		})(trial/Folds, calls)
	}
}

// IsNumeric reports whether a data set of [Tabular] has a numeric target.
func IsNumeric(data backprop.Dataset) bool { return data.Targets.Cols() == 1 }

// GeometricMean returns the geometric mean of ratios.
func GeometricMean(ratios []float64) float64 {
	sum := 0.0
	for _, r := range ratios {
		sum += math.Log(r)
	}
	return math.Exp(sum / float64(len(ratios)))
}
