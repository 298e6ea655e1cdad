package backprop

import (
	"testing"
	"testing/synctest"
)

// A channel or a timer belongs to the bubble that made it, and using it elsewhere ends the
// process. So a network must keep neither from one call to the next.
func TestANetworkMovesInAndOutOfSynctestBubbles(t *testing.T) {
	data := slopeRows(seeded(1), 3000)
	net := must(New(Config{Layers: []int{3, 64, 64, 1}, Output: Linear}))
	use := func(t *testing.T) {
		for row := range 3 {
			// A step that meets a long read moves to a copy, and keeps the old one as a spare.
			pinned := must(net.pin())
			noError(t, net.Train(data.Inputs.Row(row), data.Targets.Row(row)))
			pinned.unpin()
		}
		must(net.QueryBatch(data.Inputs))
		must(net.Evaluate(data))
		wantTwinNetworks(t, reloaded(t, net), net)
	}
	fit := func(t *testing.T) {
		must(net.Fit(t.Context(), data, FitOptions{Optimizer: Adam{}, Epochs: 1}))
	}
	for range 2 {
		synctest.Test(t, use)
		use(t)
		synctest.Test(t, use)
		synctest.Test(t, fit)
	}
}
