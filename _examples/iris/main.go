// Iris tells three species of iris apart by the sizes of their flowers. It scores the
// default settings by cross-validation, then trains a network and shows some answers.
//
// The 150 flowers in iris.csv were measured by Edgar Anderson and published by
// R. A. Fisher in 1936. This copy is from R's datasets package, with the rows shuffled.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/backprop/backprop"
)

//go:embed iris.csv
var irisCSV string

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	data, err := backprop.ReadCSV(strings.NewReader(irisCSV), backprop.CSVOptions{Label: "class"})
	if err != nil {
		return err
	}
	ctx := context.Background()
	cfg := backprop.Config{Layers: []int{4, 16, 3}, Output: backprop.Softmax}

	// So few flowers make a poor test set, so hold out each fifth of them in turn.
	score, err := data.CrossValidate(ctx, cfg, backprop.FitOptions{}, 5)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Held-out accuracy: %.3f (%d flowers in five folds)\n\n", score.Accuracy, score.Rows)

	train, test, err := data.Split(0.04, 1)
	if err != nil {
		return err
	}
	net, err := backprop.New(cfg)
	if err != nil {
		return err
	}
	if _, err := net.Fit(ctx, train, backprop.FitOptions{}); err != nil {
		return err
	}

	fmt.Fprintln(out, "Flowers that the network has not seen:")
	fmt.Fprintln(out, "sepal, petal (cm)  answer      probability  truth")
	for i := range test.Inputs.Rows() {
		flower, truth := test.Inputs.Row(i), test.Classes[slices.Index(test.Targets.Row(i), 1)]
		answer, err := net.Classify(flower)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%.1f  %-10s  %11.2f  %s\n", flower, answer.Name, answer.Probability, truth)
	}
	return nil
}
