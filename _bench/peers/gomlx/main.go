// Command gomlx is GoMLX's side of the speed rows, on its pure-Go backend. The
// protocol is in internal/harness/process.go.
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/nn"
	"github.com/gomlx/gomlx/ml/train/loss"
	"github.com/gomlx/gomlx/ml/train/optimizer"
)

func main() {
	var job []int
	for _, arg := range os.Args[2:] {
		job = append(job, must(strconv.Atoi(arg)))
	}
	task, bits, rows, layers := os.Args[1], job[0], job[1], network(job[4:])
	batch, step, options := 1, layers.query, "ops_sequential"
	switch task {
	case "train":
		step = layers.train
	case "batch":
		batch, step = rows, layers.classify
	case "fit":
		batch, step = 64, layers.fit
		if runtime.GOMAXPROCS(0) > 1 {
			options = "ops_parallel"
		}
	}
	x := receive(rows, layers[0], batch, bits)
	y := receive(rows, layers[len(layers)-1], batch, bits)

	exec := model.MustNewExec(must(gobackend.New(options)), model.NewStore(), step)
	run := func(i int) { exec.MustCall1(x[i], y[i]).MustFinalizeAll() }
	run(0) // compiles the graph

	var request [2]float64
	for binary.Read(os.Stdin, binary.NativeEndian, &request) == nil {
		start := time.Now()
		for range int(request[1]) {
			for i := range x {
				run(i)
			}
		}
		fmt.Println(time.Since(start).Seconds(), 0)
	}
}

// A network is its layers' widths. Its methods build the graph of one step.
type network []int

func (n network) query(scope *model.Scope, x, _ *graph.Node) *graph.Node {
	return graph.Sigmoid(n.logits(scope, x, activation.TypeSigmoid))
}

func (n network) train(scope *model.Scope, x, y *graph.Node) *graph.Node {
	total := graph.ReduceAllSum(graph.Square(graph.Sub(n.query(scope, x, y), y)))
	optimizer.StochasticGradientDescent().WithDecay(false).WithLearningRate(0.05).Done().UpdateGraph(scope, x.Graph(), total)
	return total
}

func (n network) classify(scope *model.Scope, x, _ *graph.Node) *graph.Node {
	return graph.Softmax(n.logits(scope, x, activation.TypeRelu))
}

func (n network) fit(scope *model.Scope, x, y *graph.Node) *graph.Node {
	logits := n.logits(scope, x, activation.TypeRelu)
	total := graph.ReduceAllMean(loss.CategoricalCrossEntropyLogits([]*graph.Node{y}, []*graph.Node{logits}))
	optimizer.Adam().LearningRate(0.001).Done().UpdateGraph(scope, x.Graph(), total)
	return total
}

// logits returns the last layer's sums, before its activation.
func (n network) logits(scope *model.Scope, x *graph.Node, hidden activation.Type) *graph.Node {
	for i, units := range n[1:] {
		variable := func(name string, dims ...int) *graph.Node {
			return scope.At("layer%d", i).VariableWithShape(name, shapes.Make(x.DType(), dims...)).NodeValue(x)
		}
		weights, biases := variable("weights", n[i], units), variable("biases", units)
		switch {
		case i == len(n)-2:
			x = nn.Dense(x, weights, biases, compute.DenseLayoutInputOutputs)
		case hidden == activation.TypeRelu: // the backend fuses ReLU, but not Sigmoid
			x = nn.Dense(x, weights, biases, compute.DenseLayoutInputOutputs, hidden)
		default:
			x = activation.Apply(hidden, nn.Dense(x, weights, biases, compute.DenseLayoutInputOutputs))
		}
	}
	return x
}

// receive reads a matrix and cuts it into batches of the given precision.
func receive(rows, cols, batch, bits int) (batches []*tensors.Tensor) {
	values := make([]float64, rows*cols)
	if err := binary.Read(os.Stdin, binary.NativeEndian, values); err != nil {
		log.Fatal(err)
	}
	for wide := range slices.Chunk(values, batch*cols) {
		if bits == 64 {
			batches = append(batches, tensors.FromFlatDataAndDimensions(wide, batch, cols))
			continue
		}
		narrow := make([]float32, len(wide))
		for i, v := range wide {
			narrow[i] = float32(v)
		}
		batches = append(batches, tensors.FromFlatDataAndDimensions(narrow, batch, cols))
	}
	return batches
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
