package backprop

import "testing"

func TestLongHistoriesAreThinnedEvenly(t *testing.T) {
	var report Report
	for number := 1; number <= 140000; number++ {
		report.record(Epoch{Number: number})
		h := report.History
		if len(h) > 1<<14 || len(h) < min(number, 1<<13) || h[0].Number != 1 || h[len(h)-1].Number != number || report.Epochs != number {
			t.Fatalf("after epoch %d there are %d entries, from %d to %d", number, len(h), h[0].Number, h[len(h)-1].Number)
		}
		if near := number % (1 << 14); number < 3 || near > 20 && near < 1<<14-20 {
			continue
		}
		spacing := h[1].Number - h[0].Number
		for i := 1; i < len(h); i++ {
			if gap := h[i].Number - h[i-1].Number; gap < 1 || gap > spacing || gap < spacing && i < len(h)-1 {
				t.Fatalf("after epoch %d, entry %d has a gap of %d, want %d", number, i, gap, spacing)
			}
		}
	}
}
