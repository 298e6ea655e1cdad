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
