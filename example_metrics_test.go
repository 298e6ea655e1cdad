package backprop_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/backprop/backprop"
)

func ExampleNetwork_Importance() {
	// Synthetic data: a price that follows the area, the age a little, and not the door's number.
	r := rand.New(rand.NewPCG(1, 2))
	data := backprop.Dataset{
		Inputs:   backprop.NewMatrix(500, 3, nil),
		Targets:  backprop.NewMatrix(500, 1, nil),
		Features: []string{"area", "age", "door"},
	}
	for i := range 500 {
		area, age, door := 40+100*r.Float64(), 80*r.Float64(), float64(1+r.IntN(200))
		copy(data.Inputs.Row(i), []float64{area, age, door})
		data.Targets.Set(i, 0, 3000*area-1200*age)
	}
	train, test, err := data.Split(0.3, 1)
	if err != nil {
		log.Fatal(err)
	}
	net, err := backprop.New(backprop.Config{Layers: []int{3, 8, 1}, Output: backprop.Linear})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := net.Fit(context.Background(), train, backprop.FitOptions{}); err != nil {
		log.Fatal(err)
	}

	importance, err := net.Importance(test)
	if err != nil {
		log.Fatal(err)
	}
	for j, name := range net.Config().Features {
		fmt.Printf("%-4s %.1f\n", name, max(importance[j], 0))
	}
	// Output:
	// area 0.9
	// age  0.1
	// door 0.0
}

// Sigmoid outputs that may be on together are scored as flags.
func ExampleNetwork_Evaluate_flags() {
	net, err := backprop.New(backprop.Config{Layers: []int{2, 2}, Classes: []string{"hot", "wet"}})
	if err != nil {
		log.Fatal(err)
	}
	// Hot above 25 degrees, and wet above 5 mm.
	if err := net.SetWeights([]float64{-25, 1, 0, -5, 0, 1}); err != nil {
		log.Fatal(err)
	}
	metrics, err := net.Evaluate(backprop.Dataset{
		Inputs:  backprop.NewMatrix(4, 2, []float64{30, 9, 12, 0, 28, 4, 20, 3}),
		Targets: backprop.NewMatrix(4, 2, []float64{1, 1, 0, 0, 1, 0, 0, 1}),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(metrics)
	// Output:
	// Rows               4
	// Loss               0.6318
	// Accuracy           0.7500
	// AUC                0.8750
	// Average precision  0.9167
	//
	// #  Flag  Precision  Recall
	// 0  hot      1.0000  1.0000
	// 1  wet      1.0000  0.5000
}
