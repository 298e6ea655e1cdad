package backprop

import (
	"errors"
	"fmt"
	"strings"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// Errors from this package wrap one of these values, or else the error of a
// context, reader or writer that was passed in. Test for them with [errors.Is].
// Rows and columns in their messages count from 0, lines of a file from 1.
var (
	// ErrShape reports a wrong size, names that do not line up, or empty data.
	ErrShape = errors.New("backprop: wrong shape")
	// ErrValue reports a bad number or option.
	ErrValue = errors.New("backprop: bad value")
	// ErrDiverged reports that training blew up. The network is unchanged.
	ErrDiverged = errors.New("backprop: training diverged")
	// ErrBusy reports an attempt to change a network while [Network.Fit] runs.
	ErrBusy = errors.New("backprop: network is busy")
	// ErrFormat reports a damaged or unsupported file.
	ErrFormat = errors.New("backprop: bad file")
)

// errorf returns an error that wraps kind, one of the values above.
func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}

// badValue makes an ErrValue of an internal package's error, if there is one.
func badValue(err error) error {
	if err == nil {
		return nil
	}
	return errorf(ErrValue, "%v", err)
}

// causeOf returns the message of err, fit for quoting in another error.
func causeOf(err error) string { return strings.TrimPrefix(err.Error(), "backprop: ") }

// inRow adds the number of the offending row to err.
func inRow(err error, row int) error {
	return prepare.InRow(err, row)
}

func isFinite(v float64) bool { return kernel.IsFinite(v) }

// checkFinite names the first value that is NaN or infinite.
func checkFinite(what string, values []float64) error {
	return badValue(prepare.CheckFinite(what, values))
}

// checkNonNegative refuses an option that is negative, NaN or infinite.
func checkNonNegative[N ~int | ~int64 | ~float64](field string, v N) error {
	if v < 0 || !isFinite(float64(v)) {
		return errorf(ErrValue, "%s is %v; it must be finite and not negative", field, v)
	}
	return nil
}
