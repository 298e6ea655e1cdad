package backprop_test

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/backprop/backprop"
)

// A file from scikit-learn, PyTorch or Keras is read in the same way as this one.
func ExampleReadONNX() {
	net, err := backprop.New(backprop.Config{Layers: []int{2, 1}, Classes: []string{"dry", "rain"}})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SetWeights([]float64{-3, 4, 2}); err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := net.WriteONNX(&file); err != nil {
		log.Fatal(err)
	}

	imported, err := backprop.ReadONNX(&file)
	if err != nil {
		log.Fatal(err)
	}
	answer, err := imported.Classify([]float64{0.9, 0.7})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f\n", answer.Name, answer.Probability)
	// Output: rain 0.88
}

// The scaling goes into the file, so whoever serves it uses raw units too.
func ExampleNetwork_WriteONNX() {
	scale, err := backprop.NewNormalizer([]float64{32}, []float64{1.8})
	if err != nil {
		log.Fatal(err)
	}
	net, err := backprop.New(backprop.Config{
		Layers:     []int{1, 1},
		Output:     backprop.Linear,
		InputScale: scale,
		Features:   []string{"fahrenheit"},
		Classes:    []string{"kelvin"},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SetWeights([]float64{273.15, 1}); err != nil {
		log.Fatal(err)
	}

	var file bytes.Buffer
	if err := net.WriteONNX(&file); err != nil {
		log.Fatal(err)
	}

	served, err := backprop.ReadONNX(&file)
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := served.Query([]float64{212})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %s\n", outputs[0], served.Config().Classes[0])
	// Output: 373.15 kelvin
}

// This policy was exported from PyTorch with two heads, named "action" and "value".
func ExampleReadONNXOutput() {
	file, err := os.Open("testdata/onnx/torch_two_heads.onnx")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	policy, err := backprop.ReadONNXOutput(file, "action")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(policy.Config().Layers)
	// Output: [3 7 7 3 2]
}
