package backprop

import (
	"math"
	"slices"
	"testing"
)

// Every write below meets a pin, so it runs on a copy, and after the first on a reused one.
func TestWritesBesideLongReadsEqualWritesAlone(t *testing.T) {
	r := seeded(3)
	for _, cfg := range []Config{
		{Layers: []int{3, 8, 2}, Output: Linear},
		{Layers: []int{3, 20, 2}, Float32: true, Columns: []Column{{}, {Optional: true}, {}}},
		unscaled(Config{Layers: []int{3, 2}, LearningRate: 1e-4}),
	} {
		net, alone := must(New(cfg)), must(New(cfg))
		models := map[*model]bool{}
		const steps = 400
		for step := range steps {
			input, target := uniform(r, 3, float64(step), 50+2*float64(step)), uniform(r, 2, 0, 1) // the scales drift
			write := func(n *Network) error { return n.Train(input, target) }
			switch step {
			case 150:
				write = func(n *Network) error { return n.SetLearningRate(1e-5) }
			case 300:
				write = func(n *Network) error { return n.SetWeights(alone.Weights()) }
			}
			pinned := must(net.pin())
			before := pinned.weights()
			noError(t, write(net))
			noError(t, write(alone))
			wantClose(t, "the pinned weights", pinned.weights(), before, 0)
			pinned.unpin()
			models[net.model] = true

			batch := NewMatrix(2, 3, slices.Repeat(input, 2))
			wantClose(t, step, must(net.Query(input)), must(alone.Query(input)), 0)
			wantClose(t, step, must(net.QueryBatch(batch)).data, must(alone.QueryBatch(batch)).data, 0)
		}
		if !slices.Equal(must(net.MarshalBinary()), must(alone.MarshalBinary())) {
			t.Errorf("the networks differ for %+v", cfg)
		}
		if len(models) > 4 { // two take turns, and two more once SetWeights has changed the scales
			t.Errorf("%d steps made %d copies", steps, len(models))
		}
	}
}

func TestQueriesPassASlotThatIsHeld(t *testing.T) {
	net, input := must(New(Config{Layers: []int{2, 3}})), []float64{1, 2}
	want := must(net.Query(input))
	var held []*slot
	for range 50 { // as by goroutines that lost their CPU
		held = append(held, net.rlock())
		wantClose(t, "the answer", must(net.Query(input)), want, 0)
	}
	for _, s := range held {
		net.runlock(s)
	}
	noError(t, net.Train(input, []float64{1, 0, 0}))
	if len(net.mu.open) != 1 {
		t.Errorf("after a burst, Train still has %d slots to close", len(net.mu.open))
	}
	if slices.Equal(must(net.Query(input)), want) {
		t.Error("a query missed the step")
	}
}

func TestQueryIntoMayOverwriteItsInput(t *testing.T) {
	net := echoNetwork(Config{Output: Linear}, 3)
	noError(t, net.SetWeights([]float64{0, 10, 0, 0, 0, 10, 10, 0, 0}))
	for _, shift := range [][2]int{{0, 0}, {1, 0}, {0, 2}} {
		values := make([]float64, 5)
		dst, input := values[shift[0]:][:3], values[shift[1]:][:3]
		for _, bad := range []float64{1e308, math.Inf(1)} {
			copy(input, []float64{1, bad, 3})
			wantError(t, net.QueryInto(dst, input), ErrValue, map[bool]string{false: "overflows", true: "input 1 is +Inf"}[bad > 1e308])
			if !slices.Equal(input, []float64{1, bad, 3}) {
				t.Errorf("the input became %v", input)
			}
		}
		allocations := testing.AllocsPerRun(10, func() {
			copy(input, []float64{1, 2, 3})
			noError(t, net.QueryInto(dst, input))
		})
		wantClose(t, "the answer, and allocations", append(dst[:3:3], allocations), []float64{20, 30, 10, 0}, 0)
	}
}
