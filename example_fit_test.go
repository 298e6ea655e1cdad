package backprop_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"

	"github.com/backprop/backprop"
)

// A named optimiser does just what it is told. This fit ends at a goal, and watches
// held-out rows on the way.
func ExampleNetwork_Fit() {
	// Synthetic data: one period of a sine wave.
	data := backprop.Dataset{Inputs: backprop.NewMatrix(200, 1, nil), Targets: backprop.NewMatrix(200, 1, nil)}
	for i := range 200 {
		x := 2 * math.Pi * float64(i) / 200
		data.Inputs.Set(i, 0, x)
		data.Targets.Set(i, 0, math.Sin(x))
	}
	train, validation, err := data.Split(0.2, 1)
	if err != nil {
		log.Fatal(err)
	}

	net, err := backprop.New(backprop.Config{Layers: []int{1, 16, 1}, Hidden: backprop.Tanh, Output: backprop.Linear})
	if err != nil {
		log.Fatal(err)
	}
	report, err := net.Fit(context.Background(), train, backprop.FitOptions{
		Optimizer:  backprop.Adam{Rate: 0.01, BatchSize: 16},
		Epochs:     2000,
		TargetLoss: 0.001,
		Validation: validation,
		Patience:   200,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Stop)
	fmt.Println("validation loss under 0.01:", report.ValidationLoss < 0.01)
	// Output:
	// TargetReached
	// validation loss under 0.01: true
}

// Columns and classes are matched by name, so their order in the file does not matter.
func ExampleNetwork_Evaluate() {
	net, err := backprop.New(backprop.Config{
		Layers:   []int{2, 1},
		Features: []string{"income", "costs"},
		Classes:  []string{"loss", "profit"},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SetWeights([]float64{0, 1, -1}); err != nil { // profit if income > costs
		log.Fatal(err)
	}

	const file = `costs,income,result
		3,5,profit
		2,9,profit
		6,4,loss
		7,8,loss`
	test, err := backprop.ReadCSV(strings.NewReader(file), backprop.CSVOptions{Label: "result"})
	if err != nil {
		log.Fatal(err)
	}
	score, err := net.Evaluate(test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("accuracy:", score.Accuracy)
	fmt.Println("recall of", score.Classes, "is", score.Recall)
	// Output:
	// accuracy: 0.75
	// recall of [loss profit] is [0.5 1]
}

// Cross-validation shows whether a hidden layer is worth having.
func ExampleDataset_CrossValidate() {
	// Synthetic data: a parabola, which no straight line fits.
	data := backprop.Dataset{Inputs: backprop.NewMatrix(101, 1, nil), Targets: backprop.NewMatrix(101, 1, nil)}
	for i := range 101 {
		x := float64(i - 50)
		data.Inputs.Set(i, 0, x)
		data.Targets.Set(i, 0, x*x)
	}
	for _, layers := range [][]int{{1, 1}, {1, 8, 1}} {
		cfg := backprop.Config{Layers: layers, Output: backprop.Linear}
		score, err := data.CrossValidate(context.Background(), cfg, backprop.FitOptions{}, 5)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(layers, "explains over 90%:", score.R2 > 0.9)
	}
	// Output:
	// [1 1] explains over 90%: false
	// [1 8 1] explains over 90%: true
}
