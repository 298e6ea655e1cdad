package backprop

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var stressTime = flag.Duration("stress", 300*time.Millisecond, "how long each test under stress runs")

// A crowd is some goroutines, each of which repeats a step until it fails or they are stopped.
type crowd struct {
	t         *testing.T
	running   sync.WaitGroup
	isStopped atomic.Bool
}

func (c *crowd) repeat(step func() error) {
	c.running.Go(func() {
		for !c.isStopped.Load() {
			if err := step(); err != nil {
				c.t.Error(err)
				return
			}
			runtime.Gosched()
		}
	})
}

func (c *crowd) stop() {
	c.isStopped.Store(true)
	c.running.Wait()
}

// The network under stress is a counter. All its weights are equal, so all its outputs
// are, and every update adds exactly 1 to every weight. A mix of two states shows as
// unequal values, and a lost update as a wrong total.
func TestNetworkUnderStress(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer wantNoNewGoroutines(t)()
	const inputs, outputs, readers = 20, 40, 32
	const weights = (inputs + 1) * outputs

	// Beside such a target the outputs vanish in rounding, so the error is constant. The
	// count starts high, or Train would take a step of 1 for too long on so wild a row.
	const far, first = 0x1p100, 1e4
	net := must(New(Config{Layers: []int{inputs, outputs}, Output: Linear, LearningRate: 1 / far}))
	noError(t, net.SetWeights(slices.Repeat([]float64{first}, weights)))
	batch := NewMatrix(4, inputs, slices.Repeat([]float64{1}, 4*inputs))
	data := Dataset{Inputs: batch, Targets: NewMatrix(4, outputs, slices.Repeat([]float64{far}, 4*outputs))}
	input, target := batch.Row(0), data.Targets.Row(0)

	// Each read returns values that must all be the count, times inputs+1 for outputs.
	perWeight := func(values []float64) []float64 {
		for i := range values {
			values[i] /= inputs + 1
		}
		return values
	}
	reads := []func() []float64{
		func() []float64 { return perWeight(must(net.Query(input))) },
		func() []float64 {
			dst := make([]float64, outputs)
			return perWeight(must(dst, net.QueryInto(dst, input)))
		},
		func() []float64 { return perWeight(must(net.QueryBatch(batch)).data) },
		func() []float64 {
			return perWeight([]float64{must(net.Evaluate(Dataset{Inputs: batch, Targets: NewMatrix(4, outputs, nil)})).RMSE})
		},
		func() []float64 {
			if p := must(net.Classify(input)); p.Class != 0 {
				t.Errorf("class %d wins among equal outputs", p.Class)
			}
			return nil
		},
		net.Weights,
		func() []float64 { return net.Clone().Weights() },
		func() []float64 {
			var loaded Network
			return must(&loaded, loaded.UnmarshalBinary(must(net.MarshalBinary()))).Weights()
		},
	}

	// SetWeights needs the count to stand still, so it shuts out the other writers.
	var writers sync.RWMutex
	writes := []func() error{
		func() error {
			writers.RLock()
			defer writers.RUnlock()
			return net.Train(input, target)
		},
		func() error {
			writers.RLock()
			defer writers.RUnlock()
			return errorOf(net.Fit(t.Context(), data, FitOptions{Optimizer: SGD{}, Epochs: 1, Progress: func(Epoch) bool { runtime.Gosched(); return true }}))
		},
		func() error {
			writers.Lock()
			defer writers.Unlock()
			return net.SetWeights(slices.Repeat([]float64{net.Weights()[0] + 1}, weights))
		},
	}

	all := crowd{t: t}
	var answers, refusals atomic.Int64
	var updates [3]atomic.Int64
	total := func() float64 { return first + float64(updates[0].Load()+updates[1].Load()+updates[2].Load()) }
	for reader := range readers {
		turn := reader
		all.repeat(func() error {
			turn++
			done, values := total(), reads[turn%len(reads)]()
			if answers.Add(1); len(values) > 0 && (slices.Min(values) != slices.Max(values) || values[0] < done-0.5) {
				return fmt.Errorf("after %v updates, read %d gave values from %v to %v", done, turn%len(reads), slices.Min(values), slices.Max(values))
			}
			return nil
		})
	}
	for _, kind := range []int{0, 0, 1, 1, 2} {
		all.repeat(func() error {
			err := writes[kind]()
			if errors.Is(err, ErrBusy) {
				refusals.Add(1)
				return nil
			}
			updates[kind].Add(1)
			return err
		})
	}

	heapAfter := func(wait time.Duration) int64 {
		time.Sleep(wait)
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	early, late := heapAfter(*stressTime/4), heapAfter(*stressTime*3/4)
	for !t.Failed() && min(updates[0].Load(), updates[1].Load(), updates[2].Load()) == 0 {
		time.Sleep(time.Millisecond)
	}
	all.stop()
	t.Logf("%d reads; %d Train, %d Fit, %d SetWeights, %d busy; heap %d kB, then %d kB",
		answers.Load(), updates[0].Load(), updates[1].Load(), updates[2].Load(), refusals.Load(), early>>10, late>>10)
	wantClose(t, "the count", net.Weights(), slices.Repeat([]float64{total()}, weights), 0)
	if late > early+32<<20 {
		t.Error("the heap grew")
	}
}

// Readers that come and go make Train take and give up the first slot, over and over. Every
// step is on the same row, and raises all the outputs alike.
func TestTrainUnderStress(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const inputs, outputs = 15, 24
	net := must(New(Config{Layers: []int{inputs, outputs}, Output: Linear, LearningRate: 1e-12}))
	noError(t, net.SetWeights(make([]float64, (inputs+1)*outputs)))
	batch, target := NewMatrix(3, inputs, slices.Repeat([]float64{1}, 3*inputs)), slices.Repeat([]float64{1}, outputs)
	alone := net.Clone()

	var steps atomic.Int64
	var all sync.WaitGroup
	end := time.Now().Add(*stressTime)
	for role := range 5 {
		all.Go(func() {
			r, dst, last := seeded(uint64(role)), make([]float64, outputs), 0.0
			for time.Now().Before(end) && !t.Failed() {
				for range r.IntN(30) {
					values, done := dst, steps.Load()
					var err error
					switch role {
					case 0, 1:
						err, values = net.Train(batch.Row(0), target), nil
						steps.Add(1)
					case 2:
						values = must(net.QueryBatch(batch)).data
					default:
						err = net.QueryInto(dst, batch.Row(0))
					}
					if err != nil || values != nil && (slices.Min(values) != slices.Max(values) || values[0] < last) {
						t.Errorf("after %v steps: %v, %v", done, values, err)
					} else if values != nil {
						last = values[0]
					}
				}
				time.Sleep(time.Duration(r.IntN(1+50*role)) * time.Microsecond)
			}
		})
	}
	all.Wait()
	t.Log(steps.Load(), "steps")
	for range steps.Load() {
		noError(t, alone.Train(batch.Row(0), target))
	}
	wantClose(t, "the weights", net.Weights(), alone.Weights(), 0)
}

func TestACallbackOfASearchFailsOnTheCallersGoroutine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer wantNoNewGoroutines(t)()
	for want, fail := range map[any]func(){"mine": func() { panic("mine") }, nil: runtime.Goexit} {
		var calls atomic.Int32
		schedule := func(float64) float64 {
			if calls.Add(1) == 1 {
				time.Sleep(20 * time.Millisecond) // so that it is mostly a helper that fails
			} else {
				fail()
			}
			return 1
		}
		outcome := make(chan any)
		go func() {
			defer func() { outcome <- recover() }()
			_, err := SearchHidden(t.Context(), Config{Layers: []int{2, 1}}, xorData, SearchOptions{Fit: FitOptions{Optimizer: Adam{Schedule: schedule}, Workers: 4}})
			t.Error("the search returned", err)
		}()
		if got := <-outcome; got != want {
			t.Error("it ended in", got)
		}
	}
}

// Train changes scales in place and the model's shape on a copy, while all kinds of reader go on.
func TestConcurrentReadsWhileAStreamDrifts(t *testing.T) {
	r, net := seeded(120), shopNetwork(Column{Categories: []string{"s0"}})
	test, stream := salesRows(r, 8, 300), salesRows(r, 3000, 300)
	readers := crowd{t: t}
	for _, read := range []func() error{
		func() error { return errorOf(net.Query(test.Inputs.Row(0))) },
		func() error { return errorOf(net.Evaluate(test)) },
		func() error { return errorOf(net.Config().InputScale.Transform([]float64{0, 1})) },
		func() error { return errorOf(Load(bytes.NewReader(must(net.Clone().MarshalBinary())))) },
	} {
		readers.repeat(read)
	}
	alone := net.Clone()
	for i := range stream.Inputs.rows {
		stream.Inputs.Row(i)[1] += float64(i)
	}
	trainOn(t, net, stream)
	readers.stop()
	trainOn(t, alone, stream)
	wantTwinNetworks(t, net, alone)
}
