package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/backprop/backprop"
)

// This file tries Train, with default settings, on synthetic streams that have a fault. Each figure
// is the worst of three seeds.

const streamSeeds = 3

// curveRow returns four normal inputs, and a number that is a curve of them plus a little noise.
func curveRow(r *rand.Rand) (input, target []float64) {
	x := []float64{r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}
	return x, []float64{2*x[0] + math.Sin(2*x[1]) + x[2]*x[3]/2 + 0.05*r.NormFloat64()}
}

// A stream is a network of 32 hidden units, and clean rows to score it on.
type stream struct {
	*rand.Rand
	net  *backprop.Network
	test backprop.Dataset
}

func newStream(seed uint64) stream {
	const testRows = 1000
	s := stream{Rand: rand.New(rand.NewPCG(seed, 9))}
	s.net = must(backprop.New(backprop.Config{Layers: []int{4, 32, 1}, Output: backprop.Linear, Seed: seed}))
	s.test = backprop.Dataset{Inputs: backprop.NewMatrix(testRows, 4, nil), Targets: backprop.NewMatrix(testRows, 1, nil)}
	for i := range testRows {
		input, target := curveRow(s.Rand)
		copy(s.test.Inputs.Row(i), input)
		copy(s.test.Targets.Row(i), target)
	}
	return s
}

// train takes so many rows, of which some shares have a code in an input or in the target.
func (s stream) train(rows int, inInput, inTarget float64) {
	const code = -9999
	for range rows {
		input, target := curveRow(s.Rand)
		if s.Float64() < inInput {
			input[1] = code
		}
		if s.Float64() < inTarget {
			target[0] = code
		}
		check(s.net.Train(input, target))
	}
}

func (s stream) r2(net *backprop.Network) float64 { return must(net.Evaluate(s.test)).R2 }

// worst prints a row that has, for each size, the least that figure gives on any seed.
func worst(name string, sizes []float64, figure func(s stream, size float64) float64) {
	fmt.Printf("| %s |", name)
	for _, size := range sizes {
		least := math.Inf(1)
		for seed := range uint64(streamSeeds) {
			least = min(least, figure(newStream(seed), size))
		}
		fmt.Printf(" %.3f |", least)
	}
	fmt.Println()
}

func streams() {
	header("R² after 150,000 rows, by the share of −9999", "0", "0.1%", "1%", "3%", "10%")
	for i, side := range []string{"In an input", "In the target"} {
		worst(side, []float64{0, 0.001, 0.01, 0.03, 0.1}, func(s stream, share float64) float64 {
			s.train(150000, share*float64(1-i), share*float64(i))
			return s.r2(s.net)
		})
	}

	fmt.Println()
	header("R², by rows", "1,000", "10,000", "100,000", "1,000,000")
	worst("With −9999 in 1% of an input and of the target", []float64{1e3, 1e4, 1e5, 1e6}, func(s stream, rows float64) float64 {
		s.train(int(rows), 0.01, 0.01)
		return s.r2(s.net)
	})

	fmt.Println()
	distances := []float64{1, 2, 3, 4, 6, 10, 100, 1e6}
	header("After 20,000 rows, by an odd row's deviations", "1", "2", "3", "4", "6", "10", "100", "10⁶")
	worst("Change in R² from a step on it, with any target", distances, func(s stream, d float64) float64 {
		s.train(20000, 0, 0)
		before, least := s.r2(s.net), 0.0
		for target := 1.0; target < 1e6; target *= -1.5 {
			twin := s.net.Clone()
			check(twin.Train([]float64{d, -d, d, d}, []float64{target}))
			least = min(least, s.r2(twin)-before)
		}
		return least
	})
	worst("The answer if only x₀ is odd; the curve has 2·x₀", distances, func(s stream, d float64) float64 {
		s.train(20000, 0, 0)
		return must(s.net.Query([]float64{d, 0, 0, 0}))[0]
	})

	fmt.Println()
	header("µs a step, on normal inputs", "First 1,000", "After 40,000", "Ratio")
	for _, layers := range [][]int{{3000, 5}, {3000, 32, 1}} {
		for _, float32s := range precisions {
			cfg := classifier(float32s, layers...)
			net, r := must(backprop.New(cfg)), rand.New(rand.NewPCG(1, 9))
			first := timeSteps(net, r, 1000)
			timeSteps(net, r, 39000)
			later := timeSteps(net, r, 10000)
			row(describe(cfg), first, later, first/later)
		}
	}
}

// timeSteps returns the mean microseconds of so many steps, each on a new row.
func timeSteps(net *backprop.Network, r *rand.Rand, steps int) float64 {
	layers := net.Config().Layers
	input, target := make([]float64, layers[0]), make([]float64, layers[len(layers)-1])
	var total time.Duration
	for range steps {
		for j := range input {
			input[j] = r.NormFloat64()
		}
		clear(target)
		target[r.IntN(len(target))] = float64(r.IntN(2))
		began := time.Now()
		check(net.Train(input, target))
		total += time.Since(began)
	}
	return total.Seconds() * 1e6 / float64(steps)
}
