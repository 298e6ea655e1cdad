// Classify trains the three-layer network of Tariq Rashid's "Make Your Own Neural
// Network" on one CSV file, and scores it on another.
//
//	go run ./_examples/classify [flags] [train.csv test.csv]
//
// Each row holds a class and then numbers in one unit, such as a day's open, high, low
// and close. Without files it uses the synthetic ones that generate.go wrote.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"

	"github.com/backprop/backprop"
)

//go:generate go run generate.go
//go:embed train.csv test.csv
var synthetic embed.FS

type settings struct {
	hidden, epochs int
	rate           float64
}

var classic = settings{hidden: 4, epochs: 4, rate: 0.3}

func main() {
	s := classic
	flag.IntVar(&s.hidden, "hidden", s.hidden, "the number of hidden units")
	flag.IntVar(&s.epochs, "epochs", s.epochs, "the number of passes over the training file")
	flag.Float64Var(&s.rate, "rate", s.rate, "the learning rate")
	flag.Parse()
	log.SetFlags(0)

	var err error
	switch flag.NArg() {
	case 0:
		fmt.Println("Using synthetic data. To use your own, name a train.csv and a test.csv.")
		err = s.run(os.Stdout, synthetic.Open, "train.csv", "test.csv")
	case 2:
		err = s.run(os.Stdout, openFile, flag.Arg(0), flag.Arg(1))
	default:
		log.Fatal("usage: classify [flags] [train.csv test.csv]")
	}
	if err != nil {
		log.Fatal(err)
	}
}

// An opener opens a file that is either embedded or on disk.
type opener func(name string) (fs.File, error)

func openFile(name string) (fs.File, error) { return os.Open(name) }

func (open opener) read(name string, classes []string) (backprop.Dataset, error) {
	file, err := open(name)
	if err != nil {
		return backprop.Dataset{}, err
	}
	defer file.Close()
	data, err := backprop.ReadCSV(file, backprop.CSVOptions{Label: "#1", Classes: classes})
	if err != nil {
		return backprop.Dataset{}, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func (s settings) run(out io.Writer, open opener, trainName, testName string) error {
	train, err := open.read(trainName, nil)
	if err != nil {
		return err
	}
	test, err := open.read(testName, train.Classes)
	if err != nil {
		return err
	}

	// One range, from the training file alone. The network applies it to every row.
	scale, err := backprop.NewSharedMinMax(train.Inputs, 0.01, 1)
	if err != nil {
		return err
	}
	layers := []int{train.Inputs.Cols(), s.hidden, len(train.Classes)}
	net, err := backprop.New(backprop.Config{
		Layers:     layers,
		Hidden:     backprop.Sigmoid,
		Loss:       backprop.SplitError,
		NoBias:     true,
		InputScale: scale,
		Codes:      backprop.OneHot(train.Classes, 0.99, 0.01),
	})
	if err != nil {
		return err
	}
	report, err := net.Fit(context.Background(), train, backprop.FitOptions{
		Optimizer: backprop.SGD{Rate: s.rate, BatchSize: 1, InOrder: true},
		Epochs:    s.epochs,
	})
	if err != nil {
		return err
	}
	score, err := net.Evaluate(test)
	if err != nil {
		return fmt.Errorf("%s: %w", testName, err)
	}
	fmt.Fprintf(out, "Layers %v, trained on %d rows.\n\n%v\n\n%v\n\nScore: %.3f\n", layers, train.Inputs.Rows(), report, score, score.Accuracy)
	return nil
}
