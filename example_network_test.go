package backprop_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/backprop/backprop"
)

// Only Layers is required. Config tells what the rest came to.
func ExampleNew() {
	net, err := backprop.New(backprop.Config{Layers: []int{4, 8, 3}, Output: backprop.Softmax})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(net.Weights()), "weights,", net.Config().Loss)

	_, err = backprop.New(backprop.Config{Layers: []int{4, 1}, Output: backprop.Linear, Loss: backprop.CrossEntropy})
	fmt.Println("refused:", errors.Is(err, backprop.ErrValue))
	// Output:
	// 67 weights, CrossEntropy
	// refused: true
}

func ExampleNetwork_Query() {
	net, err := backprop.New(backprop.Config{Layers: []int{2, 1}, Output: backprop.Linear})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SetWeights([]float64{1, 2, 3}); err != nil { // y = 1 + 2a + 3b
		log.Fatal(err)
	}
	output, err := net.Query([]float64{10, 100})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(output)

	// A bad row gets an error, never an answer.
	_, err = net.Query([]float64{10})
	fmt.Println("too short:", errors.Is(err, backprop.ErrShape))
	_, err = net.Query([]float64{10, math.NaN()})
	fmt.Println("not a number:", errors.Is(err, backprop.ErrValue))
	// Output:
	// [321]
	// too short: true
	// not a number: true
}

// Goroutines may share a network, but each needs an output slice of its own.
func ExampleNetwork_QueryInto() {
	net, err := backprop.New(backprop.Config{Layers: []int{1, 1}, Output: backprop.Linear})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SetWeights([]float64{32, 1.8}); err != nil {
		log.Fatal(err)
	}
	fahrenheit := make([]float64, 1)
	for _, celsius := range [][]float64{{0}, {37}, {100}} {
		if err := net.QueryInto(fahrenheit, celsius); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.1f\n", fahrenheit[0])
	}
	// Output:
	// 32.0
	// 98.6
	// 212.0
}

func ExampleNetwork_QueryBatch() {
	net, err := backprop.New(backprop.Config{Layers: []int{2, 2}, Output: backprop.Linear, NoBias: true})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SetWeights([]float64{1, 1, 1, -1}); err != nil { // a sum and a difference
		log.Fatal(err)
	}
	inputs, err := backprop.FromRows([][]float64{{3, 1}, {5, 2}, {4, 4}})
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := net.QueryBatch(inputs)
	if err != nil {
		log.Fatal(err)
	}
	for i := range outputs.Rows() {
		fmt.Println(inputs.Row(i), outputs.Row(i))
	}
	// Output:
	// [3 1] [4 2]
	// [5 2] [7 3]
	// [4 4] [8 0]
}

func ExampleNetwork_Classify() {
	net, err := backprop.New(backprop.Config{
		Layers:  []int{1, 3},
		Output:  backprop.Softmax,
		Classes: []string{"falling", "steady", "rising"},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SetWeights([]float64{0, -2, 2, 0, 0, 2}); err != nil {
		log.Fatal(err)
	}
	for _, change := range []float64{-3, 0, 1.5} {
		answer, err := net.Classify([]float64{change})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %.2f\n", answer.Name, answer.Probability)
	}
	// Output:
	// falling 0.98
	// steady 0.79
	// rising 0.73
}

// A clone can learn while the original stays as it is.
func ExampleNetwork_Clone() {
	net, err := backprop.New(backprop.Config{Layers: []int{2, 4, 1}})
	if err != nil {
		log.Fatal(err)
	}
	before := net.Weights()

	clone := net.Clone()
	if err := clone.Train([]float64{1, 0}, []float64{1}); err != nil {
		log.Fatal(err)
	}
	fmt.Println("the clone changed:", !slices.Equal(clone.Weights(), before))
	fmt.Println("the original changed:", !slices.Equal(net.Weights(), before))
	// Output:
	// the clone changed: true
	// the original changed: false
}

func ExampleMatrix_Mul() {
	a := backprop.NewMatrix(2, 3, []float64{
		1, 2, 3,
		4, 5, 6,
	})
	product := a.Mul(a.Transpose())
	fmt.Println(product.Row(0), product.Row(1))
	// Output: [14 32] [32 77]
}

// Shares keep the make-up of a row and drop its size.
func ExampleNewShares() {
	for _, row := range [][]float64{{1, 1, 2}, {500, 500, 1000}} {
		shares, err := backprop.NewShares().Transform(row)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.2f\n", shares)
	}
	// Output:
	// [0.25 0.25 0.50]
	// [0.25 0.25 0.50]
}

// Three habits keep a test of code that uses a network steady on every machine.
// _examples/unittest has them as real tests.
func Example_unitTest() {
	build := func(seed uint64) *backprop.Network {
		net, err := backprop.New(backprop.Config{Layers: []int{2, 1}, Seed: seed})
		if err != nil {
			log.Fatal(err)
		}
		return net
	}

	// A seed makes the first weights, and all training, repeatable.
	fmt.Println("same start:", slices.Equal(build(7).Weights(), build(7).Weights()))

	// Fixed weights give answers that can be worked out by hand, with no training.
	net := build(7)
	if err := net.SetWeights([]float64{-1, 2, 0.5}); err != nil {
		log.Fatal(err)
	}
	got, err := net.Query([]float64{1, 2})
	if err != nil {
		log.Fatal(err)
	}
	want := 1 / (1 + math.Exp(-(-1 + 2*1 + 0.5*2)))

	// A tolerance allows for CPUs that round differently.
	fmt.Println("as expected:", math.Abs(got[0]-want) < 1e-9)
	// Output:
	// same start: true
	// as expected: true
}
