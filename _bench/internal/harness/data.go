package harness

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/backprop/backprop"
)

var fashionDir = tool("fashion", "BENCH_FASHION", "/usr/share/datasets/fashion-mnist", "directory of Fashion-MNIST")

// ErrNoData marks a data set that is not installed.
var ErrNoData = errors.New("no data")

// TabularSets names the data sets that [Tabular] makes.
var TabularSets = []string{"airquality", "iris", "letter", "mcycle", "pima", "quakes", "sonar", "vehicle"}

// Tabular makes a data set from R's packages. It has one target column if it is
// numeric, and otherwise one for each class.
func Tabular(name string) (backprop.Dataset, error) {
	text, err := output(*rscript, "peers/tabular.R", name)
	if err != nil {
		return backprop.Dataset{}, fmt.Errorf("%w: %w", ErrNoData, err)
	}
	return backprop.ReadCSV(strings.NewReader(text), backprop.CSVOptions{})
}

// Synthetic returns dense rows of standard normal inputs, each with a random class.
func Synthetic(rows, inputs, classes int) backprop.Dataset {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := backprop.NewMatrix(rows, inputs, nil), backprop.NewMatrix(rows, classes, nil)
	for i := range rows {
		for j := range inputs {
			x.Set(i, j, rng.NormFloat64())
		}
		y.Set(i, rng.IntN(classes), 1)
	}
	return backprop.Dataset{Inputs: x, Targets: y}
}

// FashionTestRows is the size of the test set at the end of [Fashion].
const FashionTestRows = 10000

// SplitFashion returns the training rows and the test rows of [Fashion].
func SplitFashion(data backprop.Dataset) (training, test backprop.Dataset, err error) {
	return Split(data, func(row int) bool { return row >= data.Inputs.Rows()-FashionTestRows })
}

// Fashion returns Fashion-MNIST, with pixels from 0 to 1.
func Fashion() (backprop.Dataset, error) {
	const pixelsEach, classes = 28 * 28, 10
	pixels, imagesErr := readIDX("images-idx3", 16)
	labels, labelsErr := readIDX("labels-idx1", 8)
	if err := cmp.Or(imagesErr, labelsErr); err != nil {
		return backprop.Dataset{}, err
	}
	if len(labels) <= FashionTestRows || len(pixels) != len(labels)*pixelsEach || slices.Max(labels) >= classes {
		return backprop.Dataset{}, fmt.Errorf("%s does not hold Fashion-MNIST", *fashionDir)
	}
	x, y := make([]float64, len(pixels)), backprop.NewMatrix(len(labels), classes, nil)
	for i, pixel := range pixels {
		x[i] = float64(pixel) / 255
	}
	for i, label := range labels {
		y.Set(i, int(label), 1)
	}
	return backprop.Dataset{Inputs: backprop.NewMatrix(len(labels), pixelsEach, x), Targets: y}, nil
}

// readIDX joins the training and test files of a kind, less their headers.
func readIDX(kind string, header int) (values []byte, err error) {
	for _, part := range []string{"train", "t10k"} {
		packed, err := os.ReadFile(filepath.Join(*fashionDir, part+"-"+kind+"-ubyte.gz"))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoData, err)
		}
		r, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil, err
		}
		file, err := io.ReadAll(r)
		if err != nil {
			return nil, err
		}
		values = append(values, file[min(header, len(file)):]...)
	}
	return values, nil
}

// Split copies the rows of d into two data sets.
func Split(d backprop.Dataset, heldOut func(row int) bool) (training, test backprop.Dataset, err error) {
	var kept, held []int
	for row := range d.Inputs.Rows() {
		if heldOut(row) {
			held = append(held, row)
		} else {
			kept = append(kept, row)
		}
	}
	if training, err = d.Subset(kept); err == nil {
		test, err = d.Subset(held)
	}
	return training, test, err
}
