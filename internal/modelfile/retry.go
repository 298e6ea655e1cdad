package modelfile

import (
	"errors"
	"os"
	"slices"
	"time"
)

// Open is os.Open, but waits a little for a Replace that is under way.
func Open(path string) (file *os.File, err error) {
	err = retry(inUse, time.Sleep, func() error {
		file, err = os.Open(path)
		return err
	})
	return file, err
}

func rename(from, to string) error {
	return retry(inUse, time.Sleep, func() error { return os.Rename(from, to) })
}

// retry repeats an attempt for about two seconds while it fails with a transient error.
func retry(transient []error, sleep func(time.Duration), attempt func() error) error {
	const longestPause, patience = 50 * time.Millisecond, 2 * time.Second
	for pause, waited := time.Millisecond, time.Duration(0); ; pause = min(2*pause, longestPause) {
		err := attempt()
		if waited >= patience || !slices.ContainsFunc(transient, func(e error) bool { return errors.Is(err, e) }) {
			return err
		}
		sleep(pause)
		waited += pause
	}
}
