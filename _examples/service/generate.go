//go:build ignore

// Generate trains iris.model, and writes the rows that the service retrains on and is
// scored on to rows.json. They are Anderson and Fisher's iris data; see ../iris.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/backprop/backprop"
)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	file, err := os.ReadFile("../iris/iris.csv")
	if err != nil {
		return err
	}
	data, err := backprop.ReadCSV(bytes.NewReader(file), backprop.CSVOptions{Label: "class"})
	if err != nil {
		return err
	}
	train, heldOut, err := data.Split(0.3, 1)
	if err != nil {
		return err
	}

	// Clipping and a low rate limit the harm that one wild sample can do online.
	scale, err := backprop.NewStandard(train.Inputs)
	if err != nil {
		return err
	}
	if scale, err = scale.Clipped(-5, 5); err != nil {
		return err
	}
	net, err := backprop.New(backprop.Config{Layers: []int{4, 16, 3}, Output: backprop.Softmax, InputScale: scale, LearningRate: 0.01})
	if err != nil {
		return err
	}
	if _, err := net.Fit(context.Background(), train, backprop.FitOptions{}); err != nil {
		return err
	}
	if err := net.SaveFile("iris.model"); err != nil {
		return err
	}
	rows, err := json.Marshal(struct{ Train, HeldOut backprop.Dataset }{train, heldOut})
	if err != nil {
		return err
	}
	return os.WriteFile("rows.json", append(rows, '\n'), 0o666)
}
