package backprop_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/backprop/backprop"
)

// From a CSV file to a named answer, with nothing to choose. The flowers are those of
// Anderson and Fisher.
func ExampleLearn() {
	file, err := os.Open("testdata/iris.csv")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	data, err := backprop.ReadCSV(file, backprop.CSVOptions{})
	if err != nil {
		log.Fatal(err)
	}
	net, _, err := backprop.Learn(context.Background(), backprop.Config{}, data, backprop.FitOptions{})
	if err != nil {
		log.Fatal(err)
	}
	row, err := net.Row(map[string]any{"Sepal.Length": 5.9, "Sepal.Width": 2.8, "Petal.Length": 4.2, "Petal.Width": 1.3})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := net.Classify(row)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Name)
	// Output: versicolor
}

// A network from Learn gives a range for its answer, and the reasons for it.
func ExampleNetwork_Interval() {
	type flat struct {
		Area     float64
		District string
		Rent     float64
	}
	r := rand.New(rand.NewPCG(1, 1))
	var flats []flat // synthetic
	for range 500 {
		f := flat{Area: 30 + 90*r.Float64(), District: []string{"centre", "suburb"}[r.IntN(2)]}
		f.Rent = f.Area * map[string]float64{"centre": 20, "suburb": 10}[f.District] * (1 + 0.1*r.NormFloat64())
		flats = append(flats, f)
	}
	data, err := backprop.FromRecords(flats, "Rent")
	if err != nil {
		log.Fatal(err)
	}
	net, _, err := backprop.Learn(context.Background(), backprop.Config{}, data, backprop.FitOptions{})
	if err != nil {
		log.Fatal(err)
	}
	row, err := net.Row(flat{Area: 50, District: "centre"})
	if err != nil {
		log.Fatal(err)
	}

	lo, hi, err := net.Interval(row, 0.8)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("1000 is likely:", lo[0] < 1000 && 1000 < hi[0])
	fmt.Println("1500 is likely:", lo[0] < 1500 && 1500 < hi[0])

	_, effects, err := net.Explain(row, 0)
	if err != nil {
		log.Fatal(err)
	}
	for j, name := range data.Features {
		fmt.Println(name, "raises the rent:", effects[j] > 0)
	}
	// Output:
	// 1000 is likely: true
	// 1500 is likely: false
	// Area raises the rent: false
	// District raises the rent: true
}
