package backprop

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

type benchShape struct {
	layers  []int
	float32 bool
}

func (s benchShape) String() string {
	name := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.layers), "[]"), " ", "-")
	if s.float32 {
		return name + "/float32"
	}
	return name + "/float64"
}

var (
	oneRowShapes = []benchShape{{[]int{4, 4, 9}, false}, {[]int{7, 22, 5}, false}, {[]int{32, 64, 64, 4}, true}, {[]int{784, 128, 10}, true}}
	batchShapes  = []benchShape{{[]int{7, 22, 5}, true}, {[]int{32, 64, 64, 4}, true}, {[]int{784, 128, 10}, true},
		{[]int{256, 512, 512, 16}, true}, {[]int{784, 128, 10}, false}}
)

const benchRows = 4096

// benchData returns random inputs with one-hot targets.
func benchData(layers []int, rows int) Dataset {
	r, classes := seeded(1), layers[len(layers)-1]
	data := Dataset{Inputs: randomData(r, rows, layers[0], 1).Inputs, Targets: NewMatrix(rows, classes, nil)}
	for i := range rows {
		data.Targets.Set(i, r.IntN(classes), 1)
	}
	return data
}

// eachOneRowShape runs f on sigmoid networks with squared error, and 64 rows.
func eachOneRowShape(b *testing.B, f func(b *testing.B, net *Network, data Dataset)) {
	for _, s := range oneRowShapes {
		b.Run(s.String(), func(b *testing.B) {
			net, data := must(New(Config{Layers: s.layers, Hidden: Sigmoid, Loss: SquaredError, Float32: s.float32})), benchData(s.layers, 64)
			b.ResetTimer()
			f(b, net, data)
		})
	}
}

func BenchmarkQueryInto(b *testing.B) {
	eachOneRowShape(b, func(b *testing.B, net *Network, data Dataset) {
		dst := make([]float64, data.Targets.Cols())
		for i := range b.N {
			if err := net.QueryInto(dst, data.Inputs.Row(i&63)); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkActivations(b *testing.B) {
	for _, s := range []benchShape{{[]int{32, 64, 64, 4}, true}, {[]int{32, 64, 64, 4}, false}} {
		for a := Sigmoid; activations.has(a); a++ {
			cfg := Config{Layers: s.layers, Hidden: a, Float32: s.float32}
			if a.isSoftmax() {
				cfg.Hidden, cfg.Output = Sigmoid, a
			}
			b.Run(fmt.Sprint(s, "/", a), func(b *testing.B) {
				net, data, dst := must(New(cfg)), benchData(s.layers, 64), make([]float64, cfg.outputs())
				for i := 0; b.Loop(); i++ {
					if err := net.QueryInto(dst, data.Inputs.Row(i&63)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkConcurrentQueryInto(b *testing.B) {
	eachOneRowShape(b, func(b *testing.B, net *Network, data Dataset) {
		b.RunParallel(func(pb *testing.PB) {
			dst := kernel.Aligned[float64](data.Targets.Cols())
			for i := 0; pb.Next(); i++ {
				if err := net.QueryInto(dst, data.Inputs.Row(i&63)); err != nil {
					b.Error(err)
				}
			}
		})
	})
}

func BenchmarkTrain(b *testing.B) {
	eachOneRowShape(b, func(b *testing.B, net *Network, data Dataset) {
		for i := range b.N {
			if err := net.Train(data.Inputs.Row(i&63), data.Targets.Row(i&63)); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// eachBatchShape times call on ReLU and Softmax networks. One call takes every row
// through so many times; learns says whether backwards too.
func eachBatchShape(b *testing.B, times int, learns bool, call func(net *Network, data Dataset) error) {
	for _, s := range batchShapes {
		b.Run(s.String(), func(b *testing.B) {
			net, data := must(New(Config{Layers: s.layers, Hidden: ReLU, Output: Softmax, Float32: s.float32})), benchData(s.layers, benchRows)
			b.ResetTimer()
			for range b.N {
				noError(b, call(net, data))
			}
			products := countWeights(s.layers, true)
			if learns {
				products = 2*products + countWeights(s.layers[1:], true)
			}
			perRow := float64(b.Elapsed()) / float64(b.N*times*benchRows)
			b.ReportMetric(perRow, "ns/row")
			b.ReportMetric(2*float64(products)/perRow, "GFLOP/s")
		})
	}
}

func BenchmarkQueryBatch(b *testing.B) {
	eachBatchShape(b, 1, false, func(net *Network, data Dataset) error {
		_, err := net.QueryBatch(data.Inputs)
		return err
	})
}

func BenchmarkFit(b *testing.B) {
	const epochs = 10
	eachBatchShape(b, epochs, true, func(net *Network, data Dataset) error {
		_, err := net.Clone().Fit(b.Context(), data, FitOptions{Optimizer: Adam{BatchSize: 64}, Epochs: epochs})
		return err
	})
}

func BenchmarkMul(b *testing.B) {
	for _, n := range []int{3, 8, 37, 128, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			m := randomData(seeded(1), n, n, 1).Inputs
			b.ResetTimer()
			for range b.N {
				m.Mul(m)
			}
			b.ReportMetric(2*float64(n)*float64(n*n)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}

func BenchmarkQueryThenTrain(b *testing.B) {
	eachOneRowShape(b, func(b *testing.B, net *Network, data Dataset) {
		dst := make([]float64, data.Targets.Cols())
		for i := range b.N {
			if err := cmp.Or(net.QueryInto(dst, data.Inputs.Row(i&63)), net.Train(data.Inputs.Row(i&63), data.Targets.Row(i&63))); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkEvaluate(b *testing.B) {
	eachBatchShape(b, 1, false, func(net *Network, data Dataset) error { return errorOf(net.Evaluate(data)) })
}

func BenchmarkImportance(b *testing.B) {
	eachBatchShape(b, 1, false, func(net *Network, data Dataset) error { return errorOf(net.Importance(data)) })
}
