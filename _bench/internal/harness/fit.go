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

// A Learner makes a network for some data, with default settings.
type Learner func(ctx context.Context, data backprop.Dataset, seed uint64) (*backprop.Network, error)

// Learn is the [Learner] that calls backprop.Learn.
func Learn(ctx context.Context, data backprop.Dataset, seed uint64) (*backprop.Network, error) {
	net, _, err := backprop.Learn(ctx, backprop.Config{Seed: seed}, data, backprop.FitOptions{})
	return net, err
}

// FitHundred is the [Learner] that calls Fit on one hidden layer of 100 units.
func FitHundred(ctx context.Context, data backprop.Dataset, seed uint64) (*backprop.Network, error) {
	config := backprop.Config{Layers: hundred(data), Output: backprop.Softmax, Seed: seed}
	if IsNumeric(data) {
		config.Output = backprop.Linear
	}
	net, err := backprop.New(config)
	if err == nil {
		_, err = net.Fit(ctx, data, backprop.FitOptions{})
	}
	return net, err
}

func hundred(data backprop.Dataset) []int { return []int{data.Inputs.Cols(), 100, data.Targets.Cols()} }

// Defaults returns scikit-learn's job and our side of a fit with default settings; see [Trials].
func Defaults(data backprop.Dataset) (Job, Runner) {
	return Job{Task: "defaults", Bits: 64, Layers: hundred(data), Data: data}, Trials(FitHundred, data)
}

// Trials times a learner. Trial t has seed 1 + t/Folds and holds out the rows whose index is t
// modulo Folds. Its score is the number of those that are misclassified, or their summed
// squared error.
func Trials(learn Learner, data backprop.Dataset) Runner {
	return func(trial, calls int) (r Result, err error) {
		training, test, err := Fold(data, trial%Folds, Folds)
		var net *backprop.Network
		start := time.Now()
		for call := 0; call < calls && err == nil; call++ {
			net, err = learn(context.Background(), training, uint64(1+trial/Folds))
		}
		if r.Seconds = time.Since(start).Seconds(); err != nil || calls == 0 {
			return r, err
		}
		metrics, err := net.Evaluate(test)
		perRow := 1 - metrics.Accuracy
		if IsNumeric(data) {
			perRow = metrics.RMSE * metrics.RMSE
		}
		r.Score = perRow * float64(test.Inputs.Rows())
		return r, err
	}
}

// Fold holds out the rows whose index modulo folds is fold.
func Fold(data backprop.Dataset, fold, folds int) (training, test backprop.Dataset, err error) {
	return Split(data, func(row int) bool { return row%folds == fold })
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
