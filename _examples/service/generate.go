//go:build ignore

// Generate trains parcel.model on synthetic deliveries, and writes the rows that the
// service retrains on and is scored on to rows.json.
package main

import (
	"context"
	"encoding/json"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/backprop/backprop"
)

type parcel struct {
	Distance float64  `json:"distance"` // km
	Carrier  string   `json:"carrier"`
	Weight   *float64 `json:"weight"` // kg, if it was weighed
	Arrival  string   `json:"arrival"`
}

func drawParcels(count int) []parcel {
	r := rand.New(rand.NewPCG(1, 2))
	parcels := make([]parcel, count)
	for i := range parcels {
		carrier, weight := r.IntN(3), float64(1+r.IntN(30))
		p := parcel{Distance: math.Round(20 + 880*r.Float64()), Carrier: []string{"air", "rail", "road"}[carrier], Arrival: "on time"}
		if r.IntN(5) > 0 {
			p.Weight = &weight
		}
		if hours := p.Distance/[]float64{60, 25, 15}[carrier] + weight/3 + 2*r.NormFloat64(); hours > 24 {
			p.Arrival = "late"
		}
		parcels[i] = p
	}
	return parcels
}

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	data, err := backprop.FromRecords(drawParcels(300), "arrival")
	if err != nil {
		return err
	}
	train, heldOut, err := data.Split(0.3, 1)
	if err != nil {
		return err
	}

	// A low rate limits the harm that one wrong sample can do online.
	net, err := backprop.New(backprop.Config{Layers: []int{3, 16, 2}, Output: backprop.Softmax, LearningRate: 0.01})
	if err != nil {
		return err
	}
	if _, err := net.Fit(context.Background(), train, backprop.FitOptions{}); err != nil {
		return err
	}
	if err := net.SaveFile("parcel.model"); err != nil {
		return err
	}
	rows, err := json.Marshal(struct{ Train, HeldOut backprop.Dataset }{train, heldOut})
	if err != nil {
		return err
	}
	return os.WriteFile("rows.json", append(rows, '\n'), 0o666)
}
