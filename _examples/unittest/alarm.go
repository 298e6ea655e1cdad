// Unittest shows how to test code that uses a network. This file is the code under test;
// the lessons are in alarm_test.go.
//
//	go test ./_examples/unittest
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/backprop/backprop"
)

// An Alarm watches a machine. It is given its network, so a test can give it another.
type Alarm struct {
	Model     *backprop.Network // from temperature and vibration to the risk of a failure
	Threshold float64
}

// Check returns the risk of a failure, and whether the alarm rings.
func (a Alarm) Check(celsius, vibration float64) (risk float64, rings bool, err error) {
	output, err := a.Model.Query([]float64{celsius, vibration})
	if err != nil {
		return 0, false, fmt.Errorf("checking the machine: %w", err)
	}
	return output[0], output[0] > a.Threshold, nil
}

// trainModel learns from synthetic records, in which heat and vibration add up to failures.
func trainModel(seed uint64) (*backprop.Network, error) {
	records := backprop.Dataset{Inputs: backprop.NewMatrix(100, 2, nil), Targets: backprop.NewMatrix(100, 1, nil)}
	for i := range 100 {
		celsius, vibration := float64(30+i/10*10), float64(i%10)
		copy(records.Inputs.Row(i), []float64{celsius, vibration})
		if celsius+10*vibration > 120 {
			records.Targets.Set(i, 0, 1)
		}
	}
	net, err := backprop.New(backprop.Config{Layers: []int{2, 4, 1}, Seed: seed})
	if err != nil {
		return nil, err
	}
	if _, err := net.Fit(context.Background(), records, backprop.FitOptions{}); err != nil {
		return nil, err
	}
	return net, nil
}

func main() {
	model, err := trainModel(1)
	if err != nil {
		log.Fatal(err)
	}
	risk, rings, err := Alarm{Model: model, Threshold: 0.5}.Check(100, 7)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("At 100 °C and 7 mm/s the risk is %.2f. The alarm rings: %v\n", risk, rings)
}
