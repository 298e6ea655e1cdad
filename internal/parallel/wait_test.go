package parallel

import (
	"slices"
	"testing"
)

func TestASpinnerRestsAfterLongWaits(t *testing.T) {
	var s Spinner
	looksFor := func(needed int) (looks int) {
		s.Until(func() bool { looks++; return looks == needed })
		return looks
	}
	// restsUntil counts the waits that get one look, before one that spins.
	restsUntil := func(needed int) (rests int) {
		for looksFor(needed) == 1 && rests < 1000 {
			rests++
		}
		return rests
	}
	const short, endless = 10, -1
	var got []int
	for _, needed := range []int{short, endless, endless, endless, short, endless, short, short} {
		got = append(got, restsUntil(needed))
	}
	if want := []int{0, 0, 1, 5, 21, 0, 77, 0}; !slices.Equal(got, want) {
		t.Errorf("it rested for %v waits, want %v", got, want)
	}
}
