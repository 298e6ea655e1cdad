// Package backprop is a feed-forward neural network for Go programs to embed. It has no
// dependencies and no cgo, and runs on vector kernels where the CPU has them.
//
//	net, err := backprop.New(backprop.Config{Layers: []int{4, 100, 3}, Output: backprop.Softmax})
//	report, err := net.Fit(ctx, data, backprop.FitOptions{})
//	answer, err := net.Classify([]float64{5.1, 3.5, 1.4, 0.2})
//
// # Making a network
//
// [New] takes a [Config], of which only the layers are required. Pick the output by the
// task: [Sigmoid] for two classes or for flags, [Softmax] for more classes, [Linear] for
// numbers.
//
// # Training
//
// [Network.Fit] trains on a [Dataset], which you can fill from a [Matrix] or with [ReadCSV].
// With zero options it scales the data and chooses its own optimiser and penalty. Or name
// one of [SGD], [Adam] and [LBFGS]. [Network.Train] takes one step on one row, for data that
// arrives over time.
//
// [Network.Evaluate] and [Dataset.CrossValidate] score a network, [Network.Importance] says
// which inputs it relies on, and [SearchHidden] finds how many hidden units it needs.
//
// # Answers
//
// [Network.Query] gives the outputs for a row, and [Network.Classify] its class by name.
// [Network.QueryInto] allocates only on first use, and [Network.QueryBatch] is fastest for
// many rows.
//
// # Scaling belongs to the network
//
// Callers always use raw units. A network applies its own [Normalizer] in every method and
// saves it with its weights, so it cannot be trained on one scale and served on another.
// The first Fit learns one, unless Config has one such as [NewMinMax] makes.
//
// # Saving
//
// [Network.Save] and [Load] keep everything in one checksummed file, fit for go:embed.
// [ReadONNX] and [Network.WriteONNX] exchange networks with other libraries.
// [Network.Summary] lists the weights, and [Network.WriteGo] writes them out as a function.
//
// # Guarantees
//
// Every method of a [Network] is safe from any goroutine. A query waits for at most one
// update, and queries keep flowing during a Fit. Large calls share their work only with CPUs
// that are free, and leave no goroutine running. A panic in a callback reaches the caller.
//
// A call that fails changes nothing. Its error names the cause and wraps one of [ErrShape],
// [ErrValue], [ErrDiverged], [ErrBusy] and [ErrFormat]. No call returns NaN. Only a bad
// index or shape in the methods of a Matrix panics. Apart from [NewMatrix], nothing keeps
// or changes a caller's slices.
//
// The same seed, data, build and kind of CPU give the same bits, at any number of workers.
// On another CPU a query agrees to rounding, but a long fit may end elsewhere. So a test
// should either set the weights or allow a tolerance.
package backprop
