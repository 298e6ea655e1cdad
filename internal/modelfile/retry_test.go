package modelfile

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestRetryWaitsOnlyForAFileInUse(t *testing.T) {
	denied, shared, absent := errors.New("denied"), errors.New("shared"), errors.New("absent")
	for _, c := range []struct {
		cause       error
		failures    int
		succeeds    bool
		least, most time.Duration
	}{
		{denied, 0, true, 0, 0},
		{denied, 3, true, time.Millisecond, 10 * time.Millisecond},
		{shared, 20, true, time.Millisecond, time.Second},
		{shared, 1 << 30, false, 2 * time.Second, 3 * time.Second},
		{absent, 1, false, 0, 0},
	} {
		var slept time.Duration
		failure, left := &os.LinkError{Op: "rename", Err: c.cause}, c.failures
		err := retry([]error{denied, shared}, func(d time.Duration) { slept += d }, func() error {
			if left--; left >= 0 {
				return failure
			}
			return nil
		})
		if c.succeeds && err != nil || !c.succeeds && err != failure || slept < c.least || slept > c.most {
			t.Errorf("%+v: got %v after pauses of %v", c, err, slept)
		}
	}
}
