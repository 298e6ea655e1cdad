// Dga diagnoses faults of power transformers from the gases dissolved in their oil, by
// the method of a Tianjin University master's thesis: gases as shares of their total,
// compact samples, a five-bit code for the fault, and a hidden size found by trial.
//
//	go run ./_examples/dga [flags] [samples.csv]
//
// A file has a column for each gas and one for the fault. Any gases and faults will do.
// Without a file it uses synthetic.csv, which generate.go made up from the usual
// gas-ratio rules. A network trained on that says nothing about real transformers.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/backprop/backprop"
)

//go:generate go run generate.go
//go:embed synthetic.csv
var synthetic []byte

// faultCodes lights two bits for a mixed fault.
var faultCodes = map[string][]float64{
	"low-temperature overheating":            {1, 0, 0, 0, 0},
	"medium-temperature overheating":         {0, 1, 0, 0, 0},
	"high-temperature overheating":           {0, 0, 1, 0, 0},
	"low-energy discharge":                   {0, 0, 0, 1, 0},
	"high-energy discharge":                  {0, 0, 0, 0, 1},
	"low-energy discharge with overheating":  {0, 1, 0, 1, 0},
	"high-energy discharge with overheating": {0, 0, 1, 0, 1},
}

// A study holds the choices that a user may change.
type study struct {
	columns backprop.CSVOptions
	sizes   []int
	goal    float64
	decay   float64
}

var thesis = study{sizes: []int{8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30}, goal: 0.006, decay: 0.01}

func main() {
	s := thesis
	flag.StringVar(&s.columns.Label, "label", "", "the `column` of faults, by name or as #1 (default: the last)")
	flag.Func("ignore", "a `column` that is no gas; may be repeated", func(column string) error {
		s.columns.Ignore = append(s.columns.Ignore, column)
		return nil
	})
	flag.BoolVar(&s.columns.DropMissing, "drop-missing", false, "leave out samples that lack a reading")
	flag.Float64Var(&s.goal, "goal", s.goal, "the training `loss` at which a fit ends")
	flag.Float64Var(&s.decay, "decay", s.decay, "the L2 `penalty` on the weights")
	flag.Parse()
	log.SetFlags(0)

	file := synthetic
	switch flag.NArg() {
	case 0:
		fmt.Print("Using synthetic data. To use your own, name a CSV file.\n\n")
	case 1:
		var err error
		if file, err = os.ReadFile(flag.Arg(0)); err != nil {
			log.Fatal(err)
		}
	default:
		log.Fatal("usage: dga [flags] [samples.csv]")
	}
	if err := s.run(os.Stdout, bytes.NewReader(file)); err != nil {
		log.Fatal(err)
	}
}

func (s study) run(out io.Writer, file io.Reader) error {
	all, err := backprop.ReadCSV(file, s.columns)
	if err != nil {
		return err
	}
	if all.Targets.Cols() < 2 {
		return errors.New("found fewer than two faults; if they are numbers, name their column with -label")
	}

	// Samples are redundant, and gases correlated, by their shares: that is what the
	// network sees. Shares of shares are the same, so it can also be trained on these.
	data := all
	if data.Inputs, err = backprop.NewShares().TransformMatrix(all.Inputs); err != nil {
		return err
	}
	if data, err = data.Compact(0.001); err != nil {
		return err
	}
	fmt.Fprintf(out, "%d samples of %d faults; %d remain without near-duplicates.\n\n", all.Inputs.Rows(), len(data.Classes), data.Inputs.Rows())
	if err := printCorrelations(out, data); err != nil {
		return err
	}

	codes := codesFor(data.Classes)
	cfg := backprop.Config{
		Layers: []int{data.Inputs.Cols(), len(codes[data.Classes[0]])},
		Hidden: backprop.Sigmoid,
		Loss:   backprop.SquaredError,
		Shares: true,
		Codes:  codes,
	}
	search, err := backprop.SearchHidden(context.Background(), cfg, data, backprop.SearchOptions{
		Sizes: s.sizes,
		Fit:   backprop.FitOptions{Optimizer: backprop.LBFGS{L2: s.decay}, Epochs: 300, TargetLoss: s.goal},
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nHidden sizes, each trained towards a loss of %v by %s:\n%v\n\n", s.goal, search.Recipe, search)

	fmt.Fprintln(out, "The chosen network on the first samples, from their raw readings:")
	for i := range min(5, all.Inputs.Rows()) {
		bits, err := search.Network.Query(all.Inputs.Row(i))
		if err != nil {
			return err
		}
		fault, err := search.Network.Classify(all.Inputs.Row(i))
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%7.1f  %.0f %q\n", all.Inputs.Row(i), bits, fault.Name)
	}

	chosen := search.Trials[slices.IndexFunc(search.Trials, func(t backprop.Trial) bool { return t.Units == search.Units })]
	fmt.Fprintf(out, "\n%v\n\nFive-fold accuracy with %d hidden units: %.3f\n", chosen.Validation, chosen.Units, chosen.Validation.Accuracy)
	return nil
}

// codesFor returns the five-bit codes if they cover the faults, and else a bit for each.
func codesFor(faults []string) map[string][]float64 {
	codes := map[string][]float64{}
	for _, fault := range faults {
		if codes[fault] = faultCodes[fault]; codes[fault] == nil {
			return backprop.OneHot(faults, 1, 0)
		}
	}
	return codes
}

func printCorrelations(out io.Writer, data backprop.Dataset) error {
	r, err := data.Correlations()
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "Correlations of the shares (a gas near ±1 with another adds little):")
	for i := range r.Rows() {
		gas := fmt.Sprint("gas ", i+1)
		if len(data.Features) > 0 {
			gas = data.Features[i]
		}
		fmt.Fprintf(out, "%8q %5.2f\n", gas, r.Row(i)[:i+1])
	}
	return nil
}
