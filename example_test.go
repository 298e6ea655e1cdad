package backprop_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/backprop/backprop"
)

// A network with two inputs, four hidden units and one output learns XOR.
func Example() {
	xor := backprop.Dataset{
		Inputs:  backprop.NewMatrix(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1}),
		Targets: backprop.NewMatrix(4, 1, []float64{0, 1, 1, 0}),
	}
	net, err := backprop.New(backprop.Config{Layers: []int{2, 4, 1}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := net.Fit(context.Background(), xor, backprop.FitOptions{}); err != nil {
		log.Fatal(err)
	}
	output, err := net.Query([]float64{1, 0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("1 xor 0 = %.0f\n", output[0])
	// Output: 1 xor 0 = 1
}

// Train learns from one row at a time, as rows arrive.
func ExampleNetwork_Train() {
	inputs := [][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}}
	targets := [][]float64{{0}, {1}, {1}, {0}}

	net, err := backprop.New(backprop.Config{Layers: []int{2, 8, 1}})
	if err != nil {
		log.Fatal(err)
	}
	for range 5000 {
		for i, input := range inputs {
			if err := net.Train(input, targets[i]); err != nil {
				log.Fatal(err)
			}
		}
	}
	for _, input := range inputs {
		output, err := net.Query(input)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v %.0f\n", input, output)
	}
	// Output:
	// [0 0] [0]
	// [0 1] [1]
	// [1 0] [1]
	// [1 1] [0]
}

// This is backpropagation written out on Matrix, for one hidden layer of Tanh units and a Linear
// output. With a learning rate of its own and no scaling, Train does the same.
func ExampleNetwork_Train_backpropagation() {
	const rate = 0.1
	none := &backprop.Normalizer{}
	net, err := backprop.New(backprop.Config{
		Layers: []int{2, 3, 1}, Hidden: backprop.Tanh, Output: backprop.Linear,
		LearningRate: rate, InputScale: none, TargetScale: none,
	})
	if err != nil {
		log.Fatal(err)
	}

	// A layer has a row for each unit: its bias, and then a weight for each input. So a column
	// of values gets a 1 on top, for the bias to multiply.
	weights := net.Weights()
	w1 := backprop.NewMatrix(3, 1+2, weights[:9])
	w2 := backprop.NewMatrix(1, 1+3, weights[9:])
	withOne := func(values []float64) *backprop.Matrix {
		return backprop.NewMatrix(1+len(values), 1, append([]float64{1}, values...))
	}

	for step := range 1000 {
		input := []float64{math.Sin(float64(step)), math.Cos(float64(3 * step))}
		target := []float64{input[0] * input[1]}

		// The forward pass: each layer's values are its activation of W·a.
		a0 := withOne(input)
		hidden := w1.Mul(a0).Apply(math.Tanh)
		a1 := withOne(hidden.Transpose().Row(0))
		output := w2.Mul(a1)

		// The deltas, from the output back: each unit's error, times its slope.
		delta2 := output.Sub(backprop.NewMatrix(1, 1, target))
		errors := w2.Transpose().Mul(delta2).Transpose().Row(0)[1:] // the 1 has no unit
		slopes := hidden.Apply(func(a float64) float64 { return 1 - a*a })
		delta1 := backprop.NewMatrix(3, 1, errors).MulElem(slopes)

		// The update: each weight moves against its unit's delta times its input.
		w1 = w1.Sub(delta1.Mul(a0.Transpose()).Scale(rate))
		w2 = w2.Sub(delta2.Mul(a1.Transpose()).Scale(rate))

		if err := net.Train(input, target); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.4f\n", slices.Concat(w1.Row(0), w1.Row(1), w1.Row(2), w2.Row(0)))
	fmt.Printf("%.4f\n", net.Weights())
	// Output:
	// [0.7189 1.1532 -1.0629 -0.2334 0.1500 -0.1806 -0.8228 1.2562 -1.1282 -0.7112 1.0935 0.4464 -1.1965]
	// [0.7189 1.1532 -1.0629 -0.2334 0.1500 -0.1806 -0.8228 1.2562 -1.1282 -0.7112 1.0935 0.4464 -1.1965]
}

// A column with Hashed learns names that nobody has listed.
func ExampleColumn_hashed() {
	net, err := backprop.New(backprop.Config{
		Layers:  []int{1, 8, 1},
		Output:  backprop.Linear,
		Columns: []backprop.Column{{Hashed: 1000}},
	})
	if err != nil {
		log.Fatal(err)
	}
	shops, sales := []string{"north", "harbour", "airport"}, []float64{120, 80, 310}
	for day := range 900 {
		shop := day % len(shops)
		if err := net.Train([]float64{backprop.Category(shops[shop])}, []float64{sales[shop]}); err != nil {
			log.Fatal(err)
		}
	}
	answer, err := net.Query([]float64{backprop.Category("airport")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", answer[0])
	// Output: 310
}

// A Normalizer learns each column's range once, and scales every later row by it. As
// Config.InputScale it becomes part of a network.
func ExampleNewMinMax() {
	people := backprop.NewMatrix(3, 2, []float64{
		150, 50, // cm, kg
		170, 65,
		190, 100,
	})
	scale, err := backprop.NewMinMax(people, 0, 1)
	if err != nil {
		log.Fatal(err)
	}
	scaled, err := scale.Transform([]float64{180, 60})
	if err != nil {
		log.Fatal(err)
	}
	raw, err := scale.Inverse(scaled)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.0f\n", scaled, raw)
	// Output: [0.75 0.20] [180 60]
}

// A Linear output predicts numbers. Fit learns to scale the inputs and the targets, so
// both stay in their own units.
func Example_regression() {
	// Synthetic data: a car's stopping distance in metres, from 20 to 140 km/h.
	data := backprop.Dataset{Inputs: backprop.NewMatrix(61, 1, nil), Targets: backprop.NewMatrix(61, 1, nil)}
	for i := range 61 {
		speed := 20 + 2*float64(i)
		data.Inputs.Set(i, 0, speed)
		data.Targets.Set(i, 0, 0.3*speed+0.01*speed*speed)
	}

	net, err := backprop.New(backprop.Config{Layers: []int{1, 8, 1}, Output: backprop.Linear})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := net.Fit(context.Background(), data, backprop.FitOptions{}); err != nil {
		log.Fatal(err)
	}
	distance, err := net.Query([]float64{95})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("From 95 km/h it takes about %.0f m to stop.\n", 10*math.Round(distance[0]/10))
	// Output: From 95 km/h it takes about 120 m to stop.
}

// The three-layer classifier of Tariq Rashid's "Make Your Own Neural Network": sigmoid
// units without biases, trained one row at a time. _examples/classify runs it on files.
func Example_onlineClassifier() {
	// Synthetic files: a class from 0 to 8, then four noisy readings in one unit.
	random := rand.New(rand.NewPCG(1, 2))
	read := func(rows int) backprop.Dataset {
		var file strings.Builder
		for range rows {
			class := random.IntN(9)
			reading := func(bit int) int { return 100 + 50*((class+1)>>bit&1) + random.IntN(10) }
			fmt.Fprintf(&file, "%d,%d,%d,%d,%d\n", class, reading(0), reading(1), reading(2), reading(3))
		}
		data, err := backprop.ReadCSV(strings.NewReader(file.String()), backprop.CSVOptions{Label: "#1"})
		if err != nil {
			log.Fatal(err)
		}
		return data
	}
	train, test := read(20000), read(200)

	// The network keeps this scale, so test rows cannot be scaled in another way.
	scale, err := backprop.NewSharedMinMax(train.Inputs, 0.01, 1)
	if err != nil {
		log.Fatal(err)
	}
	net, err := backprop.New(backprop.Config{
		Layers:     []int{4, 4, 9},
		Hidden:     backprop.Sigmoid,
		Loss:       backprop.SplitError,
		NoBias:     true,
		InputScale: scale,
		Codes:      backprop.OneHot(train.Classes, 0.99, 0.01),
	})
	if err != nil {
		log.Fatal(err)
	}
	online := backprop.SGD{Rate: 0.3, BatchSize: 1, InOrder: true}
	if _, err := net.Fit(context.Background(), train, backprop.FitOptions{Optimizer: online, Epochs: 4}); err != nil {
		log.Fatal(err)
	}
	score, err := net.Evaluate(test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("over 90% of the test rows right:", score.Accuracy > 0.9)
	// Output: over 90% of the test rows right: true
}

// Diagnosing a transformer from the gases dissolved in its oil. The inputs are shares of
// the total gas, the outputs are a code in which a mixed fault lights two bits, and the
// hidden size is found by trial. _examples/dga does this with hundreds of samples.
func Example_faultDiagnosis() {
	const synthetic = `H2,CO,CO2,CH4,C2H6,C2H4,C2H2,fault
		 40, 90, 400, 120, 160,  60,   0, low heat
		 50, 80, 350, 200,  90, 180,   1, medium heat
		 60, 60, 300, 220,  60, 520,  10, high heat
		400, 40, 250,  40,  10,  15,  90, low-energy discharge
		300, 70, 200,  90,  20, 180, 240, high-energy discharge
		 90, 60, 300, 150,  30,  50, 220, low-energy discharge with heat
		150, 70, 250, 260,  40, 380, 200, high-energy discharge with heat`
	data, err := backprop.ReadCSV(strings.NewReader(synthetic), backprop.CSVOptions{Label: "fault"})
	if err != nil {
		log.Fatal(err)
	}

	cfg := backprop.Config{
		Layers: []int{7, 5}, // the search puts a hidden layer between them
		Hidden: backprop.Sigmoid,
		Shares: true,
		Codes: map[string][]float64{
			"low heat":                        {1, 0, 0, 0, 0},
			"medium heat":                     {0, 1, 0, 0, 0},
			"high heat":                       {0, 0, 1, 0, 0},
			"low-energy discharge":            {0, 0, 0, 1, 0},
			"high-energy discharge":           {0, 0, 0, 0, 1},
			"low-energy discharge with heat":  {0, 1, 0, 1, 0},
			"high-energy discharge with heat": {0, 0, 1, 0, 1},
		},
	}
	goal := backprop.FitOptions{Optimizer: backprop.LBFGS{L2: 0.0001}, TargetLoss: 0.001}
	search, err := backprop.SearchHidden(context.Background(), cfg, data, backprop.SearchOptions{Fit: goal})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(search.Trials), "sizes tried") // print search itself for a table of them

	// Ten times the gas of the last sample has the same shares, and so the same fault.
	gases := []float64{1500, 700, 2500, 2600, 400, 3800, 2000}
	bits, err := search.Network.Query(gases)
	if err != nil {
		log.Fatal(err)
	}
	fault, err := search.Network.Classify(gases)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %s\n", bits, fault.Name)
	// Output:
	// 10 sizes tried
	// [0 0 1 0 1] high-energy discharge with heat
}

// Fitting proportions by cross-entropy with a quasi-Newton method, as R's nnet does with
// entropy = TRUE. [Network.Summary] lists the fitted weights by the units they join.
func Example_entropyFit() {
	// Synthetic data: four factors in five settings, each of them measured twice.
	data := backprop.Dataset{
		Inputs: backprop.NewMatrix(10, 4, []float64{
			1, 1, 0, 0, 1, 1, 0, 0,
			0, 1, 0, 1, 0, 1, 0, 1,
			1, 0, 1, 0, 1, 0, 1, 0,
			0, 0, 1, 1, 0, 0, 1, 1,
			1, 1, 1, 1, 1, 1, 1, 1,
		}),
		Targets: backprop.NewMatrix(10, 1, []float64{0.70, 0.74, 0, 0.06, 0.93, 0.91, 0.16, 0.20, 0.55, 0.49}),
	}
	net, err := backprop.New(backprop.Config{
		Layers:     []int{4, 2, 1},
		Hidden:     backprop.Sigmoid,
		Loss:       backprop.CrossEntropy,
		InputScale: &backprop.Normalizer{}, // none, so that the weights act on raw values
	})
	if err != nil {
		log.Fatal(err)
	}
	opts := backprop.FitOptions{Optimizer: backprop.LBFGS{L2: 1e-6}, Epochs: 200, Restarts: 10}
	if _, err := net.Fit(context.Background(), data, opts); err != nil {
		log.Fatal(err)
	}
	predictions, err := net.QueryBatch(data.Inputs)
	if err != nil {
		log.Fatal(err)
	}

	// Each unit has a bias and then a weight for each of its inputs.
	unit := func(w []float64, inputs ...float64) float64 {
		z := w[0]
		for i, x := range inputs {
			z += w[1+i] * x
		}
		return 1 / (1 + math.Exp(-z))
	}
	w := net.Weights()
	fmt.Println("target  prediction  residual  by hand")
	for i := range data.Inputs.Rows() {
		x, target, prediction := data.Inputs.Row(i), data.Targets.At(i, 0), predictions.At(i, 0)
		byHand := unit(w[10:], unit(w[:5], x...), unit(w[5:10], x...))
		fmt.Printf("%6.2f %11.2f %9.2f %8.2f\n", target, prediction, target-prediction, byHand)
	}
	// Output:
	// target  prediction  residual  by hand
	//   0.70        0.72     -0.02     0.72
	//   0.74        0.72      0.02     0.72
	//   0.00        0.03     -0.03     0.03
	//   0.06        0.03      0.03     0.03
	//   0.93        0.92      0.01     0.92
	//   0.91        0.92     -0.01     0.92
	//   0.16        0.18     -0.02     0.18
	//   0.20        0.18      0.02     0.18
	//   0.55        0.52      0.03     0.52
	//   0.49        0.52     -0.03     0.52
}
