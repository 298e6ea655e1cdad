// Package backprop is a feed-forward neural network for Go programs to embed. It has no
// dependencies and no cgo, and runs on vector kernels where the CPU has them.
//
//	net, err := backprop.New(backprop.Config{Layers: []int{4, 100, 3}, Output: backprop.Softmax})
//	err = net.Train([]float64{5.1, 3.5, 1.4, 0.2}, []float64{1, 0, 0}) // and many more rows
//	outputs, err := net.Query([]float64{6.3, 3.3, 6, 2.5})
//
// For a table, one call chooses the network as well:
//
//	data, err := backprop.ReadCSV(file, backprop.CSVOptions{})
//	net, report, err := backprop.Learn(ctx, backprop.Config{}, data, backprop.FitOptions{})
//
// # Making a network
//
// [New] takes a [Config], of which only the layers are required. Pick the output by the
// task: [Sigmoid] for two classes or for flags, [Softmax] for more classes, [Linear] for
// numbers, [Exp] for amounts and counts.
//
// # Training
//
// [Network.Train] takes one step on one row, for data that arrives over time. Its examples
// include backpropagation written out in full.
// [Network.Fit] trains on a [Dataset], which you can fill from a [Matrix], with [ReadCSV] or
// with [FromRecords]. With zero options it chooses its own optimiser and penalty, and a
// second Fit adds to the first. Or name one of [SGD], [Adam] and [LBFGS].
//
// [Network.Evaluate] and [Dataset.CrossValidate] score a network, [Network.Importance] says
// which inputs matter, and [SearchHidden] finds how many hidden units it needs.
//
// # Answers
//
// [Network.Query] gives the outputs for a row, and [Network.Classify] its class by name.
// [Network.QueryInto] allocates only on first use, and [Network.QueryBatch] is fastest for
// many rows. [Network.Row] makes a row of a struct, a map or a form.
//
// # Preparation belongs to the network
//
// Callers always use raw units. A network scales and bounds its inputs, encodes categories
// and fills gaps in every method, and saves all that with its weights. So it cannot be trained
// on one encoding and served on another. It learns how from its data, unless Config has a
// [Normalizer] such as [NewMinMax] makes. A [Column] says which inputs hold more than numbers.
//
// # Saving
//
// [Network.Save] and [Load] keep everything in one checksummed file, fit for go:embed.
// [ReadONNX] and [Network.WriteONNX] exchange networks with other libraries.
// [Network.Summary] lists the weights, and [Network.WriteGo] writes them out as a function.
//
// # Guarantees
//
// Every method of a [Network] is safe from any goroutine, and queries keep flowing during a
// Fit. No goroutine outlives its call.
//
// A call that fails changes nothing. Its error names the cause and wraps one of [ErrShape],
// [ErrValue], [ErrDiverged], [ErrBusy] and [ErrFormat]. No answer is NaN. Only a bad
// index or shape in the methods of a Matrix panics. Apart from [NewMatrix], nothing keeps
// or changes a caller's slices.
//
// The same seed, data, build and kind of CPU give the same bits, at any number of workers.
// On another CPU a query agrees to rounding, but a long fit may end elsewhere. So a test
// should either set the weights or allow a tolerance.
package backprop
