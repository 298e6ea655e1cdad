package backprop_test

import (
	"context"
	"fmt"
	"log"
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
