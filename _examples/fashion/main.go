// Fashion trains a 784-128-10 network to name the garment in a 28×28 picture, with
// default settings. It shows its progress and draws the loss curve.
//
// It needs Fashion-MNIST, by Han Xiao, Kashif Rasul and Roland Vollgraf of Zalando
// Research: Debian's package dataset-fashion-mnist, or the four .gz files from
// https://github.com/zalandoresearch/fashion-mnist in the folder that -data names.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"strings"
	"time"

	"github.com/backprop/backprop"
)

func main() {
	folder := flag.String("data", "/usr/share/datasets/fashion-mnist", "the `folder` that holds Fashion-MNIST")
	plot := flag.String("plot", "loss.svg", "the `file` to draw the loss curve in")
	double := flag.Bool("float64", false, "compute in float64 instead of float32")
	flag.Parse()
	log.SetFlags(0)
	if err := run(os.Stdout, *folder, *plot, !*double); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, folder, plot string, single bool) error {
	train, err := readSet(folder, "train")
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w\nInstall the data (sudo apt install dataset-fashion-mnist), or download the four .gz files\n"+
			"from https://github.com/zalandoresearch/fashion-mnist and name their folder with -data", err)
	} else if err != nil {
		return err
	}
	test, err := readSet(folder, "t10k")
	if err != nil {
		return err
	}

	net, err := backprop.New(backprop.Config{Layers: []int{pixels, 128, len(garments)}, Output: backprop.Softmax, Float32: single})
	if err != nil {
		return err
	}
	began := time.Now()
	report, err := net.Fit(context.Background(), train, backprop.FitOptions{
		Progress: func(e backprop.Epoch) bool {
			const width = 30
			fmt.Fprintf(out, "\r[%-*s] epoch %d of %d, loss %.4f", width, strings.Repeat("#", width*e.Number/e.Of), e.Number, e.Of, e.Loss)
			return true
		},
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nTrained on %d pictures in %.1f s: %s\n\n", train.Inputs.Rows(), time.Since(began).Seconds(), report.Recipe)

	score, err := net.Evaluate(test)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%v\n\nTest accuracy: %.4f\n", score, score.Accuracy)

	var picture bytes.Buffer
	if err := report.WriteSVG(&picture); err != nil {
		return err
	}
	if err := os.WriteFile(plot, picture.Bytes(), 0o666); err != nil {
		return err
	}
	fmt.Fprintln(out, "The loss curve is in", plot)
	return nil
}
