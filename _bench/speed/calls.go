package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/backprop/backprop"
	"github.com/backprop/backprop/_bench/internal/harness"
)

const (
	poolRows  = 64   // that the one-row calls cycle over
	batchRows = 4096 // of QueryBatch and Fit
	epochs    = 10   // in each call of Fit

	// GoMLX's Fit is a bare loop of equal steps, and slow, so a call is one step.
	gomlxFitRows = 64
)

var (
	adam        = backprop.FitOptions{Optimizer: backprop.Adam{Rate: 0.001, BatchSize: 64}, Epochs: epochs}
	callColumns = slices.Concat(comparisonColumns, []string{"GoMLX", "Ratio"})
)

// A call is a method of the network on one shape, and the speed it should reach.
type call struct {
	method string
	layers []int
	bits   int
	peer   *harness.Peer
	target float64 // the peer's time over ours
}

func oneRowTable() table {
	return table{
		title:   "One row, one core",
		note:    "Nanoseconds per row, with sigmoid units and squared error. A ratio is the peer's time over ours.",
		columns: callColumns,
		rows: rowsOf(call.measureOneRow, []call{
			{"QueryInto", []int{4, 4, 9}, 64, harness.FANN, byLevel(3, 3)},
			{"QueryInto", []int{7, 22, 5}, 64, harness.FANN, byLevel(4, 4.5)},
			{"QueryInto", []int{32, 64, 64, 4}, 32, harness.FANN, byLevel(10, 20)},
			{"QueryInto", []int{784, 128, 10}, 32, harness.FANN, byLevel(6, 11)},
			{"Train", []int{4, 4, 9}, 64, harness.FANN, byLevel(3.5, 3.5)},
			{"Train", []int{7, 22, 5}, 64, harness.FANN, byLevel(4, 4.5)},
			{"Train", []int{784, 128, 10}, 32, harness.FANN, byLevel(6, 12)},
		}),
	}
}

func manyRowsTable() table {
	return table{
		title:   "Many rows, two cores",
		note:    "Nanoseconds per row and epoch, with ReLU and softmax on 4,096 synthetic rows. A ratio is the peer's time over ours.",
		columns: slices.Concat(callColumns, []string{"Our GFLOP/s"}),
		rows: rowsOf(call.measureManyRows, []call{
			{"QueryBatch", []int{7, 22, 5}, 32, harness.ONNXRuntime, byLevel(1.5, 1.5)},
			{"QueryBatch", []int{32, 64, 64, 4}, 32, harness.ONNXRuntime, byLevel(1.3, 2)},
			{"QueryBatch", []int{784, 128, 10}, 32, harness.ONNXRuntime, byLevel(0.9, 1)},
			{"QueryBatch", []int{256, 512, 512, 16}, 32, harness.ONNXRuntime, byLevel(1, 1.4)},
			{"Fit", []int{7, 22, 5}, 32, harness.ScikitLearn, byLevel(40, 40)},
			{"Fit", []int{32, 64, 64, 4}, 32, harness.ScikitLearn, byLevel(10, 12)},
			{"Fit", []int{784, 128, 10}, 32, harness.PyTorch, byLevel(3, 3.5)},
			{"Fit", []int{256, 512, 512, 16}, 32, harness.PyTorch, byLevel(2, 2.3)},
			{"Fit", []int{784, 128, 10}, 64, harness.PyTorch, byLevel(2.3, 2.5)},
		}),
	}
}

func rowsOf(measure func(call) ([]string, error), calls []call) (rows []row) {
	for _, c := range calls {
		shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.layers), "[]"), " ", "-")
		rows = append(rows, row{
			name:    fmt.Sprintf("%s/%s/float%d", c.method, shape, c.bits),
			peers:   []*harness.Peer{c.peer, harness.GoMLX},
			measure: func() ([]string, error) { return measure(c) },
		})
	}
	return rows
}

func (c call) measureOneRow() ([]string, error) {
	net, err := backprop.New(backprop.Config{
		Layers: c.layers, Float32: c.bits == 32,
		Hidden: backprop.Sigmoid, Output: backprop.Sigmoid, Loss: backprop.SquaredError, LearningRate: 0.1,
	})
	if err != nil {
		return nil, err
	}
	train := c.method == "Train"
	job := c.job("query", poolRows, 1)
	if train {
		job.Task = "train"
	}
	var inputs, targets [poolRows][]float64
	for i := range poolRows {
		inputs[i], targets[i] = job.Data.Inputs.Row(i), job.Data.Targets.Row(i)
	}
	answer := make([]float64, job.Data.Targets.Cols())
	ours := timed(func() (err error) {
		for i := 0; i < poolRows && err == nil; i++ {
			if train {
				err = net.Train(inputs[i], targets[i])
			} else {
				err = net.QueryInto(answer, inputs[i])
			}
		}
		return err
	})
	cells, _, err := c.measure(race{ours: ours, cores: 1, rounds: 11}, job, job)
	return cells, err
}

func (c call) measureManyRows() ([]string, error) {
	config := backprop.Config{Layers: c.layers, Float32: c.bits == 32, Hidden: backprop.ReLU, Output: backprop.Softmax}
	flops := 0 // of a row, in the matrix products alone
	for i, units := range c.layers[1:] {
		flops += 2 * c.layers[i] * units
	}
	var job, gomlxJob harness.Job
	r := race{cores: 2, rounds: 11}
	if c.method == "Fit" {
		job, gomlxJob = c.job("fit", batchRows, epochs), c.job("fit", gomlxFitRows, 1)
		r.ours, r.rounds = harness.Fit(config, job.Data, adam, nil), 4
		flops = 3*flops - 2*c.layers[0]*c.layers[1] // no error flows back to the inputs
	} else {
		net, err := backprop.New(config)
		if err != nil {
			return nil, err
		}
		job = c.job("batch", batchRows, 1)
		gomlxJob = job
		r.ours = timed(func() error {
			_, err := net.QueryBatch(job.Data.Inputs)
			return err
		})
	}
	cells, nanoseconds, err := c.measure(r, job, gomlxJob)
	return append(cells, figure(float64(flops)/nanoseconds)), err
}

func (c call) job(task string, rows, epochs int) harness.Job {
	data := harness.Synthetic(rows, c.layers[0], c.layers[len(c.layers)-1])
	return harness.Job{Task: task, Bits: c.bits, Epochs: epochs, Layers: c.layers, Data: data}
}

// measure races ours against the call's peer and GoMLX. It returns the cells under
// callColumns, and our nanoseconds per row.
func (c call) measure(r race, job, gomlxJob harness.Job) ([]string, float64, error) {
	r.entries = []entry{{c.peer, job}, {harness.GoMLX, gomlxJob}}
	lanes, err := r.run()
	if err != nil {
		return nil, 0, err
	}
	unit := func(j harness.Job) float64 { return 1e9 / float64(j.Data.Inputs.Rows()*j.Epochs) }
	ours := lanes[nil].time() * unit(job)
	cells := compare(lanes[nil], lanes[c.peer], c.peer, unit(job), c.target, true)
	if lanes[harness.GoMLX] == nil {
		return append(cells, skipped, ""), ours, nil
	}
	gomlx := lanes[harness.GoMLX].time() * unit(gomlxJob)
	return append(cells, figure(gomlx), figure(gomlx/ours)+"×"), ours, nil
}

// timed makes a runner of a call that needs no setting up.
func timed(call func() error) harness.Runner {
	return func(_, calls int) (r harness.Result, err error) {
		start := time.Now()
		for i := 0; i < calls && err == nil; i++ {
			err = call()
		}
		return harness.Result{Seconds: time.Since(start).Seconds()}, err
	}
}
