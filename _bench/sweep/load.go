package main

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// load prints how long single calls take while other goroutines keep the process busy.
func load() {
	header("Latency, µs", "Median", "90th percentile", "99th percentile")
	small, large := newSubject(classifier(true, 32, 64, 64, 4), 600), newSubject(classifier(true, 784, 128, 10), 4096)
	spinners := slices.Repeat([]func(){func() {}}, 2*runtime.GOMAXPROCS(0))
	evaluate := func() { must(small.net.Evaluate(small.data)) }

	var mu sync.RWMutex
	query, train := small.queryInto(), small.trainInPlace()
	for _, c := range []struct {
		name   string
		calls  int
		call   func()
		beside []func()
	}{
		{"`QueryInto`, 32-64-64-4, alone", 500, query, nil},
		{"Beside a loop of `Train`", 500, query, []func(){train}},
		{"The same, both behind a `sync.RWMutex`", 500, func() { mu.RLock(); query(); mu.RUnlock() }, []func(){func() { mu.Lock(); train(); mu.Unlock() }}},
		{"`QueryBatch` of 600 rows, 32-64-64-4, alone", 100, small.queryBatch(), nil},
		{"Beside two spinning goroutines a core", 100, small.queryBatch(), spinners},
		{"`Evaluate` of those rows, alone", 100, evaluate, nil},
		{"Beside two spinning goroutines a core", 100, evaluate, spinners},
		{"`QueryInto`, 784-128-10, alone", 200, large.queryInto(), nil},
		{"Beside loops of `Train` and of `QueryBatch` on 4,096 rows", 200, large.queryInto(), []func(){large.trainInPlace(), large.queryBatch()}},
		{"`Train`, 784-128-10, alone", 200, large.trainInPlace(), nil},
		{"Beside a loop of `QueryBatch` on 4,096 rows", 200, large.trainInPlace(), []func(){large.queryBatch()}},
	} {
		times := latencies(c.calls, c.call, c.beside)
		row(c.name, times[c.calls/2], times[c.calls*9/10], times[c.calls*99/100-1])
	}
}

// latencies times calls that come a moment apart, while a goroutine repeats each of beside. It
// returns microseconds, in ascending order.
func latencies(calls int, call func(), beside []func()) []float64 {
	var done atomic.Bool
	var group sync.WaitGroup
	defer group.Wait()
	defer done.Store(true)
	for _, work := range beside {
		group.Go(func() {
			for !done.Load() {
				work()
			}
		})
	}
	times := make([]float64, calls)
	for i := range times {
		time.Sleep(100 * time.Microsecond)
		start := time.Now()
		call()
		times[i] = float64(time.Since(start)) / 1e3
	}
	slices.Sort(times)
	return times
}
