package parallel

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func TestPoolDoesEachTaskOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	r, pool := rand.New(rand.NewPCG(30, 1)), New(0)
	defer pool.Stop()
	for round := range 300 {
		workers, runs := 1+r.IntN(pool.Size()), make([]int, r.IntN(40))
		busy := make([]atomic.Bool, workers)
		pool.Run(workers, len(runs), func(worker, task int) {
			if busy[worker].Swap(true) {
				t.Errorf("worker %d has two tasks at once", worker)
			}
			if runs[task]++; round%50 == 0 {
				time.Sleep(time.Millisecond) // long enough for the others to fall asleep
			}
			busy[worker].Store(false)
		})
		for task, n := range runs {
			if n != 1 {
				t.Fatalf("task %d of round %d ran %d times", task, round, n)
			}
		}
	}
}

// onTwoWorkers runs a round whose first two tasks are under way at once.
func onTwoWorkers(pool *Pool, tasks int, task func(worker int)) {
	var arrived [2]atomic.Bool
	pool.Run(2, tasks, func(worker, _ int) {
		for arrived[worker].Store(true); !arrived[1-worker].Load(); {
			runtime.Gosched()
		}
		task(worker)
	})
}

func TestAFailureSurfacesOnTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	pool := New(2)
	defer pool.Stop()
	for round := range 40 {
		failing, exits := round%2, round%4 > 1
		var underWay atomic.Int32
		outcome := make(chan any)
		go func() {
			defer func() { outcome <- recover() }()
			onTwoWorkers(pool, 10, func(worker int) {
				underWay.Add(1)
				defer underWay.Add(-1)
				if worker != failing {
					time.Sleep(200 * time.Microsecond)
				} else if exits {
					runtime.Goexit()
				} else {
					panic(round)
				}
			})
			t.Error("Run returned")
		}()
		if got := <-outcome; exits != (got == nil) || !exits && got != round || underWay.Load() != 0 {
			t.Fatalf("round %d ended in %v, with %d tasks under way", round, got, underWay.Load())
		}
	}
}

func TestAHelperComesBackForEveryRoundThatWaits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	r, pool := rand.New(rand.NewPCG(1, 2)), New(2)
	for round := range 200 {
		if round%4 == 0 { // before the pauses grow long
			pool.Stop()
			pool = New(2)
		}
		var done [2]atomic.Bool
		onTwoWorkers(pool, 2, func(worker int) { done[worker].Store(true) })
		if !done[0].Load() || !done[1].Load() {
			t.Fatal("Run returned before a task had ended")
		}
		// The next round starts at about the time that the helper leaves.
		for start, gap := time.Now(), time.Duration(r.Int64N(int64(2*spinTime))); time.Since(start) < gap; {
		}
	}
	if pool.Stop(); !pool.running.isZero() {
		t.Error("a helper runs after Stop")
	}
}

func TestTheCallerNeedsNoHelper(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	pool := New(4)
	pool.Run(4, 4, func(int, int) {})
	pool.Stop()

	// Now no helper will work, as if none ever got a CPU.
	tasks := 0
	pool.Run(4, 100, func(worker, _ int) { tasks += 1 + worker })
	if pool.Stop(); tasks != 100 {
		t.Errorf("the count is %d", tasks)
	}
}
