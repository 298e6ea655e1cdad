package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/backprop/backprop"
	"github.com/backprop/backprop/_bench/internal/harness"
)

const tableFolds = 3

// compareTables prints Learn beside boosted trees, and the default Fit's error too.
func compareTables(names []string) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	folder, err := os.MkdirTemp("", "tables")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	fmt.Printf(`%s
%s

Three-fold error: the mean log loss, or the RMSE over the target's standard deviation. Times are
CPU time on one thread. A ratio below 1 favours backprop.

| Table | Learn's error | Over CatBoost's | Fit's over CatBoost's | LightGBM's over CatBoost's | Learn, s | CatBoost, s | Ratio | Query, µs | LightGBM, µs | Ratio |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|
`, harness.CatBoost.Describe(), harness.LightGBM.Describe())
	columns := []column{{"%.4f", false}, {"%.3f", true}, {"%.3f", true}, {"%.3f", true},
		{"%.2f", false}, {"%.2f", false}, {"%.2f", true}, {"%.1f", false}, {"%.1f", false}, {"%.2f", true}}
	return printRows(names, columns, func(name string) ([]float64, error) {
		path := filepath.Join(folder, name+".csv")
		if err := harness.WriteTable(name, path); err != nil {
			return nil, err
		}
		ours, learnErr := scoreTable(path, harness.Learn)
		fit, fitErr := scoreTable(path, harness.FitHundred)
		cat, catErr := scorePeer(harness.CatBoost, path)
		light, lightErr := scorePeer(harness.LightGBM, path)
		return []float64{ours.Error, ours.Error / cat.Error, fit.Error / cat.Error, light.Error / cat.Error,
			ours.FitSeconds, cat.FitSeconds, ours.FitSeconds / cat.FitSeconds,
			ours.RowSeconds * 1e6, light.RowSeconds * 1e6, ours.RowSeconds / light.RowSeconds,
		}, errors.Join(learnErr, fitErr, catErr, lightErr)
	})
}

// scorePeer gives NaN if the peer is missing.
func scorePeer(peer *harness.Peer, path string) (harness.TableScore, error) {
	if _, err := peer.Version(); err != nil {
		return harness.TableScore{Error: math.NaN(), FitSeconds: math.NaN(), RowSeconds: math.NaN()}, nil
	}
	return peer.ScoreTable(path, tableFolds)
}

// scoreTable is our side of Peer.ScoreTable. Its rows are answered one at a time.
func scoreTable(path string, learn harness.Learner) (s harness.TableScore, err error) {
	data, err := readTable(path)
	if err != nil {
		return s, err
	}
	rows := data.Inputs.Rows()
	for fold := range tableFolds {
		training, _, err := harness.Fold(data, fold, tableFolds)
		if err != nil {
			return s, err
		}
		start := cpuSeconds()
		net, err := learn(context.Background(), training, 1)
		if s.FitSeconds += (cpuSeconds() - start) / tableFolds; err != nil {
			return s, err
		}
		answers, fastest := backprop.NewMatrix(rows, data.Targets.Cols(), nil), math.Inf(1)
		for range 3 {
			start := cpuSeconds()
			for i := range rows {
				if err := net.QueryInto(answers.Row(i), data.Inputs.Row(i)); err != nil {
					return s, err
				}
			}
			fastest = min(fastest, cpuSeconds()-start)
		}
		s.RowSeconds += fastest / float64(rows) / tableFolds
		for i := fold; i < rows; i += tableFolds {
			s.Error += rowLoss(answers.Row(i), data.Targets.Row(i)) / float64(rows)
		}
	}
	if harness.IsNumeric(data) {
		s.Error = math.Sqrt(s.Error / variance(data.Targets.Transpose().Row(0)))
	}
	return s, nil
}

func readTable(path string) (backprop.Dataset, error) {
	file, err := os.Open(path)
	if err != nil {
		return backprop.Dataset{}, err
	}
	defer file.Close()
	return backprop.ReadCSV(file, backprop.CSVOptions{})
}

// rowLoss returns the squared error of a number, or the log loss of classes.
func rowLoss(answer, target []float64) (loss float64) {
	if len(target) == 1 {
		return (answer[0] - target[0]) * (answer[0] - target[0])
	}
	for k, t := range target {
		loss -= t * math.Log(max(answer[k], 1e-6))
	}
	return loss
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}
