package backprop_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"net/url"
	"strings"
	"time"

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

// Words become categories, and gaps NaN. A network learns how to take both.
func ExampleReadCSV_textAndGaps() {
	const file = `id,age,smoker,since,cost
1,30,yes,2021-03-01,900
2,,no,2020-11-15,200
3,41,Yes,2022-06-30,950
4,25,yes,2019-01-08,850
`
	data, err := backprop.ReadCSV(strings.NewReader(file), backprop.CSVOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for j, name := range data.Features {
		fmt.Printf("%s: %+v\n", name, data.Columns[j])
	}
	fmt.Println(data.Inputs.At(1, 0), data.Inputs.At(2, 1) == backprop.Category("yes"))
	// Output:
	// age: {Categories:[] Optional:true Time:false Hashed:0}
	// smoker: {Categories:[no yes] Optional:false Time:false Hashed:0}
	// since: {Categories:[] Optional:false Time:true Hashed:0}
	// NaN true
}

// Dates and amounts become numbers. A network remembers how they were written.
func ExampleReadCSV_datesAndAmounts() {
	const file = `sold,area,rooms,price
01/02/2024,80 m²,2,"$210,000"
05/03/2024,95 m²,3,
07/03/2024,55 m²,1,"$150,500"
`
	_, err := backprop.ReadCSV(strings.NewReader(file), backprop.CSVOptions{DropMissingTargets: true})
	fmt.Println(err)

	data, err := backprop.ReadCSV(strings.NewReader(file), backprop.CSVOptions{
		DateOrder:          backprop.DayFirst,
		DropMissingTargets: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(time.Unix(int64(data.Inputs.At(0, 0)), 0).UTC().Format(time.DateOnly), data.Inputs.At(0, 1), data.Targets.At(1, 0))
	fmt.Println(data.Formats)
	// Output:
	// backprop: bad file: line 2, column "sold": "01/02/2024" could be day-first or month-first, and so could every date of the column; set CSVOptions.DateOrder
	// 2024-02-01 80 150500
	// map[area:1234 m² price:1,234.5 $ sold:day-first]
}

func ExampleCategory() {
	fmt.Printf("%.0f\n", backprop.Category("north"))
	// Output: 4885618130510596
}

func ExampleFromRecords() {
	type customer struct {
		Name   string `backprop:"-"`
		Age    sql.NullInt64
		Zip    int `backprop:",categorical"`
		Member bool
		Plan   string
	}
	data, err := backprop.FromRecords([]customer{
		{"Ann", sql.NullInt64{Int64: 30, Valid: true}, 10115, true, "basic"},
		{"Bob", sql.NullInt64{}, 80331, false, "plus"},
	}, "Plan")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Features, data.Classes)
	fmt.Printf("%+v\n", data.Columns[:2])
	// Output:
	// [Age Zip Member] [basic plus]
	// [{Categories:[] Optional:true Time:false Hashed:0} {Categories:[10115 80331] Optional:false Time:false Hashed:0}]
}

// newCostNetwork returns a network with the names and columns that Fit would take from its data.
func newCostNetwork() *backprop.Network {
	net, err := backprop.New(backprop.Config{
		Layers:   []int{3, 8, 1},
		Output:   backprop.Linear,
		Features: []string{"age", "region", "weight"},
		Classes:  []string{"cost"},
		Columns:  []backprop.Column{{}, {Categories: []string{"north", "south"}}, {Optional: true}},
	})
	if err != nil {
		log.Fatal(err)
	}
	return net
}

// A struct, a JSON object and a form with the same values give the same row.
func ExampleNetwork_Row() {
	net := newCostNetwork()
	type person struct {
		Region string
		Age    int
		Weight *float64
	}
	var object map[string]any
	if err := json.Unmarshal([]byte(`{"age": 30, "region": "north", "weight": null}`), &object); err != nil {
		log.Fatal(err)
	}
	for _, record := range []any{person{"north", 30, nil}, object, url.Values{"age": {"30"}, "region": {"North"}}} {
		row, err := net.Row(record)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row[0], row[1] == backprop.Category("north"), row[2])
	}
	_, err := net.Row(url.Values{"aeg": {"30"}, "region": {"north"}})
	fmt.Println(err)
	// Output:
	// 30 true NaN
	// 30 true NaN
	// 30 true NaN
	// backprop: wrong shape: the record has no field "age"; give it a value, or null if none is known
}

// A file to predict for may have its own order, further columns, and no target.
func ExampleNetwork_ReadCSV() {
	const file = `name,weight,region,age
Ann,61.5,south,30
Bob,,west,41
`
	data, err := newCostNetwork().ReadCSV(strings.NewReader(file), backprop.CSVOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Features, data.Targets == nil)
	for i := range data.Inputs.Rows() { // or pass data.Inputs to QueryBatch
		fmt.Println(data.Inputs.At(i, 0), data.Inputs.At(i, 2))
	}
	// Output:
	// [age region weight] true
	// 30 61.5
	// 41 NaN
}

func ExampleDataset_Subset() {
	data := backprop.Dataset{
		Inputs:  backprop.NewMatrix(4, 1, []float64{2021, 2022, 2023, 2024}),
		Targets: backprop.NewMatrix(4, 1, []float64{5, 6, 8, 9}),
	}
	recent, err := data.Subset([]int{2, 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(recent.Inputs)
	// Output:
	// 2023
	// 2024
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
