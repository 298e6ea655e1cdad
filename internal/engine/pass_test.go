package engine

import (
	"math/rand/v2"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

// A wide register that straddled two cache lines would take two loads or stores.
func TestRowsOfAWideNetworkStartOnCacheLines(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 3))
	for range 50 {
		layers := []int{1 + r.IntN(70), 1 + r.IntN(70), 32 + r.IntN(70), 1 + r.IntN(70)}
		e := newEngine[float64](Spec{Layers: layers, Functions: make([]kernel.Function, 3), Loss: SquaredError, TargetHi: 1})
		for _, rows := range []int{1, 5} {
			for i, v := range e.newPass(purpose{rows: rows, learns: true}).levels {
				if address(v.values)%64 != 0 || i > 0 && address(v.deltas)%64 != 0 {
					t.Fatalf("%v on %d rows: level %d is not aligned", layers, rows, i)
				}
			}
		}
	}
}
