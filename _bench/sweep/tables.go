package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/backprop/backprop"
)

var (
	precisions = []bool{true, false}
	oddShapes  = [][]int{
		{1, 1}, {2, 4, 1}, {5, 37, 3}, {100, 65, 1}, {9, 17, 33, 2}, {6, 6, 6, 6, 6, 6, 6, 6, 2}, {32, 64, 64, 4},
		{3, 1000, 3}, {3000, 5}, {20, 50, 500}, {129, 257, 129, 7}, {1024, 1024, 10},
	}
)

// onOneCore runs f with GOMAXPROCS at 1.
func onOneCore(f func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	f()
}

// everyCall prints the nanoseconds per row of each call, on one core.
func everyCall(name string, s subject) {
	onOneCore(func() {
		t := fastest(3, s.queryInto(), s.train(), s.queryBatch(), s.fit(adam(64, 1)))
		row(name, float64(len(s.net.Weights())), t[0], t[1], t[2]/s.rows(), t[3]/s.rows()/epochs)
	})
}

func callsHeader() {
	header("ns per row, one core", "Weights", "QueryInto", "Train", "QueryBatch", "Fit")
}

func shapes() {
	callsHeader()
	for _, layers := range oddShapes {
		for _, float32s := range precisions {
			cfg := classifier(float32s, layers...)
			everyCall(describe(cfg), newSubject(cfg, 512))
		}
	}
}

func activations() {
	callsHeader()
	for _, float32s := range precisions {
		for a := backprop.Sigmoid; a <= backprop.LogSoftmax; a++ {
			cfg := classifier(float32s, 20, 50, 10)
			if cfg.Output = a; a != backprop.Softmax && a != backprop.LogSoftmax {
				cfg.Hidden = a
			}
			everyCall(fmt.Sprint(describe(cfg), ", ", a), newSubject(cfg, 512))
		}
	}
}

func scaling() {
	callsHeader()
	cfg := classifier(true, 20, 50, 10)
	standard := must(backprop.NewStandard(newSubject(cfg, 512).data.Inputs))
	names := []string{"none", "standard", "standard, clipped", "shares"}
	for i, scale := range []*backprop.Normalizer{{}, standard, must(standard.Clipped(-1, 1)), backprop.NewShares()} {
		cfg.InputScale = scale
		everyCall(describe(cfg)+", "+names[i], newSubject(cfg, 512))
	}
}

func batches() {
	sizes, columns := []int{1, 2, 3, 5, 7, 13, 50, 97, 300, 1000}, []string{"ns per row, by batch size"}
	for _, size := range sizes {
		columns = append(columns, fmt.Sprint(size))
	}
	header(columns...)
	for _, cfg := range []backprop.Config{classifier(false, 5, 37, 3), classifier(true, 100, 65, 1), classifier(true, 129, 257, 129, 7)} {
		var queries, fits []float64
		all := newSubject(cfg, 1000)
		for _, size := range sizes {
			queries = append(queries, fastest(3, newSubject(cfg, size).queryBatch())[0]/float64(size))
			fits = append(fits, fastest(2, all.fit(adam(size, 0)))[0]/all.rows()/epochs)
		}
		row("QueryBatch "+describe(cfg), queries...)
		row("Fit "+describe(cfg), fits...)
	}
}

func workers() {
	header("Speed of two cores over one", "Adam", "LBFGS", "QueryBatch", "QueryInto")
	for _, layers := range [][]int{{7, 22, 5}, {5, 37, 3}, {32, 64, 64, 4}, {100, 65, 1}, {64, 128, 10}, {128, 128, 128, 8}, {3000, 5}, {784, 128, 10}, {256, 512, 512, 16}} {
		cfg := classifier(true, layers...)
		s := newSubject(cfg, 4096)
		lbfgs := func(workers int) func() {
			return s.fit(backprop.FitOptions{Optimizer: backprop.LBFGS{}, Epochs: epochs, Workers: workers})
		}
		t := fastest(5, s.fit(adam(64, 1)), s.fit(adam(64, 2)), lbfgs(1), lbfgs(2), s.queriesOn(1), s.queriesOn(2))
		one, two := 1e18, 1e18
		for range 5 {
			onOneCore(func() { one = min(one, fastest(1, s.queryBatch())[0]) })
			two = min(two, fastest(1, s.queryBatch())[0])
		}
		row(describe(cfg), t[0]/t[1], t[2]/t[3], one/two, t[4]/t[5])
	}
}

// queriesOn shares a fixed number of calls of QueryInto among so many goroutines.
func (s subject) queriesOn(goroutines int) func() {
	calls := 2e8 / (len(s.net.Weights()) + 1000)
	return func() {
		var group sync.WaitGroup
		for range goroutines {
			group.Go(func() {
				dst := make([]float64, s.data.Targets.Cols(), 64) // a cache line of its own
				for i := range calls / goroutines {
					check(s.net.QueryInto(dst, s.data.Inputs.Row(i%16)))
				}
			})
		}
		group.Wait()
	}
}

func growth() {
	header("Ratio of times", "Ratio")
	cfg := classifier(true, 32, 64, 64, 4)
	few, many := newSubject(cfg, 20000), newSubject(cfg, 200000)
	// Equally long rounds meet equally much noise.
	tenTimes := func(call func()) func() {
		return func() {
			for range 10 {
				call()
			}
		}
	}
	t := fastest(5, tenTimes(few.fit(adam(64, 0))), many.fit(adam(64, 0)), tenTimes(few.queryBatch()), many.queryBatch())
	row("Fit, 200,000 rows over 20,000", 10*t[1]/t[0])
	row("QueryBatch, 200,000 rows over 20,000", 10*t[3]/t[2])

	for _, l2 := range []float64{0, 1} {
		s := newSubject(cfg, 640)
		for i := range 640 {
			s.data.Inputs.Set(i, 0, 0)
		}
		var marks []time.Time
		must(s.net.Fit(context.Background(), s.data, backprop.FitOptions{
			Optimizer: backprop.Adam{BatchSize: 64, L2: l2}, Epochs: 10000,
			Progress: func(backprop.Epoch) bool { marks = append(marks, time.Now()); return true },
		}))
		row(fmt.Sprint("100,000 Adam steps, a zero column, L2 = ", l2, ": the last tenth over the first"),
			float64(marks[9999].Sub(marks[9000]))/float64(marks[999].Sub(marks[0])))
	}
}

// pauses collects garbage again and again during large calls, and reports how long the
// runtime had to wait for every goroutine to stop.
func pauses() {
	header("Waits to stop the world", "Count", "Median, µs", "99th percentile, µs", "Longest, µs")
	for _, layers := range [][]int{{256, 512, 512, 16}, {4096, 4096, 10}, {100000, 50, 2}} {
		cfg := classifier(false, layers...)
		s := newSubject(cfg, 200)
		calls := []func(){s.queryInto(), s.train(), s.queryBatch(), s.fit(adam(64, 1))}
		var done atomic.Bool
		var group sync.WaitGroup
		before := stoppingTimes()
		group.Go(func() {
			for !done.Load() {
				runtime.GC()
			}
		})
		fastest(2, calls...)
		done.Store(true)
		group.Wait()
		after, total := stoppingTimes(), uint64(0)
		for i := range after.Counts {
			after.Counts[i] -= before.Counts[i]
			total += after.Counts[i]
		}
		quantile := func(q float64) float64 {
			i, seen := 0, after.Counts[0]
			for ; float64(seen) < q*float64(total); seen += after.Counts[i] {
				i++
			}
			return after.Buckets[i+1] * 1e6
		}
		row(describe(cfg), float64(total), quantile(0.5), quantile(0.99), quantile(1))
	}
}

func stoppingTimes() *metrics.Float64Histogram {
	sample := []metrics.Sample{{Name: "/sched/pauses/stopping/gc:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64Histogram()
}
