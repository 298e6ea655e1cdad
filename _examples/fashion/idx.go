package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/backprop/backprop"
)

const side, pixels = 28, side * side

var garments = []string{"T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot"}

// readSet reads the pictures and labels of one part, "train" or "t10k". Pixels stay as
// they are, from 0 to 255: Fit learns a scale for them.
func readSet(folder, part string) (backprop.Dataset, error) {
	pictures, err := readIDX(filepath.Join(folder, part+"-images-idx3-ubyte.gz"), side, side)
	if err != nil {
		return backprop.Dataset{}, err
	}
	labels, err := readIDX(filepath.Join(folder, part+"-labels-idx1-ubyte.gz"))
	if err != nil {
		return backprop.Dataset{}, err
	}
	if len(pictures) != len(labels)*pixels {
		return backprop.Dataset{}, fmt.Errorf("%s has %d pictures but %d labels", part, len(pictures)/pixels, len(labels))
	}
	inputs := make([]float64, len(pictures))
	for i, pixel := range pictures {
		inputs[i] = float64(pixel)
	}
	targets := backprop.NewMatrix(len(labels), len(garments), nil)
	for i, label := range labels {
		if int(label) >= len(garments) {
			return backprop.Dataset{}, fmt.Errorf("%s has the label %d, but there are %d garments", part, label, len(garments))
		}
		targets.Set(i, int(label), 1)
	}
	return backprop.Dataset{Inputs: backprop.NewMatrix(len(labels), pixels, inputs), Targets: targets, Classes: garments}, nil
}

// readIDX returns the values of a gzipped IDX file of bytes, whose items must have the
// given shape.
func readIDX(path string, shape ...int) ([]byte, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file, err := io.ReadAll(unpacker)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	itemSize := 1
	for _, n := range shape {
		itemSize *= n
	}
	items := (len(file) - len(idxHeader(0, shape))) / itemSize
	values, ok := bytes.CutPrefix(file, idxHeader(items, shape))
	if !ok || len(values) != items*itemSize {
		return nil, fmt.Errorf("%s is not a whole IDX file of Fashion-MNIST; download it again", path)
	}
	return values, nil
}

// idxHeader returns what precedes so many items: two zeros, the type of the values, the
// number of dimensions, and the size of each.
func idxHeader(items int, shape []int) []byte {
	const unsignedByte = 8
	header := binary.BigEndian.AppendUint32([]byte{0, 0, unsignedByte, byte(1 + len(shape))}, uint32(items))
	for _, n := range shape {
		header = binary.BigEndian.AppendUint32(header, uint32(n))
	}
	return header
}
