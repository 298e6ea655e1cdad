package backprop_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/backprop/backprop"
)

// ReadCSV finds the separator, the decimal mark and the header by itself.
func ExampleReadCSV() {
	const file = `Plant survey

plot;length;width;grade
A1;5,1;0,25;low
A2;6;0,5;high
B1;4,75;0,3;low
`
	data, err := backprop.ReadCSV(strings.NewReader(file), backprop.CSVOptions{
		Label:  "grade",
		Ignore: []string{"plot"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Features, data.Classes)
	for i := range data.Inputs.Rows() {
		fmt.Println(data.Inputs.Row(i), data.Targets.Row(i))
	}
	// Output:
	// [length width] [high low]
	// [5.1 0.25] [0 1]
	// [6 0.5] [1 0]
	// [4.75 0.3] [0 1]
}

// Both parts keep the proportions of the classes, however rare one is.
func ExampleDataset_Split() {
	// Synthetic data: 100 rows, of which every tenth is a fault.
	data := backprop.Dataset{
		Inputs:  backprop.NewMatrix(100, 1, nil),
		Targets: backprop.NewMatrix(100, 1, nil),
		Classes: []string{"sound", "fault"},
	}
	for i := range 100 {
		data.Inputs.Set(i, 0, float64(i))
		if i%10 == 0 {
			data.Targets.Set(i, 0, 1)
		}
	}

	train, test, err := data.Split(0.2, 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, part := range []backprop.Dataset{train, test} {
		faults := 0.0
		for i := range part.Targets.Rows() {
			faults += part.Targets.At(i, 0)
		}
		fmt.Println(part.Inputs.Rows(), "rows,", faults, "faults")
	}
	// Output:
	// 80 rows, 8 faults
	// 20 rows, 2 faults
}
