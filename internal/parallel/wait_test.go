package parallel

import "testing"

func TestASpinnerRestsAfterALongWait(t *testing.T) {
	var s Spinner
	looksFor := func(needed int) (looks int) {
		s.Until(func() bool { looks++; return looks == needed })
		return looks
	}
	if short, endless := looksFor(10), looksFor(-1); short != 10 || endless < 100 {
		t.Fatalf("it looked %d and %d times", short, endless)
	}
	rests := 0
	for ; looksFor(10) == 1 && rests < 1000; rests++ {
	}
	if rests < 10 || rests == 1000 {
		t.Errorf("it rested for %d waits", rests)
	}
}
