//go:build !windows

package modelfile

// inUse is empty: an open file can be replaced.
var inUse []error
