package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/backprop/backprop"
	"github.com/backprop/backprop/_bench/internal/harness"
)

const chunks = 4

// A series lists the rows of each of some fits in turn.
type series [][]int

// seriesOf returns the same rows three times, a table that grows, and chunks as they come and sorted.
func seriesOf(data backprop.Dataset) []series {
	rows, key := inOrder(data, func(int) float64 { return 0 }), tellingInput(data)
	n := len(rows)
	return []series{
		{rows, rows, rows},
		{rows[:n*5/8], rows[:n*6/8], rows[:n*7/8], rows},
		inChunks(rows),
		inChunks(inOrder(data, func(row int) float64 { return data.Inputs.At(row, key) })),
	}
}

func inOrder(data backprop.Dataset, key func(row int) float64) []int {
	rows := make([]int, data.Inputs.Rows())
	for i := range rows {
		rows[i] = i
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
	return rows
}

func inChunks(rows []int) series {
	return slices.Collect(slices.Chunk(rows, (len(rows)+chunks-1)/chunks))
}

// tellingInput returns the input of numbers that correlates most with the first target, or else 0.
// Chunks that are sorted by it differ most.
func tellingInput(data backprop.Dataset) (best int) {
	most := 0.0
	for j := range data.Inputs.Cols() {
		if len(data.Columns) > 0 && len(data.Columns[j].Categories) > 0 {
			continue
		}
		var n, x, y, xx, yy, xy float64
		for i := range data.Inputs.Rows() {
			if a, b := data.Inputs.At(i, j), data.Targets.At(i, 0); !math.IsNaN(a) {
				n, x, y, xx, yy, xy = n+1, x+a, y+b, xx+a*a, yy+b*b, xy+a*b
			}
		}
		if r := math.Abs(n*xy-x*y) / math.Sqrt((n*xx-x*x)*(n*yy-y*y)); r > most {
			best, most = j, r
		}
	}
	return best
}

// score makes a network of the first rows, fits it to each of the others, and evaluates it.
func (s series) score(learn harness.Learner, training, test backprop.Dataset) (backprop.Metrics, error) {
	var net *backprop.Network
	for _, rows := range s {
		part, err := training.Subset(rows)
		if err == nil && net == nil {
			net, err = learn(context.Background(), part, 1)
		} else if err == nil {
			_, err = net.Fit(context.Background(), part, backprop.FitOptions{})
		}
		if err != nil {
			return backprop.Metrics{}, err
		}
	}
	return net.Evaluate(test)
}

// compareRefits prints the error after each series over that of one fit, for Learn and for Fit.
func compareRefits(names []string) error {
	folder, err := os.MkdirTemp("", "tables")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	fmt.Print(`Three-fold error after a series of fits, over that of one fit to all the rows.

| Table | Learn: same | grows | shuffled | sorted | Fit: same | grows | shuffled | sorted |
|---|--:|--:|--:|--:|--:|--:|--:|--:|
`)
	return printRows(names, slices.Repeat([]column{{"%.2f", true}}, 8), func(name string) ([]float64, error) {
		path := filepath.Join(folder, name+".csv")
		if err := harness.WriteTable(name, path); err != nil {
			return nil, err
		}
		data, err := readTable(path)
		if err != nil {
			return nil, err
		}
		learned, err := refitRatios(harness.Learn, data)
		if err != nil {
			return nil, err
		}
		fitted, err := refitRatios(harness.FitHundred, data)
		return slices.Concat(learned, fitted), err
	})
}

func refitRatios(learn harness.Learner, data backprop.Dataset) ([]float64, error) {
	totals := make([]float64, 5) // of one fit, and then of each series
	for fold := range tableFolds {
		training, test, err := harness.Fold(data, fold, tableFolds)
		if err != nil {
			return nil, err
		}
		all := seriesOf(training)
		for i, s := range slices.Insert(all, 0, all[0][:1]) {
			m, err := s.score(learn, training, test)
			if err != nil {
				return nil, err
			}
			if harness.IsNumeric(data) {
				totals[i] += m.RMSE
			} else {
				totals[i] += m.Loss
			}
		}
	}
	for i := range totals[1:] {
		totals[1+i] /= totals[0]
	}
	return totals[1:], nil
}

// imageOrders names the ways in which Fashion-MNIST is given to Fit.
var imageOrders = []string{"whole", "shuffled", "by class"}

// compareImages prints how Fit does on Fashion-MNIST, whose columns are far from independent.
func compareImages(orders []string) error {
	fmt.Print("| Fashion-MNIST | Accuracy | Log loss |\n|---|--:|--:|\n")
	return printRows(orders, []column{{"%.3f", false}, {"%.3f", false}}, func(order string) ([]float64, error) {
		data, err := harness.Fashion()
		if err != nil {
			return nil, err
		}
		training, test, err := harness.SplitFashion(data)
		if err != nil {
			return nil, err
		}
		rows := inOrder(training, func(row int) float64 {
			if order != "by class" {
				return 0
			}
			return float64(slices.Index(training.Targets.Row(row), 1))
		})
		s := inChunks(rows)
		if order == "whole" {
			s = series{rows}
		}
		m, err := s.score(harness.FitHundred, training, test)
		return []float64{m.Accuracy, m.Loss}, err
	})
}
