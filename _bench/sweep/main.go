// Sweep times backprop alone, to find cliffs. It needs no peer. It prints Markdown
// tables of odd shapes, every activation, batch sizes, workers, long fits, latency
// under load, Train on streams with faults, and every call on networks from Learn.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"

	"github.com/backprop/backprop"
)

func main() {
	only := flag.String("run", "", "a regular expression that selects tables")
	flag.Parse()
	selected := must(regexp.Compile(*only))
	for _, table := range []struct {
		name  string
		print func()
	}{
		{"shapes", shapes}, {"activations", activations}, {"batches", batches}, {"scaling", scaling},
		{"workers", workers}, {"growth", growth}, {"pauses", pauses}, {"load", load}, {"streams", streams},
		{"calls", calls},
	} {
		if selected.MatchString(table.name) {
			fmt.Printf("\n## %s\n\n", table.name)
			table.print()
		}
	}
}

func must[V any](v V, err error) V {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// fastest returns, for each function, the nanoseconds per call of its fastest round. The
// functions take turns, so that they meet the same noise.
func fastest(rounds int, calls ...func()) []float64 {
	const round = 10 * time.Millisecond
	best := make([]float64, len(calls))
	for i := range best {
		best[i] = math.Inf(1)
	}
	for range rounds {
		for i, call := range calls {
			began, done := time.Now(), 0
			for batch := 1; time.Since(began) < round; batch += batch/2 + 1 {
				for range batch {
					call()
				}
				done += batch
			}
			best[i] = min(best[i], float64(time.Since(began))/float64(done))
		}
	}
	return best
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|---%s|\n", strings.Join(columns, " | "), strings.Repeat("|--:", len(columns)-1))
}

func row(name string, figures ...float64) {
	fmt.Printf("| %s |", name)
	for _, f := range figures {
		switch {
		case math.IsNaN(f):
			fmt.Print(" |")
		case f < 20:
			fmt.Printf(" %.2f |", f)
		default:
			fmt.Printf(" %.0f |", f)
		}
	}
	fmt.Println()
}

// A subject is a network with synthetic rows that suit it.
type subject struct {
	net  *backprop.Network
	data backprop.Dataset
}

func newSubject(cfg backprop.Config, rows int) subject {
	random, inputs, outputs := rand.New(rand.NewPCG(1, 2)), cfg.Layers[0], cfg.Layers[len(cfg.Layers)-1]
	data := backprop.Dataset{
		Inputs:  backprop.NewMatrix(rows, inputs, nil).Apply(func(float64) float64 { return random.Float64() }),
		Targets: backprop.NewMatrix(rows, outputs, nil),
	}
	for i := range rows {
		data.Targets.Set(i, random.IntN(outputs), float64(min(outputs-1+i%2, 1)))
	}
	return subject{must(backprop.New(cfg)), data}
}

// classifier returns a ReLU network that ends in Softmax, or in one Sigmoid.
func classifier(float32s bool, layers ...int) backprop.Config {
	cfg := backprop.Config{Layers: layers, Hidden: backprop.ReLU, Float32: float32s}
	if layers[len(layers)-1] > 1 {
		cfg.Output = backprop.Softmax
	}
	return cfg
}

func describe(cfg backprop.Config) string {
	name := strings.ReplaceAll(strings.Trim(fmt.Sprint(cfg.Layers), "[]"), " ", "-")
	if cfg.Float32 {
		return name + ", float32"
	}
	return name + ", float64"
}

func (s subject) rows() float64 { return float64(s.data.Inputs.Rows()) }

func (s subject) queryInto() func() {
	dst, i := make([]float64, s.data.Targets.Cols()), 0
	return func() {
		i = (i + 1) % 16
		check(s.net.QueryInto(dst, s.data.Inputs.Row(i)))
	}
}

func (s subject) train() func() { return subject{s.net.Clone(), s.data}.trainInPlace() }

func (s subject) trainInPlace() func() {
	net, i := s.net, 0
	check(net.SetLearningRate(1e-6))
	return func() {
		i = (i + 1) % 16
		check(net.Train(s.data.Inputs.Row(i), s.data.Targets.Row(i)))
	}
}

func (s subject) queryBatch() func() {
	return func() { must(s.net.QueryBatch(s.data.Inputs)) }
}

func (s subject) fit(opts backprop.FitOptions) func() {
	return func() { must(s.net.Clone().Fit(context.Background(), s.data, opts)) }
}

const epochs = 4

func adam(batchSize, workers int) backprop.FitOptions {
	return backprop.FitOptions{Optimizer: backprop.Adam{BatchSize: batchSize}, Epochs: epochs, Workers: workers}
}
