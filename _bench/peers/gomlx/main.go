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

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/nn"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"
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
		if slices.Max(layers) <= 64 { // slower for wider layers
			options += ",packgemm"
		}
	case "fit":
		batch, step = 64, layers.fit
		if runtime.GOMAXPROCS(0) > 1 {
			options = "ops_parallel"
		}
	}
	x := receive(rows, layers[0], batch, bits)
	y := receive(rows, layers[len(layers)-1], batch, bits)

	exec := context.MustNewExec(must(simplego.New(options)), context.New(), step)
	run := func(i int) { exec.MustExec1(x[i], y[i]).MustFinalizeAll() }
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

func (n network) query(ctx *context.Context, x, _ *graph.Node) *graph.Node {
	return graph.Sigmoid(n.logits(ctx, x, activations.TypeSigmoid))
}

func (n network) train(ctx *context.Context, x, y *graph.Node) *graph.Node {
	loss := graph.ReduceAllSum(graph.Square(graph.Sub(n.query(ctx, x, y), y)))
	optimizers.StochasticGradientDescent().WithDecay(false).WithLearningRate(0.05).Done().UpdateGraph(ctx, x.Graph(), loss)
	return loss
}

func (n network) classify(ctx *context.Context, x, _ *graph.Node) *graph.Node {
	return graph.Softmax(n.logits(ctx, x, activations.TypeRelu))
}

func (n network) fit(ctx *context.Context, x, y *graph.Node) *graph.Node {
	logits := n.logits(ctx, x, activations.TypeRelu)
	loss := graph.ReduceAllMean(losses.CategoricalCrossEntropyLogits([]*graph.Node{y}, []*graph.Node{logits}))
	optimizers.Adam().LearningRate(0.001).Done().UpdateGraph(ctx, x.Graph(), loss)
	return loss
}

// logits returns the last layer's sums, before its activation.
func (n network) logits(ctx *context.Context, x *graph.Node, hidden activations.Type) *graph.Node {
	for i, units := range n[1:] {
		variable := func(name string, dims ...int) *graph.Node {
			return ctx.Inf("layer%d", i).VariableWithShape(name, shapes.Make(x.DType(), dims...)).ValueGraph(x.Graph())
		}
		weights, biases := variable("weights", n[i], units), variable("biases", units)
		switch {
		case i == len(n)-2:
			x = nn.Dense(x, weights, biases)
		case hidden == activations.TypeRelu: // the backend fuses ReLU, but not Sigmoid
			x = nn.Dense(x, weights, biases, hidden)
		default:
			x = activations.Apply(hidden, nn.Dense(x, weights, biases))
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
