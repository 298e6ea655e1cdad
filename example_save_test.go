package backprop_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/backprop/backprop"
)

// A saved network carries its scaling and names, so whoever loads it needs only raw
// values. Bytes from go:embed load in the same way.
func ExampleLoad() {
	scale, err := backprop.NewNormalizer([]float64{20}, []float64{5})
	if err != nil {
		log.Fatal(err)
	}
	net, err := backprop.New(backprop.Config{Layers: []int{1, 1}, InputScale: scale, Classes: []string{"cold", "warm"}})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SetWeights([]float64{0, 2}); err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := net.Save(&file); err != nil {
		log.Fatal(err)
	}

	loaded, err := backprop.Load(bytes.NewReader(file.Bytes()))
	if err != nil {
		log.Fatal(err)
	}
	answer, err := loaded.Classify([]float64{25})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f\n", answer.Name, answer.Probability)

	_, err = backprop.Load(bytes.NewReader(file.Bytes()[:100]))
	fmt.Println(errors.Is(err, backprop.ErrFormat), err)
	// Output:
	// warm 0.88
	// true backprop: bad file: it is cut short after 100 bytes; copy or save it again
}

func ExampleNetwork_SaveFile() {
	folder, err := os.MkdirTemp("", "models")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "net.model")

	net, err := backprop.New(backprop.Config{Layers: []int{4, 8, 3}, Output: backprop.Softmax})
	if err != nil {
		log.Fatal(err)
	}
	if err := net.SaveFile(path); err != nil {
		log.Fatal(err)
	}
	loaded, err := backprop.LoadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Config().Layers, loaded.Config().Output)
	// Output: [4 8 3] Softmax
}

// A *Network may be a field of anything that goes through encoding/json or encoding/gob.
func ExampleNetwork_MarshalJSON() {
	type release struct {
		Name  string
		Model *backprop.Network
	}
	net, err := backprop.New(backprop.Config{Layers: []int{2, 4, 1}})
	if err != nil {
		log.Fatal(err)
	}
	data, err := json.Marshal(release{"first", net})
	if err != nil {
		log.Fatal(err)
	}
	var decoded release
	if err := json.Unmarshal(data, &decoded); err != nil {
		log.Fatal(err)
	}
	fmt.Println(decoded.Name, decoded.Model.Config().Layers)
	// Output: first [2 4 1]
}
